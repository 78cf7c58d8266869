"""Counts repeated rows by their 64-bit hashes. In a large table, a few cheap columns first pick out the suspects."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

_COMPARED_CELLS, _CHEAP_COLUMNS, _ID_ROWS = 500_000, 6, 2000
_SIEVE_BITS = 18
_SIEVE_SHIFT = np.uint64(64 - _SIEVE_BITS)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|s?no|nr|number|index|ref|#)\.?$|^id[\W_]|(?:order|user|row|customer|record)id$|编号)"
    r"|[a-z](?:Id|ID|No)$"
)


def count_duplicates(table: pa.Table) -> dict[str, object]:
    """The fields of `Duplicates`."""
    if table.num_rows < 2 or table.num_columns < 2:
        return {}
    index = id_column(table)
    suspects, is_lower_bound = _suspects(table, index)
    hashes = _hashes(_without(suspects, index), suspects.num_rows)
    identical = alike = _repeats(hashes).size
    if index is not None:
        identical = _repeats(_mixed(hashes, _codes(suspects.column(index)))).size
    return {
        "identical": identical,
        "apart_from_id": alike - identical,
        "id_column": None if index is None else table.column_names[index],
        "is_lower_bound": is_lower_bound,
    }


def id_column(table: pa.Table) -> int | None:
    """The first column that is named like an id or counts the rows, and that tells all different rows apart."""
    if (top := table.slice(0, _ID_ROWS)).num_columns < 3:
        return None
    different_rows = None
    for index, (name, column) in enumerate(zip(top.column_names, top.columns, strict=True)):
        if _ID_NAME.search(name) or (index == 0 and _counts_rows(column)):
            different_rows = different_rows or top.num_rows - _repeats(row_hashes(top)).size
            if pc.count_distinct(column).as_py() >= 0.98 * different_rows:
                return index
    return None


def row_hashes(table: pa.Table) -> Hashes:
    """A hash for each row, equal for equal rows. Those of another table cannot be compared with them."""
    return _hashes(table.columns, table.num_rows)


def _counts_rows(column: pa.ChunkedArray) -> bool:
    """Whether the column counts its rows, as 1, 2, 3 and A-501, A-502, A-503 do. Years do not."""
    found = [re.fullmatch(r"([A-Za-z#_-]*)(\d{1,18})", str(value)) for value in column.slice(0, 3).to_pylist()]
    numbers = [int(one[2]) for one in found if one]
    if not found[0] or numbers != [numbers[0], numbers[0] + 1, numbers[0] + 2]:
        return False
    return bool(found[0][1]) or numbers[0] <= 1 or not (numbers[0] < 100 or 1500 <= numbers[0] <= 2100)


def _suspects(table: pa.Table, id_place: int | None) -> tuple[pa.Table, bool]:
    """The rows that may have a twin, as many as can be compared quickly, and whether any had to be left out."""
    limit = max(_COMPARED_CELLS // table.num_columns, _ID_ROWS)
    if table.num_rows <= limit:
        return table, False
    hashes = _rough_hashes(_without(table, id_place), table.num_rows)
    repeated = _repeats(hashes)
    if not repeated.size:
        return table.slice(0, 0), False
    wanted = repeated[: limit // 2]
    # A sieve on the leading bits spares most rows the search.
    sieve = np.zeros(1 << _SIEVE_BITS, dtype=bool)
    sieve[wanted >> _SIEVE_SHIFT] = True
    rows = np.flatnonzero(sieve[(hashes >> _SIEVE_SHIFT).view(np.int64)])
    rows = rows[pc.is_in(hashes[rows], value_set=pa.array(wanted)).to_numpy(zero_copy_only=False)]
    chosen = np.zeros(table.num_rows, dtype=bool)
    chosen[rows[:limit]] = True
    return table.filter(chosen), bool(repeated[-1] > wanted[-1] or rows.size > limit)


def _rough_hashes(columns: list[pa.ChunkedArray], rows: int) -> Hashes:
    """Equal for equal rows, and seldom for others. They cover the most varied columns; of a text, its length."""
    usable = [column for column in columns if _is_number(column) or _is_text(column)]
    variety = [pc.count_distinct(_cheap(column.slice(0, _ID_ROWS))).as_py() for column in usable]
    hashes, combinations = np.zeros(rows, dtype=np.uint64), 1
    for distinct, column in sorted(zip(variety, usable, strict=True), key=lambda pair: -pair[0])[:_CHEAP_COLUMNS]:
        start = 0
        for chunk in column.chunks:
            part = hashes[start : start + len(chunk)]
            part += _codes(_cheap(pa.chunked_array([chunk])))
            part *= _ODD
            start += len(chunk)
        if (combinations := combinations * distinct) > 1000 * rows:
            break
    return hashes


def _without(table: pa.Table, index: int | None) -> list[pa.ChunkedArray]:
    return [column for other, column in enumerate(table.columns) if other != index]


def _is_number(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return any(test(kind) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_temporal))


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def _cheap(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_length(column) if _is_text(column) else column


def _codes(column: pa.ChunkedArray) -> Hashes:
    """A number for each cell, equal where the cells are equal."""
    if pa.types.is_floating(column.type):
        return np.asarray(column.to_numpy(), dtype=np.float64).view(np.uint64)
    if _is_number(column):
        whole = column if pa.types.is_integer(column.type) else column.cast(f"int{column.type.bit_width}")
    else:
        whole = column.combine_chunks().dictionary_encode().indices
    if whole.null_count:
        whole = whole.cast(pa.int64(), safe=False).fill_null(-(2**63))
    return np.asarray(whole.to_numpy()).astype(np.int64, copy=False).view(np.uint64)


def _hashes(columns: list[pa.ChunkedArray], rows: int) -> Hashes:
    hashes = np.full(rows, _ODD)
    for column in columns:
        hashes = _mixed(hashes, _codes(column))
    return hashes


def _mixed(hashes: Hashes, codes: Hashes) -> Hashes:
    """Mixes the codes into `hashes`, in place. The halves are folded, since a round float has only high bits."""
    halves = hashes.view(np.uint32)
    hashes ^= codes
    for _ in range(2):
        halves[::2] ^= halves[1::2]
        hashes *= _ODD
    return hashes


def _repeats(hashes: Hashes) -> Hashes:
    """Each hash once for every time that it comes again, in rising order."""
    ordered = np.sort(hashes)
    repeats: Hashes = ordered[1:][ordered[1:] == ordered[:-1]]
    return repeats
