"""Answers one question in its Discord thread."""

import io
from collections.abc import Mapping

import aiohttp
import discord
from discord.http import Route
from yarl import URL

from adapters.download import download
from adapters.trace import footnotes, trace_lines
from bot.messages import Answer, Attachment, Chart, Question, ReadFile, Receipts, Step
from bot.text import clip

_THREAD_EXISTS = 160004
_LIMIT = 2000


class DiscordReplies:
    def __init__(
        self, client: discord.Client, session: aiohttp.ClientSession, question: Question, receipts: Receipts
    ) -> None:
        self._client = client
        self._session = session
        self._question = question
        self._receipts = receipts

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        return await download(self._session, attachment.name, attachment.url, _headers_for, max_bytes)

    def show_progress(self, text: str) -> None:
        """The trace is posted with the answer."""

    def show_step(self, step: Step) -> None:
        """The trace is posted with the answer."""

    async def deliver(self, answer: Answer, read: ReadFile) -> None:
        thread = await self._thread()
        quiet = [f"-# {discord.utils.escape_markdown(line)}" for line in (*footnotes(answer), *trace_lines(answer))]
        text = "\n".join([answer.text, *quiet])
        for start in range(0, len(text), _LIMIT):
            if await self._receipts.get(part := f"answer-{start}"):
                continue
            files = [
                discord.File(io.BytesIO(await read(file)), file.name, description=_alt(file))
                for file in (*answer.charts, *answer.files)
                if start + _LIMIT >= len(text)
            ]
            posted = await thread.send(text[start : start + _LIMIT], files=files, suppress_embeds=True)
            await self._receipts.put(part, str(posted.id))

    async def close(self) -> None:
        """Nothing runs in the background."""

    async def _thread(self) -> discord.PartialMessageable:
        place = self._question.place
        if self._question.reply_to.get("start_thread"):
            name = clip(self._question.text or "Spreadsheet", 100)
            try:
                await self._client.http.start_thread_with_message(
                    place.channel, place.thread, name=name, auto_archive_duration=1440
                )
            except discord.HTTPException as error:
                if error.code != _THREAD_EXISTS:
                    raise
        return self._client.get_partial_messageable(int(place.thread))


def _alt(file: object) -> str | None:
    return clip(file.alt, 1024) if isinstance(file, Chart) else None


def _headers_for(url: URL) -> Mapping[str, str] | None:
    is_discord = url.scheme == "https" and f".{url.host}".endswith((".discordapp.com", ".discordapp.net"))
    return {} if is_discord or (url.absolute and url.origin() == URL(Route.BASE).origin()) else None
