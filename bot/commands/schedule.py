"""`schedule:` has a pin posted to the channel at set times."""

import asyncio
import re
import shlex
from contextlib import suppress
from functools import partial
from zoneinfo import available_timezones

from bot.channel.channel import Channel
from bot.channel.visits import membership_of, memberships, named
from bot.commands.command import Command, Item
from bot.errors import Refused, ThreadsheetError
from bot.messages import Answer, Membership
from bot.pins.alerts import Alert, alerts_on
from bot.pins.pin import Pin, commit_if_pinned, find_pin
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
    text, to = await _with_destination(turn, text)
    pins, name, when = await _what_and_when(turn.channel, text)
    zone = question.author.zone if question.author.zone in await asyncio.to_thread(available_timezones) else ""
    timetable = (await asyncio.to_thread(read_timetable, when, zone or turn.settings.timezone.key)).starting(turn.now)
    if timetable.is_hourly and name != pins[0].name:
        raise Refused("A report is posted at most once a day. Schedule a single pin every hour.")
    schedule = Schedule(
        pin=name,
        is_report=name != pins[0].name,
        timetable=timetable,
        has_commentary=has_commentary,
        author=question.author,
        place=question.place,
        is_direct=question.is_direct,
        is_posted=question.is_queued,
        to=to,
    )
    old = await schedule_records(turn.channel).get(schedule.key)
    if old and old.author.id != question.author.id and not question.author.is_admin:
        raise Refused(f"Only the person who scheduled {markdown.code(name)}, or an admin, may change when it posts.")
    if old and old.is_posted and not schedule.is_posted:
        raise Refused(f"{markdown.code(name)} is scheduled in its channel. Change that there.")
    writes = schedule_entries(turn.channel, schedule, turn.now)
    if not await commit_if_pinned(turn.channel, pins[0].key, pins[0], writes):
        raise ThreadsheetError(f"Someone changed {markdown.code(name)} at the same moment. Try again.")
    alerts = [one for one in await alerts_on(turn.channel, schedule.key) if one.is_posted]
    what = _what_happens(schedule, pins, alerts)
    return Answer(
        text=_promise(schedule, old, what, turn.now) if schedule.is_posted else _no_promise(schedule),
        changes=(f"{'replaced' if old else 'added'} schedule {schedule.name}",),
    )


async def _with_destination(turn: Turn, text: str) -> tuple[str, Membership | None]:
    """The text without "to #channel", and that channel unless it is this one."""
    rest, words = without_destination(text)
    if not words:
        return text, None
    question = turn.question
    own = await memberships(question, turn.channel.store, turn.replies)
    if len(found := named(own, words)) != 1 or not (question.is_direct or membership_of(own, question.place)):
        raise Refused("You must be in both channels, and I must be able to see that. Name the other one as `to #name`.")
    if found[0].place.channel_key == turn.channel.key:
        return rest, None
    require_right_to_post(found[0])
    return rest, found[0]


def without_destination(text: str) -> tuple[str, str]:
    found = re.search(r"(?i)\s(?:to|in)\s(<?#[^\s,.]+)[,.]?", text)
    return (text[: found.start()] + text[found.end() :], found[1]) if found else (text, "")


def require_right_to_post(there: Membership) -> None:
    if not there.may_post:
        raise Refused("Only someone who may post in the other channel can have a schedule post there.")
    if there.is_shared and not there.author.is_workspace_admin:
        raise Refused("Another organisation is in the other channel, so only an admin can have a schedule post there.")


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
    where = f"#{schedule.to.name}" if schedule.to else "this channel"
    return (
        f"I'll {verb} **{markdown.escape(schedule.pin)}** in {markdown.escape(f'{where} {timetable}{instead}')}, "
        f"{data}. The first {verb} is on {timetable.show(timetable.next_after(now))}. "
        f"To end it, say {markdown.code(f'forget: schedule {schedule.name}')}."
    )


def _no_promise(schedule: Schedule) -> str:
    command = shlex.join(["threadsheet", "ask", "--channel", schedule.place.channel, "-q", schedule.command])
    return (
        f"I noted **{markdown.escape(schedule.pin)}** for {markdown.escape(str(schedule.timetable))}, but nothing will "
        f"be posted: schedules post only in Slack and Discord. Here, have cron run this:\n{markdown.fenced(command)}"
    )


def _other_names(schedule: Schedule) -> tuple[str, ...]:
    """The schedule's other names. One has its channel's id, which a platform puts in place of a typed name."""
    if to := schedule.to:
        return f"{schedule.pin} to #{to.place.channel}", f"{schedule.pin} to <#{to.place.channel}>"
    return (schedule.pin.partition(":")[0],) if schedule.is_report else ()


async def items(channel: Channel) -> list[Item]:
    async def remove(key: str) -> None:
        await channel.store.commit(schedule_removals(channel, key))

    schedules = await schedule_records(channel).all()
    return [
        Item(
            "schedule",
            schedule.name,
            schedule.author.id,
            partial(remove, key),
            _other_names(schedule),
            "pin",
        )
        for key, schedule in schedules.items()
    ]


COMMANDS = [
    Command(
        "schedule: NAME every Monday 09:00",
        "posts a pin, a `report:` or `slides:` at set times, here or `to #CHANNEL`.",
        schedule_pin,
    )
]
