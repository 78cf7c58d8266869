"""The times of a channel's last removal and last wipe, before which nothing that was posted is read."""

import time

from bot.store.interface import Entry, Store

# Not among the channel's own collections, since it must outlast their removal.
_CUT_OFFS, _WIPES = "cut-offs", "wipes"


def cutting_off(channel_key: str) -> Entry:
    """The write after which nothing that was posted in the channel until now is read. Commit it with the removal."""
    return Entry(_CUT_OFFS, channel_key, repr(time.time()))


async def cut_off(store: Store, channel_key: str) -> float:
    """The time before which no post of the channel is read, or 0 where nothing was ever removed."""
    return float(await store.get(_CUT_OFFS, channel_key) or 0)


def wiping(channel_key: str, at: float) -> Entry:
    """The write after which no message that was posted in the channel before this time is answered."""
    return Entry(_WIPES, channel_key, repr(at))


async def wiped_at(store: Store, channel_key: str) -> float:
    return float(await store.get(_WIPES, channel_key) or 0)
