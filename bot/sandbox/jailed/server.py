"""The fork server. It starts with no secrets and the libraries loaded, and forks a process on request."""

import gc
import os
import select
import signal
import socket
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import pyarrow as pa

from bot.finishing import spreadsheets
from bot.finishing.documents import themes, typesetting
from bot.sandbox import wire
from bot.sandbox.jailed import collecting, jail, parsing
from bot.sandbox.jailed.cells import CellRunner, prepare_libraries
from bot.sandbox.jailed.saved import skip_file_attributes
from bot.sandbox.jailed.warm_up import rehearse, warm_up
from bot.sandbox.scratch import remove_folder


@dataclass(frozen=True)
class _Child:
    id: int
    folder: Path


class _Server:
    def __init__(self, control: socket.socket, scratch: Path, *, jailed: bool) -> None:
        self._control = control
        self._scratch = scratch
        self._readable = jail.readable_paths() if jailed else None
        self._children: dict[int, _Child] = {}

    def run(self) -> None:
        woken, waker = socket.socketpair()
        waker.setblocking(False)
        signal.set_wakeup_fd(waker.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        try:
            while True:
                ready, _, _ = select.select([self._control, woken], [], [])
                if woken in ready:
                    woken.recv(4096)
                    self._report_exits()
                if self._control in ready:
                    self._obey()
        except (EOFError, ConnectionError):
            for pid, child in self._children.items():
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
                remove_folder(child.folder)

    def _obey(self) -> None:
        request, descriptors = wire.receive(self._control)
        if request["do"] == "signal":
            # Only the parent can know that a pid has not passed to another process.
            for pid, child in self._children.items():
                if child.id == request["id"]:
                    os.kill(pid, request["signal"])
            return
        try:
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            if not (pid := os.fork()):
                _be_child(descriptors[0], folder, request, self._readable)
        except OSError:
            wire.send(self._control, {"id": request["id"], "exit": wire.NO_ROOM})
            return
        finally:
            os.close(descriptors[0])
        self._children[pid] = _Child(request["id"], folder)
        wire.send(self._control, {"id": request["id"], "pid": pid})

    def _report_exits(self) -> None:
        while self._children:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if not pid:
                return
            if child := self._children.pop(pid, None):
                remove_folder(child.folder)
                wire.send(self._control, {"id": child.id, "exit": os.waitstatus_to_exitcode(status)})


def _be_child(descriptor: int, folder: Path, request: dict[str, Any], readable: list[Path] | None) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in range(3):
            os.dup2(nowhere, standard)
        os.dup2(descriptor, 3)
        os.closerange(4, 2**16)
        link = socket.socket(fileno=3)
        os.chdir(folder)
        tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = str(folder)
        jail.limit(request["memory_mb"])
        if readable is not None:
            jail.confine(folder, readable)
        skip_file_attributes(folder)
        if request["is_spare"]:
            rehearse()
        _serve(link, folder)
    finally:
        os._exit(70)


def _make_deck(request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    from bot.finishing.documents.slides import make_deck

    return {}, make_deck(request, descriptors)


def _serve(link: socket.socket, folder: Path) -> None:
    jobs = {
        "run": CellRunner(folder).run,
        "parse": parsing.parse,
        "collect": collecting.collect,
        "finish": spreadsheets.finish,
        "report": typesetting.typeset,
        "slides": _make_deck,
        "theme": themes.take_theme,
    }
    while True:
        request, descriptors = wire.receive(link)
        reply, raw = jobs[request["do"]](request, descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        wire.send(link, reply, raw)
        # The thread may now be idle for a long time.
        del reply, raw
        pa.default_memory_pool().release_unused()


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    jailed = sys.argv[2] == "jail" and jail.is_available()
    prepare_libraries()
    warm_up()
    # The collector would otherwise write to every shared page in every child.
    gc.freeze()
    gc.enable()
    wire.send(control, {"jailed": jailed})
    _Server(control, scratch := Path(sys.argv[3]), jailed=jailed).run()
    remove_folder(scratch)
    os._exit(0)
