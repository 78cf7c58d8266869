"""Has outgoing files finished in a clean jail: spreadsheets made safe and computed, and reports typeset."""

import asyncio
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from bot.notices.notice import Notice
from bot.record import Record
from bot.sandbox.processes import ForkServer, ProcessEnded
from bot.sandbox.wire import MAX_DESCRIPTORS
from bot.settings import Settings


class _Reply(Record):
    notices: tuple[Notice, ...] = ()


async def finish_spreadsheet(
    data: bytes, server: ForkServer, settings: Settings, tables: Sequence[Path] = (), uploads: Sequence[Path] = ()
) -> tuple[bytes, tuple[Notice, ...]] | None:
    """The file as it may go out and what was changed in it, or None if it could not be checked.

    `tables` and `uploads` are what the code could have copied text or sheets from.
    """
    with tempfile.NamedTemporaryFile(dir=await server.scratch()) as file:
        await asyncio.to_thread((path := Path(file.name)).write_bytes, data)
        return await _in_clean_jail(
            {"do": "finish", "tables": len(tables)}, [path, *tables, *uploads], server, settings
        )


async def typeset(report: str, pictures: Sequence[Path], server: ForkServer, settings: Settings) -> bytes | None:
    """The PDF of a report that is given as JSON, or None if it is too much for a cell's limits."""
    done = await _in_clean_jail({"do": "typeset", "report": report}, pictures, server, settings)
    return done[0] if done else None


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
    except (TimeoutError, ProcessEnded):
        return None
    finally:
        process.kill()
