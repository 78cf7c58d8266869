"""Replaces values with tokens, from a table's data to a new file."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bot.notices.kinds import NoticeKind
from bot.tables.grid import TEXT, mask
from bot.tables.hiding.finding import Sought, as_text
from bot.tables.hiding.records import TOKEN_PREFIX
from bot.tables.stored import pieces_at, writer_like
from bot.tables.table import Damage

_TOKEN_BYTES, _BATCH_ROWS = 8, 2**20
_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")
"""A token has no digit, so nothing takes a part of it for a number."""


def token_of(text: str, key: bytes) -> str:
    """The value's token, the same for equal values. Without the key, a guess cannot be tested against it."""
    digest = hashlib.blake2b(text.encode(), key=key, digest_size=_TOKEN_BYTES).hexdigest()
    return TOKEN_PREFIX + digest.translate(_LETTERS)


@dataclass(frozen=True)
class Replacing:
    """What becomes a token in one table."""

    key: bytes = field(repr=False)
    columns: Collection[str]
    """Every value of these."""
    sought: Sought
    """Any other text cell that has one of these values."""
    names: Mapping[str, str]
    """The name of each column afterwards."""
    damage: Mapping[str, Damage] = field(default_factory=dict)
    """A file's own is under "". A collection has that of each issue, under the label in its last column."""


def hide_in_file(source: Sequence[Path], target: Path, replacing: Replacing) -> set[str]:
    """Writes the table with its tokens. Returns the columns, by their old names, in which it hid cells."""
    changed = set(replacing.columns)
    before = first_rows(source, 0).schema
    fields = [(replacing.names[one.name], TEXT if one.name in changed else one.type) for one in before]
    with writer_like(source[0], target, schema := pa.schema(fields)) as writer:
        for batch in batches_of(source):
            columns = []
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                with_tokens = _with_tokens(column, replacing, is_whole=name in replacing.columns)
                if (rows := _misplaced(batch, name, replacing)) is not None and column.filter(rows).drop_null():
                    # A figure cannot hold a token, so it becomes missing.
                    own, missing = column.filter(rows), pa.nulls(rows.true_count, column.type)
                    hidden = _with_tokens(own, replacing, is_whole=True) if own.type == TEXT else missing
                    with_tokens = pc.replace_with_mask(with_tokens, rows, hidden)
                changed |= set() if with_tokens is column else {name}
                columns.append(with_tokens)
            writer.write_batch(pa.record_batch(columns, schema=schema))
    return changed


def _misplaced(batch: pa.RecordBatch, name: str, replacing: Replacing) -> pa.Array | None:
    """The rows in which this column may have a hidden value: as a row's only cell, or pushed there by one too many."""
    rows = np.zeros(len(batch), dtype=bool)
    for label, damage in replacing.damage.items():
        is_hidden = [one in replacing.columns for one in damage.columns]
        if name in damage.columns and name not in replacing.columns and any(is_hidden):
            own = _damaged(batch, damage, damage.columns.index(name), is_hidden)
            rows |= own & mask(pc.equal(batch.columns[-1], label)) if label else own
    return pa.array(rows) if rows.any() else None


def _damaged(batch: pa.RecordBatch, damage: Damage, place: int, is_hidden: Sequence[bool]) -> NDArray[np.bool_]:
    rows = np.zeros(len(batch), dtype=bool)
    if NoticeKind.ROW_IN_ONE_CELL in damage.kinds:
        rows |= sum(mask(batch[name].is_valid()).astype(int) for name in damage.columns) == 1
    if NoticeKind.HEADER_TOO_SHORT in damage.kinds:
        # With one name too few, the names were moved to the right. Otherwise the values were.
        rows |= any(is_hidden[place : place + 2] if NoticeKind.SHORT_HEADER in damage.kinds else is_hidden[:place])
    if NoticeKind.LONG_ROWS in damage.kinds and any(is_hidden[:place]):
        for extra in damage.extra:
            rows |= mask(batch[extra].is_valid())
    return rows


def batches_of(paths: Sequence[Path], columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
    return (batch for piece in pieces_at(paths, columns) for batch in piece.to_batches(_BATCH_ROWS))


def first_rows(paths: Sequence[Path], count: int) -> pa.Table:
    return next(pieces_at(paths[:1])).slice(0, count)


def values_of(paths: Sequence[Path], column: str) -> pa.Array:
    """The column's different values, as text."""
    parts = [as_text(batch[column]).unique() for batch in batches_of(paths, [column])]
    return pa.chunked_array(parts, TEXT).unique().drop_null()


def _with_tokens(column: pa.Array, replacing: Replacing, *, is_whole: bool) -> pa.Array:
    """The column with tokens for its hidden values, or the very same array if it has none."""
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    if not (is_whole or (is_text and replacing.sought)):
        return column
    coded = as_text(column).dictionary_encode()
    texts = coded.dictionary
    hides = pa.repeat(True, len(texts)) if is_whole else replacing.sought.found_in(texts)
    # A table that was sent out with its tokens, and comes back, still joins.
    hides = pc.and_not(hides, pc.match_substring_regex(texts, f"^{TOKEN_PREFIX}[b-v]{{{2 * _TOKEN_BYTES}}}$"))
    if not (is_whole or pc.any(hides).as_py()):
        return column
    tokens = pa.array([token_of(text, replacing.key) for text in texts.filter(hides).to_pylist()], TEXT)
    return pc.replace_with_mask(texts, hides, tokens).take(coded.indices).cast(TEXT if is_whole else column.type)
