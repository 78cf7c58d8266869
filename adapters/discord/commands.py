"""The slash commands. Each says in the chat what could as well have been typed."""

import asyncio
import logging
from collections.abc import Iterable, Mapping
from typing import Any

import discord
from discord import app_commands

from adapters.discord.events import interaction_origin
from adapters.discord.failures import CALL_ERRORS, describe, is_refusal
from adapters.discord.intake import Intake, acknowledge

log = logging.getLogger(__name__)

SYNC_PAUSE = 60
_STOP_ELSEWHERE = "Use /stop in the thread of the question, or press its Stop button."


def add_commands(client: discord.Client, intake: Intake) -> app_commands.CommandTree:
    # Answers are posted as the bot, which a server that has only a person's install of the app does not allow.
    tree = app_commands.CommandTree(client, allowed_installs=app_commands.AppInstallationType(guild=True, user=False))

    async def say_here(interaction: discord.Interaction, text: str) -> None:
        """A short reply needs no thread of its own."""
        await acknowledge(interaction)
        if origin := await interaction_origin(interaction):
            await intake.take_interaction(interaction, origin, text, thread=origin.id)

    @tree.command(description="Ask a question about a spreadsheet")
    @app_commands.describe(question="What you want to know", file="A spreadsheet; else the channel's newest is used")
    async def ask(interaction: discord.Interaction, question: str = "", file: discord.Attachment | None = None) -> None:
        await acknowledge(interaction)
        if origin := await interaction_origin(interaction):
            text = question or ("" if file else "help")
            await intake.take_interaction(interaction, origin, text, [file] if file else [])

    @tree.command(name="help", description="Show what I can do")
    async def show_help(interaction: discord.Interaction) -> None:
        await say_here(interaction, "help")

    @tree.command(description="List this channel's tables")
    async def tables(interaction: discord.Interaction) -> None:
        await say_here(interaction, "tables")

    @tree.command(description="Remove a table, this thread's history, or all of this channel's data")
    @app_commands.describe(what="A table's name, thread, or channel")
    async def forget(interaction: discord.Interaction, what: str = "") -> None:
        await say_here(interaction, f"forget: {what}")

    @tree.command(description="Stop working on this thread's question")
    async def stop(interaction: discord.Interaction) -> None:
        if isinstance(interaction.channel, discord.TextChannel):
            await interaction.response.send_message(_STOP_ELSEWHERE, ephemeral=True)
        else:
            await say_here(interaction, "stop")

    return tree


async def sync_commands(tree: app_commands.CommandTree) -> None:
    """Only when they have changed, since Discord allows few changes a day. Mentions work without them."""
    while True:
        try:
            if not await _is_current(tree):
                await tree.sync()
            return
        except CALL_ERRORS as error:
            log.warning("The slash commands could not be registered (%s)", describe(error))
            if is_refusal(error):
                return
        await asyncio.sleep(SYNC_PAUSE)


async def _is_current(tree: app_commands.CommandTree) -> bool:
    assert tree.client.application_id
    try:
        registered = await tree.client.http.get_global_commands(tree.client.application_id)
    except discord.HTTPException:
        return False
    return _outline(registered) == _outline(command.to_dict(tree) for command in tree.get_commands())


def _outline(commands: Iterable[Mapping[str, Any]]) -> dict[str, object]:
    """Discord adds fields of its own to a command, and drops those that are false."""
    return {
        command["name"]: [
            (part["name"], *map(part.get, ("type", "description", "integration_types")), bool(part.get("required")))
            for part in (command, *(command.get("options") or ()))
        ]
        for command in commands
    }
