"""What an upload's answer says and offers about its export."""

from collections.abc import Sequence

from bot.channel.channel import Channel
from bot.channel.collections import Collection, collection_records
from bot.channel.scope import Versions
from bot.following.successors import told_apart, uncollected, variable_of
from bot.messages import Offer
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.sources.renames import in_same_place
from bot.tables.file_names import without_numbers
from bot.tables.issues import agree, names_of, namesakes, repeats_older
from bot.tables.names import variable_name
from bot.tables.table import Table
from bot.text.shortening import clip, first_few

RENAMING = " with its column names"
"""Ends an `add:` which also says that each new column is the one that has gone from its place."""


def issue_notice(table: Table, stored: Versions) -> Notice | None:
    """Says which export an upload went to. A new version of the same name has a notice of its own."""
    if not (issue := table.issue) or table.feed:
        return None
    issues = [one for one in stored.by_export.get(table.export, ()) if one.origin.id != table.origin.id]
    if not issues:
        if stack := _continued_stack(table, stored):
            return issue_notice(stack, stored)
        beside = (one for one in stored if one.origin.id == table.origin.id and one.export != table.export)
        if other := next((one for one in beside if stored.by_export.get(one.export, [])[1:]), None):
            return issue_notice(other, stored)
        alike = [one for one in _first_tables(stored, table) if one.issue and one.issue.family == issue.family]
        return Notice(NoticeKind.OTHER_EXPORT, [table.label, alike[-1].label]) if alike and issue.family else None
    if issues[-1].order > table.order:
        return Notice(NoticeKind.EARLIER_ISSUE, told_apart(table, issues[-1]))
    if repeats_older([*issues, table]):
        return Notice(NoticeKind.SAME_AS_OLDER, [table.label, issues[-1].label, variable_of(table)])
    return Notice(NoticeKind.NEXT_ISSUE, [table.label, issues[-1].label]) if issues[-1].name != table.name else None


async def issue_offers(channel: Channel, uploads: Sequence[Table]) -> list[Offer]:
    """The buttons for what only a person knows: whether a file belongs to an export, and how its rows are collected."""
    if not (table := next((one for one in reversed(uploads) if one.issue and not one.position), None)):
        return []
    stored, collections = await channel.tables.current(), (await collection_records(channel).all()).values()
    table = _continued_stack(table, stored) or table
    for issues in namesakes(table.issue, stored.by_export) if table.issue else ():
        for one in uncollected(issues[-1].export, stored):
            if one in uploads and issues[-1] not in uploads:
                plain = _add(clip(f"Next issue of {issues[-1].label}", 70), one, issues[-1])
                return rename_offers(one, issues[-1], "Next issue: ") or [plain]
            if one in uploads and any(own.export == issues[-1].export for own in collections):
                return [_add("Collect all these sheets", one, issues[-1])]
    others = [one for one in stored.by_export.get(table.export, ()) if one.origin.id != table.origin.id]
    if not others:
        alike = _numbered_alike(table, stored)
        return [_add(f"Next issue of {clip(alike.label, 50)}", table, alike)] if alike else []
    offers = rename_offers(table, others[-1])
    if own := [one for one in collections if one.export == table.export]:
        return offers + [offer for one in own if _is_stuck(one, stored) for offer in key_offers(one, table)]
    if len(others) == 1:
        name = variable_name(f"all {(table.issue and table.issue.family) or table.name}")
        offers.append(Offer(label="Collect all issues", text=f"collect: {table.name} as {name}", command="collect"))
    return offers


def key_offers(collection: Collection, table: Table) -> list[Offer]:
    labels = {f"By {clip(key, 60)}": key for key in collection.possible_keys}
    labels["All are different rows"] = collection.file_column
    command = f"collect: {table.name} as {collection.name} by"
    return [Offer(label=label, text=f"{command} {key}", command="collect") for label, key in labels.items()]


def rename_offers(table: Table, before: Table, start: str = "") -> list[Offer]:
    renames = [f"{own} is {earlier}" for own, earlier in in_same_place(table, before).items()]
    return [_add(clip(start + first_few(renames, 2), 70), table, before, RENAMING)] if renames else []


def _continued_stack(table: Table, stored: Versions) -> Table | None:
    """The stack of only this table, where earlier issues had several sheets."""
    exports = namesakes(table.issue, stored.by_export) if table.issue and not table.parts else ()
    stacks = (one for issues in exports if issues[1:] for one in issues if one.origin.id == table.origin.id)
    return next((one for one in stacks if one.parts == (table.sheet or table.label,)), None)


def _is_stuck(collection: Collection, stored: Versions) -> bool:
    if not (collection.stuck_at and {*collection.key} <= {collection.file_column}):
        return False
    table, issues = stored.by_variable.get(collection.name), stored.by_export[collection.export]
    return not (table and {one.id for one in issues} <= {*getattr(table.origin, "issues", ())})


def _numbered_alike(table: Table, stored: Versions) -> Table | None:
    """The one export whose names differ from the file's only in a number. With several, people have been asked."""
    stem = without_numbers(table.issue.family) if table.issue else ""
    alike = {
        one.export: one
        for one in _first_tables(stored, table)
        if one.issue and without_numbers(one.issue.family) == stem and agree(names_of(one), names_of(table))
    }
    return next(iter(alike.values())) if len(alike) == 1 else None


def _first_tables(stored: Versions, but: Table) -> list[Table]:
    """The first table of each other upload."""
    return [
        one for one in stored if one.origin.kind == "upload" and not one.position and one.origin.id != but.origin.id
    ]


def _add(label: str, table: Table, to: Table, end: str = "") -> Offer:
    text = f"add: {variable_of(table)} to {variable_of(to, beside=table)}{end}"
    return Offer(label=label, text=text, command="add")
