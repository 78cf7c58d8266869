"""States a result in Markdown, and as the plain value that an evaluation scores."""

import re
from dataclasses import dataclass

from pydantic import JsonValue

from bot.messages import Result
from bot.notices.kinds import NoticeKind
from bot.planner import reading
from bot.planner.query import (
    Aggregate,
    Comparison,
    Contest,
    Correlation,
    Distinct,
    Gaps,
    Key,
    Measure,
    Query,
    Rank,
    Rows,
    Search,
    Share,
    Side,
)
from bot.planner.replying.grids import bold, grid, is_label
from bot.planner.schema import Schema
from bot.planner.words import is_plural
from bot.record import Value
from bot.text.markdown import aligned, escape, show
from bot.text.shortening import capitalised, counted


@dataclass(frozen=True)
class Statement:
    text: str
    value: JsonValue = None
    is_settled: bool = True
    """False where the figures show that the question has more than one answer."""


def state(query: Query, result: Result, schema: Schema, *, has_file: bool) -> Statement:
    goal = query.goal
    if isinstance(goal, Gaps):
        total = sum(int(row[1] or 0) for row in result.rows)
        table = grid(result, schema) if total else ""
        return Statement(f"The table has **{counted(total, 'missing value')}**.\n\n{table}".strip(), total)
    if not result.rows or all(value is None for value in result.rows[0]):
        return Statement("No rows match." if query.filters or isinstance(goal, Search) else "There are no values.", [])
    if sentence := _figure(query, result.rows[0], schema):
        return sentence
    table = grid(result, schema, has_file=has_file)
    match goal:
        case Aggregate(rank=Rank() as rank) | Contest(rank=rank) | Rows((_, *_), Rank() as rank, str()):
            return _ranking(query, rank, result, table, schema)
        case Aggregate(by=Key(column)):
            kinds = {one.kind for one in schema.table.notices if column in one.facts}
            lead = "Each currency has its own figure:\n\n" * (NoticeKind.CURRENCY_BY_ROW in kinds)
            lead += "Money in and money out each have their own figure:\n\n" * (NoticeKind.SIDE_BY_ROW in kinds)
            lead = lead or _leader(goal, result)
            return Statement(lead + table, {str(row[0]): row[1] for row in result.rows})
        case Search():
            return Statement(f"The best matches:\n\n{table}", list(result.rows[0]))
        case Distinct(column) | Rows((column,)):
            if result.total_rows == 1:
                only = result.rows[0][0]
                return Statement(f"The {escape(column)} is {bold(only, is_label=is_label(column, schema))}.", only)
            noun = "different value" if isinstance(goal, Distinct) else "row"
            return Statement(f"**{counted(result.total_rows, noun)}**:\n\n{table}", [row[0] for row in result.rows])
        case Rows(rank=rank):
            tie = ", with ties" if rank and result.total_rows > rank.count else ""
            rows: JsonValue = [dict(zip(result.columns, row, strict=True)) for row in result.rows]
            return Statement(f"**{counted(result.total_rows, 'row')}**{tie}:\n\n{table}", rows)
    return Statement(table, {str(row[0]): row[1] for row in result.rows})


def _figure(query: Query, row: tuple[Value, ...], schema: Schema) -> Statement | None:
    """The result as a sentence, or None if it does not fit in one."""
    match query.goal:
        case Comparison() as goal:
            return _verdict(goal, row, query, schema)
        case Correlation():
            return Statement(f"The correlation is {bold(row[0])}, on a scale from -1 to 1.", row[0])
        case Share(asks_if_all=True):
            holds = row[0] == 100
            return Statement("**Yes.** They all are." if holds else f"**No.** {show(row[0])}% of them are.", holds)
        case Share():
            return Statement(f"The share is **{show(round(float(row[0] or 0), 2) or row[0])}%**.", row[0])
        case Aggregate(Measure("range", str(column)), None):
            low, high = (show(end, is_label=is_label(column, schema)) for end in row[:2])
            unit = " days" if schema.is_date(column) else ""
            return Statement(
                f"The {escape(column)} runs from {low} to {high}: a range of {bold(row[2])}{unit}.", row[2]
            )
        case Aggregate(measure, None):
            value = bold(row[0], is_label=measure.how in ("min", "max", "median") and is_label(measure.column, schema))
            return Statement(f"T{_fact(Side(measure), value, query, schema)[1:]}.", row[0])
    return None


def _fact(side: Side, shown: str, query: Query, schema: Schema) -> str:
    """A figure as a clause, such as "there are 5 rows" or "the total units are 20"."""
    how, column, text = side.measure.how, side.measure.column or "", escape(reading.side(side))
    if how in ("count", "nunique"):
        things = "matching " * bool(query.filters and not column) + text.removeprefix("number of ")
        is_one = shown.strip("*") == "1"
        return f"there is {shown} " + re.sub("(row|value)s", r"\1", things) if is_one else f"there are {shown} {things}"
    if how in ("min", "max") and schema.is_date(column):
        text = text.replace("highest", "latest", 1).replace("lowest", "earliest", 1)
    is_many = how == "sum" and column[1:].islower() and column.isalpha() and is_plural(column)
    return f"the {text} {'are' if is_many else 'is'} {shown}"


def _verdict(goal: Comparison, row: tuple[Value, ...], query: Query, schema: Schema) -> Statement:
    *figures, holds = row
    if None in figures:
        return Statement("There are no values to compare.", is_settled=False)
    sides = [side for side in (goal.left, goal.right) if isinstance(side, Side)]
    facts = ", and ".join(_fact(*pair, query, schema) for pair in zip(sides, aligned(figures), strict=True))
    return Statement(f"**{'Yes' if holds else 'No'}.** T{facts[1:]}.", bool(holds))


def _ranking(query: Query, rank: Rank, result: Result, table: str, schema: Schema) -> Statement:
    names: list[JsonValue] = [row[0] for row in result.rows]
    has_more = result.total_rows > rank.count
    if has_more and isinstance(query.goal, Contest) and not _is_tie(result, rank):
        ways = " or ".join(f"the {escape(heading)}" for heading in result.columns[1:])
        return Statement(f"That depends on whether you go by {ways}. These lead:\n\n{table}", is_settled=False)
    if has_more and rank.count == 1 and result.total_rows == len(names) and all(name == names[0] for name in names):
        has_more = False  # The rows that tie all give one answer.
    if rank.count > 1 or has_more:
        tie = f"There is a tie, so here are all {result.total_rows:,}:\n\n" if has_more else ""
        statement = Statement(tie + table, names)
    else:
        figures = [
            f"{escape(heading)}: {escape(show(figure, is_label=is_label(heading, schema)))}"
            for heading, figure in zip(result.columns[1:], result.rows[0][1:], strict=True)
        ]
        name = bold(result.rows[0][0], is_label=is_label(result.columns[0], schema))
        statement = Statement(f"{name} ({'; '.join(figures)})." if figures else f"{name}.", names[0])
    if not query.claim:
        return statement
    holds = any(name in query.claim.values for name in names)
    return Statement(f"**{'Yes' if holds else 'No'}.** {'' if has_more else 'It is '}{statement.text}", holds)


def _is_tie(result: Result, rank: Rank) -> bool:
    """Whether every leader beyond the count has the same figures as the last one within it."""
    return len({row[1:] for row in result.rows[rank.count - 1 :]}) == 1 and result.total_rows == len(result.rows)


def _leader(goal: Aggregate, result: Result) -> str:
    """A sentence to read before the table, where the whole table is known and one group is highest."""
    figures = [(row[1], row[0]) for row in result.rows if isinstance(row[1], int | float)]
    best = max((figure for figure, _ in figures), default=None)
    leaders = [name for figure, name in figures if figure == best]
    if len(figures) < 2 or len(leaders) > 1 or result.total_rows > len(result.rows) or not goal.by:
        return ""
    kind = "" if isinstance(leaders[0], str) else f"{escape(reading.key_name(goal.by))} "
    most = "most rows" if goal.measure.column is None else f"highest {reading.heading(goal).removeprefix('highest ')}"
    return f"{capitalised(kind)}{bold(leaders[0], is_label=True)} has the {escape(most)}.\n\n"
