"""`export` sends the thread as a notebook, with its tables."""

import asyncio
from functools import partial

from bot.commands.command import Command
from bot.errors import Refused
from bot.messages import Answer, File
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text.shortening import counted


async def export_thread(turn: Turn, _: str) -> Answer:
    turns = [one for one in turn.thread.to_forward if one.answer.steps or (one.question.text and not one.is_command)]
    if not turns:
        raise Refused("There is nothing to export yet. Ask a question, then say `export` in its thread.")
    turn.replies.show_progress("Writing the notebook")
    files, steps = turn.channel.files, [step for past in turns for step in past.answer.steps if step.ok]
    used = {table_id for step in steps for table_id in step.tables} or set(turn.thread.kept.values())
    await load("bot.export.bundle")
    from bot.export.bundle import as_parquet, bundle

    door = turn.channel.tables
    stored = [table for table in await door.all() if table.id in used]
    reads_aside = any(step.cell and "set_aside" in step.cell.code for step in steps)

    async def packed(table: Table) -> bytes:
        return await door.read(
            table, partial(as_parquet, set_aside=await door.set_aside(table) if reads_aside else None)
        )

    tables = [(table, None if table.is_large else await packed(table)) for table in stored]
    opened = {table_id for step in steps if step.cell for table_id in step.cell.files.values()}
    uploads = {table.id: await door.original(table) for table in stored if table.id in opened and not table.is_large}
    digests = {chart.digest for step in steps for chart in step.charts}
    charts = {digest: await files.get(digest) for digest in digests if await files.has(digest)}
    written = await asyncio.to_thread(bundle, turns, tables, uploads, charts, turn.settings.timezone.key)

    text = f"Here is this thread as a Jupyter notebook, with {counted(len(turns), 'question')}."
    if tables:
        text += " To run it, save these files in one folder, and keep their names."
    too_large = [
        Notice(NoticeKind.TOO_LARGE_TO_SEND, [table.origin.file_name], [table.name])
        for table in stored
        if table.is_large
    ]
    return Answer(
        text=text,
        files=tuple([File(name=name, digest=await files.put(data)) for name, data in written.items()]),
        notices=(*too_large, *([Notice(NoticeKind.EXPORTED_TABLE_GONE)] if len(tables) < len(used) else [])),
    )


COMMANDS = [Command("export", "sends this thread as a Jupyter notebook, with its tables.", export_thread)]
