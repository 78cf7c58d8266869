"""One run of a pin, from choosing its tables to wording the reply."""

from collections.abc import Sequence
from datetime import date

from bot.messages import Answer, Step
from bot.pins.changes import show_result
from bot.pins.drift import drift_notices
from bot.pins.fit import differences
from bot.pins.matching import choose_tables
from bot.pins.past_runs import History, LastRun, history_records, last_run, mark_of
from bot.pins.pin import Pin, commit_if_pinned
from bot.pins.running import leave_thread_alone, run_pin, take_over_thread
from bot.pins.schedules import schedule_records
from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import clip, keep_ends


async def rerun(turn: Turn, pin: Pin, attached: Sequence[Table]) -> Answer:
    channel, is_post = turn.channel, turn.question.is_scheduled
    choice = choose_tables(pin, await channel.tables(), attached)
    tables, today = choice.tables, await _today(turn, pin)
    history = await history_records(channel).get(pin.key) or History()
    last_post = await last_run(channel, history.posts) if is_post else None
    last = last_post or await last_run(channel, history.runs)
    notices = (*choice.notices, *await drift_notices(channel, pin, tables, last), *pin.cautions)

    turn.replies.show_progress(f"Running {pin.name}")
    steps = await run_pin(turn, pin, tables, today)
    if not steps[-1].ok:
        leave_thread_alone(turn, steps)
        return Answer(status="failed", text=_failure(pin, tables, steps[-1]), notices=notices)

    mark = mark_of(turn.question, today, (place for place, cell in enumerate(pin.cells) if cell.is_shown), tables)
    shown = [steps[place] for place in mark.shown]
    is_same_data = last is not None and last.mark.data == mark.data
    if last_post and is_same_data and _is_same(shown, last_post):
        text = f"**{markdown.escape(pin.name)}**: the data has not changed since the last post, on {last_post.mark.day}"
        return Answer(text=f"{text} ({_files(tables)}).", notices=choice.notices)

    await take_over_thread(turn, steps, tables)
    noted = history_records(channel).entry(pin.key, history.after(mark, is_post=is_post))
    await commit_if_pinned(channel, pin.key, pin, [noted])
    since = _since(shown, last, "post" if last_post else "run", is_same_data=is_same_data)
    sources = tuple(table.source for table in tables)
    return Answer(text=_report(pin, tables, shown, last, since), sources=sources, notices=notices)


async def _today(turn: Turn, pin: Pin) -> date:
    """Monday's post in Auckland is about the week that has ended there, although it is still Sunday in UTC."""
    schedule = await schedule_records(turn.channel).get(pin.key) if turn.question.is_scheduled else None
    return schedule.timetable.day_of(turn.question.asked_at) if schedule else turn.today


def _report(pin: Pin, tables: Sequence[Table], shown: Sequence[Step], last: LastRun | None, since: str) -> str:
    question = markdown.escape(clip(pin.question, 300))
    asked = "" if question.casefold().rstrip("?.") == pin.key else f" (“{question}”)"
    results = [show_result(step, last.steps[place] if last else None) for place, step in enumerate(shown)]
    parts = [f"**{markdown.escape(pin.name)}**{asked}, on {_files(tables)}:", *dict.fromkeys(results)]
    return "\n\n".join(filter(None, [*parts, f"{since} No language model was used."]))


def _since(shown: Sequence[Step], last: LastRun | None, what: str, *, is_same_data: bool) -> str:
    if not last:
        return "I no longer have an earlier run to compare this with."
    when = f"the last {what}, on {last.mark.day}"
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
            lines.append(f"In {markdown.code(table.file_name)}, {'; '.join(changed[:20])}.")
    return f"{' '.join(lines)} The code failed:\n{markdown.fenced(keep_ends(step.output, 1200))}"


def _files(tables: Sequence[Table]) -> str:
    def named(table: Table) -> str:
        is_twin = sum(other.name == table.name for other in tables) > 1
        details = [f"sheet {table.sheet}"] * bool(table.sheet) + [f"version {table.version}"] * is_twin
        return markdown.escape(", ".join([table.file_name, *details, f"uploaded {table.uploaded_on}"]))

    return " and ".join(map(named, tables))
