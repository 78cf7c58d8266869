"""The planner's replies, in Markdown."""

from bot import markdown
from bot.agent.planner import reading
from bot.agent.planner.query import Aggregate, Comparison, Correlation, Filter, Query, Rank, Search, TopRows
from bot.agent.planner.schema import Schema
from bot.agent.planner.writer import SHOWN_ROWS
from bot.messages import Result
from bot.tables.measures import Value

_CONNECT = "For any other question, connect a model: set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own."


def reply(query: Query, body: str) -> str:
    return f"{body}\n\nI read this as {markdown.escape(reading.read_as(query))}. No language model was used."


def decline(reason: str, suggestions: list[str]) -> str:
    lines = [f"I can't answer that without a language model: {reason}."]
    if suggestions:
        lines.append("\n".join(["You could ask:", "", *(f"- {markdown.escape(question)}" for question in suggestions)]))
    return "\n\n".join([*lines, _CONNECT])


def state(query: Query, result: Result, schema: Schema) -> str:
    goal = query.goal
    if not result.rows or (not result.columns and result.rows[0][0] is None):
        return "Nothing matches." if isinstance(goal, Search) else "There are no values to work that out from."
    first = result.rows[0]
    match goal:
        case Comparison():
            return _verdict(goal, *first)
        case Correlation():
            return f"The correlation is **{markdown.show(first[0])}**."
        case Aggregate(measure=measure, by=None):
            value = markdown.show(first[0], is_label=measure.column in schema.years)
            return f"The {markdown.escape(reading.measure(measure))} is **{value}**."
        case Aggregate(rank=Rank(count=1)) | TopRows(rank=Rank(count=1), label=str()) if result.total_rows == 1:
            name = markdown.escape(markdown.show(first[0], is_label=True))
            return f"**{name}**, with {markdown.show(first[1])} ({markdown.escape(result.columns[1])})."
        case Aggregate(rank=Rank(count=count)) | TopRows(rank=Rank(count=count)) if result.total_rows > count:
            return f"There is a tie, so here are all {result.total_rows:,}:\n\n{_grid(result, schema)}"
        case Search():
            return f"The best matches:\n\n{_grid(result, schema)}"
    return f"{markdown.escape(reading.title(query))}:\n\n{_grid(result, schema)}"


def _verdict(goal: Comparison, left: Value, right: Value, holds: Value) -> str:
    if left is None or right is None:
        return "There are no values to compare."
    against = f", against {markdown.show(right)}" if isinstance(goal.right, Filter) else ""
    measure = markdown.escape(reading.measure(goal.measure))
    return f"**{'Yes' if holds else 'No'}.** The {measure} is {markdown.show(left)}{against}."


def _grid(result: Result, schema: Schema) -> str:
    own = {column.name for column in schema.table.columns}
    labels = [name in own and not schema.adds_up(name) for name in result.columns]
    rows = [
        [markdown.show(value, is_label=label) or "(none)" for value, label in zip(row, labels, strict=True)]
        for row in result.rows[:SHOWN_ROWS]
    ]
    more = f"\n\nThese are the first {SHOWN_ROWS} of {result.total_rows:,}; the file has them all."
    header = ["" if name == "index" else name for name in result.columns]
    return markdown.table(header, rows, widest=200) + (more if result.total_rows > SHOWN_ROWS else "")
