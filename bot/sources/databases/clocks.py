"""Edits a query for a server whose session cannot be given the bot's clock in full."""

import re
from bisect import bisect
from collections.abc import Callable
from datetime import datetime, tzinfo
from functools import cache
from itertools import pairwise

from sqlglot import exp, tokenize
from sqlglot.optimizer.scope import traverse_scope

from bot.sources.databases import syntax
from bot.sources.databases.guard import BadQuery
from bot.sources.databases.schema import Schema, SourceColumn

_WEEK, _LAST_TIMESTAMP = 7 * 86_400, 2**31
_OF_THE_TABLE = re.compile(r"(?i)(?:\s+final\b|\s+(?:use|force|ignore)\s+(?:index|key)[^()]*\([^()]*\))+")
"""ClickHouse's FINAL and MySQL's index hints, which only a real table can have."""


def without_zone_tables(sql: str, schema: Callable[[], Schema], zone: tzinfo, session: tzinfo) -> str:
    """Keeps summer time on a MySQL that has no zone tables, where a session has one offset all year.

    Raises BadQuery for a call that would give the wrong hour or NULL.
    """
    tree, changes = syntax.statements(sql, "mysql")[0], changes_of(zone)
    for call in tree.find_all(exp.Anonymous):
        name = syntax.called(call)
        is_named = any(one.is_string and one.name[:1].isalpha() for one in call.expressions[1:])
        if (name == "convert_tz" and is_named) or (changes and call.expressions and "unix" in name):
            raise BadQuery(
                f"This server has no time zone tables, so {name} would be wrong. Select the column as it is, and "
                "convert it in Python. Whoever runs me can load the tables with `mysql_tzinfo_to_sql`."
            )
    if not changes:
        return sql
    shifts = ", ".join(str(_offset(zone, at) - _offset(session, 0)) for at in (0, *changes))
    moved = (
        f"{{0}} + interval elt(interval(unix_timestamp({{0}}), {', '.join(map(str, changes))}) + 1, {shifts}) second"
    )
    return with_times_moved(sql, schema(), lambda column: moved if column.type.startswith("timestamp") else "")


def with_times_moved(sql: str, schema: Schema, move: Callable[[SourceColumn], str]) -> str:
    """Reads each table through a SELECT that converts its times. `move` has `{0}` for the column, or is empty."""
    tree, edits = syntax.statements(sql, schema.dialect)[0], []
    named = {one.name.casefold() for one in tree.find_all(exp.Identifier)}
    has_star = any(syntax.called(star.parent) != "count" for star in tree.find_all(exp.Star))
    for node in (one for scope in traverse_scope(tree) for one in scope.tables if one.name not in scope.cte_sources):
        every = next((table.columns for table in schema.find("", node.db, node.name)), ())
        columns = {
            syntax.in_quotes(one.name, schema.dialect): move(one)
            for one in every
            if has_star or one.name.casefold() in named
        }
        if any(columns.values()):
            listed = ", ".join(f"{moved.format(name)} as {name}" if moved else name for name, moved in columns.items())
            start, end = syntax.span(node.parts[0])[0], syntax.span(node.this)[1]
            alias = syntax.in_quotes(node.alias_or_name, schema.dialect)
            last = syntax.span(node.args["alias"].this)[1] if node.alias else end
            own = found[0] if (found := _OF_THE_TABLE.match(sql, last)) else ""
            edits.append((start, last + len(own), f"(select {listed} from {sql[start:end]}{own}) as {alias}"))
            # The SELECT that takes the table's place is in no database.
            full = (one for one in tree.find_all(exp.Column) if (one.db, one.table) == (node.db, node.name) and one.db)
            edits += [(syntax.span(one.parts[0])[0], syntax.span(one.args["table"])[0], "") for one in full]
    return syntax.edited(sql, edits)


def with_clock(sql: str, now: datetime) -> str:
    """Puts `now` in place of SQL Server's local clock, which is its machine's in every session."""
    tokens, edits = tokenize(sql, "tsql"), []
    for place, token in enumerate(tokens):
        word, rest = sql[token.start : token.end + 1].lower(), tokens[place + 1 : place + 3]
        is_call = word in ("getdate", "sysdatetime") and [one.text for one in rest] == ["(", ")"]
        if is_call or word == "current_timestamp":
            time = f"cast('{now.replace(tzinfo=None).isoformat(timespec='milliseconds')}' as datetime)"
            edits.append((token.start, (rest[-1] if is_call else token).end + 1, time))
    return syntax.edited(sql, edits)


@cache
def changes_of(zone: tzinfo) -> tuple[int, ...]:
    """The Unix times at which the zone's offset changes, over the years that a TIMESTAMP can hold."""

    def first_changed(start: int, end: int) -> int:
        return start + bisect(range(start, end), False, key=lambda at: _offset(zone, at) != _offset(zone, start))

    weeks = pairwise(range(0, _LAST_TIMESTAMP, _WEEK))
    return tuple(first_changed(start, end) for start, end in weeks if _offset(zone, start) != _offset(zone, end))


def _offset(zone: tzinfo, at: int) -> int:
    offset = datetime.fromtimestamp(at, zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0
