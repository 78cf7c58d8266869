"""Keeps a pin's result out of another channel that hides what the result shows."""

import re
from collections.abc import Sequence

from bot.code.mentions import may_use_column
from bot.messages import Step
from bot.pins.matching import DoesNotFit
from bot.pins.pin import Pin
from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text import markdown


async def require_fit_to_cross(turn: Turn, pin: Pin, tables: Sequence[Table], steps: Sequence[Step]) -> None:
    """Raises DoesNotFit if the run uses or shows a column that is hidden there, and has no tokens here."""
    if not (to := turn.question.posts_to):
        return
    hiding = await turn.services.channel(to.channel_key).tables.hiding()
    code = "\n".join([*(cell.code for cell in pin.cells), *(one.query.sql for one in pin.inputs if one.query)])
    results = [step for step, cell in zip(steps, pin.cells, strict=False) if cell.is_shown]
    grids = [part for step in results for part in (step.result, *step.parts) if part and not isinstance(part, str)]
    cells = (str(value) for grid in grids for row in (grid.columns, *grid.known) for value in row)
    shown = "\n".join([*(step.output for step in results), *cells])
    plain = {column.name for table in tables for column in table.columns if not column.is_hidden}
    # A chart or a file cannot be searched.
    is_sealed = any(step.charts or step.files for step in steps)
    used = {*re.findall(r"\w+", code)} - {column.name for table in tables for column in table.columns}
    queried = used if any(one.query for one in pin.inputs) else set()
    for name in sorted(filter(hiding.covering, plain | queried)):
        if (
            re.search(rf"(?<!\w){re.escape(name)}(?!\w)", f"{code}\n{shown}")
            or (is_sealed and may_use_column(code, name))
            or await turn.channel.tables.is_quoted(tables, [name], shown)
        ):
            raise DoesNotFit(pin, f"It uses {markdown.code(name)}, which the channel that gets the post has hidden.")
