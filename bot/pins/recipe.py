"""Makes a pin of one of a thread's answers, and proves it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from bot.channel.channel import Channel
from bot.channel.thread import PastTurn, cells_of
from bot.code import ageing
from bot.code.dependencies import needed_cells, without_unread_tables
from bot.code.effects import assigned_names
from bot.code.peeks import is_peek
from bot.errors import Refused, ThreadsheetError
from bot.messages import Author, Cell, Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.inputs import describe_input, find_inputs, input_cautions
from bot.pins.pin import Pin, PinnedCell, is_own_code
from bot.runtime.clean_runs import run_clean
from bot.runtime.services import Services
from bot.sandbox.sandbox import Run
from bot.sandbox.wire import without_addresses
from bot.tables.table import Queried, Table
from bot.text import markdown


@dataclass(frozen=True)
class Recipe:
    pin: Pin
    tables: list[Table]
    """The versions that the answer was made on, one for each of the pin's inputs."""
    shown: list[int]
    """The places, among the answer's steps, of the cells that the pin shows."""


@dataclass(frozen=True)
class _Origin:
    """A cell, and where in the thread it ran."""

    cell: Cell
    step: Step
    past: PastTurn


async def make_recipe(
    services: Services, channel: Channel, earlier: Sequence[PastTurn], name: str, author: Author, today: date
) -> Recipe:
    """Makes a pin of the last turn in `earlier`, which is the thread up to it, and proves it by running it."""
    answered = earlier[-1]
    origins = _origins(earlier)
    own = [position for position, origin in enumerate(origins) if origin.past is answered and is_own_code(origin.step)]
    if not own:
        raise Refused("I didn't pin it: the variables that its code made were lost. Ask the question again.")
    shown = [position for position in own if position == own[-1] or not _is_peek(origins, position)]
    needed = await _proven_cells(services, channel, origins, shown)
    kept = [origins[position] for position in needed]
    tables, indexes = find_inputs(await channel.tables.all(), list(needed.values()))
    cells = [
        PinnedCell(
            code=cell.code,
            tables={variable: indexes[table_id].number for variable, table_id in cell.tables.items()},
            grids=tuple(variable for variable, table_id in cell.tables.items() if indexes[table_id].is_grid),
            files={name: indexes[table_id].number for name, table_id in cell.files.items()},
            is_shown=position in shown,
            by_rule=cell.by_rule,
        )
        for position, cell in needed.items()
    ]
    pin = Pin(
        name=name,
        question=answered.question.text,
        author=author.id,
        author_name=author.name,
        pinned_on=today,
        draws_on=answered.draws_on,
        cells=tuple(cells),
        seed=origins[0].cell.seed,
        inputs=tuple([await describe_input(channel, tables, position, cells) for position in range(len(tables))]),
        cautions=(
            *_date_cautions(_code_of(kept, origins, tables), earlier),
            *_number_cautions(kept, tables, earlier),
            *input_cautions(tables, cells),
        ),
    )
    if pin.stacks_issues:
        command = markdown.code(f"collect: {tables[-1].name} as history")
        raise Refused(
            "I didn't pin it: its code stacks several files of one export, and would leave out the oldest when the "
            f"next comes. Say {command}, ask about that table, and pin the answer."
        )
    return Recipe(pin, tables, [answered.answer.steps.index(origins[position].step) for position in shown])


def _origins(turns: Sequence[PastTurn]) -> list[_Origin]:
    live = {cell.id for cell in cells_of(step for past in turns for step in past.answer.steps)}
    steps = ((step, past) for past in turns for step in past.answer.steps)
    return [_Origin(step.cell, step, past) for step, past in steps if step.cell and step.cell.id in live]


def _is_peek(origins: Sequence[_Origin], position: int) -> bool:
    cell, later = origins[position].cell, origins[position + 1 :]
    if origins[position].step.query:
        return any(name in origin.cell.tables for origin in later for name in cell.tables)
    remade = {name for origin in origins[:position] for name in assigned_names(origin.cell.code)}
    return is_peek(cell.code, cell.tables.keys() - remade)


async def _proven_cells(
    services: Services, channel: Channel, origins: Sequence[_Origin], shown: Sequence[int]
) -> dict[int, Cell]:
    """The cells that the answer seems to need, or else all: whichever gives its results again in a clean sandbox."""
    every = [origin.cell for origin in origins]
    indexes = needed_cells(without_unread_tables(every), shown)
    fewest = dict(zip(indexes, without_unread_tables([every[position] for position in indexes]), strict=True))
    for cells in (fewest, dict(enumerate(every))):
        runs = await run_clean(services, channel, list(cells.values()), [False] * len(cells))
        error = runs[-1][0].error
        outcomes = zip(cells, runs, strict=False)
        if error is None and all(
            _is_same(origins[position], run) for position, (run, _) in outcomes if position in shown
        ):
            return cells
    if error is not None:
        raise ThreadsheetError(f"I didn't pin it: its code fails when it is run again.\n{markdown.fenced(error)}")
    raise ThreadsheetError(
        "I didn't pin it: run again on the same tables, its code gives a different result. "
        "It may read the clock. Ask again, and say that only the tables and `today` should be used."
    )


def _is_same(origin: _Origin, run: Run) -> bool:
    is_printed = without_addresses(run.output) == without_addresses(origin.step.output)
    return is_printed and origin.cell.made in ("", run.made)


def _code_of(kept: Sequence[_Origin], every: Sequence[_Origin], tables: Sequence[Table]) -> list[tuple[str, PastTurn]]:
    """Each cell's code and each query, as a text in Python, with the turn that it was written for."""
    asked = {origin.step.query: origin.past for origin in every}
    queries = [table.origin.query.sql for table in tables if isinstance(table.origin, Queried)]
    own = [(origin.cell.code, origin.past) for origin in kept]
    return [*own, *((repr(sql), asked.get(sql, kept[-1].past)) for sql in queries)]


def _date_cautions(kept: Sequence[tuple[str, PastTurn]], turns: Sequence[PastTurn]) -> list[Notice]:
    """Refuses code that would call one fixed week "last week" for ever."""
    cautions = []
    follows_today = any(ageing.uses_today(code) for code, _ in kept)
    for code, past in kept:
        question = past.question.text
        if not (dates := ", ".join(ageing.typed_dates(code, question)[:4])):
            continue
        if (phrase := ageing.relative_phrase(question)) and not follows_today:
            raise Refused(
                f"I didn't pin it: the question says “{markdown.escape(phrase)}”, but its code has the dates typed in "
                f"({markdown.escape(dates)}), so later runs would show the wrong period. "
                "Ask again, and add: “work the dates out from `today`”."
            )
        if any(ageing.relative_phrase(past.question.text) for past in turns if not past.is_command):
            cautions.append(Notice(NoticeKind.TYPED_DATES, [dates]))
    return cautions


def _number_cautions(kept: Sequence[_Origin], tables: Sequence[Table], turns: Sequence[PastTurn]) -> list[Notice]:
    steps = [step for past in turns for step in past.answer.steps]
    asked = "\n".join(past.question.text for past in turns)
    queries = {table.origin.query.sql for table in tables if isinstance(table.origin, Queried)}
    written = [(origin.cell.code, origin.step) for origin in kept]
    written += [(repr(step.query), step) for step in steps if step.query in queries]
    copied = [
        number
        for code, step in written
        for number in ageing.copied_numbers(code, "\n".join(one.output for one in steps[: steps.index(step)]), asked)
    ]
    listed = ", ".join(list(dict.fromkeys(copied))[:4])
    return [Notice(NoticeKind.COPIED_NUMBERS, [listed])] if copied else []
