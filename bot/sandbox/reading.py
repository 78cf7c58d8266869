"""Has an upload parsed in a jail of its own, under the limits of a cell."""

import asyncio
import fcntl
import mmap
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import BinaryIO

from pydantic import ValidationError

from bot.errors import UnreadableFile
from bot.record import Record
from bot.sandbox.processes import ForkServer, ProcessEnded
from bot.settings import Settings
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.table import Reading


class ProseFile(UnreadableFile):
    """The file is text to be read, such as a manual, and holds no table."""


class PictureFile(UnreadableFile):
    """The file is a screenshot or a scan. `pages` are PNGs, made in the jail, for the vision model."""

    def __init__(self, name: str, pages: Sequence[bytes]) -> None:
        super().__init__(name, "it is a picture or a scan, which I read only as an upload in a chat.")
        self.pages = pages


@dataclass(frozen=True)
class Parsed:
    reading: Reading
    arrow: memoryview


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file."""

    head_rows: int
    said: Choices = NO_CHOICES
    remembered: Mapping[str, Choices] = field(default_factory=dict)
    cells_of: str | None = None
    """Asks for this sheet's cells as they stand, instead of the file's tables. "" is for a file with no sheets."""


class _Reply(Record):
    readings: tuple[Reading, ...] = ()
    ends: tuple[int, ...] = ()
    refusal: str | None = None
    is_prose: bool = False
    picture_ends: tuple[int, ...] = ()
    out_of_memory: bool = False


async def parse_upload(
    name: str, data: bytes, options: ReadOptions, *, server: ForkServer, settings: Settings
) -> list[Parsed]:
    process = await server.fork(settings.cell_memory_mb)
    try:
        with _memory_file() as source, _memory_file() as target:
            await asyncio.to_thread(source.write, data)
            source.seek(0)
            async with asyncio.timeout(settings.cell_seconds):
                request = {"do": "parse", "processors": os.cpu_count() or 1, **asdict(options)}
                request["most_pictures"] = settings.max_scanned_pages if settings.vision_model else 0
                reply = _Reply.model_validate_json((await process.call(request, [source.fileno(), target.fileno()]))[0])
            if reply.out_of_memory:
                limit = f"{settings.cell_memory_mb:,} MB of memory (THREADSHEET_CELL_MEMORY_MB)"
                raise UnreadableFile(name, f"reading it takes more than {limit}.")
            if reply.refusal:
                raise (ProseFile if reply.is_prose else UnreadableFile)(name, reply.refusal)
            arrow = await asyncio.to_thread(_sealed, target)
    except TimeoutError:
        limit = f"{settings.cell_seconds:g} seconds (THREADSHEET_CELL_SECONDS)"
        raise UnreadableFile(name, f"reading it takes more than {limit}.") from None
    except (ProcessEnded, ValidationError) as error:
        if isinstance(error, ProcessEnded) and error.is_not_its_fault:
            cause = "the sandbox was lost, or the bot's temporary folder is full. The file is not at fault"
            raise UnreadableFile(name, f"{cause}: send it again.") from None
        raise UnreadableFile(name, "it is damaged, or too large to read within THREADSHEET_CELL_MEMORY_MB.") from None
    finally:
        process.kill()
    if ends := reply.picture_ends[: settings.max_scanned_pages]:
        raise PictureFile(name, [bytes(arrow[start:end]) for start, end in pairwise((0, *ends))])
    spans = zip(reply.readings, (0, *reply.ends), reply.ends, strict=False)
    return [Parsed(reading, arrow[start:end]) for reading, start, end in spans]


def _memory_file() -> BinaryIO:
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("table", os.MFD_ALLOW_SEALING | os.MFD_CLOEXEC), "w+b")
    return tempfile.TemporaryFile()


def _sealed(file: BinaryIO) -> memoryview:
    """The file's bytes, which the jail can no longer change or take away."""
    if hasattr(fcntl, "F_ADD_SEALS"):
        fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW)
    return memoryview(mmap.mmap(file.fileno(), 0, flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ))
