"""A seccomp allow-list: no sockets, new processes, signals to others, `ptrace`, `chmod` or raised limits."""

import errno
import fcntl
import mmap
import os
import struct
import termios

from bot.sandbox.jailed.syscalls import ALLOWED, CHECKED, FOR_PROGRAMS

# For each machine: its place in the tables of numbers, and its AUDIT_ARCH value.
MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_LOAD, _AND, _IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_CLONE_THREAD, _MAP_GROWSDOWN, _ALL_BITS = 0x10000, 0x100, 0xFFFFFFFF

Instruction = tuple[int, int, int, int]
_ALLOW: Instruction = (_RETURN, 0, 0, 0x7FFF0000)
_DENY: Instruction = (_RETURN, 0, 0, 0x50000 | errno.EPERM)
_ABSENT: Instruction = (_RETURN, 0, 0, 0x50000 | errno.ENOSYS)
_KILL: Instruction = (_RETURN, 0, 0, 0x80000000)


def program(machine: str, pid: int, *, may_execute: bool) -> bytes:
    """The filter as classic BPF. Whatever is not listed fails with EPERM."""
    place, architecture = MACHINES[machine]
    rules = {name: [_ALLOW] for name in ALLOWED | FOR_PROGRAMS} | _rules(pid)
    code = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), _KILL, (_LOAD, 0, 0, 0)]
    for name, numbers in (ALLOWED | CHECKED | (FOR_PROGRAMS if may_execute else {})).items():
        if (number := numbers[place]) is not None:
            code += [(_IF_EQUAL, 0, len(rules[name]), number), *rules[name]]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*code, _DENY])


def _rules(pid: int) -> dict[str, list[Instruction]]:
    shared_memory = mmap.MAP_SHARED | mmap.MAP_ANONYMOUS
    return {
        "open": _opening(flags=1),
        "openat": _opening(flags=2),
        # RLIMIT_DATA counts neither shared memory nor stacks.
        "mmap": [
            *_when(3, [shared_memory], _DENY, mask=shared_memory),
            *_when(3, [_MAP_GROWSDOWN], _DENY, mask=_MAP_GROWSDOWN),
            _ALLOW,
        ],
        "clone": [*_when(0, [_CLONE_THREAD], _ALLOW, mask=_CLONE_THREAD), _DENY],
        # Its flags are out of a filter's sight. The C library falls back to `clone`.
        "clone3": [_ABSENT],
        "kill": [*_when(0, [pid], _ALLOW), _DENY],
        "tgkill": [*_when(0, [pid], _ALLOW), _DENY],
        # Reading a limit only: both halves of the pointer to a new one must be zero.
        "prlimit64": [(_LOAD, 0, 0, 36), (_IF_EQUAL, 1, 0, 0), _DENY, *_when(2, [0], _ALLOW), _DENY],
        # Not F_SETOWN or F_SETLEASE, which would signal or stall another process.
        "fcntl": [
            *_when(1, [fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD], _ALLOW),
            *_when(1, [fcntl.F_GETFL, fcntl.F_SETFL], _ALLOW),
            _DENY,
        ],
        "ioctl": [*_when(1, [termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.TCGETS], _ALLOW), _DENY],
    }


def _opening(flags: int) -> list[Instruction]:
    """A rule against truncating a file that is not opened for writing, which Landlock 1 and 2 allowed."""
    mode = os.O_WRONLY | os.O_RDWR
    return [*_when(flags, [os.O_TRUNC, os.O_TRUNC | mode], _DENY, mask=os.O_TRUNC | mode), _ALLOW]


def _when(argument: int, values: list[int], verdict: Instruction, *, mask: int = _ALL_BITS) -> list[Instruction]:
    code = [(_LOAD, 0, 0, 16 + 8 * argument), (_AND, 0, 0, mask)]
    for value in values:
        code += [(_IF_EQUAL, 0, 1, value), verdict]
    return code
