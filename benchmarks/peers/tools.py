"""Installs, starts and drives each tool that is measured."""

import asyncio
import json
import os
import subprocess
import sys
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import psutil

from benchmarks.peers.far_side import Slack
from benchmarks.peers.script import FIRST, RESULT_MARK

PEERS = {
    "langchain": ["langchain-experimental==0.4.2", "langchain-openai", "pandas", "tabulate"],
    "pandasai": ["pandasai==3.0.0", "pandasai-openai"],
    "tablegpt": ["tablegpt-agent[local]==0.2.27", "langchain-openai"],
}
COMMAND = Path(sys.executable).with_name("threadsheet")
_PASSED_ON = ("PATH", "HOME", "LANG", "TMPDIR", "OPENBLAS_CORETYPE")


class Tool(Protocol):
    pid: int

    async def ask(self, question: str, file: Path | None = None) -> float:
        """Seconds. A file starts a new conversation."""


@dataclass(frozen=True)
class Bench:
    scratch: Path
    environments: Path
    slack: Slack
    peers: Sequence[str]

    def install(self, peer: str) -> None:
        folder = self.environments / peer
        # PandasAI does not run on anything newer.
        subprocess.run(["uv", "venv", "--quiet", "--no-project", "--allow-existing", "-p", "3.11", folder], check=True)
        install = ["uv", "pip", "install", "--quiet", "--no-config", "--compile-bytecode", "-p", folder]
        subprocess.run([*install, *PEERS[peer]], check=True)

    @asynccontextmanager
    async def peer(self, name: str) -> AsyncIterator["Peer"]:
        programs = self.environments / name / "bin"
        with (self.scratch / f"{name}.log").open("a") as log:
            process = await asyncio.create_subprocess_exec(
                *(
                    programs / "python",
                    "-P",
                    Path(__file__).with_name("driver.py"),
                    name,
                    f"{self.slack.url}/{name}/v1",
                ),
                cwd=self.scratch,
                # Without the first two, PandasAI reports its use.
                env=_environment(
                    DO_NOT_TRACK="true", SCARF_NO_ANALYTICS="true", PATH=f"{programs}:{os.environ['PATH']}"
                ),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        try:
            yield Peer(process, Path(log.name))
        finally:
            process.stdin.close()
            await process.wait()

    @asynccontextmanager
    async def threadsheet(self, **settings: str) -> AsyncIterator["Threadsheet"]:
        slack = {"SLACK_BOT_TOKEN": "xoxb-x", "SLACK_APP_TOKEN": "xapp-x", "SLACK_API_URL": f"{self.slack.url}/api/"}
        environment = self._settings(**slack, **settings, THREADSHEET_LOG_LEVEL="warning")
        process = await asyncio.create_subprocess_exec(COMMAND, "serve", cwd=self.scratch, env=environment)
        try:
            await asyncio.wait_for(self.slack.wait_for_bot(), 120)
            yield Threadsheet(process.pid, self.slack)
        finally:
            process.terminate()
            await process.wait()

    async def cold_peer(self, name: str, file: Path) -> float:
        started = time.perf_counter()
        async with self.peer(name) as peer:
            await peer.ask(FIRST, file)
            return time.perf_counter() - started

    async def command(self, *arguments: str | Path, expect: str) -> float:
        """Seconds until the command has exited."""
        started = time.perf_counter()
        process = await asyncio.create_subprocess_exec(
            COMMAND,
            *arguments,
            cwd=self.scratch,
            env=self._settings(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if expect not in (output := (await process.communicate())[0].decode()):
            raise RuntimeError(f"threadsheet gave no result: {output}")
        return time.perf_counter() - started

    def _settings(self, **more: str) -> dict[str, str]:
        model = {"OPENAI_BASE_URL": f"{self.slack.url}/threadsheet/v1", "THREADSHEET_MODEL": "scripted"}
        return _environment(**model, THREADSHEET_HOME=str(self.scratch / "home"), **more)


class Peer:
    def __init__(self, process: asyncio.subprocess.Process, log: Path) -> None:
        self.pid = process.pid
        self._process = process
        self._log = log

    async def ask(self, question: str, file: Path | None = None) -> float:
        self._process.stdin.write(json.dumps({"question": question, "file": file and file.name}).encode() + b"\n")
        reply = json.loads(await self._process.stdout.readline() or "{}")
        if RESULT_MARK not in reply.get("answer", ""):
            raise RuntimeError(f"A peer gave no result: {reply}\n{self._log.read_text()[-3000:]}")
        return reply["seconds"]


class Threadsheet:
    def __init__(self, pid: int, slack: Slack) -> None:
        self.pid = pid
        self._slack = slack
        self._channel, self._thread = "", None

    async def ask(self, question: str, file: Path | None = None, *, new_thread: bool = False) -> float:
        if file:
            # Channels share nothing, so each upload is downloaded, read and stored from scratch.
            self._channel = "C" + uuid.uuid4().hex
        thread = None if file or new_thread else self._thread
        self._thread, seconds = await self._slack.ask(question, self._channel, thread, file)
        return seconds


def megabytes(tool: Tool) -> float:
    """Pss, summed over the tool's processes: a page that several share is counted once."""
    root, total = psutil.Process(tool.pid), 0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def _environment(**values: str) -> dict[str, str]:
    return {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | values
