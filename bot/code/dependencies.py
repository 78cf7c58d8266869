"""Which cells and tables a result rests on, judged from the thread's code. In doubt, it rests on them.

Running the code cannot settle this: a cleaning step may change nothing this week, and much the next.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.code.effects import ANY_NAME, ARGUMENTS, Effects, as_uploaded, effects_of
from bot.code.file_names import matching_files
from bot.messages import Cell

_LIBRARIES = "<libraries>"
"""Stands for state that is in no variable of the thread, such as pandas' options or a random seed."""


@dataclass(frozen=True)
class _Line:
    """A top-level statement of a cell, or the handing over of a table or an upload before the cell runs."""

    cell: int
    reads: set[str]
    changes: set[str]
    replaces: set[str]
    table: tuple[str, str] | None = None
    """The variable or the file's name, and the table's id."""


def needed_cells(cells: Sequence[Cell], wanted: Collection[int]) -> list[int]:
    """The places of the `wanted` cells, and of those that must run before them."""
    lines, needed = list(_lines(cells)), set(wanted)
    while more := {line.cell for line in _basis(lines, needed, {_LIBRARIES}) if not line.table} - needed:
        needed |= more
    return sorted(needed)


def tables_behind(
    cells: Sequence[Cell], *, indexes: Collection[int] = (), variables: Collection[str] = ()
) -> list[str]:
    """The ids of the tables that flow into the cells at these places, and into these variables as they now are."""
    basis = _basis(list(_lines(cells)), indexes, variables)
    return list(dict.fromkeys(line.table[1] for line in basis if line.table))


def without_unread_tables(cells: Sequence[Cell]) -> list[Cell]:
    """Drops the tables that a cell was given only because their name is in a comment, or is also a column's."""
    read = {line.table for line in _basis(list(_lines(cells)), range(len(cells)), ()) if line.table}
    return [cell.model_copy(update={"tables": dict(sorted(read & cell.tables.items()))}) for cell in cells]


def _basis(lines: Sequence[_Line], cells: Collection[int], variables: Collection[str]) -> list[_Line]:
    """Goes backwards, and keeps the lines of these cells and each line that may change what is still wanted."""
    wanted, basis = set(variables), []
    for line in reversed(lines):
        if (line.cell in cells and not line.table) or line.changes & wanted:
            wanted = wanted - line.replaces | line.reads
            basis.append(line)
    return basis[::-1]


def _lines(cells: Sequence[Cell]) -> Iterator[_Line]:
    tables: dict[str, str] = {}
    files: dict[str, str] = {}
    functions: dict[str, Effects] = {}
    objects: dict[str, set[object]] = {}
    """For each variable, a token for every object that it may be or contain."""
    for index, cell in enumerate(cells):
        for name, table_id in cell.tables.items():
            if tables.get(name) != table_id:
                tables[name], objects[name] = table_id, {object()}
                given = {name, as_uploaded(name)}
                yield _Line(index, set(), given, given, (name, table_id))
        for name, table_id in cell.files.items() - files.items():
            files[name] = table_id
            yield _Line(index, set(), {f"/{name}"}, {f"/{name}"}, (name, table_id))
        for effects in effects_of(cell.code):
            reads, edits, texts = _through_functions(effects, functions)
            reads |= {f"/{name}" for name in matching_files(texts, files)} if files else set()
            if ANY_NAME in reads:
                reads |= {*objects, *map(as_uploaded, cell.tables)}
            edited = _follow_objects(effects, edits, objects, tables)
            if ANY_NAME in edits or edits - objects.keys():
                edited.add(_LIBRARIES)
            for name in effects.replaces:
                functions.pop(name, None)
            functions |= {name: functions[other] for name, other, _ in effects.shares if other in functions}
            functions |= effects.functions
            yield _Line(index, reads, effects.sets | edited, effects.replaces)


def _through_functions(effects: Effects, functions: Mapping[str, Effects]) -> tuple[set[str], set[str], set[str]]:
    """What a statement reads, edits and may open, together with the thread's functions that it uses."""
    known = {**functions, **effects.functions}
    reads, edits, used = set(effects.reads), set(effects.edits), set[str]()
    # A function that is defined inside a loop or a condition may be used there too.
    unseen = (reads | effects.functions.keys() - effects.replaces) & known.keys()
    while unseen:
        used.add(name := unseen.pop())
        reads |= known[name].reads
        edits |= known[name].edits
        unseen |= (known[name].reads & known.keys()) - used
    if ARGUMENTS in edits:
        edits = edits - {ARGUMENTS} | (effects.reads - used - {"print", "pd", "np", "plt"})
    return reads, edits, effects.texts.union(*(known[name].texts for name in used))


def _follow_objects(
    effects: Effects, edits: set[str], objects: dict[str, set[object]], tables: Collection[str]
) -> set[str]:
    """Updates `objects` for one statement, and returns every variable through which its edits show."""
    before = {name: objects.get(name, set()) for name in (*edits, *(other for _, other, _ in effects.shares))}
    made = effects.sets - effects.imports
    objects |= {name: {object()} for name in made if name in effects.replaces or name not in objects}
    # A part of a table is a copy, in pandas 3.
    shares = [(name, other) for name, other, is_part in effects.shares if not (is_part and other in tables)]
    passed = {other for name, other in shares if name in edits and name not in objects}
    # As many rounds as there are links, for a chain such as `a = b; c = a` inside one loop.
    for name, other in shares * len(shares):
        if name in objects:
            objects[name] = objects[name] | before[other] | objects.get(other, set())
    touched = {token for name in edits | passed for token in before[name] | objects.get(name, set())}
    return edits | {name for name, held in objects.items() if held & touched} if touched else set(edits)
