"""`link:` brings in a table that can be fetched again. `refresh` does that, and so does a new thread."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from bot.answer.cards import describe_uploads, what_changed
from bot.channel.channel import Channel
from bot.channel.links import link_records
from bot.commands.command import Command, Item
from bot.errors import ThreadsheetError
from bot.following.updating import update_collections
from bot.messages import Answer
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import for_people
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.sources.fetcher import Fetcher
from bot.sources.old_versions import drop_old_versions
from bot.sources.refreshing import Feed, LinkFeed, Outcomes, refresh_each
from bot.tables.names import variable_name
from bot.tables.table import Queried
from bot.text import markdown
from bot.text.shortening import clip

# Slack's label for a link stands before its address.
_LINK = re.compile(r"(?:(?:(?!://).)*\s(?=https?://))?<?([^\s<>]+)>?(?:\s+as\s+(\S.{0,79}))?", re.IGNORECASE)
_MOST_QUERIES = 20


async def link(turn: Turn, text: str) -> Answer:
    if not (found := _LINK.fullmatch(text)):
        raise ThreadsheetError("Say `link: ADDRESS`, or `link: ADDRESS as NAME`, with a Google Sheet or a file.")
    await load("bot.sources.links.linking")
    from bot.sources.links.linking import add_link

    turn.replies.show_progress("Fetching the link")
    # On Discord, everyone is the admin of their own direct messages.
    may_allow = turn.question.author.is_admin and not turn.question.is_direct
    tables = await add_link(
        Fetcher(turn.services, turn.channel, turn.question), found[1], found[2] or "", may_allow=may_allow
    )
    await turn.take_in(tables)
    record, card = await link_records(turn.channel).get(tables[0].feed), await describe_uploads(turn)
    name = Feed.of(tables[0]).name
    closing = f"I fetch it again for each new thread, for each run of a pin, and when you say `refresh: {name}`."
    if record and record.allowed_by:
        closing += f" The sheet is private, and every member here can now ask about it, until `forget: link {name}`."
    return card.model_copy(update={"text": f"{card.text}\n\n{closing}", "changes": (f"added link {name}",)})


async def refresh(turn: Turn, name: str) -> Answer:
    before = await turn.channel.tables.current()
    turn.replies.show_progress("Fetching")
    outcomes = await _fetch_for_thread(turn, await _feeds_named(turn, name))
    lines, stored = [], await turn.channel.tables.current()
    for feed, error in outcomes.failures.items():
        last = before.latest_fetches.get(feed)
        lines.append(f"- {error}" + (f" I still have the version {last[0].arrival}." if last else ""))
    for tables in outcomes.tables.values():
        if tables[0] in outcomes.new:
            changes = ((one, what_changed(one, stored)) for one in tables)
            lines += [
                f"- {markdown.escape(for_people(change) if change else f'{one.name} is new.')}"
                for one, change in changes
            ]
        else:
            lines.append(f"- `{Feed.of(tables[0]).name}` has not changed since it was {tables[0].arrival}.")
    lines += [f"- {markdown.escape(for_people(line))}" for line in await update_collections(turn)]
    if turn.cells and turn.fetched:
        turn.notices.append(Notice(NoticeKind.NOT_RECOMPUTED))
    await _drop_old(turn)
    return Answer(status="answered" if outcomes.tables else "failed", text="\n".join(lines))


async def _feeds_named(turn: Turn, name: str) -> list[Feed]:
    """A link by its own name or by a table's, or a queried table. With no name, all of them."""
    links = [LinkFeed(key) for key in await link_records(turn.channel).all()]
    queried = [one for variable, one in turn.scope.items() if variable == one.name and isinstance(one.origin, Queried)]
    queries = list(map(Feed.of, sorted(queried, key=lambda table: -table.origin.at)))
    if name:
        table = turn.scope.get(wanted := variable_name(name))
        if named := [one for one in (*links, *queries) if one.name == wanted or (table and table.feed == one.key)]:
            return named
        raise ThreadsheetError(f"There is no linked or queried table {markdown.code(clip(name, 80))} here.")
    if not (links or queries):
        raise ThreadsheetError("Nothing here can be fetched again. `link: ADDRESS` adds a table that can.")
    if queries[_MOST_QUERIES:]:
        turn.notices.append(Notice(NoticeKind.OLD_QUERIES_SKIPPED, count=_MOST_QUERIES))
    return [*links, *queries[:_MOST_QUERIES]]


async def freshen_links(turn: Turn) -> None:
    """Fetches the channel's links again, less those that the message brought, unless this is a prompt follow-up.

    A direct message is all one thread, so any question there may be a new one.
    """
    asked = [
        past.question for past in turn.thread.turns if past.answer.steps or (past.question.text and not past.is_command)
    ]
    is_prompt = asked and turn.question.asked_at - asked[-1].asked_at < turn.settings.pause_minutes * 60
    if is_prompt and not turn.question.is_direct:
        return
    brought = {table.feed for table in turn.uploads}
    if not (feeds := [LinkFeed(key) for key in await link_records(turn.channel).all() if key not in brought]):
        return
    turn.replies.show_progress("Fetching the linked tables")
    outcomes = await _fetch_for_thread(turn, feeds, hurried=True)
    if turn.cells and turn.fetched:
        turn.notices.append(Notice(NoticeKind.NOT_RECOMPUTED))
    turn.stale.update({feed: str(error).replace("`", "") for feed, error in outcomes.failures.items()})
    if not turn.question.is_queued:
        await _drop_old(turn)


async def _fetch_for_thread(turn: Turn, feeds: Iterable[Feed], *, hurried: bool = False) -> Outcomes:
    """Also moves the variables that the thread holds on to the new versions."""
    outcomes = await refresh_each(Fetcher(turn.services, turn.channel, turn.question), feeds, hurried=hurried)
    turn.changes.extend(outcomes.changes)
    await turn.take_in([])
    newest = {(table.feed, table.name): table for tables in outcomes.tables.values() for table in tables}
    held = {name: old for name, old in turn.scope.items() if name in turn.thread.kept and name in ("df", old.name)}
    turn.hold({name: new for name, old in held.items() if (new := newest.get((old.feed, old.name), old)) != old})
    return outcomes


async def _drop_old(turn: Turn) -> None:
    """A worker does this every hour, but the terminal has none."""
    held = {*turn.thread.kept.values(), *turn.kept.values()}
    dropped = await drop_old_versions(turn.services, turn.channel, turn.now, held)
    turn.changes.extend(f"removed table {table.key}" for table in dropped)


async def items(channel: Channel) -> list[Item]:
    """A link, and under the same name each version that it gave."""
    records, stored = link_records(channel), await channel.tables.all()
    found = []
    for one in (await records.all()).values():
        item = Item("link", one.name, one.author, partial(records.delete, one.feed), (one.file_name,), "table")
        found += [item, *(replace(item, remove=table) for table in stored if table.feed == one.feed)]
    return found


COMMANDS = [
    Command("link: ADDRESS", "makes a table of a Google Sheet or a file, which stays fresh. Add `as NAME`.", link),
    Command("refresh", "fetches the linked and queried tables again.", refresh),
    Command("refresh: NAME", "fetches one of them again.", refresh),
]
