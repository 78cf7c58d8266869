"""The bot's side of the fork server: starting it, and talking to the processes that it forks."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import site
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from bot.errors import ThreadsheetError
from bot.sandbox import wire
from bot.sandbox.room import Room
from bot.sandbox.scratch import Scratch, remove_abandoned
from bot.settings import Settings

_SERVE = "import gc; gc.disable(); from bot.sandbox.jailed.server import main; main()"
"""Imports make many objects and no garbage, so the collector waits for them."""
_SERVER_LOST = -signal.SIGHUP
_SPARES = 2
"""One to read an upload, and one for its thread."""
_REFILL_SECONDS = 0.15


class ProcessEnded(Exception):
    def __init__(self, code: int) -> None:
        self.code = code
        """The exit status, or minus the number of the signal."""

    @property
    def is_not_its_fault(self) -> bool:
        """Whether the fork server died or had no room, so that the same work may succeed in another process."""
        return self.code in (_SERVER_LOST, wire.NO_ROOM)


class Process:
    def __init__(self, server: "_Connection", number: int, link: socket.socket) -> None:
        self._server = server
        self._number = number
        self._link = link
        self.pid: int | None = None
        self.ended: asyncio.Future[int] = asyncio.get_running_loop().create_future()

    async def call(self, request: Mapping[str, object], descriptors: Sequence[int] = ()) -> tuple[bytes, bytes]:
        """Returns the reply's JSON and raw bytes. The caller sets the time limit, and kills after it."""
        try:
            await wire.send_async(self._link, request, descriptors)
            return await wire.receive_async(self._link)
        except (EOFError, OSError):
            await asyncio.wait([self.ended], timeout=1)
            raise ProcessEnded(self.ended.result() if self.ended.done() else 0) from None

    def kill(self) -> None:
        if self._link.fileno() >= 0:
            self._link.close()
            self.signal(signal.SIGKILL)

    def signal(self, number: int) -> None:
        self._server.requests.put_nowait(({"do": "signal", "id": self._number, "signal": number}, None))


class _Connection:
    """One run of the fork server."""

    def __init__(self, settings: Settings) -> None:
        self._control, theirs = socket.socketpair()
        self._control.setblocking(False)
        jail = "jail" if settings.sandbox else "off"
        self.scratch = Scratch()
        with theirs:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, str(theirs.fileno()), jail, self.scratch.path],
                env=_environment(settings.open_home() / "cache"),
                cwd="/",
                umask=0o077,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                # Ctrl-C is for the bot, which then ends the server by closing the socket.
                start_new_session=True,
            )
        self.jailed: asyncio.Future[bool | None] = asyncio.get_running_loop().create_future()
        self.requests: asyncio.Queue[tuple[dict[str, object], socket.socket | None]] = asyncio.Queue()
        self.processes: dict[int, Process] = {}
        self.spares: dict[int, list[Process]] = {}
        """By their memory limit."""
        self._numbers = itertools.count()
        self._is_closed = asyncio.Event()
        self.listening = asyncio.create_task(self._listen())
        self._sending = asyncio.create_task(self._send())
        self._removing = asyncio.create_task(self._remove_scratch_at_end())

    def fork(self, memory_mb: int, *, is_spare: bool = False) -> Process:
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        number = next(self._numbers)
        self.processes[number] = Process(self, number, ours)
        self.requests.put_nowait(({"do": "fork", "id": number, "memory_mb": memory_mb, "is_spare": is_spare}, theirs))
        return self.processes[number]

    def refill(self, memory_mb: int) -> None:
        while not self.listening.done() and len(self.spares[memory_mb]) < _SPARES:
            self.spares[memory_mb].append(self.fork(memory_mb, is_spare=True))

    async def close(self) -> None:
        for spare in itertools.chain(*self.spares.values()):
            spare.kill()
        for task in self._sending, self.listening:
            task.cancel()
        await asyncio.wait([self._sending, self.listening])
        self._control.close()
        if not self.jailed.done() or self.jailed.result() is None:
            self._server.kill()
        self._is_closed.set()
        await self._removing

    async def _remove_scratch_at_end(self) -> None:
        """Removes the sandboxes' files, which a server that was killed could not."""
        await asyncio.to_thread(remove_abandoned)
        await asyncio.wait([self.listening])
        if self.listening.cancelled():
            await self._is_closed.wait()
        await asyncio.to_thread(self._server.wait)
        await asyncio.to_thread(self.scratch.remove)

    async def _send(self) -> None:
        while True:
            request, link = await self.requests.get()
            with contextlib.suppress(OSError), link or contextlib.nullcontext():
                await wire.send_async(self._control, request, [link.fileno()] if link else [])

    async def _listen(self) -> None:
        try:
            with contextlib.suppress(EOFError, OSError):
                self.jailed.set_result(json.loads((await wire.receive_async(self._control))[0])["jailed"])
                while True:
                    news = json.loads((await wire.receive_async(self._control))[0])
                    if "pid" in news:
                        self.processes[news["id"]].pid = news["pid"]
                    else:
                        self.processes.pop(news["id"]).ended.set_result(news["exit"])
        finally:
            if not self.jailed.done():
                self.jailed.set_result(None)
            while self.processes:
                self.processes.popitem()[1].ended.set_result(_SERVER_LOST)


class ForkServer:
    """Gives out jailed processes. It starts at once, to load its libraries early, and again if it dies."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connection = _Connection(settings)
        self.room = Room()
        """The memory that the uploads being read share."""

    async def is_jailed(self) -> bool:
        return bool((await self._ready()).jailed.result())

    async def fork(self, memory_mb: int) -> Process:
        """A jailed process that has run nothing."""
        connection = await self._ready()
        spares = connection.spares.setdefault(memory_mb, [])
        spares[:] = [spare for spare in spares if not spare.ended.done()]
        # Later, so that the forks do not compete with the turn that is waiting.
        asyncio.get_running_loop().call_later(_REFILL_SECONDS, connection.refill, memory_mb)
        return spares.pop() if spares else connection.fork(memory_mb)

    async def scratch(self) -> Path:
        """A folder that is removed with the server, whatever becomes of either."""
        return (await self._ready()).scratch.path

    async def close(self) -> None:
        await self._connection.close()

    async def _ready(self) -> _Connection:
        if self._connection.listening.done():
            dead, self._connection = self._connection, _Connection(self._settings)
            await dead.close()
        connection = self._connection
        if await asyncio.shield(connection.jailed) is None:
            raise ThreadsheetError("The sandbox could not start. The bot's log has the cause.")
        return connection


def _environment(cache: Path) -> dict[str, str]:
    """The fork server's environment, which has none of the bot's variables and so no secret."""
    processor = {name: value for name, value in os.environ.items() if name in ("OPENBLAS_CORETYPE", "TMPDIR")}
    return processor | {
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": str(cache / f"matplotlib-{_fonts_changed_at()}"),
        # Threads reserve memory that counts against the limit, and sandboxes already run side by side.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "JOBLIB_MULTIPROCESSING": "0",
        # RLIMIT_DATA counts what an allocator has only reserved. mimalloc would take a gigabyte at a time.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "MIMALLOC_ARENA_RESERVE": "64MiB",
    }


def _fonts_changed_at() -> int:
    """When a font was last installed. matplotlib would go on using the list that it made before."""
    roots = Path("/usr/share/fonts"), Path("/usr/local/share/fonts")
    return max((int(folder.stat().st_mtime) for root in roots for folder in root.glob("**/")), default=0)
