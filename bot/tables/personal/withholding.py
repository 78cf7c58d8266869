"""Takes a column's values out of what is recorded about its table, from which cards and prompts are written."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from bot.tables.measures import Column
from bot.tables.personal import headers
from bot.tables.table import Table
from bot.tables.wording import quoted

WITHHELD, TOKEN_PREFIX = "(withheld)", "hid_"
Quotes = Callable[[Sequence[str]], Sequence[bool]]
"""Says of each text whether it has one of the values in it."""

_QUOTED = re.compile(r'("[^"]*")')
_EXAMPLES = re.compile(r'(\([\d,]+ cells?): ".*\)')
_FIGURE = re.compile(r'(?P<kept>"[^"]*"|[\d,]+ (?:cells?|rows?|more)\b|\brow \d+)|-?\d(?:[\d,.:/-]*\d)?')
"""A number or a time that a notice gives without quotes. Counts are passed over."""
_FORM_CELL = re.compile(r"(^[A-Z]+\d+ |\|)")


def without_values(table: Table, names: Collection[str], quotes: Quotes) -> Table:
    """The record with no value of these columns in its first rows, examples, ranges, notices, titles or form."""
    own = [column for column in table.columns if column.name in names]
    examples = [example for column in table.columns for example in column.examples]
    pieces = [piece for notice in table.notices for piece in _QUOTED.findall(notice)]
    cells = [cell for line in table.form for cell in _FORM_CELL.split(line)[2::2]]
    firsts = [value for row in table.head for value in row if isinstance(value, str)]
    texts = list({*examples, *pieces, *cells, *firsts, *(aside.text for aside in table.asides)})
    told = {text for text, is_quoting in zip(texts, quotes(texts), strict=True) if is_quoting}

    def column_of(column: Column) -> Column:
        if column.name in names:
            return column.model_copy(update={"low": None, "high": None, "examples": ()})
        return column.model_copy(update={"examples": tuple(one for one in column.examples if one not in told)})

    def rewritten(text: str, pattern: re.Pattern[str]) -> str:
        return "".join(WITHHELD if piece in told else piece for piece in pattern.split(text))

    def notice_of(notice: str) -> str:
        # A cell that could not be read is quoted too, and is none of the column's values. A long list names no column.
        if any(quoted([column.name]) in notice for column in own) or (own and " more " in notice):
            notice = without_examples(notice)
        if any(quoted([column.name]) in notice for column in own):
            notice = _FIGURE.sub(lambda found: found["kept"] or WITHHELD, notice)
        return rewritten(notice, _QUOTED)

    def row_of(row: Sequence[object]) -> tuple[object, ...]:
        pairs = zip(table.columns, row, strict=True)
        return tuple(WITHHELD if one is not None and (col.name in names or one in told) else one for col, one in pairs)

    # The sheet may spell a number or a date in any way, so those cannot be found in it.
    is_findable = all(column.type == "text" for column in own)
    return table.model_copy(
        update={
            "columns": tuple(map(column_of, table.columns)),
            "head": tuple(map(row_of, table.head)),
            "notices": tuple(map(notice_of, table.notices)),
            "asides": tuple(replace(one, text="") if one.text in told else one for one in table.asides),
            "form": tuple(rewritten(line, _FORM_CELL) for line in table.form) if is_findable else (),
        }
    )


def without_examples(notice: str) -> str:
    """The notice with the count of the cells that it is about, and none of them."""
    return _EXAMPLES.sub(r"\1)", notice)


def without_quoting_lines(text: str, quotes: Quotes) -> str:
    """A value that runs over two lines takes the whole text with it."""
    lines = text.split("\n")
    kept = "\n".join(WITHHELD if is_quoting else line for line, is_quoting in zip(lines, quotes(lines), strict=True))
    return WITHHELD if len(lines) > 1 and quotes([kept])[0] else kept


def judged_by_record(table: Table) -> Table:
    """For a table that was stored before columns were judged: goes by their names, and the values in its record."""
    if not table.columns or table.columns[0].personal is not None:
        return table
    is_about_people = headers.is_about_people(column.name for column in table.columns)

    def kind_of(column: Column) -> str:
        is_text = column.type == "text"
        if column.examples and all(re.fullmatch(r"\S+@\S+\.\w+", example) for example in column.examples):
            return headers.EMAIL
        if is_text and headers.may_name_people(column.name, is_about_people=is_about_people):
            return headers.NAME if all(" " in example for example in column.examples) else ""
        is_code = isinstance(column.low, int) and column.low >= 10**6
        return next(iter(headers.kinds_named(column.name)), "") if is_text or is_code or "date" in column.type else ""

    columns = tuple(column.model_copy(update={"personal": kind_of(column)}) for column in table.columns)
    table = table.model_copy(update={"columns": columns})
    if not (names := {column.name for column in columns if column.personal}):
        return table
    return without_values(table.model_copy(update={"form": ()}), names, lambda texts: [False] * len(texts))
