"""Edits a query for a server whose session cannot be given the bot's clock in full."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, tzinfo
from functools import cache
from itertools import pairwise

from sqlglot import exp, tokenize

from bot.sources.databases import syntax
from bot.sources.databases.guard import BadQuery, Checked
from bot.sources.databases.reading import is_cte
from bot.sources.databases.schema import SourceColumn

_WEEK, _LAST_TIMESTAMP = 7 * 86_400, 2**31
_KEEPS_OFFSET = re.compile("min|max|dateadd|datetrunc|date_bucket|coalesce|i[sf]null|lag|lead|(first|last)_value")
_HAS_OFFSET = re.compile(r"(?i)offset\(|as datetimeoffset|utcdate|at time zone|:\d\d[.\d]* ?(z|[+-]\d\d:\d\d)'")
_WITHIN_A_DAY = re.compile("(?i)hour|hh|minute|mi|n|.*second|ss?|ms|mcs|ns")


def without_zone_tables(query: Checked, zone: tzinfo, session: tzinfo) -> str:
    """Keeps summer time on a MySQL that has no zone tables, where a session has one offset all year.

    Raises BadQuery for a call that would give the wrong hour or NULL.
    """
    changes = changes_of(zone)
    for call in query.tree.find_all(exp.Anonymous):
        name = syntax.called(call)
        is_named = any(one.is_string and one.name[:1].isalpha() for one in call.expressions[1:])
        if (name == "convert_tz" and is_named) or (changes and call.expressions and "unix" in name):
            raise BadQuery(
                f"This server has no time zone tables, so {name} would be wrong. Select the column as it is, and "
                "convert it in Python. Whoever runs me can load the tables with `mysql_tzinfo_to_sql`."
            )
    if not changes:
        return query.sql
    shifts = ", ".join(str(_offset(zone, at) - _offset(session, 0)) for at in (0, *changes))
    shift = f"elt(interval(unix_timestamp({{0}}), {', '.join(map(str, changes))}) + 1, {shifts})"
    # The sum is NULL for 0000-00-00, which a query may look for.
    moved = f"coalesce({{0}} + interval {shift} second, {{0}})"
    return with_times_moved(query, lambda column: moved if column.type.startswith("timestamp") else "")


def with_times_moved(query: Checked, move: Callable[[SourceColumn], str], *others: syntax.Edit) -> str:
    """Reads each table through a SELECT that converts its times. `move` has `{0}` for the column, or is empty."""
    sql, tree, dialect, edits = query.sql, query.tree, query.schema.dialect, [*others]
    named = {one.name.casefold() for one in tree.find_all(exp.Identifier)}
    # Merged into a ROLLUP, an expression would label the total with the last group's value. A limit keeps it apart.
    apart = f" limit {2**63}" if dialect == "mysql" and tree.find(exp.Rollup) else ""
    for node in (one for one in tree.find_all(exp.Table) if isinstance(one.this, exp.Identifier) and not is_cte(one)):
        every = next((table.columns for table in query.schema.find("", node.db, node.name)), ())
        read = (one for one in every if one.name.casefold() in (named | query.columns if one.is_in_star else named))
        columns = {syntax.in_quotes(one.name, dialect): move(one) for one in read}
        if not any(columns.values()):
            continue
        listed = ", ".join(f"{moved.format(name)} as {name}" if moved else name for name, moved in columns.items())
        # What stands with a table, such as FINAL, a hint or a partition, goes with it.
        start, end = syntax.span(node.parent if isinstance(node.parent, exp.Final) else node)
        if (
            isinstance(node.parent, exp.Final)
            and node.parent_select
            and (sample := node.parent_select.args.get("sample"))
        ):
            end = syntax.span(sample)[1]
        name = node.args["alias"].this if node.alias else node.this
        if node.args.get("joins") or node.args.get("pivots"):
            end = syntax.span(name if node.alias and not node.args.get("pivots") else node.this)[1]
        edits += [
            (start, start, f"(select {listed} from "),
            (end, end, f"{apart}) as {sql[slice(*syntax.span(name))]}"),
        ]
        edits += _prewhere_as_where(node)
        # The SELECT that takes the table's place is in no database.
        full = (one for one in tree.find_all(exp.Column) if one.db and one.table.casefold() == node.name.casefold())
        edits += [(syntax.span(one.parts[0])[0], syntax.span(one.args["table"])[0], "") for one in full]
    return syntax.edited(sql, edits)


def _prewhere_as_where(node: exp.Table) -> Iterator[syntax.Edit]:
    """The edits that turn a PREWHERE, which only a real table can have, into a WHERE. The server moves it back."""
    select = node.parent_select
    if not (select and (prewhere := select.args.get("prewhere"))) or isinstance(node.parent, exp.Join):
        return
    if isinstance(node.parent, exp.Final) or any(one.side in ("RIGHT", "FULL") for one in select.find_all(exp.Join)):
        raise BadQuery("With FINAL or an outer join, PREWHERE cannot count days in my time zone. Use WHERE.")
    for clause, word, opening in (prewhere, "prewhere", "where ("), (select.args.get("where"), "where", "and ("):
        if clause:
            start, end = syntax.span(clause)
            yield from ((start, start + len(word), opening), (end, end, ")"))


def on_sql_server(query: Checked, now: datetime, zone: tzinfo) -> str:
    """Gives each `datetimeoffset` the zone's offset, and puts `now` in place of the clock of the server's machine."""
    changes = changes_of(zone)
    before = " ".join(
        f"when {{0}} < '{datetime.fromtimestamp(at, UTC).isoformat()}' then {_offset(zone, at - 1) // 60}"
        for at in changes
    )
    last = str(_offset(zone, _LAST_TIMESTAMP) // 60)
    moved = f"switchoffset({{0}}, case {before} else {last} end)" if changes else f"switchoffset({{0}}, {last})"
    edits = [*_clock_calls(query.sql, now)]
    if changes or last != "0":
        zoned = (one.name for table in query.tables for one in table.columns if one.type == "datetimeoffset")
        edits += made_local(query, zoned, "cast(", " as datetime2)")
    return with_times_moved(query, lambda column: moved if column.type == "datetimeoffset" else "", *edits)


def _clock_calls(sql: str, now: datetime) -> Iterator[syntax.Edit]:
    tokens = tokenize(sql, "tsql")
    for place, token in enumerate(tokens):
        word, rest = sql[token.start : token.end + 1].lower(), tokens[place + 1 : place + 3]
        is_call = word in ("getdate", "sysdatetime") and [one.text for one in rest] == ["(", ")"]
        if is_call or word == "current_timestamp":
            time = f"cast('{now.replace(tzinfo=None).isoformat(timespec='milliseconds')}' as datetime)"
            yield token.start, (rest[-1] if is_call else token).end + 1, time


def made_local(query: Checked, columns: Iterable[str], opening: str, closing: str) -> Iterator[syntax.Edit]:
    """Wraps these columns, whose times have offsets, where the server would not go by the day in our zone.

    That is beside a plain time, which SQL Server takes for UTC and SQLite compares as text, and in a count of days.
    """
    names = {name.casefold() for name in columns}

    def zoned(value: exp.Expr) -> list[exp.Column]:
        if isinstance(value, exp.Column):
            return [value] if value.name.casefold() in names else []
        if isinstance(value, exp.Paren | exp.Alias | exp.Window | exp.Subquery):
            return zoned(value.this)
        is_kept = isinstance(value, exp.Select) or _KEEPS_OFFSET.fullmatch(syntax.called(value))
        return [column for part in value.expressions for column in zoned(part)] if is_kept else []

    aliases = list(query.tree.find_all(exp.Alias))
    for _ in aliases:
        names |= {one.alias.casefold() for one in aliases if zoned(one)}
    for test in query.tree.find_all(exp.Predicate, exp.Func):
        sides, is_by_day = list(test.iter_expressions()), syntax.called(test) in ("substr", "substring")
        if syntax.called(test).startswith("datediff") and test.expressions:
            sides, is_by_day = test.expressions[1:], not _WITHIN_A_DAY.fullmatch(test.expressions[0].name)
        elif not (is_by_day or isinstance(test, exp.Predicate)) or isinstance(test, exp.Is):
            continue
        if is_by_day or not all(zoned(one) or _HAS_OFFSET.search(one.sql(query.schema.dialect)) for one in sides):
            for column in (one for side in sides for one in zoned(side)):
                start, end = syntax.span(column.parts[0])[0], syntax.span(column.this)[1]
                yield from ((start, start, opening), (end, end, closing))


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
