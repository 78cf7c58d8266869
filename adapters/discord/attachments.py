"""Downloads what people attach. Discord's links are signed, need no token, and expire after about a day."""

from collections.abc import Mapping

import aiohttp
import discord
from discord.http import Route
from yarl import URL

from adapters.discord.events import files_of
from adapters.discord.failures import CALL_ERRORS
from adapters.download import DownloadRefused, download
from bot.blob import Blob
from bot.errors import UnreadableFile
from bot.messages import Attachment, Question


async def download_attachment(
    client: discord.Client,
    session: aiohttp.ClientSession,
    question: Question,
    attachment: Attachment,
    target: Blob,
    limit: int,
) -> None:
    async def fetch(address: str) -> None:
        await download(session, attachment.name, address, _headers_for, target, limit, proxy=client.http.proxy)

    try:
        return await fetch(attachment.url)
    except DownloadRefused as refusal:
        if refusal.http_status not in (403, 404, 410):
            raise
    if address := await _fresh_link(client, question, attachment):
        return await fetch(address)
    raise UnreadableFile(attachment.name, "its link has expired, or it was deleted. Upload it again.")


async def _fresh_link(client: discord.Client, question: Question, attachment: Attachment) -> str | None:
    # The post that a thread was started from has the thread's id, and is in the channel.
    is_opening = attachment.post_id == question.place.thread and not question.reply_to.starts_thread
    where = question.place.channel if is_opening else question.reply_to.channel or question.place.channel
    try:
        post = await client.get_partial_messageable(int(where)).fetch_message(int(attachment.post_id or question.id))
    except CALL_ERRORS:
        return None
    return next((file.url for file in files_of(post) if str(file.id) == attachment.id), None)


def _headers_for(url: URL) -> Mapping[str, str] | None:
    is_discord = url.scheme == "https" and f".{url.host}".endswith((".discordapp.com", ".discordapp.net"))
    return {} if is_discord or (url.absolute and url.origin() == URL(Route.BASE).origin()) else None
