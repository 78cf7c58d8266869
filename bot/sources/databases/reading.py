"""Finds the columns that a query may read. Where that is in doubt, a column counts as read."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from bot.sources.databases import syntax
from bot.sources.databases.schema import Schema, SourceTable

Read = Sequence[tuple[exp.Table, list[SourceTable]]]
"""Each place in a query that names a table, with the tables that it may mean."""

_ROW_IDS = {"rowid", "_rowid", "_rowid_", "oid"}
"""Other names for a table's key, in SQLite and MySQL."""
_BLIND_CLAUSES = {"expressions", "from_", "joins", "where", "with_"}
"""Those that cannot reach a column by its place, as DISTINCT and `group by 2` do."""


def columns_read(tree: exp.Query, read: Read, dialect: str) -> frozenset[str]:
    every = names_in([table for _, tables in read for table in tables])
    columns = (one for one in tree.find_all(exp.Column) if one.arg_key != "except_" and not _is_unread(one))
    # What looks like a lambda's parameter may be a column: `doc -> 'key'` also reads JSON.
    paths = [
        *([part.name.casefold() for part in column.parts] for column in columns),
        *([one.name.casefold()] for call in tree.find_all(exp.Lambda) for one in call.expressions),
        *([field.name.casefold()] for field in tree.find_all(exp.Dot)),
        *([one.name.casefold()] for join in tree.find_all(exp.Join) for one in join.args.get("using") or ()),
    ]
    named = {name for path in paths for name in path}
    if (
        any(join.method == "NATURAL" for join in tree.find_all(exp.Join))
        # A pivot keeps the columns that it does not name, and so does a join in brackets under a name of its own.
        or tree.find(exp.Pivot, exp.MatchRecognize)
        or any(one.alias and isinstance(one.unnest(), exp.Table) for one in tree.find_all(exp.Subquery))
        or (named - every) & _ROW_IDS
    ):
        return frozenset(every)
    for node, tables in read:
        if not is_cte(node):
            is_whole = listed_names(node) or _names_row(paths, node, tables)
            named |= names_in(tables) if is_whole else {*_starred(tree, node, tables, dialect)}
    # The column of a struct stands before its field, and ClickHouse lists a nested field as `column.field`.
    return frozenset(name for name in every if {name, name.partition(".")[0]} & named)


def is_cte(node: exp.Table) -> bool:
    """Whether the name surely means a WITH's result: it is spelled the same, and comes after that in its query."""
    part: exp.Expr = node
    while not node.db and (whole := part.parent):
        own = whole if isinstance(whole, exp.With) else whole.args.get("with_")
        earlier = own.expressions[: part.index if own is whole else None] if own and own is not part else []
        names = (one.args["alias"].this for one in earlier if not one.args.get("scalar"))
        if any((one.name, one.quoted) == (node.name, node.this.quoted) for one in names):
            return True
        part = whole
    return False


def selected(select: exp.Select, schema: Schema) -> Iterator[exp.Expr]:
    """Its items, with a plain star spelled out where that stands for the source's own tables."""
    clauses = [select.args["from_"], *(select.args.get("joins") or ())] if select.args.get("from_") else []
    for item in select.expressions:
        star, name = item.this if isinstance(item, exp.Column) else item, item.text("table")
        parts = [one.this for one in clauses if name in ("", one.this.alias_or_name)]
        found = [isinstance(one, exp.Table) and not is_cte(one) and schema.find("", one.db, one.name) for one in parts]
        is_merged = not name and any(one.args.get("using") or one.args.get("method") for one in clauses)
        if isinstance(star, exp.Star) and not (any(star.args.values()) or is_merged) and parts and all(found):
            for part, tables in zip(parts, found, strict=True):
                names = (one.name for table in tables or () for one in table.columns if one.is_in_star)
                yield from (exp.column(one, part.alias_or_name, quoted=True) for one in names)
        else:
            yield item


def _starred(tree: exp.Query, node: exp.Table, tables: Sequence[SourceTable], dialect: str) -> Iterator[str]:
    """The columns that the query's stars take from the table at this place."""
    for star in tree.find_all(exp.Star):
        item = star.parent if isinstance(star.parent, exp.Column) else star
        select = item.parent if isinstance(item.parent, exp.Select) and item.parent.args.get("from_") else None
        if isinstance(item, exp.Column):
            is_reached = item.table.casefold() in (node.alias.casefold(), node.name.casefold())
            # The name means the nearest table that has it.
            own = (one for one in select.find_all(exp.Table) if one.parent_select is select) if select else ()
            is_reached &= node.parent_select is select or all(one.alias_or_name != item.table for one in own)
        elif select:
            is_reached = node.parent_select is select
        else:
            is_reached = syntax.called(star.parent) not in ("count", "count_big")
        if is_reached and not _is_unread(item):
            # Of two tables' columns of one name, a server may leave out only the first.
            is_alone = select and not (item is star and select.find(exp.Join))
            listed = (one.this for one in star.args.get("except_") or () if is_alone and _is_bare(one))
            left = {one.name if one.args.get("quoted") else syntax.folded(one.name, dialect) for one in listed}
            yield from (one.name.casefold() for table in tables for one in table.columns if one.name not in left)


def _is_bare(name: exp.Expr) -> bool:
    return isinstance(name, exp.Column) and not name.table


def _is_unread(item: exp.Expr) -> bool:
    """Whether it is the star of `exists (select * …)`, which only looks for a row."""
    select = item.parent
    return (
        item.is_star
        and isinstance(select, exp.Select)
        and isinstance(select.parent, exp.Exists)
        and all(
            name in _BLIND_CLAUSES or (name == "limit" and not clause.expressions and not clause.args.get("by"))
            for name, clause in select.args.items()
            if clause
        )
    )


def _names_row(paths: Sequence[Sequence[str]], node: exp.Table, tables: Sequence[SourceTable]) -> bool:
    """Whether a path names a whole row: like its table, with or without the schema, or as `t.function`."""
    alias, own = node.alias_or_name.casefold(), names_in(tables)
    return any(alias in path[-2:] and path[-1] not in {*own, "*"} for path in paths)


def names_in(tables: Sequence[SourceTable]) -> set[str]:
    return {column.name.casefold() for table in tables for column in table.columns}


def listed_names(node: exp.Expr) -> list[str]:
    """The names in `AS t(a, b)`, which rename columns by their place."""
    return [name.casefold() for name in node.alias_column_names]
