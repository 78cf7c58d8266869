"""One run of a pin, from choosing its tables to wording the reply."""

from collections.abc import Sequence
from datetime import date

from bot.messages import Answer, Step
from bot.pins.changes import show_result
from bot.pins.drift import drift_notices
from bot.pins.fit import differences
from bot.pins.matching import choose_tables
from bot.pins.past_runs import History, LastRun, history_records, last_run, past_run_of
from bot.pins.pin import Pin, commit_if_pinned
from bot.pins.running import run_pin
from bot.pins.schedules import schedule_records
from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import clip, keep_ends


async def rerun(turn: Turn, pin: Pin, attached: Sequence[Table]) -> Answer:
    channel, is_post = turn.channel, turn.question.is_scheduled
    choice = choose_tables(pin, await channel.tables.all(), attached)
    tables, today = choice.tables, await _today(turn, pin)
    history = await history_records(channel).get(pin.key) or History()
    last_post = await last_run(channel, history.posts) if is_post else None
    last = last_post or await last_run(channel, history.runs)
    notices = (*choice.notices, *await drift_notices(channel, pin, tables, last), *pin.cautions)

    turn.replies.show_progress(f"Running {pin.name}")
    steps = await run_pin(turn.services, channel, pin, tables, today)
    if not steps[-1].ok:
        _leave_thread_alone(turn, steps)
        return Answer(status="failed", text=_failure(pin, tables, steps[-1]), notices=notices)

    run = past_run_of(turn.question, today, (index for index, cell in enumerate(pin.cells) if cell.is_shown), tables)
    shown = [steps[index] for index in run.shown]
    is_same_data = last is not None and last.run.data == run.data
    if last_post and is_same_data and _is_same(shown, last_post):
        text = f"**{markdown.escape(pin.name)}**: the data has not changed since the last post, on {last_post.run.day}"
        return Answer(text=f"{text} ({_files(tables)}).", notices=choice.notices)

    await _take_over_thread(turn, steps, tables)
    noted = history_records(channel).entry(pin.key, history.after(run, is_post=is_post))
    await commit_if_pinned(channel, pin.key, pin, [noted])
    since = _since(shown, last, "post" if last_post else "run", is_same_data=is_same_data)
    sources = tuple(table.source for table in tables)
    return Answer(text=_report(pin, tables, shown, last, since), sources=sources, notices=notices)


async def _take_over_thread(turn: Turn, steps: Sequence[Step], tables: Sequence[Table]) -> None:
    """Leaves the thread as if it had begun with this run, so that a follow-up sees its tables and its variables.

    The cells cannot go on top of the thread's earlier ones, which may have filtered or renamed the same variables.
    """
    if turn.cells:
        turn.notices.append("From here on this thread has the pin's variables, in place of its earlier ones.")
    by_id = {table.id: table for table in await turn.channel.tables.all()}
    named = {name: by_id[table_id] for step in steps if step.cell for name, table_id in step.cell.tables.items()}
    turn.scope.update({table.name: table for table in tables} | {"df": tables[-1]} | named)
    for index, step in enumerate(steps):
        turn.add_step(step.model_copy(update={"starts_clean": index == 0}))


def _leave_thread_alone(turn: Turn, steps: Sequence[Step]) -> None:
    """Shows the steps of a run that failed, without their results and without making them the thread's cells."""
    for step in steps:
        turn.add_step(step.model_copy(update={"cell": None, "charts": (), "files": ()}))


async def _today(turn: Turn, pin: Pin) -> date:
    """Today, in the time zone of the pin's schedule if that asked for the run."""
    schedule = await schedule_records(turn.channel).get(pin.key) if turn.question.is_scheduled else None
    return schedule.timetable.day_of(turn.question.asked_at) if schedule else turn.today


def _report(pin: Pin, tables: Sequence[Table], shown: Sequence[Step], last: LastRun | None, since: str) -> str:
    question = markdown.escape(clip(pin.question, 300))
    asked = "" if question.casefold().rstrip("?.") == pin.key else f" (“{question}”)"
    results = [show_result(step, last.steps[index] if last else None) for index, step in enumerate(shown)]
    parts = [f"**{markdown.escape(pin.name)}**{asked}, on {_files(tables)}:", *dict.fromkeys(results)]
    return "\n\n".join(filter(None, [*parts, f"{since} No language model was used."]))


def _since(shown: Sequence[Step], last: LastRun | None, what: str, *, is_same_data: bool) -> str:
    if not last:
        return "I no longer have an earlier run to compare this with."
    when = f"the last {what}, on {last.run.day}"
    if is_same_data:
        return f"The data has not changed since {when}" + ("." if _is_same(shown, last) else ", but the results have.")
    return f"The results are the same as at {when}." if _is_same(shown, last) else f"Changes are since {when}."


def _is_same(shown: Sequence[Step], last: LastRun) -> bool:
    def outcome(step: Step) -> tuple[object, ...]:
        return step.output, step.result, [chart.digest for chart in step.charts]

    return list(map(outcome, shown)) == list(map(outcome, last.steps))


def _failure(pin: Pin, tables: Sequence[Table], step: Step) -> str:
    lines = [f"I couldn't run {markdown.code(pin.name)} on {_files(tables)}."]
    for wanted, table in zip(pin.inputs, tables, strict=True):
        if changed := differences(wanted.columns, table):
            lines.append(f"In {markdown.code(table.origin.file_name)}, {'; '.join(changed[:20])}.")
    return f"{' '.join(lines)} The code failed:\n{markdown.fenced(keep_ends(step.output, 1200))}"


def _files(tables: Sequence[Table]) -> str:
    def named(table: Table) -> str:
        is_twin = sum(other.name == table.name for other in tables) > 1
        details = filter(None, [table.sheet and f"sheet {table.sheet}", f"version {table.version}" if is_twin else ""])
        return markdown.escape(", ".join([table.origin.file_name, *details, f"uploaded {table.origin.day}"]))

    return " and ".join(map(named, tables))
