"""Finds the rows that would count other rows again.

Arithmetic decides. Where chance could explain it, a label or a layout unlike that of the other rows must bear it out.
A row that looks like a total and is none, or that may be one, is a doubt.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.grid import Grid, Mask, Role
from bot.tables.layout.accounting import in_no_total, kept_sums
from bot.tables.layout.bills import after_records, unlike_records
from bot.tables.layout.derived import (
    find_balances,
    find_beside,
    find_carried,
    find_results,
    find_wholes,
    has_half_of_group,
    keys_of,
)
from bot.tables.layout.labels import (
    AGAIN_LABEL,
    BALANCE_LABEL,
    EQUITY_LABEL,
    EVERY_ROW,
    ONLY_BALANCE,
    PART_LABEL,
    PER_SHARE,
    PROFIT_LABEL,
    RESULT_LABEL,
    TOTAL_LABEL,
    WHOLE_LABEL,
    labels_in,
)
from bot.tables.layout.marked import by_label_and_layout, by_sums
from bot.tables.layout.rows import MOST_SEGMENTS, SHORT, STATEMENT, Rows, labelled_rows
from bot.tables.layout.subtotals import subtotals_in
from bot.tables.layout.sums import ROUNDING, SLACK, Figures, is_numeric, is_serial, known_floats, numbers_of, unit_of
from bot.tables.layout.unmarked import by_arithmetic, sums_of_sums
from bot.tables.layout.worksheet import derived_rows
from bot.tables.months import MONTHS

_ANY_LABEL = f"{TOTAL_LABEL}|{BALANCE_LABEL}|{WHOLE_LABEL}"


@dataclass(frozen=True)
class Stated:
    """One figure of a total row, beside the sum of the rows that it stands for."""

    row: int
    """As the sheet numbers it."""
    column: int
    printed: float
    summed: float


@dataclass(frozen=True)
class Totals:
    """Rows are places in the body."""

    found: Sequence[int] = ()
    """The rows to set aside."""
    said: Mapping[NoticeKind, Sequence[int]] = field(default_factory=dict)
    """For each kind of notice, its rows as the sheet numbers them."""
    places: Mapping[NoticeKind, Sequence[int]] = field(default_factory=dict)
    """For each kind of doubt, the places of its columns in the body."""
    only_labelled: Sequence[int] = ()
    balances: Sequence[int] = ()
    """Those found that are balances."""
    opening: Sequence[int] = ()
    """Those found that have no label and stand above their group, whose name they may hold."""
    stated: Sequence[Stated] = ()

    def notices(self) -> list[Notice]:
        return [Notice(kind, rows=rows, places=self.places.get(kind, ())) for kind, rows in self.said.items() if rows]


def find_totals(
    columns: Sequence[pa.ChunkedArray],
    body: Grid,
    known: Collection[int] = (),
    *,
    is_told: bool = False,
    goes_on: bool = False,
) -> Totals:
    """Finds the rows that are totals. `columns` are those of `body`, with their types.

    `known` rows are totals. `is_told` takes those in doubt too. `goes_on` says that more of the table follows.
    """
    if len(body) < 2:
        return Totals()
    has_label = bool(labels_in(columns, body, _ANY_LABEL))
    labelled, balances = (
        labelled_rows(columns, body, one) if has_label else [] for one in (TOTAL_LABEL, BALANCE_LABEL)
    )
    is_plain = len(body) > EVERY_ROW or (len(body) > STATEMENT and not has_label and _is_even(body))
    if is_plain and not (labelled or known or balances or _may_have_totals(columns)):
        return Totals()
    places, values = numbers_of(columns)
    if not places:
        return Totals()
    if balances and not labelled_rows(columns, body, ONLY_BALANCE):
        # A label that may be a name needs a gap in its row, or amounts that lead to it.
        named, figures = Rows(columns, body, values, labelled, balances), Figures(values, [*labelled, *balances])
        proven = [n for n in find_balances(figures, balances[-1:]) if not figures.is_slight(n) and n > 1]
        balances = [index for index in balances if named.is_unlike(index) or index in proven]
    carried, repeated = find_carried(values, body.numbers)
    roles = derived_rows(body, places, values)
    summed, worked, added = ({index for index in roles if roles[index] == role} for role in Role)
    # A forecast for a month is a record, whatever it is worked out from.
    added |= (forecasts := {n for n in worked if (body.cells[0][n].as_py() or "").casefold() in MONTHS})
    worked -= forecasts
    # In a journal, a credit is the sum of the debits beside it.
    is_bare = len(places) > 1 and not any(pa.types.is_temporal(column.type) for column in columns)
    beside = find_beside(Figures(values, [*labelled, *balances])) if is_bare else []
    carried += beside
    known = [*known, *sorted({*carried, *(worked - {*labelled})} - {*balances, *known})]
    labelled = sorted({*labelled, *summed} - {*known})
    rows = Rows(columns, body, values, labelled, [*known, *balances])
    sums = by_sums(rows)
    if (kept := [n for n in labelled[:-1] if n not in sums and not rows.is_unlike(n)]) and len(body) <= STATEMENT:
        # The last total may take in records that only have the word.
        figures = Figures(values, {*labelled, *sums, *rows.apart} - {*kept})
        if (figures.same(figures.total, figures.values[labelled[-1]]) & figures.values[kept].any(axis=0)).any():
            labelled = [n for n in labelled if n not in kept]
            sums = by_sums(rows := Rows(columns, body, values, labelled, rows.apart))
    rest = Figures(values, [*labelled, *sums, *known, *balances])
    proven_balances = find_balances(rest, balances)
    marked = rows.matching(RESULT_LABEL) if sums or len(body) <= STATEMENT else []
    # A word that many rows have, such as Loss among a team's results, is a value.
    if len(marked) > len(body) / 2.5:
        marked = rows.matching(PROFIT_LABEL) if len(body) <= SHORT else []
    marked = [n for n in marked if not rows.is_dated[n]] + [n for n in labelled if n not in sums and rows.is_unlike(n)]
    results, unsure = find_results(rest, sums, {*marked} - {*balances}, rows.is_dated, rows.breaks)
    if results or unsure:
        items = {*rows.matching(EQUITY_LABEL)} - {*labelled}
        results, unsure = ([n for n in own if n not in items] for own in (results, unsure))
    results += [n for n in rows.matching(PER_SHARE) if n > results[-1]] if results else []
    unproven = [index for index in by_label_and_layout(rows, sums) if index not in results]
    # A formula may have missed a row that was added later.
    unproven += [rows.last] if not sums and summed == {rows.last} and rows.last not in unproven else []
    # A ledger also has totals for its empty accounts.
    likely = [*unproven, *(n for n in labelled if len(sums) + rows.is_unlike(n) > 1)]
    nil = [n for n in likely if not np.nan_to_num(values[n]).any()]
    found = {*sums, *known, *unproven, *nil, *results, *proven_balances, *summed, *worked}
    rest = Figures(values, [*labelled, *balances, *found]) if results else rest
    bare_sums, suspects = by_arithmetic(rows, rest)
    if any(np.array_equal(sums[index], rest.total) for index in labelled[-1:] if index in sums):
        # The grand total takes them in, so either it is wrong or they are records.
        bare_sums, suspects = [], [n for n in (*suspects, *bare_sums) if not rows.is_dated[n]]
    found |= {*bare_sums}
    # An opening balance with no amount beside it is no entry.
    found |= {n for n in balances if not n and len(places) > 1 and np.isnan(values[n, :-1]).all()}
    if bare_sums and len(body) <= STATEMENT:
        suspects = [*suspects, *sums_of_sums(rows, found)]
    total = rest.total - rest.values[[*bare_sums]].sum(axis=0)
    sums |= dict.fromkeys({*unproven} - {*nil}, total)
    sums |= {index: total for index in bare_sums if rest.same(total, rest.values[index]).any()}
    closing, under = after_records(rows, rest, found - {*carried, *balances}, added)
    found |= {*closing}
    unstated = {*closing[1:], *worked.intersection(unproven)}
    sums = {index: one for index, one in sums.items() if index not in unstated}
    stated = [
        Stated(int(body.numbers[index]), place, float(printed), float(summed))
        for index in sorted(sums)[-STATEMENT:]
        for place, printed, summed in zip(places, values[index], sums[index], strict=True)
        if not np.isnan(printed)
    ]
    unsure += (adding := kept_sums(rows, rest, found))
    kept = [index for index in rows.doubted(has_totals=bool(found)) if index not in found and index not in adding]
    unproven = [index for index in unproven if index in sums and index not in nil]
    if sums and marked:
        unsure += [n for n in rows.matching(PROFIT_LABEL) if n in marked and rest.values[n].any()]
    unsure += [index for index in repeated if rows.is_unlike(index) and index not in balances]
    parts = rows.matching(PART_LABEL) if len(body) <= STATEMENT else []
    again = rows.matching(AGAIN_LABEL) if sums or found else []
    under += [n for n in range(min(again, default=len(body)), len(body)) if n not in found]
    under += [] if goes_on else in_no_total(rows, rest, found - {*carried, *balances}, sums)
    under += unlike_records(rows, rest, found, is_summed=len(sums) > len(unproven))
    doubts = {
        # Under a total, they are its rows. Under an item, they say it again.
        NoticeKind.PART_KEPT: [n for n in parts if n not in found and _above(n, parts) not in found],
        NoticeKind.SUM_KEPT: sorted({*suspects, *unsure, *(n for n in added if rest.values[n].any())} - found),
        NoticeKind.UNDER_TOTAL: sorted({n for n in under if rest.values[n].any()}),
        NoticeKind.TOTAL_KEPT: [
            *(n for n in kept if rows.looks_like_total(n) or (sums and n == rows.last and not rows.is_dated[n])),
            *(rows.above_their_parts(found | {*kept}) if has_label else ()),
        ],
        NoticeKind.BALANCE_KEPT: [index for index in balances if index not in found and rest.values[index].any()],
    }
    if is_told:
        found, doubts = found.union(kept, *doubts.values()), {}
        found |= _following_from(rows, found, marked) if suspects else set()
    # Where another total agrees with the rows, or some of their figures are withheld, it is this one that covers more.
    is_explained = is_told or len(sums) > len(unproven) or any(map(rows.withholds, places))
    is_data = rest.counts & ~np.isin(np.arange(len(body)), [*found])
    differing = [one for one in stated if _differs(rows, one, places, is_data, unproven, is_explained)]
    said = {
        NoticeKind.TOTALS: sorted(found),
        NoticeKind.TOTAL_UNPROVEN: unproven if is_explained or not differing else [],
        NoticeKind.LABELLED_TOTAL_KEPT: sorted({*kept} - found - {*doubts.get(NoticeKind.TOTAL_KEPT, ())}),
    }
    numbers = {kind: body.numbers[own].tolist() for kind, own in (said | doubts).items()}
    about = {kind: np.array(places)[rest.values[own].any(axis=0)].tolist() for kind, own in doubts.items()}
    # A document's totals are checked with those in its text.
    differing_rows = {one.row for one in differing}
    if differing and is_told:
        numbers[NoticeKind.TOTAL_UNPROVEN] = sorted(differing_rows.union(numbers[NoticeKind.TOTAL_UNPROVEN]))
    elif differing and not body.document:
        numbers[NoticeKind.TOTAL_DIFFERS] = sorted(differing_rows)
        about[NoticeKind.TOTAL_DIFFERS] = sorted({one.column for one in differing})
    bare = found - {*labelled, *results, *balances, *beside}
    opening = sorted(bare) if bare and min(bare) <= rest.counts.argmax() else []
    return Totals(sorted(found), numbers, about, kept, proven_balances, opening, stated)


def _following_from(rows: Rows, found: set[int], results: Collection[int]) -> set[int]:
    """Once doubtful sums are taken for totals: the sums of those, and a closing comparison with the last."""
    more = sums_of_sums(rows, found)
    end = max(found | more)
    return more | {*(range(end, rows.last + 1) if rows.last in results and rows.last - end <= 2 else ())}


def _above(index: int, run: Collection[int]) -> int:
    return next(n for n in range(index, -2, -1) if n not in run)


def _is_even(body: Grid) -> bool:
    """Whether no empty cell, blank row or formula sets a row apart, so that only its figures could."""
    return body.is_unbroken and not body.derived and all(one.null_count in (0, len(body)) for one in body.cells.columns)


def _may_have_totals(columns: Sequence[pa.ChunkedArray]) -> bool:
    """A quick look at a long table with no labels, for half of a column or a group, subtotals, or rows with no name."""
    if any(not is_numeric(column) and 0 < column.null_count <= MOST_SEGMENTS for column in columns[:3]):
        return True
    numeric = [one for one in columns if is_numeric(one) and not is_serial(one)]
    keys = [columns[place] for place in keys_of(columns)]
    for one in map(known_floats, numeric):
        ends = np.array([one[0], one[-1], one.max(), one.min()])
        is_half = np.isclose(one.sum(), 2 * ends[ends != 0], rtol=0.1).any()
        if is_half or subtotals_in(one) or has_half_of_group(keys, one):
            return True
    places, values = numbers_of(head := [column[:STATEMENT] for column in columns])
    if not places:
        return False
    figures = Figures(values)
    return bool(find_wholes(head, figures)) or figures.may_have_neighbours([columns[place] for place in places])


def _differs(
    rows: Rows, one: Stated, places: list[int], is_data: Mask, unproven: list[int], is_explained: bool
) -> bool:
    """Whether a total's figure is meant as a sum, and is not. One within its column's range may be an average."""
    column = rows.values[is_data, places.index(one.column)]
    column, gap = column[~np.isnan(column)], abs(one.printed - one.summed)
    # Each row may be rounded by half a unit.
    if not len(column) or gap <= SLACK or (gap <= len(column) ** 0.5 / 2 and abs(one.printed) >= 100):
        return False
    # Published figures may be rounded more coarsely, the rows or the total. Their last zeros show how far.
    step = max((10.0**n for n in range(-2, 12) if round(one.printed, -n) == one.printed), default=0)
    if gap <= min(ROUNDING * abs(one.summed), unit_of(np.abs(column)) * len(column) ** 0.5 + step):
        return False
    if one.row in rows.body.numbers[unproven]:
        return not is_explained and not column.min() <= one.printed <= column.max() / 2
    is_near = gap < abs(one.summed) / 4
    return is_near and not rows.withholds(one.column) and not column.min() <= one.printed <= column.max()
