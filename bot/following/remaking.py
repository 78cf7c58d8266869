"""Makes a saved table again from its parents' newest issues, with the code that it was saved with."""

import hashlib
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

from bot.channel.channel import Channel
from bot.channel.hiding import Hiding
from bot.channel.scope import Versions
from bot.code.ageing import reads_the_day
from bot.code.dependencies import without_unread_tables
from bot.code.inert import cells_to_keep
from bot.code.mentions import may_use_column, mentions_in, reads_values
from bot.errors import Refused
from bot.following.coverage import gap_in_tables, probes_after
from bot.following.fit import changes_after, displaced_rows, misfits_after, other_columns, reordering
from bot.following.lineage import followed_issues
from bot.following.lookups import broken_among, lookups_in
from bot.following.losses import losses
from bot.following.periods import in_step, lagging, shared_ends, skipped_issues
from bot.following.successors import why_none_follows
from bot.messages import Cell
from bot.notices.kinds import Level, NoticeKind
from bot.notices.notice import Notice
from bot.runtime.clean_runs import run_clean
from bot.runtime.services import Services
from bot.sandbox.reading import Parsed
from bot.sources.files import add_file, add_grid
from bot.tables.hiding.records import TOKEN_PREFIX
from bot.tables.issues import empty_columns, names_of
from bot.tables.table import Making, Parent, Reading, Saved, Table

OF_EXPIRY = NoticeKind.HISTORY_STARTS, NoticeKind.HISTORY_HAS_GAP
"""These are told of the collection itself, beside whatever is made from it."""
_SAVE_AGAIN = "Ask for the table again and save it"


class Changed(Refused):
    """Something that a table's code relied on has changed, so it is not made again until a person accepts that."""

    def __init__(self, changes: Sequence[Notice]) -> None:
        super().__init__("something that its code relies on has changed. Mend the data, or ask for the table again.")
        self.changes = changes


def cells_behind(cells: Sequence[Cell]) -> Sequence[Cell]:
    """The last cell, and those that could bear on it."""
    return without_unread_tables([cells[at] for at in cells_to_keep([cell.code for cell in cells], [len(cells) - 1])])


async def making_of(services: Services, channel: Channel, name: str, cells: Sequence[Cell]) -> tuple[Making, ...]:
    """The code of the cells, the last of which saves a table. It is empty if the table cannot follow its sources.

    That is so where the code reads an issue that is not the newest, as a history that was stacked by hand does.
    """
    try:
        making = await _with_earlier_code(channel, name, [*map(_making, cells)])
    except Refused:
        return ()
    stored = await channel.tables.current(ids := ids_in(making))
    if not ids or not ids <= stored.by_id.keys() or any(has_successor(stored.by_id[one], stored) for one in ids):
        return ()
    if len(making) > len(cells):
        joined = [Cell(id=uuid.uuid4().hex, **one.model_dump()) for one in making]
        run, _ = (await run_clean(services, channel, joined, [False] * len(joined)))[-1]
        return tuple(making) if run.error is None else ()
    return tuple(making)


async def _with_earlier_code(channel: Channel, name: str, making: Sequence[Making]) -> list[Making]:
    """Puts the code of the version that it amends first, since a table cannot follow itself. Raises Refused."""
    before, after, stored = list[Making](), list[Making](), await channel.tables.current(ids_in(making))
    bound: dict[str, str] = {}
    for cell in making:
        read = {variable: stored.by_id[one] for variable, one in cell.tables.items() if one in stored.by_id}
        own = {variable: one for variable, one in read.items() if await _comes_from(channel, one, name)}
        for variable, table in own.items():
            if bound.get(variable) == table.id:
                continue
            if not (isinstance(origin := table.origin, Saved) and origin.making):
                raise Refused("it has no code.")
            parents = (await channel.tables.current(ids := ids_in(origin.making))).by_id
            await _require_same_hiding(channel, table, [parents[one] for one in ids & parents.keys()], origin.making)
            before += await _with_earlier_code(channel, name, origin.making)
            kept = f"_{table.name}_v{table.version}"
            # The later code was given its tables as they are stored, whatever the earlier did to their variables.
            lines = [f"{one} = original({one!r})" for one in sorted({key for old in before for key in old.tables})]
            lines += [f"{kept} = pd.read_parquet({origin.file_name!r})", f"import os; os.remove({origin.file_name!r})"]
            before.append(cell.model_copy(update={"code": "\n".join(lines), "tables": {}, "files": {}}))
            after.append(before[-1].model_copy(update={"code": f"{variable} = {kept}.copy()"}))
        bound |= cell.tables
        after.append(cell.model_copy(update={"tables": {k: one for k, one in cell.tables.items() if k not in own}}))
    return before + after


async def _comes_from(channel: Channel, table: Table, name: str) -> bool:
    """Whether it is a version of the table of that name, or follows one."""
    ids = ids_in(table.origin.making) if isinstance(table.origin, Saved) else set()
    parents = (await channel.tables.current(ids)).by_id
    return table.name == name or any([await _comes_from(channel, parents[one], name) for one in ids & parents.keys()])


def ids_in(making: Sequence[Making]) -> set[str]:
    return {one for cell in making for one in (*cell.tables.values(), *cell.files.values())}


def hidden_in(parents: Sequence[Table], hiding: Hiding) -> tuple[str, ...]:
    """The `ran_under` of a table that is made from these now."""
    return tuple(one.id for one in hiding.hidden) if any(one.data.unhidden for one in parents) else ()


def has_old_tokens(table: Table, hiding: Hiding) -> bool:
    """Whether its code was given tokens for values that have since been brought back, which they no longer match."""
    tokens = {*table.origin.ran_under} if isinstance(table.origin, Saved) and table.origin.making else set()
    return not tokens <= {one.id for one in hiding.hidden}


def has_successor(table: Table, stored: Versions) -> bool:
    """Whether its export has a newer issue, or its file has been read again."""
    newest = stored.newest_issue(table)
    return newest.origin.id != table.origin.id or not (table.is_grid or newest.id == table.id)


def is_of_another_day(table: Table, today: date) -> bool:
    """Whether its code counts from the day on which it runs, and last ran on an earlier one."""
    making = table.origin.making if isinstance(table.origin, Saved) else ()
    return any((cell.today or table.origin.day) < today and reads_the_day(cell.code) for cell in making)


def inherited_notices(parents: Sequence[Table], cells: Sequence[Cell]) -> list[Notice]:
    """The parents' warnings about whatever the code may have used. Saving a table must not wash them off."""
    code = "\n".join(cell.code for cell in cells)
    return [
        replace(notice, parts=notice.parts or [parent.label])
        for parent in parents
        for notice in parent.notices
        if notice.is_pressing
        and notice.kind not in OF_EXPIRY
        and (
            notice.kind.affects_all_columns
            or not notice.columns
            or any(may_use_column(code, one) for one in notice.columns)
        )
    ]


async def make_again(
    services: Services,
    channel: Channel,
    table: Table,
    stored: Versions,
    today: date,
    *,
    is_accepted: bool = False,
    expired: Sequence[Table] = (),
    given: Mapping[str, Table] | None = None,
) -> Table:
    """Stores the next version. Raises Refused with the reason.

    `stored` must have the table's parents, but for the `expired` ones. Nobody is asked about a change since those, and
    the new version has it as a doubt. The tables that are `given`, by export, take the place of the newest issues. The
    result is then a snapshot under another name, and the table itself stays as it is.
    """
    origin = table.origin
    assert isinstance(origin, Saved)
    ids = ids_in(origin.making)
    known = {one.id: one for one in expired} | {one: stored.by_id[one] for one in ids & stored.by_id.keys()}
    if not ids <= known.keys():
        raise Refused("a table that it was made from is gone.")
    successors = {one: await _successor(services, channel, known[one], stored, given or {}) for one in sorted(ids)}
    read = {one for cell in origin.making for one in cell.tables.values() if not known[one].is_grid}
    moved = [(known[one], new) for one, new in successors.items() if one in read and one != new.id]
    code, changes, notices = origin.code, list[Notice](), list[Notice]()
    for old, new in moved:
        if faults := misfits_after(old, new, code):
            raise Refused("; ".join(faults) + ".")
        changes += await changes_after(channel, old, new, code, has_old_rows=old not in expired)
        variables = {name for cell in origin.making for name, one in cell.tables.items() if one == old.id}
        moved_rows = displaced_rows(old.rows, new, code, variables)
        changes += [replace(one, tables=[new.name], label=new.label) for one in moved_rows]
        notices += other_columns({one.name: one.type for one in old.columns}, new, code)
    sources = [] if expired else [(known[one], successors[one]) for one in sorted(ids)]
    before, after = ({pair[0].export: pair[at] for pair in sources} for at in (0, 1))
    changes += await broken_among(channel, await lookups_in(channel, before, code), after, code) if moved else []
    changes += await _out_of_step(channel, before, after) if len(before) > 1 else []
    changes += [notice for _, notice in skipped_issues([*successors.values()], stored, code)]

    def told(changes: Sequence[Notice]) -> list[Notice]:
        if (doubts := [one for one in changes if one.kind.level == Level.DOUBT]) and not (is_accepted or expired):
            raise Changed(doubts)
        own = (one for one in changes if not (is_accepted and one.kind.level == Level.DOUBT))
        return [replace(one, values=(), tables=(), label="", parts=[one.label]) for one in own]

    async def check(made: Parsed) -> list[Notice]:
        # A table that keeps rows or figures may only mark the recent ones.
        if reads_the_day(code) and _is_nothing(made.reading):
            used = ((own, one) for own in parents for one in own.columns if may_use_column(code, one.name))
            if gap := gap_in_tables(used, runs[-1].output, today, is_nothing=True):
                raise Refused(gap[0].lower() + gap[1:])
        last = next((new.label for old, new in sources if old != new), "")
        lost = await losses(channel, table, made, sources, code) if last else []
        return told([replace(one, tables=[table.name], label=last) for one in lost])

    notices = [one for one in notices if not (is_accepted and one.kind.level == Level.DOUBT)] + told(changes)
    cells = list(_cells(origin.making, known, successors, today))
    parents = list({parent.id: parent for parent in successors.values()}.values())
    await _require_same_hiding(channel, table, parents, origin.making)
    probed = [*cells, *probes_after(cells)]
    runs = [run for run, _ in await run_clean(services, channel, probed, [cell is cells[-1] for cell in probed])]
    if (run := runs[: len(cells)][-1]).error is not None:
        raise Refused("its code fails on that file.")
    if not (saved := dict(run.files).get(origin.file_name)):
        raise Refused("the result is too large to save.")
    now = max(time.time(), origin.at + 0.001)
    fields = {
        "id": hashlib.sha256(" ".join([table.id, *(one.id for one in parents)]).encode()).hexdigest()[:24],
        "at": now,
        "day": today,
        "is_unasked": any(parent.origin.is_unasked for parent in parents),
        "parents": tuple(map(Parent.of, parents)),
        "making": tuple(map(_making, cells)),
        "written_under": table.made_under,
        "ran_under": hidden_in(parents, await channel.tables.hiding()),
    }
    taken = {one.name for one in stored if one.is_renewed or not one.is_saved} if given else ()
    if given:
        file_name = f"{table.name} of {next(iter(given.values())).name}.parquet"
        fields |= {"file_name": file_name, "making": (), "snapshot_code": code}
    emptied = (_come_empty(table, known[old], new, cells) for old, new in successors.items())
    notices += [*inherited_notices(parents, cells), *(notice for own in emptied for notice in own)]
    notices += [Notice(NoticeKind.TYPED_VALUES_STAY, origin.typed)] if origin.typed else []
    origin = origin.model_copy(update=fields)
    [made] = await add_file(services, channel, origin, saved, taken=taken, notices=notices, check=check)
    return made


async def _out_of_step(channel: Channel, *parents: Mapping[str, Table]) -> list[Notice]:
    """A doubt for each source that was of one period with another, and now lags. Takes the old parents and the new."""
    then, now = [{**await followed_issues(channel, own.values()), **own} for own in parents]
    return [
        Notice(NoticeKind.PERIODS_DIFFER, [now[ahead].label], tables=[now[behind].name], label=now[behind].label)
        for behind, ahead in lagging(now, in_step(then), shared_ends(then))
    ]


def _is_nothing(made: Reading) -> bool:
    figures = [one for one in made.columns if one.type in ("integer", "number")]
    return not made.rows or (bool(figures) and not any(one.low or one.high for one in figures))


def _come_empty(table: Table, old: Table, new: Table, cells: Sequence[Cell]) -> list[Notice]:
    """A notice for each used column that has come empty. Its sum is 0, and the saved table would not show why."""
    told = {name for one in table.notices if one.kind == NoticeKind.CAME_EMPTY for name in one.columns}
    always = {*empty_columns(old)} - told
    used = [name for name in empty_columns(new) if any(may_use_column(cell.code, name) for cell in cells)]
    return [Notice(NoticeKind.CAME_EMPTY, columns=[name], parts=[new.label]) for name in used if name not in always]


async def _successor(
    services: Services, channel: Channel, parent: Table, stored: Versions, given: Mapping[str, Table]
) -> Table:
    newest = given.get(parent.export) or stored.newest_issue(parent)
    if newest == stored.newest_issue(parent) and (why := why_none_follows(newest, stored)):
        raise Refused(why[0].lower() + why[1:])
    return await add_grid(services, channel, newest) if parent.is_grid and not newest.is_grid else newest


def _making(cell: Cell) -> Making:
    return Making(code=cell.code, tables=cell.tables, files=cell.files, seed=cell.seed, today=cell.today)


def _cells(making: Sequence[Making], old: Mapping[str, Table], new: Mapping[str, Table], today: date) -> Iterator[Cell]:
    """The making's cells, bound to the new parents. Both mappings are by the ids of the old ones."""
    code, seen = "\n".join(cell.code for cell in making), set[tuple[str, str]]()
    for cell in making:
        firsts = [(name, one) for name, one in cell.tables.items() if (name, one) not in seen and not old[one].is_grid]
        lines = "".join(reordering(name, names_of(old[one]), new[one], code) for name, one in firsts)
        seen.update(firsts)
        tables, files = ({name: new[one].id for name, one in own.items()} for own in (cell.tables, cell.files))
        yield Cell(id=uuid.uuid4().hex, code=lines + cell.code, tables=tables, files=files, today=today, seed=cell.seed)


async def _require_same_hiding(
    channel: Channel, table: Table, parents: Sequence[Table], making: Sequence[Making]
) -> None:
    """Raises Refused if the code tests a column that was since hidden or unhidden. It would match nothing, unseen."""
    code, hiding = "\n".join(cell.code for cell in making), await channel.tables.hiding()
    hidden = {one.id for one in hiding.hidden}
    named = [(own, one.name) for own in parents for one in own.columns if one.has_tokens and one.name in code]
    for parent, column in named:
        since, own = hidden - {*table.made_under}, hiding.covering(column, parent)
        if (own.id in since if own else since) and await _rests_on_values(channel, parent, column, making[:-1]):
            undo = f"say “unhide: {own.column}”" if own else "unhide the column"
            raise Refused(f"its code uses a column that has been hidden since. {_SAVE_AGAIN}, or {undo}.")
    if TOKEN_PREFIX in code and {*table.made_under} - hidden and not named:
        raise Refused(f"its code names a token of a column that is no longer hidden. {_SAVE_AGAIN}.")


async def _rests_on_values(channel: Channel, table: Table, column: str, making: Sequence[Making]) -> bool:
    """Whether the code needs the column's values: it names one, or does more than list, group or join by it."""
    code = "\n".join(cell.code for cell in making)
    if table.is_large or reads_values(code, column):
        return True
    mentions = mentions_in(code)
    texts = mentions.texts - {*names_of(table)}

    values = await channel.tables.compare(table, lambda data: data[column].unique().drop_null().to_pylist())
    # Numbers and dates have an order, which a listed column may be used for later.
    return any(not isinstance(one, str) or one in texts or any(map(one.count, mentions.tested)) for one in values)
