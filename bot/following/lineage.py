"""What saved tables and collections were made from, at any remove."""

from collections.abc import Iterable, Iterator, Sequence

from bot.channel.channel import Channel
from bot.channel.scope import Versions
from bot.tables.table import Saved, Table


def lineage(table: Table, stored: Versions) -> Iterator[Table]:
    """The table, and those of `stored` that it was made from, at any remove. Of a collection's files, the last."""
    yield table
    for one in parent_ids(table):
        if one in stored.by_id:
            yield from lineage(stored.by_id[one], stored)


async def followed_issues(channel: Channel, tables: Iterable[Table]) -> dict[str, Table]:
    """By export, the last issue that these tables were made from, where they follow it."""
    found: list[Table] = []
    for table in (one for one in tables if isinstance(one.origin, Saved)):
        stored = await with_ancestors(channel, table)
        for one in followed_by(table, stored):
            found += lineage(one, stored) if one.is_collection else [one]
    return {one.export: one for one in sorted(found, key=lambda one: one.order) if one.issue}


def followed_by(table: Table, stored: Versions) -> Iterator[Table]:
    """The table, and those whose next versions would make it again, at any remove."""
    yield table
    if isinstance(origin := table.origin, Saved) and origin.making:
        for parent in (stored.by_id[one.id] for one in origin.parents if one.id in stored.by_id):
            yield from followed_by(parent, stored) if parent.name != table.name else ()


def exports_behind(table: Table, stored: Versions) -> set[str]:
    """The exports whose next issues would change the table, its own among them."""
    exports, waiting = {table.export}, [table]
    while waiting:
        origin = waiting.pop().origin
        if isinstance(origin, Saved) and (origin.making or origin.issues):
            more = {parent.export for parent in origin.parents[-1 if origin.issues else 0 :]} - exports
            exports |= more
            waiting += [stored.by_export[one][-1] for one in more if one in stored.by_export]
    return exports


def exports_of(tables: Iterable[Table], stored: Versions) -> set[str]:
    return {export for table in tables for export in exports_behind(table, stored)}


async def with_ancestors(channel: Channel, table: Table) -> Versions:
    ids, stored = set[str](), await channel.tables.current()
    while more := {one for own in lineage(table, stored) for one in parent_ids(own)} - ids:
        stored = await channel.tables.current(ids := ids | more)
    return stored


def parent_ids(table: Table) -> Sequence[str]:
    origin = table.origin
    return (origin.issues[-1:] or [parent.id for parent in origin.parents]) if isinstance(origin, Saved) else ()
