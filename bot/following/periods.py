"""Notices that one of two exports has moved on alone, where code puts their issues together."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import permutations

from bot.channel.scope import Versions
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.issues import agree, names_of, span_of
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


def stacks_tables(code: str) -> bool:
    return bool(re.search(r"(?i)\bconcat\(|\bunion\b", code))


def skipped_issues(tables: Sequence[Table], stored: Versions, code: str) -> Iterator[tuple[str, Notice]]:
    """Where code stacks an export's newest issue on a history, a doubt about those between, with that export's id."""
    for history, newest in permutations(tables, 2) if stacks_tables(code) else ():
        if history.export != newest.export and newest.issue and agree(names_of(history), names_of(newest)):
            earlier = (one for one in stored.by_export.get(newest.export, ()) if one.order < newest.order)
            if lost := [one for one in earlier if one not in tables and _is_between(history, one, newest)]:
                facts = [lost[-1].label, newest.name, history.name]
                yield newest.export, Notice(NoticeKind.ISSUE_SKIPPED, facts, [newest.name], label=newest.label)


def _is_between(history: Table, issue: Table, newest: Table) -> bool:
    """Whether neither has the issue's days. With no dates, a history is the longer table, which came no later."""
    before, own, after = map(span_of, (history, issue, newest))
    if before and own and after:
        return before[1] < own[1] and own[0] < after[0] and before[0] < own[0]
    is_series = bool(issue.issue and newest.issue and issue.issue.is_dated and issue.issue.period < newest.issue.period)
    return is_series and history.rows > 2 * issue.rows and history.origin.at <= issue.origin.at


def _days(newest: Newest) -> dict[str, str]:
    return {export: one.issue.period[:10] for export, one in newest.items() if one.issue and one.issue.is_dated}


def _spans(newest: Newest) -> dict[str, tuple[date, ...]]:
    return {export: span for export, one in newest.items() if one.origin.kind == "upload" and (span := span_of(one))}
