"""Takes a column's values out of what is recorded about its table, from which cards and prompts are written."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import takewhile

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import WITHHELD
from bot.tables.aside import Aside
from bot.tables.measures import Column
from bot.tables.table import Damage, Table

TOKEN_PREFIX = "hid_"
_DAMAGE = {NoticeKind.ROW_IN_ONE_CELL, NoticeKind.LONG_ROWS, NoticeKind.HEADER_TOO_SHORT, NoticeKind.SHORT_HEADER}
Quotes = Callable[[Sequence[str]], Sequence[bool]]
"""Says of each text whether it has one of the values in it."""

FIGURE = re.compile(r"\d+(?:[.,':\xa0\u202f ]\d+)*")
_FORM_CELL = re.compile(r"(^[A-Z]+\d+ |\|)")


def damage_of(table: Table) -> Damage | None:
    if not (kinds := frozenset(notice.kind for notice in table.notices) & _DAMAGE):
        return None
    last = takewhile(lambda one: one.name.startswith("column_"), table.columns[:0:-1])
    extra = tuple(one.name for one in last if one.missing >= table.rows / 2)
    return Damage(kinds=kinds, columns=tuple(one.name for one in table.columns), extra=extra)


def without_values(table: Table, names: Collection[str], quotes: Quotes) -> Table:
    """The record with no value of these columns in its first rows, examples, ranges, notices, titles or form."""
    own = [column for column in table.columns if column.name in names]
    examples = [example for column in table.columns for example in column.examples]
    pieces = [
        piece for notice in table.notices for piece in (*notice.values, *notice.columns, *notice.facts, *notice.parts)
    ]
    cells = [cell for line in table.form for cell in _FORM_CELL.split(line)[2::2]]
    firsts = [value for row in table.head for value in row if isinstance(value, str)]
    known = [name for one in table.settled for name in one.names]
    texts = list({*examples, *known, *pieces, *cells, *firsts, *(aside.text for aside in table.asides)})
    told = {text for text, is_quoting in zip(texts, quotes(texts), strict=True) if is_quoting}

    def column_of(column: Column) -> Column:
        if column.name in names:
            return column.model_copy(update={"low": None, "high": None, "examples": ()})
        return column.model_copy(update={"examples": tuple(one for one in column.examples if one not in told)})

    def rewritten(text: str, pattern: re.Pattern[str]) -> str:
        return "".join(WITHHELD if piece in told else piece for piece in pattern.split(text))

    def notice_of(notice: Notice) -> Notice:
        notice = notice.without_values() if told.intersection(notice.values) else without_values_of(notice, names)
        # A pivot has values for the names of its columns, and a workbook may have them for its sheets.
        facts, columns, parts = (
            [WITHHELD if one in told else one for one in own] for own in (notice.facts, notice.columns, notice.parts)
        )
        return replace(notice, facts=facts, columns=columns, parts=parts)

    def row_of(row: Sequence[object]) -> tuple[object, ...]:
        pairs = zip(table.columns, row, strict=True)
        return tuple(WITHHELD if one is not None and (col.name in names or one in told) else one for col, one in pairs)

    # The sheet may spell a number or a date in any way, so those cannot be found in it.
    is_findable = all(column.type == "text" for column in own)
    return table.model_copy(
        update={
            "columns": tuple(map(column_of, table.columns)),
            "settled": tuple(one for one in table.settled if told.isdisjoint(one.names)),
            "head": tuple(map(row_of, table.head)),
            "notices": tuple(map(notice_of, table.notices)),
            "asides": tuple(replace(one, text="") if one.text in told else one for one in table.asides),
            "form": tuple(rewritten(line, _FORM_CELL) for line in table.form) if is_findable else (),
        }
    )


def without_any_value(table: Table) -> Table:
    """The record with nothing that is written in a cell, but for the columns' names."""
    columns = tuple(one.model_copy(update={"low": None, "high": None, "examples": ()}) for one in table.columns)
    return table.model_copy(update={"columns": columns, "head": (), "notices": (), "asides": (), "form": ()})


def without_figures(asides: Sequence[Aside], hidden: Sequence[Column]) -> tuple[Aside, ...]:
    """Withholds what may be a hidden column's total. No aside says which column its figures belong to."""
    amounts = [column for column in hidden if not column.personal]
    has_numbers = any(column.type in ("integer", "number") or column.is_duration for column in amounts)
    return tuple(
        replace(one, text=FIGURE.sub(WITHHELD, one.text)) if has_numbers or (amounts and one.kind == "total") else one
        for one in asides
    )


def without_values_of(notice: Notice, columns: Collection[str]) -> Notice:
    """Empties the values of a notice that is about one of these columns. One that names no column may quote any."""
    is_about_them = any(column in columns for column in notice.columns) if notice.columns else bool(columns)
    return notice.without_values() if is_about_them else notice


def without_quoting_lines(text: str, quotes: Quotes) -> str:
    """Withholds the lines that quote a value, or the whole text if a value runs over two lines."""
    lines = text.split("\n")
    kept = "\n".join(WITHHELD if is_quoting else line for line, is_quoting in zip(lines, quotes(lines), strict=True))
    return WITHHELD if len(lines) > 1 and quotes([kept])[0] else kept
