"""The buttons that lead to pins: under an answer, and on an upload's card."""

import textwrap
from collections.abc import Sequence

from bot.channel.channel import Channel
from bot.messages import Answer, Offer
from bot.pins.fit import is_candidate, resembles
from bot.pins.matching import DoesNotFit, choose_tables
from bot.pins.pin import MAX_NAME, is_own_code, pin_records, tidy_name
from bot.runtime.turn_state import Turn
from bot.tables.table import Table

MAX_OFFERS = 3
_MAX_TEXT = 80
"""Discord gives a button 100 characters in all."""
_ROOM_FOR_NUMBER = 4


def pin_offer(turn: Turn, answer: Answer) -> Offer | None:
    """Its text names the answer by its number in the thread, so it still means this one after later turns."""
    ran_code = any(map(is_own_code, turn.steps))
    if answer.status != "answered" or turn.is_command or not ran_code or not any(cell.tables for cell in turn.cells):
        return None
    name = textwrap.shorten(tidy_name(turn.question.text[:200]), MAX_NAME - _ROOM_FOR_NUMBER, placeholder="")
    return Offer(label="Pin", text=f"pin: {tidy_name(name) or 'answer'} (answer {turn.thread.next_number})")


async def run_offers(channel: Channel, uploads: Sequence[Table]) -> list[Offer]:
    """The newest pins that would run on these uploads. Each button names them, in case others follow."""
    pins = (await pin_records(channel).all()).values()
    stored = await channel.tables.all() if pins else []
    offers = []
    for pin in sorted(pins, key=lambda pin: (-pin.pinned_on.toordinal(), pin.key)):
        try:
            chosen = choose_tables(pin, stored, uploads).tables
        except DoesNotFit:
            continue
        new = [(one, table) for one, table in zip(pin.inputs, chosen, strict=True) if table in uploads]
        if new and all(is_candidate(one, table) and (one.needs or resembles(one, table)) for one, table in new):
            table = new[-1][1]
            text = f"run: {pin.name} on {table.name}_v{table.version}"
            text = text if len(text) <= _MAX_TEXT else f"run: {pin.name} on {table.id}"
            offers.append(Offer(label=f"Run {pin.name}", text=text))
    return offers[:MAX_OFFERS]
