"""Decides what a message is: its route from its words alone, and then its request where it was asked."""

from dataclasses import dataclass, replace

from bot.channel.channel import Channel
from bot.channel.thread import Thread
from bot.commands.catalog import HELP, find_command
from bot.commands.command import Command
from bot.commands.private import PRIVATE, without_request
from bot.commands.reading import READING
from bot.messages import Question, Route
from bot.settings import Settings
from bot.sources.links.addresses import split_sheets, without_logins
from bot.tables.overrules import Overrule, find_overrule
from bot.tables.pasted import split_pasted
from bot.text.greetings import asks_for_help


def routed(question: Question) -> Question:
    """The question with its route. One that has a route keeps it."""
    if question.route != Route():
        return question
    # A schedule's words are its command, whatever its pin is called.
    route = _route(question.text, find_command(question.text)) if question.is_scheduled else route_of(question.text)
    return question.model_copy(update={"route": route})


def route_of(text: str) -> Route:
    words, pasted = split_pasted(text)
    words = without_logins(words if pasted else text)
    command = find_command(words)
    words, sheets = split_sheets(words) if not command or command.takes_files else (words, [])
    data = {"pasted": tuple(pasted), "sheets": tuple(sheets)}
    if (rest := without_request(words, command)) is not None:
        # A command would change what the whole channel has.
        route = _route(rest, None) if rest and not find_command(rest) else _route(f"{PRIVATE.word}:", PRIVATE)
        return route.model_copy(update={**data, "is_private": True})
    command = find_command(words) if sheets else command
    is_instruction = bool(command or find_overrule(words, has_data=bool(pasted or sheets)))
    return _route(words, command).model_copy(update={**data, "is_instruction": is_instruction})


def _route(text: str, command: Command | None) -> Route:
    if not command:
        return Route(text=text)
    return Route(text=text, command=command.word, takes_files=command.takes_files, is_instruction=True)


@dataclass(frozen=True)
class Request:
    """What a turn does about its message."""

    text: str
    """The question or the command, without any overrule."""
    has_data: bool
    command: Command | None = None
    overrule: Overrule | None = None
    """How it says that a file should be read: the one that it brings, or else the thread's."""
    refusal: str = ""
    """Why its words are not read."""

    @property
    def is_question(self) -> bool:
        return bool(self.text) and not self.command

    @property
    def is_command(self) -> bool:
        """A message with neither words nor data asks for help."""
        return bool(self.command) or not (self.text or self.has_data)

    @property
    def is_remembered(self) -> bool:
        return not self.command or self.command.is_remembered

    @property
    def action(self) -> str:
        """Its name in the audit record."""
        if self.text:
            return self.command.word if self.command else "question"
        return "upload" if self.has_data else READING if self.overrule else HELP.word

    def put_in(self, question: Question) -> Question:
        """The question as its turn sees it. A private answer is not stored, so it can have no buttons."""
        route = Route(is_private=question.route.is_private) if self.refusal else question.route
        can_press = question.can_press and not question.is_private
        return question.model_copy(update={"text": self.text, "route": route, "can_press": can_press})


async def request_in(question: Question, channel: Channel, thread: Thread, settings: Settings) -> Request:
    """Settles what the route leaves open, since it depends on the message's files, its thread or its channel."""
    if len(question.text) > settings.max_message_chars:
        return Request("", bool(question.files), refusal=_too_long(question.text, settings))
    request = request_of(question, follows_export=any(past.answer.files for past in thread.turns[-1:]))
    command = None if question.is_scheduled else request.command
    if command and command.is_meant and not await command.is_meant(channel, command.argument(request.text) or ""):
        # Such as "report: sales by region", where the channel has no pin of that name.
        request = replace(request, command=None)
    if request.is_question and not settings.has_model and asks_for_help(request.text):
        return replace(request, text="")
    return request


def request_of(question: Question, *, follows_export: bool = False) -> Request:
    """Takes any overrule out of a routed question. `follows_export` says that the thread's last answer had a file."""
    route, has_data = question.route, question.has_data
    may_overrule = has_data or not route.command
    overrule = find_overrule(route.text, has_data=has_data, follows_export=follows_export) if may_overrule else None
    if not overrule:
        return Request(route.text, has_data, find_command(route.text) if route.command else None)
    if route.is_private:
        # Another reading of a file would change what the whole channel has.
        return Request(f"{PRIVATE.word}:", has_data, PRIVATE)
    return Request(overrule.rest, has_data, find_command(overrule.rest), overrule)


def _too_long(text: str, settings: Settings) -> str:
    return (
        f"That message has {len(text):,} characters, and I read at most {settings.max_message_chars:,} "
        "(THREADSHEET_MAX_MESSAGE_CHARS). Ask in fewer words, and upload any data as a file."
    )
