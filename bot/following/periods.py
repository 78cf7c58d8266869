"""Notices that one of two exports has moved on alone, where code puts their issues of one period together."""

from collections.abc import Mapping
from datetime import date
from itertools import permutations

from bot.tables.issues import span_of
from bot.tables.table import Table

Newest = Mapping[str, Table]
"""The issue that is read of each export."""
Pair = tuple[str, str]


def in_step(newest: Newest) -> tuple[Pair, ...]:
    """The pairs of exports whose issues are named for one period."""
    days = _days(newest)
    return tuple((one, other) for one, other in permutations(days, 2) if days[one] == days[other])


def shared_ends(newest: Newest) -> dict[str, date]:
    """The last day in each upload whose days are mostly another's too, whatever their names say."""
    spans, ends = _spans(newest), {}
    for one, other in permutations(spans, 2):
        (start, end), (other_start, other_end) = spans[one], spans[other]
        if 2 * (min(end, other_end) - max(start, other_start)) >= max(end - start, other_end - other_start):
            ends[one] = end
    return ends


def lagging(newest: Newest, pairs: tuple[Pair, ...], then: Mapping[str, date]) -> dict[Pair, str]:
    """For each export that is behind another, the day that it has got to. `pairs` and `then` are of earlier issues."""
    days, ends = _days(newest), {export: span[1] for export, span in _spans(newest).items()}
    by_rows = {
        (one, other): str(ends[one])
        for one, other in permutations(ends, 2)
        if ends[one] == then.get(one) and max(ends[one], then.get(other, date.max)) < ends[other]
    }
    named = (pair for pair in permutations(days, 2) if pair in pairs)
    return by_rows | {(one, other): days[one] for one, other in named if days[one] < days[other]}


def _days(newest: Newest) -> dict[str, str]:
    return {export: one.issue.period[:10] for export, one in newest.items() if one.issue and one.issue.is_dated}


def _spans(newest: Newest) -> dict[str, tuple[date, ...]]:
    return {export: span for export, one in newest.items() if one.origin.kind == "upload" and (span := span_of(one))}
