"""Answers one question: the text first, then charts and files, then whatever went wrong on the way."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import aiohttp
import discord

from adapters.discord.attachments import download_attachment
from adapters.discord.buttons import answer_buttons
from adapters.discord.destination import Destination
from adapters.discord.directory import Directory
from adapters.discord.discussion import read_discussion
from adapters.discord.failures import CALL_ERRORS, Code, describe, is_refusal, is_shut_out
from adapters.discord.layout import Upload, answer_messages, upload_batches
from adapters.discord.outbox import Outbox
from adapters.discord.permissions import ask_for
from adapters.discord.text import escape_within, quiet
from adapters.discord.trace_message import DiscordTraceMessage
from adapters.progress import LiveTrace, Pace
from bot.blob import Blob
from bot.errors import StoreUnavailable, ThreadsheetError, Undeliverable
from bot.faces import ReadFile, Receipts
from bot.messages import Answer, Attachment, Chart, Question, Remark

_SECONDS_BETWEEN_EDITS = 1.2
"""A channel takes five edits in five seconds."""
_LONG_TEXT = 4000
"""Longer text is laid out off the event loop."""


class DiscordReplies:
    def __init__(
        self,
        client: discord.Client,
        session: aiohttp.ClientSession,
        question: Question,
        receipts: Receipts,
        directory: Directory,
    ) -> None:
        self._client = client
        self._session = session
        self._question = question
        self._destination = Destination(client, question, receipts)
        self._outbox = Outbox(self._destination, question, receipts)
        message = DiscordTraceMessage(client, self._outbox, question)
        is_watched = not (question.is_scheduled or question.is_private)
        self._trace = LiveTrace(message, receipts, Pace(_SECONDS_BETWEEN_EDITS), is_watched=is_watched)
        self.show_progress, self.show_step = self._trace.show_progress, self._trace.show_step
        self.close, self.channels_of = self._trace.close, directory.channels_of

    async def discussion(self, joining: Sequence[Question]) -> list[Remark] | None:
        return await read_discussion(self._client, self._question, joining)

    def link_to(self, question: Question) -> str:
        where = f"{question.place.workspace or '@me'}/{question.reply_to.channel}"
        return f"https://discord.com/channels/{where}/{question.post_id}"

    async def download(self, attachment: Attachment, target: Blob, max_bytes: int) -> None:
        await download_attachment(self._client, self._session, self._question, attachment, target, max_bytes)

    async def deliver(self, answer: Answer, read: ReadFile) -> None:
        has_trace = await self._trace.stop()
        try:
            await self._post_text(answer, with_trace=not has_trace)
            troubles = await self._post_files(answer, read)
            if self._destination.excuse:
                await self._outbox.post_once("excuse", quiet(self._destination.excuse))
            if troubles:
                await self._outbox.post_once("troubles", quiet(" ".join(troubles)))
        except asyncio.CancelledError:
            # discord.py holds back every call until the one that met the global rate limit has waited it out.
            self._client.http._global_over.set()
            raise
        except discord.HTTPException as error:
            if not is_refusal(error):
                raise
            await self._explain(error)
            await self._trace.finish(answer)
            is_closed = getattr(error, "code", 0) == Code.UNKNOWN_CHANNEL
            raise Undeliverable(f"Discord refused the answer ({describe(error)}).", is_closed=is_closed) from error
        await self._trace.finish(answer)

    async def tell_asker(self, text: str) -> None:
        with suppress(*CALL_ERRORS):
            direct = await self._client.create_dm(discord.Object(self._question.author.id))
            await direct.send(escape_within(text, 1900), suppress_embeds=True)

    async def _post_text(self, answer: Answer, *, with_trace: bool) -> None:
        await self._destination.find()
        with_hint = self._question.reply_to.needs_mention and not (
            self._question.is_scheduled or self._destination.excuse
        )
        mention = self._question.author.id if answer.mentions_asker else ""
        lay_out = partial(answer_messages, answer, with_trace=with_trace, with_hint=with_hint, mention=mention)
        messages = await asyncio.to_thread(lay_out) if len(answer.text) > _LONG_TEXT else lay_out()
        for number, content in enumerate(messages):
            buttons = answer_buttons(self._question, answer) if number == len(messages) - 1 else []
            await self._outbox.post_once(f"answer-{number}", content, buttons, pings=bool(mention) and not number)

    async def _post_files(self, answer: Answer, read: ReadFile) -> list[str]:
        """Posts the charts and files, and returns why any were left out. The text stands without them."""
        uploads, troubles = [], []
        for file in (*answer.charts, *answer.files):
            try:
                uploads.append(Upload(file.name, await read(file), file.alt if isinstance(file, Chart) else ""))
            except StoreUnavailable:
                raise
            except ThreadsheetError:
                troubles.append(f"I couldn't attach {file.name}. It is no longer stored.")
        for number, batch in enumerate(upload_batches(uploads)):
            try:
                await self._outbox.attach_once(f"files-{number}", batch)
            except discord.HTTPException as error:
                if not is_refusal(error):
                    raise
                troubles.append(_upload_trouble(batch, error))
        return troubles

    async def _explain(self, error: discord.HTTPException) -> None:
        """Tells of a refusal: in the thread if only the message was refused, and else to the asker alone."""
        if error.code == Code.UNKNOWN_CHANNEL:
            return
        with suppress(*CALL_ERRORS):
            if not is_shut_out(error):
                cause = "this server's AutoMod blocked it" if error.code == Code.BLOCKED_BY_AUTOMOD else describe(error)
                await self._outbox.post_once("refusal", f"Discord refused my answer ({cause}). Try asking differently.")
            elif not self._question.is_direct:
                direct = await self._client.create_dm(discord.Object(self._question.author.id))
                need = ask_for("View Channel", "Send Messages", "Send Messages in Threads", where="there")
                await direct.send(f"I couldn't post my answer in <#{self._question.place.channel}>. {need}")


def _upload_trouble(batch: Sequence[Upload], error: discord.HTTPException) -> str:
    if error.status == 413 or error.code == Code.TOO_LARGE:
        megabytes = sum(len(upload.data) for upload in batch) / 2**20
        cause = f"At {megabytes:.1f} MB it is over this server's upload limit. Ask for fewer rows or columns."
    else:
        cause = ask_for("Attach Files") if error.status == 403 else f"Discord refused ({describe(error)})."
    return f"I couldn't attach {', '.join(upload.name for upload in batch)}. {cause}"
