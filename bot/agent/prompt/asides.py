"""What the files hold beyond the tables' profiles: titles, notes, removed rows, a form's cells, and files not named."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bot.agent.prompt.focus import Focus
from bot.agent.prompt.quoting import fitting, quoted
from bot.tables.aside import Aside
from bot.tables.table import Table
from bot.text.shortening import counted, first_few

_WORDS_ROOM, _FORM_ROOM, _FILES_ROOM, _LONGEST = 2000, 5500, 1500, 800
"""In characters, for all tables together."""
_TABLES, _NAMES = 5, 12
_TITLES = {
    "above": "Above it",
    "below": "Below it",
    "total": "Totals removed (@n: stood before row index n)",
    "heading": "Headings removed (@n: heads the rows from index n)",
}


def forms_shown(focus: Focus) -> dict[str, list[str]]:
    """By table id, the rows of each sheet that is no plain list, is near the question, and fits whole."""
    tables = _current(focus)
    near = {table.origin.id for table in tables[:1]} | {one.origin.id for one in tables if one.name in focus.question}
    forms, room = {}, _FORM_ROOM
    for table in tables[:_TABLES]:
        cells = [quoted(line, _FORM_ROOM)[1:-1] for line in table.form]
        if cells and table.origin.id in near and not _is_stacked(table, tables) and fitting(cells, room) == cells:
            forms[table.id], room = cells, room - sum(map(len, cells))
    return forms


def depends_on_question(focus: Focus) -> bool:
    """Whether a question could bring up a form or a title that is not shown without one."""
    tables = _current(focus)
    return len(tables) > 1 and (any(table.form for table in tables) or any(one.asides for one in tables[_TABLES:]))


def describe_asides(focus: Focus, described: str, forms: Mapping[str, list[str]], *, has_values: bool) -> str:
    """Adds to `described`, and repeats nothing that is in it. Without `has_values`, no cell's text is given."""
    tables, words = _current(focus), _WORDS_ROOM
    lines = [*_files(tables, focus, described), *_alike(tables)]
    for table in tables[:_TABLES]:
        variable = focus.variables[table.id][0]
        if durations := [quoted(column.name) for column in table.columns if column.is_duration]:
            lines.append(f"In {variable}, these are timedeltas: {first_few(durations, _NAMES)}")
        if not has_values or _is_stacked(table, tables):
            continue
        if cells := forms.get(table.id):
            lines += [
                f"The sheet of {variable} is no plain list. Its rows, each from the cell named (^: as above):",
                *cells,
            ]
        elif said := _asides(table.asides, words * 2 // 3 if len(tables) > 1 else words):
            words -= sum(map(len, said))
            whole = "" if table.data.unhidden else f" (set_aside({variable}) has it all, with figures)"
            lines += [f"Not in the rows of {variable}{whole}:", *said]
    return "\n".join(lines)


def _current(focus: Focus) -> list[Table]:
    return [table for table in focus.tables() if focus.is_current(table) and not table.is_grid]


def _is_stacked(table: Table, tables: Sequence[Table]) -> bool:
    """Whether another table has its rows, and it is not the one that the question is about."""
    return table is not tables[0] and any(
        one.origin.id == table.origin.id and table.sheet in one.parts for one in tables
    )


def _asides(asides: Sequence[Aside], room: int) -> list[str]:
    """Lines for the rows that were set aside. Titles and notes come first, since they hold the units."""
    left_out = sum(aside.before for aside in asides if aside.kind == "more")
    lines = []
    for kind, title in _TITLES.items():
        place = "" if kind in ("above", "below") else "@{}"
        texts = [
            quoted(aside.text, _LONGEST) + place.format(aside.before)
            for aside in asides
            if aside.kind == kind and aside.text
        ]
        shown = fitting(texts, room)
        room -= sum(map(len, shown))
        left_out += len(texts) - len(shown)
        lines += [f"{title}: {', '.join(shown)}"] if shown else []
    return [*lines, f"And {counted(left_out, 'more row')}, which sheet_cells shows."] if lines and left_out else lines


def _files(tables: Sequence[Table], focus: Focus, described: str) -> Iterator[str]:
    """A line for each file that has a table which is not named yet. Each gets an equal share of the room."""
    words = set(described.replace(",", " ").replace(":", " ").replace(")", " ").split())
    unnamed = defaultdict(list)
    for table in sorted(tables, key=lambda table: (-table.origin.at, not table.parts)):
        if not words & {*focus.variables[table.id]}:
            unnamed[table.origin.file_name].append(table)

    def line(file_name: str) -> str:
        own = unnamed[file_name]
        names = [f"{one.name} (stacks {len(one.parts)} of these)" if one.parts else one.name for one in own]
        shown = max(1, len(fitting(names, _FILES_ROOM // len(unnamed))))
        return f"Also from {quoted(file_name, 80)}: {first_few(names, shown)}"

    yield from (lines := fitting(map(line, unnamed), 2 * _FILES_ROOM))
    if more := len(unnamed) - len(lines):
        yield f"And tables from {counted(more, 'older file')}."


def _alike(tables: Sequence[Table]) -> Iterator[str]:
    """The files of one message that have the same columns. Those of an archive are stacked already."""
    groups: dict[tuple[str, frozenset[str]], dict[str, str]] = defaultdict(dict)
    for table in tables:
        if table.origin.post_id and not table.position and not table.is_saved:
            groups[table.origin.post_id, frozenset(one.name for one in table.columns)][table.origin.id] = table.name
    for names in [[*group.values()] for group in groups.values() if len(group) > 1][:2]:
        yield f"Sent together with the same columns, so for the whole, concat: {first_few(sorted(names), 2 * _NAMES)}"
