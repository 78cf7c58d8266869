"""Has the formulas in an outgoing spreadsheet neutralised."""

import asyncio
from pathlib import Path

from bot.sandbox.processes import ForkServer, ProcessEnded
from bot.settings import Settings

SPREADSHEETS = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xltx", ".xls", ".ods", ".slk", ".dif")


async def without_formulas(path: Path, server: ForkServer, settings: Settings) -> bytes | None:
    """The file with its formulas made text, or None if it could not be checked."""
    process = await server.fork(settings.cell_memory_mb)
    try:
        with await asyncio.to_thread(path.open, "rb") as source:
            async with asyncio.timeout(settings.cell_seconds):
                return (await process.call({"do": "neutralise"}, [source.fileno()]))[1]
    except (TimeoutError, ProcessEnded):
        return None
    finally:
        process.kill()
