"""The time of a channel's last removal. What people said before it may quote what was removed, and is never read."""

import time

from bot.store.interface import Entry, Store

# Not among the channel's own collections, since it must outlast their removal.
_CUT_OFFS = "cut-offs"


def cutting_off(channel_key: str) -> Entry:
    """The write after which nothing that was posted in the channel until now is read. Commit it with the removal."""
    return Entry(_CUT_OFFS, channel_key, repr(time.time()))


async def cut_off(store: Store, channel_key: str) -> float:
    """In seconds since 1970, and 0 where nothing was ever removed."""
    return float(await store.get(_CUT_OFFS, channel_key) or 0)
