"""What a pin relied on when it last ran well, and what has changed since in a way that could make its figure wrong."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import partial

from bot.channel.channel import Channel
from bot.code.mentions import may_use_column, mentions_in
from bot.notices.kinds import Level, NoticeKind
from bot.notices.notice import Notice
from bot.pins.filters import distinct_values
from bot.pins.pin import Input, Pin, digest_of
from bot.record import Record
from bot.runtime.loading import load
from bot.sources.alike import units_of
from bot.sources.fetcher import Fetcher
from bot.store.records import Records
from bot.tables.table import Saved, Table

_FEW_VALUES, _NEAR = 12, 0.88
_IGNORES_CASE = re.compile(r"(?i)\b(?:lower|upper|casefold|title|capitalize)\s*\(|case\s*=\s*False|\bilike\b")
_IGNORES_SPACES = re.compile(r"(?i)\b(?:strip|trim)\s*\(")


class Reliance(Record):
    """Every key starts with an export's id. It holds digests in place of values, since it outlives the tables."""

    values: dict[str, frozenset[str]] = {}
    """For each column that a filter tests: all its values if it has few, and else those that are like the filter's."""
    categories: frozenset[str] = frozenset()
    """Those of these columns that had few values."""
    units: dict[str, str] = {}
    accepted: frozenset[str] = frozenset()
    """The doubts and the empty columns that were there when it was pinned, or that someone has accepted."""
    taught: frozenset[str] = frozenset()
    """The notes and guides that there were when it was pinned or confirmed."""


def reliance_records(channel: Channel) -> Records[Reliance]:
    """Keyed like the pins."""
    return channel.records("reliance", Reliance)


@dataclass
class Findings:
    """What a run's tables hold, beside what the pin relied on."""

    before: Reliance
    changes: list[Notice] = field(default_factory=list)
    """Each keeps the run from giving a figure."""
    _values: dict[str, frozenset[str]] = field(default_factory=dict)
    _categories: set[str] = field(default_factory=set)
    _units: dict[str, str] = field(default_factory=dict)
    _accepted: set[str] = field(default_factory=set)

    @property
    def now(self) -> Reliance:
        """What the pin relies on from here on, if the changes are accepted."""
        lasting = {one for one in self.before.accepted if not one.startswith("doubt ")}
        return Reliance(
            values=self._values,
            categories=frozenset(self._categories),
            units=self.before.units | self._units,
            accepted=frozenset(self._accepted | lasting),
            taught=self.before.taught,
        )

    def see_table(self, wanted: Input, table: Table, code: str) -> None:
        """Looks at the table's record: its doubts, its empty columns and its units."""
        for notice in table.notices:
            if notice.kind.level == Level.DOUBT and bears_on(notice, wanted, code):
                # An upload's doubt is accepted for that file. A link's may be there at every fetch.
                scope = "" if table.feed or table.is_collection else table.origin.id
                about = digest_of(notice.kind, *notice.columns, *notice.parts, str(notice.count), scope)
                self._require(f"doubt {wanted.export} {about}", notice, table)
        if not table.rows and wanted.rows and not wanted.query:
            self._require(f"empty {wanted.export}", Notice(NoticeKind.NO_ROWS), table)
        for column in table.columns:
            # The one row of a sum has no value where nothing matched.
            is_empty = column.missing == table.rows > bool(wanted.query)
            if is_empty and wanted.needs.get(column.name):
                self._require(
                    f"empty {wanted.export} {column.name}", Notice(NoticeKind.CAME_EMPTY, columns=[column.name]), table
                )
        for name, unit in units_of(table).items():
            if name in wanted.needs:
                self._units[key := f"{wanted.export} {name}"] = unit
                if (old := self.before.units.get(key, unit)) != unit:
                    self._found(Notice(NoticeKind.UNIT_CHANGED, [unit, old], columns=[name]), table)

    def see_values(
        self,
        table: Table,
        key: str,
        column: str,
        named: Collection[str],
        values: Collection[str],
        code: str,
        *,
        is_category: bool,
    ) -> None:
        """Looks at a column's values, beside those that the code names. `key` stands for the column."""
        variants = {
            value: name for name in named for value in values if value not in named and _is_variant(value, name, code)
        }
        kept = values if is_category else [*variants, *(one for one in values if one in named)]
        self._values[key] = self._values.get(key, frozenset()) | set(map(digest_of, kept))
        self._categories |= {key} if is_category else set()
        known = self.before.values.get(key, frozenset())
        for value, name in variants.items():
            if digest_of(value) not in known:
                self._found(Notice(NoticeKind.VALUE_RESPELT, columns=[column], values=[name, value]), table)
        gone = [name for name in named if digest_of(name) in known and name not in values]
        gone = [name for name in gone if not any(_loose(value) == _loose(name) for value in values)]
        new = [value for value in values if digest_of(value) not in known and value not in named]
        if gone and new and key in self.before.categories and not variants:
            self._found(Notice(NoticeKind.VALUE_REPLACED, columns=[column], values=[gone[0], new[0]]), table)

    def _require(self, subject: str, notice: Notice, table: Table) -> None:
        self._accepted.add(subject)
        if subject not in self.before.accepted:
            self._found(notice, table)

    def _found(self, notice: Notice, table: Table) -> None:
        self.changes.append(replace(notice, tables=[table.name], label=table.label))


async def look_at(fetcher: Fetcher, pin: Pin, tables: Sequence[Table], before: Reliance) -> Findings:
    """Raises Unreachable if a database does not say what its filtered columns hold."""
    found, code = Findings(before), "\n".join(cell.code for cell in pin.cells)
    tested = mentions_in(code).tested
    for place, (wanted, table) in enumerate(zip(pin.inputs, tables, strict=True)):
        # Code that reads a sheet's bare cells does not rest on how the sheet was read.
        if any(at == place and name not in cell.grids for cell in pin.cells for name, at in cell.tables.items()):
            found.see_table(wanted, table, code)
        for name, named in _named_values(wanted, table, tested).items():
            values = await fetcher.channel.tables.scan(table, partial(distinct_values, named), [name])
            is_category = _is_category(values.total, table)
            found.see_values(table, f"{wanted.export} {name}", name, named, values.some, code, is_category=is_category)
        await _look_behind(fetcher.channel, table, found)
        if wanted.query:
            await load("bot.sources.databases.filters")
            from bot.sources.databases.filters import filtered_values

            for key, name, named, held, is_whole in await filtered_values(fetcher, wanted.query):
                is_category = is_whole and len(held) <= _FEW_VALUES
                found.see_values(
                    table, f"{wanted.export} {key}", name, named, held, wanted.query.sql, is_category=is_category
                )
    return found


async def _look_behind(channel: Channel, table: Table, found: Findings) -> None:
    """The code that makes a saved table is part of the pin's definition, and so are the values that it names."""
    if not (isinstance(origin := table.origin, Saved) and origin.making):
        return
    code = "\n".join(cell.code for cell in origin.making)
    named, stored = mentions_in(code).tested - {""}, await channel.tables.current(one.id for one in origin.parents)
    for parent in (stored.by_id[one.id] for one in origin.parents if one.id in stored.by_id):
        for name in (one.name for one in parent.columns if one.type == "text" and not one.is_hidden):
            if named and name in code:
                values = await channel.tables.scan(parent, partial(distinct_values, named), [name])
                key, is_category = f"{parent.export} {name}", _is_category(values.total, parent)
                found.see_values(parent, key, name, named, values.some, code, is_category=is_category)
        await _look_behind(channel, parent, found)


def _is_category(values: int, table: Table) -> bool:
    return values <= max(3, min(_FEW_VALUES, table.rows - 1))


def bears_on(notice: Notice, wanted: Input, code: str) -> bool:
    """False only for a notice about columns that the code cannot have used."""
    if notice.kind == NoticeKind.CURRENCY_BY_ROW and notice.facts[0] in wanted.needs:
        # Code that goes by the currency keeps the amounts apart.
        return False
    columns = notice.columns
    is_used = any(name in wanted.needs or may_use_column(code, name) for name in columns)
    # A saved table may have anything of its source's column, under another name.
    is_inherited = wanted.is_saved and any(name not in wanted.columns for name in columns)
    return notice.kind.affects_all_columns or not columns or is_used or is_inherited


def _named_values(wanted: Input, table: Table, tested: Collection[str]) -> Mapping[str, set[str]]:
    """For each text column that the code names, the values that it may test it for. One may not be there yet."""
    held = [one for one in wanted.filters if isinstance(one.value, str)]
    absent = {*tested} - {one.value for one in held} - {""}
    texts = [one.name for one in table.columns if one.name in wanted.needs and one.type == "text" and not one.is_hidden]
    named = {
        name: absent | {str(one.value) for one in held if one.column == name and not one.is_part} for name in texts
    }
    return {name: values for name, values in named.items() if values}


def _is_variant(value: str, name: str, code: str) -> bool:
    """Whether people would take the value for the named one, and the code would not."""
    one, other = (text.casefold() for text in (value, name)) if _IGNORES_CASE.search(code) else (value, name)
    if one == other or (_IGNORES_SPACES.search(code) and one.strip() == other.strip()):
        return False
    one, other = _loose(value), _loose(name)
    has_same_ends = one[:1] + one[-1:] == other[:1] + other[-1:] and re.sub(r"\D", "", one) == re.sub(r"\D", "", other)
    return bool(one) and (one == other or (has_same_ends and SequenceMatcher(None, one, other).ratio() >= _NEAR))


def _loose(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", text).casefold() if char.isalnum())
