"""Keeps the planner from giving a figure that its table cannot be trusted for."""

from collections.abc import Iterator
from dataclasses import astuple, replace

from bot.notices.kinds import BY_ROW
from bot.notices.notice import Notice
from bot.planner.query import Aggregate, Gaps, Key, Overview, Query, Rows, Search
from bot.tables.doubts import doubts_about
from bot.tables.table import Table


def by_currency(query: Query, table: Table) -> Query:
    """Splits one figure of amounts in several currencies, or of money in and out, into a figure for each."""
    mixed = [doubt for doubt in doubts_of(query, table) if doubt.kind in BY_ROW]
    match query.goal:
        case Aggregate(measure, None) if mixed and measure.how != "range" and measure.column in mixed[0].columns:
            return replace(query, goal=replace(query.goal, by=Key(mixed[0].facts[0])))
    return query


def doubts_of(query: Query, table: Table) -> list[Notice]:
    """The table's doubts that bear on the query's figures. A description, a search and a plain list have none."""
    goal = query.goal
    if isinstance(goal, Overview | Search | Gaps) or (isinstance(goal, Rows) and not (goal.order or query.filters)):
        return []
    # Only one currency at a time keeps amounts apart. A ranking or a share sets them against each other.
    apart = {one.column for one in query.filters if len(one.values) == 1 and not one.negated}
    if isinstance(goal, Aggregate) and goal.by and not (goal.rank or goal.as_share):
        apart.add(goal.by.column)
    currencies = {notice.facts[0] for notice in table.notices if notice.kind in BY_ROW}
    return doubts_about(table, {*_texts(astuple(query))} - (currencies - apart))


def _texts(parts: tuple[object, ...]) -> Iterator[str]:
    for part in parts:
        yield from _texts(part) if isinstance(part, tuple) else [part] if isinstance(part, str) else []
