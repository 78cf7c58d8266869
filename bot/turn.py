"""One message from start to finish: route it, take in its data, answer it, and store the turn."""

import asyncio
import logging
from collections.abc import Awaitable, Coroutine
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from bot.answer.cards import describe_uploads
from bot.answer.completing import complete, cut_short, with_record
from bot.channel.channel import Channel
from bot.channel.fence import Overtaken
from bot.channel.storing import note_loose_files, store_turn
from bot.channel.tables import TableReplaced
from bot.channel.thread import PastTurn, Thread
from bot.commands.catalog import HELP, find_command
from bot.commands.command import Command
from bot.commands.links import freshen_links
from bot.commands.private import PRIVATE, without_request
from bot.commands.proposals import command_forms, offer_for, run_command
from bot.commands.reading import READING, read_as_told
from bot.errors import NoJail, Refused, Stopped, StoreUnavailable, ThreadsheetError
from bot.messages import Answer, Question, Replies
from bot.runtime.discussion import take_in_discussion
from bot.runtime.fencing import Fenced, behind_fence
from bot.runtime.hiding import LOST_TURNS
from bot.runtime.loading import load
from bot.runtime.services import Services
from bot.runtime.turn_state import Turn
from bot.settings import Settings
from bot.sources.links.addresses import split_sheets, without_logins
from bot.sources.pictures import Allowance
from bot.sources.uploads import read_uploads, unopened_links
from bot.tables.choices import NO_CHOICES
from bot.tables.overrules import Overrule, find_overrule
from bot.tables.pasted import split_pasted
from bot.text import markdown
from bot.text.greetings import asks_for_help
from bot.text.surrogates import well_formed

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Route:
    """What a message asks for."""

    text: str
    """Its words, without pasted tables, Google Sheets and any overrule."""
    pasted: tuple[str, ...]
    sheets: tuple[str, ...]
    """The addresses of the Google Sheets in it."""
    has_data: bool
    overrule: Overrule | None
    """How it says that a file should be read: the one that it brings, or else the thread's."""
    command: Command | None
    is_private: bool = False
    """It asks for an answer to its author alone. Those words are not in `text`."""

    @property
    def is_question(self) -> bool:
        return bool(self.text) and not self.command

    @property
    def is_instruction(self) -> bool:
        """It has words that only the bot can be meant by."""
        return bool(self.command or self.overrule)

    @property
    def takes_files(self) -> bool:
        """It would work on a file that it points at: one in the post that it replies to, or earlier in its thread."""
        return not self.command or self.command.takes_files

    @property
    def action(self) -> str:
        """Its name in the audit record."""
        if self.text:
            return self.command.word if self.command else "question"
        return "upload" if self.has_data else READING if self.overrule else HELP.word

    async def in_channel(self, channel: Channel) -> "Route":
        """Makes a question of "report: sales by region" where the channel has no such pin."""
        is_meant = self.command and self.command.is_meant
        if self.command and is_meant and not await is_meant(channel, self.command.argument(self.text) or ""):
            return replace(self, command=None)
        return self


def route_of(text: str, *, has_files: bool = False, follows_export: bool = False) -> Route:
    """The one place that decides what a message is. `follows_export` says that the last answer had a file."""
    words, pasted = split_pasted(text)
    has_data = has_files or bool(pasted)
    words = without_logins(words if has_data else text)
    command = find_command(words)
    words, sheets = split_sheets(words) if not command or command.takes_files else (words, [])
    has_data = has_data or bool(sheets)
    if (rest := without_request(words, command)) is not None:
        # A command, or a way to read a file, would change what the whole channel has.
        is_asked = rest and not (find_command(rest) or find_overrule(rest, has_data=has_data))
        asked, command = (rest, None) if is_asked else (f"{PRIVATE.word}:", PRIVATE)
        return Route(asked, tuple(pasted), tuple(sheets), has_data, None, command, is_private=True)
    may_overrule = has_data or not find_command(words)
    overrule = find_overrule(words, has_data=has_data, follows_export=follows_export) if may_overrule else None
    words = overrule.rest if overrule else words
    return Route(words, tuple(pasted), tuple(sheets), has_data, overrule, find_command(words))


def is_private(question: Question) -> bool:
    """Whether its answer must go to its author alone. A direct message is private already."""
    return not question.is_direct and route_of(question.text, has_files=bool(question.files)).is_private


async def take_turn(
    question: Question,
    services: Services,
    replies: Replies,
    stop: asyncio.Event | None = None,
    *,
    no_model_because: str | None = None,
) -> Answer:
    """Stores the answer and returns it; the caller delivers it. Taking a turn again returns the stored answer.

    Every fault becomes an answer except StoreUnavailable, after which the question can be tried again.
    `no_model_because` refuses a question that needs the model, in those words.
    If something that the turn has is removed or hidden meanwhile, nothing is stored and the answer says so.
    A private answer is not stored, and the caller discards its files once it is delivered.
    """
    return await behind_fence(services, question, partial(_take_turn, question, replies, stop, no_model_because))


async def _take_turn(
    question: Question, replies: Replies, stop: asyncio.Event | None, no_model_because: str | None, fenced: Fenced
) -> Answer:
    services = fenced.services
    channel = services.channel(question.place.channel_key)
    thread = await Thread.load(channel, question.place)
    for past in thread.turns:
        if past.question.id == question.id:
            return past.answer

    too_long = _length_refusal(question.text, services.settings)
    follows_export = any(past.answer.files for past in thread.turns[-1:])
    route = route_of("" if too_long else question.text, has_files=bool(question.files), follows_export=follows_export)
    route = route if question.is_scheduled else await route.in_channel(channel)
    if route.is_question and not services.settings.has_model and asks_for_help(route.text):
        route = replace(route, text="")
    is_command = bool(route.command) or not (route.text or route.has_data)
    is_remembered, privately = not route.command or route.command.is_remembered, is_private(question)
    asked = question.model_copy(update={"text": route.text, "can_press": question.can_press and not privately})
    turn = Turn(asked, services, channel, thread, replies, is_command, privately)
    fenced.watch(turn, only_removes=not is_remembered)
    if route.is_question and thread.has_lost_answers:
        turn.notices.append(LOST_TURNS)
    refusals: list[str] = []

    async def respond() -> Answer:
        opening = await _take_in_data(turn, route, refusals, no_model_because)
        if too_long:
            raise Refused(too_long)
        async with turn.clock.running(services.settings.turn_seconds):
            return await _respond(turn, route, opening, no_model_because)

    answer = await _answer_of(turn, _until_stopped(respond(), stop))
    await note_loose_files(channel, question.turn_id, answer)
    if privately:
        await turn.require_current()
        services.sandboxes.discard(thread.key)
        return answer.model_copy(update={"offers": ()})
    if is_remembered and not answer.is_silent:
        # Pasted cells are kept as a table, and nowhere else.
        files = tuple(file.model_copy(update={"text": ""}) for file in question.files)
        past = PastTurn(
            number=thread.next_number,
            question=turn.question.model_copy(update={"files": files, "about": None}),
            answer=answer,
            kept=turn.kept,
            is_command=is_command,
            refusals=tuple(refusals),
        )
        await store_turn(channel, well_formed(past), [*turn.scope.values(), *turn.uploads])
    return answer


def _length_refusal(text: str, settings: Settings) -> str | None:
    if len(text) <= settings.max_message_chars:
        return None
    return (
        f"That message has {len(text):,} characters, and I read at most {settings.max_message_chars:,} "
        "(THREADSHEET_MAX_MESSAGE_CHARS). Ask in fewer words, and upload any data as a file."
    )


async def _answer_of(turn: Turn, responding: Awaitable[Answer]) -> Answer:
    """The complete answer, whatever goes wrong other than an outage of the store."""
    try:
        try:
            answer = await responding
        except (StoreUnavailable, Overtaken):
            raise
        except ThreadsheetError as error:
            answer = await asyncio.to_thread(cut_short, error, turn)
        return well_formed(await complete(well_formed(answer), turn))
    except (StoreUnavailable, Overtaken):
        raise
    except Exception:
        log.exception("A turn failed")
        text = "Something went wrong on my side. The bot's log has the details."
        return well_formed(with_record(Answer(status="failed", text=text), turn))


async def _take_in_data(turn: Turn, route: Route, refusals: list[str], no_model_because: str | None) -> str:
    """Reads the message's files, adding to `refusals`, or rereads one as told. Returns what to say first."""
    said = route.overrule.choices if route.overrule and route.has_data else NO_CHOICES
    allowance = Allowance(turn.add_usage, no_model_because)
    uploads, guides, unread = await read_uploads(
        turn.services, turn.channel, turn.question, turn.replies, route.pasted, route.sheets, said, allowance
    )
    refusals += unread
    turn.changes.extend(f"added guide {guide.name}" for guide in guides if guide.is_new)
    kept = " ".join(guide.notice for guide in guides)
    if unread and not uploads:
        # An older table must not answer in their place.
        raise ThreadsheetError("\n\n".join([*unread, markdown.escape(kept)]).strip())
    turn.notices.extend(unread)
    if route.is_question and not uploads:
        earlier = [f"An earlier file in this thread is not in this answer. {one}" for one in turn.thread.open_refusals]
        turn.notices.extend([*turn.question.caveats, *unopened_links(route.text), *earlier])
    await turn.take_in(uploads)
    return await read_as_told(turn, route.overrule) if route.overrule and not route.has_data else kept


async def _respond(turn: Turn, route: Route, opening: str, no_model_because: str | None) -> Answer:
    """Starts again if a table turns out to be damaged and its rebuilt data is a new version."""
    while True:
        try:
            if (turn.uploads or opening) and not route.text:
                return await describe_uploads(turn, opening)
            turn.notices.append(opening)
            if route.is_question:
                return await _answer_question(turn, no_model_because)
            return await run_command(turn, route.command or HELP, route.text)
        except TableReplaced as replaced:
            if str(replaced) in turn.notices:
                raise
            turn.notices.append(str(replaced))
            turn.changes.append(f"added table {replaced.new.key}")
            turn.scope.update({name: replaced.new for name, one in turn.scope.items() if one.id == replaced.old.id})


async def _answer_question(turn: Turn, no_model_because: str | None) -> Answer:
    settings = turn.settings
    if settings.has_model and no_model_because:
        raise Refused(no_model_because)
    # The imports below take a second, which a command or an upload should not have to pay.
    await prepare_for_questions(turn.services)
    await freshen_links(turn)
    if settings.has_model:
        await take_in_discussion(turn)
        # Taking in its data may have hidden a column that the thread has quoted.
        await turn.require_current()
    if settings.guard_model:
        from bot.agent.guard import screen

        await screen(turn, settings.guard_model)
    if settings.has_model and await turn.services.sandboxes.can_run_model_code():
        from bot.agent.loop import answer_by_model
        from bot.agent.tools.propose import Proposals

        return await answer_by_model(turn, Proposals(command_forms(turn), offer_for))
    if settings.has_model:
        turn.notices.append(f"The language model was not used. {NoJail()}")
    await load("bot.planner.answering")
    from bot.planner.answering import answer_by_rule

    return await answer_by_rule(turn)


async def prepare_for_questions(services: Services) -> None:
    """Imports whichever answers questions, the agent or the planner, off the event loop."""
    settings = services.settings
    clients = ["bot.models.chat_client", "openai.resources.chat"] if settings.has_endpoint else []
    await load("bot.agent.loop" if settings.has_model else "bot.planner.answering", *clients)
    await services.models.load()


async def _until_stopped(responding: Coroutine[Any, Any, Answer], stop: asyncio.Event | None) -> Answer:
    stop = stop or asyncio.Event()
    work, stopping = asyncio.create_task(responding), asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([work, stopping], return_when=asyncio.FIRST_COMPLETED)
    finally:
        work.cancel()
        stopping.cancel()
        await asyncio.wait([work])
    if work.cancelled():
        raise Stopped("Stopped, as asked.")
    return work.result()
