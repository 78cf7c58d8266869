"""Has tables merged in a jail of its own, with the memory of a cell."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from pydantic import NonNegativeInt

from bot.blob import Blob
from bot.errors import TooLarge
from bot.record import Record
from bot.sandbox.processes import ForkServer, ProcessEnded
from bot.settings import Settings
from bot.tables.table import Reading


class Merged(Record):
    """The fields after `parts` are described at `bot.tables.merging.Report`."""

    reading: Reading
    parts: tuple[NonNegativeInt | tuple[NonNegativeInt, NonNegativeInt], ...]
    """For each file, its place among the first source's if it is kept, or else where it was written."""
    kept: tuple[int, ...]
    replaced_files: tuple[str, ...]
    added: int
    changed: int
    repeated: int
    shared: int
    keys: tuple[str, ...]
    has_twins: bool
    respelt: dict[str, int]
    renumbered: tuple[str, ...]
    as_text: tuple[str, ...]
    gap: tuple[str, ...]

    def after(self, earlier: "Merged") -> "Merged":
        """This batch's counts, with all that an earlier batch found to warn of."""
        found = {
            "has_twins": earlier.has_twins or self.has_twins,
            "respelt": earlier.respelt | self.respelt,
            "renumbered": earlier.renumbered + self.renumbered,
            "as_text": tuple(dict.fromkeys(earlier.as_text + self.as_text)),
        }
        return self.model_copy(update=found)


async def merge(
    sources: Sequence[tuple[Sequence[Path], str]],
    key: Sequence[str],
    file_column: str,
    server: ForkServer,
    settings: Settings,
    *,
    is_link: bool = False,
) -> tuple[Merged, list[Path | Blob]]:
    """Each source is a stored table's files and its label. Gives the result's files, old and new. Raises TooLarge."""
    request = {
        "do": "collect",
        "sources": [(len(paths), label) for paths, label in sources],
        "key": key,
        "is_link": is_link,
        "file_column": file_column,
        "memory_mb": settings.cell_memory_mb,
        "processors": os.cpu_count() or 1,
        "head_rows": max(5, settings.preview_rows),
    }
    target, process = Blob.empty(settings.open_home()), await server.fork(settings.cell_memory_mb)
    try:
        with ExitStack() as opened:
            handed = [opened.enter_context(path.open("rb")).fileno() for paths, _ in sources for path in paths]
            async with asyncio.timeout(settings.read_seconds):
                text, _ = await process.call(request, [target.file.fileno(), *handed])
    except (TimeoutError, ProcessEnded):
        limits = "THREADSHEET_CELL_MEMORY_MB and THREADSHEET_READ_SECONDS"
        raise TooLarge(f"I couldn't put these files together within {limits}.") from None
    finally:
        process.kill()
    # The jail can write to the file until its process is gone.
    await asyncio.shield(process.ended)
    merged = Merged.model_validate_json(text)
    kept, home = sources[0][0], settings.open_home()
    return merged, [kept[one] if isinstance(one, int) else await _ready(target, one, home) for one in merged.parts]


async def _ready(target: Blob, span: tuple[int, int], folder: Path) -> Blob:
    """A part as a file of its own. Storing it needs its digest and a wait for the disk, which here go on together."""
    if (part := target.part(*span)) is not target:
        await asyncio.to_thread((part := Blob.empty(folder)).file.writelines, target.part(*span))
    await asyncio.gather(asyncio.to_thread(lambda: part.digest), asyncio.to_thread(part.sync))
    return part
