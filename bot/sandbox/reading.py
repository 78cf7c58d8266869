"""Has an upload parsed in a jail of its own, with the memory of a cell."""

import asyncio
import itertools
import os
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import pairwise
from typing import IO, TYPE_CHECKING

from babel.core import get_global
from pydantic import ValidationError

from bot.blob import Blob
from bot.errors import UnreadableFile
from bot.record import Record
from bot.sandbox.processes import ForkServer, ProcessEnded
from bot.settings import Settings
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.table import Reading

if TYPE_CHECKING:
    import pyarrow as pa

_PROGRESS_SECONDS = 3
_LARGE_WORKBOOK = 10 * 2**20
_PACKED = (b"\x1f\x8b", b"PK", b"PAR1", b"%PDF")
_LEAST_MB, _TEXT_GROWTH, _PACKED_GROWTH = 64, 12, 60


class ProseFile(UnreadableFile):
    """The file is text to be read, such as a manual, and no table. `text` is cut just past the limit on guides."""

    def __init__(self, name: str, cause: str, text: str) -> None:
        super().__init__(name, cause)
        self.text = text


class PictureFile(UnreadableFile):
    """The file is a screenshot or a scan. `pages` are PNGs, made in the jail, for the vision model."""

    def __init__(self, name: str, pages: Sequence[bytes]) -> None:
        super().__init__(name, "it is a picture or a scan, which I read only as an upload in a chat.")
        self.pages = pages


class _NoRoom(UnreadableFile):
    """The reader ran out of memory, or died as it then may."""


@dataclass(frozen=True)
class Parsed:
    reading: Reading
    arrow: Blob
    """Parquet, if the table is a large one."""

    async def opened(self) -> "pa.Table":
        """The data of a table that is not large. A jail wrote it, so it is checked."""

        def read() -> "pa.Table":
            import pyarrow as pa

            (data := pa.ipc.open_file(pa.py_buffer(bytes(self.arrow))).read_all()).validate(full=True)
            return data

        return await asyncio.to_thread(read)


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
    prose: str = ""
    picture_ends: tuple[int, ...] = ()
    out_of_memory: bool = False


_Outcome = tuple[_Reply, list[Blob]]


async def parse_upload(
    name: str,
    data: Blob,
    options: ReadOptions,
    *,
    server: ForkServer,
    settings: Settings,
    show_progress: Callable[[str], None] = lambda _: None,
) -> list[Parsed]:
    target = Blob.empty(settings.open_home())
    with data.for_reading() as source, target.emptied_on_failure():
        waiting = partial(show_progress, f"Waiting for memory to read {name}")
        async with server.room.taken(_likely_memory_mb(source, settings), settings.reading_memory_mb, waiting):
            telling = asyncio.create_task(_tell_progress(name, source, show_progress))
            try:
                parse = partial(_parse, name, source, target, options, server, settings)
                reply, tables = await _parse_somehow(parse, settings.read_seconds, options)
            finally:
                telling.cancel()
    if ends := reply.picture_ends[: settings.max_scanned_pages]:
        raise PictureFile(name, [bytes(target.part(start, end)) for start, end in pairwise((0, *ends))])
    return [Parsed(reading, table) for reading, table in zip(reply.readings, tables, strict=False)]


async def _parse_somehow(
    parse: Callable[[bool, float], Awaitable[_Outcome]], seconds: float, options: ReadOptions
) -> _Outcome:
    """Parses the file whole, or else in pieces. That takes a new process, since running out of memory may spoil one."""
    deadline = time.monotonic() + seconds
    try:
        return await parse(False, seconds)
    except _NoRoom as first:
        # Bare cells can only be read whole.
        if options.cells_of is None:
            with suppress(_NoRoom):
                return await parse(True, deadline - time.monotonic())
        raise first from None


async def _parse(
    name: str,
    source: IO[bytes],
    target: Blob,
    options: ReadOptions,
    server: ForkServer,
    settings: Settings,
    in_pieces: bool,
    seconds: float,
) -> _Outcome:
    request = {
        "do": "parse",
        "in_pieces": in_pieces,
        "processors": os.cpu_count() or 1,
        "memory_mb": settings.cell_memory_mb,
        "max_guide_chars": settings.max_guide_chars,
        "country": settings.country or get_global("zone_territories").get(_zone(settings), ""),
        "max_unpacked_mb": settings.max_unpacked_mb,
        "most_pictures": settings.max_scanned_pages if settings.vision_model else 0,
    }
    memory_mb = _allowance_mb(source, settings)
    process = await server.fork(memory_mb)
    try:
        async with asyncio.timeout(seconds):
            text, _ = await process.call(request | asdict(options), [source.fileno(), target.file.fileno()])
        reply = _Reply.model_validate_json(text)
    except TimeoutError:
        limit = f"{settings.read_seconds:g} seconds (THREADSHEET_READ_SECONDS)"
        raise UnreadableFile(name, f"reading it takes more than {limit}.") from None
    except (ProcessEnded, ValidationError) as error:
        if isinstance(error, ProcessEnded) and error.is_not_its_fault:
            cause = "the sandbox was lost, or the bot's temporary folder is full. The file is not at fault"
            raise UnreadableFile(name, f"{cause}: send it again.") from None
        raise _NoRoom(name, "it is damaged, or too large to read within THREADSHEET_CELL_MEMORY_MB.") from None
    finally:
        process.kill()
    if reply.out_of_memory:
        await asyncio.shield(process.ended)
        limit = f"{memory_mb:,} MB of memory (THREADSHEET_CELL_MEMORY_MB)"
        is_packed = os.pread(source.fileno(), 4, 0).startswith(_PACKED)
        advice = "One table as CSV can be far larger." if is_packed else "Upload a part of it."
        raise _NoRoom(name, f"reading it takes more than {limit}. {advice}")
    if reply.refusal:
        raise ProseFile(name, reply.refusal, reply.prose) if reply.prose else UnreadableFile(name, reply.refusal)
    tables = [target.part(start, end) for start, end in pairwise((0, *reply.ends))]
    # The jail can write to the file until its process is gone. What storing it will need is done meanwhile.
    digesting = asyncio.to_thread(lambda: [table.digest for table in tables])
    syncing = asyncio.to_thread(lambda: list(map(Blob.sync, tables)))
    await asyncio.gather(asyncio.shield(process.ended), digesting, syncing)
    return reply, tables


def _zone(settings: Settings) -> str:
    """The name that Babel has for it: Europe/Kiev for Europe/Kyiv."""
    return str(get_global("zone_aliases").get(settings.timezone.key, settings.timezone.key))


def _allowance_mb(source: IO[bytes], settings: Settings) -> int:
    """A cell's memory. A large workbook gets twice that, since it can only be read whole."""
    is_large_zip = os.pread(source.fileno(), 2, 0) == b"PK" and os.fstat(source.fileno()).st_size > _LARGE_WORKBOOK
    return settings.cell_memory_mb * (2 if is_large_zip else 1)


def _likely_memory_mb(source: IO[bytes], settings: Settings) -> int:
    """A generous guess, made without parsing anything."""
    growth = _PACKED_GROWTH if os.pread(source.fileno(), 4, 0).startswith(_PACKED) else _TEXT_GROWTH
    return min(_allowance_mb(source, settings), _LEAST_MB + growth * os.fstat(source.fileno()).st_size // 2**20)


async def _tell_progress(name: str, source: IO[bytes], show: Callable[[str], None]) -> None:
    """Shows how far the file has been read. The jail's descriptor shares its place in the file with this one."""
    size = os.fstat(source.fileno()).st_size
    for ticks in itertools.count(1):
        await asyncio.sleep(_PROGRESS_SECONDS)
        share = 100 * source.tell() // max(1, size)
        show(
            f"Reading {name}: " + (f"{share}%" if 0 < share < 100 else f"{ticks * _PROGRESS_SECONDS:g} seconds so far")
        )
