"""Follows what people delete or edit on a platform."""

import time
from collections.abc import Collection

from bot.channel.audit import record_change
from bot.channel.fence import Removal
from bot.channel.guides import guide_index, read_guides, remove_guide
from bot.channel.notes import note_records
from bot.channel.persona import PERSONA, persona_records
from bot.channel.tables import DELETED, upload_index
from bot.channel.theme import THEME, theme_records
from bot.channel.thread import PastTurn, all_turns
from bot.channel.unread import drop_unread
from bot.channel.visits import visited
from bot.messages import Place, Question
from bot.runtime.forgetting import forget_echoes, forget_quotations, forget_readings, forget_tables, remove
from bot.runtime.services import Services
from bot.store.interface import Entry
from bot.tables.table import Table


async def forget_upload(services: Services, platform: str, workspace: str, deleted_id: str) -> list[Table]:
    """For a file, or the post that carried it, in whichever channels have it. Returns the tables removed."""
    place = Place(platform=platform, workspace=workspace, channel="", thread="")
    removed: list[Table] = []
    index = upload_index(place.channel_key, deleted_id)
    await services.store.commit([Entry(DELETED, index, str(time.time()))])
    # With no channel in it, the key is the start of all the workspace's.
    await drop_unread(services.store, lambda file: deleted_id in (file.id, file.post_id), place.channel_key)
    for key in set((await services.store.items(guide_index(place.channel_key, deleted_id))).values()):
        channel = services.channel(key)
        for guide in await read_guides(channel):
            if deleted_id in (guide.origin.id, guide.origin.post_id):
                await remove_guide(channel, guide)
                await forget_readings(services, channel, guide.name)
                await forget_quotations(services, channel, guide.text)
                await record_change(channel.store, key, "platform", f"removed guide {guide.name}")
    for key in await services.store.items(index):
        channel = services.channel(key)
        own = [one for one in await channel.tables.all() if deleted_id in (one.origin.id, one.origin.post_id)]
        tables = await forget_tables(services, channel, own)
        await record_change(channel.store, key, "platform", *(f"removed table {table.key}" for table in tables))
        removed += tables
    return removed


async def forget_posts(services: Services, place: Place, post_ids: Collection[str]) -> None:
    """Removes the tables, guides, notes, persona and turns of deleted posts. One that waits or runs is cancelled."""

    async def theirs(turns: list[PastTurn]) -> list[PastTurn]:
        return [turn for turn in turns if turn.question.post_id in post_ids]

    channel = services.channel(place.channel_key)
    said = await theirs(await all_turns(channel))
    for post_id in post_ids:
        await forget_upload(services, place.platform, place.workspace, post_id)
    for records in note_records(channel), note_records(channel, everywhere=True):
        for key, note in (await records.all()).items():
            if note.post_id in post_ids:
                await records.delete(key)
                await forget_quotations(services, channel, note.text, everywhere=note.is_everywhere)
                await record_change(channel.store, channel.key, "platform", f"removed {note.name}")
    if (persona := await persona_records(channel).get(PERSONA)) and persona.post_id in post_ids:
        await persona_records(channel).delete(PERSONA)
        await record_change(channel.store, channel.key, "platform", "removed persona")
    if (theme := await theme_records(channel).get(THEME)) and theme.post_id in post_ids:
        await theme_records(channel).delete(THEME)
    await forget_echoes(services, channel, said, of_replies=False)
    if await theirs(await all_turns(channel)):
        await remove(services, channel, Removal(), also=theirs)
        await record_change(channel.store, channel.key, "platform", "removed turn")
    for other in map(services.channel, await visited(channel).all()):
        if asked := [turn for turn in await theirs(await all_turns(other)) if turn.visitor == channel.key]:
            await forget_echoes(services, other, asked, of_replies=False)
            await remove(services, other, Removal(), also=theirs)


async def forget_edited_out(services: Services, edited: Question) -> None:
    """Removes the tables that were pasted into the post before this edit."""
    channel = services.channel(edited.place.channel_key)
    pasted = (one for one in await channel.tables.all() if one.is_pasted_in(edited.post_id))
    if gone := await forget_tables(services, channel, [one for one in pasted if one.origin.at < edited.asked_at]):
        await record_change(channel.store, channel.key, "platform", *(f"removed table {table.key}" for table in gone))
