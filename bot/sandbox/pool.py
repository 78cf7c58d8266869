"""A live sandbox for each recent thread. It is only a cache: one that is lost or behind is rebuilt from the cells."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from bot.errors import TableGone
from bot.messages import Cell
from bot.sandbox.idle import IdleSandboxes
from bot.sandbox.processes import ForkServer
from bot.sandbox.sandbox import Hints, Run, Sandbox, TableFiles
from bot.settings import Settings


@dataclass(frozen=True)
class Rebuild:
    lost: bool = False
    """The earlier cells could not be run again in time, so the namespace is a clean one."""
    differs: bool = False
    """An earlier cell printed, drew, saved or built something else this time."""


class Sandboxes:
    def __init__(self, server: ForkServer, settings: Settings) -> None:
        self.server = server
        self._settings = settings
        self.idle = IdleSandboxes(settings)

    async def can_run_model_code(self) -> bool:
        return not self._settings.sandbox or await self.server.is_jailed()

    async def start(self) -> Sandbox:
        """A clean sandbox that belongs to no thread. The caller closes it."""
        allowed = await self.can_run_model_code()
        return Sandbox(await self.server.fork(self._settings.cell_memory_mb), self._settings, runs_model_code=allowed)

    async def run(
        self, thread: str, earlier: Sequence[Cell], cell: Cell, tables: TableFiles, hints: Hints
    ) -> tuple[Run | None, Rebuild]:
        """Runs `cell` in the namespace that the thread's `earlier` cells made.

        If that is lost, a model's cell is not run, since it may count on what those cells did to a table.
        """
        sandbox, rebuild = await self._catch_up(self.idle.take(thread), earlier, tables, Hints(guides=hints.guides))
        run = None if rebuild.lost and not cell.by_rule else await sandbox.run(cell, tables, hints=hints)
        if sandbox.is_alive:
            self.idle.put(thread, sandbox)
        return run, rebuild

    def discard(self, thread: str) -> None:
        self.idle.discard(thread)

    def close(self) -> None:
        self.idle.close()

    async def _catch_up(
        self, sandbox: Sandbox | None, cells: Sequence[Cell], tables: TableFiles, hints: Hints
    ) -> tuple[Sandbox, Rebuild]:
        if sandbox and not (sandbox.is_alive and sandbox.cells == [cell.id for cell in cells[: len(sandbox.cells)]]):
            sandbox.close()
            sandbox = None
        sandbox = sandbox or await self.start()
        differs = False
        try:
            async with asyncio.timeout(2 * self._settings.cell_seconds):
                for cell in cells[len(sandbox.cells) :]:
                    run = await sandbox.run(cell, tables, quiet=True, hints=hints)
                    if run.error is not None:
                        break
                    differs |= run.digest != cell.printed or cell.made not in ("", run.made)
                else:
                    return sandbox, Rebuild(differs=differs)
        except (TimeoutError, TableGone):
            pass
        sandbox.close()
        return await self.start(), Rebuild(lost=True)
