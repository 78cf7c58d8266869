"""Writes a long collection as several files, so that its next version can keep those that do not change.

Each file's footer says what its pieces hold. A version is measured from those, without its rows being read.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, groupby
from typing import IO, Any

import pyarrow as pa

from bot.tables.profile import ALL_LISTED, EXAMPLES, profile
from bot.tables.stored import footer_of, parquet_writer

MOST_PARTS = 64
"""A cell gets a descriptor for each. A table with more is written anew, in half as many."""
_LEAST_ROWS, _PIECE_BYTES = 2**18, 2**25
_SUMMARIES = b"summaries"

Summary = dict[str, Any]
"""The profile of one piece, and what its writer noted."""


@dataclass(frozen=True)
class Kept:
    """One of the last version's files, which stays as it is."""

    place: int
    summaries: Sequence[Summary]


def summaries_in(file: pa.NativeFile) -> list[Summary]:
    """The summaries in the file's footer. There are none unless it was written as a part."""
    return list(json.loads(footer_of(file).get(_SUMMARIES, b"[]")))


def rows_of_a_part(rows: int) -> int:
    """How many rows a part holds, in a table of this many."""
    return max(_LEAST_ROWS, 2 * rows // MOST_PARTS)


@dataclass(frozen=True)
class PartWriter:
    target: IO[bytes]
    schema: pa.Schema
    is_large: bool
    part_rows: int
    head_rows: int
    note: Callable[[pa.Table], Summary]

    def write(self, pieces: Iterable[pa.Table | Kept]) -> tuple[list[int | tuple[int, int]], Summary]:
        """Gives each file's place, if it is kept, or its span of the target. Also gives the profile of them all."""
        parts: list[int | tuple[int, int]] = []
        summaries: list[Summary] = []
        for kept, run in groupby(pieces, lambda piece: piece if isinstance(piece, Kept) else None):
            if kept:
                parts.append(kept.place)
                summaries += kept.summaries
                continue
            for first in (even := self._evened(run)):
                start = self.target.tell()
                summaries += self._write_parquet(first, even) if self.is_large else self._write_arrow(first)
                parts.append((start, self.target.tell()))
        if not parts:
            summaries, parts = self._write_arrow(self.schema.empty_table()), [(0, self.target.tell())]
        whole = _combined(summaries) if summaries[1:] else summaries[0]["profile"]
        return parts, whole | {"is_large": self.is_large}

    def _summary(self, piece: pa.Table) -> Summary:
        return {"profile": profile(piece, self.head_rows), **self.note(piece)}

    def _write_arrow(self, piece: pa.Table) -> list[Summary]:
        """Writes the piece as one batch, so that a frame can map the columns of a table that has one part."""
        summaries = [self._summary(piece := piece.combine_chunks())]
        with pa.ipc.new_file(self.target, piece.schema, metadata={_SUMMARIES: json.dumps(summaries)}) as writer:
            writer.write_table(piece)
        return summaries

    def _write_parquet(self, first: pa.Table, others: Iterator[pa.Table]) -> list[Summary]:
        """Takes pieces until the file is full. Each is measured while it is being written."""
        summaries, room = [], self.part_rows
        with parquet_writer(self.target, first.schema) as writer, ThreadPoolExecutor(1) as beside:
            for piece in chain([first], others):
                writing = beside.submit(writer.write_table, piece, len(piece))
                summaries.append(self._summary(piece))
                writing.result()
                if (room := room - len(piece)) <= 0:
                    break
            writer.add_key_value_metadata({_SUMMARIES: json.dumps(summaries)})
        return summaries

    def _evened(self, pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """The same rows, with long pieces cut and short ones joined."""
        most, waiting = _LEAST_ROWS if self.is_large else self.part_rows, self.schema.empty_table()
        for piece in pieces:
            # The next issue mostly replaces rows of the last one, so that is better not cut in two.
            if len(waiting) >= most * 3 / 4 and len(waiting) + len(piece) > most:
                yield waiting
                waiting = self.schema.empty_table()
            waiting = pa.concat_tables([waiting, piece]) if waiting else piece
            while len(waiting) >= most or (self.is_large and waiting.nbytes >= _PIECE_BYTES):
                yield waiting[:most]
                waiting = waiting[most:] if len(waiting) > most else self.schema.empty_table()
        if waiting:
            yield waiting


def _combined(summaries: Sequence[Summary]) -> Summary:
    """One profile from the pieces' summaries. Rows that repeat are counted within each piece."""
    summaries = [one["profile"] for one in summaries]
    duplicates = [one["duplicates"] for one in summaries if one["duplicates"]]
    id_name = next((one["id_column"] for one in duplicates if one["id_column"]), None)
    return {
        "rows": sum(one["rows"] for one in summaries),
        "columns": list(map(_combined_column, zip(*(one["columns"] for one in summaries), strict=True))),
        "head": summaries[0]["head"],
        "duplicates": {
            "identical": sum(one["identical"] for one in duplicates),
            "apart_from_id": sum(one["apart_from_id"] for one in duplicates if one["id_column"] == id_name),
            "id_column": id_name,
            "is_lower_bound": True,
        },
    }


def _combined_column(pieces: Sequence[Summary]) -> Summary:
    kind, is_duration = pieces[0]["type"], any(one.get("is_duration") for one in pieces)
    ends = [one[end] for one in pieces for end in ("low", "high") if one.get(end) is not None and kind != "text"]
    # The record has an infinite number as text, and each time with the offset that its zone had then.
    orders: dict[str, Callable[[Any], Any]] = {"number": float, "datetime": datetime.fromisoformat}
    ends.sort(key=orders.get(kind))
    examples = Counter(example for one in pieces for example in one.get("examples", ()))
    return {
        "name": pieces[0]["name"],
        "type": kind,
        "missing": sum(one["missing"] for one in pieces),
        "personal": next((one["personal"] for one in pieces if one["personal"]), ""),
        "is_duration": is_duration,
        "examples": [one for one, _ in examples.most_common(None if len(examples) <= ALL_LISTED else EXAMPLES)],
    } | ({"low": ends[0], "high": ends[-1]} if ends else {})
