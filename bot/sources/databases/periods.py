"""Finds out whether a source's rows end before the period that a query counts from the clock."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

from sqlglot import exp

from bot.sources.databases.connection import Connection
from bot.sources.databases.drivers import with_connection
from bot.sources.databases.functions import CLOCK
from bot.sources.databases.guard import BadQuery
from bot.sources.databases.querying import checked_query, schema_of
from bot.sources.databases.syntax import called
from bot.sources.fetcher import Fetcher, Unreachable
from bot.tables.table import Query

_MOST_PROBES = 4
_RECENT_DAYS, _MONTH_STARTS_FOR = 35, 740
_TESTS = exp.GT, exp.GTE, exp.LT, exp.LTE, exp.EQ, exp.Between
_CLOCK_SPELLINGS = re.compile(r"(?i)'(now|today|yesterday)'|age\([^,]*\)|(date|datetime|julianday|unixepoch)\(\)")
_UNIT_FIRST = r"(date|time|timestamp)_?(add|diff|diff_big|part|name|trunc|bucket)"
_UNITS = {
    "mysql": (r"timestamp(add|diff)", 0),
    "bigquery": (r"\w+_(diff|trunc)", -1),
    "clickhouse": (r"(date|timestamp)_?diff", 0),
    **dict.fromkeys(("snowflake", "tsql"), (_UNIT_FIRST, 0)),
}
"""The functions that take a unit as a bare word, and its place among their arguments."""


async def gap_in_source(fetcher: Fetcher, query: Query) -> tuple[date, date] | None:
    """The last day of the data and the first of the period, if the one is before the other. Raises Unreachable."""
    source, checked = await checked_query(fetcher, query)
    dialect = (await schema_of(source, fetcher.settings)).dialect
    tree = _with_constants_inlined(_with_units_marked(checked.tree.copy(), dialect))
    prober = _Prober(fetcher, query.source, dialect, tree, fetcher.settings.day_of(time.time()))
    tests = [one for one in tree.find_all(*_TESTS) if one.find(exp.Column) and uses_clock(one, dialect)]
    by_days, by_bounds = [], []
    # The same test may be put to several tables.
    for test in {(test, *_tables_of(test)): test for test in tests}.values():
        bound = next(_lower_bounds(test, dialect), None)
        if bound:
            by_bounds.append(partial(prober.before_bound, test, *bound))
        # Trying days gives the data's own last day, where a bound would give that of an expression such as its month.
        if not (bound and (isinstance(bound[0], exp.Column) or called(bound[0]) in ("cast", "date", "todate"))):
            by_days.append(partial(prober.before_first_match, test))
    for probe in (*by_days[:_MOST_PROBES], *by_bounds[:_MOST_PROBES]):
        # A condition may not stand alone, as when it names a column of an outer query.
        with suppress(BadQuery, ValueError):
            if gap := await probe():
                return gap
    return None


def uses_clock(node: exp.Expr, dialect: str) -> bool:
    """Whether the SQL counts from now, also by SQLite's `date('now')` or PostgreSQL's `age(day)`."""
    parts = (one.sql(dialect) for one in node.find_all(exp.Func, exp.Literal))
    return any(part.lower().partition("(")[0] in CLOCK or _CLOCK_SPELLINGS.fullmatch(part) for part in parts)


def _with_units_marked(tree: exp.Query, dialect: str) -> exp.Query:
    """Marks units such as the `day` of `dateadd(day, -7, current_date)`, which the parser takes for columns."""
    names, place = _UNITS.get(dialect, ("", 0))
    for call in list(tree.find_all(exp.Anonymous)):
        if re.fullmatch(names, called(call)) and call.expressions:
            call.expressions[place].replace(exp.var(call.expressions[place].sql(dialect)))
    return tree


def _with_constants_inlined(tree: exp.Query) -> exp.Query:
    """Puts the values of a `WITH` that reads no table where they are used, since a period may start there."""
    for cte in [one for one in tree.find_all(exp.CTE) if isinstance(one.this, exp.Select) and not one.find(exp.Table)]:
        values = {one.alias_or_name: exp.paren(one.unalias()) for one in cte.this.expressions}
        owners = {"", *(table.alias_or_name for table in tree.find_all(exp.Table) if table.name == cte.alias)}
        for column in [one for one in tree.find_all(exp.Column) if one.name in values and one.table in owners]:
            select = column.parent_select
            is_lookup = select and select.expressions == [column] and isinstance(select.parent, exp.Subquery)
            (select.parent if select and select.parent and is_lookup else column).replace(values[column.name].copy())
    return tree


def _tables_of(test: exp.Expr) -> list[exp.Expr]:
    parts = test.parent_select.args if test.parent_select else {}
    return list(filter(None, [parts.get("from_"), *(parts.get("joins") or ())]))


def _lower_bounds(test: exp.Expr, dialect: str) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """The two sides of a test such as `day >= now() - …`."""
    sides = [(test.this, test.args["low"] if isinstance(test, exp.Between) else test.expression)]
    sides = [sides[0][::-1]] if isinstance(test, exp.LT | exp.LTE) else sides
    for day, start in [*sides, *([sides[0][::-1]] if isinstance(test, exp.EQ) else [])]:
        if day.find(exp.Column) and not start.find(exp.Column) and uses_clock(start, dialect):
            yield day, start


@dataclass(frozen=True)
class _Prober:
    """Asks the database about a query's tests. Raises BadQuery, or ValueError for what turns out to be no date."""

    fetcher: Fetcher
    source: str
    dialect: str
    tree: exp.Query
    today: date

    async def before_bound(self, test: exp.Expr, day: exp.Expr, bound: exp.Expr) -> tuple[date, date] | None:
        is_after = isinstance(test, exp.GT | exp.LT)
        # A condition that looks ahead asks for what the data need not have.
        if is_after and bound.sql(self.dialect).lower().removesuffix("()") in CLOCK:
            return None
        end, first = await self._last_and(test, day, exp.Max(this=bound.copy()))
        last, start = date.fromisoformat(end[:10]), date.fromisoformat(first[:10])
        # A bare date counts as its midnight.
        if len(end) == len("2000-01-01") and (is_after or first[11:19].strip("0:")):
            start += timedelta(1)
        return (last, start) if last < start <= self.today else None

    async def before_first_match(self, test: exp.Expr) -> tuple[date, date] | None:
        """The gap for any other test of one column: there is one if its last value fails, and a later day passes."""
        column, *others = dict.fromkeys(test.find_all(exp.Column))
        if others or test.find_ancestor(exp.Not):
            return None
        chain = test
        while isinstance(chain.parent, exp.And | exp.Paren):
            chain = chain.parent
        # A month and a year are tested apart, and mean one period.
        parts = chain.unnest().flatten() if isinstance(chain.unnest(), exp.And) else [test]
        own = [one for one in parts if {*one.find_all(exp.Column)} == {column} and uses_clock(one, self.dialect)]

        def first_passing(values: Sequence[exp.Expr]) -> exp.Case:
            case, whole = exp.Case(), exp.and_(*own or [test])
            for place, value in enumerate(values):
                case = case.when(_replacing(whole, column, value), exp.Literal.number(place))
            return case.else_(exp.Literal.number(len(values)))

        async def first_of(days: Sequence[date]) -> int:
            values = [exp.cast(exp.Literal.string(day.isoformat()), "date") for day in days]
            return int((await self._last_and(test, column, first_passing(values)))[1])

        end, fails = await self._last_and(test, column, first_passing([exp.Max(this=column.copy())]))
        last = date.fromisoformat(end[:10])
        since = [self.today - timedelta(back) for back in range(min((self.today - last).days, _MONTH_STARTS_FOR))][::-1]
        tried = [day for day in since if day.day == 1 or day in since[-_RECENT_DAYS:]]
        if not (int(fails) and tried) or (place := await first_of(tried)) == len(tried):
            return None
        skipped = [day for day in since if day <= tried[place]][-_RECENT_DAYS:]
        return last, skipped[await first_of(skipped)]

    async def _last_and(self, test: exp.Expr, day: exp.Expr, other: exp.Expr) -> tuple[str, str]:
        """The last `day` in the tables that the test looks at, and another value. As text, a time is in our zone."""
        text = "char(40)" if self.dialect in ("mysql", "tsql") else "text"
        ends = [exp.cast(one, text) for one in (exp.Max(this=day.copy()), other)]
        probe = exp.select(exp.alias_(ends[0], "last_day"), exp.alias_(ends[1], "other_value"))
        probe = reading_the_same(probe, day, self.tree, test.parent_select)
        [(end, value)] = await rows_of(self.fetcher, Query(source=self.source, sql=probe.sql(self.dialect)))
        if end is None:
            raise Unreachable(f"The table that it reads in `{self.source}` has no dates at all.")
        return str(end).strip(), str(value).strip()


def reading_the_same(
    probe: exp.Select, part: exp.Expr, tree: exp.Query, select: exp.Select | None = None
) -> exp.Select:
    """Gives the probe the tables from which a part of the query takes its columns."""
    own = select or part.parent_select or tree
    for clause, whole in ("from_", own), ("joins", own), ("with_", tree):
        probe.set(clause, whole.copy().args.get(clause))
    # Where the part's own table is known, a join would only cost time, and may leave out some of its rows.
    owners = {column.table for column in part.find_all(exp.Column)}
    tables = (one.this for one in probe.find_all(exp.From, exp.Join) if one.parent is probe)
    if table := next((table for table in tables if {table.alias_or_name} == owners), None):
        probe.set("joins", None)
        probe.set("from_", exp.From(this=table.copy()))
    return probe


async def rows_of(fetcher: Fetcher, query: Query) -> list[tuple[object, ...]]:
    """The rows of a probe, whose result is small. It passes the guard like any other query."""
    source, checked = await checked_query(fetcher, query)

    def rows(connection: Connection) -> list[tuple[object, ...]]:
        batches = connection.batches(connection.on_our_clock(checked))
        return [row for batch in batches for row in zip(*(one.to_pylist() for one in batch.columns), strict=True)]

    return await with_connection(source, fetcher.settings, rows)


def _replacing(condition: exp.Expr, column: exp.Column, value: exp.Expr) -> exp.Expr:
    return condition.transform(lambda node: value.copy() if node == column else node)
