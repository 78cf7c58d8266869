"""Runs a pin's cells in a clean sandbox."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from bot.channel.channel import Channel
from bot.messages import Cell, Step
from bot.pins.coverage import probe_of, require_period_in_tables
from bot.pins.pin import Pin
from bot.runtime.cells import step_of
from bot.runtime.saved_files import with_finished_files
from bot.runtime.services import Services
from bot.sandbox.sandbox import Hints, Run
from bot.sources.files import add_grid
from bot.tables.table import Table
from bot.text.shortening import clip


async def _cells_for(
    services: Services, channel: Channel, pin: Pin, tables: Sequence[Table], today: date
) -> list[Cell]:
    gridded = {cell.tables[variable] for cell in pin.cells for variable in cell.grids}
    grids = {index: await add_grid(services, channel, tables[index]) for index in gridded}
    return [
        Cell(
            id=uuid.uuid4().hex,
            code=cell.code,
            tables={name: (grids if name in cell.grids else tables)[index].id for name, index in cell.tables.items()},
            files={name: tables[index].id for name, index in cell.files.items()},
            today=today,
            seed=pin.seed,
            by_rule=cell.by_rule,
        )
        for cell in pin.cells
    ]


async def run_clean(
    services: Services, channel: Channel, cells: Sequence[Cell], shown: Sequence[bool], question: str = ""
) -> list[tuple[Run, float]]:
    """Each run with its seconds, up to the first that fails. Only the cells that are shown give charts and files."""
    sandbox = await services.sandboxes.start()
    runs = []
    try:
        for cell, is_shown in zip(cells, shown, strict=True):
            started = time.perf_counter()
            run = await sandbox.run(cell, channel.tables, quiet=not is_shown, hints=Hints(question))
            runs.append((run if is_shown else replace(run, charts=(), files=()), time.perf_counter() - started))
            if run.error is not None:
                break
    finally:
        sandbox.close()
    return runs


async def run_pin(services: Services, channel: Channel, pin: Pin, tables: Sequence[Table], today: date) -> list[Step]:
    """The run's steps. Raises DataEnds. Their reason is the pinned question, since a model's may quote the old numbers.

    The planner reads that reason to follow up on the run.
    """
    channel.standing.use(pin.draws_on)
    cells = await _cells_for(services, channel, pin, tables, today)
    probe = {"id": uuid.uuid4().hex, "code": probe_of(pin), "tables": {}, "files": {}}
    probes = [cells[-1].model_copy(update=probe)] if probe["code"] else []
    shown = [*(cell.is_shown for cell in pin.cells), *(False for _ in probes)]
    runs = await run_clean(services, channel, [*cells, *probes], shown, pin.question)
    require_period_in_tables(pin, tables, runs[-1][0].output if len(runs) > len(cells) else "", today)
    steps = []
    for pinned, cell, (run, seconds) in zip(pin.cells, cells, runs, strict=False):
        step = await step_of(cell, await with_finished_files(run, cells, services, channel), channel.files)
        reason = clip(pin.question, 300) if pinned.is_shown else "Prepare what the pinned code uses"
        steps.append(step.model_copy(update={"reason": reason, "seconds": seconds}))
    return steps
