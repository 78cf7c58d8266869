"""Merges stored tables inside the jail, from descriptors into another."""

import mmap
import os
from dataclasses import asdict
from itertools import islice
from typing import Any

import pyarrow as pa

from bot.tables.merging import Merge, Source
from bot.tables.parts import PartWriter
from bot.tables.stored import is_parquet


def collect(request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    target, *handed = descriptors
    files = [pa.BufferReader(pa.py_buffer(mmap.mmap(one, 0, prot=mmap.PROT_READ))) for one in handed]
    pa.set_cpu_count(request["processors"])
    left = iter(files)
    sources = [Source(list(islice(left, count)), label) for count, label in request["sources"]]
    is_large = any(map(is_parquet, files)) or sum(file.size() for file in files) > request["memory_mb"] * 2**20 // 4
    merge = Merge(sources, request["key"], request["file_column"], is_large=is_large, is_link=request["is_link"])
    with os.fdopen(target, "r+b", closefd=False) as file:
        writer = PartWriter(file, merge.schema, is_large, merge.part_rows, request["head_rows"], merge.note)
        parts, reading = writer.write(merge.pieces())
    return {"reading": reading, "parts": parts, **asdict(merge.report)}, b""
