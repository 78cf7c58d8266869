"""`pin:` keeps an answer's code, and `pins` lists what is kept."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count

from bot.channel.channel import Channel
from bot.channel.feedback import disliked_pins
from bot.channel.fence import turn_mark
from bot.channel.thread import PastTurn
from bot.code.ageing import typed_dates, uses_today
from bot.code.queries import texts_in
from bot.commands.command import Command, Item
from bot.errors import Refused, ThreadsheetError
from bot.messages import Answer
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.alerts import Alert, alert_records, alerts_on, looking_again
from bot.pins.definitions import all_taught
from bot.pins.literals import Literal
from bot.pins.past_runs import History, history_records, past_run_of
from bot.pins.pin import (
    MAX_NAME,
    Input,
    Pin,
    commit_if_pinned,
    is_own_code,
    key_of,
    no_such_pin,
    pin_records,
    tidy_name,
)
from bot.pins.recipe import Revise, Revision, make_recipe
from bot.pins.reliance import Reliance, look_at, reliance_records
from bot.pins.schedules import removals_with_pin, schedule_records
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.sources.fetcher import Fetcher
from bot.store.interface import Entry
from bot.text import markdown
from bot.text.shortening import clip, counted, first_few

MAX_PINS = 100
_FROM_BUTTON = re.compile(r"(.*?)\(answer (\d{1,9})\)", re.DOTALL)


async def pin_answer(turn: Turn, text: str, *, with_advice: bool = True) -> Answer:
    """Pins the thread's answer. `with_advice` adds what to say next, which a press that goes on does not need."""
    button = _FROM_BUTTON.fullmatch(text)
    name = tidy_name(button[1] if button else text)
    if not 0 < len(name) <= MAX_NAME:
        raise ThreadsheetError(f"Give the pin a name of up to {MAX_NAME} characters, as in `pin: weekly revenue`.")
    answered = _answer_to_pin(turn, int(button[2]) if button else None)
    pins = await pin_records(turn.channel).all()
    if not button:
        _require_room(turn, pins, name)
    turn.replies.show_progress("Checking that the code gives the same result again")
    earlier = [past for past in turn.thread.turns if past.number <= answered.number]
    recipe = await make_recipe(turn, earlier, name, await _reviser(turn, earlier))
    pin = recipe.pin
    if button:
        # Nobody chose this name, so it must not cost anyone their pin.
        if same := next((old for old in pins.values() if (old.cells, old.inputs) == (pin.cells, pin.inputs)), None):
            return Answer(text=f"That is already pinned. Say {markdown.code(f'run: {same.name}')} to run it.")
        names = (name if number == 1 else f"{name} {number}" for number in count(1))
        pin = pin.model_copy(update={"name": next(free for free in names if key_of(free) not in pins)})
        _require_room(turn, pins, pin.name)

    records, old = pin_records(turn.channel), pins.get(pin.key)
    first_run = past_run_of(
        answered.question, turn.settings.day_of(answered.question.asked_at), recipe.shown, recipe.tables
    )
    writes = [records.entry(pin.key, pin), history_records(turn.channel).entry(pin.key, History(runs=(first_run,)))]
    found = await look_at(Fetcher(turn.services, turn.channel, turn.question), pin, recipe.tables, Reliance())
    relied = found.now.model_copy(update={"taught": await all_taught(turn.channel)})
    writes += [reliance_records(turn.channel).entry(pin.key, relied), Entry(disliked_pins(turn.channel), pin.key, None)]
    writes += [looking_again(turn.channel)] if await alerts_on(turn.channel, pin.key) else []
    # A column that is being hidden at this moment must not miss the pin.
    writes.append(turn_mark(turn.channel.key, turn.question.turn_id))
    if not await commit_if_pinned(turn.channel, pin.key, old, writes):
        raise ThreadsheetError(f"Someone changed {markdown.code(pin.name)} at the same moment. Try again.")
    return Answer(
        text=_confirmation(pin, replaced=old is not None) + (f"\n\n{_advice(pin)}" if with_advice else ""),
        notices=(*pin.cautions, *_other_tools(answered)),
        changes=(f"{'replaced' if old else 'added'} pin {pin.name}",),
    )


async def _reviser(turn: Turn, earlier: Sequence[PastTurn]) -> Revise | None:
    """A function that has the model rewrite a pin's code, or None if no model can be asked."""
    if turn.no_model_because or not turn.settings.has_model:
        return None

    async def revise(code: Mapping[str, str], values: Sequence[Literal], why: str) -> Revision:
        await load("bot.agent.thawing")
        await turn.services.models.load()
        from bot.agent.thawing import thaw

        return await thaw(turn, earlier, code, values, why)

    return revise


def _answer_to_pin(turn: Turn, number: int | None) -> PastTurn:
    turns = [past for past in turn.thread.turns if number in (None, past.number)]
    coded = [past for past in turns if past.answer.status == "answered" and any(map(is_own_code, past.answer.steps))]
    if not coded:
        raise Refused(
            "I no longer have that answer. Ask the question again, and pin the new answer."
            if number
            else "There is no answer here that ran code. Ask a question, then say `pin: NAME` in its thread."
        )
    if coded[-1].is_command:
        raise Refused("That answer came from a pin already. Ask a follow-up question, and pin its answer.")
    later = [past for past in turns if past.number > coded[-1].number and not past.is_command and past.question.text]
    if not all(any(offer.is_proposal for offer in past.answer.offers) for past in later):
        turn.notices.append(Notice(NoticeKind.EARLIER_ANSWER_PINNED))
    return coded[-1]


def _require_room(turn: Turn, pins: dict[str, Pin], name: str) -> None:
    old, author = pins.get(key_of(name)), turn.question.author
    if old and old.author != author.id and not author.is_admin:
        raise Refused(f"Only the person who pinned {markdown.code(old.name)}, or an admin, may replace it.")
    if not old and len(pins) >= MAX_PINS:
        raise Refused(f"A channel can have {MAX_PINS} pins. Remove one with `forget: pin NAME`.")


def _confirmation(pin: Pin, *, replaced: bool) -> str:
    needs = "; and ".join(dict.fromkeys(map(_needs, pin.series.values())))
    asked = f"“{markdown.escape(clip(pin.question, 200))}”"
    named = "" if key_of(pin.question) == pin.key else f" as **{markdown.escape(pin.name)}**"
    return (
        f"I pinned {asked}{named}{', in place of the earlier pin' if replaced else ''}. It needs {needs}. {_scope(pin)}"
    )


def _scope(pin: Pin) -> str:
    """Says which period and which filters the pin has."""
    codes = [*(cell.code for cell in pin.cells), *(repr(one.query.sql) for one in pin.inputs if one.query)]
    typed = [*map(typed_dates, codes), *(one.typed_dates for one in pin.inputs)]
    dates = list(dict.fromkeys(date for own in typed for date in own))
    period = [f"Its dates stay as they are: {markdown.escape(first_few(dates, 6))}."] * bool(dates)
    period += ["Its period moves with the day of each run."] * any(map(uses_today, codes))
    filters = [
        f"{markdown.code(one.column)} “{markdown.escape(str(one.value))}”" for own in pin.inputs for one in own.filters
    ]
    queried = (
        text for one in pin.inputs if one.query for text in sorted(texts_in(one.query.sql)) if text[:1].isalpha()
    )
    filters = list(dict.fromkeys([*filters, *(f"“{markdown.escape(clip(text, 40))}”" for text in queried)]))
    values = f"It goes by {first_few(filters, 8)}." if filters else "It picks no rows by name."
    return " ".join([*(period or ["It has no fixed period, and reads whatever dates the data has."]), values])


def _advice(pin: Pin) -> str:
    run, schedule = markdown.code(f"run: {pin.name}"), markdown.code(f"schedule: {pin.name} every Monday 09:00")
    return f"Say {run}{'' if all(one.feed for one in pin.inputs) else ', with a new file or without,'} or {schedule}."


def _needs(series: list[Input]) -> str:
    one, days = series[-1], series[0].days_before
    if one.query:
        return f"its query on {markdown.code(one.query.source)}, which each run sends again"
    file = markdown.escape(one.file_name + (f", sheet {one.sheet}" if one.sheet else ""))
    columns = f", with {', '.join(map(markdown.code, list(one.needs)[:20]))}" if one.needs else ""
    if one.is_saved:
        return f"the table {markdown.code(one.name)}{columns}"
    if series[1:] and not one.feed:
        older = f"the one of about {days} days before" if days else f"the {counted(len(series) - 1, 'issue')} before it"
        return f"the newest issue of {file} and {older}{columns}"
    return (
        f"the link {file}{columns}, which each run fetches again"
        if one.feed
        else f"the newest issue of {file}{columns}"
    )


def _other_tools(answered: PastTurn) -> list[Notice]:
    tools = sorted({step.tool for step in answered.answer.working if step.ok and not is_own_code(step)})
    return [Notice(NoticeKind.OTHER_TOOLS, tools)] if tools else []


async def list_pins(turn: Turn, _: str) -> Answer:
    pins = await pin_records(turn.channel).all()
    schedules = await schedule_records(turn.channel).all()
    alerts, lines = (await alert_records(turn.channel).all()).values(), []
    for key, pin in sorted(pins.items()):
        line = f"- {markdown.code(pin.name)}: “{markdown.escape(clip(pin.question, 100))}”, pinned {pin.pinned_on}."
        if schedule := schedules.get(key):
            following = schedule.timetable.show(schedule.timetable.next_after(turn.now))
            outlook = f"next on {following}" if schedule.is_posted else "but nothing posts in the terminal"
            outlook = "but it has stopped, since the channel was closed" if schedule.is_stopped else outlook
            outlook += f", and has failed {counted(schedule.failures, 'time')}" * bool(schedule.failures)
            line += f" Scheduled {markdown.escape(str(schedule.timetable))}, {outlook}."
        lines.append(" ".join([line, *(_alert_in_words(one) for one in alerts if key_of(one.pin) == key)]))
    others = [schedule for schedule in schedules.values() if schedule.is_report or schedule.to]
    lines += [f"- {markdown.code(one.name)} is scheduled {markdown.escape(str(one.timetable))}." for one in others]
    return Answer(text="\n".join(lines) or str(no_such_pin("", [])))


def _alert_in_words(alert: Alert) -> str:
    state = "cannot be checked" if alert.state.is_blind else "is crossed" if alert.state.is_crossed else "is clear"
    return (
        f"{markdown.escape(alert.author.name or alert.author.id)}'s alert {markdown.escape(str(alert.line))} {state}."
    )


async def items(channel: Channel) -> list[Item]:
    async def remove(key: str) -> None:
        own = [pin_records(channel).entry(key, None), history_records(channel).entry(key, None)]
        own += [reliance_records(channel).entry(key, None), Entry(disliked_pins(channel), key, None)]
        own += [alert_records(channel).entry(one.key, None) for one in await alerts_on(channel, key)]
        await channel.store.commit([*own, *await removals_with_pin(channel, key)])

    pins = await pin_records(channel).all()
    return [Item("pin", pin.name, pin.author, partial(remove, key)) for key, pin in pins.items()]


COMMANDS = [
    Command("pin: NAME", "keeps the code of this thread's last answer.", pin_answer),
    Command("pins", "lists this channel's pins, schedules and alerts.", list_pins),
]
