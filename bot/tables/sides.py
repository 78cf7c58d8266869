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
from bot.tables.grid import TEXT, mask
from bot.tables.layout.labels import BALANCE_NAME
from bot.tables.layout.sums import known_floats

_PAIRS = [
    {*pair.split("/")}
    for pair in re.findall(
        r"\S+",
        "d/c d/k s/h +/- dr/cr db/cr dbit/crdt debit/credit débit/crédit débito/crédito debet/credit debet/kredit "
        "soll/haben af/bij debe/haber cargo/abono dare/avere in/out withdrawal/deposit expense/income 支出/收入",
    )
]
_MEANS_OF_PAYING = re.compile(r"(?i)card|method|mode|tender|pay|fund")
_FIRST_ROWS, _NEAR = 20, 2


def side_doubts(table: pa.Table, choices: Choices) -> Iterator[Notice]:
    """A doubt for each column such as Debit/Credit, about the amounts that have the same sign on both of its sides."""
    for place, field in enumerate(table.schema):
        if field.type != TEXT or len(table[place][:_FIRST_ROWS].unique()) > 4 or _MEANS_OF_PAYING.search(field.name):
            continue
        marks = {cell: cell.casefold().strip("(). ") for cell in table[place].unique()[:9].drop_null().to_pylist()}
        for pair in (one for one in _PAIRS if one <= {*marks.values()}):
            # Two letters may as well be grades, unless they are all there is and stand by the amount.
            is_terse = len(min(pair)) == 1
            if len({*marks.values()}) > 3 - is_terse:
                continue
            spelt = ([cell for cell, mark in marks.items() if mark == side] for side in pair)
            sides = [mask(pc.is_in(table[place], pa.array(own, TEXT))) for own in spelt]
            reach = _NEAR if is_terse and "/" not in field.name else table.num_columns
            amounts = [
                one.name
                for other, one in enumerate(table.schema)
                if abs(other - place) <= reach and _is_amount(one, is_next=abs(other - place) == 1)
                if one.name.casefold() not in choices.column_types
                if all(_is_unsigned(known_floats(table[other])[side]) for side in sides)
            ]
            if amounts:
                yield Notice(NoticeKind.SIDE_BY_ROW, [field.name], columns=amounts)


def _is_amount(field: pa.Field, *, is_next: bool) -> bool:
    if field.type not in (pa.int64(), pa.float64()) or BALANCE_NAME.search(field.name):
        return False
    is_named = MONEY_NAME.search(field.name) or CONTINENTAL_MONEY.search(field.name)
    return bool(is_named or (is_next and field.type == pa.float64()))


def _is_unsigned(figures: np.ndarray) -> bool:
    """Whether there are some, and no more of them are negative than a few reversals would be."""
    return bool(np.sum(figures > 0) > 4 * np.sum(figures < 0))
