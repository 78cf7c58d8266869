"""Reads the press of a button, and shows what comes of it."""

import asyncio

import discord

from adapters.buttons import STOP, reply_to_press, stored_answer
from adapters.discord.buttons import ButtonId
from adapters.discord.directory import Directory
from adapters.discord.events import interaction_author, interaction_origin, question_of
from adapters.discord.intake import Intake, acknowledge
from adapters.discord.layout import Upload, markdown_messages
from adapters.discord.outbox import discord_file
from bot.errors import ThreadsheetError
from bot.runtime.services import Services

_MOST_MESSAGES = 4


async def take_press(intake: Intake, services: Services, interaction: discord.Interaction) -> None:
    button = ButtonId.read(str(interaction.data.get("custom_id")) if interaction.data else "")
    if button is None:
        return
    await acknowledge(
        interaction, thinking=button.action != "stop", privately=button.action not in ("say", "offer", "stop")
    )
    if (origin := await interaction_origin(interaction)) is None:
        return
    place, author = origin.place(button.thread), interaction_author(interaction)
    directory = Directory(interaction.client, services.settings)
    match button.action:
        case "stop":
            await intake.take(question_of(interaction.id, origin, author, STOP.text, thread=button.thread))
        case "say":
            await intake.take_interaction(interaction, origin, button.subject, thread=button.thread)
        case "offer":
            try:
                offer = (await stored_answer(place, button.question_id, author, services, directory)).offers[
                    button.number
                ]
            except ThreadsheetError as error:
                await interaction.edit_original_response(content=str(error))
            else:
                await intake.take_interaction(interaction, origin, offer.text, thread=button.thread)
        case action:
            needs_mention = bool(origin.workspace) and not interaction.client.intents.message_content
            reply = await reply_to_press(
                action, place, button.question_id, author, services, directory, needs_mention=needs_mention
            )
            await _show(interaction, reply, "steps" if action == "code" else "details")


async def _show(interaction: discord.Interaction, markdown: str, name: str) -> None:
    """Shows the Markdown to the presser alone. A long text comes as a file, which Discord shows folded."""
    first, *rest = await asyncio.to_thread(markdown_messages, markdown)
    if len(rest) >= _MOST_MESSAGES:
        file = discord_file(Upload(f"{name}.md", markdown.encode()))
        await interaction.edit_original_response(content=f"The {name} of this answer:", attachments=[file])
        return
    await interaction.edit_original_response(content=first)
    for content in rest:
        await interaction.followup.send(content, ephemeral=True, suppress_embeds=True)
