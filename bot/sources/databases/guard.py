"""Lets through one SELECT, on the source's own tables, with functions that only compute.

This is one guard of several. The drivers add a read-only transaction on a fresh connection, and a deadline.
"""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from bot.errors import Refused
from bot.sources.databases import syntax
from bot.sources.databases.functions import is_allowed
from bot.sources.databases.reading import Read, columns_read, is_cte, listed_names, names_in
from bot.sources.databases.schema import Schema, SourceTable
from bot.text.shortening import clip

MAX_CHARACTERS = 20_000
_NO_WRITES = "Only one SELECT can be run, with nothing in it that writes or locks."
_NO_SETTINGS = "A query can have no variable, parameter, setting or hint."
_NOT_OF_A_SCHEMA = "A query can have no function or operator of a schema, and no field of a value."
_FORBIDDEN: list[tuple[tuple[type[exp.Expr], ...], str]] = [
    ((exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.NextValueFor, exp.Describe, exp.Summarize), _NO_WRITES),
    ((exp.Parameter, exp.Placeholder, exp.SessionParameter, exp.Hint, exp.QueryOption), _NO_SETTINGS),
    ((exp.Operator, exp.ScopeResolution), _NOT_OF_A_SCHEMA),
    ((exp.DynamicIdentifier, exp.PositionalColumn, exp.Columns, exp.Apply), "Name each table and column plainly."),
    ((exp.CurrentUser, exp.SessionUser, exp.CurrentRole), "A query cannot ask who is connected."),
]
_WITH_STRUCTS = "bigquery", "clickhouse", "duckdb", "snowflake"
_ROWS_OF = {"snowflake": (["flatten"], ["split_to_table"])}
_SYSTEM_NAME = re.compile(r"pg_|sqlite_|pragma_|duckdb_|sys(?!tem)", re.IGNORECASE)


class BadQuery(Refused):
    """The query was not run, or the database turned it down. Its writer can put that right."""


class UnknownName(BadQuery):
    """The schema has no such table or column, or had none when it was read."""


@dataclass(frozen=True)
class Checked:
    sql: str
    """As it was written, but without comments, and with quotes around the names that need them."""
    tree: exp.Query
    tables: tuple[SourceTable, ...]
    columns: frozenset[str]
    """Every column that it may read, case-folded. A `*` or a whole row counts as all the columns of its tables."""
    schema: Schema


def check(sql: str, schema: Schema) -> Checked:
    """Parses the query, and finds the tables and columns that it reads. Raises BadQuery unless it is allowed."""
    if len(sql) > MAX_CHARACTERS:
        raise BadQuery(f"A query can have {MAX_CHARACTERS:,} characters.")
    try:
        sql = syntax.without_comments(sql, schema.dialect)
        tree = _one_select(sql, schema.dialect)
        if quotes := list(_quotes_needed(sql, tree, schema)):
            tree = _one_select(sql := syntax.edited(sql, quotes), schema.dialect)
    except ParseError as error:
        place = next((f" at `{clip(one['highlight'] or '', 60)}`" for one in error.errors), "")
        raise BadQuery(f"I can't read that SQL{place}. {_NO_WRITES}") from None
    except (SqlglotError, RecursionError):
        raise BadQuery(f"I can't read that SQL. {_NO_WRITES}") from None
    read = _tables_read(tree, schema)
    _check_qualified_columns(tree, read, schema.dialect)
    tables = tuple(dict.fromkeys(table for node, tables in read if not is_cte(node) for table in tables))
    return Checked(sql, tree, tables, columns_read(tree, read, schema.dialect), schema)


def _one_select(sql: str, dialect: str) -> exp.Query:
    statements = syntax.statements(sql, dialect)
    if len(statements) != 1 or not isinstance(tree := statements[0], exp.Query):
        raise BadQuery(_NO_WRITES)
    _check_tokens(sql, dialect)
    for node in tree.walk():
        _check_node(node, dialect)
    return tree


def _check_tokens(sql: str, dialect: str) -> None:
    """Refuses the spellings that a server reads in another way than the parser, which could hide a name or a call."""
    tokens = Dialect.get_or_raise(dialect).tokenize(sql)
    for before, token in pairwise(tokens):
        text, joined = sql[token.start : token.end + 1], sql[max(0, token.start - 2) : token.start + 1]
        is_name = token.token_type == TokenType.IDENTIFIER
        if (
            (is_name and ("\\" in text or joined.lower() == 'u&"'))
            # PostgreSQL reads a string's next line with the escapes of its first.
            or (before.token_type == TokenType.BYTE_STRING and token.token_type == TokenType.STRING)
            # Some servers end a number at its first letter, and ClickHouse has comments that start with two slashes.
            or (dialect != "mysql" and (is_name or token.token_type == TokenType.VAR) and text[:1].isdigit())
            or (dialect == "clickhouse" and joined.endswith("//"))
        ):
            raise BadQuery(f"I can't be sure what `{clip(text, 60)}` means there. Write it more plainly.")


def _check_node(node: exp.Expr, dialect: str) -> None:
    for kinds, why in _FORBIDDEN:
        if isinstance(node, kinds):
            raise BadQuery(why)
    if node.args.get("settings") or (isinstance(node, exp.Query) and node.args.get("format")):
        raise BadQuery(_NO_SETTINGS)
    if isinstance(node, exp.PropertyEQ) and dialect not in _WITH_STRUCTS:
        raise BadQuery(_NO_SETTINGS)
    if isinstance(node, exp.WithTableHint) and [one.name.lower() for one in node.expressions] != ["nolock"]:
        raise BadQuery(_NO_WRITES)
    # In PostgreSQL, `(value).name` calls the function `name`. BigQuery's `safe.` only turns an error into NULL.
    if isinstance(node, exp.Dot):
        is_field = dialect in _WITH_STRUCTS and isinstance(node.expression, exp.Identifier)
        if not (is_field or (dialect == "bigquery" and node.this.sql().lower() == "safe")):
            raise BadQuery(_NOT_OF_A_SCHEMA)
    # SQLite and ClickHouse take a table's name after IN, and ClickHouse takes it in brackets too.
    if isinstance(node, exp.In):
        listed = node.expressions if dialect == "clickhouse" and len(node.expressions) == 1 else []
        if any(isinstance(one and one.unnest(), exp.Column) for one in (node.args.get("field"), *listed)):
            raise BadQuery("After IN, give a list of values or a SELECT.")
    # Snowflake's `table(flatten(…))` gives the rows of a call, which is checked in its turn.
    is_rows = syntax.called(node) == "table" and [*map(syntax.called, node.expressions)] in _ROWS_OF.get(dialect, ())
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc) and not (is_rows or is_allowed(node.name, dialect)):
        raise BadQuery(f"The function {clip(node.name.lower(), 60)} is not allowed. Compute that in Python instead.")


def _quotes_needed(sql: str, tree: exp.Query, schema: Schema) -> Iterator[syntax.Edit]:
    """Quotes each name that the server would take for a keyword, such as `user`, or would look for in the wrong case.

    So the server finds a name wherever the parser did, also where a keyword would have started another statement.
    """
    dialect, read = schema.dialect, [table for _, tables in _tables_read(tree, schema) for table in tables]
    tables = {schema.catalog, *(name for table in read for name in (table.schema, table.name))}
    columns = {column.name for table in read for column in table.columns}
    for node in tree.find_all(exp.Identifier):
        start, end = syntax.span(node)
        if not (name := node.name) or sql[start:end] != name:
            continue
        is_table = isinstance(node.parent, exp.Table | exp.TableAlias) and node.arg_key != "columns"
        names = tables if is_table or node.arg_key in ("table", "db") else columns
        meant, alike = syntax.folded(name, dialect), sorted(one for one in names if one.casefold() == name.casefold())
        is_missed = meant not in names and alike and syntax.folded("Aa", dialect) != "Aa"
        if is_missed or syntax.is_reserved(name, dialect):
            yield start, end, syntax.in_quotes((name if name in alike else alike[0]) if is_missed else meant, dialect)


def _tables_read(tree: exp.Query, schema: Schema) -> Read:
    own = {cte.alias.casefold() for cte in tree.find_all(exp.CTE)}
    read = []
    for node in tree.find_all(exp.Table):
        if isinstance(node.this, exp.Func) and not node.db:
            continue
        found = schema.find(node.catalog, node.db, node.name) if isinstance(node.this, exp.Identifier) else []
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


def _check_qualified_columns(tree: exp.Query, read: Read, dialect: str) -> None:
    """Refuses `t.name` where `t` has no such column, since PostgreSQL would take it for the call `name(t)`."""
    known: dict[str, set[str]] = {}
    for node, tables in read:
        known.setdefault(node.alias_or_name.casefold(), set()).update(names_in(tables), listed_names(node))
    # A subquery or a WITH may go by the same name. What those hold is checked where they read it.
    for query in tree.find_all(exp.Subquery, exp.CTE):
        known.pop(query.alias.casefold(), None)
    for node in tree.find_all(exp.Table):
        if isinstance(node.this, exp.Identifier) and not any(node is other for other, _ in read):
            known.pop(node.alias_or_name.casefold(), None)
    for rows in tree.find_all(exp.Table, exp.Unnest, exp.Lateral):
        if dialect == "postgres" and not isinstance(rows.this, exp.Identifier | exp.Subquery):
            call = rows.this if isinstance(rows.this, exp.Func) else rows
            name = rows.alias or re.split(r"\W", call.sql())[0]
            known[name.casefold()] = {name.casefold(), "key", "value", "ordinality", *listed_names(rows)}
    for column in tree.find_all(exp.Column):
        names = known.get(column.table.casefold()) if column.table else None
        is_pseudo = dialect == "bigquery" and column.name.upper().startswith("_PARTITION")
        if names is not None and not (column.is_star or is_pseudo) and column.name.casefold() not in names:
            has = clip(", ".join(sorted(names)), 1500)
            raise UnknownName(f"{clip(column.table, 60)} has no column {clip(column.name, 60)}. It has {has}.")
