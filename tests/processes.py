"""The installed command as long-running processes, and a conversation whose second question needs the first."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import aiohttp

from tests.fakes.loopback import free_port
from tests.fakes.openai import run


class Process:
    def __init__(self, arguments, home, environment):
        self.port = free_port()
        self._log = home.with_name(f"{home.name}-{self.port}.log")
        ours = {"THREADSHEET_HOME": str(home), "THREADSHEET_PORT": str(self.port)}
        with self._log.open("w") as log:
            self.popen = subprocess.Popen(
                [Path(sys.executable).with_name("threadsheet"), *arguments],
                cwd=home.parent,
                env={"PATH": os.environ["PATH"], "THREADSHEET_GOOGLE_URL": "http://127.0.0.1:1", **environment, **ours},
                stdout=log,
                stderr=log,
            )

    async def ready(self):
        async with asyncio.timeout(120):
            while True:
                assert self.popen.poll() is None, self._log.read_text()
                with suppress(aiohttp.ClientError):
                    if (await get(self.port, "/readyz"))[0] == 200:
                        return self
                await asyncio.sleep(0.1)

    async def metric(self, name):
        return await metric(self.port, name)

    def log(self):
        return [json.loads(line) for line in self._log.read_text().splitlines()]

    def kill(self):
        self.popen.kill()
        self.popen.wait()


@contextmanager
def processes(folder, environment):
    """Yields a way to start them. Those that are given one `home` share a disk."""
    started = []

    def start(*arguments, home="home"):
        started.append(Process(arguments, folder / home, environment))
        return started[-1]

    try:
        yield start
    finally:
        for process in started:
            process.kill()


async def get(port, path):
    async with aiohttp.request("GET", f"http://127.0.0.1:{port}{path}") as response:
        return response.status, await response.text()


async def metric(port, name):
    """The sum over its labels."""
    _, text = await get(port, "/metrics")
    return sum(map(float, re.findall(rf"^{name}(?:{{.*}})? (\S+)$", text, re.MULTILINE)))


def keep_count(request):
    """A model. "start at N" sets a variable from the table's 3 rows and N; "add one" needs that variable."""
    last = request["messages"][-1]
    if last["role"] == "tool":
        return f"The count is {last['content'].strip()}."
    if start := re.search(r"start at (\d+)", last["content"]):
        return run(f"count = {start[1]} + len(df)\ncount")
    return run("count += 1\ncount")


def counts(slack):
    """For each thread, what the bot's answers say, in the order of posting."""
    found = {}
    for message in slack.messages:
        if count := re.match(r"The count is (.*?)\.?$", message["text"], re.MULTILINE):
            found.setdefault(message["thread_ts"], []).append(count[1])
    return found
