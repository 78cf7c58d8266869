"""Fetches a pin's links and queries again before it runs. It never runs on what an earlier fetch left."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from zoneinfo import ZoneInfo

from bot.channel.scope import Versions
from bot.messages import Step
from bot.pins.fit import misfits
from bot.pins.matching import DoesNotFit, choose_tables
from bot.pins.pin import Pin, key_of
from bot.pins.schedules import REPORT, schedule_records
from bot.runtime.turn_state import Turn
from bot.sources.fetcher import Fetcher, Unreachable
from bot.sources.refreshing import Feed, refresh_each
from bot.tables.table import Queried, Table
from bot.text import markdown
from bot.text.shortening import counted


class NotFetched(DoesNotFit):
    def __init__(self, pin: Pin, failures: dict[str, Unreachable]) -> None:
        super().__init__(pin, " ".join(dict.fromkeys(map(str, failures.values()))))
        self.feeds = tuple(failures)


async def fetcher_for(turn: Turn, pin: Pin) -> Fetcher:
    """It has the time zone of the schedule that asked for the run, if one did."""
    key = key_of(turn.question.text) if turn.question.text.startswith(REPORT) else pin.key
    schedule = await schedule_records(turn.channel).get(key) if turn.question.is_scheduled else None
    return Fetcher(turn.services, turn.channel, turn.question, ZoneInfo(schedule.timetable.zone) if schedule else None)


async def fetch_inputs(turn: Turn, pin: Pin, attached: Sequence[Table], only: Collection[str] | None = None) -> None:
    """Raises NotFetched. `only` names the feeds to fetch, where the others have just been."""

    async def fetch(feeds: Iterable[Feed]) -> None:
        if not (due := [feed for feed in feeds if only is None or feed.key in only]):
            return
        turn.replies.show_progress("Fetching the data again")
        outcomes = await refresh_each(await fetcher_for(turn, pin), due)
        turn.changes.extend(outcomes.changes)
        if outcomes.failures:
            raise NotFetched(pin, outcomes.failures)

    # An attached file may take a link's place, and a link may be the newest table that fits.
    own = [Feed(one.feed, one.query, one.columns) for one in pin.inputs if one.query or (one.feed and not attached)]
    await fetch(own)
    chosen: Sequence[Table] = ()
    with suppress(DoesNotFit):
        chosen = choose_tables(pin, await turn.channel.tables.all(), attached).tables
    done = {"", *(feed.key for feed in own), *(table.feed for table in attached)}
    await fetch(Feed.of(table) for table in chosen if table.feed not in done)


def require_last_fetches(pin: Pin, tables: Sequence[Table], attached: Sequence[Table], stored: Versions) -> None:
    """An older upload may stand in for one that does not fit. An older fetch would pass for today's data."""
    newest = {(table.feed, table.name): (wanted, table) for wanted, table in zip(pin.inputs, tables, strict=True)}
    for wanted, table in newest.values():
        if table.feed and table not in attached and table not in (last := stored.latest_fetches[table.feed]):
            now = next((one for one in last if one.name == table.name), None)
            why = "; ".join(misfits(wanted, now)) if now else f"the sheet {markdown.code(table.sheet or '')} is gone"
            raise DoesNotFit(pin, f"{markdown.code(table.label)} has changed: {why or 'it no longer fits'}.")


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
