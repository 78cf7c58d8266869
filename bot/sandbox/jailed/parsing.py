"""Reads one upload inside the jail, from one descriptor into another."""

import errno
import gc
import io
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from itertools import accumulate
from typing import IO, Any

import pyarrow as pa

from bot.tables.choices import Choices
from bot.tables.profile import profile
from bot.tables.reader import read_cells, read_file
from bot.tables.sheet import COUNTRY, MAX_UNPACKED_MB, Pictures, Prose, Sheet, Unreadable
from bot.tables.stored import footer_with

_MOST_THREADS = 4
_SMALL_BYTES = 2**18
"""Threads and huge pages cost a file of this size more than they save."""
_PACKED = (b"\x1f\x8b", b"PK", b"PAR1")
_TEXT_GROWTH, _PACKED_GROWTH = 40, 2000
"""A file is not worth a closer look if so many times its size fit in memory."""
_FULL = {
    errno.ENOSPC: "the bot's disk is full. The file is not at fault: tell whoever runs me.",
    errno.EFBIG: "its table takes more disk than one file may (THREADSHEET_CELL_MEMORY_MB). Upload a part of it.",
}


def parse(request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    source, target = descriptors
    # A second try follows one that ran out of memory, so it does without what spends memory for speed.
    if os.fstat(source).st_size > _SMALL_BYTES and not request["in_pieces"]:
        # Cells keep to one thread, but someone is waiting for this, and it is soon over.
        pa.set_cpu_count(min(_MOST_THREADS, request["processors"]))
        # It reuses freed memory and asks for huge pages, which saves a fifth of the time. This process will not idle.
        if "mimalloc" in pa.supported_memory_backends():
            pa.set_memory_pool(pa.mimalloc_memory_pool())
    # A workbook's rows are a million lists, which the collector would go through again and again.
    gc.set_threshold(100_000, 50, 100)
    MAX_UNPACKED_MB.set(request["max_unpacked_mb"])
    COUNTRY.set(request["country"])
    try:
        try:
            with os.fdopen(source, "rb", closefd=False) as upload:
                return _parse(upload, target, request), b""
        except Pictures as pictures:
            return _render(pictures, request["most_pictures"], target), b""
    except Prose as prose:
        return {"refusal": str(prose), "prose": prose.text.strip()[: request["max_guide_chars"] + 1]}, b""
    except Unreadable as refusal:
        return {"refusal": str(refusal)}, b""
    except MemoryError:
        return {"out_of_memory": True}, b""
    except OSError as error:
        if error.errno not in _FULL:
            raise
        return {"refusal": _FULL[error.errno]}, b""


def _parse(upload: IO[bytes], target: int, request: dict[str, Any]) -> dict[str, object]:
    """Reads the file whole, unless it is too large for that, or an earlier try has run out of memory."""
    said, head_rows, memory = Choices(**request["said"]), request["head_rows"], request["memory_mb"] * 2**20
    remembered = {key: Choices(**choices) for key, choices in request["remembered"].items()}
    if request["cells_of"] is not None:
        return write_sheets([read_cells(upload.read(), said, request["cells_of"] or None)], target, head_rows)

    def in_pieces(*, at_any_size: bool) -> dict[str, object] | None:
        from bot.tables.large.reading import Request, read_large

        with os.fdopen(target, "r+b", closefd=False) as written:
            large = read_large(upload, written, Request(said, remembered, head_rows, memory), at_any_size=at_any_size)
        if large and large.profile:
            end = os.fstat(target).st_size
            others = write_sheets(large.others, target, head_rows, start=end)
            reading = _reading(large.profile | {"is_large": True}, _respelt(large.sheet, said))
            return {"readings": [reading, *others["readings"]], "ends": [end, *others["ends"]]}
        return write_sheets([_respelt(large.sheet, said), *large.others], target, head_rows) if large else None

    if request["in_pieces"]:
        return in_pieces(at_any_size=True) or {"out_of_memory": True}
    growth = _PACKED_GROWTH if os.pread(upload.fileno(), 4, 0).startswith(_PACKED) else _TEXT_GROWTH
    if os.fstat(upload.fileno()).st_size * growth > memory and (reply := in_pieces(at_any_size=False)):
        return reply
    upload.seek(0)
    return write_sheets([_respelt(one, said) for one in read_file(upload.read(), said, remembered)], target, head_rows)


def _respelt(sheet: Sheet, said: Choices) -> Sheet:
    if not said.spellings:
        return sheet
    notices = tuple(replace(notice, columns=said.respelt(notice.columns)) for notice in sheet.notices)
    data = sheet.data.rename_columns(said.respelt(sheet.data.column_names))
    units = {
        new: sheet.units[old]
        for old, new in zip(sheet.data.column_names, data.column_names, strict=True)
        if old in sheet.units
    }
    aside = sheet.set_aside and sheet.set_aside.rename_columns(said.respelt(sheet.set_aside.column_names))
    return replace(
        sheet,
        data=data,
        notices=notices,
        units=units,
        set_aside=aside,
        choices=replace(sheet.choices, spellings=said.spellings),
    )


def write_sheets(sheets: list[Sheet], target: int, head_rows: int, start: int = 0) -> dict[str, Any]:
    readings, ends = [], []
    os.lseek(target, start, os.SEEK_SET)
    with ThreadPoolExecutor(1) as beside:
        for sheet in sheets:
            writing = beside.submit(_write_arrow, sheet, target)
            readings.append(_reading(profile(sheet.data, head_rows), sheet))
            ends.append(writing.result())
    # A sheet's cells are kept with its first table, and may include another one's personal column.
    for reading in readings:
        others = (one for one in readings if one is not reading and one["sheet"] == reading["sheet"])
        if any(column.get("personal") for one in others for column in one["columns"]):
            reading["form"] = ()
    return {"readings": readings, "ends": ends}


def _write_arrow(sheet: Sheet, target: int) -> int:
    """As one batch, so that a frame can map the columns instead of copying them. Returns where it ends."""
    with pa.ipc.new_file(_Appending(target), sheet.data.schema, metadata=footer_with(sheet.set_aside)) as writer:
        writer.write_table(sheet.data.combine_chunks())
    return os.lseek(target, 0, os.SEEK_CUR)


def _render(pictures: Pictures, limit: int, target: int) -> dict[str, object]:
    """Writes each page as a PNG. With a limit of none, there is no vision model to look at them."""
    if not limit:
        raise pictures
    if pictures.count > limit:
        raise Unreadable(
            f"it is a scan of {pictures.count:,} pages, and I read at most {limit:,} (THREADSHEET_MAX_SCANNED_PAGES). "
            "Upload a part of it."
        )
    return {"picture_ends": list(accumulate(map(_Appending(target).write, pictures.render())))}


def _reading(measured: dict[str, Any], sheet: Sheet) -> dict[str, Any]:
    """A profile, with the fields that `Reading` adds."""
    return measured | {
        "columns": [column | {"unit": sheet.units.get(column["name"], "")} for column in measured["columns"]],
        "sheet": sheet.name,
        "notices": [asdict(notice) for notice in sheet.notices],
        "header_key": sheet.header_key,
        "choices": asdict(sheet.choices),
        "proved": asdict(sheet.proved),
        "asides": [asdict(aside) for aside in sheet.asides],
        "form": sheet.form,
        "document": sheet.document,
        "parts": sheet.parts,
        "head_formats": sheet.head_formats,
    }


class _Appending(io.RawIOBase):
    """Writes after what is already there. Arrow counts the offsets in its file from the first byte that it writes."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self._descriptor, rest) :]
        return len(data)
