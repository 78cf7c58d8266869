"""What goes around the planner's result: how the question was read, what to bear in mind, or why it declines."""

from collections.abc import Iterator, Sequence

from bot.messages import OnPaper, Result, Step
from bot.planner import reading
from bot.planner.planning import Plan
from bot.planner.query import Aggregate, Contest, Correlation, Distribution, Key, Overview, Search, either
from bot.planner.replying.wording import Statement
from bot.planner.writing.drawing import MOST_BARS
from bot.tables.describing import describe
from bot.tables.doubts import scale_said
from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import counted

CONNECT = (
    "For any other question, connect a model: set `OPENAI_API_KEY`, or `OPENAI_BASE_URL` for a server of your own."
)
NO_TABLE = "There is no table here yet. Upload a spreadsheet, and ask me about it."


def reply(plan: Plan, body: str, steps: Sequence[Step], *, unapplied: str) -> tuple[str, OnPaper]:
    """The reply's text, and its form on paper. `unapplied` names what the channel has been taught, if anything."""
    caveats = [f"The channel's {unapplied} were not applied: that takes a model."] if unapplied else []
    remarks = " ".join([*_remarks(plan, steps[-1].result if steps else None), *caveats])
    body += scale_said(plan.schema.table, [*filter(plan.schema.is_measure, _measured(plan) & {*plan.schema.columns})])
    aside = f"I read this as {markdown.escape(subject := reading.read_as(plan.query))}. No language model was used."
    if plan.others and not isinstance(plan.query.goal, Search):
        aside += (
            f" I used only {markdown.code(plan.schema.table.name)}; for {either(plan.others)}, add “in” and its name."
        )
    named = tuple(name for name in plan.schema.columns if name in subject)
    on_paper = OnPaper(subject=subject, scope=reading.where(plan.query.filters), columns=named, aside=aside)
    return "\n\n".join(filter(None, [body, remarks, aside])), on_paper


def overview(goal: Overview, table: Table) -> Statement:
    names = [column.name for column in table.columns]
    if goal.wants == "description":
        return Statement(describe(table), describe(table))
    return Statement(describe(table), len(names) if goal.wants == "count" else list(names))


def _remarks(plan: Plan, result: Result | None) -> Iterator[str]:
    query, schema = plan.query, plan.schema
    match query.goal:
        case Aggregate(by=Key(column, period)) | Contest(by=Key(column, period)) if period and len(schema.dates) > 1:
            yield f"The {period} is that of {markdown.code(column)}."
    for column in filter(None, _measured(plan)):
        if missing := schema.columns[column].missing:
            yield f"Blanks in {markdown.code(column)} are left out; the table has {counted(missing, 'blank')} there."
    if query.chart == "bar" and result and result.total_rows > MOST_BARS and _is_cut(plan):
        yield f"The chart shows the first {MOST_BARS}."


def _measured(plan: Plan) -> set[str]:
    match plan.query.goal:
        case Aggregate(measure):
            return {measure.column or ""}
        case Contest(column) | Distribution(column):
            return {column}
        case Correlation(x, y):
            return {x, y}
    return set()


def _is_cut(plan: Plan) -> bool:
    """Whether a long chart leaves out some bars. Those along an axis of time or numbers are all drawn."""
    goal = plan.query.goal
    return not (isinstance(goal, Aggregate) and goal.by and not goal.rank and not plan.schema.is_text(goal.by.column))
