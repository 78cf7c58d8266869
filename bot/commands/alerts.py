"""`alert:` sets an alert."""

from functools import partial

from bot.channel.baselines import baseline_records
from bot.channel.channel import Channel
from bot.commands.command import Command, Item
from bot.errors import Refused, ThreadsheetError
from bot.messages import Answer, Offer
from bot.pins.alerts import Alert, alert_entries, alert_key, alert_records, read_line
from bot.pins.checking import check_pin
from bot.pins.pin import commit_if_pinned, find_pin
from bot.pins.readings import NotAReading
from bot.pins.schedules import Schedule, only_checks, schedule_records
from bot.runtime.turn_state import Turn
from bot.text import markdown


async def alert(turn: Turn, text: str) -> Answer:
    question, (pin, words) = turn.question, await find_pin(turn.channel, text)
    line, alerts = read_line(words), await alert_records(turn.channel).all()
    old = alerts.get(alert_key(pin.name, line, question.author))
    if not old and len(alerts) >= (limit := turn.settings.max_alerts):
        raise Refused(f"A channel can have {limit} alerts (THREADSHEET_MAX_ALERTS). Say `forget: alert NAME` first.")
    place = {"author": question.author, "place": question.place, "is_direct": question.is_direct}
    new = Alert(pin=pin.name, line=line, is_posted=question.is_queued, **place)
    check = await check_pin(turn, pin, new)
    if isinstance(check.fault, NotAReading):
        raise Refused(f"I set no alert on {markdown.code(pin.name)}. {check.why}")
    new = check.applied_to(new)
    writes = [*alert_entries(turn.channel, new), baseline_records(turn.channel).entry(new.key, check.baseline)]
    if not await commit_if_pinned(turn.channel, pin.key, pin, writes):
        raise ThreadsheetError(f"Someone changed {markdown.code(pin.name)} at the same moment. Try again.")
    schedule = await schedule_records(turn.channel).get(pin.key)
    now = f"Now it {check.reading.words}." if check.reading else f"I can't check it now. {check.why}"
    is_unfetched = new.is_posted and not schedule and any(one.feed for one in pin.inputs)
    return Answer(
        text=f"{_promise(new, old)} {now}\n\n{_when(new, schedule, is_unfetched=is_unfetched)}",
        sources=tuple(table.source for table in check.run.tables) if check.run and check.reading else (),
        notices=tuple(check.warnings),
        offers=(Offer(label="Check every hour", text=f"schedule: {pin.name} every hour", command="schedule"),)
        if is_unfetched
        else (),
        changes=(f"{'replaced' if old else 'added'} alert {pin.name}",),
    )


def _promise(new: Alert, old: Alert | None) -> str:
    name = f"**{markdown.escape(new.pin)}**"
    instead = f", in place of {old.line}" if old and old.line != new.line else ""
    if not new.is_posted:
        return f"I noted an alert on {name}, {new.line}{instead}."
    if new.line.side == "changes by":
        return f"I'll mention you here when {name} {markdown.escape(str(new.line))}{instead}, and if I can't check."
    rows = {"on any row": "has a new row", "on no rows": "has no rows"}
    crosses = rows.get(new.line.side, f"goes {markdown.escape(str(new.line))}")
    later = "I'll also say when that ends, or if I can't check."
    return f"I'll mention you here when the pin {name} {crosses}{instead}. {later}"


def _when(new: Alert, schedule: Schedule | None, *, is_unfetched: bool) -> str:
    if not new.is_posted:
        return "Nothing will be posted: alerts post only in Slack and Discord. Here, say this again to check it."
    when = "I check it whenever its tables get a new version"
    if schedule:
        when += f", and {markdown.escape(str(schedule.timetable))}"
        when += ", in place of the hourly posts" if only_checks(schedule, [new]) else ""
    elif is_unfetched:
        when += f". I won't fetch them unasked until you say {markdown.code(f'schedule: {new.pin} every hour')}"
    return f"{when}. To end it, say {markdown.code(f'forget: alert {new.pin}')}."


async def items(channel: Channel) -> list[Item]:
    records = alert_records(channel)

    async def remove(key: str) -> None:
        await channel.store.commit([records.entry(key, None), baseline_records(channel).entry(key, None)])

    return [
        Item("alert", one.pin, one.author.id, partial(remove, key), (f"{one.pin} {one.line}",), "pin")
        for key, one in (await records.all()).items()
    ]


_SUMMARY = (
    "mentions you when a pin crosses that line. Also `below 500`, `changes by 10%`, `on any row` or `on no rows`."
)
COMMANDS = [Command("alert: NAME above 500", _SUMMARY, alert, button="Set alert")]
