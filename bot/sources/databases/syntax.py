"""Reads SQL, and edits its text in place. A query is never written anew from its tree, which would change results."""

import logging
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from sqlalchemy.dialects import registry
from sqlalchemy.sql.compiler import RESERVED_WORDS
from sqlglot import Dialect, Parser, TokenType, exp

from bot.sources.databases.functions import CLOCK, is_allowed

# It would quote each statement that it cannot parse.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

Edit = tuple[int, int, str]
"""Where a stretch of the text starts and ends, and what takes its place."""
_SQLALCHEMY_NAMES = {"postgres": "postgresql", "duckdb": "postgresql", "tsql": "mssql", "mysql": "mariadb"}
_FOLDS = {"postgres": str.lower, "redshift": str.lower, "snowflake": str.upper, "oracle": str.upper}


def statements(sql: str, dialect: str) -> list[exp.Expr]:
    """Parses the SQL into statements, in which each call keeps the name that it was given. Raises SqlglotError."""
    language = Dialect.get_or_raise(dialect)
    parsed = _parser(dialect)(dialect=language).parse(language.tokenize(sql), sql)
    return [one for one in parsed if one and not isinstance(one, exp.Semicolon)]


@cache
def _parser(dialect: str) -> type[Parser]:
    """Knows no function, but for the allowed ones that have a syntax of their own, as in `cast(x as int)`."""
    usual = Dialect.get_or_raise(dialect).parser_class
    special = {name: parse for name, parse in usual.FUNCTION_PARSERS.items() if is_allowed(name, dialect)}
    # Such a parser may build its node through the table of functions.
    built = {name: build for name, build in usual.FUNCTIONS.items() if name in special}
    # Where there are no lambdas, `f(doc -> 'key')` reads a column.
    has_lambdas = dialect in ("clickhouse", "duckdb", "snowflake")
    arrows = {token: parse for token, parse in usual.LAMBDAS.items() if has_lambdas or token != TokenType.ARROW}
    placed = "_parse_table", "_parse_table_sample", "_parse_prewhere", "_parse_where"
    clauses = {name: _noting_span(getattr(usual, name)) for name in placed}
    return type("AsWritten", (usual,), {"FUNCTIONS": built, "FUNCTION_PARSERS": special, "LAMBDAS": arrows, **clauses})


def _noting_span(parse: Callable[..., exp.Expr | None]) -> Callable[..., exp.Expr | None]:
    def noting(parser: Parser, *arguments: Any, **options: Any) -> exp.Expr | None:
        first = parser._curr
        if clause := parse(parser, *arguments, **options):
            clause.meta.update(start=first.start, end=parser._prev.end)
        return clause

    return noting


def called(node: exp.Expr | None) -> str:
    """The name of the function, in lower case, or "" if this is no call."""
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc):
        return node.name.lower()
    return node.sql_name().lower() if isinstance(node, exp.Func) else ""


def without_comments(sql: str, dialect: str) -> str:
    """Also drops closing semicolons, and puts a string in plain quotes, where a server might end it elsewhere."""
    tokens, pieces, end = Dialect.get_or_raise(dialect).tokenize(sql), [], 0
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    for token in tokens:
        gap, text = sql[end : token.start], sql[max(end, token.start) : token.end + 1]
        is_heredoc, end = token.token_type == TokenType.HEREDOC_STRING, max(end, token.end + 1)
        pieces += [
            gap if re.fullmatch(r"[ \t\n]*", gap) else "\n" if "\n" in gap else " ",
            f" {exp.Literal.string(token.text).sql(dialect)} " if is_heredoc else text,
        ]
    return "".join(pieces).strip()


def edited(sql: str, edits: Iterable[Edit]) -> str:
    for start, end, text in sorted(set(edits), reverse=True):
        sql = sql[:start] + text + sql[end:]
    return sql


def span(node: exp.Expr) -> tuple[int, int]:
    """Where a name, a table with its options, or a WHERE stands. It is empty for one that the parser made up."""
    return node.meta.get("start", 0), node.meta.get("end", -1) + 1


def folded(name: str, dialect: str) -> str:
    """The name that the database looks for when it is given this one without quotes."""
    return _FOLDS.get(dialect, str)(name)


def in_quotes(name: str, dialect: str) -> str:
    return exp.to_identifier(name, quoted=True).sql(dialect)


def as_typed(name: str, dialect: str) -> str:
    """The name with quotes, if it needs them."""
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and folded(name, dialect) == name
    return name if is_plain and not is_reserved(name, dialect) else in_quotes(name, dialect)


def is_reserved(name: str, dialect: str) -> bool:
    return name.lower() in _reserved(dialect)


@cache
def _reserved(dialect: str) -> frozenset[str]:
    known = _SQLALCHEMY_NAMES.get(dialect, dialect == "sqlite" and dialect)
    words = registry.load(known).preparer.reserved_words if known else RESERVED_WORDS
    own = Dialect.get_or_raise(dialect).generator_class.RESERVED_KEYWORDS
    return frozenset({*words, *own, "system_user"} - CLOCK)
