"""Runs cells in a sandbox that belongs to no thread."""

import time
from collections.abc import Sequence
from dataclasses import replace

from bot.channel.channel import Channel
from bot.channel.guides import guides_for
from bot.messages import Cell
from bot.runtime.services import Services
from bot.sandbox.sandbox import Hints, Run


async def run_clean(
    services: Services,
    channel: Channel,
    cells: Sequence[Cell],
    shown: Sequence[bool],
    question: str = "",
    size: int = 0,
) -> list[tuple[Run, float]]:
    """Each run with its seconds, up to the first that fails. Only the cells that are shown give charts and files.

    `size` is how many cells of a frame a result is to have.
    """
    hints = Hints(question, guides=await guides_for(channel, cells), cells=size)
    sandbox = await services.sandboxes.start()
    runs = []
    try:
        for cell, is_shown in zip(cells, shown, strict=True):
            started = time.perf_counter()
            run = await sandbox.run(cell, channel.tables, quiet=not is_shown, hints=hints)
            runs.append((run if is_shown else replace(run, charts=(), files=()), time.perf_counter() - started))
            if run.error is not None:
                break
    finally:
        sandbox.close()
    return runs
