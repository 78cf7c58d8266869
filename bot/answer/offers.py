"""The buttons that lead to pins: under an answer, and on an upload's card."""

import re
from collections.abc import Sequence

from bot.channel.channel import Channel
from bot.channel.scope import Versions
from bot.messages import Answer, Offer
from bot.pins.definitions import pins_in_good_standing
from bot.pins.fit import resembles
from bot.pins.matching import DoesNotFit, choose_tables, exports_read
from bot.pins.offering import run_on
from bot.pins.pin import MAX_NAME, Pin, is_own_code, tidy_name
from bot.retrieval.words import words
from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text.shortening import clip

MAX_OFFERS = 3
_WORDS_IN_NAME, _SHORT_NAME = 4, 32
_ALIKE = 0.75
_FILLERS = frozenset(
    """a an the what whats which is are was were our my we me us of for in by per each please show give tell can could
    you do does did have has""".split()  # noqa: SIM905
)


async def offers_under(answer: Answer, turn: Turn) -> tuple[Offer, ...]:
    """What the model proposed, the answer's own, and a pin: one that asks the same, or else a new one."""
    proposed = turn.offers if answer.status == "answered" else []
    if any(offer.command == "pin" for offer in proposed):
        return *proposed, *answer.offers
    is_asked = turn.question.text and not (turn.is_command or proposed) and answer.status in ("answered", "refused")
    pin = (await _matching_pin(turn) if is_asked else None) or _pin_offer(turn, answer)
    return *proposed, *answer.offers, *([pin] if pin else [])


async def _matching_pin(turn: Turn) -> Offer | None:
    """A pin whose name the question has, or whose own question has nearly the same words."""
    asked = _telling_words(turn.question.text)

    def likeness(pin: Pin) -> float:
        own, name = _telling_words(pin.question), _telling_words(pin.name)
        is_named = name == asked or (len(name) > 1 and name <= asked)
        return max(len(own & asked) / len(own | asked), _ALIKE if is_named else 0)

    pins = await pins_in_good_standing(turn.channel) if asked else []
    if not pins or likeness(pin := max(pins, key=likeness)) < _ALIKE:
        return None
    by = f" (pinned by {clip(pin.author_name, 20)})" if pin.author_name else ""
    return Offer(label=f"Run {clip(pin.name, 38 if by else MAX_NAME)}{by}", text=f"run: {pin.name}", command="run")


def _telling_words(text: str) -> set[str]:
    return {word.removesuffix("s") or word for word in words(text[:1000]) if word not in _FILLERS}


def _pin_offer(turn: Turn, answer: Answer) -> Offer | None:
    """Its text names the answer by its number in the thread, so it still means this one after later turns."""
    ran_code = any(map(is_own_code, turn.steps))
    if answer.status != "answered" or turn.is_command or not ran_code or not any(cell.tables for cell in turn.cells):
        return None
    said = re.sub(r"[,;:?!]", " ", tidy_name(turn.question.text[:200])).split()
    while said[1:] and said[0].casefold().replace("'", "").replace("’", "") in _FILLERS | {"how", "many", "much"}:
        del said[0]
    said = said[:_WORDS_IN_NAME]
    while said[1:] and said[-1].casefold() in _FILLERS | {"and", "with", "on", "at", "to", "from"}:
        del said[-1]
    name = " ".join(said)[:_SHORT_NAME]
    return Offer(
        label="Pin", text=f"pin: {tidy_name(name) or 'answer'} (answer {turn.thread.next_number})", command="pin"
    )


async def run_offers(channel: Channel, uploads: Sequence[Table]) -> list[Offer]:
    """The newest pins that would run on these uploads. Each button names them, in case others follow."""
    pins = await pins_in_good_standing(channel)
    stored = await channel.tables.current() if pins else Versions()
    offers = []
    for pin in sorted(pins, key=lambda pin: (-pin.pinned_on.toordinal(), pin.key)):
        try:
            chosen = choose_tables(pin, stored, uploads).tables
        except DoesNotFit:
            continue
        new = [(one, table) for one, table in zip(pin.inputs, chosen, strict=True) if table in uploads]
        if new and all(
            not (one.feed and one.feed != table.feed) and not one.is_saved and (one.needs or resembles(one, table))
            for one, table in new
        ):
            offers.append(run_on(pin, new[-1][1], f"Run {pin.name}"))
        elif not new and any(table.export in exports_read(pin, stored) for table in uploads):
            offers.append(Offer(label=f"Run {pin.name}", text=f"run: {pin.name}", command="run"))
    return offers[:MAX_OFFERS]
