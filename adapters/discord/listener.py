"""Takes Discord's events: `/ask`, mentions and direct messages. None of them needs the message-content intent."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import discord
from discord import app_commands

from adapters.discord.events import read_question
from adapters.discord.platform import Discord
from adapters.listening import Listening
from bot.jobs.inbox import Inbox
from bot.services import Services
from bot.text import clip


@asynccontextmanager
async def listen(platform: Discord, inbox: Inbox, services: Services) -> AsyncIterator[Listening]:
    client = platform.client
    tree = app_commands.CommandTree(client)

    @client.event
    async def on_message(message: discord.Message) -> None:
        assert client.user
        if message.author.bot or message.is_system() or (message.guild and client.user not in message.mentions):
            return
        text = re.sub(rf"<@!?{client.user.id}>", "", message.content)
        await inbox.accept(read_question(message.id, message.channel, message.author, text, message.attachments))

    @tree.command(description="Ask a question about a spreadsheet")
    @app_commands.describe(question="What you want to know", file="A spreadsheet; else the channel's newest")
    async def ask(interaction: discord.Interaction, question: str, file: discord.Attachment | None = None) -> None:
        await interaction.response.defer()
        echo = await interaction.edit_original_response(content=clip(discord.utils.escape_markdown(question), 2000))
        files = [file] if file else []
        await inbox.accept(read_question(echo.id, interaction.channel, interaction.user, question, files))

    async def can_hear() -> bool:
        return client.ws is not None and client.ws.open

    await tree.sync()
    gateway = asyncio.create_task(client.connect())
    try:
        yield Listening(can_hear)
    finally:
        gateway.cancel()
        await asyncio.wait([gateway])
