"""Writes a table's pieces as Parquet, and measures them on the way."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.duplicates import id_column
from bot.tables.profile import column_type, profile
from bot.tables.stored import footer_with, parquet_writer

_MOST_COMPARED = 2**26
"""Rows. Their hashes take half a gigabyte to sort."""
_SAMPLED_CELLS, _SAMPLED_BYTES = 4000, 100_000
"""Of each piece."""


@dataclass(frozen=True)
class Written:
    profile: dict[str, Any]
    memory: int
    """The bytes that the table would take in memory."""


def write_pieces(
    pieces: Iterator[pa.Table],
    target: IO[bytes],
    head_rows: int,
    set_aside: Callable[[], pa.Table | None] = lambda: None,
) -> Written | None:
    """Writes each piece as Parquet while the next is read, and `set_aside` last. None if there are no pieces."""
    if (piece := next(pieces, None)) is None:
        return None
    with (
        parquet_writer(target, piece.schema) as writer,
        tempfile.TemporaryFile() as alike,
        tempfile.TemporaryFile() as identical,
        ThreadPoolExecutor(1) as behind,
    ):
        measures, repeats = _Measures(piece, head_rows), _Repeats(piece, alike, identical)

        def add(piece: pa.Table) -> None:
            writer.write_table(piece, len(piece) or None)
            measures.add(piece)
            repeats.add(piece)

        while piece is not None:
            adding = behind.submit(add, piece)
            piece = next(pieces, None)
            adding.result()
        writer.add_key_value_metadata(footer_with(set_aside()) or {})
        pa.default_memory_pool().release_unused()
        return Written(measures.profile() | {"duplicates": repeats.counted()}, measures.memory)


class _Measures:
    """Counts and ranges are those of the whole table. Its text is sampled, as that of any long table is."""

    def __init__(self, first: pa.Table, head_rows: int) -> None:
        self._head = profile(first.slice(0, head_rows), head_rows)["head"]
        self.rows = self.memory = 0
        self._missing = [0] * first.num_columns
        self._ends: list[list[pa.Scalar]] = [[] for _ in first.columns]
        self._samples: list[pa.Table] = []

    def add(self, piece: pa.Table) -> None:
        self.rows, self.memory = self.rows + len(piece), self.memory + piece.nbytes
        step = max(1, len(piece) * piece.num_columns // _SAMPLED_CELLS, piece.nbytes // _SAMPLED_BYTES)
        self._samples.append(piece.take(np.arange(0, len(piece), step)))
        for place, column in enumerate(piece.columns):
            self._missing[place] += column.null_count
            if column_type(column.type) not in ("text", "boolean"):
                self._ends[place] += pc.min_max(column).values()

    def profile(self) -> dict[str, Any]:
        sample = pa.concat_tables(self._samples)
        columns: Any = profile(sample, 0)["columns"]
        for column, kind, missing, ends in zip(columns, sample.schema.types, self._missing, self._ends, strict=True):
            [whole] = cast("Any", profile(pa.table({"ends": pa.array(ends, kind)}), 0)["columns"])
            column |= {"missing": missing, "distinct": None, "low": whole.get("low"), "high": whole.get("high")}
        return {"rows": self.rows, "columns": columns, "head": self._head}


class _Repeats:
    """Counts repeated rows by their hashes, which wait on disk."""

    def __init__(self, first: pa.Table, alike: IO[bytes], identical: IO[bytes]) -> None:
        # Here, since a file that turns out to fit in a frame should not wait for it.
        import duckdb

        self._id = id_column(first)
        self._id_name = None if self._id is None else first.column_names[self._id]
        self._files = [alike] if self._id is None else [alike, identical]
        self._is_wanted, self._rows = first.num_columns > 1, 0
        self._database = duckdb.connect(config={"threads": 1})

    def add(self, piece: pa.Table) -> None:
        self._rows += len(piece)
        if not self._is_wanted or self._rows > _MOST_COMPARED:
            return
        names = [f"c{place}" for place in range(piece.num_columns)]
        others = ", ".join(name for place, name in enumerate(names) if place != self._id)
        hashes = f"hash({others}) alike" + ("" if self._id is None else f", hash(alike, c{self._id}) identical")
        found = self._database.from_arrow(piece.rename_columns(names)).project(hashes).fetchnumpy()
        for file, values in zip(self._files, found.values(), strict=True):
            file.write(np.asarray(values).data)

    def counted(self) -> dict[str, object]:
        """The fields of `Duplicates`."""
        self._database.close()
        counts = list(map(_repeats_in, self._files))
        return {
            "identical": counts[-1],
            "apart_from_id": counts[0] - counts[-1],
            "id_column": self._id_name,
            "is_lower_bound": self._is_wanted and self._rows > _MOST_COMPARED,
        }


def _repeats_in(file: IO[bytes]) -> int:
    file.seek(0)
    hashes = np.fromfile(file, np.uint64)
    hashes.sort()
    return int(np.count_nonzero(hashes[1:] == hashes[:-1]))
