"""The sandboxes that wait for their thread's next cell, bounded in count, age and memory."""

import asyncio
import time
from pathlib import Path

from bot.sandbox.sandbox import Sandbox
from bot.settings import Settings

_SWEEP_SECONDS = 5


class IdleSandboxes:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._waiting: dict[str, tuple[Sandbox, float]] = {}
        """The longest idle comes first."""
        self._sweeping = asyncio.create_task(self._keep_sweeping())

    def __len__(self) -> int:
        return len(self._waiting)

    def __contains__(self, thread: str) -> bool:
        return thread in self._waiting

    def take(self, thread: str) -> Sandbox | None:
        return self._waiting.pop(thread)[0] if thread in self._waiting else None

    def put(self, thread: str, sandbox: Sandbox) -> None:
        self.discard(thread)
        self._waiting[thread] = sandbox, time.monotonic()
        while len(self._waiting) > self._settings.idle_sandboxes:
            self.discard(next(iter(self._waiting)))

    def discard(self, thread: str) -> None:
        if sandbox := self.take(thread):
            sandbox.close()

    def close(self) -> None:
        self._sweeping.cancel()
        for thread in list(self._waiting):
            self.discard(thread)

    async def sweep(self) -> None:
        pids = {thread: sandbox.process.pid for thread, (sandbox, _) in self._waiting.items()}
        sizes = await asyncio.to_thread(lambda: {thread: _own_megabytes(pid) for thread, pid in pids.items()})
        oldest = time.monotonic() - self._settings.idle_seconds
        total = 0.0
        for thread, (_, since) in reversed(list(self._waiting.items())):
            if since < oldest or total + sizes.get(thread, 0) > self._settings.idle_memory_mb:
                self.discard(thread)
            else:
                total += sizes.get(thread, 0)

    async def _keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(min(_SWEEP_SECONDS, self._settings.idle_seconds))
            await self.sweep()


def _own_megabytes(pid: int | None) -> float:
    """What ending the process would free: not the libraries or the mapped tables, which it shares."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    except OSError:
        return 0
    return sum(int(line.split()[1]) for line in lines if line.startswith("Private_Dirty:")) / 1024
