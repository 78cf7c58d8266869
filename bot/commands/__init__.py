"""Chat commands. They work on every face and call no model. Each module here lists its own in `COMMANDS`."""

import importlib
import pkgutil
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from types import ModuleType

from bot.channel.channel import Channel
from bot.messages import Answer
from bot.runtime.turn_state import Turn


@dataclass(frozen=True)
class Command:
    usage: str
    """As `help` shows it: a whole message (`tables`), or a word, a colon and a placeholder (`teach: NOTE`)."""
    summary: str
    run: Callable[[Turn, str], Awaitable[Answer]]
    """Gets the turn and the text after the colon."""
    matches: Callable[[str], bool] | None = None
    """For a command that is a plain sentence. `run` then gets the whole message."""

    def argument(self, text: str) -> str | None:
        """None if the text is not this command: "forget the outliers" is a question."""
        if self.matches:
            return text if self.matches(text) else None
        word, colon, _ = self.usage.partition(":")
        found = re.fullmatch(word + (r"\s*:(.*)" if colon else r"[.!?]?()"), text.strip(), re.IGNORECASE | re.DOTALL)
        return found[1].strip() if found else None


@dataclass(frozen=True)
class Item:
    """Something that `forget: KIND NAME` can remove. A module lists its own in `async def items(channel)`."""

    kind: str
    name: str
    author: str
    """The id of the one person, admins apart, who may remove it."""
    remove: Callable[[], Awaitable[None]]
    aliases: tuple[str, ...] = ()
    """Other ways to name it, such as a note's text."""
    part_of: str = ""
    """The kind of the item of the same name that takes this one with it."""


@cache
def _modules() -> list[ModuleType]:
    return [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]


def all_commands() -> list[Command]:
    return [command for module in _modules() for command in getattr(module, "COMMANDS", ())]


async def all_items(channel: Channel) -> list[Item]:
    return [item for module in _modules() if hasattr(module, "items") for item in await module.items(channel)]


def find_command(text: str) -> Callable[[Turn], Awaitable[Answer]] | None:
    for command in sorted(all_commands(), key=lambda command: command.matches is not None):
        if (argument := command.argument(text)) is not None:
            return lambda turn: command.run(turn, argument)
    return None
