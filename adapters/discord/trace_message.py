"""The message that shows a turn's steps, with a Stop button for as long as it runs."""

import asyncio

import discord

from adapters.discord.buttons import Labelled, stop_button, view_of
from adapters.discord.failures import NETWORK_ERRORS, is_refusal
from adapters.discord.layout import trace_message
from adapters.discord.outbox import Outbox
from adapters.trace import Trace
from bot.messages import Question

_EDIT_SECONDS = 20


class DiscordTraceMessage:
    """Its id is `channel/message`, since a trace that cannot be posted in its thread goes into the channel."""

    def __init__(self, client: discord.Client, outbox: Outbox, question: Question) -> None:
        self._client = client
        self._outbox = outbox
        self._question = question

    async def post(self, trace: Trace) -> str:
        content, buttons = trace_message(trace), self._buttons(trace)
        try:
            message = await self._outbox.post("trace", content, buttons)
        except NETWORK_ERRORS:
            # It may have arrived, and would then say "Working…" for ever. The nonce finds it.
            message = await self._outbox.post("trace", content, buttons)
        message_id = f"{message.channel.id}/{message.id}"
        if message.content and message.content != content:
            await self.edit(message_id, trace)
        return message_id

    async def edit(self, message_id: str, trace: Trace) -> None:
        try:
            async with asyncio.timeout(_EDIT_SECONDS):
                await self._edit(message_id, trace)
        except discord.HTTPException as error:
            if trace.is_running or not is_refusal(error):
                raise
            # The message is gone or cannot be changed, and the answer went without its summary.
            await self._outbox.post_once("summary", trace_message(trace))

    async def remove(self, message_id: str) -> bool:
        try:
            await self._message(message_id).delete()
        except discord.HTTPException as error:
            return error.status == 404
        return True

    def _message(self, message_id: str) -> discord.PartialMessage:
        channel, number = map(int, message_id.split("/"))
        return self._client.get_partial_messageable(channel).get_partial_message(number)

    async def _edit(self, message_id: str, trace: Trace) -> None:
        message = self._message(message_id)
        try:
            await message.edit(content=trace_message(trace), view=view_of(self._buttons(trace)))
        except discord.HTTPException as error:
            if error.status != 400:
                raise
            await message.edit(content=trace_message(trace))

    def _buttons(self, trace: Trace) -> list[Labelled]:
        return stop_button(self._question) if trace.is_running else []
