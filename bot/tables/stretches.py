"""The stretches of time that summaries cover. Their rows have no dates that would show two to count the same days."""

import re
from collections.abc import Sequence
from itertools import pairwise

from bot.tables.table import Table

_ENDS = (
    re.compile(r"(?i)start|begin|from|\bvon\b|début|desde"),
    re.compile(r"(?i)end|\bto\b|_to\b|until|stop|\bbis\b|\bfin\b|hasta"),
)


def stretch_of(table: Table) -> tuple[str, ...]:
    """Its first and last day, by columns such as `Reporting starts` or by its name. Empty where rows have dates."""
    dated = [one for one in table.columns if one.type in ("date", "datetime") and one.high]
    if dated and dated[0].low != dated[0].high:
        return ()
    days = {one.name: str(one.low)[:10] for one in dated if one.low == one.high}
    start, end = (next((day for name, day in days.items() if ends.search(name)), "") for ends in _ENDS)
    if "" < start < end:
        return start, end
    return (issue.since, issue.period[:10]) if (issue := table.issue) and issue.since else ()


def outgrown(issues: Sequence[Table]) -> list[Table]:
    """Those whose stretch another starts with and goes on from, as with each week's figures for the month to date."""
    stretches = [(one, own) for one in issues if (own := stretch_of(one))]
    ends = {own[0]: own[1] for own in sorted(own for _, own in stretches)}
    return [one for one, (start, end) in stretches if end < ends[start]]


def overlapping(issues: Sequence[Table]) -> tuple[Table, ...]:
    """Two whose different stretches share days, if any do. One may start on the day that the other names as its end."""
    own = sorted(filter(stretch_of, issues), key=stretch_of)
    pairs = ((one, other, stretch_of(one), stretch_of(other)) for one, other in pairwise(own))
    return next(((one, other) for one, other, first, then in pairs if first != then and then[0] < first[1]), ())
