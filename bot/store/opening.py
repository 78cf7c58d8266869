"""Opens the store that the settings name."""

from bot.errors import ThreadsheetError
from bot.settings import Settings
from bot.store.interface import Entry, Store

FORMAT = 3
"""Keeps an earlier release away from newer records. `upgrades.py` brings earlier records up to it."""
_UPGRADES = 13
"""How many there are. A store that has had them all is opened without importing them."""


async def open_store(settings: Settings, *, even_if_full: bool = False) -> Store:
    """Opens the store, and upgrades it. `even_if_full` is for a removal, which writes a little before it frees much."""
    store = _connect(settings, even_if_full=even_if_full)
    try:
        await _bring_up_to_date(store)
    except BaseException:
        await store.close()
        raise
    return store


def _connect(settings: Settings, *, even_if_full: bool = False) -> Store:
    if settings.redis_url:
        from bot.store.redis import RedisStore

        return RedisStore(settings.redis_url.get_secret_value(), even_if_full=even_if_full)
    from bot.store.sqlite import SqliteStore

    return SqliteStore(settings.open_home() / "threadsheet.db", even_if_full=even_if_full)


async def _bring_up_to_date(store: Store) -> None:
    """Raises the format first, which shuts earlier releases out, and then makes the upgrades that are still due."""
    meta = await store.items("meta")
    stored = meta.get("format")
    if stored is not None and (not stored.isdecimal() or int(stored) > FORMAT):
        raise ThreadsheetError(
            f"The stored data has format {stored}, and this release reads up to {FORMAT}. "
            "Nothing was changed. Upgrade Threadsheet."
        )
    if stored != str(FORMAT):
        await store.commit([Entry("meta", "format", str(FORMAT))], expect=[Entry("meta", "format", stored)])
    if (done := int(meta.get("upgrades", 0))) >= _UPGRADES:
        return
    from bot.store.upgrades import UPGRADES

    for number in range(done + 1, _UPGRADES + 1):
        await UPGRADES[number](store)
        # If another process has got further meanwhile, its count stays.
        before = Entry("meta", "upgrades", str(number - 1) if number > 1 else None)
        await store.commit([before._replace(value=str(number))], expect=[before])
