"""`sheet_cells`: a table's sheet as it stands, with no reading rule applied."""

from functools import partial

from langchain_core.tools import BaseTool

from bot.agent.tools.step_tool import step_tool
from bot.errors import Hidden, UnreadableFile
from bot.messages import Step
from bot.runtime.turn_state import Turn
from bot.sources.files import add_grid
from bot.tables.table import Table

_ROWS = 30


def sheet_cells(turn: Turn) -> BaseTool:
    return step_tool("sheet_cells", "table", "Load a misread table's raw cells.", partial(_load, turn))


def may_differ_from_its_sheet(table: Table) -> bool:
    """Whether reading may have left something out, which it has not for a plain list with no notice."""
    return bool(table.notices or table.form) and not (table.is_saved or table.is_large)


async def _load(turn: Turn, variable: str) -> Step:
    table = turn.scope.get(variable.strip())
    if not table or table.is_saved:
        names = [name for name, other in turn.scope.items() if not other.is_saved]
        return Step(ok=False, output=f"Name an uploaded table: {', '.join(names)}.")
    try:
        grid = await add_grid(turn.services, turn.channel, table)
    except (UnreadableFile, Hidden) as error:
        return Step(ok=False, output=str(error))
    # It is a table like any other, so that cells which use it can be rerun and exported.
    turn.scope[grid.name] = grid
    step = await turn.run_cell(f"# Look at the sheet's cells\n{grid.name}.head({_ROWS})")
    said = f"{grid.name} has {grid.rows:,} rows, all as text. If asked to tidy it, reshape it and use save_table."
    return step.model_copy(update={"kind": "preparation", "remarks": (*step.remarks, said)})
