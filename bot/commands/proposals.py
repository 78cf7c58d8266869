"""Turns a command that the model proposes into a button, and runs it when a person presses."""

import asyncio
import re
from dataclasses import replace

from bot.commands import collect, forget, hide, reading, schedule
from bot.commands.catalog import COMMANDS, find_command
from bot.commands.command import Command
from bot.commands.pins import pin_answer
from bot.errors import Refused, StoreUnavailable, ThreadsheetError
from bot.messages import Answer, Offer
from bot.pins.alerts import read_line
from bot.pins.pin import MAX_NAME, find_pin, find_pins, is_own_code, key_of, pin_records, tidy_name
from bot.pins.schedules import without_commentary
from bot.pins.timetable import read_timetable
from bot.runtime.turn_state import Turn
from bot.sources.links.addresses import sheet_at
from bot.tables.overrules import find_overrule
from bot.text.shortening import clip, first_few

MAX_PROPOSALS, MAX_LENGTH = 4, 400
"""In one answer, and in one command: all of it must be in view."""
_NEVER = {"unhide", "stop", "private", "confirm", "use", "usage", "feedback"}
_ON_A_PIN = {"run", "schedule", "alert"}
_PIN = "pin"
_FOR_MODEL = {
    "collect": "collect: TABLE as NAME by KEY_COLUMN (always, for a running total or a history over repeated uploads)"
}
_ADDRESS = re.compile(r"https?://[^\s<>|]+")


def command_forms(turn: Turn) -> str:
    """The commands that may be proposed, for the model, less those that this thread has no use for."""
    is_of_use = {
        "refresh": any(table.feed for table in turn.scope.values()),
        "hide": bool(turn.scope),
        "collect": bool(turn.scope),
        "add": len(turn.scope) > 2,
        "link": bool(_addresses(turn)),
    }
    told = [command for command in COMMANDS if command.word not in _NEVER and is_of_use.get(command.word, True)]
    return "; ".join([*(_FOR_MODEL.get(command.word, command.usage) for command in told), reading.READING])


def _addresses(turn: Turn) -> set[str]:
    """Those in the thread's questions. Any other could carry data out, or open a private sheet at an admin's press."""
    texts = [turn.question.text, *(past.question.text for past in turn.thread.turns)]
    return {found.rstrip(".,;:!?)") for text in texts for found in _ADDRESS.findall(text) if not sheet_at(found)}


async def offer_for(turn: Turn, text: str) -> Offer:
    """The button for a proposed command. Raises ThreadsheetError, worded so that the model can put it right."""
    # A character that does not show could make the command differ from what people read.
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    text = re.sub(r"^`(.+)`$", r"\1", text)
    if len(text) > MAX_LENGTH:
        raise Refused(f"A command may have {MAX_LENGTH} characters.")
    if len(turn.offers) >= MAX_PROPOSALS:
        raise Refused(f"An answer may propose {MAX_PROPOSALS} commands.")
    if not (command := find_command(text)):
        if (overrule := find_overrule(text)) and not overrule.rest:
            return Offer(label="Read again", text=text, command=reading.READING, is_proposal=True)
        raise Refused(f"That is no command. The forms are: {command_forms(turn)}")
    if command.word in _NEVER:
        raise Refused("Only a person may say that.")
    try:
        after = await _check(turn, command, command.argument(text) or "")
    except StoreUnavailable:
        raise
    except ThreadsheetError as error:
        raise Refused(f"{error} (`{command.usage}` {command.summary})") from None
    label = f"Pin and {command.word}" if after else command.button or command.word.capitalize()
    if alike := sum((offer.command, offer.after) == (command.word, after) for offer in turn.offers):
        label = f"{label} ({alike + 1})"
    return Offer(label=label, text=text, command=command.word, is_proposal=True, after=after)


async def _check(turn: Turn, command: Command, argument: str) -> str:
    """Raises for a command that would fail when pressed. Returns the proposal that must run first, if there is one."""
    if ":" in command.usage and not argument:
        raise ThreadsheetError("Something must follow the colon.")
    if command.word == "forget":
        await forget.check_proposal(turn, argument)
    elif command.word == "schedule" and schedule.without_destination(argument)[1]:
        raise Refused("Only a person may send a post to another channel.")
    elif command.word == "link":
        if argument.split()[0].strip("<>") not in _addresses(turn):
            raise Refused("Offer only an address that was given in a question here.")
    elif command.word == "collect":
        await collect.collection_asked_for(turn, argument)
    elif command.word == "add":
        await collect.issue_asked_for(turn, argument)
    elif command.word == "hide":
        await hide.columns_to_hide(turn, argument)
    elif command.word == _PIN:
        await _check_pin(turn, argument)
    elif command.word in ("report", "slides") and argument:
        if unknown := (await find_pins(turn.channel, argument))[1]:
            await _after_pin(turn, unknown[0])
    elif command.word in _ON_A_PIN and not re.match(r"(?i)(report|slides)\s*:", argument):
        after, rest = _proposed_pin(turn, argument) or ("", await _after_pin(turn, argument))
        if command.word == "schedule":
            await asyncio.to_thread(read_timetable, without_commentary(rest)[0], turn.settings.timezone.key)
        elif command.word == "alert":
            read_line(rest)
        return after
    return ""


async def _check_pin(turn: Turn, name: str) -> None:
    if not 0 < len(tidy_name(name)) <= MAX_NAME:
        raise ThreadsheetError(f"A name has up to {MAX_NAME} characters.")
    if not any(map(is_own_code, [*turn.thread.steps, *turn.steps])):
        raise ThreadsheetError("There is no answer to pin yet. Compute it first.")
    if old := await pin_records(turn.channel).get(key_of(name)):
        raise Refused(f"That pin exists, for {clip(old.question, 200)!r}. Use it, or choose another name.")


async def _after_pin(turn: Turn, argument: str) -> str:
    try:
        return (await find_pin(turn.channel, argument))[1]
    except StoreUnavailable:
        raise
    except ThreadsheetError:
        names = first_few(sorted(pin.name for pin in (await pin_records(turn.channel).all()).values()), 30)
        raise Refused(f"Start with a pin's name, or propose `pin: NAME` first. The pins: {names or 'none'}.") from None


def _proposed_pin(turn: Turn, argument: str) -> tuple[str, str] | None:
    """This answer's proposal of the pin that the argument starts with, and the rest of the argument."""
    words = argument.split()
    for offer in reversed(turn.offers):
        name = offer.text.partition(":")[2]
        length = len(name.split())
        if offer.command == _PIN and key_of(" ".join(words[:length])) == key_of(name):
            return offer.text, " ".join(words[length:])
    return None


async def run_command(turn: Turn, command: Command, text: str) -> Answer:
    """Runs the command. A proposal means the thread as it was when it was made, whatever has been asked since."""
    offer, then = _as_proposed(turn, text)
    if offer and command.word == _PIN:
        return await command.run(then, command.argument(text) or "")
    name = offer.after.partition(":")[2].strip() if offer else ""
    if not name or await pin_records(turn.channel).get(key_of(name)):
        return await command.run(turn, command.argument(text) or "")
    pinned = await pin_answer(then, name, with_advice=False)
    turn.changes.extend(pinned.changes)
    turn.notices.extend(pinned.notices)
    answer = await command.run(turn, command.argument(text) or "")
    return answer.model_copy(update={"text": f"{pinned.text}\n\n{answer.text}"})


def _as_proposed(turn: Turn, text: str) -> tuple[Offer | None, Turn]:
    """The proposal that these words take up, and the turn with the thread cut after it."""
    turns = turn.thread.turns
    for index, past in reversed(list(enumerate(turns))):
        if past.question.text == text and past.answer.status == "answered":
            break
        if offer := next((one for one in past.answer.offers if one.is_proposal and one.text == text), None):
            return offer, replace(turn, thread=replace(turn.thread, turns=turns[: index + 1]))
    return None, turn
