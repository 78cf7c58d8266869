"""Answers one question in its Slack thread."""

import html
from collections.abc import Mapping
from typing import Any

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from adapters.download import download
from adapters.trace import footnotes, trace_lines
from bot.messages import Answer, Attachment, Chart, Question, ReadFile, Receipts, Step
from bot.text import clip


class SlackReplies:
    def __init__(
        self, client: AsyncWebClient, session: aiohttp.ClientSession, question: Question, receipts: Receipts
    ) -> None:
        self._client = client
        self._session = session
        self._place = question.place
        self._receipts = receipts

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        return await download(self._session, attachment.name, attachment.url, self._headers_for, max_bytes)

    def show_progress(self, text: str) -> None:
        """The trace is posted with the answer."""

    def show_step(self, step: Step) -> None:
        """The trace is posted with the answer."""

    async def deliver(self, answer: Answer, read: ReadFile) -> None:
        if not await self._receipts.get("answer"):
            posted = await self._client.chat_postMessage(
                channel=self._place.channel,
                thread_ts=self._place.thread,
                text=clip(html.escape(answer.text, quote=False), 3000),
                blocks=_blocks(answer),
                unfurl_links=False,
                unfurl_media=False,
            )
            await self._receipts.put("answer", posted["ts"])
        uploads = [
            {"file": await read(file), "filename": file.name, "alt_txt": file.alt if isinstance(file, Chart) else None}
            for file in (*answer.charts, *answer.files)
        ]
        if uploads:
            await self._client.files_upload_v2(
                channel=self._place.channel, thread_ts=self._place.thread, file_uploads=uploads
            )

    async def close(self) -> None:
        """Nothing runs in the background."""

    def _headers_for(self, url: URL) -> Mapping[str, str] | None:
        is_slack = url.scheme == "https" and f".{url.host}".endswith(".slack.com")
        if is_slack or (url.absolute and url.origin() == URL(self._client.base_url).origin()):
            return {"Authorization": f"Bearer {self._client.token}"}
        return None


def _blocks(answer: Answer) -> list[dict[str, Any]]:
    quiet = ["\n".join(lines) for lines in (footnotes(answer), trace_lines(answer)) if lines]
    return [
        {"type": "markdown", "text": clip(html.escape(answer.text, quote=False), 12_000)},
        *({"type": "context", "elements": [{"type": "plain_text", "text": clip(text, 3000)}]} for text in quiet),
    ]
