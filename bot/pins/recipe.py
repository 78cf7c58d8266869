"""Makes a pin of one of a thread's answers, and proves it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.channel.thread import PastTurn, cells_of
from bot.code.dependencies import without_unread_tables
from bot.code.effects import assigned_names, effects_of
from bot.code.inert import cells_to_keep
from bot.code.peeks import is_peek
from bot.errors import Refused, ThreadsheetError
from bot.messages import Cell, Step
from bot.pins.inputs import describe_input, find_inputs, input_cautions
from bot.pins.literals import Literal, frozen_in, months_of, taught_in
from bot.pins.matching import lags_of
from bot.pins.pin import Answered, Pin, PinnedCell, is_own_code
from bot.runtime.clean_runs import run_clean
from bot.runtime.turn_state import Turn
from bot.sandbox.sandbox import Run
from bot.sandbox.wire import without_addresses
from bot.sources.fetcher import Fetcher, Unreachable
from bot.sources.refreshing import Feed, QueryFeed
from bot.tables.table import Queried, Table
from bot.text import markdown
from bot.text.shortening import clip, first_few

_TRIES = 2


@dataclass(frozen=True)
class Recipe:
    pin: Pin
    tables: list[Table]
    """The versions that the answer was made on, one for each of the pin's inputs."""
    shown: list[int]
    """The places, among the answer's steps, of the cells that the pin shows."""


@dataclass(frozen=True)
class Revision:
    """What a model makes of code that has frozen values in it."""

    code: Mapping[str, str]
    """The cells and queries that it has rewritten, by their labels."""
    kept: Sequence[str]
    """The values that are meant to stay."""


Revise = Callable[[Mapping[str, str], Sequence[Literal], str], Awaitable[Revision]]
"""Is given the cells and queries by their labels, the values, and why its last try failed."""


@dataclass(frozen=True)
class _Origin:
    """A cell, and where in the thread it ran."""

    cell: Cell
    step: Step
    past: PastTurn
    is_shown: bool = False


async def make_recipe(turn: Turn, earlier: Sequence[PastTurn], name: str, revise: Revise | None) -> Recipe:
    """Makes a pin of the last turn in `earlier`, which is the thread up to it, and proves it by running it."""
    answered, channel = earlier[-1], turn.channel
    origins = await _without_frozen_values(turn, await _proven(turn, _origins(earlier)), earlier, revise)
    stored = await channel.tables.all()
    tables, slots = find_inputs(stored, [origin.cell for origin in origins])
    cells = [
        PinnedCell(
            code=origin.cell.code,
            tables={variable: slots[table_id].number for variable, table_id in origin.cell.tables.items()},
            grids=tuple(variable for variable, table_id in origin.cell.tables.items() if slots[table_id].is_grid),
            files={name: slots[table_id].number for name, table_id in origin.cell.files.items()},
            is_shown=origin.is_shown,
            by_rule=origin.cell.by_rule,
        )
        for origin in origins
    ]
    inputs = [await describe_input(channel, tables, position, cells, stored) for position in range(len(tables))]
    lags = lags_of(tables, await channel.tables.current())
    pin = Pin(
        name=name,
        question=answered.question.text,
        answer=Answered(place=answered.question.place, question_id=answered.question.id),
        author=turn.question.author.id,
        author_name=turn.question.author.name,
        pinned_on=turn.today,
        draws_on=answered.draws_on,
        cells=tuple(cells),
        seed=origins[0].cell.seed,
        inputs=tuple(one.model_copy(update={"days_before": lag}) for one, lag in zip(inputs, lags, strict=True)),
        cautions=tuple(input_cautions(tables, cells)),
    )
    if pin.may_add_issues:
        last = next(series[-1] for series in pin.series.values() if series[1:])
        command = markdown.code(f"collect: {last.name} as history")
        raise Refused(
            "I didn't pin it: its code may add up several files of one export, and would leave out the oldest when "
            f"the next comes. Say {command}, ask about that table, and pin the answer."
        )
    return Recipe(pin, tables, [answered.answer.steps.index(origin.step) for origin in origins if origin.is_shown])


def _origins(turns: Sequence[PastTurn]) -> list[_Origin]:
    """The thread's cells. Those of its last turn are shown, unless they only look at a table."""
    live = {cell.id for cell in cells_of(step for past in turns for step in past.answer.steps)}
    steps = ((step, past) for past in turns for step in past.answer.steps)
    origins = [_Origin(step.cell, step, past) for step, past in steps if step.cell and step.cell.id in live]
    own = [place for place, origin in enumerate(origins) if origin.past is turns[-1] and is_own_code(origin.step)]
    if not own:
        raise Refused("I didn't pin it: the variables that its code made were lost. Ask the question again.")
    shown = {place for place in own if place == own[-1] or not _is_peek(origins, place)}
    return [replace(origin, is_shown=place in shown) for place, origin in enumerate(origins)]


def _is_peek(origins: Sequence[_Origin], position: int) -> bool:
    cell, later = origins[position].cell, origins[position + 1 :]
    if origins[position].step.query:
        return any(name in origin.cell.tables for origin in later for name in cell.tables)
    remade = {name for origin in origins[:position] for name in assigned_names(origin.cell.code)}
    return is_peek(cell.code, cell.tables.keys() - remade)


async def _proven(turn: Turn, origins: Sequence[_Origin]) -> list[_Origin]:
    """The cells that could bear on the answer, or else all: whichever gives its results again in a clean sandbox."""
    shown = [place for place, origin in enumerate(origins) if origin.is_shown]
    kept = [origins[place] for place in cells_to_keep([origin.cell.code for origin in origins], shown)]
    fewest = [
        replace(one, cell=cell)
        for one, cell in zip(kept, without_unread_tables([one.cell for one in kept]), strict=True)
    ]
    for tried in fewest, list(origins):
        runs = await _runs(turn, tried)
        if (error := runs[-1].error) is None and all(map(_is_same, tried, runs)):
            return tried
    if error is not None:
        raise ThreadsheetError(f"I didn't pin it: its code fails when it is run again.\n{markdown.fenced(error)}")
    raise ThreadsheetError(
        "I didn't pin it: run again on the same tables, its code gives a different result. "
        "It may read the clock. Ask again, and say that only the tables and `today` should be used."
    )


async def _runs(turn: Turn, origins: Sequence[_Origin]) -> list[Run]:
    cells = [origin.cell for origin in origins]
    return [run for run, _ in await run_clean(turn.services, turn.channel, cells, [False] * len(cells))]


def _is_same(origin: _Origin, run: Run) -> bool:
    is_printed = without_addresses(run.output) == without_addresses(origin.step.output)
    return not origin.is_shown or (is_printed and origin.cell.made in ("", run.made))


async def _without_frozen_values(
    turn: Turn, origins: list[_Origin], turns: Sequence[PastTurn], revise: Revise | None
) -> list[_Origin]:
    """Has the model rewrite the code, or confirm that its values are meant to stay. Raises Refused."""
    taught, asked = await taught_in(turn.channel), [(past.question.text, past.answer.steps) for past in turns]
    stored = await turn.channel.tables.current(one for origin in origins for one in origin.cell.table_ids)
    tables = [stored.by_id[one] for origin in origins for one in origin.cell.table_ids if one in stored.by_id]
    steps = {step.query: step for past in turns for step in past.answer.steps if step.query}
    queried = {f"query {one.name}": (one, one.origin.query.sql) for one in tables if isinstance(one.origin, Queried)}
    # The planner's code has only what the asker typed.
    written = {f"cell {at}": one.step for at, one in enumerate(origins, 1) if not one.cell.by_rule}
    written |= {label: steps.get(sql, origins[-1].step) for label, (_, sql) in queried.items()}
    code = {f"cell {at}": one.cell.code for at, one in enumerate(origins, 1)} | {
        k: sql for k, (_, sql) in queried.items()
    }
    months = await months_of(turn.channel, tables)

    def frozen(code: Mapping[str, str]) -> list[Literal]:
        as_python = ((repr(code[label]) if label in queried else code[label], step) for label, step in written.items())
        return list(dict.fromkeys(one for pair in as_python for one in frozen_in(*pair, asked, taught, tables, months)))

    if not (values := frozen(code)):
        return origins
    why = ""
    for _ in range(_TRIES if revise else 0):
        assert revise
        revision = await revise(code, values, why)
        revised = code | {label: text for label, text in revision.code.items() if label in code}
        if broken := [label for label in revised if label not in queried and not effects_of(revised[label])]:
            why = f"{broken[0]} is not valid Python."
        elif left := [one.text for one in frozen(revised) if one.text not in revision.kept]:
            why = f"These values are still in the code, and you did not say that they stay: {', '.join(left)}"
        elif revised == code:
            return origins
        else:
            try:
                return await _proven_revision(
                    turn, origins, revised, {k: one for k, (one, sql) in queried.items() if revised[k] != sql}
                )
            except _Differs as error:
                why = str(error)
    raise _refusal(values, has_model=revise is not None)


class _Differs(Exception):
    """Its text tells the model why its code was not taken."""


async def _proven_revision(
    turn: Turn, origins: Sequence[_Origin], code: Mapping[str, str], queried: Mapping[str, Table]
) -> list[_Origin]:
    ids = {}
    for label, table in queried.items():
        feed = Feed.of(table)
        assert isinstance(feed, QueryFeed)
        try:
            feed = replace(feed, query=feed.query.model_copy(update={"sql": code[label]}))
            [new] = await feed.fetch(Fetcher(turn.services, turn.channel, turn.question))
        except Unreachable as error:
            raise _Differs(str(error)) from None
        ids[table.id] = new.id
    known = {name: one for origin in origins for name, one in origin.cell.tables.items()}
    revised = []
    for at, origin in enumerate(origins, 1):
        text = code[f"cell {at}"]
        own = origin.cell.tables | {
            name: one for name, one in known.items() if name in text and name not in origin.cell.tables
        }
        tables = {name: ids.get(one, one) for name, one in own.items()}
        fields = {"code": text, "tables": tables, "by_rule": origin.cell.by_rule and text == origin.cell.code}
        revised.append(replace(origin, cell=origin.cell.model_copy(update=fields)))
    for origin, run in zip(revised, await _runs(turn, revised), strict=False):
        if run.error is not None:
            raise _Differs(f"It fails: {clip(run.error, 600)}")
        is_same = without_addresses(run.output) == without_addresses(origin.step.output)
        if origin.is_shown and not is_same:
            raise _Differs(
                f"It must print exactly {clip(origin.step.output, 600)!r}, and prints {clip(run.output, 600)!r}."
            )
    return revised


def _refusal(values: Sequence[Literal], *, has_model: bool) -> Refused:
    dates, copied = ([markdown.escape(one.text) for one in values if one.is_date == kind] for kind in (True, False))
    faults = [f"dates typed in ({first_few(dates, 4)})"] * bool(dates)
    faults += [f"values that were copied from an earlier result ({first_few(copied, 4)})"] * bool(copied)
    tried = "I could not have it rewritten to give the same result." if has_model else "No model can rewrite it now."
    return Refused(
        f"I didn't pin it: its code has {' and '.join(faults)}, which would stay the same at each run. {tried} "
        "Ask again, and add: “work everything out from the data and `today`”. Or name the value in your question."
    )
