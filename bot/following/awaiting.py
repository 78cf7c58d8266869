"""Has a turn wait for a file that was posted before it, or else says that the file is missing from its tables."""

import asyncio
import re
from collections.abc import Callable, Collection
from functools import partial

from bot.channel.scope import Versions
from bot.channel.unread import UnreadFile, newer_than, unread_files
from bot.following.lineage import exports_of
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.runtime.waiting import only_waiting
from bot.tables.file_names import read_name, without_copy_marks
from bot.tables.table import Table

_LOOK_SECONDS = 0.1
_SHARE_FOR_WORK = 2 / 3
"""Of a turn's time, so much is left when it stops waiting."""
_KINDS = {"waiting": NoticeKind.NEWER_PENDING, "failed": NoticeKind.NEWER_FAILED, "stopped": NoticeKind.NEWER_STOPPED}


async def note_unread(turn: Turn) -> None:
    """Notes the files that the turn lacks. Its scope comes after that, so that a file is in the one or the other."""
    files = await unread_files(turn.channel)
    turn.unread[:] = [file for file in files if file.at <= turn.question.asked_at or file.state != "waiting"]


def _coming(turn: Turn) -> list[UnreadFile]:
    # A file of the same thread is not read before this turn has ended.
    return [file for file in turn.unread if file.state == "waiting" and file.thread != turn.question.place.thread]


async def await_files(turn: Turn, exports: Callable[[Versions], Collection[str]] | None = None) -> None:
    """Waits for the next issues of these exports, or else for any file. The turn notes what is still unread."""
    loop = asyncio.get_running_loop()
    until = turn.clock.deadline - turn.settings.turn_seconds * _SHARE_FOR_WORK

    async def awaited() -> list[UnreadFile]:
        await note_unread(turn)
        if not ((coming := _coming(turn)) and exports):
            return coming
        return _needed(turn, exports(stored := await turn.channel.tables.current()), coming, stored)

    if not (coming := await awaited()):
        return
    turn.replies.show_progress(f"Waiting for {coming[-1].name}")
    async with only_waiting():
        while loop.time() < until and await awaited():  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_SECONDS)


async def await_files_asked_about(turn: Turn) -> None:
    """A question is taken to be about the tables that it names, or else those whose columns it names, or else `df`."""

    def exports(stored: Versions) -> set[str]:
        tables, is_named = list(turn.scope.values()), partial(_is_named, turn)
        meant = (
            [one for one in tables if is_named(one.name) or (one.issue and is_named(one.issue.family))]
            or [one for one in tables if any(is_named(column.name) for column in one.columns)]
            or [one for name, one in turn.scope.items() if name == "df"]
        )
        # A thread stays with the versions that it has used or brought, and a visitor's moves on.
        own = {*(one.id for one in turn.uploads), *(() if turn.question.place.visitor else turn.thread.kept.values())}
        return exports_of((one for one in meant if one.id not in own), stored)

    if _coming(turn):
        await await_files(turn, exports if turn.scope else None)
        await turn.take_in([])


def _is_named(turn: Turn, name: str) -> bool:
    return bool(name) and _words(name) in _words(turn.question.text)


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])


def _needed(turn: Turn, exports: Collection[str], files: list[UnreadFile], stored: Versions) -> list[UnreadFile]:
    """The files that these exports lack, and those that the message names: an older issue, or an export's first."""

    def is_named(file: UnreadFile) -> bool:
        follows = {file.would_follow(issues) for issues in stored.by_export.values()}
        name = without_copy_marks(file.name) if False in follows else read_name(file.name, file.day).family
        return True not in follows and _is_named(turn, name)

    return [*newer_than(exports, files, stored), *(one for one in files if one.state == "waiting" and is_named(one))]


def unread_notice(file: UnreadFile) -> Notice:
    return Notice(_KINDS[file.state], [file.name])


async def unread_notices(turn: Turn, sources: Collection[Table]) -> list[Notice]:
    """A warning for the last file that is newer than these tables, unless the turn has told of a refusal already."""
    told = turn.refusals or any(notice.kind == NoticeKind.EARLIER_FILE_UNREAD for notice in turn.notices)
    files = [file for file in turn.unread if not (told and file.thread == turn.question.place.thread)]
    if not (files and sources):
        return []
    stored = await turn.channel.tables.current()
    return [unread_notice(file) for file in _needed(turn, exports_of(sources, stored), files, stored)[-1:]]
