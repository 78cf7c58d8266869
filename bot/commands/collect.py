"""`collect:` makes one table of all of an export's issues, and `add:` says that a file is an export's next issue."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product

from bot.answer.issues import RENAMING, issue_offers, key_offers, rename_offers
from bot.channel.channel import Channel
from bot.channel.collections import Collection, collection_records
from bot.channel.dormant import dormant_records
from bot.channel.scope import Versions, variables_of
from bot.channel.standing import ForMembers
from bot.commands.command import Command, Item
from bot.errors import Refused, ThreadsheetError
from bot.following.collecting import NeedsKey, carry_out, plan_for
from bot.following.lineage import followed_issues
from bot.following.successors import uncollected
from bot.following.updating import settle_guesses, stray_notices, update_collections
from bot.messages import Answer
from bot.notices.wording import for_people
from bot.runtime.turn_state import Turn
from bot.sources.files import read_again, settle_other_issues
from bot.sources.renames import in_same_place
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.file_names import sheet_family, stem_of, without_numbers
from bot.tables.issues import agree, as_newest, continues, issue_after, letters, may_restate, names_of
from bot.tables.names import variable_name
from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import clip, counted, first_few

_COLLECT = re.compile(r"(?P<table>.{1,200}?) as (?P<name>.{1,80}?)(?: by (?P<key>.{1,400}))?", re.IGNORECASE)
_ADD = re.compile(rf"(?i)(?P<table>.{{1,200}}) (?:to (?P<name>.{{1,200}}?)(?P<renames>{RENAMING})?|as (?:the )?newest)")


async def collect(turn: Turn, text: str) -> Answer:
    collection, newest = await collection_asked_for(turn, text)
    records, name = collection_records(turn.channel), markdown.code(collection.name)
    old = await records.get(collection.name)
    # Anyone may answer the question about its key.
    is_open = old and (not old.key or (old.stuck_at and old.key == collection.key == (old.file_column,)))
    is_answer = old and is_open and old.export == newest.export
    if old and old.author != collection.author and not (is_answer or turn.question.author.is_admin):
        raise Refused(f"Only the person who made {name}, or an admin, may change it.")
    others: Sequence[Table] = ()
    if old and old.export == collection.export:
        collection = collection.model_copy(update={"author": old.author, "has_expired_rows": old.has_expired_rows})
        # To ask for the very same collection again is to say that it lacks nothing.
        others = uncollected(old.export, await turn.channel.tables.current()) if old.key == collection.key else ()
        left_out = tuple(dict.fromkeys([*old.left_out, *(one.export for one in others)]))
        collection = collection.model_copy(update={"left_out": left_out})
    if collection.key == (collection.file_column,):
        issues = (await turn.channel.tables.current()).by_export[collection.export]
        collection = collection.model_copy(update={"has_parts": any(may_restate(*two) for two in pairwise(issues))})
    collection = await settle_guesses(turn, collection)
    turn.replies.show_progress("Putting the files together")
    try:
        if plan := await plan_for(turn.channel, collection):
            await carry_out(turn.services, turn.channel, plan)
    except NeedsKey as error:
        offers = key_offers(collection.model_copy(update={"possible_keys": error.keys}), newest)
        return Answer(status="refused", text=str(error), offers=tuple(offers))
    now, as_read = await records.read(collection.name)
    is_ours = not now or now.export in (collection.export, old and old.export)
    if not (is_ours and await records.store.commit([records.entry(collection.name, collection)], expect=[as_read])):
        raise ThreadsheetError(f"Someone changed {name} at the same moment. Try again.")
    stored = await turn.channel.tables.current()
    table = stored.by_variable[collection.name]
    turn.hold({collection.name: table})
    if not collection.key or collection.file_column in collection.key:
        rule = "A file that comes twice counts once." if not collection.key else "Every file keeps its own rows."
    else:
        rule = f"For each {' and '.join(map(markdown.code, collection.key))}, the newest file's row is kept."
    if newest.parts:
        rule += f" It has the rows of {markdown.escape(first_few(newest.parts, 3))}."
    elif newest.sheet and len(_tables_beside(newest, stored)) > 1:
        rule += f" It has only the sheet {markdown.escape(newest.sheet)}. For another, give its name from `tables`."
    if others:
        rule += f" It leaves out {markdown.escape(others[-1].label)}, and any other file like that."
    notices = [replace(notice, tables=[table.name]) for notice in table.notices]
    return Answer(
        text=f"{name} has {counted(table.rows, 'row')}, and grows with each next issue of "
        f"{markdown.escape(newest.label)}. {rule} The column {markdown.code(collection.file_column)} names each row's "
        "file. Ask about it by its name, and pin the answer for a running total.",
        sources=(table.source,),
        notices=(*(await stray_notices(turn.channel, table)).values(), *notices),
        changes=(f"{'replaced' if old else 'added'} collection {collection.name}",),
    )


async def collection_asked_for(turn: Turn, text: str) -> tuple[Collection, Table]:
    """Reads the command, and gives its export's newest issue too. Changes nothing. Raises ThreadsheetError."""
    if not (found := _COLLECT.fullmatch(" ".join(text.split()))):
        raise ThreadsheetError("Say `collect: TABLE as NAME`. Add `by COLUMN` if the files have rows in common.")
    stored = await turn.channel.tables.current()
    newest = await _newest_issue(turn, found["table"], stored, is_whole=True)
    name = variable_name(found["name"].strip("`"))
    issues = (await turn.channel.as_member.tables.current()).by_export[newest.export]
    if not all(turn.channel.standing.sees(issue.origin) for issue in issues):
        raise ForMembers("Another file of that export")
    if (taken := stored.by_variable.get(name)) and not taken.is_collection:
        raise Refused(f"There is a table {markdown.code(name)} already. Choose another name.")
    columns = list(dict.fromkeys(one for issue in stored.by_export[newest.export] for one in names_of(issue)))
    file_column = "file" if "file" not in map(letters, columns) else "collected from"
    known = {letters(one): one for one in (*columns, file_column)}
    asked = found["key"] or ""
    # A column's own name may have a comma or an "and".
    readings = [asked], asked.split(","), re.split(r" ?, ?(?:and )?| and ", asked)
    fitting = (own for own in readings if all(letters(one.strip(" `")) in known for one in own))
    key = [one.strip() for one in next(fitting, readings[-1])] if asked else []
    if unknown := [one for one in key if letters(one.strip("`")) not in known]:
        raise ThreadsheetError(f"{markdown.escape(newest.label)} has no column {markdown.code(clip(unknown[0], 80))}.")
    collection = Collection(
        name=name,
        export=newest.export,
        key=tuple(dict.fromkeys(known[letters(one.strip("`"))] for one in key)),
        file_column=file_column,
        author=turn.question.author.id,
        draws_on=newest.origin.draws_on,
    )
    return collection, newest


async def add(turn: Turn, text: str) -> Answer:
    table, newest = await issue_asked_for(turn, text)
    if (found := _ADD.fullmatch(" ".join(text.split()))) and not found["name"]:
        return await _make_newest(turn, table, newest)
    # The files that came in its layout while nobody had said so come with it.
    stored = await turn.channel.tables.current()
    others = [one for one in uncollected(newest.export, stored) if one.export == table.export]
    joining, issues = others if table in others else [table], stored.by_export[newest.export]
    before = next((one for one in reversed(issues) if names_of(one) != names_of(table)), newest)
    if is_renamed := bool(found and found["renames"] and in_same_place(table, before)):
        joining += [one for one in issues if names_of(one) == names_of(table) and one.origin.id != table.origin.id]
    for one in [*joining, *_later_like(table, newest, stored)]:
        await _join(turn, one, newest, in_same_place(one, before) if is_renamed else {})
        for sheet, namesake in _namesake_sheets(one, newest, stored):
            await _join(turn, sheet, namesake, {})
    await turn.take_in([])
    stored = await turn.channel.tables.current()
    issues = stored.by_export[newest.export]
    own, other, read = (_told_apart(one, issues) for one in (table, newest, issues[-1]))
    lines = [
        f"{own} is now an issue of the same export as {other}, and so are later files named like it.",
        f"Pins on that export read {read}.",
        *map(for_people, await update_collections(turn)),
    ]
    joined = next((one for one in issues if one.origin.id == table.origin.id and not one.is_saved), None)
    offers = rename_offers(joined, before) if joined else []
    offers += [one for one in await issue_offers(turn.channel, turn.uploads[:1]) if one not in offers]
    return Answer(text=markdown.escape(" ".join(lines)), offers=tuple(offers), changes=(f"added issue {table.name}",))


def _later_like(table: Table, newest: Table, stored: Versions) -> list[Table]:
    """The files that came after this one, and that would have joined the export if this one already had."""
    if not (table.issue and newest.issue) or table.feed or table.issue.family == newest.issue.family:
        return []
    is_numbered = without_numbers(table.issue.family) == without_numbers(newest.issue.family)
    family_of = without_numbers if is_numbered else str
    later = (one for one in stored if one.origin.at > table.origin.at and one.sheet == table.sheet and not one.is_grid)
    named = (one for one in later if one.issue and family_of(one.issue.family) == family_of(table.issue.family))
    return [one for one in named if one.export != newest.export and continues(one, table)]


def _namesake_sheets(table: Table, newest: Table, stored: Versions) -> list[tuple[Table, Table]]:
    """The other sheets of its workbook that are still apart, each with the one of that name in the export's."""
    own, others = _tables_beside(table, stored), _tables_beside(newest, stored)
    shared = {table.export, newest.export, *({one.export for one in own} & {one.export for one in others})}
    pairs = ((one, other) for one, other in product(own, others) if shared.isdisjoint([one.export, other.export]))
    alike = [(one, other) for one, other in pairs if _is_namesake(one, other, own) and continues(one, other)]
    sheets = Counter(one.sheet for one, _ in alike)
    return [(one, stored.newest_issue(other)) for one, other in alike if sheets[one.sheet] == 1]


def _is_namesake(table: Table, other: Table, beside: Sequence[Table]) -> bool:
    """Whether it is the sheet of that name, or its workbook's only one that has the name with another period."""
    alike = [one for one in beside if sheet_family(one.sheet) == sheet_family(other.sheet)]
    return table.sheet == other.sheet or alike == [table]


async def _join(turn: Turn, table: Table, newest: Table, spellings: dict[str, str]) -> None:
    """Makes it an issue of that one's export. Another sheet of its file that was one changes places with it."""
    if table.export != newest.export:
        issue = issue_after(newest, table.origin, table)
        readings = [one for one in await turn.channel.tables.all() if one.origin.id == table.origin.id]
        places = {one.id: table.issue for one in readings if one.export == newest.export and table.issue}
        places |= {one.id: issue for one in readings if one.name in (table.name, table.grid_name)}
        await turn.channel.tables.move(places)
    table = await turn.channel.tables.get(table.id)
    if not table.is_saved:
        tables = await read_again(turn.services, turn.channel, table, Choices(spellings=spellings))
        await settle_other_issues(turn.services, turn.channel, tables, NO_CHOICES)
        await turn.take_in(tables)


async def _make_newest(turn: Turn, table: Table, other: Table) -> Answer:
    """Makes the table its export's newest issue. All the sheets of its file move together."""
    last, now = other.order[0], turn.question.asked_at
    if table.order[0] == last and table.origin.at < other.order[1]:
        raise Refused(markdown.escape(f"{other.label} came later for the same period. Upload {table.label} again."))
    own = [one for one in await turn.channel.tables.all() if one.origin.id == table.origin.id]
    await turn.channel.tables.move({one.id: as_newest(one.issue, last, now) for one in own if one.issue})
    lines = [f"Pins on that export read {table.label}, as its newest issue."]
    lines += map(for_people, await update_collections(turn))
    return Answer(text=markdown.escape(" ".join(lines)), changes=(f"added issue {table.name}",))


def _told_apart(table: Table, issues: Sequence[Table]) -> str:
    """Its file's name, with its version if another issue's file has that name too."""
    if not any(one.label == table.label and one.origin.id != table.origin.id for one in issues):
        return table.label
    versions = [one.version for one in issues if one.name == table.name and one.origin.id == table.origin.id]
    return f"{table.label} (version {max(versions, default=table.version)})"


async def issue_asked_for(turn: Turn, text: str) -> tuple[Table, Table]:
    """The table, and the newest other issue of the export that it is to join. Raises ThreadsheetError."""
    if not (found := _ADD.fullmatch(" ".join(text.split()))):
        raise ThreadsheetError("Say `add: TABLE to NAME`, where NAME is a collection or any file of the export.")
    stored = await turn.channel.tables.current()
    target = await _newest_issue(turn, found["name"] or found["table"], stored)
    table = _named(turn, found["table"], stored, is_whole=bool(target.parts))
    if found["table"].strip('`"“” ').casefold() == table.origin.file_name.casefold() and not target.parts:
        beside = _tables_beside(table, stored)
        table = next((one for one in beside if _is_namesake(one, target, beside)), table)
    others = [one for one in stored.by_export[target.export] if one.origin.id != table.origin.id]
    if table.issue and table.issue.outlived and not (others or found["name"]):
        return table, table
    if not table.issue or table.is_grid or not others:
        raise Refused("Only an upload, a link or a query's result can be added, and only to another file's export.")
    names = Choices(spellings=in_same_place(table, others[-1])).respelt(names_of(table))
    if not (agree(names, names_of(others[-1])) or table in uncollected(target.export, stored)):
        raise Refused(markdown.escape(f"{table.label} has mostly other columns than {others[-1].label}."))
    return table, others[-1]


def _tables_beside(table: Table, stored: Versions) -> list[Table]:
    """All the tables of its file, in their order."""
    own = (one for one in stored if one.origin.id == table.origin.id and not one.is_grid)
    return sorted(own, key=lambda one: one.position)


def _whole_series(first: Table, stored: Versions) -> Table:
    """The stack of sheets named alike but for a period or a number. Others may be a plan and its outcome."""
    stacks = (one for one in _tables_beside(first, stored) if one.rows >= first.rows)
    return next((one for one in stacks if len({stem_of(part.replace("/", " ")) for part in one.parts}) == 1), first)


async def _newest_issue(turn: Turn, name: str, stored: Versions, *, is_whole: bool = False) -> Table:
    """The newest issue of the export that a table or a collection stands for."""
    collection = await collection_records(turn.channel).get(variable_name(name))
    if collection and collection.export in stored.by_export:
        return stored.by_export[collection.export][-1]
    if not (table := _named(turn, name, stored, is_whole=is_whole)).issue:
        files = [markdown.code(one.name) for one in (await followed_issues(turn.channel, [table])).values()]
        way = " Then ask for the same table from the collection, and save it: it will grow with each issue."
        raise Refused(
            f"Code made {markdown.code(table.name)}, so it has no issues. "
            f"Name {' or '.join(files) or 'the file behind it'} instead.{way * is_whole}"
        )
    return stored.newest_issue(table)


def _named(turn: Turn, name: str, stored: Versions, *, is_whole: bool) -> Table:
    """The table of this name. A file's stands for its first table, or with `is_whole` for its series of sheets."""
    wanted = name.strip('`"“” ').casefold()
    if table := turn.scope.get(wanted) or stored.by_variable.get(wanted) or stored.by_id.get(wanted):
        return table
    newest_first = sorted(stored, key=lambda one: (-one.origin.at, one.is_grid, one.position))

    def names(table: Table) -> list[str]:
        return [table.origin.file_name, table.origin.file_name.rpartition(".")[0], *variables_of(table)]

    for ways in names, lambda one: [one.issue and one.issue.family]:
        if table := next((one for one in newest_first if wanted in (str(way).casefold() for way in ways(one))), None):
            return _whole_series(table, stored) if is_whole and wanted not in variables_of(table) else table
    raise ThreadsheetError(f"There is no table {markdown.code(clip(name, 80))} here. `tables` lists them.")


async def items(channel: Channel) -> list[Item]:
    """A collection, and under the same name each version of its table. Also the saved tables that have expired."""
    records, stored, found = collection_records(channel), await channel.tables.all(), []
    for one in (await records.all()).values():
        item = Item("collection", one.name, one.author, partial(records.delete, one.name), part_of="table")
        found += [item, *(replace(item, remove=table) for table in stored if table.name == one.name)]
    dormant = dormant_records(channel)
    for name, waiting in (await dormant.all()).items():
        found.append(Item("table", name, waiting.table.origin.author, partial(dormant.delete, name)))
    return found


async def _is_collect_meant(_: Channel, text: str) -> bool:
    return " " not in text or bool(_COLLECT.fullmatch(" ".join(text.split())))


async def _is_add_meant(channel: Channel, text: str) -> bool:
    """False for a question such as "add: a margin column to sales"."""
    if not (found := _ADD.fullmatch(" ".join(text.split()))):
        return not text
    wanted = found["table"].strip('`"“” ')
    files = {table.origin.file_name.casefold() for table in await channel.tables.current()}
    return " " not in wanted or wanted.casefold() in files or "." in wanted[-8:-1]


_SUMMARY = "makes one table of a file and all its next issues. Add `by COLUMN` if they have rows in common."
COMMANDS = [
    Command("collect: TABLE as NAME", _SUMMARY, collect, takes_files=True, is_meant=_is_collect_meant),
    Command("add: TABLE to NAME", "says that a file is the next issue of another.", add, is_meant=_is_add_meant),
]
