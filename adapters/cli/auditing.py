"""`threadsheet audit`."""

from datetime import date, datetime

from bot.channel.audit import read_audit
from bot.settings import load_settings
from bot.store.opening import open_store


async def audit(since: datetime | None) -> int:
    store = await open_store(load_settings())
    try:
        async for record in read_audit(store, since.date() if since else date.min):
            print(record.model_dump_json())
    finally:
        await store.close()
    return 0
