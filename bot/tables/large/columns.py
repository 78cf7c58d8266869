"""Types a column that comes in pieces as if it were whole.

A few of its texts, the witnesses, stand for all that came before: one for each way of writing that the rules tell
apart, with the number of cells behind it. Each piece is converted together with them. If that changes how a witness is
read, then earlier pieces were misread, and the file is read again.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.conversion.columns import convert_column, sample_of
from bot.tables.conversion.converted import Converted, Habits
from bot.tables.conversion.distinct import Counts, Distinct
from bot.tables.grid import TEXT, mask, matches

_MOST_SHAPES = 2000
_WIDER = {pa.int64(): pa.float64(), pa.date32(): pa.timestamp("us")}


@dataclass(frozen=True)
class Column:
    name: str
    habits: Habits
    sample: list[str] = field(default_factory=list)
    kind: pa.DataType | None = None
    """None until it has had a value."""
    is_plain: bool = True
    """Every piece so far took the quick way, in which no cell bears on another."""
    is_given_up: bool = False
    is_settled: bool = True
    """In this reading of the file, no piece has shown that an earlier one was misread."""
    rows: int = 0
    texts: pa.Array = field(default_factory=lambda: pa.array([], TEXT))
    values: pa.Array | None = None
    counts: Counts = field(default_factory=lambda: np.zeros(0, np.int64))
    totals: Counts | None = None
    """The counts for the whole file, once it has been read through."""

    def read(self, cells: pa.ChunkedArray) -> tuple["Column", pa.ChunkedArray]:
        """The column with this piece in it, and the piece's values."""
        column = replace(self, sample=self.sample or sample_of(cells))
        if cells.null_count == len(cells):
            values = pa.chunked_array([pa.nulls(len(cells), self.kind or pa.float64())])
        else:
            column, values = (self.is_plain and column._quickly(cells)) or column._with_witnesses(cells)
        is_misread = values.type != (self.kind or pa.float64()) or column.is_plain != self.is_plain
        is_settled = column.is_settled and not (self.rows and is_misread)
        return replace(column, is_settled=is_settled, rows=self.rows + len(cells)), values

    def verdict(self) -> tuple[bool, Converted]:
        """Whether the pieces were read as the whole column should be, and the notices that the whole gives."""
        if self.is_given_up:
            return True, Converted(self.texts, (Notice(NoticeKind.CONTRADICTING_CELLS),))
        whole = self._convert(pa.chunked_array([self.texts]), self.counts)
        return self.is_settled and (self.is_plain or _flat(whole.values).equals(self.values)), whole

    def anew(self, *, is_last_time: bool) -> "Column":
        """The column as the next reading of the file starts, with all that this one has shown."""
        is_settled, whole = self.verdict()
        column = replace(self, is_settled=True, rows=0, counts=np.zeros_like(self.counts), totals=self.counts)
        if is_last_time and not is_settled:
            return replace(column, kind=TEXT, is_plain=True, is_given_up=True)
        return column if self.is_plain else replace(column, kind=whole.values.type, values=_flat(whole.values))

    def _convert(self, cells: pa.ChunkedArray, counts: Counts | None = None) -> Converted:
        is_text = self.is_plain and self.kind == TEXT
        return convert_column(cells, self.name, self.sample, self.habits, counts=counts, is_text=is_text)

    def _quickly(self, cells: pa.ChunkedArray) -> tuple["Column", pa.ChunkedArray] | None:
        converted = self._convert(cells)
        values, kind = converted.values, self.kind or converted.values.type
        kind = values.type if _WIDER.get(kind) == values.type else kind
        if not converted.is_plain or kind not in (values.type, _WIDER.get(values.type)):
            return None
        # One ordinary cell stands for the others, beside any that only say "no value".
        markers = cells.filter(values.is_null()).drop_null().unique() if values.null_count > cells.null_count else []
        texts = pa.array([self.sample[0], *map(str, markers)], TEXT)
        counts = np.concatenate([self.counts, [len(values) - values.null_count], np.ones(len(markers), np.int64)])
        seen = Distinct.of(pa.chunked_array([self.texts, texts]), counts)
        return replace(self, kind=kind, texts=seen.texts, counts=seen.counts), values.cast(kind)

    def _with_witnesses(self, cells: pa.ChunkedArray) -> tuple["Column", pa.ChunkedArray]:
        known = len(self.texts)
        counts = np.concatenate([self.counts, np.ones(len(cells), np.int64)])
        seen = Distinct.of(pa.chunked_array([self.texts, *cells.chunks]), counts)
        deciding = seen.counts if self.totals is None else np.pad(self.totals, (0, len(seen.texts) - len(self.totals)))
        converted = replace(self, is_plain=False)._convert(pa.chunked_array([seen.texts]), deciding)
        values = _flat(converted.values)
        ways = _ways_of_writing(seen.texts, converted)
        # Earlier witnesses stay, since what they proved must not be forgotten.
        _, firsts, way = np.unique(ways, return_index=True, return_inverse=True)
        owners = np.concatenate([np.arange(known), firsts[way][known:]])
        kept = np.unique(owners)
        column = replace(
            self,
            kind=values.type,
            is_plain=False,
            is_settled=self.is_settled and (not self.rows or self.values is None or values[:known].equals(self.values)),
            texts=seen.texts.take(kept),
            values=values.take(kept),
            counts=np.bincount(owners, seen.counts)[kept].astype(np.int64),
        )
        return column, pa.chunked_array([values.take(seen.places[known:])])


def _ways_of_writing(texts: pa.Array, converted: Converted) -> Counts:
    """A number for each text, equal where no rule tells two texts apart."""
    validity, offsets, data = texts.buffers()
    letters = np.frombuffer(data, np.uint8)
    nines = pa.py_buffer(np.where((letters >= ord("0")) & (letters <= ord("9")), np.uint8(ord("9")), letters))
    shapes = pa.Array.from_buffers(TEXT, len(texts), [validity, offsets, nines], offset=texts.offset)
    shape = np.minimum(shapes.dictionary_encode().indices.to_numpy(), _MOST_SHAPES).astype(np.int64)
    traits = 0 if converted.traits is None else np.unique(converted.traits, return_inverse=True)[1]
    flags = matches(texts, "[^0-9]*0.*") + 2 * matches(texts, ".*0[^0-9]*") + 4 * mask(converted.values.is_null())
    return np.asarray((traits * (_MOST_SHAPES + 1) + shape) * 8 + flags)


def _flat(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
