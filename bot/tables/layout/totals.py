"""Finds the rows that would count other rows again.

Arithmetic decides. Where chance could explain it, a label or a layout unlike that of the other rows must bear it out.
A row that looks like a total and is none, or that may be one, is a doubt.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.grid import TEXT, Grid, Mask, Role, mask
from bot.tables.layout.derived import find_balances, find_carried, find_results, find_wholes, has_half_of_group, keys_of
from bot.tables.layout.labels import (
    BALANCE_LABEL,
    CHARGE_LABEL,
    EQUITY_LABEL,
    EVERY_ROW,
    ONLY_BALANCE,
    ONLY_TOTAL,
    PART_LABEL,
    PROFIT_LABEL,
    RESULT_LABEL,
    TOTAL_LABEL,
    labels_in,
    totalled,
)
from bot.tables.layout.subtotals import find_subtotals, subtotals_in
from bot.tables.layout.sums import (
    PROVEN,
    ROUNDING,
    UNLIKELY,
    Figures,
    Places,
    Values,
    closest,
    is_numeric,
    known_floats,
    numbers_of,
    unit_of,
)
from bot.tables.layout.worksheet import derived_rows

_MOST_MARKED, _MOST_SEGMENTS, _MOST_LAYOUTS, _NAME_COLUMNS = 20_000, 500, 6, 20
_FEW_ROWS, _CLOSING, _SHORT, _STATEMENT = 5, 8, 30, 500
_POSSIBLE = 1.7
"""Below this power, a sum is taken for chance."""
_DASHES = pa.array(["-", "--", "---", "—", "–"], TEXT)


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
    columns: Sequence[pa.ChunkedArray], body: Grid, known: Collection[int] = (), *, is_told: bool = False
) -> Totals:
    """`columns` are those of `body`, with their types. `known` rows are totals. `is_told` takes those in doubt too."""
    if len(body) < 2:
        return Totals()
    labelled, balances = _labelled(columns, body, TOTAL_LABEL), _labelled(columns, body, BALANCE_LABEL)
    if len(body) > EVERY_ROW and not (labelled or known or balances or _may_have_totals(columns)):
        return Totals()
    places, values = numbers_of(columns)
    if not places:
        return Totals()
    if balances and not _labelled(columns, body, ONLY_BALANCE):
        # A label that may be a name needs a gap in its row, or amounts that lead to it.
        named, figures = _Rows(columns, body, values, labelled, balances), Figures(values, [*labelled, *balances])
        proven = [n for n in find_balances(figures, balances[-1:], named.breaks) if not figures.is_slight(n) and n > 1]
        balances = [index for index in balances if named.is_unlike(index) or index in proven]
    carried, repeated = find_carried(values, body.numbers)
    roles = derived_rows(body, places, values)
    summed, worked, added = ({index for index in roles if roles[index] == role} for role in Role)
    known = [*known, *sorted({*carried, *(worked - {*labelled})} - {*balances, *known})]
    labelled = sorted({*labelled, *summed} - {*known})
    rows = _Rows(columns, body, values, labelled, [*known, *balances])
    sums = rows.by_sums()
    rest = Figures(values, [*labelled, *sums, *known, *balances])
    proven_balances = find_balances(rest, balances, rows.breaks)
    marked = _labelled(columns, body, RESULT_LABEL) if sums or len(body) <= _STATEMENT else []
    # A word that many rows have, such as Loss among a team's results, is a value.
    marked = marked if len(marked) <= len(body) / 2.5 else []
    marked = [n for n in marked if not rows.is_dated[n]] + [n for n in labelled if n not in sums and rows.is_unlike(n)]
    results, unsure = find_results(rest, sums, {*marked} - {*balances}, rows.is_dated, rows.breaks)
    if results or unsure:
        items = {*_labelled(columns, body, EQUITY_LABEL)} - {*labelled}
        results, unsure = ([n for n in own if n not in items] for own in (results, unsure))
    unproven = [index for index in rows.by_label_and_layout(sums) if index not in results]
    # A ledger also has totals for its empty accounts.
    nil = [n for n in (labelled if len(sums) > 1 else unproven) if not np.nan_to_num(values[n]).any()]
    found = {*sums, *known, *unproven, *nil, *results, *proven_balances, *summed, *worked}
    rest = Figures(values, [*labelled, *balances, *found]) if results else rest
    bare_sums, suspects = rows.by_arithmetic(rest)
    found |= {*bare_sums}
    total = rest.total - rest.values[[*bare_sums]].sum(axis=0)
    sums |= dict.fromkeys({*unproven} - {*nil}, total)
    sums |= {index: total for index in bare_sums if rest.same(total, rest.values[index]).any()}
    closing, under = rows.after_records(rest, found - {*carried, *balances}, added)
    found |= {*closing}
    sums = {
        index: one
        for index, one in sums.items()
        if index not in closing[1:] and (index not in worked or index not in unproven)
    }
    stated = [
        Stated(int(body.numbers[index]), place, float(printed), float(summed))
        for index in sorted(sums)[-_STATEMENT:]
        for place, printed, summed in zip(places, values[index], sums[index], strict=True)
        if not np.isnan(printed)
    ]
    kept = [index for index in rows.doubted(has_totals=bool(found)) if index not in found]
    unproven = [index for index in unproven if index in sums and index not in nil]
    unsure += (
        [n for n in _labelled(columns, body, PROFIT_LABEL) if n in marked and rest.values[n].any()]
        if sums and marked
        else []
    )
    unsure += [index for index in repeated if rows.is_unlike(index) and index not in balances]
    parts = _labelled(columns, body, PART_LABEL) if len(body) <= _STATEMENT else []
    doubts = {
        # Under a total, they are its rows. Under an item, they say it again.
        NoticeKind.PART_KEPT: [n for n in parts if n not in found and _above(n, parts) not in found],
        NoticeKind.SUM_KEPT: sorted({*suspects, *unsure, *(n for n in added if rest.values[n].any())} - found),
        NoticeKind.UNDER_TOTAL: sorted({n for n in (*under, *rows.undated(rest, found)) if rest.values[n].any()}),
        NoticeKind.TOTAL_KEPT: [
            n for n in kept if rows.looks_like_total(n) or (sums and n == rows.last and not rows.is_dated[n])
        ],
        NoticeKind.BALANCE_KEPT: [index for index in balances if index not in found and rest.values[index].any()],
    }
    if is_told:
        found, doubts = found.union(kept, *doubts.values()), {}
    # Where another total agrees with the rows, or some of their figures are withheld, it is this one that covers more.
    is_explained = is_told or len(sums) > len(unproven) or rows.has_withheld
    is_data = rest.counts & ~np.isin(np.arange(len(body)), [*found])
    differing = [one for one in stated if rows.differs(one, places, is_data, unproven, is_explained)]
    said = {
        NoticeKind.TOTALS: sorted(found),
        NoticeKind.TOTAL_UNPROVEN: unproven if is_explained or not differing else [],
        NoticeKind.LABELLED_TOTAL_KEPT: sorted({*kept} - found - {*doubts.get(NoticeKind.TOTAL_KEPT, ())}),
    }
    numbers = {kind: body.numbers[own].tolist() for kind, own in (said | doubts).items()}
    about = {kind: np.array(places)[rest.values[own].any(axis=0)].tolist() for kind, own in doubts.items()}
    # A document's totals are checked with those in its text.
    if differing and is_told:
        numbers[NoticeKind.TOTAL_UNPROVEN] = sorted(
            {*numbers[NoticeKind.TOTAL_UNPROVEN], *(one.row for one in differing)}
        )
    elif differing and not body.document:
        numbers[NoticeKind.TOTAL_DIFFERS] = sorted({one.row for one in differing})
        about[NoticeKind.TOTAL_DIFFERS] = sorted({one.column for one in differing})
    bare = found - {*labelled, *results, *balances}
    opening = sorted(bare) if bare and min(bare) <= rest.counts.argmax() else []
    return Totals(sorted(found), numbers, about, kept, proven_balances, opening, stated)


def _labelled(columns: Sequence[pa.ChunkedArray], body: Grid, pattern: str) -> list[int]:
    """A word that nearly all of a column's rows have marks none of them."""
    most = len(body) - 1 if len(body) <= _SHORT else 0.8 * len(body)
    marks = [rows for rows in labels_in(columns, body, pattern) if rows.sum() <= most]
    indexes: list[int] = np.flatnonzero(np.any(marks, axis=0)).tolist() if marks else []
    return indexes if len(indexes) < len(body) else []


def _above(index: int, run: Collection[int]) -> int:
    return next(n for n in range(index, -2, -1) if n not in run)


def _may_have_totals(columns: Sequence[pa.ChunkedArray]) -> bool:
    """A quick look at a long table with no labels, for half of a column or a group, subtotals, or rows with no name."""
    if any(not is_numeric(column) and 0 < column.null_count <= _MOST_SEGMENTS for column in columns[:3]):
        return True
    numeric = [column for column in columns if is_numeric(column) and not pa.types.is_duration(column.type)]
    ends = [
        (pc.sum(column).as_py(), end.as_py()) for column in numeric for end in (column[0], column[-1], pc.max(column))
    ]
    if any(end and np.isclose(total, 2 * end, rtol=ROUNDING) for total, end in ends):
        return True
    keys = [columns[place] for place in keys_of(columns)]
    if any(subtotals_in(one) or has_half_of_group(keys, [one]) for one in map(known_floats, numeric)):
        return True
    places, values = numbers_of(head := [column[:_STATEMENT] for column in columns])
    if not places:
        return False
    figures = Figures(values)
    return bool(find_wholes(head, figures)) or figures.may_have_neighbours([columns[place] for place in places])


class _Rows:
    """A body's numbers, with the labels and the gaps that tell which sums are meant."""

    def __init__(
        self, columns: Sequence[pa.ChunkedArray], body: Grid, values: Values, labelled: list[int], apart: list[int]
    ) -> None:
        """The rows in `apart` are in no sum, and are not tested here."""
        self._columns, self._body, self._values, self._labelled, self._apart = columns, body, values, labelled, apart
        self._heads: dict[int, Values] = {}
        self.last = len(body) - 1
        self._has_figures = np.asarray(~np.isnan(values).all(axis=1))
        self._names = [
            cells
            for place, (cells, column) in enumerate(zip(body.cells.columns, columns, strict=True))
            if place == 0 or not is_numeric(column)
        ][:_NAME_COLUMNS]
        is_ordinary = self._has_figures.copy()
        is_ordinary[[*labelled, *apart]] = False
        blanks = (mask(cells.is_null()) | mask(pc.is_in(cells, _DASHES)) for cells in self._names)
        self._gaps = np.zeros(len(body), dtype=np.int64)
        """For each row, a bit for every name or date that it lacks and that most ordinary rows have."""
        for bit, is_blank in enumerate(blanks):
            if np.sum(is_blank & is_ordinary) < is_ordinary.sum() / 2:
                self._gaps |= is_blank.astype(np.int64) << bit
        self._is_ordinary = is_ordinary
        self.breaks = np.flatnonzero(~self._has_figures | (np.diff(body.numbers, prepend=0) > 1)).tolist()
        self.is_dated = np.zeros(len(body), dtype=bool)
        """Which rows have a day of their own, as a payment that settles the rows above it does."""
        for column in columns:
            if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
                low, high = pc.min_max(column).values()
                self.is_dated |= mask(column.is_valid()) & (low != high)

    def _figures(self, apart: Collection[int]) -> Figures:
        return Figures(self._values, [*self._labelled, *self._apart, *apart])

    def by_sums(self) -> dict[int, Values]:
        """The rows whose label or layout says that they are sums, and which are, each with that sum."""
        sums = self.by_layout()
        sums |= self.by_label(sums) if self._labelled else {}
        rest = self._figures(sums)
        if heads := rest.outline():
            # A pivot table marks only its grand total, which is then the sum of the rows that head no group.
            confirmed = self.by_label({*sums, *heads} - {*self._labelled})
            if any(np.allclose(one, self._figures([*sums, *heads]).total) for one in confirmed.values()):
                return sums | confirmed | heads
        self._heads = heads
        return sums

    def by_arithmetic(self, rest: Figures) -> tuple[list[int], list[int]]:
        """Of the rows with no other sign, those that are sums beyond chance, and those that may be."""
        powers = rest.of_all_others()
        heads = [*self._heads.items()]
        if len(heads) > 1:
            power = sum(rest.surprise(*head) for head in heads[:_SHORT])
            powers |= dict.fromkeys(self._heads, power - 1 if power >= UNLIKELY else 0)
        if powers.get(self.last, 0) >= _POSSIBLE and self._ends_are_namesakes():
            return [0, self.last], []
        if powers.get(self.last, 0) >= _POSSIBLE and self.is_unlike(self.last):
            powers[self.last] = PROVEN
        found = [index for index, power in powers.items() if power >= PROVEN and not self.is_dated[index]]
        ends = [self.last] if self.ends_in_sum(rest) and not self.is_dated[self.last] else []
        found = [index for index in [*found, *ends] if self.is_unlike(index) or not rest.is_slight(index)]
        for index in self.breaks[:_SHORT]:
            # A blank row bears out the sum of all above it, whatever follows.
            above, row = rest.plain[:index], rest.plain[index]
            agrees = rest.same(above.sum(axis=0), row) & (np.count_nonzero(above, axis=0) > 2) & (np.abs(row) > 20)
            found += [index] if agrees.sum() >= max(1, np.count_nonzero(row) / 2) and not self.is_dated[index] else []
        found += find_wholes(self._columns, rest)
        suspects = ends + [index for index, power in powers.items() if power >= _POSSIBLE]
        suspects += [self.last] if self._ends_near_sum(rest) else []
        is_bare = not (found or self._labelled or self.is_dated.any()) and self._columns[0].type == TEXT
        suspects += rest.running_totals() if is_bare else []
        left = Figures(self._values, [*np.flatnonzero(~rest.counts), *found]) if found else rest
        near = left.of_neighbours()
        # In a long table more such rows may go unseen, and to take out only some would mend nothing.
        is_sure = len(self._body) <= _SHORT and not self.is_dated[near].any()
        (found if is_sure else suspects).extend(near)
        return sorted({*found}), [*suspects, *find_subtotals(left)]

    def after_records(self, rest: Figures, found: set[int], added: Collection[int]) -> tuple[range, list[int]]:
        """The rows that close a bill, with its taxes and payments. Else, the last few if they may be no records."""
        is_plain = not (found or any(self.breaks)) and self._names[0][-1].is_valid
        if is_plain or len(stay := np.setdiff1d(np.flatnonzero(rest.counts), [*found])) < 2:
            return range(0), []
        ends, totals = stay[-_CLOSING - 1 :], [n for n in sorted(found) if rest.values[n].any()]
        last = [n for n in totals if ends[0] < n < ends[-1]][:_SHORT]
        bare = [
            n for n in ends[:-1].tolist() if not self._names[0][n].is_valid and n > stay[0] and not rest.is_slight(n)
        ]
        agreeing = {
            n: rest.same(rest.plain[stay[stay < n]].sum(axis=0), rest.values[n]).sum() for n in sorted(last + bare)
        }
        whole = [n for n, count in agreeing.items() if count > (n in bare) * np.count_nonzero(rest.values[n]) / 2][:1]
        # Totals that open their groups have their own rows under them.
        is_closing = len(self._body) <= _STATEMENT and last and stay[0] < totals[0] and not self.is_dated.any()
        for total in [*whole, *(last[-1:] if is_closing else ()), 0]:
            if any(answer := self._after(total, stay, found, added, is_whole=total in whole)):
                break
        return answer

    def _after(
        self, total: int, stay: Places, found: set[int], added: Collection[int], *, is_whole: bool
    ) -> tuple[range, list[int]]:
        """With a `total` of 0, only their shape sets the last rows apart."""
        # A record has the cells that nearly all the rows above have.
        has = np.column_stack([mask(column.is_valid()) for column in self._columns[:_NAME_COLUMNS]])
        records = stay[stay < total] if total else stay[: (len(stay) + 1) // 2]
        usual = has[records].mean(axis=0) >= 0.9
        lacking = (~has & usual).sum(axis=1) * ~self.is_dated
        is_nameless = ~has[:, usual.argmax()]
        is_charge = np.isin(np.arange(len(has)), [*added, *_labelled(self._columns, self._body, CHARGE_LABEL)])
        is_charge &= not is_charge[records].all()
        is_extra = (2 * lacking >= max(1, usual.sum())) & (is_nameless | is_charge)
        below = stay[stay > (total or stay[~is_extra[stay]].max(initial=-1))]
        is_closed = any(index > stay[-1] for index in self._labelled[-1:])
        if 0 < len(below) <= _CLOSING and is_extra[below].all() and (total in found or not total or is_extra[total]):
            if is_whole or (is_closed and is_charge[below].all() and (total or is_nameless[below].all())):
                return range(total or below[0], len(has)), []
            return range(0), below.tolist() if found or usual.sum() > 2 else []
        if not total:
            below = stay[stay >= min(filter(None, self.breaks), default=len(has))]
            return range(0), below.tolist() if len(below) < min(_FEW_ROWS, len(stay) / 2) and lacking[
                below
            ].all() else []
        if total not in found or self.is_dated[below].any():
            return range(0), []
        if is_whole and (self._gaps[below[0]] or is_charge[below].all()):
            return range(0), below.tolist()
        # A later total makes items of the named rows above it. So does a total that names a group.
        is_plain = is_whole and any(re.fullmatch(ONLY_TOTAL, cell or "", re.IGNORECASE) for cell in self._cells(total))
        is_last = is_plain or (not is_closed and next(self._segments(total), None) is None)
        return range(0), below[below > max(found)].tolist() if is_last else []

    def undated(self, rest: Figures, found: set[int]) -> list[int]:
        """Among dated records, a few rows with no date that all stand at an edge, as a balance brought forward does."""
        rows = np.flatnonzero(rest.counts & ~self.is_dated & (self._gaps & 1 > 0)) if self.is_dated.any() else ()
        if len(rows) > _CLOSING + len(found) or not (stay := [int(n) for n in rows if n not in found]):
            return []
        first, last = np.flatnonzero(self.is_dated)[[0, -1]]
        return stay if all(not first < n < last or n in self.breaks for n in stay) and len(stay) <= _FEW_ROWS else []

    def _ends_near_sum(self, rest: Figures) -> bool:
        """A last row that alone lacks a name is the mean, or within a tenth of the sum, as a stale total is."""
        if (
            rest.counts.sum() < 4
            or self.is_dated[-1]
            or np.flatnonzero(self._gaps * rest.counts).tolist() != [self.last]
        ):
            return False
        row, others = rest.values[-1], rest.plain[:-1][rest.counts[:-1]]
        is_sum = np.isclose(others.sum(axis=0), row, rtol=0.1, atol=0) & (np.count_nonzero(others, axis=0) > 2)
        is_mean = (np.abs(others.mean(axis=0) - row) <= 0.5) & (np.ptp(others, axis=0) > 20)
        return bool((is_sum[rest.leads[:1]].any() and self.looks_like_total(self.last)) or is_mean.any())

    def _ends_are_namesakes(self) -> bool:
        """An opening and a closing balance, in any language, share a word that the rows between them lack."""
        words = [
            cells for cells, column in zip(self._body.cells.columns, self._columns, strict=True) if column.type == TEXT
        ]
        for cells in words:
            first, before, last = (str(cells[end].as_py() or "").casefold()[:80] for end in (0, -2, -1))
            start, _, size = SequenceMatcher(None, first, last).find_longest_match()
            if (
                size > 3
                # A total may be named for the span of its rows, as "March to May" and "2021-23" are.
                and not (first in last and before[:3] in last)
                and any(map(str.isalpha, first[start : start + size]))
                and pc.sum(pc.match_substring(cells, first[start : start + size], ignore_case=True)).as_py() == 2
            ):
                return True
        return False

    def is_unlike(self, index: int) -> bool:
        """Whether it lacks a name or a date that most rows have."""
        return bool(self._gaps[index])

    def looks_like_total(self, index: int) -> bool:
        """Whether a labelled row that nothing adds up to has a gap, or is last and larger than any other."""
        sizes = np.abs(np.nan_to_num(self._values))
        is_largest = (sizes[index] > sizes[self._is_ordinary].max(axis=0, initial=0))[sizes[index] > 0].all()
        return not self.is_dated[index] and (self.is_unlike(index) or (index == self.last and bool(is_largest)))

    @property
    def has_withheld(self) -> bool:
        pairs = zip(self._columns, self._body.cells.columns, strict=True)
        return any(is_numeric(column) and column.null_count > cells.null_count for column, cells in pairs)

    def differs(self, one: Stated, places: list[int], is_data: Mask, unproven: list[int], is_explained: bool) -> bool:
        """Whether a total's figure is meant as a sum, and is not. One within its column's range may be an average."""
        column = self._values[is_data, places.index(one.column)]
        column, gap = column[~np.isnan(column)], abs(one.printed - one.summed)
        # Each row may be rounded by half a unit.
        if not len(column) or gap <= 0.021 or (gap <= len(column) ** 0.5 / 2 and abs(one.printed) >= 100):
            return False
        # Published figures may be rounded more coarsely, the rows or the total. Their last zeros show how far.
        step = max((10.0**n for n in range(-2, 12) if round(one.printed, -n) == one.printed), default=0)
        if gap <= min(ROUNDING * abs(one.summed), unit_of(np.abs(column)) * len(column) ** 0.5 + step):
            return False
        if one.row in self._body.numbers[unproven]:
            return not is_explained and not column.min() <= one.printed <= column.max() / 2
        is_near = abs(one.printed - one.summed) < abs(one.summed) / 4
        return is_near and not self.has_withheld and not column.min() <= one.printed <= column.max()

    def by_layout(self) -> dict[int, Values]:
        """Unlabelled rows that lack the same names, where most such rows are the sum of their neighbours."""
        layouts, counts = np.unique(self._gaps[self._is_ordinary & (self._gaps > 0)], return_counts=True)
        found: dict[int, Values] = {}
        # The innermost subtotals are the most numerous, and must be out of the way of the outer ones.
        for layout in layouts[np.argsort(-counts, kind="stable")][:_MOST_LAYOUTS]:
            alike = np.flatnonzero(self._is_ordinary & (self._gaps == layout)).tolist()
            figures = self._figures([*found, *alike])
            edges = sorted({*self._labelled, *found, *alike, *self._apart, *self.breaks})
            sums: dict[int, Values] = {}
            for tried, index in enumerate(alike[:_MOST_MARKED]):
                if tried - len(sums) > min(_SHORT, len(alike) / 3):
                    break
                candidates = np.vstack([figures.beside(index, edges), figures.total])
                is_exact = figures.same(candidates, figures.values[index]).any(axis=1)
                if (one := closest(figures.values[index], candidates[is_exact])) is not None:
                    sums[index] = one
            if len(sums) >= 2 / 3 * len(alike) and self._is_meant(figures, sums):
                found |= sums
        return found

    def _is_meant(self, figures: Figures, sums: dict[int, Values]) -> bool:
        """A row that only repeats another may be data with a name left out. So may one sum of small numbers."""
        new = [n for n in [*sums][:_SHORT] if (figures.same(sums[n], figures.values[n]) & figures.is_new(n)).any()]
        closes = any(index in (0, self.last) and np.array_equal(sums[index], figures.total) for index in new)
        return closes or sum(figures.surprise(index, sums[index]) for index in new) >= UNLIKELY

    def by_label(self, others: Collection[int]) -> dict[int, Values]:
        """The labelled rows that add up their neighbours or their segment, each with that sum."""
        labelled = self._labelled if len(self._labelled) <= _MOST_MARKED else []
        figures = Figures(self._values, [*labelled, *self._apart, *others])
        edges = sorted({*labelled, *others, *self._apart, *self.breaks})
        due = [index for index in labelled if figures.values[index].any()]
        sums = {n: closest(figures.values[n], np.vstack([figures.beside(n, edges), figures.total])) for n in due}
        if len(left := [index for index in due if sums[index] is None]) <= _MOST_SEGMENTS:
            for index in left:
                segments = np.array([figures.plain[rows].sum(axis=0) for rows in self._segments(index)])
                one = closest(figures.values[index], segments) if len(segments) else None
                sums[index] = figures.near(index) if one is None else one
        found = {index: one for index, one in sums.items() if one is not None}
        is_few = len(found) == 1 and (self._values.shape[1] == 1 or len(self._body) > _SHORT)
        is_weak = is_few and not self._is_meant(figures, found)
        if is_weak or len(found) < len(due) / 2:
            # The word is common here, or one number equals another: chance, unless the row also looks different.
            return {
                index: one
                for index, one in found.items()
                if index == self.last or self._gaps[index] or self._is_sum_of_several(figures, index, one)
            }
        return found

    def _is_sum_of_several(self, figures: Figures, index: int, sums: Values) -> bool:
        is_label = any(re.fullmatch(ONLY_TOTAL, cell or "", re.IGNORECASE) for cell in self._cells(index))
        is_sure = (is_label and len(self._body) <= _SHORT) or figures.surprise(index, sums) >= UNLIKELY
        return len(self._labelled) <= 2 and is_sure and bool(figures.is_new(index).all())

    def _segments(self, index: int) -> Iterator[Mask]:
        """The rows that share one of this row's names, or all of them, or that have the name in its label."""
        own = self._cells(index)
        named = {totalled(cell) for cell in own if cell and re.fullmatch(TOTAL_LABEL, cell, re.IGNORECASE)} - {""}
        shared, is_other = [], self._is_ordinary & (np.arange(len(self._body)) != index)
        for cells, cell in zip(self._names, own, strict=True):
            if cell and (rows := mask(pc.equal(cells, cell)) & is_other).any():
                shared.append(rows)
            if named and (rows := mask(pc.is_in(pc.utf8_lower(cells), pa.array(named, TEXT)))).any():
                shared.append(rows)
        yield from shared
        if len(shared) > 1:
            yield np.all(shared, axis=0)

    def _cells(self, index: int) -> list[str | None]:
        return [cells[index].as_py() for cells in self._names]

    def by_label_and_layout(self, sums: dict[int, Values]) -> list[int]:
        """Labelled rows to which nothing adds up, but which lack names and stand at an end or among other totals."""
        ordinary = np.flatnonzero(self._is_ordinary)
        if not len(ordinary):
            return []
        is_usual = len(sums) >= len(self._labelled) / 2
        only = _labelled(self._columns, self._body, ONLY_TOTAL) if self._labelled[:1] == [0] else []
        found = [
            index
            for index in self._labelled
            if index not in sums
            and (
                (self._gaps[index] and (index > ordinary[-1] or is_usual or (index < ordinary[0] and index in only)))
                or (index == self.last and (self._body.document or not self._has_figures[-1] or self._closes([*sums])))
            )
        ]
        return found[:_MOST_MARKED]

    def _closes(self, subtotals: list[int]) -> bool:
        """Whether a labelled last row is the total of rows that cancel out, are nested, or have figures withheld."""
        values = self._values
        above, row = np.nan_to_num(np.delete(values[:-1], subtotals, axis=0)), values[-1]
        if not (has_value := np.nan_to_num(row) != 0).any():
            return bool(np.allclose(above.sum(axis=0), 0, atol=0.005))
        is_withheld = np.isnan(values[:-1, has_value]).any(axis=0).all()
        above, row = above[:, has_value], row[has_value]
        if len(above) < _FEW_ROWS:
            return False
        if is_withheld and (row > above.sum(axis=0)).all():
            return True
        largest = above[above[:, 0].argmax()]
        return len(row) > 1 and bool(np.isclose(above + largest, row, rtol=ROUNDING).all(axis=1).any())

    def ends_in_sum(self, rest: Figures) -> bool:
        """A last row that is exactly the sum in several columns is a total, in whatever language its label is."""
        if not rest.counts[-1] or rest.counts.sum() < 4:
            return False
        row = rest.values[-1]
        agrees = rest.same(rest.total - row, row) & (np.count_nonzero(rest.plain, axis=0) > 2)
        return bool(agrees.sum() >= max(2, len(row) / 2) and np.abs(row[agrees]).max() > 20)

    def doubted(self, *, has_totals: bool) -> list[int]:
        """The labelled rows that deserve a warning if they stay."""
        only = {*_labelled(self._columns, self._body, ONLY_TOTAL)} if self._labelled else set()
        return [
            index
            for index in self._labelled
            if np.nan_to_num(self._values[index]).any()
            and (has_totals or index == self.last or self._gaps[index] or index in only)
        ]
