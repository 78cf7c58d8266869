"""Takes Discord's events: messages, slash commands, buttons and deletions."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

import discord

from adapters.discord.commands import add_commands, sync_commands
from adapters.discord.deletions import forget_detached, forget_messages, forget_thread_posts
from adapters.discord.failures import until_stored
from adapters.discord.gateway import Gateway
from adapters.discord.heard import HEARD, Progress
from adapters.discord.intake import Intake
from adapters.discord.missed.catching_up import CatchingUp
from adapters.discord.platform import Discord
from adapters.discord.presses import take_press
from adapters.listening import Listening
from bot.jobs.inbox import Inbox
from bot.runtime.services import Services


@asynccontextmanager
async def listen(platform: Discord, inbox: Inbox, services: Services) -> AsyncIterator[Listening]:
    client = platform.client
    gateway = Gateway(client, platform.intents)
    progress = Progress(gateway, services.store, await services.store.get(HEARD.collection, HEARD.key))
    intake = Intake(client, platform.intents, inbox, services.settings, progress)
    tree = add_commands(client, intake, services)
    # An edit means nothing until its post has been stored.
    in_order = WeakValueDictionary[int, asyncio.Lock]()

    @client.event
    async def on_message(message: discord.Message) -> None:
        with progress.taking(message):
            async with in_order.setdefault(message.id, asyncio.Lock()):
                await intake.take_message(message)

    @client.event
    async def on_interaction(interaction: discord.Interaction) -> None:
        if interaction.type is discord.InteractionType.component:
            await take_press(intake, services, interaction)

    @client.event
    async def on_raw_message_delete(gone: discord.RawMessageDeleteEvent) -> None:
        await until_stored(lambda: forget_messages(client, services, gone.channel_id, gone.guild_id, [gone.message_id]))

    @client.event
    async def on_raw_bulk_message_delete(gone: discord.RawBulkMessageDeleteEvent) -> None:
        await until_stored(lambda: forget_messages(client, services, gone.channel_id, gone.guild_id, gone.message_ids))

    @client.event
    async def on_raw_message_edit(edit: discord.RawMessageUpdateEvent) -> None:
        if "attachments" in edit.data:
            held = progress.under_way.get(edit.message_id, ())
            await until_stored(lambda: forget_detached(client, services, edit.message, held))
        async with in_order.setdefault(edit.message_id, asyncio.Lock()):
            await until_stored(lambda: intake.take_edit(edit.message))

    @client.event
    async def on_raw_thread_delete(gone: discord.RawThreadDeleteEvent) -> None:
        await until_stored(lambda: forget_thread_posts(services, gone))

    catching_up = CatchingUp(client, gateway, progress, intake, services)
    client.event(catching_up.on_ready)
    loops = gateway.run(), sync_commands(tree), catching_up.run(), progress.keep_storing()
    tasks = list(map(asyncio.create_task, loops))
    try:
        yield Listening(gateway.can_hear)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
