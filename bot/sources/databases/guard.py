"""Lets through one SELECT, on the source's own tables, with functions that only compute.

This is one guard of several. The drivers add a read-only transaction on a fresh connection, and a deadline.
"""

import difflib
import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError

from bot.errors import Refused
from bot.sources.databases.functions import ALLOWED
from bot.sources.databases.schema import Schema, SourceTable
from bot.text.shortening import clip

# It would quote each statement that it cannot parse.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

MAX_CHARACTERS = 20_000
_REWRITINGS = 4
_NO_WRITES = "Only one SELECT can be run, with nothing in it that writes or locks."
_FORBIDDEN: list[tuple[tuple[type[exp.Expr], ...], str]] = [
    ((exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.NextValueFor), _NO_WRITES),
    (
        (exp.Parameter, exp.Placeholder, exp.SessionParameter, exp.PropertyEQ, exp.Hint),
        "A query can have no variable, parameter or hint.",
    ),
    # In PostgreSQL, `(value).name` calls the function `name`.
    ((exp.Dot, exp.Operator), "A query can have no function or operator of a schema, and no field of a value."),
    ((exp.CurrentUser, exp.SessionUser, exp.CurrentRole), "A query cannot ask who is connected."),
]
_SYSTEM_NAME = re.compile(r"pg_|sqlite_|pragma_|sys", re.IGNORECASE)


class BadQuery(Refused):
    """The query was not run, or the database turned it down. Its writer can put that right."""


class UnknownName(BadQuery):
    """The schema has no such table or column, or had none when it was read."""


@dataclass(frozen=True)
class Checked:
    sql: str
    """Written anew from its syntax tree, without comments. Only this is sent."""
    tree: exp.Query
    tables: tuple[SourceTable, ...]
    columns: frozenset[str]
    """Every column that it may read, case-folded. A `*` or a whole row counts as all the columns of its tables."""


def check(sql: str, schema: Schema) -> Checked:
    """Raises BadQuery."""
    if len(sql) > MAX_CHARACTERS:
        raise BadQuery(f"A query can have {MAX_CHARACTERS:,} characters.")
    try:
        sql, tree = _regenerated(sql, schema.dialect)
        for node in tree.walk():
            _check_node(node, schema.dialect)
    except ParseError as error:
        place = next((f" at `{clip(one['highlight'] or '', 60)}`" for one in error.errors), "")
        raise BadQuery(f"I can't read that SQL{place}. {_NO_WRITES}") from None
    except (SqlglotError, RecursionError):
        raise BadQuery(f"I can't read that SQL. {_NO_WRITES}") from None
    read = _tables_read(tree, schema)
    _check_qualified_columns(tree, read)
    tables = tuple(dict.fromkeys(table for _, tables in read for table in tables))
    return Checked(sql, tree, tables, _columns_read(tree, read))


def columns_behind(sql: str, dialect: str, names: Collection[str]) -> set[str]:
    """The columns, case-folded, that a checked query gave these names, at any remove."""
    aliases = list(sqlglot.parse_one(sql, dialect).find_all(exp.Alias))
    found = {name.casefold() for name in names}
    for _ in aliases:
        named = [alias for alias in aliases if alias.alias.casefold() in found]
        found |= {column.name.casefold() for alias in named for column in alias.find_all(exp.Column)}
    return found


def names_for(sql: str, dialect: str, columns: Collection[str]) -> set[str]:
    """The names, case-folded, under which a checked query may show these columns' values. A count or a sum does not."""
    aliases = list(sqlglot.parse_one(sql, dialect).find_all(exp.Alias))
    found = {name.casefold() for name in columns}
    for _ in aliases:
        for alias in aliases:
            shown = (one for one in alias.find_all(exp.Column) if not one.find_ancestor(exp.Count, exp.Sum, exp.Avg))
            found |= {alias.alias.casefold()} if any(one.name.casefold() in found for one in shown) else set()
    return found


def columns_shown(checked: Checked, names: Sequence[str]) -> dict[str, set[str]]:
    """For each of the result's names, the columns whose values it may show, and not only count, test or sort by."""

    def shown(value: exp.Expr) -> set[str]:
        others = exp.Count, exp.Sum, exp.Avg, exp.Length, exp.Predicate, exp.Ordered, exp.Group
        parts = value.walk(prune=lambda part: isinstance(part, others))
        return {one.name for one in parts if isinstance(one, exp.Column) and one.arg_key != "partition_by"}

    aliases, selects = list(checked.tree.find_all(exp.Alias)), checked.tree.selects
    found = {name: {name} for name in names}
    for name, value in zip(names, selects, strict=True) if len(selects) == len(names) else ():
        found[name] |= shown(value)
    for own, _ in product(found.values(), aliases):
        folded = {name.casefold() for name in own}
        own.update(*(shown(alias) for alias in aliases if alias.alias.casefold() in folded))
    return found


def _regenerated(sql: str, dialect: str) -> tuple[str, exp.Query]:
    """Writes the statement until that changes nothing, so that the tree which is checked is that of the text sent."""
    for _ in range(_REWRITINGS):
        statements = [one for one in sqlglot.parse(sql, dialect) if one and not isinstance(one, exp.Semicolon)]
        if len(statements) != 1 or not isinstance(tree := statements[0], exp.Query):
            raise BadQuery(_NO_WRITES)
        if (written := _written(tree, dialect)) == sql:
            return sql, tree
        sql = written
    raise BadQuery("I can't be sure what that SQL means. Write it more plainly.")


def _written(tree: exp.Expr, dialect: str) -> str:
    def as_operator(node: exp.Expr) -> exp.Expr:
        """sqlglot would write MySQL's function, which MariaDB lacks. Both have the operator."""
        if not isinstance(node, exp.RegexpLike) or node.args.get("flag"):
            return node
        return exp.var(f"{_written(node.this, dialect)} REGEXP {_written(node.expression, dialect)}")

    tree = tree.transform(as_operator) if dialect == "mysql" else tree
    return tree.sql(dialect, comments=False, unsupported_level=ErrorLevel.RAISE)


def _check_node(node: exp.Expr, dialect: str) -> None:
    for kinds, why in _FORBIDDEN:
        if isinstance(node, kinds):
            raise BadQuery(why)
    if isinstance(node, exp.Func) and not isinstance(node, exp.Connector):
        # The name is taken as it is sent. One that is written as an operator or a keyword has none.
        call = re.match(r"(\w+)\(", node.sql(dialect))
        is_named = isinstance(node, exp.Anonymous | exp.AnonymousAggFunc)
        name = node.name if is_named else call[1] if call else None
        if name is not None and name.lower() not in ALLOWED:
            raise BadQuery(f"The function {clip(name.lower(), 60)} is not allowed. Compute that in Python instead.")


Read = Sequence[tuple[exp.Table, list[SourceTable]]]
"""Each place in a query that names a table, with the tables that it may mean."""


def _tables_read(tree: exp.Query, schema: Schema) -> Read:
    own = {cte.alias.casefold() for cte in tree.find_all(exp.CTE)}
    read = []
    for node in tree.find_all(exp.Table):
        if not isinstance(node.this, exp.Identifier) and not node.db:
            continue
        found = [] if node.catalog else schema.find(node.db, node.name)
        # Outside its own scope, the name of a WITH would reach the system's table of that name.
        is_own = not node.db and node.name.casefold() in own and not _SYSTEM_NAME.match(node.name)
        if found:
            read.append((node, found))
        elif not is_own:
            name = clip(".".join(part.name for part in node.parts), 100)
            near = difflib.get_close_matches(name.lower(), [table.label for table in schema.tables], 5, 0.5)
            raise UnknownName(f"This source has no table {name}." + (f" It has {', '.join(near)}." if near else ""))
    if not read:
        raise BadQuery("The query reads none of the source's tables.")
    return read


def _check_qualified_columns(tree: exp.Query, read: Read) -> None:
    """PostgreSQL takes `t.name` for the call `name(t)` if `t` has no such column."""
    known: dict[str, set[str]] = {}
    for node, tables in read:
        known.setdefault(node.alias_or_name.casefold(), set()).update(_names(tables), _listed(node))
    # A subquery or a WITH may go by the same name. What those hold is checked where they read it.
    for query in tree.find_all(exp.Subquery, exp.CTE):
        known.pop(query.alias.casefold(), None)
    for node in tree.find_all(exp.Table):
        if isinstance(node.this, exp.Identifier) and not any(node is other for other, _ in read):
            known.pop(node.alias_or_name.casefold(), None)
    for rows in tree.find_all(exp.Table, exp.Unnest, exp.Lateral):
        if not isinstance(rows.this, exp.Identifier | exp.Subquery):
            call = rows.this if isinstance(rows.this, exp.Func) else rows
            name = rows.alias or re.split(r"\W", call.sql())[0]
            known[name.casefold()] = {name.casefold(), "key", "value", *_listed(rows)}
    for column in tree.find_all(exp.Column):
        names = known.get(column.table.casefold()) if column.table else None
        if names is not None and not column.is_star and column.name.casefold() not in names:
            has = clip(", ".join(sorted(names)), 1500)
            raise UnknownName(f"{clip(column.table, 60)} has no column {clip(column.name, 60)}. It has {has}.")


def _columns_read(tree: exp.Query, read: Read) -> frozenset[str]:
    every = _names([table for _, tables in read for table in tables])
    columns = list(tree.find_all(exp.Column))
    aliases = {node.alias_or_name.casefold(): tables for node, tables in read}
    # A whole row is named like its table, or is reached as `t.function`.
    rows = [column for column in columns if (column.table or column.name).casefold() in aliases]

    is_whole = (
        any(not isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star))
        or any(join.method == "NATURAL" for join in tree.find_all(exp.Join))
        or any(_listed(node) for node, _ in read)
        or any(row.name.casefold() not in _names(aliases[(row.table or row.name).casefold()]) for row in rows)
    )
    joined = [name for join in tree.find_all(exp.Join) for name in join.args.get("using") or ()]
    return frozenset(every if is_whole else every & {one.name.casefold() for one in (*columns, *joined)})


def _names(tables: Sequence[SourceTable]) -> set[str]:
    return {column.name.casefold() for table in tables for column in table.columns}


def _listed(node: exp.Expr) -> list[str]:
    """The names in `AS t(a, b)`, which rename columns by their place."""
    return [name.casefold() for name in node.alias_column_names]
