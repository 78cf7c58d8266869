"""Makes a sentence of a notice, for people or for the model.

A kind's sentence may have these fields:

    {0}, {1}                      one of its facts
    {facts}, {all_facts}, {names} a few of its facts, up to twenty, or a few in quotes
    {column}, {table}             the first of those
    {columns}, {rows}             a few of those
    {value[0]}                    one of its values
    {figures}, {values}           a few of its values, bare or in quotes
    {count:cell}, {count:is|are}  "3 cells", or the word for one or for several
    {examples}                    the count of cells, and the values
"""

from collections.abc import Iterable

from bot.notices.notice import Notice
from bot.text.lists import listed, quoted, rows_named
from bot.text.shortening import counted, first_few

WITHHELD = "(withheld)"
"""Stands where a hidden value would."""
_MOST_FIELDS, _NAMED, _QUOTED = 6, 20, 3


def for_people(notice: Notice) -> str:
    return _worded(notice, notice.kind.advice)


def for_model(notice: Notice) -> str:
    """The sentence without its advice, which only a person can follow."""
    return _worded(notice, "")


def sentences(notices: Iterable[Notice]) -> list[str]:
    """What people are told, with no sentence twice."""
    return list(dict.fromkeys(map(for_people, notices)))


class _Count(int):
    def __format__(self, words: str) -> str:
        one, bar, several = words.partition("|")
        if bar:
            return one if self == 1 else several
        return counted(int(self), words) if words else f"{int(self):,}"


def _worded(notice: Notice, advice: str) -> str:
    """The notice as a sentence. A missing field is left blank, since a cell's code can send out any record."""
    kind, values = notice.kind, notice.values
    sentence = kind.sentence if values else kind.bare or kind.sentence
    some = (
        quoted(values)
        if len(values) <= _QUOTED + 1
        else f"{', '.join(quoted([one]) for one in values[:_QUOTED])} and others"
    )
    text = f"{sentence} {advice}".strip().format(
        *notice.facts,
        *[""] * _MOST_FIELDS,
        facts=listed(notice.facts),
        all_facts=first_few(notice.facts, _NAMED),
        names=quoted(notice.facts),
        column=next(iter(notice.columns), ""),
        columns=quoted(notice.columns),
        table=next(iter(notice.tables), ""),
        rows=rows_named(notice.rows, notice.count),
        value=[*values, *[WITHHELD] * _MOST_FIELDS],
        values=some or WITHHELD,
        figures=listed(values[: _QUOTED + 1]) or WITHHELD,
        count=_Count(notice.count),
        examples=counted(notice.count, "cell") + (f": {some}" if values else ""),
    )
    text += f" It is much the same in {counted(len(notice.also), 'earlier file')}." if notice.also else ""
    where = f"In {quoted(notice.parts)}: " if notice.parts else ""
    return f"{notice.label}: {where}{text}" if notice.label else where + text
