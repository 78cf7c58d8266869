"""What a chat command is, and what `forget:` can remove."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property

from bot.channel.channel import Channel
from bot.messages import Answer
from bot.runtime.turn_state import Turn
from bot.tables.table import Table


@dataclass(frozen=True)
class Command:
    usage: str
    """As `help` shows it: a whole message (`tables`), or a word, a colon and a placeholder (`teach: NOTE`)."""
    summary: str
    run: Callable[[Turn, str], Awaitable[Answer]]
    """Gets the turn and the text after the colon."""
    is_remembered: bool = True
    """False if its turn must not be stored in the thread."""
    takes_files: bool = False
    """It works on a file that its message points at, as a question does."""
    is_meant: Callable[[Channel, str], Awaitable[bool]] | None = None
    """For a command whose word may also open a question: whether the text after the colon makes it the command."""
    form: str = ".*"
    """A pattern for the text after the colon. With any other text the message is a question."""
    button: str = ""
    """The label of a button that runs it, where its word would not do."""

    @cached_property
    def word(self) -> str:
        return self.usage.partition(":")[0]

    def argument(self, text: str) -> str | None:
        """The text after the colon, or None if this is not the command: "forget the outliers" is a question."""
        found = self._pattern.fullmatch(text.strip())
        return found[1].strip() if found else None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        rest = rf"\s*:({self.form})" if ":" in self.usage else r"[.!?]?()"
        return re.compile(self.word + rest, re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Item:
    """Something that `forget: KIND NAME` can remove."""

    kind: str
    name: str
    author: str
    """The id of the one person, admins apart, who may remove it."""
    remove: Callable[[], Awaitable[None]] | Table
    """How to remove it, or the table version that it is. Those are removed together, in one pass over the channel."""
    aliases: tuple[str, ...] = ()
    """Other ways to name it, such as a note's text."""
    part_of: str = ""
    """The kind of the item of the same name that takes this one with it."""
    is_everywhere: bool = False
    """It belongs to the workspace, so only the workspace's admins may remove it, and it outlasts any channel."""
    text: str = ""
    """What the model is told of it. The answers that quote this go with it."""
