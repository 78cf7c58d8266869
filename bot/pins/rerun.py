"""One run of a pin, from choosing its tables to wording the reply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import zip_longest

from bot.code.ageing import uses_today
from bot.following.fit import differences
from bot.following.updating import lag_notices
from bot.messages import Answer, OnPaper, Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.audience import require_fit_to_cross
from bot.pins.changes import grids_of, names_old_rows, show_result
from bot.pins.coverage import require_period_in_sources
from bot.pins.definitions import taught_since
from bot.pins.drift import drift_notices
from bot.pins.fetching import (
    fetch_inputs,
    fetcher_for,
    follow_inputs,
    query_steps,
    require_newest_files,
    with_older_sources,
)
from bot.pins.findings import finding_of
from bot.pins.matching import Choice, DoesNotFit, Held, choose_tables
from bot.pins.offering import other_files
from bot.pins.past_runs import (
    History,
    LastRun,
    data_digest,
    history_for,
    history_key,
    history_records,
    last_run,
    past_run_of,
)
from bot.pins.pin import Pin, commit_if_pinned
from bot.pins.reliance import Reliance, look_at, reliance_records
from bot.pins.running import run_pin
from bot.pins.schedules import schedule_records
from bot.runtime.bearing import reading_notices
from bot.runtime.turn_state import Turn
from bot.tables.table import Queried, Table
from bot.text import markdown
from bot.text.shortening import day_in_words, keep_ends


async def rerun(turn: Turn, pin: Pin, attached: Sequence[Table], *, is_accepted: bool = False) -> Answer:
    """Runs the pin as the turn's answer. The thread then goes on from its variables."""
    await fetch_inputs(turn, pin, attached)
    try:
        run = await run_on_stored(turn, pin, attached, is_accepted=is_accepted)
    except Held as held:
        return Answer(status="failed", text=str(held), offers=(held.offer,))
    title, last = f"**{markdown.escape(pin.name)}**", run.last
    if not run.steps[-1].ok:
        _leave_thread_alone(turn, run.steps)
        return _answer(run)
    if last and run.is_since_post and run.is_same_data and _is_same(run.shown, last):
        text = f"{title}: the data has not changed since the last post, on {day_in_words(last.run.day)}"
        schedule = await schedule_records(turn.channel).get(turn.question.schedule or pin.key)
        is_silent = schedule is not None and schedule.timetable.is_hourly and not schedule.failures
        return Answer(text=f"{text} ({_files(run.tables)}).", notices=run.choice.notices, is_silent=is_silent)
    answer = await show_run(turn, run, is_noted=True)
    offers = () if attached else other_files(pin, run.tables, await turn.channel.tables.current())
    return answer.model_copy(update={"title": pin.name, "text": titled(pin.name, answer.text), "offers": offers})


def titled(title: str, text: str) -> str:
    return f"**{markdown.escape(title)}**\n\n{text}"


async def show_run(turn: Turn, run: "PinRun", *, is_noted: bool = False) -> Answer:
    """Gives the thread a run that worked. Later runs are compared with one that `is_noted`."""
    for step in query_steps(run.tables):
        turn.add_step(step)
    if is_noted:
        await _note(turn, run)
    await _take_over_thread(turn, run.steps, run.tables)
    return _answer(run if is_noted else replace(run, last=None), is_compared=is_noted)


async def run_for_report(turn: Turn, pin: Pin) -> Answer:
    """Runs the pin as one section of a report. The thread keeps its variables, and a failure is that section's text."""
    try:
        await fetch_inputs(turn, pin, turn.uploads)
        run = await run_on_stored(turn, pin, turn.uploads)
    except DoesNotFit as error:
        return Answer(status="failed", text=str(error))
    if run.steps[-1].ok:
        await _note(turn, run)
    _leave_thread_alone(turn, run.steps)
    charts = tuple(chart for step in run.steps if run.steps[-1].ok for chart in step.charts)
    notices = (*run.notices, *(notice for step in run.steps for notice in step.notices))
    # A failure can quote rows, which another channel must not get.
    if run.steps[-1].ok or not turn.question.posts_to:
        turn.notices.extend(replace(notice, label=pin.name) for notice in notices if notice.is_pressing)
    # The post gets its tables' notices as any answer does, but the document is read without the post.
    of_tables = reading_notices(run.tables, run.tables, turn.thread, run.steps, is_card=False)
    notices += tuple(map(Notice.without_values, [*await lag_notices(turn.channel, run.tables), *of_tables]))
    return _answer(run).model_copy(update={"charts": charts, "notices": notices})


@dataclass(frozen=True)
class PinRun:
    pin: Pin
    choice: Choice
    today: date
    steps: list[Step]
    history: History
    last: LastRun | None
    is_since_post: bool
    is_aside: bool
    notices: tuple[Notice, ...]

    @property
    def tables(self) -> Sequence[Table]:
        return self.choice.tables

    @property
    def shown(self) -> list[Step]:
        return [step for step, cell in zip(self.steps, self.pin.cells, strict=True) if cell.is_shown]

    @property
    def is_same_data(self) -> bool:
        return self.last is not None and self.last.run.data == data_digest(self.tables)


async def run_on_stored(
    turn: Turn, pin: Pin, attached: Sequence[Table], *, is_accepted: bool = False, rows: Sequence[int] = ()
) -> PinRun:
    """Runs the pin on what has been fetched, and adds no step to the turn. Raises DoesNotFit.

    `rows` are the row counts to compare with, in place of the last run's.
    """
    await follow_inputs(turn, pin, attached, is_accepted=is_accepted)
    # Only the last two fetches of a link are among the current versions.
    needs_older = any(series[2:] and series[0].feed for series in pin.series.values())
    channel, door = turn.channel, turn.channel.tables
    stored = await (door.all() if needs_older else door.current(table.id for table in attached))
    choice, fetcher = choose_tables(pin, stored, attached), await fetcher_for(turn, pin)
    await require_newest_files(turn, pin, choice.tables, attached, is_accepted=is_accepted)
    newest = {table.export: table for table in choice.tables}
    tables = await with_older_sources(turn, pin, choice, attached, is_accepted=is_accepted)
    is_newest = all(stored.by_export.get(one, [])[-1:] == [newest.get(one)] for one in pin.series)
    is_newest, choice = is_newest and not (attached and tables != choice.tables), replace(choice, tables=tables)
    today = fetcher.settings.day_of(turn.question.asked_at)
    await require_period_in_sources(fetcher, pin, choice.tables)
    history = await history_for(channel, pin, turn.question)
    last_post = await last_run(channel, history.posts) if turn.question.is_scheduled else None
    last = last_post or await last_run(channel, (one for one in history.runs if not (is_newest and one.is_aside)))
    records = reliance_records(channel)
    found = await look_at(fetcher, pin, choice.tables, relied := await records.get(pin.key) or Reliance())
    if found.changes and not is_accepted:
        raise Held(pin, found.changes, attached)
    if is_newest and found.now != relied and not turn.question.place.visitor:
        await commit_if_pinned(channel, pin.key, pin, [records.entry(pin.key, found.now)])
    drift = await drift_notices(channel, pin, choice.tables, rows or (last.run.rows if last else ()))
    taught = await taught_since(channel, pin, relied)
    if turn.question.posts_to:
        taught = [replace(one, kind=NoticeKind.TAUGHT_AT_HOME, facts=()) for one in taught[:1]]
    notices = (*found.changes, *choice.notices, *drift, *taught, *pin.cautions)
    turn.replies.show_progress(f"Running {pin.name}")
    steps = await run_pin(turn.services, channel, pin, choice.tables, today)
    await require_fit_to_cross(turn, pin, choice.tables, steps)
    return PinRun(pin, choice, today, steps, history, last, last_post is not None, not is_newest, notices)


async def _note(turn: Turn, run: PinRun) -> None:
    """Adds the run to its pin's history. Its steps must be the next that the turn gets."""
    if run.last and any(map(names_old_rows, run.shown, run.last.steps)):
        turn.quoted.update(run.last.table_ids)
    shown = (len(turn.steps) + index for index, cell in enumerate(run.pin.cells) if cell.is_shown)
    past = past_run_of(turn.question, run.today, shown, run.tables, is_aside=run.is_aside)
    history = run.history.after(past, is_post=turn.question.is_scheduled)
    entry = history_records(turn.channel).entry(history_key(run.pin, turn.question), history)
    await commit_if_pinned(turn.channel, run.pin.key, run.pin, [entry])


def _answer(run: PinRun, *, is_compared: bool = True) -> Answer:
    if not run.steps[-1].ok:
        return Answer(status="failed", text=_failure(run.pin, run.tables, run.steps[-1]), notices=run.notices)
    old = run.last.steps if run.last else []
    # An alert's first line says if there are no rows.
    shown = [step for step in run.shown if is_compared or not step.result or step.result.rows]
    results = dict.fromkeys(show_result(step, before) for step, before in zip_longest(shown, old) if step)
    closing = " ".join(filter(None, [_period(run), _since(run) if is_compared else ""]))
    sources = tuple(table.source for table in run.tables)
    findings = (finding_of(step, before) for step, before in zip_longest(shown, old) if step)
    return Answer(
        text="\n\n".join(filter(None, [*results, closing])),
        on_paper=OnPaper(finding=next(filter(None, findings), "")),
        sources=sources,
        notices=run.notices,
    )


def _period(run: PinRun) -> str:
    """The days that the tables cover, by the date columns that the code names, or else by a table's only one."""
    sentences = []
    for wanted, table in zip(run.pin.inputs, run.tables, strict=True):
        # A query's dates may only be the names of weeks or months.
        columns = () if wanted.query else table.columns
        dated = [column for column in columns if column.type in ("date", "datetime") and column.low]
        for column in [one for one in dated if one.name in wanted.needs][:1] or (dated if len(dated) == 1 else []):
            first, last = (day_in_words(date.fromisoformat(str(end)[:10])) for end in (column.low, column.high))
            whose = "The data" if len(run.tables) == 1 else markdown.escape(table.label)
            by = f", by {markdown.escape(column.name)}" if len(dated) > 1 else ""
            sentences.append(f"{whose} covers {first if first == last else f'{first} to {last}'}{by}.")
    if any(uses_today(cell.code) for cell in run.pin.cells):
        sentences.append(f"For this run, today is {day_in_words(run.today)}.")
    return " ".join(sentences)


async def _take_over_thread(turn: Turn, steps: Sequence[Step], tables: Sequence[Table]) -> None:
    """Leaves the thread as if it had begun with this run, so that a follow-up sees its tables and its variables.

    The cells cannot go on top of the thread's earlier ones, which may have filtered or renamed the same variables.
    """
    if turn.cells:
        turn.notices.append(Notice(NoticeKind.VARIABLES_TAKEN_OVER))
    by_id = (await turn.channel.tables.current(one for step in steps for one in step.tables)).by_id
    named = {name: by_id[table_id] for step in steps if step.cell for name, table_id in step.cell.tables.items()}
    files = [table for table in tables if not isinstance(table.origin, Queried)]
    turn.scope.update({table.name: table for table in tables} | ({"df": files[-1]} if files else {}) | named)
    for index, step in enumerate(steps):
        turn.add_step(step.model_copy(update={"starts_clean": index == 0}))


def _leave_thread_alone(turn: Turn, steps: Sequence[Step]) -> None:
    """Shows a run's steps without their charts and files, and without making them the thread's cells."""
    for step in steps:
        turn.add_step(step.model_copy(update={"cell": None, "charts": (), "files": ()}))


def _since(run: PinRun) -> str:
    if not run.last:
        return "I no longer have an earlier run to compare this with."
    when = f"the last {'post' if run.is_since_post else 'run'}, on {day_in_words(run.last.run.day)}"
    is_same = _is_same(run.shown, run.last)
    if run.is_same_data:
        return f"The data has not changed since {when}" + ("." if is_same else ", but the results have.")
    # Only a long result's first rows are kept, so the others may differ.
    is_known = not any(grid.more for step in run.shown for grid in grids_of(step))
    return f"The results are the same as at {when}." if is_same and is_known else f"Changes are since {when}."


def _is_same(shown: Sequence[Step], last: LastRun) -> bool:
    """Whether the run printed the same and, as far as the last one's steps tell, drew the same."""

    def is_same(now: Step, then: Step) -> bool:
        is_drawn = not (now.cell and then.cell and then.cell.made) or now.cell.made == then.cell.made or not now.charts
        width = len(then.result.columns) if then.result else 0
        results = [one.result and [row[: width or 1] for row in one.result.rows] for one in (now, then)]
        return now.output == then.output and results[0] == results[1] and is_drawn

    return len(shown) == len(last.steps) and all(map(is_same, shown, last.steps))


def _failure(pin: Pin, tables: Sequence[Table], step: Step) -> str:
    lines = [f"I couldn't run {markdown.code(pin.name)} on {_files(tables)}."]
    for wanted, table in zip(pin.inputs, tables, strict=True):
        if changed := differences(wanted.columns, table):
            lines.append(f"In {markdown.code(table.label)}, {'; '.join(changed[:20])}.")
    return f"{' '.join(lines)} The code failed:\n{markdown.fenced(keep_ends(step.output, 1200))}"


def _files(tables: Sequence[Table]) -> str:
    def named(table: Table) -> str:
        is_twin = sum(other.name == table.name for other in tables) > 1
        details = filter(None, [table.sheet and f"sheet {table.sheet}", f"version {table.version}" if is_twin else ""])
        return markdown.escape(", ".join([table.label, *details, table.arrival]))

    return " and ".join(map(named, tables))
