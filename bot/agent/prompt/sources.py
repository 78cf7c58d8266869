"""A channel's databases as the model sees them. Where not all their tables fit, the question chooses."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence

from bot.agent.prompt.quoting import as_data, fitting, quoted
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.sources.databases.catalog import Source
from bot.sources.databases.querying import hidden_columns, schema_of
from bot.sources.databases.schema import SourceColumn, SourceTable
from bot.sources.fetcher import Unreachable

BUDGET = 10_000
"""Characters for all sources together."""
_COMMENT, _BEST, _EARLIER_TURNS = 200, 4, 2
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
    lines = await asyncio.to_thread(lambda: [_table(table, is_hidden, room // 3) for table in schema.tables])
    if len(fitting(lines, room)) == len(lines):
        return "\n".join([heading, *lines]), True
    order = await _by_fit(turn, schema.tables)
    shown = fitting((lines[index] for index in order), room * 3 // 4)
    names = fitting((_name(schema.tables[index].label) for index in order[len(shown) :]), room // 4)
    left = len(order) - len(shown) - len(names)
    others = f"Other tables, which `select * … limit 1` describes: {', '.join(names)}"
    return "\n".join([heading, *shown, others + (f", and {left:,} more" if left else "")]), False


async def _by_fit(turn: Turn, tables: Sequence[SourceTable]) -> list[int]:
    """Those that the thread has queried, the best for the question, those that they refer to, and the rest."""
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


def _table(table: SourceTable, is_hidden: Callable[[str], bool], room: int) -> str:
    columns = fitting((_column(column, is_hidden=is_hidden(column.name)) for column in table.columns), room)
    more = [f"and {len(table.columns) - len(columns):,} more"] if len(columns) < len(table.columns) else []
    comment = f" {quoted(table.comment, _COMMENT)}" if table.comment else ""
    return f"- {_name(table.label)}{comment}: {', '.join([*columns, *more])}"


def _column(column: SourceColumn, *, is_hidden: bool) -> str:
    if is_hidden:
        return f"{_name(column.name)} (hidden: no query may read it)"
    leads = f"-> {_name(column.refers_to)}" if column.refers_to else ""
    kind = column.type if re.fullmatch(r"[\w ,()\[\]]{0,60}", column.type) else quoted(column.type, _COMMENT)
    return " ".join(
        filter(None, [_name(column.name), kind, leads, column.comment and quoted(column.comment, _COMMENT)])
    )


def _name(name: str) -> str:
    return name if re.fullmatch(r"[\w.]+", name) else quoted(name)
