"""A turn in progress: what its commands, tools and middleware work with, and what they have done so far."""

import json
import re
import secrets
import time
import uuid
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from typing import Any

from bot.channel.channel import Channel
from bot.channel.guides import guides_for
from bot.channel.scope import Scope, keep, named_tables, scope_of
from bot.channel.thread import Thread, cells_of
from bot.channel.unread import UnreadFile
from bot.code.file_names import files_named, may_open_files
from bot.faces import Replies
from bot.messages import Cell, Offer, Question, Remark, Step, Usage
from bot.notices.notice import Notice
from bot.runtime.cells import step_of
from bot.runtime.clock import Clock
from bot.runtime.saved_files import with_finished_files
from bot.runtime.services import Services
from bot.sandbox.sandbox import Hints
from bot.settings import Settings
from bot.tables.measures import Column
from bot.tables.table import Table

_UPLOADS_OFFERED = 10
_VERSION = re.compile(r"\b((\w{1,99})_v(\d{1,9}))\b")
_FIT_FOR_A_PATH = re.compile(r"[^/\0.][^/\0]*")
"""A file's name becomes a path in the sandbox's folder."""


@dataclass(frozen=True)
class Turn:
    question: Question
    """Without the pasted tables and the overrule that its message may have had."""
    services: Services
    channel: Channel
    thread: Thread
    replies: Replies
    action: str
    """Its name in the audit record."""
    is_command: bool = False
    no_model_because: str | None = None
    """Refuses anything that needs the model, in those words."""
    is_commentary: bool = False
    """The model only comments on a run, so it gets the run's tables and no tool that reaches beyond them."""
    scope: Scope = field(default_factory=dict)
    uploads: list[Table] = field(default_factory=list)
    """The tables that came into the thread in this turn."""
    swapped: dict[str, Table] = field(default_factory=dict)
    """By the id of a damaged table, the sound version that stands for it."""
    fetched: Scope = field(default_factory=dict)
    """The variables that this turn gave freshly fetched tables. Unlike an upload, none becomes `df` by that."""
    stale: dict[str, str] = field(default_factory=dict)
    """For each feed that could not be fetched again in this turn, the reason, for an answer that rests on it."""
    quoted: set[str] = field(default_factory=set)
    """The tables of a pin's last run, if this turn's run names rows that only they had."""
    steps: list[Step] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    refusals: list[Notice] = field(default_factory=list)
    """Why each of the message's files that could not be read was refused."""
    unread: list[UnreadFile] = field(default_factory=list)
    """The files that had come to the channel and were not its tables, when the turn last looked."""
    changes: list[str] = field(default_factory=list)
    """As `Answer.changes`, for a tool to add to."""
    offers: list[Offer] = field(default_factory=list)
    """What the model has proposed."""
    discussion: list[Remark] = field(default_factory=list)
    """What people said around the question. The model sees it, and it is never stored."""
    guides: list[str] = field(default_factory=list)
    """The names of the guides that the model was given."""
    told: list[str] = field(default_factory=list)
    """The texts of the notes and guides that the model was given."""
    spent: list[Usage] = field(default_factory=list)
    """The tokens of each call to a model."""
    started: float = field(default_factory=time.perf_counter)
    clock: Clock = field(default_factory=Clock)

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def is_private(self) -> bool:
        """Whether its answer is for the asker alone, and so leaves nothing in the channel."""
        return self.question.is_private

    @property
    def today(self) -> date:
        return self.settings.day_of(self.question.asked_at)

    @property
    def now(self) -> float:
        """The time from which schedules and deadlines count. A question may have waited, or have a fast clock."""
        return max(time.time(), self.question.asked_at)

    @property
    def cells(self) -> list[Cell]:
        return cells_of([*self.thread.steps, *self.steps])

    @property
    def columns_read(self) -> list[Column]:
        """The columns of the tables that the thread's cells have read."""
        read = {table_id for cell in self.cells for table_id in cell.table_ids}
        return [column for table in self.scope.values() if table.id in read for column in table.columns]

    @property
    def kept(self) -> dict[str, str]:
        """The table id behind each variable that the thread holds on to after this turn."""
        used = [name for cell in self.cells for name in cell.tables]
        opened = {table_id for cell in self.cells for table_id in cell.files.values()}
        used += [name for name, table in self.scope.items() if table.id in opened] if opened else []
        return dict(self.thread.kept) | keep(
            self.scope, [*used, *self.fetched, *(table.name for table in self.uploads)]
        )

    def files_by_name(self, most: int | None = None) -> dict[str, Table]:
        """For each upload's file name, the first table of the file that it stands for here. The thread's come first.

        With `most`, only so many of the last variables are looked at.
        """
        own = {*self.thread.kept.values(), *(table.id for table in self.uploads)}
        firsts: dict[str, tuple[tuple[bool, float, int, int], int, Table]] = {}
        # From the end, where the newest are, so that a file's many older versions are passed over at a glance.
        for index, table in enumerate(islice(reversed(self.scope.values()), most)):
            origin = table.origin
            first = firsts.get(origin.file_name)
            if first and origin.at < first[2].origin.at and table.id not in own:
                continue
            rank = table.id not in own, -origin.at, table.position, -table.version
            if origin.kind in ("upload", "link") and (not first or rank <= first[0]):
                firsts[origin.file_name] = rank, -index, table
        files = {table.origin.file_name: table for _, _, table in sorted(firsts.values())}
        return {name: table for name, table in files.items() if _FIT_FOR_A_PATH.fullmatch(name)}

    async def take_in(self, uploads: Sequence[Table]) -> None:
        """Makes these stored tables the thread's own, and looks at the channel's others anew."""
        self.uploads.extend(uploads)
        tables = await self.channel.tables.current(self.thread.kept.values())
        scope = scope_of(tables, self.thread.kept, self.cells, self.uploads)
        self.scope.clear()
        self.scope.update(
            {name: self.swapped.get(table.id, table) for name, table in scope.items()} if self.swapped else scope
        )

    def hold(self, tables: Scope) -> None:
        """Gives these variables freshly fetched tables, for the rest of the thread."""
        self.fetched.update(tables)
        self.scope.update(tables)

    def swap(self, damaged: Table, sound: Table) -> None:
        """Gives the sound version to each variable that has the damaged one."""
        self.swapped[damaged.id] = sound
        self.scope.update({name: sound for name, table in self.scope.items() if table.id == damaged.id})

    async def run_cell(self, code: str, *, by_rule: bool = False) -> Step:
        """Runs code in the thread's sandbox. `by_rule` says that the planner wrote it, so that it needs no jail."""
        for variable, name, version in set(_VERSION.findall(code)):
            if self.is_commentary and all(table.name != name for table in self.scope.values()):
                continue
            if variable not in self.scope and (old := await self.channel.tables.superseded(name, int(version))):
                self.scope[variable] = old
        earlier = self.cells
        bound = {name: table_id for cell in earlier for name, table_id in cell.tables.items()}
        # A function from an earlier cell may use a table that this one does not name.
        renewed = {
            name: self.scope[name].id for name in bound if name in self.scope and self.scope[name].id != bound[name]
        }
        copied = {name: table_id for cell in earlier for name, table_id in cell.files.items()}
        # A cell that opens no file needs only a few names, for a hint.
        opens_file = copied or files_named(code, {table.origin.file_name for table in self.scope.values()})
        uploads = self.files_by_name(None if opens_file else 5 * _UPLOADS_OFFERED)
        named = named_tables(code, self.scope)
        # A collection's rows are picked by their files' names, with no file opened.
        only_picks = any(self.scope[name].is_collection for name in named) and not may_open_files(code)
        files = [
            *([] if only_picks else files_named(code, uploads)),
            *(name for name in copied if name in uploads and uploads[name].id != copied[name]),
        ]
        origins = [self.scope[name].origin for name in named]
        cell = Cell(
            id=uuid.uuid4().hex,
            code=code,
            tables=renewed | named,
            queries=tuple(origin.query.sql for origin in origins if origin.kind == "query"),
            files={name: uploads[name].id for name in files},
            today=self.today,
            seed=earlier[0].seed if earlier else secrets.randbits(32),
            by_rule=by_rule,
        )
        hints = Hints(
            self.question.text, list(uploads)[:_UPLOADS_OFFERED], await guides_for(self.channel, [*earlier, cell])
        )
        run, rebuild = await self.services.sandboxes.run(self.thread.key, earlier, cell, self.channel.tables, hints)
        run = run and await with_finished_files(run, [*earlier, cell], self.services, self.channel)
        return await step_of(cell, run, self.channel.files, rebuild)

    async def take_step(self, tool: str, arguments: dict[str, Any], reason: str, work: Awaitable[Step]) -> Step:
        """Shows the progress of one use of a tool, and adds its outcome to the turn."""
        started, values = time.perf_counter(), list(arguments.values())
        self.replies.show_progress(reason or "Working")
        text = (
            values[0] if len(values) == 1 and isinstance(values[0], str) else json.dumps(arguments, ensure_ascii=False)
        )
        step = await work
        await self.require_current()
        about = {"tool": tool, "arguments": arguments, "input": step.query or text, "reason": reason}
        self.add_step(step.model_copy(update=about | {"seconds": time.perf_counter() - started}))
        return self.steps[-1]

    async def require_current(self) -> None:
        """Raises Overtaken if something that the turn has was removed meanwhile. Its store is a fence."""
        await self.channel.store.commit([])

    def add_step(self, step: Step) -> None:
        self.steps.append(step)
        if step.kind != "proposal":
            self.replies.show_step(step)

    def add_usage(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> None:
        self.spent.append(Usage(input_tokens=input_tokens, output_tokens=output_tokens, cached_tokens=cached_tokens))

    @property
    def usage(self) -> Usage:
        return Usage(**{name: sum(getattr(call, name) for call in self.spent) for name in Usage.model_fields})
