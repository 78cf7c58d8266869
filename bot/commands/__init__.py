"""Chat commands. They work on every face and call no model. Each module here lists its own in `COMMANDS`."""

import importlib
import pkgutil
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache

from bot.context import Turn
from bot.messages import Answer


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


@cache
def all_commands() -> tuple[Command, ...]:
    modules = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return tuple(command for module in modules for command in getattr(module, "COMMANDS", ()))


def find_command(text: str) -> Callable[[Turn], Awaitable[Answer]] | None:
    for command in sorted(all_commands(), key=lambda command: command.matches is not None):
        if (argument := command.argument(text)) is not None:
            return lambda turn: command.run(turn, argument)
    return None
