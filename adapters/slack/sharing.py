"""Shares charts and files in a thread."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack.escaping import literal
from adapters.slack.failures import optional
from bot.faces import ReadFile
from bot.messages import Chart, File
from bot.text.shortening import clip

_MAX_ALT = 1000
_PAUSES = 0, 1, 2
"""Slack scans a file before it shows the share."""


async def share(
    client: AsyncWebClient,
    session: aiohttp.ClientSession,
    files: Sequence[File],
    read: ReadFile,
    note_file: Callable[[str], Awaitable[None]],
    *,
    channel: str,
    thread: str,
) -> None:
    """Shares them as one message, after giving `note_file` an id for `is_shared`."""

    async def upload(file: File) -> dict[str, str | None]:
        # Slack takes no empty file.
        data, name = await read(file) or b"\n", literal(file.name)
        alt = clip(literal(file.alt), _MAX_ALT) if isinstance(file, Chart) else None
        slot = await client.files_getUploadURLExternal(filename=name, length=len(data), alt_txt=alt or None)
        async with session.post(slot["upload_url"], data=data, proxy=client.proxy, raise_for_status=True):
            return {"id": slot["file_id"], "title": name}

    # The SDK's `files_upload_v2` would send the files one after another.
    uploads = [asyncio.create_task(upload(file)) for file in files]
    try:
        uploaded = await asyncio.gather(*uploads)
    finally:
        for task in uploads:
            task.cancel()
    await note_file(str(uploaded[0]["id"]))
    await client.files_completeUploadExternal(files=uploaded, channel_id=channel, thread_ts=thread or None)


async def is_shared(client: AsyncWebClient, file_id: str) -> bool:
    """Whether a share arrived although its reply was lost, or its worker died. In doubt it did not."""
    for seconds in _PAUSES:
        await asyncio.sleep(seconds)
        if (await optional(client.files_info(file=file_id))).get("file", {}).get("shares"):
            return True
    return False
