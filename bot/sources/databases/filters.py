"""Asks a database what the columns hold that a query compares with a text, so that a pin notices a new spelling."""

from contextlib import suppress
from typing import NamedTuple

from sqlglot import exp

from bot.errors import Refused
from bot.sources.databases.periods import reading_the_same, rows_of
from bot.sources.databases.querying import checked_query, schema_of
from bot.sources.fetcher import Fetcher
from bot.tables.table import Query

_MOST_COLUMNS, _MOST_VALUES = 4, 200


class Filtered(NamedTuple):
    key: str
    column: str
    named: set[str]
    values: list[str]
    is_whole: bool
    """False where the column has so many values that only those like the named ones were asked for."""


async def filtered_values(fetcher: Fetcher, query: Query) -> list[Filtered]:
    """What the database holds in each column that the query tests against texts. Raises Unreachable."""
    source, checked = await checked_query(fetcher, query)
    dialect, tests = (await schema_of(source, fetcher.settings)).dialect, dict[str, tuple[exp.Column, set[str]]]()
    for test in checked.tree.find_all(exp.EQ, exp.NEQ, exp.In):
        sides = [test.this, *(test.expressions or [test.args.get("expression")])]
        texts = {
            one.name for one in sides if isinstance(one, exp.Literal) and one.is_string and not one.name[:1].isdigit()
        }
        if texts and (column := next((one for one in sides if isinstance(one, exp.Column)), None)):
            tables = " ".join(one.name for one in (test.parent_select or checked.tree).find_all(exp.Table))
            tests.setdefault(f"{tables} {column.sql()}", (column, set()))[1].update(texts)
    found = []
    for key, (column, named) in list(tests.items())[:_MOST_COLUMNS]:
        probe = reading_the_same(exp.select(column.copy()).distinct(), column, checked.tree).limit(_MOST_VALUES + 1)
        # A condition may not stand alone, as when it names a column of an outer query.
        with suppress(Refused):
            rows = await rows_of(fetcher, Query(source=query.source, sql=probe.sql(dialect)))
            if not (is_whole := len(rows) <= _MOST_VALUES):
                bare = exp.func("lower", exp.func("trim", column.copy()))
                alike = probe.where(bare.isin(*(one.strip().lower() for one in named)))
                rows = await rows_of(fetcher, Query(source=query.source, sql=alike.sql(dialect)))
            found.append(Filtered(key, column.name, named, [one for (one,) in rows if isinstance(one, str)], is_whole))
    return found
