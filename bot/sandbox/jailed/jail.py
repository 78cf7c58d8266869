"""Confines the calling process for good, with Landlock, seccomp and resource limits."""

import ctypes
import os
import platform
import resource
import signal
import site
import struct
import sys
import sysconfig
from pathlib import Path

import bot
from bot.sandbox.jailed import seccomp

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 2, 4, 8, 16, 32, 128, 256
_EXECUTE, _REFER, _TRUNCATE = 1, 1 << 13, 1 << 14
_READ = _READ_FILE | _READ_DIR
_OWN = _READ | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE
_CAPABILITIES_V3, _CAP_DAC_READ_SEARCH = 0x20080522, 1 << 2
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/usr/share/zoneinfo"),
    *("/usr/share/fonts", "/usr/local/share/fonts", "/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
)
_PROGRAMS = ("/usr/bin", "/bin", "/lib", "/lib64", "/usr/lib", "/usr/lib64")
"""With the libraries, among which is the loader."""
_LIMIT_FILES = ("memory.max", "cpu.max", "memory.limit_in_bytes", "cpu.cfs_quota_us", "cpu.cfs_period_us")
_OWN_FILES = Path("/proc/self/maps"), Path("/proc/self/cgroup")

_libc = ctypes.CDLL(None, use_errno=True)


def is_available() -> bool:
    return sys.platform == "linux" and platform.machine() in seccomp.MACHINES and _landlock_version() > 0


def readable_paths() -> list[Path]:
    """The libraries that code may read. Not all of `sys.path`: an editable install puts `.env` there."""
    python = [sysconfig.get_path("stdlib"), sysconfig.get_config_var("DESTSHARED"), *site.getsitepackages()]
    installed = [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    paths = [*_SYSTEM, *_cgroup_limits(), *python, *installed, *bot.__path__, f"{sys.base_prefix}/lib"]
    return [Path(path) for path in dict.fromkeys(paths) if path and Path(path).exists()]


def _cgroup_limits() -> list[str]:
    """The files with the bot's limits on memory and processors, without which DuckDB will not start."""
    root, listed = Path("/sys/fs/cgroup"), _OWN_FILES[1]
    groups = [line.split(":", 2) for line in listed.read_text().splitlines()] if listed.exists() else []
    folders = {root / kind / under for _, kind, path in groups for under in ("", path.lstrip("/"))}
    return [str(folder / name) for folder in folders | {root, root / "cpu"} for name in _LIMIT_FILES]


def end_with_parent() -> None:
    if sys.platform == "linux":
        _call(_libc.prctl, _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def limit(memory_mb: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform != "linux":
        return
    end_with_parent()
    # RLIMIT_AS would count mapped tables too. The allowance comes on top of what the libraries hold already.
    held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    allowance = memory_mb * 2**20
    for kind, longest in (resource.RLIMIT_DATA, held + allowance), (resource.RLIMIT_FSIZE, allowance):
        resource.setrlimit(kind, (longest, longest))
    resource.setrlimit(resource.RLIMIT_NOFILE, (512, 512))
    # If the machine runs out of memory, the kernel should pick a sandbox and not the bot.
    Path("/proc/self/oom_score_adj").write_text("1000")


def confine(folder: Path, readable: list[Path]) -> None:
    # scikit-learn finds its thread pools in the first, and DuckDB its limits by the second. Holding a file open keeps
    # its inode, to which the rule is tied.
    own = [path for path in _OWN_FILES if path.exists()]
    for path in own:
        os.open(path, os.O_PATH)
    _confine(folder, dict.fromkeys([*readable, *own], _READ), may_execute=False)


def confine_program(folder: Path) -> None:
    """Confines a process that is about to become one of the system's programs."""
    rights = dict.fromkeys(_SYSTEM, _READ) | dict.fromkeys(_PROGRAMS, _READ | _EXECUTE)
    _confine(folder, {Path(path): granted for path, granted in rights.items() if Path(path).exists()}, may_execute=True)


def _confine(folder: Path, rights: dict[Path, int], *, may_execute: bool) -> None:
    if len(list(Path("/proc/self/task").iterdir())) > 1:
        raise OSError("a thread that is already running would stay outside the jail")
    _drop_capabilities()
    _call(_libc.prctl, _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _restrict_paths({**rights, Path(os.devnull): _OWN, folder: _OWN})
    program = seccomp.program(platform.machine(), os.getpid(), may_execute=may_execute)
    code = ctypes.create_string_buffer(program)
    _call(_libc.prctl, _PR_SET_SECCOMP, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(code)), 0, 0)


def _drop_capabilities() -> None:
    """Drops root's capabilities, except for reading, since the libraries may be in another user's folder."""
    header, held = struct.pack("Ii", _CAPABILITIES_V3, 0), ctypes.create_string_buffer(24)
    _call(_libc.capget, header, ctypes.addressof(held))
    kept = struct.unpack_from("I", held)[0] & _CAP_DAC_READ_SEARCH
    _call(_libc.capset, header, struct.pack("6I", kept, kept, 0, 0, 0, 0))


def _restrict_paths(rights: dict[Path, int]) -> None:
    known = (1 << {1: 13, 2: 14}.get(_landlock_version(), 15)) - 1
    ruleset = _call(_libc.syscall, _CREATE_RULESET, struct.pack("Q", known), 8, 0)
    for path, granted in rights.items():
        fitting = known if path.is_dir() else known & (_READ_FILE | _WRITE_FILE | _TRUNCATE)
        handle = os.open(path, os.O_PATH)
        _call(_libc.syscall, _ADD_RULE, ruleset, 1, struct.pack("=Qi", granted & fitting, handle), 0)
        os.close(handle)
    _call(_libc.syscall, _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _landlock_version() -> int:
    return int(_libc.syscall(*map(ctypes.c_long, (_CREATE_RULESET, 0, 0, 1))))


def _call(function: "ctypes._NamedFuncPointer", *arguments: int | bytes) -> int:
    result = int(function(*(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
