"""`hide:` replaces a column's values with tokens in all of the channel's tables, and `unhide:` brings them back."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from bot.channel.channel import Channel
from bot.channel.cut_off import cutting_off
from bot.channel.guides import read_guides
from bot.channel.headers import column_key
from bot.channel.hider import HidingPlan
from bot.channel.hiding import Hiding
from bot.channel.notes import read_notes
from bot.channel.persona import persona_of
from bot.channel.standing import Standing
from bot.commands.command import Command
from bot.commands.hidden_pins import bring_back, hiding_pins
from bot.errors import Refused, ThreadsheetError
from bot.following.awaiting import await_files
from bot.messages import Answer
from bot.notices.wording import WITHHELD
from bot.runtime.forgetting import forget_tables
from bot.runtime.hiding import Change, change_hiding
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.sources.databases.catalog import sources_in
from bot.sources.databases.schema import Schema
from bot.sources.fetcher import Unreachable
from bot.store.interface import Entry
from bot.tables.issues import names_of
from bot.tables.table import Queried, Saved, Table
from bot.text import markdown
from bot.text.shortening import counted, first_few

_LISTED = 12
_FILLER = re.compile(r"(?i)^\s*(the |columns? )+| columns?\W*$")


async def hide(turn: Turn, text: str) -> Answer:
    if not text:
        return Answer(text=_overview(await turn.channel.tables.all(), await turn.channel.tables.hiding()))
    try:
        names = await columns_to_hide(turn, text)
    except ThreadsheetError:
        # The column may be in a file that is still being read.
        await await_files(turn)
        names = await columns_to_hide(turn, text)
    turn.replies.show_progress("Hiding the values")
    pins = 0

    async def also(plan: HidingPlan) -> list[Entry]:
        nonlocal pins
        writes, pins = await hiding_pins(turn.channel.whole, plan)
        return [*writes, cutting_off(turn.channel.key)]

    await _forget_renamed_by_visitors(turn, names)
    revise = partial(
        Hiding.with_hidden, columns=names, author=turn.question.author.id, behind=await _behind(turn, names)
    )
    change = await change_hiding(turn.services, turn.channel, revise, also)
    paragraphs = [
        f"I hid {_listed(names)} in this channel's tables, and will in later files. Each value is now a token, so I "
        "can still count, group and join by it, but not look one up, sort it or add it up.",
        " ".join(_effects(change, turn.channel.standing, names, pins, await _hides_notes(turn.channel))),
        "Messages and files that are already posted stay. The uploader or an admin can say "
        f"{markdown.code('unhide: ' + ', '.join(names))}.",
    ]
    return Answer(text="\n\n".join(filter(None, paragraphs)), changes=tuple(f"hid column {name}" for name in names))


async def columns_to_hide(turn: Turn, text: str) -> list[str]:
    tables, hiding = await turn.channel.tables.all(), await turn.channel.tables.hiding()
    known = [column.name for table in reversed(tables) if not table.is_grid for column in table.columns]
    schemas = await _schemas(turn)
    # A database's column can be hidden before any query has read it.
    unread = [column.name for schema in schemas.values() for table in schema.tables for column in table.columns]
    known += [name for table in tables for one in table.settled for name in one.names]
    names = _named(text, [*known, *_hidden_names(tables, hiding), *unread], "column")
    names += _other_names(names, tables)
    for table in tables:
        names += _made_of(names, table, schemas)
    return list({column_key(name): name for name in names}.values())


def _hidden_names(tables: Sequence[Table], hiding: Hiding) -> list[str]:
    """The hidden columns' names. One that holds for a single export is given only if the asker has its tables."""
    exports = {"", *(table.export for table in tables)}
    return list(dict.fromkeys(one.column for one in hiding.hidden if one.export in exports))


def _renames(tables: Sequence[Table]) -> list[tuple[str, ...]]:
    return list(dict.fromkeys(one.names for table in tables for one in table.settled if one.other_names))


def _other_names(names: Sequence[str], tables: Sequence[Table]) -> list[str]:
    """What these columns are called in other issues of their exports."""
    keys = set(map(column_key, names))
    alike = (own for own in _renames(tables) if not keys.isdisjoint(map(column_key, own)))
    return list({column_key(name): name for own in alike for name in own if column_key(name) not in keys}.values())


def _made_of(names: Sequence[str], table: Table, schemas: dict[str, Schema]) -> list[str]:
    """The columns that the table's query made from those of these names."""
    if not (isinstance(table.origin, Queried) and (schema := schemas.get(table.origin.query.source))):
        return []
    from bot.sources.databases.lineage import names_for

    renamed = names_for(table.origin.query.sql, schema, names)
    return [column.name for column in table.columns if column.name.casefold() in renamed]


async def _behind(turn: Turn, names: Sequence[str]) -> dict[str, set[tuple[str, str]]]:
    """By the key of each name, the databases' columns that the channel's queries gave that name."""
    found = {column_key(name): set[tuple[str, str]]() for name in names}
    tables = await turn.channel.whole.tables.current()
    schemas = await _schemas(turn) if any(isinstance(table.origin, Queried) for table in tables) else {}
    for table in tables:
        if isinstance(table.origin, Queried) and (query := table.origin.query).source in schemas:
            from bot.sources.databases.lineage import columns_behind

            for name in (one for one in names_of(table) if column_key(one) in found):
                columns = columns_behind(query.sql, schemas[query.source].dialect, [name])
                found[column_key(name)] |= {(query.source, one) for one in columns}
    return found


async def _forget_renamed_by_visitors(turn: Turn, names: Sequence[str]) -> None:
    """Removes visitors' results that rename these columns. Hiding them would tell the channel the visitor's names."""
    if theirs := [table for table in await turn.channel.whole.tables.all() if table.origin.visitor]:
        schemas, keys = await _schemas(turn), set(map(column_key, names))
        going = [table for table in theirs if set(map(column_key, _made_of(names, table, schemas))) - keys]
        await forget_tables(turn.services, turn.channel, going, keeps_links=True)


async def _schemas(turn: Turn) -> dict[str, Schema]:
    schemas = {}
    for source in sources_in(turn.question.place, turn.channel.standing, turn.settings).values():
        await load("bot.sources.databases.querying")
        from bot.sources.databases.querying import schema_of

        with suppress(Unreachable):
            schemas[source.name] = await schema_of(source, turn.settings)
    return schemas


async def unhide(turn: Turn, text: str) -> Answer:
    tables, hiding = await turn.channel.tables.all(), await turn.channel.tables.hiding()
    if not (text and hiding.hidden):
        return Answer(text=_overview(tables, hiding))
    names = _named(text, _hidden_names(tables, hiding), "hidden column")
    names += filter(hiding.covering, _other_names(names, tables))
    author = turn.question.author
    for name in names:
        if not author.is_admin and _owners(name, await turn.channel.as_member.tables.all(), hiding) != {author.id}:
            raise Refused(
                f"Only an admin, or the person who uploaded every table with {markdown.code(name)}, may unhide it."
            )
    turn.replies.show_progress("Bringing the values back")
    change = await change_hiding(turn.services, turn.channel, lambda hiding: hiding.showing(names))
    back = await bring_back(turn.channel.whole, change.plan, turn.now)
    ids = {one.id for one in hiding.hidden} - {one.id for one in change.plan.hiding.hidden}
    fixed = (table for table in tables if not (isinstance(table.origin, Saved) and table.origin.making))
    saved = dict.fromkeys(table.name for table in fixed if ids.intersection(table.made_under))
    sentences = [
        f"I unhid {_listed(names)}. Anyone here can ask for the values again, and they can reach the model.",
        f"I removed {counted(len(change.turns), 'earlier answer')} that worked on the tokens." if change.turns else "",
        f"I brought back {counted(back, 'pin')}." if back else "",
        f"Any tokens in {_listed(saved)}, made in the meantime, stay tokens." if saved else "",
    ]
    return Answer(text=" ".join(filter(None, sentences)), changes=tuple(f"unhid column {name}" for name in names))


def _owners(name: str, tables: Sequence[Table], hiding: Hiding) -> set[str]:
    """Who brought the column into the channel. Uploading another file with it must not give anyone the right."""
    key = column_key(name)
    holders = [
        one
        for one in tables
        if one.origin.kind not in ("saved", "collection")
        and hiding.covering(name, one)
        and key in map(column_key, (*names_of(one), *(name for own in _renames([one]) for name in own)))
    ]
    return {table.origin.author for table in holders} or {one.author for one in [hiding.covering(name)] if one}


def _named(text: str, known: Iterable[str], noun: str) -> list[str]:
    """The columns in a list such as "email, phone and name", as the tables spell them. A name may have a comma."""
    by_key: dict[str, str] = {}
    for name in known:
        by_key.setdefault(column_key(name), name)
    pieces = [text] if column_key(text) in by_key else [one for one in re.split(r"[,;\n]", text) if one.strip()]
    keys = []
    for piece in pieces:
        parts = [piece] if column_key(piece) in by_key else filter(str.strip, re.split(r"\band\b|&", piece))
        keys += [column_key(one if column_key(one) in by_key else _FILLER.sub("", one)) for one in parts]
    if not keys or any(key not in by_key for key in keys):
        # What was typed is not repeated, since it may be a value.
        choices = f" There {'is' if len(by_key) == 1 else 'are'} {_listed(by_key.values(), 40)}." if by_key else ""
        raise ThreadsheetError(f"I changed nothing, because that does not name a {noun} of this channel.{choices}")
    return [by_key[key] for key in dict.fromkeys(keys)]


def _effects(change: Change, standing: Standing, names: Sequence[str], pins: int, hides_notes: bool) -> list[str]:
    keys, plan = set(map(column_key, names)), change.plan
    changed = [
        (table, new)
        for before, table in zip(plan.before, plan.after, strict=True)
        for old, new in zip(before.columns, table.columns, strict=True)
        if new.has_tokens and not old.has_tokens and column_key(new.name) not in keys and not table.is_grid
        if standing.sees(table.origin)
    ]
    renamed = dict.fromkeys(one.name for _, one in changed if one.may_be_renamed)
    others = dict.fromkeys(
        f"{markdown.code(one.name)} in {markdown.code(table.name)}" for table, one in changed if not one.may_be_renamed
    )
    effects = [
        f"I also hid {_listed(renamed)}, only in the exports where that may be the same column." if renamed else "",
        f"Cells that hold the same values are tokens too: {first_few(list(others), _LISTED)}." if others else "",
        f"I removed {counted(len(change.turns), 'earlier answer')} from my memory." if change.turns else "",
        f"I set aside {counted(pins, 'pin')} that quoted a value, with any schedule or alert." if pins else "",
        "Lines of the notes, guides or persona that quote a value are withheld." if hides_notes else "",
    ]
    return list(filter(None, effects))


async def _hides_notes(channel: Channel) -> bool:
    taught = *await read_notes(channel), *await read_guides(channel), await persona_of(channel)
    return any(one and WITHHELD in one.text for one in taught)


def _overview(tables: Sequence[Table], hiding: Hiding) -> str:
    hidden = _hidden_names(tables, hiding)
    current = {table.name: table for table in tables if not table.is_grid}.values()
    personal = dict.fromkeys(
        one.name for table in current for one in table.columns if one.personal and not one.is_hidden
    )
    sentences = [
        f"Hidden in this channel: {_listed(hidden, 40)}." if hidden else "No column is hidden in this channel.",
        f"These look personal, and are not hidden: {_listed(personal, 40)}." if personal else "",
        "Say `hide: COLUMN`, or `unhide: COLUMN`." if hidden else "Say `hide: COLUMN` to hide one.",
    ]
    return " ".join(filter(None, sentences))


def _listed(names: Iterable[str], most: int = _LISTED) -> str:
    return first_few(list(map(markdown.code, names)), most)


# Their turns are not stored: they would hold on to the thread's tables as those were before.
COMMANDS = [
    Command("hide: COLUMN", "replaces a column's values with tokens, in every table here.", hide, is_remembered=False),
    Command("unhide: COLUMN", "brings them back, for the uploader or an admin.", unhide, is_remembered=False),
]
