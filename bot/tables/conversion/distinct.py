"""A column as its distinct texts, so that each spelling is looked at once."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bot.notices.kinds import Level, NoticeKind
from bot.notices.notice import Notice
from bot.tables.conversion.converted import Converted
from bot.tables.conversion.spellings import ERROR, MISSING
from bot.tables.grid import Mask, mask, matches
from bot.text.shortening import clip

Counts = NDArray[np.int64]

_MOST_LOST = 0.05
_EXAMPLES, _LONGEST_EXAMPLE = 5, 100


@dataclass(frozen=True)
class Distinct:
    texts: pa.Array
    places: pa.Array
    counts: Counts

    @classmethod
    def of(cls, column: pa.ChunkedArray, counts: Counts | None = None) -> "Distinct":
        """The column's distinct texts. `counts` says for how many cells each of its own stands, if not for one."""
        coded = column.combine_chunks().dictionary_encode()
        weights = None if counts is None else counts[mask(column.is_valid())]
        return cls(coded.dictionary, coded.indices, np.bincount(coded.indices.drop_null(), weights).astype(np.int64))

    def cells(self, which: Mask) -> int:
        return int(self.counts[which].sum())

    def notice(self, kind: NoticeKind, which: Mask, *facts: str) -> Notice:
        """A notice that counts these cells, and quotes the first of them."""
        values = [clip(text, _LONGEST_EXAMPLE) for text in self.texts.filter(which)[:_EXAMPLES].to_pylist()]
        return Notice(kind, facts, count=self.cells(which), values=values)

    def among(self, which: Mask, pattern: str) -> Mask:
        found = np.zeros_like(which)
        if which.any():
            found[which] = matches(self.texts.filter(which), pattern)
        return found

    def lost(self, converted: Converted) -> Mask:
        """The texts that did not convert, and that do not just say "no value"."""
        failed = mask(converted.values.is_null())
        return failed & ~self.among(failed, MISSING)

    def can_spare(self, lost: Mask, converted: Converted) -> bool:
        """Whether so few cells are lost that the column need not stay text: a few slips, or one in a short column."""
        kept = self.cells(mask(converted.values.is_valid()))
        return kept > 0 and self.cells(lost) <= max(_MOST_LOST * kept, kept >= 4)

    def spread(self, converted: Converted, noun: str, *, is_told: bool = False) -> Converted:
        """The whole column, from the values of its distinct texts. If it `is_told` to convert, it has no doubts."""
        notices = [one for one in converted.notices if not (is_told and one.kind.level == Level.DOUBT)]
        failed, lost = mask(converted.values.is_null()), self.lost(converted)
        if lost.any():
            # A word stands for no figure, but "12 or so" and 1.234.5 do.
            has_figures = noun == "a number" and not is_told and self.among(lost, r".*[0-9].*").any()
            notices.append(self.notice(NoticeKind.FIGURES_LOST if has_figures else NoticeKind.BAD_CELLS, lost, noun))
        if (is_error := self.among(failed, ERROR)).any():
            notices.append(self.notice(NoticeKind.ERRORS, is_error))
        if (is_marker := failed & ~lost & ~is_error).any():
            notices.append(marker_notice(self.texts.filter(is_marker).to_pylist()))
        return replace(converted, values=converted.values.take(self.places), notices=tuple(notices))


def marker_notice(markers: list[str]) -> Notice:
    return Notice(NoticeKind.MARKERS, count=len(markers), values=sorted(markers))
