"""Reads one upload inside the jail, from one descriptor into another."""

import os
from typing import Any

import pyarrow as pa

from bot.tables.profile import profile
from bot.tables.reader import read_file
from bot.tables.sheet import Unreadable


def parse(request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    source, target = descriptors
    try:
        with os.fdopen(source, "rb", closefd=False) as upload:
            sheets = read_file(upload.read())
        readings, ends = [], []
        with os.fdopen(target, "wb", closefd=False) as output:
            for sheet in sheets:
                readings.append(
                    profile(sheet.data, request["head_rows"]) | {"sheet": sheet.name, "notices": sheet.notices}
                )
                output.write(_arrow_file(sheet.data))
                ends.append(output.tell())
    except Unreadable as refusal:
        return {"refusal": str(refusal)}, b""
    except MemoryError:
        return {"out_of_memory": True}, b""
    return {"readings": readings, "ends": ends}, b""


def _arrow_file(table: pa.Table) -> pa.Buffer:
    """One batch, with the types that pandas uses, so that a frame can map the columns instead of copying them."""
    fields = [field.with_type(pa.large_string()) if field.type == pa.string() else field for field in table.schema]
    table = table.cast(pa.schema(fields)).combine_chunks()
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()
