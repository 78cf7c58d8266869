"""Turns a question's attachments, and the tables pasted into it, into the channel's tables."""

import asyncio
from collections.abc import Collection, Sequence
from typing import Any, Protocol, runtime_checkable

from bot.channel.standing_choices import remember_choices, standing_choices
from bot.errors import ThreadsheetError, UnreadableFile
from bot.messages import Attachment
from bot.runtime.turn_state import Turn
from bot.sandbox.reading import Order, Parsed, parse_upload
from bot.settings import Settings
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.names import variable_names
from bot.tables.overrules import find_overrule
from bot.tables.pasted import split_pasted
from bot.tables.table import CELLS_POSITION, Table

HEAD_ROWS = 5


@runtime_checkable
class LooksUpFiles(Protocol):
    """Replies on a platform whose events may carry only a file's id."""

    async def look_up(self, attachment: Attachment) -> Attachment:
        """The attachment with its name and size. Raises UnreadableFile."""


async def read_uploads(turn: Turn) -> list[Table]:
    """An unreadable file becomes a notice, unless all are: then an older table must not answer in their place.

    Pasted tables, and words about how to read the files, are taken out of the turn's question.
    """
    text, blocks = split_pasted(turn.question.text)
    pasted = {Attachment(id=f"{turn.question.id}/{n}", name="pasted.csv"): block for n, block in enumerate(blocks)}
    if not turn.question.files and not pasted:
        return []
    overrule = find_overrule(text)
    turn.question = turn.question.model_copy(update={"text": overrule.rest if overrule else text})
    tables: list[Table] = []
    refusals = []
    for attachment in (*turn.question.files, *pasted):
        try:
            if not attachment.name and isinstance(turn.replies, LooksUpFiles):
                attachment = await turn.replies.look_up(attachment)
            turn.replies.show_progress(f"Reading {attachment.name}")
            data = (
                pasted[attachment].encode(errors="replace")
                if attachment in pasted
                else await _download(attachment, turn)
            )
            taken = {table.name for table in tables}
            tables += await add_file(turn, attachment, data, taken, said=overrule.choices if overrule else NO_CHOICES)
        except UnreadableFile as refusal:
            refusals.append(str(refusal))
    if refusals and not tables:
        raise ThreadsheetError("\n\n".join(refusals))
    turn.notices += refusals
    if overrule:
        await remember_choices(turn.channel, tables, turn.question.author.id)
    return tables


async def add_file(
    turn: Turn,
    attachment: Attachment,
    data: bytes,
    taken: Collection[str] = (),
    derived_from: tuple[str, ...] = (),
    said: Choices = NO_CHOICES,
) -> list[Table]:
    """Reads the bytes in a jail and stores their tables in the channel, under names that are not `taken`."""
    channel = turn.channel
    storing = asyncio.create_task(channel.files.put(data))
    try:
        remembered = {key: kept.choices for key, kept in (await standing_choices(channel).all()).items()}
        parsed = await _parse(turn, attachment.name, data, said=said, remembered=remembered)
    except UnreadableFile:
        await channel.discard_files(await storing)
        raise
    finally:
        await asyncio.wait([storing])
    origin = {
        "file_name": attachment.name,
        "original": storing.result(),
        "upload_id": attachment.id,
        "post_id": turn.question.id,
        "author": turn.question.author.id,
        "uploaded_at": turn.question.asked_at,
        "uploaded_on": turn.today,
        "derived_from": derived_from,
    }
    names = variable_names(attachment.name, [sheet.reading.sheet for sheet in parsed], taken)
    return await _store(turn, parsed, names, origin)


async def read_again(turn: Turn, table: Table, said: Choices) -> list[Table]:
    """New versions of the tables of this one's file, read from its original bytes. They keep their names."""
    earlier = {other.name: other for other in await turn.channel.tables() if other.upload_id == table.upload_id}
    earlier = {name: other for name, other in earlier.items() if not other.is_grid}
    header_rows = {sheet: rows for other in earlier.values() for sheet, rows in other.choices.header_rows.items()}
    said = Choices(header_rows=header_rows).then(table.choices).then(said)
    parsed = await _parse(turn, table.file_name, await turn.channel.files.get(table.original), said=said)
    names = variable_names(table.file_name, [sheet.reading.sheet for sheet in parsed], earlier)
    for place, sheet in enumerate(parsed):
        if name := next((name for name, other in earlier.items() if other.sheet == sheet.reading.sheet), None):
            names[place] = earlier.pop(name).name
    return await _store(turn, parsed, names, dict(table))


async def add_grid(turn: Turn, table: Table) -> Table:
    """Stores the whole sheet that the table was read from, as text and with no rule applied."""
    data = await turn.channel.files.get(table.original)
    parsed = await _parse(turn, table.file_name, data, said=table.choices, cells_of=table.sheet or "")
    [cells] = await _store(turn, parsed, [table.grid_name], dict(table), CELLS_POSITION)
    return cells


def check_size(name: str, size: int, settings: Settings) -> None:
    if size > settings.max_upload_bytes:
        limit = f"{settings.max_upload_mb:g} MB (THREADSHEET_MAX_UPLOAD_MB)"
        raise UnreadableFile(name, f"it is larger than the limit of {limit}. Upload a part of it.")


async def _download(attachment: Attachment, turn: Turn) -> bytes:
    check_size(attachment.name, attachment.size or 0, turn.settings)
    data = await turn.replies.download(attachment, turn.settings.max_upload_bytes)
    check_size(attachment.name, len(data), turn.settings)
    return data


async def _parse(turn: Turn, name: str, data: bytes, **how: Any) -> list[Parsed]:
    order = Order(max(HEAD_ROWS, turn.settings.preview_rows), **how)
    return await parse_upload(name, data, order, server=turn.services.sandboxes.server, settings=turn.settings)


async def _store(
    turn: Turn, parsed: Sequence[Parsed], names: Sequence[str], origin: dict[str, Any], first_position: int = 0
) -> list[Table]:
    channel = turn.channel
    stored = {table.name: table for table in await channel.tables() if table.upload_id == origin["upload_id"]}
    tables = []
    for position, (name, sheet) in enumerate(zip(names, parsed, strict=True), first_position):
        own = {"name": name, "position": position, "arrow": await channel.files.put(sheet.arrow)}
        table = Table(**origin | dict(sheet.reading) | own)
        # A turn that is taken again, after a crash, finds the tables that it stored the first time.
        same = stored.get(name)
        is_stored = same and (same.arrow, same.choices) == (table.arrow, table.choices)
        tables.append(same if same and is_stored else await channel.add_table(table))
    return tables
