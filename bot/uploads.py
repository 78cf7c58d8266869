"""Turns a question's attachments into the channel's tables."""

from collections.abc import Collection

from bot.context import Turn
from bot.errors import ThreadsheetError, UnreadableFile
from bot.messages import Attachment
from bot.sandbox.uploads import parse_upload
from bot.settings import Settings
from bot.tables.names import variable_names
from bot.tables.table import Table

HEAD_ROWS = 5


async def read_uploads(turn: Turn) -> list[Table]:
    """An unreadable file becomes a notice, unless all are: then an older table must not answer in their place."""
    tables: list[Table] = []
    refusals = []
    for attachment in turn.question.files:
        try:
            turn.replies.show_progress(f"Reading {attachment.name}")
            data = await _download(attachment, turn)
            tables += await add_file(turn, attachment, data, taken={table.name for table in tables})
        except UnreadableFile as refusal:
            refusals.append(str(refusal))
    if refusals and not tables:
        raise ThreadsheetError("\n\n".join(refusals))
    turn.notices += refusals
    return tables


async def add_file(turn: Turn, attachment: Attachment, data: bytes, taken: Collection[str] = ()) -> list[Table]:
    """Reads the bytes in a jail and stores their tables in the channel, under names that are not `taken`."""
    settings, channel = turn.settings, turn.channel
    parsed = await parse_upload(
        attachment.name,
        data,
        head_rows=max(HEAD_ROWS, settings.preview_rows),
        server=turn.services.sandboxes.server,
        settings=settings,
    )
    original = await channel.files.put(data)
    # A turn that is taken again, after a crash, finds the tables that it stored the first time.
    stored = {table.position: table for table in await channel.tables() if table.upload_id == attachment.id}
    names = variable_names(attachment.name, [sheet.reading.sheet for sheet in parsed], taken)
    tables = []
    for position, (name, sheet) in enumerate(zip(names, parsed, strict=True)):
        table = Table(
            **dict(sheet.reading),
            name=name,
            file_name=attachment.name,
            position=position,
            original=original,
            arrow=await channel.files.put(sheet.arrow),
            upload_id=attachment.id,
            post_id=turn.question.id,
            author=turn.question.author.id,
            uploaded_at=turn.question.asked_at,
            uploaded_on=turn.today,
        )
        tables.append(stored.get(position) or await channel.add_table(table))
    return tables


async def _download(attachment: Attachment, turn: Turn) -> bytes:
    check_size(attachment.name, attachment.size or 0, turn.settings)
    data = await turn.replies.download(attachment, turn.settings.max_upload_bytes)
    check_size(attachment.name, len(data), turn.settings)
    return data


def check_size(name: str, size: int, settings: Settings) -> None:
    if size > settings.max_upload_bytes:
        limit = f"{settings.max_upload_mb:g} MB (THREADSHEET_MAX_UPLOAD_MB)"
        raise UnreadableFile(name, f"it is larger than the limit of {limit}. Upload a part of it.")
