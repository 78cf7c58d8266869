"""What `threadsheet doctor` learns. Each platform has `async def checks.check(settings) -> list[Finding]`."""

from dataclasses import dataclass
from typing import Literal

from bot.errors import ThreadsheetError


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "fault"]
    """A note is worth knowing, but the bot works. A fault makes `doctor` exit with 1."""
    subject: str
    """What was checked, in a word or two: "Slack scopes"."""
    text: str
    """What was found, as plain text. Never a secret."""
    fix: str = ""
    """The next move, unless the text has it."""


def fault_from(subject: str, error: ThreadsheetError) -> Finding:
    """The error as a finding. Its first sentence is the trouble, and the rest is the next move."""
    trouble, stop, fix = str(error).partition(". ")
    return Finding("fault", subject, trouble + stop.strip(), fix)
