"""Hides and unhides columns: changes the channel's tables, and removes the turns that quote what is now hidden."""

import re
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from bot.channel.audit import record_change
from bot.channel.channel import Channel
from bot.channel.fence import Removal
from bot.channel.headers import column_key
from bot.channel.hider import HidingPlan
from bot.channel.hiding import Hiding
from bot.channel.storing import delete_files
from bot.channel.tables import digests_of
from bot.channel.thread import PastTurn
from bot.errors import Hidden
from bot.runtime.forgetting import remove
from bot.runtime.services import Services
from bot.store.interface import Entry
from bot.tables.hiding.records import FIGURE
from bot.tables.table import Origin, Reading, Table
from bot.text import markdown

if TYPE_CHECKING:
    import pyarrow as pa

_SETTING = "THREADSHEET_HIDE_PERSONAL"


@dataclass(frozen=True)
class Change:
    plan: HidingPlan
    turns: Sequence[PastTurn] = ()
    """Those of the channel's own that were removed."""


async def change_hiding(
    services: Services,
    channel: Channel,
    revise: Callable[[Hiding], Hiding],
    also: Callable[[HidingPlan], Awaitable[list[Entry]]] | None = None,
    *,
    only_current: bool = False,
) -> Change:
    """Changes what is hidden, the tables and the turns in one commit, together with the writes that `also` gives.

    `only_current` leaves earlier versions as they are.
    """
    channel = channel.whole
    while True:
        before = await channel.tables.hiding()
        plan = await channel.tables.plan_hiding(revise, only_current=only_current)
        if not plan.after:
            writes = [*plan.writes, *(await also(plan) if also else ())]
            if (plan.hiding == before and not also) or await channel.store.commit(writes, expect=plan.expect):
                return Change(plan)
            continue
        # The bare cells of a sheet are as good as its file.
        files = {table.data.original for table in plan.after if table.data.unhidden}
        grids = {one.id for one in await channel.tables.all() if one.is_grid and one.data.original in files}
        removal = Removal(tables=frozenset(grids), replaced=frozenset(table.data.arrow for table in plan.before))
        try:
            turns = await remove(services, channel, removal, plan, partial(_turns_that_go, plan, grids), also)
        finally:
            await delete_files(
                channel, digests_of([*plan.before, *plan.after]) - digests_of(await channel.tables.all())
            )
        if turns is not None:
            return Change(plan, [turn for turn in turns if turn.answer.text and not turn.visitor])


async def hide_personal(services: Services, channel: Channel, origin: Origin, readings: Sequence[Reading]) -> None:
    """Hides the columns that look personal in a file that is about to be added, if the operator has asked for that.

    Raises Hidden for a visitor's query, whose names are the visitor's choice and must not change the channel.
    """
    personal = [column.name for reading in readings for column in reading.columns if column.personal]

    def still_shown(hiding: Hiding) -> list[str]:
        return [name for name in personal if column_key(name) not in hiding.unhidden and not hiding.covering(name)]

    if services.settings.hide_personal and (names := still_shown(await channel.tables.hiding())):
        if channel.standing.visitor and origin.kind == "query":
            raise Hidden(
                f"The column {markdown.code(names[0])} looks personal, so no query from outside the channel may give "
                "it. Name the other columns, with no `*`."
            )
        # First, since the change may overtake this very turn.
        await record_change(channel.store, channel.key, _SETTING, *(f"hid column {name}" for name in names))
        await change_hiding(services, channel, lambda hiding: hiding.with_hidden(still_shown(hiding), _SETTING))


async def hide_new_values(services: Services, channel: Channel, added: list[Table]) -> list[Table]:
    """A hidden column may bring values that other tables show under another name. Returns `added`, up to date."""
    if not any([await _has_new_tokens(channel, table) for table in added]):
        return added
    change = await change_hiding(services, channel, lambda hiding: hiding, only_current=True)
    changed = {table.id: table for table in change.plan.after}
    return [changed.get(table.id, table) for table in added]


async def _has_new_tokens(channel: Channel, table: Table) -> bool:
    """Whether a hidden column has a value that it did not have in the version before."""
    if not (hidden := [column.name for column in table.columns if column.is_hidden]):
        return False
    before = (await channel.tables.current()).by_variable.get(f"{table.name}_v{table.version - 1}")
    if not before or table.is_large or not {*hidden} <= {one.name for one in before.columns if one.is_hidden}:
        return True

    def tokens(pieces: Iterator["pa.Table"]) -> set[object]:
        return {token for piece in pieces for column in piece.columns for token in column.unique().to_pylist()}

    return not await channel.tables.scan(table, tokens, hidden) <= await channel.tables.scan(before, tokens, hidden)


async def _turns_that_go(plan: HidingPlan, grids: Collection[str], turns: list[PastTurn]) -> list[PastTurn]:
    """The turns that the hiding removes. One with code takes the rest of its thread, which may build on that code."""
    changed = list(zip(plan.before, plan.after, strict=True))
    with_tokens = {new.id for _, new in changed if new.data.unhidden}
    columns = {
        before.name
        for old, new in changed
        for before, after in zip(old.columns, new.columns, strict=True)
        if after.has_tokens or before.has_tokens or before.name != after.name
    }
    ids = {table.id for table in plan.after}
    texts = list(map(_text_of, turns))
    plainly, perhaps = await plan.quotes(texts, False), await plan.quotes(texts, True)
    # The prompt had a sheet's printed totals, so an answer can quote one without a step.
    totals = set().union(*(_printed_figures(old) - _printed_figures(new) for old, new in changed))
    plainly = [
        is_plain or bool(totals and totals & _figures(text)) for is_plain, text in zip(plainly, texts, strict=True)
    ]

    def goes(turn: PastTurn, is_plain: bool, is_possible: bool) -> bool:
        if is_plain or not turn.table_ids.isdisjoint(grids) or (is_possible and turn.table_ids & with_tokens):
            return True
        # Code can print a value in any form, and a chart or a file cannot be searched.
        steps = turn.answer.steps if turn.table_ids & ids else ()
        is_named = any(_names(f"{step.input}\n{step.output}", name) for step in steps for name in columns)
        is_opened = any(
            with_tokens.intersection(step.cell.files.values() if step.cell else step.tables) for step in steps
        )
        return is_named or is_opened or bool(turn.table_ids & with_tokens and (turn.answer.charts or turn.answer.files))

    gone, broken = [], set()
    for turn, *quoting in sorted(zip(turns, plainly, perhaps, strict=True), key=lambda row: row[0].number):
        thread = turn.question.place.thread_key
        if thread in broken or goes(turn, *quoting):
            gone.append(turn)
            broken |= {thread} if any(step.cell for step in turn.answer.steps) else set()
    return gone


def _printed_figures(table: Table) -> set[str]:
    return _figures("\n".join(aside.text for aside in table.asides))


def _figures(text: str) -> set[str]:
    """Their digits, but for zero cents. A year or a small number could be there by chance."""
    digits = (re.sub(r"[.,]00?$|\D", "", figure) for figure in FIGURE.findall(text))
    return {one for one in digits if len(one) > 3 and not re.fullmatch(r"(19|20)\d\d", one)}


def _names(text: str, column: str) -> bool:
    return column in text and bool(re.search(rf"(?<!\w){re.escape(column)}(?!\w)", text))


def _text_of(turn: PastTurn) -> str:
    answer = turn.answer
    notices = [*answer.notices, *turn.refusals, *(notice for step in answer.steps for notice in step.notices)]
    texts = [turn.question.text, answer.text, *(one.contents for one in notices), *(one.text for one in answer.offers)]
    # A finding can name a row from the middle of a long table, which neither the text nor the step keeps.
    texts.append(answer.on_paper.finding)
    for step in answer.steps:
        texts += [step.reason, step.input, step.output, *step.remarks]
        grids = [part for part in (step.result, *step.parts) if part and not isinstance(part, str)]
        texts += [str(value) for grid in grids for row in (grid.columns, *grid.rows) for value in row]
    return "\n".join(texts)
