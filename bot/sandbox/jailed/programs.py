"""Runs one shell command's programs, each in a jail that lets it become a program but not start another.

The bot starts this module afresh for each command, with no secrets, in an empty folder. It is not confined itself: it
only forks, and each child is confined before it touches anything that the command names.
"""

import glob
import json
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import Any, NoReturn

from bot.sandbox.jailed import jail

_NOT_FOUND, _CANNOT_RUN = 127, 126
_WRITING = os.O_WRONLY | os.O_CREAT
_REDIRECTIONS = {
    "<": (0, os.O_RDONLY),
    ">": (1, _WRITING | os.O_TRUNC),
    ">>": (1, _WRITING | os.O_APPEND),
    "2>": (2, _WRITING | os.O_TRUNC),
    "2>>": (2, _WRITING | os.O_APPEND),
}


def main() -> int:
    order = json.load(sys.stdin)
    jail.end_with_parent()
    for name, descriptor in order["files"].items():
        with os.fdopen(descriptor, "rb") as upload, Path(name).open("wb") as copy:
            shutil.copyfileobj(upload, copy)
    status = 0
    for pipeline in order["pipelines"]:
        if pipeline["after"] == ";" or (pipeline["after"] == "&&") == (status == 0):
            status = _run(pipeline["programs"], order)
    return status


def _run(programs: list[dict[str, Any]], order: dict[str, Any]) -> int:
    """Returns the last program's exit status, once all have ended."""
    parent, children, source = os.getpid(), [], os.open(os.devnull, os.O_RDONLY)
    for program in programs:
        following, target = (-1, os.dup(1)) if program is programs[-1] else os.pipe()
        if not (pid := os.fork()):
            _become(program, source, target, parent, order["memory_mb"] // len(programs), is_jailed=order["jailed"])
        children.append(pid)
        os.close(source)
        os.close(target)
        source = following
    statuses = [os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in children]
    return statuses[-1] if statuses[-1] >= 0 else 128 - statuses[-1]


def _become(
    program: dict[str, Any], source: int, target: int, parent: int, memory_mb: int, *, is_jailed: bool
) -> NoReturn:
    status = _CANNOT_RUN
    try:
        os.dup2(source, 0)
        os.dup2(target, 1)
        os.closerange(3, 2**16)
        for number in signal.SIGPIPE, signal.SIGXFSZ:
            signal.signal(number, signal.SIG_DFL)
        jail.limit(memory_mb)
        if os.getppid() != parent:
            raise OSError("the command was stopped")
        if is_jailed:
            jail.confine_program(Path.cwd())
        for operator, name in program["redirections"]:
            stream, flags = _REDIRECTIONS.get(operator, (2, 0))
            os.dup2(1 if operator == "2>&1" else os.open(name, flags, 0o600), stream)
        words = [word for text, is_wild in program["words"] for word in (_matches(text) if is_wild else [text])]
        status = _NOT_FOUND
        os.execvp(words[0], words)
    except (OSError, ValueError) as error:
        os.write(2, f"{program['words'][0][0]}: {getattr(error, 'strerror', None) or error}\n".encode(errors="replace"))
    finally:
        os._exit(status)


def _matches(pattern: str) -> list[str]:
    return sorted(glob.glob(pattern)) or [pattern]  # noqa: PTH207


if __name__ == "__main__":
    sys.exit(main())
