"""What the model is told. The system message is the same for every question, so that providers can cache it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from bot.agent.people import People
from bot.agent.prompt.asides import depends_on_question, describe_asides, forms_shown
from bot.agent.prompt.discussion import describe_discussion, describe_feedback, describe_named
from bot.agent.prompt.focus import Focus
from bot.agent.prompt.guides import describe_guides, describe_passages, excerpts_for
from bot.agent.prompt.notices import describe_notices
from bot.agent.prompt.quoting import as_data, fitting, quoted
from bot.agent.prompt.tables import Described, describe_tables
from bot.agent.prompt.variables import describe_variables
from bot.channel.notes import read_notes
from bot.models.context import Rooms
from bot.pins.definitions import bearing, pins_in_good_standing
from bot.pins.pin import pin_records
from bot.retrieval.values import Named, named_values
from bot.runtime.turn_state import Turn
from bot.text.shortening import keep_ends

_NOTES = "The team's notes. Use their definitions over your own, the later over the earlier, and say when you do:"
_NAMED = "Values that the question may mean:"
_TABLES_LATER = "The tables that bear on a question are described with it."
_BACKGROUND = "Background, which the asker does not see:"
_PINNED = "The team has pinned these definitions. For the same figure, compute it the same way, or say why you do not:"
_NAMED_ROOM, _PINS_ROOM, _PIN_CODE, _SHOWN_PINS = 1600, 600, 1500, 3


@dataclass(frozen=True)
class Prompt:
    system: str
    question: str
    notes: list[str]
    """The texts of the notes, and what it quotes of the guides."""
    facts: str
    """What it says of the tables as a whole, which an answer may quote without computing it."""
    sizes: str
    """The tables' names, their counts of rows and columns, and the words around them."""


async def write_prompt(
    turn: Turn, instructions: Sequence[str], chosen: Sequence[str], people: People, rooms: Rooms
) -> Prompt:
    """The turn's prompt. `instructions` are paragraphs for every question, and `chosen` those picked for this one."""
    preview_rows = turn.settings.preview_rows
    notes = [note.text for note in await read_notes(turn.channel)]
    excerpts = await excerpts_for(turn, rooms.guides)
    turn.guides[:] = dict.fromkeys(excerpt.guide for excerpt in excerpts)
    focus = Focus.of(turn, notes)
    asked_about = [table for table in focus.tables() if table.id not in focus.unused]
    named = await named_values(turn.question.text, asked_about, turn.channel.tables) if preview_rows else []
    # What is shown of a file that was dropped unasked depends on the question too.
    if is_fixed := not (focus.beyond or any(table.origin.is_unasked for table in turn.scope.values())):
        tables, asides = _describe(Focus.of_no_question(turn), preview_rows, rooms.tables)
        is_fixed = tables.is_whole
    if not is_fixed:
        tables, asides = _describe(focus.with_values(named), preview_rows, rooms.tables)
    described = as_data(_paragraphs([tables.text, asides])) if tables.text else "No table has been uploaded here yet."
    values = _values([one for one in named if not tables.shows(one.column, one.value)], focus)
    system = [
        _rules(),
        *describe_guides(excerpts),
        f"Today is {turn.today:%A}, {turn.today}.",
        described if is_fixed else _TABLES_LATER,
        "\n- ".join([_NOTES, *notes]) if notes else "",
        await _pins(turn) if turn.question.can_press else "",
        *instructions,
    ]
    data = (
        "" if is_fixed else described,
        *chosen,
        await _pinned_code(turn),
        describe_variables(turn),
        values,
        describe_notices(turn.notices),
    )
    said = describe_passages(excerpts), describe_discussion(turn, people, rooms.history // 3), describe_feedback(turn)
    question = turn.question.text
    if background := _paragraphs([*data, *said, describe_named(turn, people)]):
        question = f"{_BACKGROUND}\n{background}\n\nThe asker's message:\n{question}"
    taught = [*notes, *(excerpt.text for excerpt in excerpts)]
    turn.told.extend(taught)
    counts = (f"{table.rows}; {len(table.columns)}; {table.origin.file_name}" for table in focus.tables())
    sizes = "\n".join([*counts, asides])
    return Prompt(_paragraphs(system), question, taught, f"{tables.facts}\n{asides}\n{values}", sizes)


def _describe(focus: Focus, preview_rows: int, room: int) -> tuple[Described, str]:
    """The tables' profiles, and what else their files hold."""
    forms = forms_shown(focus) if preview_rows else {}
    tables = describe_tables(focus, preview_rows, forms, room)
    asides = describe_asides(focus, tables.text, forms, has_values=preview_rows > 0)
    return replace(tables, is_whole=tables.is_whole and not depends_on_question(focus)), asides


@cache
def _rules() -> str:
    return (files(__name__) / "rules.md").read_text(encoding="utf-8").strip()


async def _pins(turn: Turn) -> str:
    """The pins' names, by which the model can propose to run, schedule or remove one."""
    names = sorted(quoted(pin.name) for pin in (await pin_records(turn.channel).all()).values())
    return "Pins:\n" + as_data(", ".join(fitting(names, _PINS_ROOM))) if names else ""


async def _pinned_code(turn: Turn) -> str:
    """The code of the pins that the question touches."""
    ranked = [(bearing(pin, turn.question.text), pin) for pin in await pins_in_good_standing(turn.channel)]
    pins = [pin for score, pin in sorted(ranked, key=lambda pair: -pair[0]) if score][:_SHOWN_PINS]
    texts = []
    for pin in pins:
        turn.channel.standing.use(pin.draws_on)
        code = [*(one.query.sql for one in pin.inputs if one.query), *(cell.code for cell in pin.cells)]
        texts.append(f"{quoted(pin.name)}, for {quoted(pin.question)}:\n" + keep_ends("\n".join(code), _PIN_CODE))
    return f"{_PINNED}\n" + as_data("\n\n".join(texts)) if texts else ""


def _values(named: Sequence[Named], focus: Focus) -> str:
    by_column: dict[str, list[str]] = {}
    for one in named:
        by_column.setdefault(f"{focus.variables[one.table.id][0]}[{quoted(one.column)}]", []).append(quoted(one.value))
    by_values: dict[str, list[str]] = {}
    for column, values in by_column.items():
        by_values.setdefault(", ".join(values), []).append(column)
    lines = [f"{', '.join(columns)}: {values}" for values, columns in by_values.items()]
    return f"{_NAMED}\n" + as_data("\n".join(fitting(lines, _NAMED_ROOM))) if lines else ""


def _paragraphs(texts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, texts))
