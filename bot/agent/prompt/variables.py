"""Tells the model of the thread's variables, which outlast the turns that its history has room for."""

from bot.code.effects import definitions_in
from bot.runtime.cells import change_remark
from bot.runtime.turn_state import Turn
from bot.text.shortening import clip

MAX_NAMES, MAX_DEFINITIONS = 80, 15
_DEFINITION = 100


def describe_variables(turn: Turn) -> str:
    definitions: dict[str, str] = {}
    for cell in reversed(turn.cells):
        for name, definition in reversed(definitions_in(cell.code)):
            if name not in turn.scope and not name.startswith("_"):
                definitions.setdefault(name, clip(" ".join(definition.split()), _DEFINITION))
        if len(definitions) >= MAX_NAMES:
            break
    lines = list(dict.fromkeys(list(definitions.values())[:MAX_DEFINITIONS]))[::-1]
    if older := list(definitions)[MAX_DEFINITIONS:MAX_NAMES]:
        lines.insert(0, clip(", ".join(older), 1000))
    changed = map(change_remark, _changed(turn))
    return "\n".join([*(["This thread's code has set:", *lines] if lines else []), *changed])


def _changed(turn: Turn) -> list[str]:
    """The tables that the last cell left changed, but for those that a new upload has since put right."""
    last = next((step for step in reversed(turn.thread.steps) if step.ok and step.cell), None)
    bound = {name: table_id for cell in turn.cells for name, table_id in cell.tables.items()}
    names = last.changed if last else ()
    return [name for name in names if name in turn.scope and turn.scope[name].id == bound.get(name)]
