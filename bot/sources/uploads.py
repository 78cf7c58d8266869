"""Turns a message's attachments, and the tables pasted into it, into the channel's tables."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from bot.channel.channel import Channel
from bot.channel.standing_choices import remember_choices
from bot.errors import ThreadsheetError, UnreadableFile
from bot.messages import Attachment, Question, Replies
from bot.runtime.services import Services
from bot.settings import Settings
from bot.sources.files import add_file
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.table import Table, Upload


@runtime_checkable
class LooksUpFiles(Protocol):
    """Replies on a platform whose events may carry only a file's id."""

    async def look_up(self, attachment: Attachment) -> Attachment:
        """The attachment with its name and size. Raises UnreadableFile."""


async def read_uploads(
    services: Services, channel: Channel, question: Question, replies: Replies, pasted: Sequence[str], said: Choices
) -> tuple[list[Table], list[str]]:
    """The new tables, and a notice for each file that could not be read.

    If none could, it raises: an older table must not answer in their place.
    """
    blocks = {Attachment(id=f"{question.id}/{n}", name="pasted.csv"): block for n, block in enumerate(pasted)}
    tables: list[Table] = []
    refusals = []
    for attachment in (*question.files, *blocks):
        try:
            if not attachment.name and isinstance(replies, LooksUpFiles):
                attachment = await replies.look_up(attachment)
            replies.show_progress(f"Reading {attachment.name}")
            if attachment in blocks:
                data = blocks[attachment].encode(errors="replace")
            else:
                data = await _download(attachment, replies, services.settings)
            origin = Upload(
                id=attachment.id,
                file_name=attachment.name,
                post_id=question.id,
                author=question.author.id,
                at=question.asked_at,
                day=services.settings.day_of(question.asked_at),
            )
            tables += await add_file(services, channel, origin, data, taken={one.name for one in tables}, said=said)
        except UnreadableFile as refusal:
            refusals.append(str(refusal))
    if refusals and not tables:
        raise ThreadsheetError("\n\n".join(refusals))
    if said != NO_CHOICES:
        await remember_choices(channel, tables, question.author.id)
    return tables, refusals


def check_size(name: str, size: int, settings: Settings) -> None:
    if size > settings.max_upload_bytes:
        limit = f"{settings.max_upload_mb:g} MB (THREADSHEET_MAX_UPLOAD_MB)"
        raise UnreadableFile(name, f"it is larger than the limit of {limit}. Upload a part of it.")


async def _download(attachment: Attachment, replies: Replies, settings: Settings) -> bytes:
    check_size(attachment.name, attachment.size or 0, settings)
    data = await replies.download(attachment, settings.max_upload_bytes)
    check_size(attachment.name, len(data), settings)
    return data
