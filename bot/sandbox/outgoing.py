"""Has outgoing files finished in a clean jail: spreadsheets made safe and computed, and reports and decks laid out."""

import asyncio
import errno
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from bot.blob import Blob
from bot.errors import DiskFault
from bot.notices.notice import Notice
from bot.record import Record
from bot.sandbox.processes import ForkServer, ProcessEnded
from bot.sandbox.wire import MAX_DESCRIPTORS
from bot.settings import Settings

LEAST_FREE = 20 * 2**20
"""With less than this in the temporary folder, a job that dies has most likely filled it."""


class _Reply(Record):
    notices: tuple[Notice, ...] = ()


async def finish_spreadsheet(
    data: bytes, server: ForkServer, settings: Settings, tables: Sequence[Path] = (), uploads: Sequence[Path] = ()
) -> tuple[bytes, tuple[Notice, ...]] | None:
    """The file as it may go out and what was changed in it, or None if it could not be checked.

    `tables` and `uploads` are what the code could have copied text or sheets from.
    """
    async with _as_file(data, server) as path:
        # An upload that is too large to graft within a cell's limits still comes back, with what it lost named.
        for grafts in (True, False) if uploads else (False,):
            request = {"do": "finish", "tables": len(tables), "grafts": grafts}
            if done := await _in_clean_jail(request, [path, *tables, *uploads], server, settings):
                break
        return done


async def lay_out(
    form: str, document: str, pictures: Sequence[Path], theme: bytes | None, server: ForkServer, settings: Settings
) -> bytes | None:
    """The `report` or the `slides` of a document that is given as JSON, or None if it passes a cell's limits."""
    async with _as_file(theme or b"", server) as path:
        request = {"do": form, "document": document, "has_theme": bool(theme)}
        done = await _in_clean_jail(request, [*pictures, path], server, settings)
    return done[0] if done else None


async def theme_of(presentation: Blob, server: ForkServer, settings: Settings) -> bytes | None:
    """The presentation without its slides, or None if it cannot be a theme."""
    async with _as_file(presentation, server) as path:
        done = await _in_clean_jail({"do": "theme"}, [path], server, settings)
    return done[0] if done else None


@asynccontextmanager
async def _as_file(data: bytes | Blob, server: ForkServer) -> AsyncIterator[Path]:
    with tempfile.NamedTemporaryFile(dir=await server.scratch()) as file:
        await asyncio.to_thread(file.writelines, [data] if isinstance(data, bytes) else data)
        file.flush()
        yield Path(file.name)


async def _in_clean_jail(
    request: Mapping[str, object], paths: Sequence[Path], server: ForkServer, settings: Settings
) -> tuple[bytes, tuple[Notice, ...]] | None:
    if len(paths) > MAX_DESCRIPTORS:
        return None
    process = await server.fork(settings.cell_memory_mb)
    try:
        with ExitStack() as opened:
            descriptors = [opened.enter_context(path.open("rb")).fileno() for path in paths]
            async with asyncio.timeout(settings.cell_seconds):
                reply, data = await process.call(request, descriptors)
        return data, _Reply.model_validate_json(reply).notices
    except TimeoutError:
        return None
    except ProcessEnded:
        if shutil.disk_usage(await server.scratch()).free < LEAST_FREE:
            raise DiskFault(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))) from None
        return None
    finally:
        process.kill()
