"""Answers one question in its Slack thread."""

import asyncio
from collections.abc import Sequence
from functools import partial

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from adapters.progress import LiveTrace, Pace
from adapters.slack.direct import thread_of
from adapters.slack.directory import Directory
from adapters.slack.discussion import read_discussion
from adapters.slack.downloads import Downloads
from adapters.slack.escaping import mrkdwn
from adapters.slack.failures import FAILURES, cause, optional, refusal
from adapters.slack.layout import answer_messages, note_message
from adapters.slack.posting import Poster, SlackTrace
from adapters.slack.sharing import is_shared, share
from bot.blob import Blob
from bot.errors import Undeliverable
from bot.faces import THREAD_RECEIPT, ReadFile, Receipts
from bot.messages import Answer, Attachment, File, Question, Remark

_SHARED, _FAILED_ONCE = "shared", "failed once"
"""Any other receipt of a share is the id of a file that may have arrived."""
_QUICK_TO_PARSE = 1000
"""Characters of Markdown. More could hold up the event loop."""


class SlackReplies:
    def __init__(
        self,
        client: AsyncWebClient,
        session: aiohttp.ClientSession,
        pace: Pace,
        question: Question,
        receipts: Receipts,
        directory: Directory,
        *,
        bot_user: str,
        is_agent: bool,
    ) -> None:
        self._bot_user = bot_user
        self._client = client
        self._session = session
        self._question = question
        self._receipts = receipts
        self._downloads = Downloads(client, session)
        self._poster = Poster(client, question, receipts)
        trace = SlackTrace(client, question)
        status = trace.show_status if is_agent and question.is_direct else None
        is_watched = not (question.is_scheduled or question.is_private)
        self._trace = LiveTrace(trace, receipts, pace, is_watched=is_watched, status=status)
        self.show_progress, self.show_step = self._trace.show_progress, self._trace.show_step
        self.close, self.channels_of = self._trace.close, directory.channels_of

    async def look_up(self, attachment: Attachment) -> Attachment:
        return await self._downloads.look_up(attachment)

    async def discussion(self, joining: Sequence[Question]) -> list[Remark] | None:
        return await read_discussion(self._client, self._question, self._bot_user)

    async def name_of(self, person: str) -> str:
        user = (await optional(self._client.users_info(user=person))).get("user") or {}
        return str((user.get("profile") or {}).get("display_name") or user.get("real_name") or "")

    def link_to(self, question: Question) -> str:
        return f"https://slack.com/archives/{question.place.channel}/p{question.place.thread.replace('.', '')}"

    async def download(self, attachment: Attachment, target: Blob, max_bytes: int) -> None:
        await self._downloads.download(attachment, target, max_bytes)

    async def deliver(self, answer: Answer, read: ReadFile) -> None:
        has_trace = await self._trace.stop()
        try:
            thread = await self._post_answer(answer, with_trace=not has_trace)
            # A share shows late, so it follows the text. Charts go apart, since a workspace may allow only images.
            await self._share("charts", answer.charts, read, thread)
            await self._share("files", answer.files, read, thread)
        except SlackApiError as error:
            if not (code := refusal(error)):
                raise
            await self._trace.finish(answer)
            raise await self._give_up(code) from None
        await self._trace.finish(answer)

    async def _post_answer(self, answer: Answer, *, with_trace: bool) -> str:
        """Posts the answer, and returns its thread. A scheduled answer starts one with its first message."""
        thread = "" if self._question.is_scheduled else thread_of(self._question)
        lay_out = partial(answer_messages, self._question, answer, with_trace=with_trace)
        messages = await asyncio.to_thread(lay_out) if len(answer.text) > _QUICK_TO_PARSE else lay_out()
        for number, message in enumerate(messages):
            ts = await self._poster.post_once(f"answer-{number}", message, thread or None)
            if not thread:
                await self._receipts.put(THREAD_RECEIPT, thread := ts)
        return thread

    async def _share(self, part: str, files: Sequence[File], read: ReadFile, thread: str) -> None:
        if not files or (known := await self._receipts.get(part)) == _SHARED:
            return
        try:
            if known in (None, _FAILED_ONCE) or not await is_shared(self._client, str(known)):
                channel, note_file = self._question.place.channel, partial(self._receipts.put, part)
                await share(self._client, self._session, files, read, note_file, channel=channel, thread=thread)
        except FAILURES as error:
            code = refusal(error)
            if not code and not known:
                await self._receipts.put(part, await self._receipts.get(part) or _FAILED_ONCE)
                raise
            why = cause(code, "files:write") if code else "the upload to Slack failed twice. Ask again."
            note = note_message(f"I couldn't attach {', '.join(file.name for file in files)}: {why}")
            await self._poster.post_once(f"{part}-note", note, thread or None)
        await self._receipts.put(part, _SHARED)

    async def _give_up(self, code: str) -> Undeliverable:
        """The error for a refused answer. The asker hears why in a direct message, but not the answer itself."""
        reason = f"I couldn't answer your question in Slack: {cause(code, 'chat:write')}"
        if self._question.is_scheduled:
            why = cause(code, "chat:write").replace(", then ask again", "")
            return Undeliverable(why[0].upper() + why[1:], is_closed=code == "is_archived")
        await self.tell_asker(reason)
        return Undeliverable(reason)

    async def tell_asker(self, text: str) -> None:
        await optional(self._client.chat_postMessage(channel=self._question.author.id, text=mrkdwn(text)))
