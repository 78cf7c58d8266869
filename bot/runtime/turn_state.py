"""A turn in progress: what its commands, tools and middleware work with, and what they have done so far."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from bot.channel.channel import Channel
from bot.channel.scope import Scope, keep, scope_of
from bot.channel.thread import Thread, cells_of
from bot.messages import Cell, Question, Replies, Step, Usage
from bot.runtime.services import Services
from bot.settings import Settings
from bot.tables.table import Table


@dataclass
class Turn:
    question: Question
    services: Services
    channel: Channel
    thread: Thread
    replies: Replies
    scope: Scope = field(default_factory=dict)
    uploads: list[Table] = field(default_factory=list)
    """The tables that came into the thread in this turn."""
    steps: list[Step] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """As `Answer.changes`, for a tool to add to."""
    usage: Usage = field(default_factory=Usage)
    started: float = field(default_factory=time.perf_counter)
    is_command: bool = False
    is_remembered: bool = True
    """False for a turn that must leave nothing behind, such as one that wipes the thread."""

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def today(self) -> date:
        return self.settings.day_of(self.question.asked_at)

    @property
    def now(self) -> float:
        """For what lies ahead. A question may have waited in the inbox, or come from a clock that is ahead of ours."""
        return max(time.time(), self.question.asked_at)

    @property
    def cells(self) -> list[Cell]:
        return cells_of([*self.thread.steps, *self.steps])

    @property
    def kept(self) -> dict[str, str]:
        used = [name for cell in self.cells for name in cell.tables]
        return dict(self.thread.kept) | keep(self.scope, [*used, *(table.name for table in self.uploads)])

    async def take_in(self, uploads: Sequence[Table]) -> None:
        """Makes these stored tables the thread's own, and looks at the channel's others anew."""
        self.uploads += uploads
        self.scope = scope_of(await self.channel.tables(), self.thread.kept, self.cells, self.uploads)

    def add_step(self, step: Step) -> None:
        self.steps.append(step)
        self.replies.show_step(step)

    def add_usage(self, input_tokens: int, output_tokens: int) -> None:
        self.usage = Usage(
            input_tokens=self.usage.input_tokens + input_tokens, output_tokens=self.usage.output_tokens + output_tokens
        )
