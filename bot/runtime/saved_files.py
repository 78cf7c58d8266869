"""Finishes the spreadsheets that a cell saved, before the model hears of them, so that it can tell what went out."""

from collections.abc import Sequence
from dataclasses import replace

from bot.channel.channel import Channel
from bot.finishing.endings import CHECKED
from bot.messages import Cell
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.services import Services
from bot.sandbox.outgoing import finish_spreadsheet
from bot.sandbox.sandbox import Run


async def with_finished_files(run: Run, cells: Sequence[Cell], services: Services, channel: Channel) -> Run:
    """The run with its saved files made fit to send. `cells` are the thread's, up to the one that made the run."""
    if not any(name.lower().endswith(CHECKED) for name, _ in run.files):
        return run
    door = channel.tables
    ids = {one for cell in cells for one in cell.table_ids}
    tables = list({path for one in ids for path in await door.for_sandbox(one)})
    opened = dict.fromkeys(one for cell in reversed(cells) for one in cell.files.values())
    uploads = [await door.original_for_sandbox(one) for one in opened]
    files, notices = [], list(run.notices)
    for name, data in run.files:
        if not name.lower().endswith(CHECKED):
            files.append((name, data))
        elif done := await finish_spreadsheet(data, services.sandboxes.server, services.settings, tables, uploads):
            files.append((name, done[0]))
            notices += [replace(notice, parts=["/".join([name, *notice.parts])]) for notice in done[1]]
        else:
            notices.append(Notice(NoticeKind.FILE_UNCHECKED, [name]))
    return replace(run, files=tuple(files), notices=tuple(notices))
