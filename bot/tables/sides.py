"""Finds the amounts that have no sign, because another column says whether each is money in or money out."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import Choices
from bot.tables.conversion.numbers import CONTINENTAL_MONEY, MONEY_NAME
from bot.tables.grid import TEXT, Mask, mask
from bot.tables.layout.labels import BALANCE_NAME
from bot.tables.layout.sums import Values, known_floats

_PAIRS = [
    {*pair.split("/")}
    for pair in re.findall(
        r"\S+",
        "d/c d/k s/h +/- dr/cr db/cr dbit/crdt debit/credit débit/crédit débito/crédito debet/credit debet/kredit "
        "soll/haben af/bij debe/haber cargo/abono dare/avere in/out withdrawal/deposit expense/income 支出/收入",
    )
]
_MARKS = frozenset[str]().union(*_PAIRS)
_MEANS_OF_PAYING = re.compile(r"(?i)card|method|mode|tender|pay|fund")
_FIRST_ROWS, _NEAR = 20, 2


def side_doubts(table: pa.Table, choices: Choices) -> Iterator[Notice]:
    """A doubt for each column such as Debit/Credit, about the amounts that have the same sign on both of its sides."""
    for place, field in enumerate(table.schema):
        if field.type == TEXT and not _MEANS_OF_PAYING.search(field.name) and (sides := _sides_in(table[place])):
            # Two letters may as well be grades, unless they stand by the amount or are named as D/C is.
            reach = _NEAR if len(min(sides)) == 1 and "/" not in field.name else table.num_columns
            amounts = [
                one.name
                for other, one in enumerate(table.schema)
                if abs(other - place) <= reach and _is_amount(one, is_next=abs(other - place) == 1)
                if one.name.casefold() not in choices.column_types
                if all(_is_unsigned(known_floats(table[other])[rows]) for rows in sides.values())
            ]
            if amounts:
                yield Notice(NoticeKind.SIDE_BY_ROW, [field.name], columns=amounts)


def _sides_in(column: pa.ChunkedArray) -> dict[str, Mask]:
    """The rows of each side, if the column holds one of the pairs. Words may have a third, such as Transfer."""
    if _MARKS.isdisjoint(_marks(column[:_FIRST_ROWS]).values()):
        return {}
    marks = _marks(column)
    kinds = {*marks.values()}
    pair = next((one for one in _PAIRS if one <= kinds and len(kinds) <= 2 + (len(min(one)) > 1)), set())
    spelt = {side: pa.array([cell for cell in marks if marks[cell] == side], TEXT) for side in pair}
    return {side: mask(pc.is_in(column, cells)) for side, cells in spelt.items()}


def _marks(column: pa.ChunkedArray) -> dict[str, str]:
    return {cell: cell.casefold().strip("(). ") for cell in column.unique()[:_FIRST_ROWS].drop_null().to_pylist()}


def _is_amount(field: pa.Field, *, is_next: bool) -> bool:
    if field.type not in (pa.int64(), pa.float64()) or BALANCE_NAME.search(field.name):
        return False
    is_named = MONEY_NAME.search(field.name) or CONTINENTAL_MONEY.search(field.name)
    return bool(is_named or (is_next and field.type == pa.float64()))


def _is_unsigned(figures: Values) -> bool:
    """Whether there are some, and no more of them are negative than a few reversals would be."""
    return bool(np.sum(figures > 0) > 4 * np.sum(figures < 0))
