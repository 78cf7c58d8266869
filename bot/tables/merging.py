"""Puts the rows of an export's issues into one table. It runs inside the jail."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bot.tables.combining import cast_to, shared_type
from bot.tables.duplicates import row_hashes
from bot.tables.grid import TEXT, is_dated, mask
from bot.tables.keys import (
    change_case,
    joined,
    loose,
    lose_zeros,
    naming_parts,
    renumbers,
    repeats,
    row_counter,
    stamps,
)
from bot.tables.parts import MOST_PARTS, Kept, Summary, rows_of_a_part, summaries_in
from bot.tables.profile import padded_width
from bot.tables.same_rows import SameRows
from bot.tables.stored import is_parquet, last_pieces, pieces_of, shape_of

_SAMPLE, _SAMPLED_FILES = 20_000, 12


@dataclass(frozen=True)
class Source:
    files: Sequence[pa.NativeFile]
    """Only a long collection has several."""
    label: str
    """What its rows get in the column that names their file. Empty for rows that have been collected already."""


@dataclass
class Report:
    """What merging found. All but `kept` is about the sources after the first."""

    kept: list[int] = field(default_factory=list)
    """How many rows each source gave."""
    replaced_files: list[str] = field(default_factory=list)
    """The labels that no longer have any row."""
    added: int = 0
    changed: int = 0
    repeated: int = 0
    shared: int = 0
    """Without a key, the rows that are in two sources, changed or not. Nothing may then be kept."""
    keys: list[str] = field(default_factory=list)
    """What could be the key, each as its columns with commas between them."""
    has_twins: bool = False
    """Two rows of one source have the same key."""
    respelt: dict[str, int] = field(default_factory=dict)
    """By a source's label, how many of its rows are earlier rows in all but their key."""
    renumbered: list[str] = field(default_factory=list)
    """The labels of the sources whose key starts again, for other rows."""
    as_text: list[str] = field(default_factory=list)
    gap: list[str] = field(default_factory=list)
    """The first and the last day that have no row, between the first source and the rest."""


class Merge:
    """Only the first source may be too large for memory. A later row replaces all earlier rows with its key."""

    def __init__(
        self, sources: Sequence[Source], key: Sequence[str], file_column: str, *, is_large: bool, is_link: bool = False
    ) -> None:
        self._is_edited = is_link and bool(key) and file_column not in key
        """Each source is the one before it, as people have edited it since."""
        self._sources, self._key, self._file_column = sources, key, file_column
        self._is_large, self._shapes = is_large, list(map(shape_of, sources[0].files))
        self._compared = key
        """The key, or else the columns that seem to be one."""
        self.report = Report()
        firsts = [next(pieces_of(source.files[0])) for source in sources]
        self._start = firsts[0].slice(0, _SAMPLE // 10)
        self._caseless, self._unpadded = list[str](), list[str]()
        """The columns of the key that are compared in any case, and without their leading zeros."""
        self._widths = dict[str, int]()
        """For codes that are whole numbers in some sources, the length that leading zeros give them in another."""
        names = dict.fromkeys(name for first in firsts for name in first.column_names if name != file_column)
        self._common = [name for name in names if all(name in first.column_names for first in firsts)]
        self.schema = pa.schema([*((name, self._type_of(name, firsts)) for name in names), (file_column, TEXT)])
        self._later = [pa.concat_tables(self._pieces(source.files[0], source.label)) for source in sources[1:]]
        self.part_rows = rows_of_a_part(sum(rows for rows, _ in self._shapes) + sum(map(len, self._later)))

    def pieces(self) -> Iterator[pa.Table | Kept]:
        """The rows, oldest issue first, or a file whose rows all stay. `report` is complete once all are taken."""
        if not self._later:
            self._later = [self.schema.empty_table()]
        report, later = self.report, pa.concat_tables(self._later)
        owners = np.repeat(np.arange(len(self._later)), [len(source) for source in self._later])
        key = self._compared = self._key or (self._same_rows.key if self._is_compared else self._common)
        if self._sources[1:] and any(self.schema.field(name).type == TEXT for name in key):
            self._unpadded = lose_zeros(self._samples, key)
            self._caseless = change_case([self._loose(one) for one in self._samples], key, self._common)
        distinct, codes = _coded(self._identities(later, key).combine_chunks())
        last_owners = np.zeros(len(distinct), np.int64)
        last_owners[codes] = owners
        is_kept = last_owners[codes] == owners
        report.has_twins = bool(np.count_nonzero(is_kept) > len(distinct))
        if self._is_edited and self._later[1:]:
            mended = [self._mended(*pair) for pair in pairwise(self._later)]
            is_kept &= ~np.concatenate([*mended, np.zeros(len(self._later[-1]), bool)])
        replaced, notes, days = [self.schema.empty_table()], list[Summary](), self._days(later)
        passed_over = [self.schema.empty_table()]
        for piece in self._earlier(later):
            if isinstance(piece, Kept):
                notes += piece.summaries
                yield piece
                continue
            identities = self._identities(piece, key)
            if len(self._sources) == 1:
                report.has_twins |= repeats(identities) > 0
            is_replaced = _is_in(identities, distinct)
            if self._is_edited and len(piece):
                is_replaced = pa.array(mask(is_replaced) | self._mended(piece, self._later[0]))
            replaced.append(piece.filter(is_replaced))
            rest = piece.filter(pc.invert(is_replaced)) if len(replaced[-1]) else piece
            notes.append(self._contents(rest))
            if len(days) and notes[-1]["days"] and notes[-1]["days"][-1] >= days[0]:
                passed_over.append(rest.slice(max(0, len(rest) - _SAMPLE)))
            yield rest
        yield (kept := later if is_kept.all() else later.filter(is_kept))
        staying, earlier_days = ({one for note in notes for one in note[name]} for name in ("files", "days"))
        report.kept = [
            sum(note["rows"] for note in notes),
            *np.bincount(owners[is_kept], minlength=len(self._later)).tolist(),
        ]
        gone = pa.concat_tables(replaced)
        report.replaced_files = sorted(set(gone[self._file_column].unique().to_pylist()) - staying)
        self._count(gone, later, key)
        if self._key and self._file_column not in key and len(days) and self._sources[1:]:
            lost = later.filter(~is_kept)
            for at, source in enumerate(self._sources[1:]):
                before = pa.concat_tables([*passed_over, kept[: sum(report.kept[1 : at + 1])]])
                replaced_before = pa.concat_tables([gone, lost[: np.searchsorted(owners[~is_kept], at)]])
                if count := self._respelt(before, self._later[at], replaced_before):
                    report.respelt[source.label] = count
                if not self._is_edited and renumbers(self._later[at], replaced_before, key, self._telling):
                    report.renumbered.append(source.label)
        if not self._key and (shared := len(gone) + np.count_nonzero(~is_kept)):
            report.shared, report.keys = int(shared), [", ".join(one) for one in self._same_rows.possible_keys()]
        report.gap = _gap(np.array(sorted(earlier_days.union(self._days(gone))), np.int64), days)

    def note(self, piece: pa.Table) -> Summary:
        """What a later merge must know of rows that it does not read."""
        ranges = {name: _range(piece[name]) for name in self._compared if _has_range(piece[name])}
        return {**self._contents(piece), "ranges": ranges}

    def _contents(self, piece: pa.Table) -> Summary:
        files = piece[self._file_column].unique().to_pylist()
        return {"rows": len(piece), "files": files, "days": self._days(piece).tolist()}

    def _earlier(self, later: pa.Table) -> Iterator[pa.Table | Kept]:
        """The first source. A short last file is read too, for the new rows to go into it."""
        files, label = self._sources[0].files, self._sources[0].label
        sought = cache(lambda: self._keys(later, self._compared).combine_chunks())
        for place, (file, (rows, schema)) in enumerate(zip(files, self._shapes, strict=True)):
            is_fit = not label and schema == self.schema and is_parquet(file) == self._is_large
            is_fit = is_fit and len(files) < MOST_PARTS and (file is not files[-1] or rows >= self.part_rows)
            if is_fit and (summaries := summaries_in(file)) and not self._has_any(file, summaries, later, sought):
                yield Kept(place, summaries)
            else:
                yield from self._pieces(file, label)

    def _has_any(
        self, file: pa.NativeFile, summaries: Sequence[Summary], later: pa.Table, sought: Callable[[], pa.Array]
    ) -> bool:
        """Whether it has one of the later keys. Where its ranges do not settle that, its own keys are read."""
        key = self._compared
        exact = [name for name in key if name not in (*self._caseless, *self._unpadded)]
        if all(any(_is_outside(later[name], one["ranges"].get(name)) for name in exact) for one in summaries):
            return False
        return any(pc.any(_is_in(self._keys(piece, key), sought())).as_py() for piece in pieces_of(file, key))

    def _keys(self, table: pa.Table, key: Sequence[str]) -> pa.ChunkedArray:
        """As `_identities`, but all empty keys are equal."""
        table = self._loose(table)
        return table[key[0]] if len(key) == 1 else joined(table, key)

    def _type_of(self, name: str, firsts: Sequence[pa.Table]) -> pa.DataType:
        columns = [first[name] for first in firsts if name in first.column_names]
        # A column with no value has a type by chance. That of a long source may have values further on.
        if name in firsts[0].column_names and columns[0].null_count == len(columns[0]):
            further = (piece[name] for file in self._sources[0].files for piece in pieces_of(file, [name]))
            columns[0] = next((one for one in further if one.null_count < len(one)), columns[0])
        filled = [one for one in columns if one.null_count < len(one) or one.type != pa.float64()] or columns
        if all(zones := [getattr(one.type, "tz", None) for one in filled]):
            return pa.timestamp("us", zones[0])
        filled = [_local(one.slice(0, 0)) if zone else one for one, zone in zip(filled, zones, strict=True)]
        if (kind := shared_type(filled)) == TEXT and any(one.type != TEXT for one in filled):
            widths = {padded_width(one) for one in filled if one.type == TEXT} - {0}
            if len(widths) == 1 and all(one.type == TEXT or pa.types.is_integer(one.type) for one in filled):
                self._widths[name] = widths.pop()
            else:
                self.report.as_text.append(name)
        return kind

    def _pieces(self, file: pa.NativeFile, label: str) -> Iterator[pa.Table]:
        return (self._cast(piece, label) for piece in pieces_of(file))

    def _cast(self, piece: pa.Table, label: str) -> pa.Table:
        own = dict(zip(piece.column_names, piece.columns, strict=True))
        own |= {self._file_column: pa.repeat(pa.scalar(label, TEXT), len(piece))} if label else {}
        for name in self._widths.keys() & own.keys():
            if pa.types.is_integer(own[name].type):
                own[name] = pc.utf8_zero_fill(cast_to(own[name], TEXT), self._widths[name])
        columns = [
            cast_to(own[name] if getattr(kind, "tz", None) else _local(own[name]), kind)
            if name in own
            else pa.nulls(len(piece), kind)
            for name, kind in zip(self.schema.names, self.schema.types, strict=True)
        ]
        return pa.table(columns, schema=self.schema)

    @cached_property
    def _samples(self) -> list[pa.Table]:
        """Some rows of each of the last files that have any, oldest first."""
        first = last_pieces(self._sources[0].files, _SAMPLE)
        is_whole = len(first) == sum(rows for rows, _ in self._shapes)
        pieces = [first] if is_whole else [self._start, first]
        first = pa.concat_tables(self._cast(_ends(one), self._sources[0].label) for one in pieces)
        labels = first[self._file_column]
        names = labels.unique().to_pylist()
        files = [first.filter(pc.equal(labels, name)) for name in names[:1] + names[1:][-_SAMPLED_FILES:]]
        return [one for one in (*files, *map(_ends, self._later)) if len(one)] or [first]

    @cached_property
    def _telling(self) -> list[str]:
        """The columns that all sources have, but for those that only say when a file was made or number its rows."""
        stamped = stamps(self._samples, self._common)
        names = [name for name in self._common if name not in stamped]
        return [name for name in names if name != self._counter] or names

    @cached_property
    def _counter(self) -> str | None:
        return row_counter(self._samples, self._common)

    @cached_property
    def _naming(self) -> list[str]:
        key = [name for name in self._compared if name != self._file_column]
        return naming_parts(pa.concat_tables(self._samples), key) if key[1:] else key

    @property
    def _is_compared(self) -> bool:
        return bool(self._sources[1:] and any(map(len, self._later)) and self._common)

    @cached_property
    def _same_rows(self) -> SameRows:
        return SameRows(self._samples, sum(map(bool, self._later)), self._telling, self._counter)

    def _loose(self, table: pa.Table) -> pa.Table:
        return loose(table, self._caseless, self._unpadded)

    def _identities(self, table: pa.Table, key: Sequence[str]) -> pa.ChunkedArray:
        """A value for each row that is equal where the key is. A row that its key does not name goes by its cells."""
        table = self._loose(table)
        if len(key) == 1 and self._has_no_blank(key[0]):
            return table[key[0]]
        whole = joined(table, key)
        if not any(table[name].null_count for name in key) or (key[1:] and not self._key):
            return whole
        is_blank = np.any([mask(table[name].is_null()) for name in self._naming], axis=0)
        return pc.if_else(is_blank, joined(table, [*key, *self._telling]), whole)

    def _has_no_blank(self, name: str) -> bool:
        """Whether the later sources have no blank in this column. A blank key in the first then matches none."""
        return not any(source[name].null_count for source in self._later)

    def _count(self, gone: pa.Table, later: pa.Table, key: Sequence[str]) -> None:
        known = mask(pc.is_in(self._identities(later, key), self._identities(gone, key).combine_chunks()))
        again = later.filter(known)
        again, gone = self._loose(again), self._loose(gone)
        hashes = row_hashes(pa.concat_tables([again, gone]).select(self._common if self._key else self._telling))
        same = np.count_nonzero(mask(pc.is_in(hashes[: len(again)], pa.array(hashes[len(again) :]))))
        report = self.report
        report.added, report.changed, report.repeated = len(later) - len(again), len(again) - int(same), int(same)

    def _mended(self, before: pa.Table, after: pa.Table) -> NDArray[np.bool_]:
        """Which rows of the last fetch in `before` the next one has under another key, where most rows have stayed."""
        if not (len(before) and len(after) and len(self._days(after))):
            return np.zeros(len(before), bool)
        ours, theirs = (self._keys(one, self._key).combine_chunks() for one in (before, after))
        is_last = mask(pc.equal(before[self._file_column], before[self._file_column][-1]))
        has_gone = is_last & ~mask(pc.is_in(ours, theirs))
        if 0 < 2 * has_gone.sum() <= is_last.sum():
            new = after.filter(pc.invert(pc.is_in(theirs, ours)))
            has_gone[has_gone] = self._alike_but_for_key(before.filter(has_gone), new)
            return has_gone
        return np.zeros(len(before), bool)

    def _alike_but_for_key(self, rows: pa.Table, others: pa.Table) -> NDArray[np.bool_]:
        """Which rows have the day and all the other cells of one of the others."""
        rest = [name for name in self._common if name not in self._key]
        both = pa.concat_tables(one.select(rest).append_column("\0", self._day(one)) for one in (rows, others))
        hashes = row_hashes(both)
        return np.isin(hashes[: len(rows)], hashes[len(rows) :])

    def _respelt(self, staying: pa.Table, source: pa.Table, gone: pa.Table) -> int:
        """Counts the rows that came again under another key, if they are most of the unreplaced rows of those days."""
        rest, last, days = [name for name in self._common if name not in self._key], _ends(source), self._days(source)
        # A file may have only a part of its first and last days.
        covered = pa.array(days[1:-1] if len(days) > 2 else days, pa.int32())
        staying = staying.filter(pc.is_in(self._day(staying), covered))
        if not (len(staying) and any(self.schema.field(name).type != TEXT for name in rest)):
            return 0
        is_known = pc.is_in(self._keys(last, self._key), self._keys(gone, self._key).combine_chunks())
        again = staying.filter(self._alike_but_for_key(staying, last.filter(pc.invert(is_known))))
        # Two teams' files may both have eight hours for everyone.
        figures = again.select([name for name in rest if not is_dated(again[name].type)])
        is_varied = figures.num_columns and len(np.unique(row_hashes(figures))) > max(2, len(again) / 2)
        return len(again) if (is_varied or pc.any(is_known).as_py()) and 2 * len(again) > len(staying) else 0

    def _day(self, table: pa.Table) -> pa.ChunkedArray:
        """Each row's day in the first column of dates, counted from 1970."""
        dated = (_local(table[one.name]) for one in self.schema if is_dated(one.type))
        return next(dated, pa.chunked_array([], pa.date32())).cast(pa.date32(), safe=False).cast(pa.int32())

    def _days(self, table: pa.Table) -> NDArray[np.int64]:
        return np.sort(self._day(table).unique().drop_null().to_numpy())


def _has_range(column: pa.ChunkedArray) -> bool:
    is_ordered = pa.types.is_integer(column.type) or column.type == TEXT or is_dated(column.type)
    return bool(is_ordered and len(column) and not column.null_count)


def _undated(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(f"int{column.type.bit_width}") if is_dated(column.type) else column


def _range(column: pa.ChunkedArray) -> list[object]:
    return list(pc.min_max(_undated(column)).as_py().values())


def _is_outside(values: pa.ChunkedArray, ends: Sequence[object] | None) -> bool:
    """Whether none of the values is in that range, if there is one."""
    return bool(ends and not pc.any(_is_within(values, ends)).as_py())


def _is_within(values: pa.ChunkedArray, ends: Sequence[object]) -> pa.ChunkedArray:
    values = _undated(values)
    low, high = (pa.scalar(end, values.type) for end in ends)
    return pc.and_(pc.greater_equal(values, low), pc.less_equal(values, high))


def _is_in(values: pa.ChunkedArray, sought: pa.Array) -> pa.ChunkedArray:
    """Whether each value is sought. Arrow hashes all of those at each call, so they are first cut to the range."""
    return pc.is_in(values, sought.filter(_is_within(sought, _range(values))) if _has_range(values) else sought)


def _local(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Times by their own clock, for their days, and to go beside times that have no zone."""
    if not (pa.types.is_timestamp(column.type) and column.type.tz):
        return column
    return pa.chunked_array([pa.array(column.to_pandas().dt.tz_localize(None), pa.timestamp(column.type.unit))])


def _ends(table: pa.Table) -> pa.Table:
    if len(table) <= _SAMPLE:
        return table
    return pa.concat_tables([table.slice(0, _SAMPLE // 2), table.slice(len(table) - _SAMPLE // 2)])


def _coded(values: pa.Array) -> tuple[pa.Array, NDArray[np.intp]]:
    """The different values, and each value's place among those. Whole numbers are sorted far sooner than hashed."""
    if pa.types.is_integer(values.type):
        distinct, codes = np.unique(values.to_numpy(), return_inverse=True)
        return pa.array(distinct), codes
    encoded = values.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _gap(earlier: NDArray[np.int64], later: NDArray[np.int64]) -> list[str]:
    """A step from one source's days to the next's that is longer than the steps within them, such as a weekend."""
    if not (len(earlier) and len(later)):
        return []
    steps = np.diff(earlier)
    usual = max(1, np.diff(later).max(initial=0), 1.2 * np.percentile(steps, 90) if len(steps) else 0)
    if later[0] - earlier[-1] <= usual:
        return []
    return [str(date(1970, 1, 1) + timedelta(int(day))) for day in (earlier[-1] + 1, later[0] - 1)]
