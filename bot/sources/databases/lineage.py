"""Follows a checked query's columns through the names that it gives them."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import product

from sqlglot import exp
from sqlglot.errors import SqlglotError

from bot.sources.databases import syntax
from bot.sources.databases.reading import selected
from bot.sources.databases.schema import Schema, SourceTable

UNKNOWN = ""
"""Stands for the columns behind a view whose definition the role may not see."""
_COUNTS = "count", "count_big", "count_if", "countif", "countdistinct", "approx_count_distinct", "uniq", "uniqexact"
_SUMS = *_COUNTS, "sum", "avg"
_LENGTHS = "length", "len", "char_length", "octet_length"


def columns_behind(sql: str, dialect: str, names: Collection[str]) -> set[str]:
    """The columns, case-folded, that the query gave these names, at any remove."""
    namings, found = _namings(syntax.statements(sql, dialect)[0]), {name.casefold() for name in names}
    for _, (name, value) in product(namings, namings):
        found |= {column.name.casefold() for column in value.find_all(exp.Column)} if name in found else set()
    return found


def names_for(sql: str, schema: Schema, columns: Collection[str]) -> set[str]:
    """The names, case-folded, under which the query may show these columns' values. A count or a sum does not."""
    tree = syntax.statements(sql, schema.dialect)[0]
    namings, found = _namings(tree), {name.casefold() for name in columns}
    for table in (table for node in tree.find_all(exp.Table) for table in schema.find("", node.db, node.name)):
        under = columns_under_views(table, schema)
        found |= {name.casefold() for name in under if not found.isdisjoint(map(str.casefold, under[name]))}
    for _, (name, value) in product(namings, namings):
        if any(one.name.casefold() in found for one in _columns_outside(value, _SUMS)):
            found.add(name)
    return found


def columns_shown(tree: exp.Query, names: Sequence[str]) -> dict[str, set[str]]:
    """For each of the result's names, the columns whose values it may show, and not only count, test or sort by."""

    def shown(value: exp.Expr) -> set[str]:
        columns = _columns_outside(value, (*_SUMS, *_LENGTHS), exp.Predicate, exp.Ordered, exp.Group)
        return {one.name for one in columns if one.arg_key != "partition_by"}

    namings, found = _namings(tree), {name: {name} for name in names}
    for name, value in zip(names, tree.selects, strict=True) if len(tree.selects) == len(names) else ():
        found[name] |= shown(value)
    for own, _ in product(found.values(), namings):
        folded = {name.casefold() for name in own}
        own.update(*(shown(value) for name, value in namings if name in folded))
    return found


def columns_under_views(table: SourceTable, schema: Schema, above: Collection[SourceTable] = ()) -> dict[str, set[str]]:
    """For each column of a view, and each generated one, the names of those whose values it may show at any remove."""
    names = [column.name for column in table.columns]
    if table.definition is None:
        return {name: {UNKNOWN} for name in names}
    if not table.definition or table in above:
        return {column.name: table.made_from(column.name) for column in table.columns if column.formula}
    try:
        tree = syntax.statements(table.definition, schema.dialect)[0].find(exp.Query)
    except (SqlglotError, RecursionError):
        tree = None
    if not tree:
        # Any name in it may be behind any column, but for one that the view has itself.
        return {name: set(re.findall(r"\w+", table.definition)) - set(names) for name in names}
    # A UNION pairs its columns by their place.
    for select in [one for one in tree.find_all(exp.Select) if one.find_ancestor(exp.SetOperation)]:
        select.set("expressions", list(selected(select, schema)))
    found = columns_shown(tree, names)
    nodes = list(tree.find_all(exp.Table))
    parts = {part for node in nodes for part in schema.tables if part.name.casefold() == node.name.casefold()}
    every = {column.name.casefold() for part in parts for column in part.columns}
    rows = {"*", *(one.alias_or_name.casefold() for one in tree.find_all(exp.Table, exp.Subquery))} - every
    known = every | {name for name, _ in _namings(tree)}
    for name, own in found.items():
        # A whole row may show any column, and so may one of a star's that was given another name.
        if rows & {one.casefold() for one in own - {name}} or (tree.is_star and name.casefold() not in known):
            own |= every
    for part in parts:
        for name, under in columns_under_views(part, schema, [*above, table]).items():
            for own in found.values():
                own |= under if name.casefold() in map(str.casefold, own) else set()
    return found


def _namings(tree: exp.Expr) -> list[tuple[str, exp.Expr]]:
    """Each name, case-folded, with a value that gets it: by AS, or by its place in a UNION or a list of names."""
    found = [(alias.alias, alias.this) for alias in tree.find_all(exp.Alias)]
    for union in tree.find_all(exp.SetOperation):
        found += zip((one.output_name for one in union.selects), union.right.selects, strict=False)
    for part in tree.find_all(exp.CTE, exp.Subquery):
        for select in part.this.find_all(exp.Select) if part.alias_column_names else ():
            found += zip(part.alias_column_names, select.selects, strict=False)
    return [(name.casefold(), value) for name, value in found]


def _columns_outside(value: exp.Expr, calls: Collection[str], *clauses: type[exp.Expr]) -> Iterator[exp.Column]:
    parts = value.walk(prune=lambda part: isinstance(part, clauses) or syntax.called(part) in calls)
    return (one for one in parts if isinstance(one, exp.Column))
