"""Removes tables and threads past the retention period, and fetches that nothing uses. Notes, pins and links stay."""

from bot.channel.audit import record_change
from bot.channel.channel import channel_keys
from bot.channel.tables import DELETED
from bot.channel.thread import all_turns
from bot.channel.unread import drop_unread
from bot.following.expiry import prepare_for_expiry
from bot.runtime.forgetting import forget_tables, forget_threads
from bot.runtime.services import Services
from bot.sources.old_versions import drop_old_versions
from bot.store.interface import Entry

_DAY = 86_400


async def expire(services: Services, now: float) -> None:
    """Removes what is past retention. A table's age counts from its upload, and a thread's from its last question."""
    deletions = await services.store.items(DELETED)
    await services.store.commit(
        [Entry(DELETED, key, None) for key, at in deletions.items() if float(at) < now - 2 * _DAY]
    )
    if days := services.settings.retention_days:
        await drop_unread(services.store, lambda file: file.at < now - days * _DAY)
    for key in await channel_keys(services.store):
        channel = services.channel(key)
        if unused := await drop_old_versions(services, channel, now):
            await record_change(channel.store, key, "retention", *(f"removed table {table.key}" for table in unused))
        if not days:
            continue
        oldest = now - days * _DAY
        if old := [table for table in await channel.tables.all() if table.origin.at < oldest]:
            await prepare_for_expiry(channel, old)
            old = await forget_tables(services, channel, old, keeps_links=True)
            await record_change(channel.store, key, "retention", *(f"removed table {table.key}" for table in old))
        questions = sorted((turn.question for turn in await all_turns(channel)), key=lambda one: one.asked_at)
        last_asked = {question.place: question.asked_at for question in questions}
        if idle := [place for place, at in last_asked.items() if at < oldest]:
            await forget_threads(services, channel, idle)
            await record_change(channel.store, key, "retention", *(f"removed thread {one.thread}" for one in idle))
