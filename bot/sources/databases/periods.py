"""Finds out whether a source's rows end before the period that a query counts from the clock."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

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
    probes = dict.fromkeys((one.sql(dialect), is_after) for one, is_after in _probes(checked.tree, dialect))
    for probe, is_after in list(probes)[:_MOST_PROBES]:
        # A condition may not stand alone, as when it names a column of an outer query.
        with suppress(BadQuery, ValueError):
            sql = (await checked_query(fetcher, Query(source=query.source, sql=probe)))[1].sql

            def days(connection: Connection, sql: str = sql) -> list[str]:
                rows = [batch for batch in connection.batches(sql) if batch.num_rows]
                return [str(column[0].as_py()) for batch in rows for column in batch.columns]

            end, bound = (one.strip() for one in await with_connection(source, fetcher.settings, days))
            last, start = date.fromisoformat(end[:10]), date.fromisoformat(bound[:10])
            # A bare date counts as its midnight.
            if len(end) == len("2000-01-01") and (is_after or bound[11:19].strip("0:")):
                start += timedelta(1)
            # A condition that looks ahead asks for what the data need not have.
            if last < start <= fetcher.settings.day_of(time.time()):
                return last, start
    return None


def uses_clock(node: exp.Expr, dialect: str) -> bool:
    """SQLite has `date('now')` where the others have a function."""
    parts = (one.sql(dialect) for one in node.find_all(exp.Func, exp.Literal))
    return any(part.lower().partition("(")[0] in CLOCK or part.lower() == "'now'" for part in parts)


def _probes(tree: exp.Query, dialect: str) -> Iterator[tuple[exp.Select, bool]]:
    """For each `day >= now() - …`, a query for the last `day` and for that start, and whether the test is `>`."""
    for test in tree.find_all(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.EQ, exp.Between):
        sides = [(test.this, test.args["low"] if isinstance(test, exp.Between) else test.expression)]
        sides = [sides[0][::-1]] if isinstance(test, exp.LT | exp.LTE) else sides
        for day, start in [*sides, *([sides[0][::-1]] if isinstance(test, exp.EQ) else [])]:
            is_period = day.find(exp.Column) and not start.find(exp.Column) and uses_clock(start, dialect)
            is_ahead = isinstance(test, exp.GT | exp.LT) and start.sql(dialect).lower().removesuffix("()") in CLOCK
            if is_period and not is_ahead and (select := test.parent_select):
                # As text, a time is in the connection's zone.
                ends = [exp.cast(exp.Max(this=one.copy()), "char(40)") for one in (day, start)]
                probe = exp.select(exp.alias_(ends[0], "last_day"), exp.alias_(ends[1], "first_day"))
                for part, whole in ("from_", select), ("joins", select), ("with_", tree):
                    probe.set(part, whole.copy().args.get(part))
                # Where the day's own table is known, a join would only cost time, and may leave out its last rows.
                owners = {column.table for column in day.find_all(exp.Column)}
                tables = (one.this for one in probe.find_all(exp.From, exp.Join) if one.parent is probe)
                if own := next((table for table in tables if {table.alias_or_name} == owners), None):
                    probe.set("joins", None)
                    probe.set("from_", exp.From(this=own.copy()))
                yield probe, isinstance(test, exp.GT | exp.LT)
