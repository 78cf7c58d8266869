"""A channel's databases as the model sees them. Where not all their tables fit, the question chooses."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence

from bot.agent.prompt.quoting import as_data, fitting, quoted
from bot.record import Record
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.sources.databases.catalog import Source
from bot.sources.databases.querying import hidden_columns, schema_of
from bot.sources.databases.schema import Schema, SourceColumn, SourceTable
from bot.sources.databases.syntax import as_typed
from bot.sources.databases.values import Values, common_values
from bot.sources.fetcher import Unreachable

BUDGET = 10_000
"""Characters for all sources together."""
_COMMENT, _VALUES, _BEST, _EARLIER_TURNS = 200, 600, 4, 2
_RULES = (
    "query_source reads these databases. Filter and aggregate in SQL, and query again for current numbers. "
    "Count relative dates from current_date, never typed in."
)


async def describe_sources(turn: Turn, sources: Mapping[str, Source]) -> tuple[str, bool]:
    """The description, and whether it is the same for every question."""
    described = await asyncio.gather(*(_source(turn, one, BUDGET // len(sources)) for one in sources.values()))
    return f"{_RULES}\n" + as_data("\n\n".join(text for text, _ in described)), all(fits for _, fits in described)


async def _source(turn: Turn, source: Source, room: int) -> tuple[str, bool]:
    heading = f"Source {quoted(source.name)}" + (f", {quoted(source.about, 500)}" if source.about else "")
    try:
        async with asyncio.timeout(turn.settings.fresh_seconds):
            schema = await schema_of(source, turn.settings)
    except (Unreachable, TimeoutError):
        return f"{heading}: it cannot be reached now. Say so if the question needs it.", False
    is_hidden = await hidden_columns(turn.channel, source, schema)
    heading = f"{heading}, in {schema.dialect or 'standard'} SQL:"

    def line(table: SourceTable, values: Values) -> str:
        return _table(table, schema.dialect, values, is_hidden, room // 3)

    bare = await asyncio.to_thread(lambda: [line(table, {}) for table in schema.tables])
    is_whole = len(fitting(bare, room)) == len(bare)
    order = list(range(len(bare))) if is_whole else await _by_fit(turn, schema.tables)
    shown = bare if is_whole else fitting((bare[index] for index in order), room * 2 // 3)
    names = fitting((_typed(schema.tables[index].parts, schema.dialect) for index in order[len(shown) :]), room // 5)
    # Values get the room that is left, and a third more, so that they never push a table out.
    spare = room * 4 // 3 - sum(map(len, [*shown, *names]))
    tables = [schema.tables[index] for index in order[: len(shown)]]
    for place, (table, values) in enumerate((await _values(turn, source, schema, tables, is_hidden)).items()):
        if values and (more := len(fuller := line(table, values)) - len(shown[place])) <= spare:
            shown[place], spare = fuller, spare - more
    left = len(order) - len(shown) - len(names)
    others = f"Other tables, which `select * … limit 1` describes: {', '.join(names)}"
    return "\n".join(
        [heading, *shown, *([] if is_whole else [others + (f", and {left:,} more" if left else "")])]
    ), is_whole


class _Value(Record):
    text: str


async def _values(
    turn: Turn, source: Source, schema: Schema, tables: Sequence[SourceTable], is_hidden: Callable[[str], bool]
) -> dict[SourceTable, Values]:
    """Leaves out whatever a hidden column may hold under another name: in a view, in a copy, or in an upload."""
    if not turn.settings.preview_rows:
        return {}
    found = await common_values(source, schema, tables, turn.settings)
    if not (await turn.channel.tables.hiding()).hidden:
        return found
    hidden = {
        value
        for table, own in found.items()
        for name in own
        if any(map(is_hidden, table.made_from(name)))
        for value in own[name]
    }
    every = sorted({value for own in found.values() for values in own.values() for value in values})
    kept = await turn.channel.tables.without_hidden([_Value(text=value) for value in every])
    hidden |= {value for value, one in zip(every, kept, strict=True) if one.text != value}
    return {
        table: {name: values for name, values in own.items() if not table.is_view and hidden.isdisjoint(values)}
        for table, own in found.items()
    }


async def _by_fit(turn: Turn, tables: Sequence[SourceTable]) -> list[int]:
    """The tables' places: those queried in the thread, the best for the question, those they refer to, the rest."""
    await load("bot.agent.shortlist")
    from bot.agent.shortlist import ranked_by_fit

    def words(table: SourceTable) -> str:
        columns = (f"{column.name} {column.comment}" for column in table.columns)
        return " ".join([table.name, table.name, table.comment, *columns])

    places = {table.label.casefold(): index for index, table in enumerate(tables)}
    sql = " ".join(step.query for past in turn.thread.turns[-_EARLIER_TURNS:] for step in past.answer.steps if step.ok)
    used = [places[name] for name in re.findall(r"[\w.]+", sql.replace('"', "").casefold()) if name in places]
    ranked = await ranked_by_fit(turn, list(map(words, tables)))
    first = [*used, *ranked[:_BEST]]
    leads = (column.refers_to.replace('"', "").casefold() for index in first for column in tables[index].columns)
    return list(dict.fromkeys([*first, *(places[one] for one in leads if one in places), *ranked, *range(len(tables))]))


def _table(table: SourceTable, dialect: str, values: Values, is_hidden: Callable[[str], bool], room: int) -> str:
    def column(one: SourceColumn) -> str:
        name = _typed([one.name], dialect)
        return f"{name} (hidden: no query may read it)" if is_hidden(one.name) else f"{name} {_about(one, values)}"

    columns = fitting(map(column, table.columns), room)
    more = [f"and {len(table.columns) - len(columns):,} more"] if len(columns) < len(table.columns) else []
    comment = f" {quoted(table.comment, _COMMENT)}" if table.comment else ""
    return f"- {_typed(table.parts, dialect)}{comment}: {', '.join([*columns, *more])}"


def _about(column: SourceColumn, values: Values) -> str:
    leads = f"-> {_plain(column.refers_to)}" if column.refers_to else ""
    kind = column.type if re.fullmatch(r"[\w ,()\[\]]{0,60}", column.type) else quoted(column.type, _COMMENT)
    some = fitting(map(quoted, own := values.get(column.name, ())), _VALUES)
    listed = f"({'one of' if column.labels and len(some) == len(own) else 'such as'} {' '.join(some)})" if some else ""
    return " ".join(filter(None, [kind, leads, listed, column.comment and quoted(column.comment, _COMMENT)]))


def _typed(parts: Sequence[str], dialect: str) -> str:
    return _plain(".".join(as_typed(part, dialect) for part in parts))


def _plain(text: str) -> str:
    """The text as it is, or quoted if it could pass for a line or a tag of the prompt."""
    return text if text.isprintable() and "<" not in text and len(text) <= _COMMENT else quoted(text)
