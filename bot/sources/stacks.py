"""Keeps up an export's stack of sheets through a file that has only one of them."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bot.blob import Blob
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.sandbox.reading import Parsed
from bot.tables.issues import continues, names_of
from bot.tables.measures import Column
from bot.tables.table import Reading, Table


async def with_stacks_of_one(parsed: Sequence[Parsed], stacks: Sequence[Table], name: str, home: Path) -> list[Parsed]:
    """Adds the next issue of each of the earlier `stacks` for which the file of this `name` has a lone sheet."""
    found = list(parsed)
    for stack in stacks:
        alike = [one for one in found if continues(one.reading, stack)]
        alike = [one for one in alike if one.reading.rows] or alike[:1]
        if len(alike) == 1 and not (alike[0].reading.is_large or names_of(stack)[-1] in names_of(alike[0].reading)):
            found.append(await asyncio.to_thread(_stacked, alike[0], stack, alike[0].reading.sheet or name, home))
    return found


def _stacked(sheet: Parsed, stack: Table, part: str, home: Path) -> Parsed:
    import pyarrow as pa

    reading, name, sink = sheet.reading, names_of(stack)[-1], pa.BufferOutputStream()
    data = pa.ipc.open_file(pa.py_buffer(bytes(sheet.arrow))).read_all()
    data.validate(full=True)
    data = data.append_column(name, pa.repeat(pa.scalar(part, pa.large_string()), len(data)))
    with pa.ipc.new_file(sink, data.schema) as writer:
        writer.write_table(data)
    fields = {
        "sheet": stack.sheet,
        "parts": (part,),
        "columns": (*reading.columns, Column(name=name, type="text", missing=0, examples=(part,), personal="")),
        "head": tuple((*row, part) for row in reading.head),
        "notices": (Notice(NoticeKind.STACK_OF_ONE, [part]), *(one for one in reading.notices if one.is_pressing)),
        **dict.fromkeys(("asides", "form", "head_formats"), ()),
    }
    return replace(sheet, reading=reading.model_copy(update=fields), arrow=Blob.of(sink.getvalue().to_pybytes(), home))


def joined_header(parsed: Sequence[Parsed], stack: Reading) -> list[Notice]:
    """The sheets' notice that their names were made from several rows, which hiding must know of their stack too."""
    parts = (one.reading for one in parsed if stack.parts and {*names_of(one.reading)} <= {*names_of(stack)})
    return [one for part in parts for one in part.notices if one.kind == NoticeKind.HEADER_JOINED][:1]


def left_out(parsed: Sequence[Parsed], stack: Reading, before: Table | None, stored: Sequence[Table]) -> list[Notice]:
    """A notice of the sheets that their columns keep out of their stack: those that have left it, and new ones."""
    if not (before and stack.parts):
        return []
    told = (name for one in before.notices if one.kind == NoticeKind.SHEET_NOT_STACKED for name in one.facts)
    apart = {one.sheet for one in stored if one.origin.id == before.origin.id} - {*before.parts, *told}
    sheets = (one.reading for one in parsed if one.reading.rows and not one.reading.parts)
    others = (one for one in sheets if one.sheet not in (*stack.parts, *apart))
    differing = (one for one in others if {*names_of(one)} != {*names_of(stack)[:-1]})
    left = [str(one.sheet) for one in differing if one.sheet in before.parts or continues(one, before)]
    return [Notice(NoticeKind.SHEET_NOT_STACKED, left)] if left else []
