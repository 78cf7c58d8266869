"""Which tables an answer rests on, for its source line."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

from bot.channel.thread import cells_of
from bot.code.dependencies import tables_behind
from bot.errors import TableGone
from bot.messages import Answer, Step
from bot.runtime.turn_state import Turn
from bot.tables.table import Table

_NUMBER = re.compile(r"\d[\d,.]{0,30}\d")


async def sources_of(answer: Answer, turn: Turn) -> list[Table]:
    if answer.status not in ("answered", "stopped"):
        return []
    tables = []
    for table_id in dict.fromkeys(await asyncio.to_thread(_table_ids, answer, turn)):
        with suppress(TableGone):
            tables.append(await turn.channel.tables.get(table_id))
    return tables


def _table_ids(answer: Answer, turn: Turn) -> list[str]:
    """Those behind the turn's steps. With none, an answer rests on the earlier ones whose numbers it quotes."""
    used = _behind(turn.thread.steps, turn.steps)
    is_from_outside = any(step.ok and step.kind == "lookup" for step in turn.steps)
    if used or is_from_outside or turn.is_command or not turn.question.text or answer.status != "answered":
        return used
    numbers = set(_NUMBER.findall(answer.text))
    worked = [past for past in turn.thread.turns if any(step.ok for step in past.answer.working)]
    quoted = [past for past in worked if not numbers.isdisjoint(_NUMBER.findall(past.answer.text))][-3:]
    for past in quoted:
        before = [step for one in turn.thread.turns if one.number < past.number for step in one.answer.steps]
        used += _behind(before, past.answer.steps)
    return used


def _behind(earlier: Sequence[Step], steps: Sequence[Step]) -> list[str]:
    """The tables that flow into these steps, directly or through the variables of earlier cells."""
    cells, own = cells_of([*earlier, *steps]), {step.cell.id for step in steps if step.cell}
    places = {cell.id: place for place, cell in enumerate(cells) if cell.id in own}
    others = [step for step in steps if step.ok and not step.is_hearsay and not (step.cell and step.cell.id in places)]
    through_code = tables_behind(cells, indexes=set(places.values())) if places else []
    return [*through_code, *(table_id for step in others for table_id in step.tables)]
