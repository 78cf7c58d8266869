"""Keeps the pins that quote a hidden value out of use, and brings them back with the value.

They are not removed, since anyone may hide a column, and only a pin's author may remove it.
"""

import uuid
from collections.abc import Sequence
from functools import partial

from bot.channel.channel import Channel
from bot.channel.hider import HidingPlan
from bot.channel.hiding import Hiding
from bot.commands.command import Item
from bot.pins.alerts import Alert, alert_entries, alert_records, alerts_on
from bot.pins.past_runs import history_records
from bot.pins.pin import Pin, key_of, pin_records
from bot.pins.schedules import Schedule, removals_with_pin, schedule_entries, schedule_records
from bot.record import Record
from bot.store.interface import Entry
from bot.store.records import Records
from bot.tables.hiding.records import TOKEN_PREFIX


class HiddenPin(Record):
    pin: Pin
    schedule: Schedule | None = None
    alerts: tuple[Alert, ...] = ()
    elsewhere: tuple[Schedule, ...] = ()
    """Its schedules for other channels."""


async def hiding_pins(channel: Channel, plan: HidingPlan) -> tuple[list[Entry], int]:
    """The writes that take the pins out of use, and how many pins those are."""
    pins, schedules = list((await pin_records(channel).all()).values()), await schedule_records(channel).all()
    going = [pin for pin, quotes in zip(pins, await _quoting(pins, plan), strict=True) if quotes]
    writes: list[Entry] = []
    for pin in going:
        elsewhere = tuple(one for one in schedules.values() if one.to and key_of(one.pin) == pin.key)
        alerts = tuple(await alerts_on(channel, pin.key))
        hidden = HiddenPin(pin=pin, schedule=schedules.get(pin.key), alerts=alerts, elsewhere=elsewhere)
        writes += [
            _records(channel).entry(uuid.uuid4().hex, hidden),
            *(alert_records(channel).entry(alert.key, None) for alert in hidden.alerts),
            pin_records(channel).entry(pin.key, None),
            history_records(channel).entry(pin.key, None),
            *await removals_with_pin(channel, pin.key),
        ]
    return writes, len(going)


async def bring_back(channel: Channel, plan: HidingPlan, now: float) -> int:
    """Restores the pins that quote nothing hidden any more, unless their names are taken, and counts them."""
    stored, count = await _records(channel).all(), 0
    quoting = await _quoting([one.pin for one in stored.values()], plan)
    for (key, one), quotes in zip(stored.items(), quoting, strict=True):
        if not quotes:
            place = pin_records(channel).entry(one.pin.key, one.pin)
            schedules = filter(None, [one.schedule, *one.elsewhere])
            posts = [entry for schedule in schedules for entry in schedule_entries(channel, schedule, now)]
            posts += [entry for alert in one.alerts for entry in alert_entries(channel, alert)]
            writes = [place, *posts, _records(channel).entry(key, None)]
            count += await channel.store.commit(writes, expect=[place._replace(value=None)])
    return count


async def items(channel: Channel) -> list[Item]:
    """The pins that are set aside. Their names are never listed, since those may be what quotes a value."""
    records = _records(channel)
    return [
        Item("pin", "set aside", one.pin.author, partial(records.delete, key), aliases=(one.pin.name,))
        for key, one in (await records.all()).items()
    ]


async def _quoting(pins: Sequence[Pin], plan: HidingPlan) -> list[bool]:
    quotes = await plan.quotes(list(map(_text_of, pins)), False) if pins else []
    return [one or _filters_on_hidden(pin, plan.hiding) for pin, one in zip(pins, quotes, strict=True)]


def _text_of(pin: Pin) -> str:
    queries = (one.query.sql for one in pin.inputs if one.query)
    return "\n".join([pin.name, pin.question, *(cell.code for cell in pin.cells), *queries])


def _filters_on_hidden(pin: Pin, hiding: Hiding) -> bool:
    """Whether the pin filters a hidden column by a plain value, which now matches no row, even if it is "North"."""
    filters = (one for wanted in pin.inputs for one in wanted.filters)
    return any(hiding.covering(one.column) and not str(one.value).startswith(TOKEN_PREFIX) for one in filters)


def _records(channel: Channel) -> Records[HiddenPin]:
    return channel.records("hidden-pins", HiddenPin)
