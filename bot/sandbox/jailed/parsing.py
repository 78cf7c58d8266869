"""Reads one upload inside the jail, from one descriptor into another."""

import io
import os
from dataclasses import asdict
from itertools import accumulate
from typing import Any

import pyarrow as pa

from bot.tables.choices import Choices
from bot.tables.profile import profile
from bot.tables.reader import read_cells, read_file
from bot.tables.sheet import Pictures, Prose, Sheet, Unreadable

_MOST_THREADS = 4


def parse(request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    source, target = descriptors
    # Cells keep to one thread, but someone is waiting for this, and it is soon over.
    pa.set_cpu_count(min(_MOST_THREADS, request["processors"]))
    # It reuses freed memory and asks for huge pages, which saves a fifth of the time. This process will not idle.
    if "mimalloc" in pa.supported_memory_backends():
        pa.set_memory_pool(pa.mimalloc_memory_pool())
    try:
        try:
            with os.fdopen(source, "rb", closefd=False) as upload:
                sheets = _read(upload.read(), request)
        except Pictures as pictures:
            return _render(pictures, request["most_pictures"], target), b""
        readings, ends = [], []
        for sheet in sheets:
            # One batch, so that a frame can map the columns instead of copying them.
            table = sheet.data.combine_chunks()
            readings.append(profile(table, request["head_rows"]) | _about(sheet))
            with pa.ipc.new_file(_Appending(target), table.schema) as writer:
                writer.write_table(table)
            ends.append(os.lseek(target, 0, os.SEEK_CUR))
    except Unreadable as refusal:
        return {"refusal": str(refusal), "is_prose": isinstance(refusal, Prose)}, b""
    except MemoryError:
        return {"out_of_memory": True}, b""
    return {"readings": readings, "ends": ends}, b""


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


def _about(sheet: Sheet) -> dict[str, object]:
    """The fields that `Reading` adds to a profile."""
    return {
        "sheet": sheet.name,
        "notices": sheet.notices,
        "header_key": sheet.header_key,
        "choices": asdict(sheet.choices),
        "asides": [asdict(aside) for aside in sheet.asides],
        "form": sheet.form,
        "document": sheet.document,
        "parts": sheet.parts,
    }


def _read(data: bytes, request: dict[str, Any]) -> list[Sheet]:
    said = Choices(**request["said"])
    if request["cells_of"] is not None:
        return [read_cells(data, said, request["cells_of"] or None)]
    return read_file(data, said, {key: Choices(**choices) for key, choices in request["remembered"].items()})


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
