"""Asks whether what a query selects without grouping by it has one value in each group. MariaDB cannot tell."""

from collections.abc import Collection, Iterator

from sqlglot import exp

from bot.sources.databases import syntax
from bot.sources.databases.functions import AGGREGATES
from bot.sources.databases.reading import selected
from bot.sources.databases.schema import Schema


def probes_for_arbitrary_values(tree: exp.Query, schema: Schema) -> Iterator[str]:
    """Queries that give a row if MySQL would have to pick one of a group's values."""
    for select in tree.find_all(exp.Select):
        group, own = select.args.get("group"), (one for one in select.walk() if one.parent_select is select)
        keys = [one.sql("mysql").lower() for one in group.expressions] if group else []
        items = (
            item.unalias()
            for place, item in enumerate(selected(select, schema), 1)
            if str(place) not in keys and item.alias.lower() not in keys
        )
        values = [part for item in items for part in _ungrouped(item, keys)]
        if values and (group or any(map(_is_aggregate, own))):
            probe = select.copy()
            for clause in "order", "offset", "having":
                probe.set(clause, None)
            probe.set("with_", probe.args.get("with_") or tree.copy().args.get("with_"))
            # A rollup's totals span its groups.
            for rollup in list(probe.find_all(exp.Rollup)):
                rollup.pop()
            several = " or ".join(f"count(distinct {one}) + max(({one}) is null) > 1" for one in values)
            yield probe.having(exp.var(several)).limit(1).sql("mysql")


def _is_aggregate(node: exp.Expr) -> bool:
    return syntax.called(node) in AGGREGATES and not (isinstance(node.parent, exp.Window) and node.arg_key == "this")


def _ungrouped(value: exp.Expr, keys: Collection[str]) -> Iterator[str]:
    """The largest parts of the value that are computed from single rows, and not from the keys alone."""
    is_count = syntax.called(value) == "count" and value.expressions == [exp.Star()]
    if _is_aggregate(value) or is_count or (sql := value.sql("mysql")).lower() in keys:
        return
    parts = [one for part in value.iter_expressions() for one in _ungrouped(part, keys)]
    is_clause = isinstance(value, exp.Ordered | exp.Order | exp.If | exp.Interval) or isinstance(
        value.parent, exp.Window
    )
    if isinstance(value, exp.Column | exp.Star | exp.Subquery | exp.Exists):
        yield sql
    elif is_clause or any(_is_aggregate(one) or isinstance(one, exp.Window) for one in value.walk()):
        yield from parts
    elif parts:
        yield sql
