"""`schedule:` has a pin posted to the channel at set times."""

import asyncio
import re
import shlex
from contextlib import suppress
from functools import partial
from zoneinfo import available_timezones

from bot.channel.channel import Channel
from bot.commands.command import Command, Item
from bot.errors import Refused, ThreadsheetError
from bot.messages import Answer
from bot.pins.alerts import Alert, alerts_on
from bot.pins.pin import Pin, commit_if_pinned, find_pin, key_of
from bot.pins.schedules import (
    Schedule,
    only_checks,
    schedule_entries,
    schedule_records,
    schedule_removals,
    without_commentary,
)
from bot.pins.timetable import read_timetable
from bot.runtime.turn_state import Turn
from bot.text import markdown


async def schedule_pin(turn: Turn, text: str) -> Answer:
    question = turn.question
    text, has_commentary = without_commentary(text)
    if has_commentary and not turn.settings.has_model:
        raise Refused("Commentary takes a language model, and none is connected.")
    pins, name, when = await _what_and_when(turn.channel, text)
    zone = question.author.zone if question.author.zone in await asyncio.to_thread(available_timezones) else ""
    timetable = (await asyncio.to_thread(read_timetable, when, zone or turn.settings.timezone.key)).starting(turn.now)
    if timetable.is_hourly and name != pins[0].name:
        raise Refused("A report is posted at most once a day. Schedule a single pin every hour.")
    old = await schedule_records(turn.channel).get(key_of(name))
    if old and old.author.id != question.author.id and not question.author.is_admin:
        raise Refused(f"Only the person who scheduled {markdown.code(name)}, or an admin, may change when it posts.")
    schedule = Schedule(
        pin=name,
        is_report=name != pins[0].name,
        timetable=timetable,
        has_commentary=has_commentary,
        author=question.author,
        place=question.place,
        is_direct=question.is_direct,
        is_posted=question.is_queued,
    )
    writes = schedule_entries(turn.channel, schedule, turn.now)
    if not await commit_if_pinned(turn.channel, pins[0].key, pins[0], writes):
        raise ThreadsheetError(f"Someone changed {markdown.code(name)} at the same moment. Try again.")
    alerts = [one for one in await alerts_on(turn.channel, key_of(name)) if one.is_posted]
    what = _what_happens(schedule, pins, alerts)
    return Answer(
        text=_promise(schedule, old, what, turn.now) if schedule.is_posted else _no_promise(schedule),
        changes=(f"{'replaced' if old else 'added'} schedule {name}",),
    )


async def _what_and_when(channel: Channel, text: str) -> tuple[list[Pin], str, str]:
    """The pins, the schedule's name, and the words for its times, from "PIN WHEN" or "report: PIN, PIN WHEN"."""
    opening = re.match(r"(?i)(report|slides)\s*:", text)
    if not opening:
        pin, when = await find_pin(channel, text)
        return [pin], pin.name, when
    pin, rest = await find_pin(channel, re.sub(r",(?=\S)", ", ", text[opening.end() :]))
    pins = {pin.key: pin}
    # A further name is told from the words for the times by being a pin's.
    with suppress(ThreadsheetError):
        while rest:
            pin, rest = await find_pin(channel, rest.removeprefix("and "))
            pins[pin.key] = pin
    return list(pins.values()), f"{opening[1].lower()}: " + ", ".join(pin.name for pin in pins.values()), rest


def _what_happens(schedule: Schedule, pins: list[Pin], alerts: list[Alert]) -> tuple[str, str]:
    """The verb, and the words for the data."""
    is_live = any(one.feed for pin in pins for one in pin.inputs)
    data = "on freshly fetched data" if is_live else "on the newest data"
    data += " and with commentary" * schedule.has_commentary
    if only_checks(schedule, alerts):
        return "check", f"{data}, and post only what its alerts have to say"
    return "post", data + (", if anything has changed" if schedule.timetable.is_hourly else "")


def _promise(schedule: Schedule, old: Schedule | None, what: tuple[str, str], now: float) -> str:
    timetable, (verb, data) = schedule.timetable, what
    instead = f", and no longer {old.timetable}" if old and old.timetable != timetable else ""
    return (
        f"I'll {verb} **{markdown.escape(schedule.pin)}** in this channel {markdown.escape(f'{timetable}{instead}')}, "
        f"{data}. The first {verb} is on {timetable.show(timetable.next_after(now))}. "
        f"To end it, say {markdown.code(f'forget: schedule {schedule.pin}')}."
    )


def _no_promise(schedule: Schedule) -> str:
    command = shlex.join(["threadsheet", "ask", "--channel", schedule.place.channel, "-q", schedule.command])
    return (
        f"I noted **{markdown.escape(schedule.pin)}** for {markdown.escape(str(schedule.timetable))}, but nothing will "
        f"be posted: schedules post only in Slack and Discord. Here, have cron run this:\n{markdown.fenced(command)}"
    )


async def items(channel: Channel) -> list[Item]:
    async def remove(key: str) -> None:
        await channel.store.commit(schedule_removals(channel, key))

    schedules = await schedule_records(channel).all()
    return [
        Item(
            "schedule",
            schedule.pin,
            schedule.author.id,
            partial(remove, key),
            (schedule.pin.partition(":")[0],) if schedule.is_report else (),
            "pin",
        )
        for key, schedule in schedules.items()
    ]


COMMANDS = [
    Command("schedule: NAME every Monday 09:00", "posts a pin, a `report:` or `slides:` at set times.", schedule_pin)
]
