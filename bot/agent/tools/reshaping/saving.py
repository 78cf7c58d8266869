"""`save_table`: stores a variable as a new table of the channel. It can never take an uploaded table's place."""

import asyncio
import hashlib
import keyword
from collections.abc import Sequence
from dataclasses import replace

from langchain_core.tools import BaseTool

from bot.agent.tools.step_tool import step_tool
from bot.code.ageing import months_in
from bot.code.dependencies import tables_behind
from bot.errors import UnreadableFile
from bot.following.periods import stacks_tables
from bot.following.remaking import cells_behind, hidden_in, ids_in, making_of
from bot.messages import Cell, Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.literals import frozen_in, months_of, taught_in
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.sources.files import add_file
from bot.tables.months import SURE_MONTHS
from bot.tables.names import variable_name
from bot.tables.table import Making, Parent, Queried, Saved, Table

# The cell is rerun, pinned and exported like any other, so it is plain pandas. It changes no variable of the thread.
_CELL = """\
# Save {variable} as a flat table
_flat = pd.DataFrame({variable})
_flat = _flat.reset_index(drop=not any(_flat.index.names) and _flat.index.dtype.kind == "i")
_flat.columns = [" ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in _flat.columns]
_flat = _flat.infer_objects()
_flat = _flat.astype({{c: "str" for c, t in _flat.dtypes.items() if str(t).startswith(("period", "interval", "cat"))}})
_flat.to_parquet({file_name!r}, index=False)
_flat.head()"""
_DESCRIPTION = "Keep a DataFrame for later threads. Its code reruns on each next upload, unless fixed (a snapshot)."
_FROZEN = (
    "Not saved. Its code reruns on each next upload, and these typed values would not move on: {}. Work them out from "
    "the data or `today`, and save again. For a snapshot, save with fixed. Only if they must stay the same for every "
    "future file, save again with no change."
)
_TWICE = (
    "Not saved. {} is made again from each new upload, so it already has this one's rows, and no earlier ones. For a "
    "history, propose `collect:`. Only if no row is here twice, save again with no change."
)
_NEXT = "Next: show these first rows in your reply. If a total differs and should not, fix the code and save again."


def save_table(turn: Turn) -> BaseTool:
    challenged: set[tuple[str, str]] = set()

    async def save_variable(variable: str, fixed: object = False) -> Step:
        return await _save(turn, variable.strip(), challenged, is_fixed=str(fixed).casefold() == "true")

    return step_tool("save_table", "variable", _DESCRIPTION, save_variable, flags=["fixed"])


async def _save(turn: Turn, variable: str, challenged: set[tuple[str, str]], *, is_fixed: bool) -> Step:
    """Saves the variable as a table. `challenged` has what the model has already been asked about in this turn."""
    stored = await turn.channel.tables.current(one for cell in turn.cells for one in cell.table_ids)
    if not variable.isidentifier() or keyword.iskeyword(variable):
        return Step(ok=False, output="Give the name of a variable that holds a DataFrame, not code.")
    name = variable_name(variable)
    if variable == "df" or is_name_taken(name, stored):
        return Step(ok=False, output=f"An uploaded table is never replaced. Give {variable} a new, telling name first.")

    ids = tables_behind(turn.cells, variables=[variable])
    sources = [table for table in stored if table.id in ids]
    step = await turn.run_cell(_CELL.format(variable=variable, file_name=f"{name}.parquet"))
    step = step.model_copy(update={"kind": "preparation"})
    if not step.ok:
        return step
    files, step = step.files, step.model_copy(update={"files": (), "remarks": (), "tables": tuple(ids)})
    if not files:
        return step.model_copy(update={"ok": False, "output": f"{variable} is too large to save."})
    cells = cells_behind([*turn.cells, step.cell]) if step.cell else []
    making = await making_of(turn.services, turn.channel, name, cells) if cells and not is_fixed else ()
    read = ids_in(making)
    parents = [table for table in await turn.channel.tables.current(read) if table.id in read] or sources
    if (twice := _stacked_twice(sources, cells)) and (variable, twice) not in challenged:
        challenged.add((variable, twice))
        return Step(ok=False, output=_TWICE.format(twice))
    typed = await _typed_values(turn, name, making, parents) if making else []
    if unasked := {(variable, value) for value in typed} - challenged:
        challenged |= unasked
        return Step(ok=False, output=_FROZEN.format(", ".join(typed)))
    amended = (one.origin for one in sources if one not in parents and isinstance(one.origin, Saved))
    typed = list(dict.fromkeys([*typed, *(value for origin in amended for value in origin.typed)]))
    try:
        parquet, code = await turn.channel.files.get(files[0].digest), "\n".join(cell.code for cell in cells)
        table = await save(turn, name, parquet, parents, making=making, typed=typed, code=code)
    except UnreadableFile as error:
        return step.model_copy(update={"ok": False, "output": str(error)})
    label = table.name + (f", version {table.version}" if table.version > 1 else "")
    checks = await _checks(turn, table, sources or parents, stored)
    notices = [
        replace(one, facts=[label, *one.facts], tables=[table.name])
        for one in (Notice(NoticeKind.SAVED, count=table.rows), *checks)
    ]
    return step.model_copy(update={"remarks": (_NEXT,), "notices": (*notices, *step.notices)})


def _stacked_twice(sources: Sequence[Table], cells: Sequence[Cell]) -> str:
    """The name of a saved table that the code stacks on a table which it already follows, or else nothing."""
    stacking = (cell for cell in cells if stacks_tables(cell.code) and cell.tables)
    ids = {one.id for one in sources} if any(stacking) else set()
    following = (one for one in sources if isinstance(one.origin, Saved) and ids & ids_in(one.origin.making))
    return next((one.name for one in following), "")


async def _typed_values(turn: Turn, name: str, making: Sequence[Making], sources: Sequence[Table]) -> list[str]:
    """What a pin would find frozen in the table's code, and in the queries that it reads. Its name may age too."""
    asked = [*((past.question.text, past.answer.steps) for past in turn.thread.turns), (turn.question.text, turn.steps)]
    steps, code = [step for _, own in asked for step in own], {one.code for one in making}
    queries = {one.origin.query.sql for one in sources if isinstance(one.origin, Queried)}
    written = [(one.cell.code, one) for one in steps if one.cell and one.cell.code in code and not one.cell.by_rule]
    written += [(repr(one.query), one) for one in steps if one.query in queries]
    taught, months = await taught_in(turn.channel), await months_of(turn.channel, sources)
    found = [one.text for pair in written for one in frozen_in(*pair, asked, taught, sources, months)]
    is_of_month = not found and months & {*months_in(name, SURE_MONTHS).values()}
    return [f"the month in the name {name}"] if is_of_month else list(dict.fromkeys(found))


def is_name_taken(name: str, stored: Sequence[Table]) -> bool:
    """Whether an upload has the name. Only a table that code made may get a new version by being saved."""
    return any(
        name == f"{table.name}_v{table.version}" or (name == table.name and (table.is_collection or not table.is_saved))
        for table in stored
    )


async def save(
    turn: Turn,
    name: str,
    parquet: bytes,
    parents: Sequence[Table],
    label_column: str = "",
    making: Sequence[Making] = (),
    typed: Sequence[str] = (),
    code: str = "",
) -> Table:
    """Stores a table that this turn made."""
    digest = await asyncio.to_thread(lambda: hashlib.sha256(parquet).hexdigest())
    # Its last version, or a parent, may have been made again since the question was asked.
    earlier = [*parents, *(one for one in await turn.channel.tables.current() if one.name == name)]
    # A turn that is taken again, after a crash, comes to the same id and so stores nothing twice.
    origin = Saved(
        id=f"{turn.question.id}-{name}-{digest[:12]}",
        file_name=f"{name}.parquet",
        post_id=turn.question.post_id,
        author=turn.question.author.id,
        at=max([turn.question.asked_at, *(one.origin.at + 0.001 for one in earlier if one.is_saved)]),
        day=turn.today,
        parents=tuple(map(Parent.of, parents)),
        label_column=label_column,
        making=tuple(making),
        snapshot_code="" if making else code,
        typed=tuple(typed),
        ran_under=hidden_in(parents, await turn.channel.tables.hiding()),
    )
    (table,) = await add_file(turn.services, turn.channel, origin, parquet)
    turn.changes.append(f"added table {table.key}")
    return table


async def _checks(turn: Turn, table: Table, sources: Sequence[Table], stored: Sequence[Table]) -> list[Notice]:
    """Notices on how a saved table's totals match its sources'. They still lack their first fact, its label."""
    if not sources:
        return [Notice(NoticeKind.SAVED_FROM_NO_TABLE)]
    if any(one.is_large for one in (table, *sources)):
        return [Notice(NoticeKind.SAVED_TOO_LARGE)]
    # A sheet's cells are also checked against what the reading rules made of them, which leaves out total rows.
    sheets = {(source.origin.id, source.sheet) for source in sources}
    compared = [*(other for other in stored if (other.origin.id, other.sheet) in sheets), *sources]
    await load("bot.following.totals")
    from bot.following.totals import check_totals

    opened = {other.name: await turn.channel.tables.read(other, lambda data: data) for other in compared}
    notices = await turn.channel.tables.read(table, lambda saved: check_totals(saved, opened))
    return notices or [Notice(NoticeKind.SAVED_WITHOUT_AMOUNTS)]
