"""Fetches a pin's links and queries again before it runs. It never runs on what an earlier fetch left."""

from collections.abc import Collection, Iterable, Sequence
from zoneinfo import ZoneInfo

from bot.channel.channel import Channel
from bot.channel.collections import collection_records
from bot.channel.dormant import dormant_records
from bot.channel.links import link_records
from bot.channel.unread import change_unread, newer_than
from bot.errors import Refused, UnreadableFile
from bot.following.awaiting import await_files, unread_notice
from bot.following.lineage import exports_of
from bot.following.remaking import Changed
from bot.following.updating import followed, lag_notices, made_from, older_sources, update_collections
from bot.messages import Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import for_people
from bot.pins.fit import misfits
from bot.pins.matching import Choice, DoesNotFit, Held, exports_read
from bot.pins.pin import Pin, digest_of
from bot.pins.schedules import schedule_records
from bot.record import Record
from bot.runtime.turn_state import Turn
from bot.sources.fetcher import Fetcher, Unreachable
from bot.sources.refreshing import Feed, LinkFeed, QueryFeed, refresh_each
from bot.tables.table import Queried, Table, saved_export
from bot.text import markdown
from bot.text.shortening import counted


class _Fetch(Record):
    """The last fetch of a feed for a schedule. It serves all the posts and checks that fell due at the same moment."""

    due_at: float
    failure: str = ""


class NotFetched(DoesNotFit):
    def __init__(self, pin: Pin, failures: dict[str, Unreachable]) -> None:
        super().__init__(pin, " ".join(dict.fromkeys(map(str, failures.values()))))
        self.feeds = tuple(failures)


async def fetcher_for(turn: Turn, pin: Pin) -> Fetcher:
    """A fetcher with the time zone of the schedule that asked for the run, if one did."""
    key = turn.question.schedule or pin.key
    schedule = await schedule_records(turn.channel).get(key) if turn.question.is_scheduled else None
    return Fetcher(turn.services, turn.channel, turn.question, ZoneInfo(schedule.timetable.zone) if schedule else None)


async def fetch_inputs(turn: Turn, pin: Pin, attached: Sequence[Table], only: Collection[str] | None = None) -> None:
    """Fetches the pin's links and queries, or `only` those named. Raises NotFetched."""

    async def fetch(feeds: Iterable[Feed]) -> None:
        if not (due := [feed for feed in feeds if only is None or feed.key in only]):
            return
        fetcher, records = await fetcher_for(turn, pin), turn.channel.records("fetches", _Fetch)
        failures: dict[str, Unreachable] = {}
        keys = {feed.key: digest_of(feed.key, str(fetcher.zone) if isinstance(feed, QueryFeed) else "") for feed in due}
        for feed in list(due) if turn.question.is_scheduled else ():
            if (done := await records.get(keys[feed.key])) and done.due_at == turn.question.asked_at:
                due.remove(feed)
                failures |= {feed.key: Unreachable(done.failure)} if done.failure else {}
        turn.replies.show_progress("Fetching the data again")
        outcomes = await refresh_each(fetcher, due)
        turn.changes.extend(outcomes.changes)
        if turn.question.is_scheduled and due:
            fetches = {
                one.key: _Fetch(due_at=turn.question.asked_at, failure=str(outcomes.failures.get(one.key, "")))
                for one in due
            }
            await turn.channel.store.commit([records.entry(keys[feed], one) for feed, one in fetches.items()])
        if failures := failures | outcomes.failures:
            raise NotFetched(pin, failures)

    await await_files(turn, lambda stored: exports_read(pin, stored) - {table.export for table in attached})
    # An attached file may take a link's place.
    inputs = [one for one in pin.inputs if one.query or (one.feed and not attached)]
    own = [QueryFeed(one.feed, one.query, one.columns) if one.query else LinkFeed(one.feed) for one in inputs]
    stored = await turn.channel.tables.current()
    done = {one.feed for one in pin.inputs} | {table.feed for table in attached}
    # An upload may have joined a link's export, and be its newest issue for now.
    exports = exports_read(pin, stored) - {table.export for table in attached}
    fetched = (one for export in exports for one in stored.by_export.get(export, ()) if one.feed)
    behind = [Feed.of(one) for one in {one.export: one for one in fetched}.values()]
    behind += await expired_feeds(turn.channel, pin)
    await fetch([*own, *(feed for feed in behind if feed.key not in done)])


async def expired_feeds(channel: Channel, pin: Pin) -> list[Feed]:
    """The pin's feeds whose tables have expired. Retention keeps how they were fetched, and what was made of them."""
    stored = await channel.tables.current()
    if not (exports := pin.series.keys() - stored.by_export.keys()):
        return []
    collections = await collection_records(channel).all()
    sources = {saved_export(name): [one.export] for name, one in collections.items()}
    feeds: list[Feed] = [QueryFeed(one.export, one.query, {}) for one in collections.values() if one.query]
    for name, dormant in (await dormant_records(channel).all()).items():
        sources[saved_export(name)] = [parent.export for parent in dormant.parents]
        feeds += [Feed.of(parent) for parent in dormant.parents if isinstance(parent.origin, Queried)]
    while more := {one for export in exports for one in sources.get(export, ())} - exports:
        exports |= more
    feeds += map(LinkFeed, await link_records(channel).all())
    gone = (feed for feed in feeds if feed.key not in stored.latest_fetches)
    return [feed for feed in gone if any(f"{export}/".startswith(f"{feed.key}/") for export in exports)]


async def follow_inputs(turn: Turn, pin: Pin, attached: Sequence[Table] = (), *, is_accepted: bool = False) -> None:
    """Brings the pin's collections and saved tables up to date. Raises DoesNotFit if one of them stays behind."""
    if not any(one.is_saved and not one.feed for one in pin.inputs):
        return
    turn.notices.extend(await update_collections(turn))
    changes: list[Notice] = []
    for export in pin.series:
        for table in (await turn.channel.tables.current()).by_export.get(export, [])[-1:]:
            if table.is_renewed and not await older_sources(turn.channel, table, attached):
                lags = await lag_notices(turn.channel, [await followed(turn, table, changes, is_accepted=is_accepted)])
                if changes:
                    raise Held(pin, changes, ())
                failed = [one for one in turn.notices if one.kind == NoticeKind.NOT_MADE_AGAIN]
                if failed or (lags and lags[0].kind == NoticeKind.COLLECTION_STUCK):
                    raise DoesNotFit(pin, markdown.escape(for_people((failed or lags)[0])))


async def require_newest_files(
    turn: Turn, pin: Pin, tables: Sequence[Table], attached: Sequence[Table], *, is_accepted: bool
) -> None:
    """Raises Held if a file has come that would have taken the place of one behind the run's tables."""
    if not turn.unread:
        return
    stored = await turn.channel.tables.current()
    exports = exports_of(tables, stored) - {table.export for table in attached}
    missed = [file for file in newer_than(exports, turn.unread, stored) if digest_of(pin.key) not in file.accepted_by]
    if missed and not is_accepted:
        raise Held(pin, [unread_notice(missed[-1])], attached, "To use the older file")
    for file in missed:
        await change_unread(turn.channel, file.id, accepted_by=file.accepted_by | {digest_of(pin.key)})


async def with_older_sources(
    turn: Turn, pin: Pin, choice: Choice, attached: Sequence[Table], *, is_accepted: bool
) -> tuple[Table, ...]:
    """The run's tables, with each saved one made from the issues that it stands for there. Raises DoesNotFit."""
    tables, found = choice.tables, list(choice.tables)
    for at, (wanted, table) in enumerate(zip(pin.inputs, tables, strict=True)):
        older = {**await older_sources(turn.channel, table, attached), **choice.sources}
        own = {tables[one].export: tables[one] for one in wanted.made_from}
        try:
            if older or own:
                found[at] = await made_from(turn, table, older | own, is_accepted=is_accepted)
        except Changed as error:
            raise Held(pin, error.changes, attached) from None
        except (Refused, UnreadableFile) as error:
            raise DoesNotFit(pin, f"I could not make {markdown.code(table.name)} from that file: {error}") from None
        if faults := misfits(wanted, found[at]):
            raise DoesNotFit(pin, f"In {markdown.code(found[at].name)}, {'; '.join(faults)}.")
    return tuple(found)


def query_steps(tables: Sequence[Table]) -> list[Step]:
    """For the trace, which should show the SQL behind a run as it does behind an answer."""
    queried = ((table, table.origin.query) for table in tables if isinstance(table.origin, Queried))
    return [
        Step(
            reason=f"Query {query.source}",
            tool="query_source",
            input=query.sql,
            query=query.sql,
            arguments={"source": query.source, "sql": query.sql, "name": table.name},
            output=f"The table {table.name} has {counted(table.rows, 'row')}.",
            tables=(table.id,),
        )
        for table, query in queried
    ]
