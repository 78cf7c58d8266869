"""Times `help` and a question in one channel while 100 turns wait in another, beside the same on an idle bot.

    python -m benchmarks.waiting

The figures are medians of 15.
"""

import asyncio
import socket
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

from bot.jobs.queue import open_jobs
from bot.runtime.services import open_services
from tests.bot.jobs.board import SALES_FILE, Board, question
from tests.rig import Recorder, settings_for

WAITING, ROUNDS = 100, 15


async def for_ever(*_: object) -> None:
    await asyncio.Event().wait()


async def seconds_for(board: Board, inbox: Any, text: str) -> float:
    times, posted = [], asyncio.Event()

    async def note(_: object) -> None:
        posted.set()

    board.after_posting = note
    for _ in range(ROUNDS):
        posted.clear()
        started = time.perf_counter()
        await inbox.accept(question(text, channel="quiet"))
        await posted.wait()
        times.append(time.perf_counter() - started)
        await asyncio.sleep(0.1)
    return statistics.median(times)


async def measure(cause: str, home: Path) -> None:
    silent = socket.create_server(("127.0.0.1", 0), backlog=WAITING)
    host, board = f"127.0.0.1:{silent.getsockname()[1]}", Board()
    settings = settings_for(home, link_hosts=host, questions_per_minute=0)
    async with open_services(settings) as services, open_jobs(services, {"test": board}, drain_seconds=0) as inbox:
        await board.ask(inbox, "total revenue", channel="quiet", files=(SALES_FILE,))
        usual = {text: await seconds_for(board, inbox, text) for text in ("help", "total revenue")}
        board.before_posting = lambda answer: for_ever() if answer.action == "teach" else asyncio.sleep(0)
        text = {"slow downloads": "", "hung links": f"link: http://{host}/a.csv", "held posts": "teach: x"}[cause]
        with patch.object(Recorder, "download", for_ever):
            for thread in range(WAITING):
                await inbox.accept(question(text, thread=str(thread), files=() if text else (SALES_FILE,)))
            await asyncio.sleep(2)
            ratios = [f"{text}: {await seconds_for(board, inbox, text) / usual[text]:.2f} x" for text in usual]
        assert len(await services.store.items("waiting")) >= WAITING
    silent.close()
    print(f"{cause:16}", *ratios, sep="   ")


if __name__ == "__main__":
    for cause in "slow downloads", "hung links", "held posts":
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(measure(cause, Path(folder)))
