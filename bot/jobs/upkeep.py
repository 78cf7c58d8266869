"""Removes what has served its purpose: the queue's own records, and local copies of deleted files."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from bot.channel.audit import AUDIT, day_of
from bot.channel.cut_off import cut_off
from bot.channel.fence import expire_removals
from bot.errors import StoreUnavailable
from bot.jobs.admission import RATE_SECONDS, RATES, Rate
from bot.jobs.budget import SPENT
from bot.jobs.holds import HOLDS, Hold
from bot.jobs.inbox import HEARD_UNTIL, SEEN, Seen
from bot.jobs.lanes import WAITING
from bot.jobs.receipts import remove_stray_receipts
from bot.jobs.stops import STOPS, Arrival
from bot.runtime.services import Services
from bot.settings import Settings
from bot.store.interface import Entry, Store

SEEN_SECONDS = 3 * 24 * 3600
"""Slack may send an event again for 24 hours."""
TIDY_SECONDS = 10.0
_BATCH = 500
_CLOCKS_SECONDS = 600
"""By how much a platform's clock may be ahead of ours."""


async def keep_copies_tidy(services: Services) -> None:
    """Drops this process's copies of deleted files, and its indexes that are stale or unused."""
    cut_offs: dict[str, float] = {}
    while True:
        with suppress(StoreUnavailable):
            for key in services.table_cache.channels:
                # Another worker may have removed something.
                if (latest := await cut_off(services.store, key)) > cut_offs.get(key, 0):
                    services.table_cache.forget(key)
                    cut_offs[key] = latest
            if await services.files.shelf.tidy():
                services.table_cache.clear()
        services.table_cache.expire()
        await asyncio.sleep(TIDY_SECONDS)


async def expire_bookkeeping(store: Store, settings: Settings, now: float) -> None:
    forgotten = now - SEEN_SECONDS
    heard = await store.items(HEARD_UNTIL)
    for collection in await store.collections(SEEN):
        until = float(heard.get(collection.removeprefix(SEEN).partition(":")[0], now))
        await _remove(store, collection, partial(_was_seen_before, min(forgotten, until - _CLOCKS_SECONDS)))
    await _remove(store, RATES, lambda _, text: Rate.model_validate_json(text).times[-1] < now - RATE_SECONDS)
    waiting = await store.items(WAITING)
    await _remove(store, STOPS, lambda lane, text: lane not in waiting and Arrival.read(text).accepted_at < forgotten)
    for collection in await store.collections(HOLDS):
        if not any(lane.startswith(f"{collection.removeprefix(HOLDS)}:") for lane in waiting):
            await _remove(store, collection, lambda _, text: (Hold.model_validate_json(text).until or now) < forgotten)
    await remove_stray_receipts(store)
    await expire_removals(store, forgotten - settings.idle_seconds)
    oldest_days = {SPENT: settings.day_of(now), AUDIT: day_of(now) - timedelta(settings.audit_days)}
    for prefix, oldest in oldest_days.items():
        for collection in await store.collections(prefix):
            if collection < f"{prefix}{oldest}":
                await _remove(store, collection, lambda *_: True)


def _was_seen_before(moment: float, _: str, text: str) -> bool:
    return Seen.model_validate_json(text).at < moment


async def _remove(store: Store, collection: str, is_old: Callable[[str, str], bool]) -> None:
    """Removes the old entries in batches. A batch in which something has just changed stays until the next time."""
    old = [Entry(collection, key, text) for key, text in (await store.items(collection)).items() if is_old(key, text)]
    for start in range(0, len(old), _BATCH):
        batch = old[start : start + _BATCH]
        await store.commit([entry._replace(value=None) for entry in batch], expect=batch)
