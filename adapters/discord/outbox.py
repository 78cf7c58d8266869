"""Posts the parts of one answer, each at most once."""

import asyncio
import hashlib
import io
from collections.abc import Sequence
from typing import Any

import discord

from adapters.discord.buttons import Labelled, view_of
from adapters.discord.destination import Destination
from adapters.discord.failures import is_refusal, is_shut_out
from adapters.discord.layout import Upload
from adapters.discord.text import fit
from bot.faces import THREAD_RECEIPT, Receipts
from bot.messages import Question

_TEXT_SECONDS, _UPLOAD_SECONDS = 45, 180
_ALT_LIMIT = 1024


class Outbox:
    """Receipts stop a later attempt from posting a part again. Nonces cover a post whose reply was lost."""

    def __init__(self, destination: Destination, question: Question, receipts: Receipts) -> None:
        self._destination = destination
        self._question = question
        self._receipts = receipts

    async def post_once(
        self, part: str, content: str, buttons: Sequence[Labelled] = (), *, pings: bool = False
    ) -> None:
        if await self._receipts.get(part):
            return
        message = await self.post(part, content, buttons, pings=pings)
        if self._question.is_scheduled and part == "answer-0":
            # A forum post is a thread already. A thread that someone starts from a message gets the message's id.
            is_in_channel = str(message.channel.id) == self._question.place.channel
            await self._receipts.put(THREAD_RECEIPT, str(message.id if is_in_channel else message.channel.id))
        await self._receipts.put(part, str(message.id))

    async def attach_once(self, part: str, uploads: Sequence[Upload]) -> None:
        if not await self._receipts.get(part):
            files = [discord_file(upload) for upload in uploads]
            message = await self._send(await self._destination.find(), part, "", files=files)
            await self._receipts.put(part, str(message.id))

    async def post(
        self, part: str, content: str, buttons: Sequence[Labelled] = (), *, pings: bool = False
    ) -> discord.Message:
        """If Discord refuses, tries the bare text, and then the thread's channel. `pings` lets it ping the asker."""
        channel = await self._destination.find()
        allowed = discord.AllowedMentions(users=[discord.Object(self._question.author.id)]) if pings else None
        extras: dict[str, Any] = {"view": view_of(buttons)} if buttons else {}
        if part == "answer-0" and (reference := self._reference(channel)):
            extras["reference"] = reference
        if extras:
            try:
                return await self._send(channel, part, content, allowed_mentions=allowed, **extras)
            except discord.HTTPException as error:
                if not is_refusal(error):
                    raise
        try:
            return await self._send(channel, part, content, allowed_mentions=allowed)
        except discord.HTTPException as error:
            if not (is_shut_out(error) and self._destination.leave(channel, error)):
                raise
        return await self.post(part, content, buttons, pings=pings)

    async def _send(
        self, channel: discord.PartialMessageable, part: str, content: str, **extras: Any
    ) -> discord.Message:
        nonce = hashlib.sha256(f"{channel.id} {self._question.id} {part}".encode()).hexdigest()[:25]
        async with asyncio.timeout(_UPLOAD_SECONDS if "files" in extras else _TEXT_SECONDS):
            return await channel.send(content, nonce=nonce, suppress_embeds=True, **extras)

    def _reference(self, channel: discord.PartialMessageable) -> discord.MessageReference | None:
        """A reference to the question, for an answer that is posted among a channel's other talk."""
        question = self._question
        is_in_channel = str(channel.id) == question.place.channel != question.place.thread
        if not is_in_channel or question.is_scheduled:
            return None
        return discord.MessageReference(
            message_id=int(question.post_id), channel_id=channel.id, fail_if_not_exists=False
        )


def discord_file(upload: Upload) -> discord.File:
    return discord.File(io.BytesIO(upload.data), upload.name, description=fit(upload.alt, _ALT_LIMIT) or None)
