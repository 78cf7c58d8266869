"""The figures that an alert compares later ones with. They go with the tables that they came from."""

from collections.abc import Mapping, Sequence

from bot.channel.channel import Channel
from bot.record import Record
from bot.store.interface import Entry
from bot.store.records import Records
from bot.tables.table import Table

_MOST_ABSENT = 100


class Figure(Record):
    number: float
    tables: dict[str, str]
    """The names of the versions that it was worked out from, by their ids."""


class Baseline(Record):
    figures: dict[str, Figure] = {}
    """By the digest of each row of the result."""
    code: str = ""
    """A digest of the pin's code. Another definition's figures are not comparable."""

    @property
    def numbers(self) -> dict[str, float]:
        return {row: figure.number for row, figure in self.figures.items()}

    def moved_to(self, numbers: Mapping[str, float], tables: Sequence[Table]) -> "Baseline":
        """The baseline with these numbers. One that stays keeps its tables, and an absent row its number."""
        names, old = {table.id: table.name for table in tables}, self.numbers
        absent = [(row, figure) for row, figure in self.figures.items() if row not in numbers]
        figures = dict(absent[-_MOST_ABSENT:]) | {
            row: self.figures[row] if old.get(row) == number else Figure(number=number, tables=names)
            for row, number in numbers.items()
        }
        return Baseline(figures=figures, code=self.code)


def baseline_records(channel: Channel) -> Records[Baseline]:
    """Keyed like the alerts."""
    return channel.records("baselines", Baseline)


async def baseline_removals(channel: Channel, going: Sequence[Table], staying: Sequence[Table]) -> list[Entry]:
    """The writes that remove the baselines of these tables. A cleared-out version goes with the last of its name."""
    records, ids = baseline_records(channel), {table.id for table in going}
    names = {table.name for table in going} - {table.name for table in staying if table.id not in ids}
    return [
        records.entry(key, None)
        for key, baseline in (await records.all()).items()
        if any(ids & one.tables.keys() or names & {*one.tables.values()} for one in baseline.figures.values())
    ]
