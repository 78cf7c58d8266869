"""Follows a checked query's columns through the names that it gives them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product

from sqlglot import exp

from bot.sources.databases import syntax

_SUMS = "count", "count_big", "sum", "avg"
_LENGTHS = "length", "len", "char_length"


def columns_behind(sql: str, dialect: str, names: Collection[str]) -> set[str]:
    """The columns, case-folded, that the query gave these names, at any remove."""
    aliases, found = _aliases(sql, dialect), {name.casefold() for name in names}
    for _ in aliases:
        named = [alias for alias in aliases if alias.alias.casefold() in found]
        found |= {column.name.casefold() for alias in named for column in alias.find_all(exp.Column)}
    return found


def names_for(sql: str, dialect: str, columns: Collection[str]) -> set[str]:
    """The names, case-folded, under which the query may show these columns' values. A count or a sum does not."""
    aliases, found = _aliases(sql, dialect), {name.casefold() for name in columns}
    for _, alias in product(aliases, aliases):
        if any(one.name.casefold() in found for one in _columns_outside(alias, _SUMS)):
            found.add(alias.alias.casefold())
    return found


def columns_shown(tree: exp.Query, names: Sequence[str]) -> dict[str, set[str]]:
    """For each of the result's names, the columns whose values it may show, and not only count, test or sort by."""

    def shown(value: exp.Expr) -> set[str]:
        columns = _columns_outside(value, (*_SUMS, *_LENGTHS), exp.Predicate, exp.Ordered, exp.Group)
        return {one.name for one in columns if one.arg_key != "partition_by"}

    aliases, found = list(tree.find_all(exp.Alias)), {name: {name} for name in names}
    for name, value in zip(names, tree.selects, strict=True) if len(tree.selects) == len(names) else ():
        found[name] |= shown(value)
    for own, _ in product(found.values(), aliases):
        folded = {name.casefold() for name in own}
        own.update(*(shown(alias) for alias in aliases if alias.alias.casefold() in folded))
    return found


def _aliases(sql: str, dialect: str) -> list[exp.Alias]:
    return list(syntax.statements(sql, dialect)[0].find_all(exp.Alias))


def _columns_outside(value: exp.Expr, calls: Collection[str], *clauses: type[exp.Expr]) -> Iterator[exp.Column]:
    parts = value.walk(prune=lambda part: isinstance(part, clauses) or syntax.called(part) in calls)
    return (one for one in parts if isinstance(one, exp.Column))
