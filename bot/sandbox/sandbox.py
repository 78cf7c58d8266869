"""One jailed namespace, and what running a cell in it gives."""

import asyncio
import hashlib
import io
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Protocol

from pydantic import ValidationError

from bot.errors import Hidden, NoJail
from bot.messages import Cell, Number, Result
from bot.notices.notice import Notice
from bot.record import Record
from bot.sandbox import wire
from bot.sandbox.processes import Process, ProcessEnded
from bot.settings import Settings

_INTERRUPT_SECONDS = 1
"""How long a cell has to give up once its time is over. After that its sandbox is killed."""
_PAUSE_AFTER_SECONDS = 0.2


@dataclass(frozen=True)
class Hints:
    """What a cell is given beside its tables, and is not stored with it."""

    question: str = ""
    """Charts write numbers and dates as its language does."""
    uploads: Sequence[str] = ()
    """The names that an error for a missing file offers."""
    guides: Mapping[str, str] = field(default_factory=dict)
    """What `guide(NAME)` gives."""
    cells: int = 0
    """How many cells of a frame its result is to have, where it will be shown whole."""


NO_HINTS = Hints()


_TOO_MANY = (
    f"One cell can name at most {wire.MAX_DESCRIPTORS} tables and files, and fewer long collections. Use two cells."
)


class TableFiles(Protocol):
    """Finds the files behind a table's id."""

    async def for_sandbox(self, table_id: str) -> list[Path]: ...

    async def original_for_sandbox(self, table_id: str) -> Path: ...


@dataclass(frozen=True)
class Run:
    output: str = ""
    error: str | None = None
    warnings: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    """For the people who asked, as well as for the model."""
    result: Result | None = None
    changed: tuple[str, ...] = ()
    """Table variables that no longer hold their table."""
    charts: tuple[tuple[str, bytes], ...] = ()
    """Alt text and PNG."""
    files: tuple[tuple[str, bytes], ...] = ()
    made: str = ""
    """A digest of its charts, files and frames."""
    parts: tuple[str | Result, ...] = ()
    lines: tuple[tuple[str | Number, ...], ...] = ()

    @property
    def digest(self) -> str:
        return hashlib.sha256(wire.without_addresses(self.output).encode()).hexdigest()[:16]


class _Part(Record):
    name: str
    size: int


class _Reply(Record):
    ok: bool
    output: str
    error: str = ""
    out_of_memory: bool = False
    is_undone: bool = False
    made: str = ""
    notices: tuple[Notice, ...] = ()
    warnings: tuple[str, ...] = ()
    result: Result | None = None
    parts: tuple[str | Result, ...] = ()
    lines: tuple[tuple[str | Number, ...], ...] = ()
    changed: tuple[str, ...] = ()
    charts: tuple[_Part, ...] = ()
    files: tuple[_Part, ...] = ()


class Sandbox:
    """A namespace in the state that `cells` left. A cell that fails is undone, or else ends the sandbox."""

    def __init__(self, process: Process, settings: Settings, *, runs_model_code: bool) -> None:
        self.process = process
        self.cells: list[str] = []
        self._settings = settings
        self._loaded: set[str] = set()
        self._runs_model_code = runs_model_code
        self._copied: dict[str, str] = {}
        self._closed = False
        self._pausing: asyncio.TimerHandle | None = None

    @property
    def is_alive(self) -> bool:
        return not self._closed and not self.process.ended.done()

    async def run(self, cell: Cell, tables: TableFiles | None, *, quiet: bool = False, hints: Hints = NO_HINTS) -> Run:
        """Runs a cell. `quiet` drops its charts and files."""
        if self._pausing:
            self._pausing.cancel()
            self.process.signal(signal.SIGCONT)
        is_sound = False
        try:
            run, is_sound = await self._run(cell, tables, {"quiet": quiet, **asdict(hints)})
        finally:
            if not is_sound:
                self.close()
        if run.error is None:
            self.cells.append(cell.id)
        if is_sound:
            # A thread that the cell started must not run on while the sandbox waits.
            self._pausing = asyncio.get_running_loop().call_later(
                _PAUSE_AFTER_SECONDS, self.process.signal, signal.SIGSTOP
            )
        return run

    def close(self) -> None:
        self._closed = True
        self.process.kill()

    async def _run(self, cell: Cell, tables: TableFiles | None, options: dict[str, object]) -> tuple[Run, bool]:
        """The run, and whether the sandbox can be used again."""
        if not (cell.by_rule or self._runs_model_code):
            raise NoJail
        load = sorted(set(cell.tables.values()) - self._loaded)
        copy = {name: table_id for name, table_id in cell.files.items() if self._copied.get(name) != table_id}
        request = {"do": "run", "copy": list(copy), "is_first": not self.cells, **options}
        limits = {"memory_mb": self._settings.cell_memory_mb, "spill_mb": self._settings.spill_mb}
        # The planner shows its result as it is, so that must have every column.
        request |= {"cells": self._settings.max_report_cells} if cell.by_rule else {}
        request["zone"] = self._settings.timezone.key
        request["limits"] = limits | {"processors": os.cpu_count() or 1}
        too_slow = (
            f"The cell ran past the time limit of {self._settings.cell_seconds:g} seconds (THREADSHEET_CELL_SECONDS)."
        )
        try:
            with ExitStack() as opened:
                parts = {one: await tables.for_sandbox(one) for one in load} if tables else {}
                request["load"] = {one: len(own) for one, own in parts.items()}
                paths = [path for own in parts.values() for path in own]
                if len(paths) + len(copy) > wire.MAX_DESCRIPTORS:
                    return Run(error=_TOO_MANY), True
                paths += [await tables.original_for_sandbox(one) for one in copy.values()] if tables else []
                files = [opened.enter_context(path.open("rb")) for path in paths]
                text, raw, is_late = await self._call(request | cell.model_dump(mode="json"), files)
            reply = _Reply.model_validate_json(text)
        except Hidden as refusal:
            return Run(error=str(refusal)), True
        except TimeoutError:
            return Run(error=too_slow), False
        except ProcessEnded as ended:
            return Run(error=self._why(ended)), False
        except ValidationError:
            return Run(error="The code interfered with the sandbox, which was ended."), False
        self._loaded.update(load)
        self._copied |= copy
        if is_late or not reply.ok:
            no_memory = f"The cell ran out of memory: {self._limit}."
            error = too_slow if is_late else no_memory if reply.out_of_memory else reply.error
            return Run(reply.output, error), reply.is_undone
        read = io.BytesIO(raw).read
        charts = tuple((part.name, read(part.size)) for part in reply.charts)
        saved = tuple((_file_name(part.name), read(part.size)) for part in reply.files)
        run = Run(
            reply.output,
            None,
            reply.warnings,
            reply.notices,
            reply.result,
            reply.changed,
            charts,
            saved,
            reply.made,
            reply.parts,
            reply.lines,
        )
        return run, True

    async def _call(self, request: dict[str, object], files: Sequence[IO[bytes]]) -> tuple[bytes, bytes, bool]:
        """The reply, and whether it came past the time limit. At the limit the cell is interrupted, to be undone."""
        loop, seconds = asyncio.get_running_loop(), self._settings.cell_seconds
        interrupting = loop.call_later(seconds, self.process.signal, signal.SIGINT)
        try:
            async with asyncio.timeout(seconds + _INTERRUPT_SECONDS):
                text, raw = await self.process.call(request, [file.fileno() for file in files])
            return text, raw, loop.time() >= interrupting.when()
        finally:
            interrupting.cancel()

    @property
    def _limit(self) -> str:
        return f"the limit is {self._settings.cell_memory_mb:,} MB (THREADSHEET_CELL_MEMORY_MB)"

    def _why(self, ended: ProcessEnded) -> str:
        if ended.is_not_its_fault:
            return (
                "The sandbox was lost, or the bot's temporary folder is full. The code is not at fault: run it again."
            )
        if (code := ended.code) >= 0:
            return f"The code made the sandbox exit, with status {code}."
        return f"The sandbox was killed ({signal.strsignal(-code)}), perhaps for lack of memory: {self._limit}."


def _file_name(name: str) -> str:
    """Makes a name from the jail safe to be a path on a user's disk."""
    return "".join(char if char.isalnum() or char in " ._-()" else "_" for char in name).lstrip(". ")[-120:] or "file"
