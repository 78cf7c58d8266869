"""Runs a pin's cells in a clean sandbox."""

import re
import uuid
from collections.abc import Sequence
from datetime import date

from bot.channel.channel import Channel
from bot.channel.scope import Versions
from bot.code.tables_in_code import with_names
from bot.following.coverage import probes_after
from bot.following.fit import reordering
from bot.messages import Cell, Step
from bot.pins.coverage import require_period_in_tables
from bot.pins.pin import Pin
from bot.runtime.cells import step_of
from bot.runtime.clean_runs import run_clean
from bot.runtime.saved_files import with_finished_files
from bot.runtime.services import Services
from bot.sources.files import add_grid
from bot.tables.table import Table
from bot.text.shortening import clip


async def cells_for(services: Services, channel: Channel, pin: Pin, tables: Sequence[Table], today: date) -> list[Cell]:
    gridded = {cell.tables[variable] for cell in pin.cells for variable in cell.grids}
    grids = {index: await add_grid(services, channel, tables[index]) for index in gridded}
    names = _own_names(pin, tables, await channel.tables.current())
    code, seen, lines = pin.code, set[str](), []
    for cell in pin.cells:
        new = [(name, at) for name, at in cell.tables.items() if name not in (*seen, *cell.grids)]
        lines.append("".join(reordering(name, list(pin.inputs[at].columns), tables[at], code) for name, at in new))
        seen |= cell.tables.keys()
    return [
        Cell(
            id=uuid.uuid4().hex,
            code=with_names(line + cell.code, {name: names[name] for name in cell.tables if name in names}),
            tables={
                names.get(name, name): (grids if name in cell.grids else tables)[index].id
                for name, index in cell.tables.items()
            },
            files={name: tables[index].id for name, index in cell.files.items()},
            today=today,
            seed=pin.seed,
            by_rule=cell.by_rule,
        )
        for line, cell in zip(lines, pin.cells, strict=True)
    ]


def _own_names(pin: Pin, tables: Sequence[Table], stored: Versions) -> dict[str, str]:
    """For each variable that names last week's file, this week's. Last week's then stays within reach in the thread."""
    code = pin.code
    bound = {name: tables[at] for cell in pin.cells for name, at in cell.tables.items() if name not in cell.grids}
    moved = {name: one for name, one in bound.items() if name != "df" and stored.by_variable.get(name, one) != one}
    names = {
        name: one.name if stored.by_variable.get(one.name) == one else f"{one.name}_v{one.version}"
        for name, one in moved.items()
    }
    # A query that is built up in a variable, or a column of the same name, would not be renamed rightly.
    taken = {*re.findall(r"\w+", code)} - names.keys()
    columns = {column.name for table in tables for column in table.columns}
    is_safe = taken.isdisjoint(names.values()) and columns.isdisjoint(names) and len({*names.values()}) == len(names)
    return names if is_safe and not re.search(r"\b(sql|original)\(\s*[^\s\"'f]", code) else {}


async def run_pin(services: Services, channel: Channel, pin: Pin, tables: Sequence[Table], today: date) -> list[Step]:
    """The run's steps. Raises DoesNotFit. Their reason is the pinned question, since a model's may quote old numbers.

    The planner reads that reason to follow up on the run.
    """
    channel.standing.use(pin.draws_on)
    cells = await cells_for(services, channel, pin, tables, today)
    probes = probes_after(cells)
    shown = [*(cell.is_shown for cell in pin.cells), *(False for _ in probes)]
    runs = await run_clean(
        services, channel, [*cells, *probes], shown, pin.question, services.settings.max_report_cells
    )
    require_period_in_tables(
        pin, tables, runs[-1][0].output if len(runs) > len(cells) else "", runs[: len(cells)][-1][0], today
    )
    steps = []
    for pinned, cell, (run, seconds) in zip(pin.cells, cells, runs, strict=False):
        step = await step_of(cell, await with_finished_files(run, cells, services, channel), channel.files)
        reason = clip(pin.question, 300) if pinned.is_shown else "Prepare what the pinned code uses"
        steps.append(step.model_copy(update={"reason": reason, "seconds": seconds}))
    return steps
