"""`query_source`: runs one SELECT on a database of the channel. Its result is a table."""

import keyword

from langchain_core.tools import BaseTool, StructuredTool

from bot.agent.prompt.quoting import fitting, quoted
from bot.agent.tools.reshaping.saving import is_name_taken
from bot.code.effects import assigned_names
from bot.errors import Refused
from bot.messages import Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.sources.databases.querying import fetch_query
from bot.sources.fetcher import Fetcher, Unreachable
from bot.tables.names import variable_name
from bot.tables.table import Queried, Query, Table
from bot.text.shortening import counted

_DESCRIPTION = "Run one SELECT on a source. The result is shown, and is the table `name` in Python."
_PARAMETERS = {name: {"type": "string"} for name in ("source", "sql", "name")}
_COLUMNS_ROOM = 1500
# With its count, so that nothing takes the first rows for all of them.
_LARGE = 'print(sql("select count(*) as row_count from {0}"))\nprint(sql("select * from {0} limit 5"))'


def query_source(turn: Turn) -> BaseTool:
    async def call(source: object = "", sql: object = "", name: object = "", **_: object) -> tuple[str, Step]:
        try:
            step = await _query(turn, Query(source=str(source).strip(), sql=str(sql)), str(name).strip())
        except Refused as refusal:
            step = Step(ok=False, output=str(refusal), query=str(sql))
        except Unreachable as error:
            step = Step(
                ok=False, notices=(Notice(NoticeKind.SOURCE_DOWN, [str(error).replace("`", "")]),), query=str(sql)
            )
        return step.observation, step

    schema = {"type": "object", "properties": _PARAMETERS, "required": list(_PARAMETERS)}
    return StructuredTool(
        name="query_source",
        description=_DESCRIPTION,
        args_schema=schema,
        coroutine=call,
        response_format="content_and_artifact",
    )


async def _query(turn: Turn, query: Query, wanted: str) -> Step:
    """Runs the query and shows its result in a cell, so that an answer with no more code can be pinned or exported."""
    name, stored = variable_name(wanted), await turn.channel.tables.current()
    if not wanted or wanted == "df" or keyword.iskeyword(name) or is_name_taken(name, stored):
        raise Refused("Give the result a new, telling name. An uploaded table is never replaced, nor is df.")
    if any(name in assigned_names(cell.code) for cell in turn.cells):
        raise Refused(f"Code in this thread has made a variable {name}. Give the result another name.")
    table = await fetch_query(Fetcher(turn.services, turn.channel, turn.question), query, name, {})
    if table.id not in stored.by_id:
        turn.changes.append(f"added table {table.key}")
    turn.hold({table.name: table})
    step = await turn.run_cell(_LARGE.format(table.name) if table.is_large else table.name)
    assert isinstance(table.origin, Queried)
    return step.model_copy(update={"query": table.origin.query.sql, "remarks": (_described(table), *step.remarks)})


def _described(table: Table) -> str:
    columns = fitting((f"{quoted(column.name)} {column.type}" for column in table.columns), _COLUMNS_ROOM)
    large = " It is too large for pandas, so use sql() on it." if table.is_large else ""
    return f"The table {table.name} has {counted(table.rows, 'row')}: {', '.join(columns)}.{large}"
