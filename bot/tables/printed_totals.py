"""Says how a table was got out of a document, and checks it against the totals and balances printed there."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np
import pyarrow as pa

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import NO_CHOICES
from bot.tables.conversion.converted import Habits
from bot.tables.conversion.numbers import to_numbers
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.grid import TEXT, Grid
from bot.tables.layout.labels import BALANCE_NAME, TOTAL_LABEL
from bot.tables.layout.sums import Values, numbers_of, unit_of
from bot.tables.layout.totals import Stated

_HALF_CENT = 0.0051
_LABELLED_FIGURE = re.compile(r"(?P<label>\D{3,80}?)[ :|]+(?P<figure>\S{0,4} ?\d[\d.,' ]*\S{0,4})")
_MOST_COLUMNS, _NEAR_LINES = 8, 40


def document_notices(grid: Grid, table: pa.Table, names: Sequence[str], stated: Sequence[Stated]) -> list[Notice]:
    """`names` are those of the columns that `stated` counts."""
    places, values = numbers_of(table.columns)
    columns = {table.column_names[place]: values[:, order] for order, place in enumerate(places)}
    figures = [
        (names[one.column], one.printed, one.summed)
        for one in stated
        # A smaller figure is an average or a rate, and a balance is no sum.
        if abs(one.printed) > abs(one.summed) / 2 and not BALANCE_NAME.search(names[one.column])
    ]
    figures += _in_text(
        [*grid.text_above[-_NEAR_LINES:], *grid.text_below[:_NEAR_LINES]], columns, may_differ=not figures
    )
    wrong = [
        Notice(NoticeKind.PRINTED_TOTAL_DIFFERS, columns=[name], values=[_shown(summed), _shown(printed)])
        for name, printed, summed in figures
        if abs(printed - summed) > _slack(columns.get(name, np.zeros(0)), summed)
    ]
    notices = [Notice(NoticeKind.FROM_DOCUMENT, [grid.document]), *wrong[:3]]
    # A subtotal that agrees says nothing of the rows that it does not cover.
    whole = {
        name: printed
        for name, printed, _ in figures
        if name in columns and any(abs(_part(columns[name], sign) - abs(printed)) <= _HALF_CENT for sign in (0, 1, -1))
    }
    for name, printed in () if wrong else whole.items():
        is_whole = abs(_part(columns[name], 0) - abs(printed)) <= _HALF_CENT
        kind = NoticeKind.PRINTED_TOTAL_AGREES if is_whole else NoticeKind.PRINTED_SIDE_AGREES
        notices.append(Notice(kind, columns=[name], values=[_shown(printed)]))
    notices += _running_balance(columns)
    return notices if len(notices) > 1 or not columns else [*notices, Notice(NoticeKind.NO_PRINTED_TOTAL)]


def _slack(column: Values, summed: float) -> float:
    """How far a sum may be from its printed total. Figures in thousands or millions were each rounded apart."""
    unit = unit_of(np.abs(column))
    return min(unit * len(column) ** 0.5, abs(summed) / 200) if unit >= 1000 else _HALF_CENT


def _in_text(lines: Sequence[str], columns: dict[str, Values], *, may_differ: bool) -> list[tuple[str, float, float]]:
    """Totals that are printed outside the table, each with the column that is nearest to it."""
    sums = [(name, _part(values, sign)) for name, values in columns.items() for sign in (0, 1, -1)]
    sums = [(name, total) for name, total in sums if total and not BALANCE_NAME.search(name)]
    found = []
    for printed in _printed(lines) if sums else ():
        name, total = min(sums, key=lambda pair: abs(pair[1] - printed))
        found.append((name, printed, total))
    agreeing = [one for one in found if abs(one[1] - one[2]) <= _HALF_CENT]
    # A statement also prints totals of other things, such as a year's fees. One that is close is likelier a misreading.
    return [
        one
        for one in found
        if one in agreeing or (may_differ and (not agreeing or abs(one[1] - one[2]) < abs(one[1]) / 4))
    ]


def _part(values: Values, sign: int) -> float:
    return abs(float(np.nansum(values[np.sign(values) == sign] if sign else values)))


def _printed(lines: Sequence[str]) -> Iterator[float]:
    for line in lines:
        for found in _LABELLED_FIGURE.finditer(line[:300]):
            label, figure = found["label"].rpartition("|")[2].strip(" :"), found["figure"].strip(" .|")
            if re.fullmatch(TOTAL_LABEL, label, re.IGNORECASE) and kind_of(figure) == Kind.NUMBER:
                [value] = to_numbers(pa.array([figure], TEXT), Habits(NO_CHOICES)).values.to_pylist()
                yield from [abs(value)] if value else []


def _running_balance(columns: dict[str, Values]) -> list[Notice]:
    """Checks each balance against the one before and the amounts between, so that a lost row or digit shows."""
    name = next((name for name in columns if BALANCE_NAME.search(name)), None)
    if not name or len(rows := np.flatnonzero(~np.isnan(columns[name]))) < 4:
        return []
    others = [np.nan_to_num(values) for other, values in columns.items() if other != name][:_MOST_COLUMNS]
    amounts = [*others, *(-one for one in others), *(one - other for one, other in permutations(others, 2))]
    amounts += [one + other for one, other in permutations(others, 2)]
    steps = np.diff(columns[name][rows])
    # The newest row may come last or first.
    moves = [np.diff(one.cumsum()[rows]) for one in amounts] + [-np.diff((one.cumsum() - one)[rows]) for one in amounts]
    if len(others) == 1 and (others[0] >= 0).all():
        # Another column says which way each amount goes.
        steps, moves = np.abs(steps), [np.abs(move) for move in moves]
    breaks = min((np.flatnonzero(np.abs(move - steps) > _HALF_CENT) for move in moves), key=len, default=rows)
    if not len(breaks):
        return [Notice(NoticeKind.BALANCE_FOLLOWS, columns=[name])]
    if len(breaks) > len(steps) / 2:
        return []
    balances = [_shown(columns[name][rows[step + 1]]) for step in breaks]
    return [Notice(NoticeKind.BALANCE_BREAKS, columns=[name], values=balances)]


def _shown(number: float) -> str:
    return f"{number:,.2f}".removesuffix(".00")
