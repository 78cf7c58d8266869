"""`run:` runs a pin on new data, and `confirm:` accepts a change that had stopped it."""

import re
from collections.abc import Sequence

from bot.channel.channel import Channel
from bot.channel.feedback import disliked_pins
from bot.channel.scope import variables_of
from bot.commands.command import Command
from bot.commands.commentary import with_commentary
from bot.errors import ThreadsheetError
from bot.messages import Answer
from bot.pins.alerts import checking_again
from bot.pins.definitions import all_taught
from bot.pins.pin import Pin, commit_if_pinned, find_pin, key_of, no_such_pin, pin_records
from bot.pins.reliance import Reliance, reliance_records
from bot.pins.rerun import rerun
from bot.pins.schedules import without_commentary
from bot.runtime.turn_state import Turn
from bot.store.interface import Entry
from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import clip


async def run_pin(turn: Turn, text: str) -> Answer:
    text, has_commentary = without_commentary(text)
    pin, attached = await _pin_and_tables(turn, text)
    answer = await rerun(turn, pin, attached)
    return await with_commentary(turn, pin, answer) if has_commentary else answer


async def confirm(turn: Turn, text: str) -> Answer:
    """Says that a pin is still right, whatever has changed in its data or been taught since, and runs it."""
    pin, attached = await _pin_and_tables(turn, text)
    relied = (await reliance_records(turn.channel).get(pin.key) or Reliance()).model_copy(
        update={"taught": await all_taught(turn.channel)}
    )
    writes = [reliance_records(turn.channel).entry(pin.key, relied), Entry(disliked_pins(turn.channel), pin.key, None)]
    await commit_if_pinned(turn.channel, pin.key, pin, writes)
    answer = await rerun(turn, pin, attached, is_accepted=True)
    await turn.channel.store.commit(await checking_again(turn.channel, pin.key))
    return answer.model_copy(update={"changes": (f"confirmed pin {pin.name}",)})


async def _names_a_pin(channel: Channel, text: str) -> bool:
    return key_of(re.split(r"(?i) on \S+$", text)[0]) in await pin_records(channel).all()


async def _pin_and_tables(turn: Turn, text: str) -> tuple[Pin, Sequence[Table]]:
    """The pin that the text names, and the tables that it is given."""
    pin, rest = await find_pin(turn.channel, text)
    if not rest:
        return pin, turn.uploads or await _just_uploaded(turn)
    if not (on := re.fullmatch(r"(?:on|with|for) (.+)", rest, re.IGNORECASE)):
        raise no_such_pin(text, sorted(pin.name for pin in (await pin_records(turn.channel).all()).values()))
    return pin, turn.uploads or _upload_named(on[1], await turn.channel.tables.all())


async def _just_uploaded(turn: Turn) -> list[Table]:
    """The tables of a file posted alone right before the command. It counts as attached while it is the newest."""
    before = turn.thread.turns[-1].question if turn.thread.turns else None
    if not before or before.text or all(file.link for file in before.files):
        return []
    since = [
        one for one in await turn.channel.tables.current() if one.origin.at >= before.asked_at and not one.is_saved
    ]
    if not since:
        raise ThreadsheetError("I have no table from the file that was just posted, so I ran nothing. Attach another.")
    posts = {before.id, *(file.post_id for file in before.files)}
    return since if all(table.origin.post_id in posts for table in since) else []


def _upload_named(name: str, tables: Sequence[Table]) -> list[Table]:
    """The tables of the newest post that brought this file or table, without other issues of its export."""
    for table in reversed(tables):
        ways = *variables_of(table), f"{table.name}_v{table.version}", table.origin.file_name, table.id
        if key_of(name) in map(key_of, ways):
            exports = {one.export for one in tables if one.origin.id == table.origin.id}
            beside = [one for one in tables if _is_posted_with(one, table) and one.export not in exports]
            return [one for one in tables if one.origin.id == table.origin.id or one in beside]
    raise ThreadsheetError(f"There is no table {markdown.code(clip(name, 80))} here. `tables` lists them.")


def _is_posted_with(other: Table, table: Table) -> bool:
    """Whether both were uploaded in one post. Links do not count: every fetch has the post that brought the link."""
    return other.origin.kind == table.origin.kind == "upload" and other.origin.post_id == table.origin.post_id


_SUMMARY = "runs a pin on the attached file, or on its export's newest, with no model."
COMMANDS = [
    Command("run: NAME", _SUMMARY, run_pin, takes_files=True),
    Command(
        "confirm: NAME", "says that a pin is still right after a change, and runs it.", confirm, is_meant=_names_a_pin
    ),
]
