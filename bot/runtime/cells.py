"""Runs one cell for a turn, and words the outcome so that a model can act on it."""

import re
import uuid

from bot.channel.scope import named_tables
from bot.messages import Cell, Chart, File, Step
from bot.runtime.turn_state import Turn
from bot.sandbox.pool import Rebuild
from bot.sandbox.sandbox import Run
from bot.settings import BUILTIN
from bot.store.files import Files

_LOST = "The variables of earlier cells could not be rebuilt and are gone. The tables are as they were uploaded."
_DIFFERS = "Earlier cells were run again to rebuild the variables, and one gave a different result this time."


async def run_cell(turn: Turn, code: str) -> Step:
    # Models that learned from notebooks start with this line, which is not Python.
    code = re.sub(r"(?m)^%matplotlib .*\n?", "", code)
    cell = Cell(
        id=uuid.uuid4().hex,
        code=code,
        tables=named_tables(code, turn.scope),
        today=turn.today,
        by_rule=turn.settings.model_name == BUILTIN,
    )
    run, rebuild = await turn.services.sandboxes.run(turn.thread.key, turn.cells, cell, turn.channel.table_path)
    return await step_of(cell, run, turn.channel.files, rebuild)


async def step_of(cell: Cell, run: Run, files: Files, rebuild: Rebuild = Rebuild()) -> Step:  # noqa: B008
    """Stores the run's charts and files."""
    notices = (*([_LOST] if rebuild.lost else [_DIFFERS] if rebuild.differs else []), *run.notices)
    charts = []
    for alt, png in run.charts:
        digest = await files.put(png)
        charts.append(Chart(name=f"chart-{digest[:8]}.png", digest=digest, alt=alt))
    return Step(
        tool="python_repl",
        input=cell.code,
        arguments={"code": cell.code},
        ok=run.error is None,
        output="\n".join(filter(None, [run.output, run.error])),
        remarks=_remarks(run),
        changed=run.changed,
        charts=tuple(charts),
        files=tuple([File(name=name, digest=await files.put(data)) for name, data in run.files]),
        tables=tuple(dict.fromkeys(cell.tables.values())),
        notices=notices,
        result=run.result,
        cell=cell.model_copy(update={"printed": run.digest}),
        starts_clean=rebuild.lost,
    )


def change_remark(variable: str) -> str:
    return f"{variable} has been changed. original({variable!r}) gives the table as uploaded."


def _remarks(run: Run) -> tuple[str, ...]:
    if run.error is not None:
        return ("Nothing that this cell did was kept. The variables of earlier cells are still there.",)
    remarks = (
        *(f"Warning: {warning}" for warning in run.warnings),
        *(f"Attached to your reply: {alt}" for alt, _ in run.charts),
        *(f"Attached to your reply: the file {name}" for name, _ in run.files),
        *map(change_remark, run.changed),
    )
    return remarks if remarks or run.output else ("No output. Print what you want to see.",)
