"""Ends this process's idle sandboxes that a removal has overtaken, on whichever worker it was made."""

import asyncio
from contextlib import suppress

from bot.channel.fence import Fence, Marks
from bot.errors import StoreUnavailable
from bot.runtime.services import Services

IDLE_SECONDS = 2.0
"""How often an idle sandbox looks for a removal."""


def leave_sandbox(services: Services, fence: Fence) -> None:
    """Hands the fence of a turn that has ended on to its idle sandbox, which a removal then ends."""
    services.sandbox_fences[fence.place.thread_key] = idle = fence.for_sandbox()
    _end_if_overtaken(services, idle)
    for thread in [thread for thread in services.sandbox_fences if thread not in services.sandboxes.idle]:
        del services.sandbox_fences[thread]


async def check_sandbox(services: Services, fence: Fence, marks: Marks) -> None:
    if fence.stamp != marks.stamp:
        await fence.catch_up()
    _end_if_overtaken(services, fence)


async def check_sandboxes(services: Services, channel_key: str | None = None) -> None:
    """Checks the idle sandboxes for removals. It reads one mark for each channel that has one here."""
    marks: dict[str, Marks] = {}
    for thread, fence in list(services.sandbox_fences.items()):
        if channel_key in (None, key := fence.place.channel_key) and thread in services.sandboxes.idle:
            marks[key] = marks.get(key) or await Marks.read(services.store, key)
            await check_sandbox(services, fence, marks[key])


async def keep_checking_sandboxes(services: Services) -> None:
    while True:
        await asyncio.sleep(IDLE_SECONDS)
        with suppress(StoreUnavailable):
            await check_sandboxes(services)


def _end_if_overtaken(services: Services, fence: Fence) -> None:
    if fence.is_overtaken:
        services.sandboxes.discard(fence.place.thread_key)
        services.table_cache.forget(fence.place.channel_key)
