"""One jailed namespace, and what running a cell in it gives."""

import asyncio
import hashlib
import io
import signal
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from bot.errors import NoJail
from bot.messages import Cell, Result
from bot.record import Record
from bot.sandbox.processes import Process, ProcessEnded
from bot.settings import Settings

TablePath = Callable[[str], Awaitable[Path]]
"""Finds the Arrow file of a table id."""


@dataclass(frozen=True)
class Run:
    output: str = ""
    error: str | None = None
    warnings: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    """For the people who asked, as well as for the model."""
    result: Result | None = None
    changed: tuple[str, ...] = ()
    """Table variables that no longer hold their table."""
    charts: tuple[tuple[str, bytes], ...] = ()
    """Alt text and PNG."""
    files: tuple[tuple[str, bytes], ...] = ()

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.output.encode()).hexdigest()[:16]


class _Part(Record):
    name: str
    size: int


class _Reply(Record):
    ok: bool
    output: str
    error: str = ""
    out_of_memory: bool = False
    notices: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    result: Result | None = None
    changed: tuple[str, ...] = ()
    charts: tuple[_Part, ...] = ()
    files: tuple[_Part, ...] = ()


class Sandbox:
    """Its state is always that of `cells`, run in order: a cell that fails ends it, with whatever it half did."""

    def __init__(self, process: Process, settings: Settings, *, runs_model_code: bool) -> None:
        self.process = process
        self.cells: list[str] = []
        self._settings = settings
        self._loaded: set[str] = set()
        self._runs_model_code = runs_model_code
        self._closed = False

    @property
    def is_alive(self) -> bool:
        return not self._closed and not self.process.ended.done()

    async def run(self, cell: Cell, table_path: TablePath, *, quiet: bool = False) -> Run:
        """`quiet` drops the charts and files."""
        run = None
        try:
            run = await self._run(cell, table_path, quiet)
            return run
        finally:
            if run and run.error is None:
                self.cells.append(cell.id)
            else:
                self.close()

    def close(self) -> None:
        self._closed = True
        self.process.kill()

    async def _run(self, cell: Cell, table_path: TablePath, quiet: bool) -> Run:
        if not (cell.by_rule or self._runs_model_code):
            raise NoJail
        load = sorted(set(cell.tables.values()) - self._loaded)
        request = {"do": "run", "load": load, "quiet": quiet, **cell.model_dump(mode="json")}
        try:
            with ExitStack() as opened:
                files = [opened.enter_context((await table_path(table_id)).open("rb")) for table_id in load]
                async with asyncio.timeout(self._settings.cell_seconds):
                    text, raw = await self.process.call(request, [file.fileno() for file in files])
            reply = _Reply.model_validate_json(text)
        except TimeoutError:
            seconds = self._settings.cell_seconds
            return Run(error=f"The cell ran past the time limit of {seconds:g} seconds (THREADSHEET_CELL_SECONDS).")
        except ProcessEnded as ended:
            return Run(error=self._why(ended.code))
        except ValidationError:
            return Run(error="The code interfered with the sandbox, which was ended.")
        if not reply.ok:
            return Run(
                reply.output, f"The cell ran out of memory: {self._limit}." if reply.out_of_memory else reply.error
            )
        self._loaded.update(load)
        read = io.BytesIO(raw).read
        charts = tuple((part.name, read(part.size)) for part in reply.charts)
        saved = tuple((_file_name(part.name), read(part.size)) for part in reply.files)
        return Run(reply.output, None, reply.warnings, reply.notices, reply.result, reply.changed, charts, saved)

    @property
    def _limit(self) -> str:
        return f"the limit is {self._settings.cell_memory_mb:,} MB (THREADSHEET_CELL_MEMORY_MB)"

    def _why(self, code: int) -> str:
        if code >= 0:
            return f"The code made the sandbox exit, with status {code}."
        return f"The sandbox was killed ({signal.strsignal(-code)}), perhaps for lack of memory: {self._limit}."


def _file_name(name: str) -> str:
    """The name comes from the jail, and may become a path on a user's disk."""
    return "".join(char if char.isalnum() or char in " ._-()" else "_" for char in name).lstrip(". ")[-120:] or "file"
