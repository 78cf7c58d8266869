"""`link:` brings in a table that can be fetched again. `refresh` does that, and so does a new thread."""

import re
from functools import partial

from bot.answer.cards import describe_uploads, what_changed
from bot.channel.channel import Channel
from bot.channel.links import link_records
from bot.commands.command import Command, Item
from bot.errors import ThreadsheetError
from bot.messages import Answer
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.sources.fetcher import Fetcher, Unreachable
from bot.sources.old_versions import drop_old_versions
from bot.sources.refreshing import Feed, refresh_each
from bot.tables.names import variable_name
from bot.tables.table import Linked, Table
from bot.text import markdown
from bot.text.shortening import clip

_LINK = re.compile(r"<?([^\s<>]+)>?(?:\s+as\s+(\S.{0,79}))?", re.IGNORECASE)
_MOST_QUERIES = 20
Outcomes = dict[str, list[Table] | Unreachable]


async def link(turn: Turn, text: str) -> Answer:
    if not (found := _LINK.fullmatch(text)):
        raise ThreadsheetError("Say `link: ADDRESS`, or `link: ADDRESS as NAME`, with a Google Sheet or a file.")
    await load("bot.sources.links.linking")
    from bot.sources.links.linking import add_link

    turn.replies.show_progress("Fetching the link")
    # On Discord, everyone is the admin of their own direct messages.
    may_allow = turn.question.author.is_admin and not turn.question.is_direct
    tables = await add_link(_fetcher(turn), found[1], found[2] or "", may_allow=may_allow)
    await turn.take_in(tables)
    record, card = await link_records(turn.channel).get(tables[0].feed), await describe_uploads(turn)
    name = Feed.of(tables[0]).name
    closing = f"I fetch it again for each new thread, for each run of a pin, and when you say `refresh: {name}`."
    if record and record.allowed_by:
        closing += f" The sheet is private, and everyone here can now ask about it, until `forget: link {name}`."
    return card.model_copy(update={"text": f"{card.text}\n\n{closing}", "changes": (f"added link {name}",)})


async def refresh(turn: Turn, name: str) -> Answer:
    stored = await turn.channel.tables.all()
    live = {
        table.feed: table for variable, table in turn.scope.items() if table.feed and variable in ("df", table.name)
    }
    live |= {feed: tables[0] for feed, tables in stored.latest_fetches.items() if isinstance(tables[0].origin, Linked)}
    if name:
        named = [table.feed for variable, table in turn.scope.items() if variable == variable_name(name)]
        live = {key: one for key, one in live.items() if key in named or Feed.of(one).name == variable_name(name)}
    if not live:
        what = f"There is no linked or queried table {markdown.code(clip(name, 80))} here."
        raise ThreadsheetError(f"{what if name else 'Nothing here can be fetched again.'} `link: ADDRESS` adds one.")
    queried = sorted((table for table in live.values() if table.is_saved), key=lambda table: table.origin.at)
    if left := queried[:-_MOST_QUERIES]:
        turn.notices.append(f"I ran only the {_MOST_QUERIES} newest queries. Say `refresh: NAME` for an older one.")
    turn.replies.show_progress("Fetching")
    outcomes = await _fetch_for_thread(turn, [Feed.of(table) for table in live.values() if table not in left])
    lines, now = [], await turn.channel.tables.all()
    for key, outcome in outcomes.items():
        if isinstance(outcome, Unreachable):
            lines.append(f"- {outcome} I still have the version {live[key].arrival}.")
        elif outcome[0].id in stored.by_id:
            lines.append(f"- `{Feed.of(outcome[0]).name}` has not changed since it was {outcome[0].arrival}.")
        else:
            lines += [f"- {markdown.escape(what_changed(one, now) or f'{one.name} is new.')}" for one in outcome]
    if turn.cells and turn.fetched:
        turn.notices.append("Earlier answers in this thread, and what they worked out, are not recomputed.")
    await _drop_old(turn)
    is_failed = all(isinstance(outcome, Unreachable) for outcome in outcomes.values())
    return Answer(status="failed" if is_failed else "answered", text="\n".join(lines))


async def freshen_links(turn: Turn) -> None:
    """Before a thread's first question, fetches the channel's links again, less those that the message brought."""
    if any(past.answer.steps or (past.question.text and not past.is_command) for past in turn.thread.turns):
        return
    brought = {table.feed for table in turn.uploads}
    linked = [table for table in turn.scope.values() if isinstance(table.origin, Linked) and table.feed not in brought]
    if not linked:
        return
    turn.replies.show_progress("Fetching the linked tables")
    for feed, outcome in (await _fetch_for_thread(turn, list(map(Feed.of, linked)), hurried=True)).items():
        if isinstance(outcome, Unreachable):
            turn.stale[feed] = str(outcome).replace("`", "")
    if not turn.question.is_queued:
        await _drop_old(turn)


async def _fetch_for_thread(turn: Turn, feeds: list[Feed], *, hurried: bool = False) -> Outcomes:
    """Also moves the variables that the thread holds on to the new versions."""
    known = (await turn.channel.tables.all()).by_id
    outcomes = await refresh_each(_fetcher(turn), feeds, hurried=hurried)
    tables = [table for outcome in outcomes.values() if isinstance(outcome, list) for table in outcome]
    turn.changes.extend(f"added table {table.key}" for table in tables if table.id not in known)
    await turn.take_in([])
    newest = {(table.feed, table.name): table for table in tables}
    held = {name: old for name, old in turn.scope.items() if name in turn.thread.kept and name in ("df", old.name)}
    turn.hold({name: new for name, old in held.items() if (new := newest.get((old.feed, old.name), old)) != old})
    return outcomes


async def _drop_old(turn: Turn) -> None:
    """A worker does this every hour, but the terminal has none."""
    held = {*turn.thread.kept.values(), *turn.kept.values()}
    turn.changes.extend(
        f"removed table {table.key}" for table in await drop_old_versions(turn.services, turn.channel, turn.now, held)
    )


def _fetcher(turn: Turn) -> Fetcher:
    return Fetcher(turn.services, turn.channel, turn.question)


async def items(channel: Channel) -> list[Item]:
    """`forget:` takes a link's tables with it."""
    records = link_records(channel)
    links = (await records.all()).values()
    return [Item("link", one.name, one.author, partial(records.delete, one.feed), (one.file_name,)) for one in links]


LINK = Command("link: ADDRESS", "makes a table of a Google Sheet or a file, which stays fresh. Add `as NAME`.", link)
COMMANDS = [
    LINK,
    Command("refresh", "fetches the linked and queried tables again.", refresh),
    Command("refresh: NAME", "fetches one of them again.", refresh),
]
