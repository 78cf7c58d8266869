"""Finds out whether a source's rows end before the period that a query counts from the clock."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from sqlglot import exp

from bot.sources.databases.drivers import Connection, with_connection
from bot.sources.databases.functions import CLOCK
from bot.sources.databases.guard import BadQuery
from bot.sources.databases.querying import checked_query, schema_of
from bot.sources.fetcher import Fetcher
from bot.tables.table import Query

_MOST_PROBES = 4


async def gap_in_source(fetcher: Fetcher, query: Query) -> tuple[date, date] | None:
    """The last day of the data and the first of the period, if the one is before the other. Raises Unreachable."""
    source, checked = await checked_query(fetcher, query)
    dialect = (await schema_of(source, fetcher.settings)).dialect
    for probe in list(dict.fromkeys(one.sql(dialect) for one in _probes(checked.tree, dialect)))[:_MOST_PROBES]:
        # A condition may not stand alone, as when it names a column of an outer query.
        with suppress(BadQuery, ValueError):
            sql = (await checked_query(fetcher, Query(source=query.source, sql=probe)))[1].sql

            def days(connection: Connection, sql: str = sql) -> list[str]:
                rows = [batch for batch in connection.batches(sql) if batch.num_rows]
                return [str(column[0].as_py()) for batch in rows for column in batch.columns]

            last, start = (
                date.fromisoformat(one[:10]) for one in await with_connection(source, fetcher.settings, days)
            )
            if last < start:
                return last, start
    return None


def uses_clock(node: exp.Expr, dialect: str) -> bool:
    """SQLite has `date('now')` where the others have a function."""
    parts = (one.sql(dialect) for one in node.find_all(exp.Func, exp.Literal))
    return any(part.lower().partition("(")[0] in CLOCK or part.lower() == "'now'" for part in parts)


def _probes(tree: exp.Query, dialect: str) -> Iterator[exp.Select]:
    """For each `day >= now() - …`, a query for the last `day` and for that start, with no other condition."""
    for test in tree.find_all(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.EQ, exp.Between):
        sides = [(test.this, test.args["low"] if isinstance(test, exp.Between) else test.expression)]
        sides = [sides[0][::-1]] if isinstance(test, exp.LT | exp.LTE) else sides
        for day, start in [*sides, *([sides[0][::-1]] if isinstance(test, exp.EQ) else [])]:
            is_period = day.find(exp.Column) and not start.find(exp.Column) and uses_clock(start, dialect)
            if is_period and (select := test.parent_select):
                # As text, a time is in the connection's zone.
                ends = [exp.cast(exp.Max(this=one.copy()), "char(40)") for one in (day, start)]
                probe = exp.select(exp.alias_(ends[0], "last_day"), exp.alias_(ends[1], "first_day"))
                for part, whole in ("from_", select), ("joins", select), ("with_", tree):
                    probe.set(part, whole.copy().args.get(part))
                yield probe
