"""Posts a question's messages: each once, and as plain text if Slack refuses its blocks."""

import hashlib
from dataclasses import dataclass

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack.direct import thread_of
from adapters.slack.escaping import mrkdwn, unlinked
from adapters.slack.failures import FAILURES, optional, refusal
from adapters.slack.layout import Message, trace_message
from adapters.slack.sortable import sortable
from adapters.splitting import split_markdown
from adapters.trace import Trace
from bot.faces import Receipts
from bot.messages import Question

_BEGUN, _SOUGHT = "begun", "sought"
"""Receipts of a post that may have arrived: its reply was lost, or its worker died."""
_SHORTEST = 250


async def post(client: AsyncWebClient, channel: str, thread: str | None, message: Message) -> str:
    """Returns the message's ts."""
    posted = await client.chat_postMessage(
        channel=channel,
        thread_ts=thread,
        text=message.text,
        blocks=message.blocks or None,
        unfurl_links=False,
        unfurl_media=False,
    )
    return str(posted.get("ts") or "")


@dataclass(frozen=True)
class Poster:
    client: AsyncWebClient
    question: Question
    receipts: Receipts

    async def post_once(self, part: str, message: Message, thread: str | None) -> str:
        """Returns the ts of the message, whether it was posted now or by an earlier delivery."""
        known = await self.receipts.get(part)
        if known not in (None, _BEGUN, _SOUGHT):
            return str(known)
        mark = hashlib.sha256(f"{self.question.id} {part}".encode()).hexdigest()[:16]
        ts = None
        if known is None:
            await self.receipts.put(part, _BEGUN)
        else:
            try:
                ts = await self._find(mark, thread)
            except FAILURES as error:
                # A duplicate is better than no answer, so a search that fails gets only one more chance.
                if known == _BEGUN and not refusal(error):
                    await self.receipts.put(part, _SOUGHT)
                    raise
        ts = ts or await self._post(part, _marked(message, mark), thread)
        await self.receipts.put(part, ts)
        return ts

    async def _post(self, part: str, message: Message, thread: str | None) -> str:
        if (blocks := list(map(sortable, message.blocks))) != message.blocks:
            try:
                return await post(self.client, self.question.place.channel, thread, Message(message.text, blocks))
            except SlackApiError as error:
                if not refusal(error):
                    raise
        try:
            return await post(self.client, self.question.place.channel, thread, message)
        except SlackApiError as error:
            if not (simpler := _simpler(message, refusal(error))):
                raise
        posted = [await self.post_once(f"{part}.{number}", one, thread) for number, one in enumerate(simpler)]
        return posted[0]

    async def _find(self, mark: str, thread: str | None) -> str | None:
        channel, since = self.question.place.channel, f"{self.question.asked_at:.6f}"
        found = await (
            self.client.conversations_replies(channel=channel, ts=thread, oldest=since)
            if thread
            else self.client.conversations_history(channel=channel, oldest=since)
        )
        for message in found.get("messages") or ():
            if any(block.get("block_id") == mark for block in message.get("blocks") or ()):
                return str(message["ts"])
        return None


def _marked(message: Message, mark: str) -> Message:
    """The message with the mark as its first block's id, to be looked for later: Slack has no idempotent post."""
    return Message(message.text, [*({**first, "block_id": mark} for first in message.blocks[:1]), *message.blocks[1:]])


def _simpler(message: Message, code: str | None) -> list[Message]:
    if code and message.blocks:
        return [Message(message.text, [])]
    if code == "msg_too_long" and len(message.text) > _SHORTEST:
        return [Message(text, []) for text in split_markdown(message.text, len(message.text) * 2 // 3)]
    return []


@dataclass(frozen=True)
class SlackTrace:
    """The trace's message, as `LiveTrace` wants it."""

    client: AsyncWebClient
    question: Question

    async def post(self, trace: Trace) -> str:
        channel, thread = self.question.place.channel, thread_of(self.question)
        message = trace_message(self.question, trace)
        try:
            return await post(self.client, channel, thread, message)
        except SlackApiError as error:
            if not refusal(error):
                raise
        return await post(self.client, channel, thread, Message(message.text, []))

    async def remove(self, message_id: str) -> bool:
        try:
            await self.client.chat_delete(channel=self.question.place.channel, ts=message_id)
        except SlackApiError as error:
            return refusal(error) == "message_not_found"
        return True

    async def show_status(self, is_working: bool) -> bool:
        """Sets the status that an agent's conversation shows with a stop button, and says whether Slack took it."""
        setting = self.client.agents_sessions_setStatus(
            channel_id=self.question.place.channel,
            thread_ts=thread_of(self.question),
            status="processing" if is_working else "active",
        )
        return bool(await optional(setting))

    async def edit(self, message_id: str, trace: Trace) -> None:
        full = trace_message(self.question, trace)
        headline = mrkdwn(unlinked(trace.headline))
        for message in full, Message(headline, full.blocks), Message(full.text, []), Message(headline, []):
            try:
                await self.client.chat_update(
                    channel=self.question.place.channel, ts=message_id, text=message.text, blocks=message.blocks
                )
            except SlackApiError as error:
                if not (code := refusal(error)):
                    raise
                if code not in ("msg_too_long", "msg_blocks_too_long", "invalid_blocks"):
                    break
            else:
                return
        if not trace.is_running:
            await self.post(trace)
