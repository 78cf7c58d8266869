"""What Slack messages are built from."""

from dataclasses import dataclass
from typing import Any

Block = dict[str, Any]

MAX_TEXT = 3000
"""Characters in a message's `text`. Slack fails near 4,000, and sometimes lower."""


@dataclass(frozen=True)
class Piece:
    """One block, and the same as mrkdwn: for notifications, screen readers and a Slack that refuses the block."""

    block: Block
    text: str
