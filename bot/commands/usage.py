"""`usage` counts questions, people, tokens and verdicts, from the audit record."""

import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta

from bot.channel.audit import AuditRecord, read_audit
from bot.channel.visits import memberships
from bot.commands.command import Command
from bot.faces import KnowsChannels
from bot.messages import Answer, Cell, Chart
from bot.runtime.cells import step_of
from bot.runtime.clean_runs import run_clean
from bot.runtime.turn_state import Turn
from bot.text.shortening import counted

_DAYS = 30
_CHART = """\
import matplotlib.dates, matplotlib.pyplot as plt, pandas as pd
axes = plt.subplots()[1]
axes.bar(pd.date_range("{first}", periods={days}), {counts})
axes.set(title="Questions each day", ylabel="Questions")
axes.xaxis.set_major_formatter(matplotlib.dates.DateFormatter("%d %b"))
axes.yaxis.get_major_locator().set_params(integer=True)"""


async def show_usage(turn: Turn, _: str) -> Answer:
    days = min(_DAYS, turn.settings.audit_days) or 1
    first, day_of = turn.today - timedelta(days - 1), turn.settings.day_of
    where, counts = await _extent(turn)
    # The record's days are UTC's.
    stored = read_audit(turn.channel.store, first - timedelta(1))
    records = [one async for one in stored if counts(one) and day_of(one.at) >= first]
    questions = [one for one in records if one.action == "question"]
    # A change of mind has the first verdict's id.
    verdicts = list({one.id: one.status == "good" for one in records if one.status in ("good", "bad")}.values())
    share = f"{sum(verdicts) / len(verdicts):.0%} of {counted(len(verdicts), 'verdict')}" if verdicts else "no verdicts"
    lines = [
        f"**Usage {where}, in the last {counted(days, 'day')}**",
        "",
        f"- Questions: {len(questions):,}",
        f"- People who asked: {len({one.who for one in questions}):,}",
        f"- Tokens: {sum(one.tokens for one in records):,}",
        f"- 👍: {share}",
    ]
    daily = Counter(day_of(one.at) for one in questions)
    charts = await _chart(turn, first, [daily[first + timedelta(day)] for day in range(days)]) if questions else ()
    return Answer(text="\n".join(lines), charts=charts)


async def _extent(turn: Turn) -> tuple[str, Callable[[AuditRecord], bool]]:
    """What the asker may count, in words and as a test. A channel never learns what was asked of it in private."""
    question, place = turn.question, turn.question.place
    if question.is_direct and isinstance(turn.replies, KnowsChannels):
        own = [] if place.workspace else await memberships(question, turn.channel.store, turn.replies)
        ruled = {one.place.workspace for one in own if one.author.is_workspace_admin}
        if ruled := ruled | ({place.workspace} if question.author.is_workspace_admin else set()):
            return "of the whole workspace", lambda one: one.platform == place.platform and one.workspace in ruled
    here = place.platform, place.workspace, place.channel
    return (
        "here",
        lambda one: (
            one.visitor == place.channel_key if one.visitor else (one.platform, one.workspace, one.channel) == here
        ),
    )


async def _chart(turn: Turn, first: date, counts: Sequence[int]) -> tuple[Chart, ...]:
    code = _CHART.format(first=first, days=len(counts), counts=list(counts))
    cell = Cell(id=uuid.uuid4().hex, code=code, tables={}, today=turn.today, by_rule=True)
    [(run, _)] = await run_clean(turn.services, turn.channel, [cell], [True])
    return (await step_of(cell, run, turn.channel.files)).charts


COMMANDS = [Command("usage", "counts questions, people, tokens and 👍, with a chart.", show_usage)]
