"""What the model is told. What changes least comes first, so that providers can cache the prefix."""

import json
from functools import cache
from importlib.resources import files

from bot.context import Turn
from bot.scope import Scope
from bot.tables.table import Table
from bot.text import clip, counted


async def system_prompt(turn: Turn) -> str:
    return f"{_rules()}\n{_tables(turn.scope, turn.settings.preview_rows)}"


async def question_prompt(turn: Turn) -> str:
    return turn.question.text


@cache
def _rules() -> str:
    return (files("bot.agent") / "system.md").read_text(encoding="utf-8")


def _tables(scope: Scope, preview_rows: int) -> str:
    names: dict[str, list[str]] = {}
    for name, table in scope.items():
        names.setdefault(table.id, []).append(name)
    described = [_table(scope[variables[0]], variables, preview_rows) for variables in names.values()]
    return "\n\n".join(described) or "No table has been uploaded here yet."


def _table(table: Table, variables: list[str], preview_rows: int) -> str:
    rows = [
        [clip(value, 80) if isinstance(value, str) else value for value in row] for row in table.head[:preview_rows]
    ]
    return "\n".join(
        [
            f"Table {' = '.join(variables)}: {table.source}, {counted(len(table.columns), 'column')}",
            ", ".join(f"{column.name!r}: {column.type}" for column in table.columns),
            *(["First rows, a sample:"] if rows else []),
            *(json.dumps(row, ensure_ascii=False) for row in rows),
            *table.notices,
        ]
    )
