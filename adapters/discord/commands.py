"""The slash commands and the context menu. Each says in the chat what could as well have been typed."""

import asyncio
import logging
from collections.abc import Iterable, Mapping
from typing import Any

import discord
from discord import app_commands

from adapters.discord.completions import completing, pin_names, things_to_forget
from adapters.discord.events import interaction_origin, post_of
from adapters.discord.failures import CALL_ERRORS, describe, is_refusal
from adapters.discord.intake import Intake, acknowledge, lacking
from adapters.pointing import ASK_ABOUT, OWN_POST, words_about
from bot.commands.private import PRIVATE
from bot.runtime.services import Services
from bot.stages.routing import route_of

log = logging.getLogger(__name__)

SYNC_PAUSE = 60
_STOP_ELSEWHERE = "Use /stop in the thread of the question, or press its Stop button."


def add_commands(client: discord.Client, intake: Intake, services: Services) -> app_commands.CommandTree:
    # Answers are posted as the bot, which a server that has only a person's install of the app does not allow.
    tree = app_commands.CommandTree(client, allowed_installs=app_commands.AppInstallationType(guild=True, user=False))

    async def say_here(interaction: discord.Interaction, text: str) -> None:
        """Takes a command whose reply is short, and so needs no thread of its own."""
        await acknowledge(interaction)
        if origin := await interaction_origin(interaction):
            await intake.take_interaction(interaction, origin, text, thread=origin.id)

    @tree.command(description="Ask a question about a spreadsheet")
    @app_commands.describe(
        question="What you want to know",
        file="A spreadsheet; else the channel's newest is used",
        private="Answer only me, by direct message",
    )
    async def ask(
        interaction: discord.Interaction,
        question: str = "",
        file: discord.Attachment | None = None,
        private: bool = False,
    ) -> None:
        # Discord must be told at once who may see the response, before the question can be made.
        says_so = route_of(question).is_private
        text = f"{PRIVATE.word}: {question}" if private and not says_so else question
        is_private, files = bool(interaction.guild_id) and (private or says_so), [file] if file else []
        await acknowledge(interaction, privately=is_private)
        if not (origin := await interaction_origin(interaction)):
            return
        if is_private:
            await intake.take_private(interaction, origin, text, files)
        else:
            text = text or ("" if file else "help")
            await intake.take_interaction(interaction, origin, text, files)

    @tree.context_menu(name=ASK_ABOUT)
    async def ask_about(interaction: discord.Interaction, message: discord.Message) -> None:
        if message.author == client.user:
            await interaction.response.send_message(OWN_POST, ephemeral=True)
            return
        await acknowledge(interaction, privately=(is_shut_out := bool(lacking(interaction))))
        if not (origin := await interaction_origin(interaction)):
            return
        post = post_of(message, origin, client)
        if is_shut_out:
            await intake.take_to_direct_message(interaction, words_about(post), post)
        else:
            await intake.take_interaction(interaction, origin, words_about(post), about=post, link=message.jump_url)

    @tree.command(description="Keep the code of this thread's last answer")
    @app_commands.describe(name="What to call it, such as weekly revenue")
    async def pin(interaction: discord.Interaction, name: str) -> None:
        await say_here(interaction, f"pin: {name}")

    @tree.command(description="List this channel's pins and schedules")
    async def pins(interaction: discord.Interaction) -> None:
        await say_here(interaction, "pins")

    @tree.command(description="Run a pin, with no language model")
    @app_commands.describe(pin="Its name", file="A spreadsheet; else the newest that fits is used")
    @app_commands.autocomplete(pin=completing(services, pin_names))
    async def run(interaction: discord.Interaction, pin: str, file: discord.Attachment | None = None) -> None:
        await acknowledge(interaction)
        if origin := await interaction_origin(interaction):
            await intake.take_interaction(interaction, origin, f"run: {pin}", [file] if file else [])

    @tree.command(description="Post a pin in this channel at set times")
    @app_commands.describe(pin="Its name", when="Such as every Monday 09:00")
    @app_commands.autocomplete(pin=completing(services, pin_names))
    async def schedule(interaction: discord.Interaction, pin: str, when: str) -> None:
        await say_here(interaction, f"schedule: {pin} {when}")

    @tree.command(name="help", description="Show what I can do")
    async def show_help(interaction: discord.Interaction) -> None:
        await say_here(interaction, "help")

    @tree.command(description="List this channel's tables")
    async def tables(interaction: discord.Interaction) -> None:
        await say_here(interaction, "tables")

    @tree.command(description="Remove a table, this thread's history, or all of this channel's data")
    @app_commands.describe(what="A table's name, thread, or channel")
    @app_commands.autocomplete(what=completing(services, things_to_forget))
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
    """Registers the slash commands if they have changed: Discord allows few changes a day. Mentions work anyway."""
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
    """The fields by which commands are compared. Discord adds some of its own, and drops those that are false."""
    fields = "name", "type", "description", "integration_types", "required", "autocomplete"
    return {
        command["name"]: [
            [part.get(field) or None for field in fields] for part in (command, *(command.get("options") or ()))
        ]
        for command in commands
    }
