"""Runs a shell command on copies of uploads, in a folder and a jail of its own."""

import asyncio
import json
import os
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

from bot.sandbox.pipelines import Pipeline
from bot.sandbox.processes import ForkServer
from bot.sandbox.scratch import remove_folder
from bot.settings import Settings

_MAX_OUTPUT_BYTES = 2**20


async def run_pipelines(
    pipelines: Sequence[Pipeline], files: Mapping[str, Path], server: ForkServer, settings: Settings
) -> tuple[str, str | None]:
    """What the programs printed, and why the command failed if it did. Nothing of it is left afterwards."""
    folder = Path(tempfile.mkdtemp(dir=await server.scratch()))
    with ExitStack() as opened:
        descriptors = {name: opened.enter_context(path.open("rb")).fileno() for name, path in files.items()}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "bot.sandbox.jailed.programs"),
            env={"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "HOME": str(folder), "TMPDIR": str(folder)},
            cwd=folder,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            pass_fds=list(descriptors.values()),
            start_new_session=True,
        )
    assert process.stdin
    assert process.stdout
    order = {"files": descriptors, "memory_mb": settings.cell_memory_mb, "jailed": settings.sandbox}
    process.stdin.write(json.dumps(order | {"pipelines": list(map(asdict, pipelines))}).encode())
    process.stdin.close()
    printed, error = bytearray(), None
    try:
        async with asyncio.timeout(settings.cell_seconds):
            while len(printed) <= _MAX_OUTPUT_BYTES and (part := await process.stdout.read(2**16)):
                printed += part
            if len(printed) > _MAX_OUTPUT_BYTES:
                error = "The command was stopped, because it printed more than 1 MB. Use head or wc."
            elif status := await process.wait():
                error = f"The exit status was {status}."
    except TimeoutError:
        error = f"The command ran past the time limit of {settings.cell_seconds:g} seconds (THREADSHEET_CELL_SECONDS)."
    finally:
        if process.returncode is None:
            # The jail lets no program leave the group.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()
        await asyncio.to_thread(remove_folder, folder)
    return printed.decode(errors="replace").rstrip(), error
