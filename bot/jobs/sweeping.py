"""Deletes the files that no record names, such as those of a worker that was killed."""

import asyncio

from bot.channel.channel import channel_keys
from bot.channel.storing import files_of, held_by, loose_files
from bot.channel.thread import all_turns
from bot.jobs.lanes import WAITING, Lane
from bot.runtime.services import Services
from bot.sandbox.scratch import remove_abandoned
from bot.store.interface import Entry


async def sweep_files(services: Services, now: float) -> None:
    """Deletes the files that no record names, except those that a running turn or a waiting answer may yet name.

    Only the store's own channels are swept: if it has been emptied or swapped by mistake, no file goes.
    """
    await asyncio.to_thread(remove_abandoned)
    store, settings = services.store, services.settings
    before = now - 2 * (settings.read_seconds + settings.turn_seconds)
    for key in await channel_keys(store):
        channel = services.channel(key)
        if not (old := await channel.files.digests(before)):
            continue
        # The answers first, since one that has been delivered meanwhile is then among the turns.
        lanes = [lane for lane in map(Lane, await store.items(WAITING)) if lane.channel == key]
        jobs = [job for lane in lanes for job in (await lane.jobs(store).all()).values()]
        held = held_by(await channel.tables.all(), await all_turns(channel))
        held = held.union(*(files_of(job.answer) for job in jobs if job.answer))
        if strays := {name for name in old if name.partition("-")[0] not in held or "-partial-" in name}:
            # Listed again, since a turn may just have stored the same bytes.
            strays &= set(await channel.files.digests(before))
            await channel.files.delete(*strays)
            await store.commit([Entry(loose_files(channel), digest, None) for digest in strays])
