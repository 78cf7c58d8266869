"""Runs a pin's cells in a clean sandbox."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from bot.messages import Cell, Step
from bot.pins.pin import Pin
from bot.runtime.cells import step_of
from bot.runtime.turn_state import Turn
from bot.sandbox.sandbox import Run
from bot.sources.uploads import add_grid
from bot.tables.table import Table
from bot.text.shortening import clip


async def _cells_for(turn: Turn, pin: Pin, tables: Sequence[Table], today: date) -> list[Cell]:
    gridded = {cell.tables[variable] for cell in pin.cells for variable in cell.grids}
    grids = {place: await add_grid(turn, tables[place]) for place in gridded}
    return [
        Cell(
            id=uuid.uuid4().hex,
            code=cell.code,
            tables={name: (grids if name in cell.grids else tables)[place].id for name, place in cell.tables.items()},
            today=today,
            by_rule=cell.by_rule,
        )
        for cell in pin.cells
    ]


async def run_clean(turn: Turn, cells: Sequence[Cell], shown: Sequence[bool]) -> list[tuple[Run, float]]:
    """Each run with its seconds, up to the first that fails. Only the cells that are shown give charts and files."""
    sandbox = await turn.services.sandboxes.start()
    runs = []
    try:
        for cell, is_shown in zip(cells, shown, strict=True):
            started = time.perf_counter()
            run = await sandbox.run(cell, turn.channel.table_path, quiet=not is_shown)
            runs.append((run if is_shown else replace(run, charts=(), files=()), time.perf_counter() - started))
            if run.error is not None:
                break
    finally:
        sandbox.close()
    return runs


async def run_pin(turn: Turn, pin: Pin, tables: Sequence[Table], today: date) -> list[Step]:
    """A step's reason is the pinned question: the one that a model gave may quote the old numbers."""
    cells = await _cells_for(turn, pin, tables, today)
    runs = await run_clean(turn, cells, [cell.is_shown for cell in pin.cells])
    steps = []
    for pinned, cell, (run, seconds) in zip(pin.cells, cells, runs, strict=False):
        step = await step_of(cell, run, turn.channel.files)
        reason = clip(pin.question, 300) if pinned.is_shown else "Prepare what the pinned code uses"
        steps.append(step.model_copy(update={"reason": reason, "seconds": seconds}))
    return steps


async def take_over_thread(turn: Turn, steps: Sequence[Step], tables: Sequence[Table]) -> None:
    """Leaves the thread as if it had begun with this run, so that a follow-up sees its tables and its variables.

    The cells cannot go on top of the thread's earlier ones, which may have filtered or renamed the same variables.
    """
    if turn.cells:
        turn.notices.append("From here on this thread has the pin's variables, in place of its earlier ones.")
    by_id = {table.id: table for table in await turn.channel.tables()}
    named = {name: by_id[table_id] for step in steps if step.cell for name, table_id in step.cell.tables.items()}
    turn.scope |= {table.name: table for table in tables} | {"df": tables[-1]} | named
    for place, step in enumerate(steps):
        turn.add_step(step.model_copy(update={"starts_clean": place == 0}))


def leave_thread_alone(turn: Turn, steps: Sequence[Step]) -> None:
    """Shows the steps of a run that failed, without their results and without making them the thread's cells."""
    for step in steps:
        turn.add_step(step.model_copy(update={"cell": None, "charts": (), "files": ()}))
