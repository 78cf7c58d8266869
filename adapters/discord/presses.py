"""What happens when someone presses a button."""

import asyncio

import discord

from adapters.discord.buttons import Button
from adapters.discord.events import Origin, interaction_author, interaction_origin, question_of
from adapters.discord.intake import Intake, acknowledge
from adapters.discord.layout import Upload, markdown_messages
from adapters.discord.outbox import discord_file
from adapters.feedback import reply_to_feedback
from adapters.trace import code_and_output, details
from bot.channel.feedback import record_feedback
from bot.channel.thread import turn_records
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.messages import Answer
from bot.runtime.services import Services

_MOST_MESSAGES = 4
_PRIVATE = ("code", "details", "good", "bad")
_GONE = "That answer is no longer stored."


async def take_press(intake: Intake, services: Services, interaction: discord.Interaction) -> None:
    button = Button.read(str(interaction.data.get("custom_id")) if interaction.data else "")
    if button is None:
        return
    await acknowledge(interaction, thinking=button.action != "stop", privately=button.action in _PRIVATE)
    if (origin := await interaction_origin(interaction)) is None:
        return
    try:
        match button.action:
            case "stop":
                author = interaction_author(interaction)
                await intake.take(question_of(interaction.id, origin, author, "stop", thread=button.thread))
            case "say":
                await intake.take_interaction(interaction, origin, button.subject, thread=button.thread)
            case "offer":
                offer = (await _stored_answer(services, origin, button)).offers[button.number]
                await intake.take_interaction(interaction, origin, offer.text, thread=button.thread)
            case "code":
                await _show(interaction, code_and_output(await _stored_answer(services, origin, button)), "steps")
            case "details":
                await _show(interaction, details(await _stored_answer(services, origin, button)), "details")
            case "good" | "bad":
                await _take_feedback(services, interaction, origin, button)
    except StoreUnavailable:
        await interaction.edit_original_response(content="I can't reach my storage. Try again in a few minutes.")
    except ThreadsheetError as error:
        await interaction.edit_original_response(content=str(error))


async def _stored_answer(services: Services, origin: Origin, button: Button) -> Answer:
    index = origin.place(button.thread)
    past = await turn_records(services.channel(index.channel_key), index).get(button.question_id)
    if past is None:
        raise ThreadsheetError(_GONE)
    return past.answer


async def _take_feedback(services: Services, interaction: discord.Interaction, origin: Origin, button: Button) -> None:
    place, is_good = origin.place(button.thread), button.action == "good"
    channel = services.channel(place.channel_key)
    await record_feedback(channel, place, button.question_id, str(interaction.user.id), is_good=is_good)
    needs_mention = bool(origin.workspace) and not interaction.client.intents.message_content
    reply = reply_to_feedback(services.settings, is_good=is_good, needs_mention=needs_mention)
    await interaction.edit_original_response(content=reply)


async def _show(interaction: discord.Interaction, markdown: str, name: str) -> None:
    """To the presser alone. A long text comes as a file, which Discord shows folded."""
    first, *rest = await asyncio.to_thread(markdown_messages, markdown)
    if len(rest) >= _MOST_MESSAGES:
        file = discord_file(Upload(f"{name}.md", markdown.encode()))
        await interaction.edit_original_response(content=f"The {name} of this answer:", attachments=[file])
        return
    await interaction.edit_original_response(content=first)
    for content in rest:
        await interaction.followup.send(content, ephemeral=True, suppress_embeds=True)
