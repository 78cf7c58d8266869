"""Opens the store that the settings name."""

from bot.errors import ThreadsheetError
from bot.settings import Settings
from bot.store.interface import Entry, Store

FORMAT = 2
"""Records of an earlier format are read as they are. The number keeps an earlier release away from newer ones."""


async def open_store(settings: Settings) -> Store:
    store = _connect(settings)
    try:
        await _check_format(store)
    except BaseException:
        await store.close()
        raise
    return store


def _connect(settings: Settings) -> Store:
    if settings.redis_url:
        from bot.store.redis import RedisStore

        return RedisStore(settings.redis_url.get_secret_value())
    from bot.store.sqlite import SqliteStore

    return SqliteStore(settings.open_home() / "threadsheet.db")


async def _check_format(store: Store) -> None:
    stored = await store.get("meta", "format")
    if stored is not None and (not stored.isdecimal() or int(stored) > FORMAT):
        raise ThreadsheetError(
            f"The stored data has format {stored}, and this release reads up to {FORMAT}. "
            "Nothing was changed. Upgrade Threadsheet."
        )
    if stored != str(FORMAT):
        await store.commit([Entry("meta", "format", str(FORMAT))], expect=[Entry("meta", "format", stored)])
