"""Merges stored tables inside the jail, from descriptors into another."""

import mmap
import os
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from bot.sandbox.jailed.parsing import write_sheets
from bot.tables.sheet import Sheet
from bot.tables.stored import is_parquet


def collect(request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    from bot.tables.large.writing import write_pieces
    from bot.tables.merging import Merge, Part

    target, *sources = descriptors
    files = [pa.BufferReader(pa.py_buffer(mmap.mmap(source, 0, prot=mmap.PROT_READ))) for source in sources]
    pa.set_cpu_count(request["processors"])
    merge = Merge(list(map(Part, files, request["labels"])), request["key"], request["file_column"])
    if any(map(is_parquet, files)) or sum(file.size() for file in files) > request["memory_mb"] * 2**20 // 4:
        with os.fdopen(target, "r+b", closefd=False) as file:
            written = write_pieces(filter(len, merge.pieces()), file, request["head_rows"])
        reading = written and written.profile | {"is_large": True}
    else:
        [reading] = write_sheets([Sheet(pa.concat_tables(merge.pieces()))], target, request["head_rows"])["readings"]
    return {"reading": reading, "end": os.fstat(target).st_size, **asdict(merge.report)}, b""
