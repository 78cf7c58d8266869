"""Finds the columns of an issue that the issue before it had under another name."""

from collections import Counter
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from bot.channel.channel import Channel
from bot.sandbox.reading import Parsed
from bot.tables.file_names import stem_of, without_copy_marks
from bot.tables.issues import continues, letters, names_of
from bot.tables.measures import kind_of_type
from bot.tables.settled import settled_in
from bot.tables.table import Reading, Table

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_PAIRS, _MOST_ROWS = 9, 50_000
_LEAST_ROWS, _LEAST_SHARE = 2, 0.6
"""Of the rows that both issues have, so many must agree. The others may have been corrected."""


def respellings(reading: Reading, before: Reading) -> dict[str, str]:
    """The names that differ only in case, spaces or underscores, or that are known renames, each with the export's."""
    settled, own = settled_in(before), names_of(reading)
    earlier = {letters(name): one.name for one in settled for name in one.other_names}
    earlier |= {letters(one.name): one.name for one in settled}
    spellings = {name: earlier[letters(name)] for name in own if earlier.get(letters(name), name) not in own}
    return {name: other for name, other in spellings.items() if [*spellings.values()].count(other) == 1}


def in_same_place(reading: Reading, before: Reading) -> dict[str, str]:
    """The new names that stand where a name has gone. That proves nothing, so a person must confirm it."""
    places, pairs = set(zip(names_of(reading), names_of(before), strict=False)), _renames(reading, before)
    # Where most names are new, the order may be too, and the only column of its kind has moved.
    is_only = Counter(() if continues(reading, before) else (name for pair in pairs for name in pair))
    return {new: old for new, old in pairs if (new, old) in places or is_only[new] == is_only[old] == 1}


async def proven_renames(channel: Channel, sheet: Parsed, before: Table) -> dict[str, str]:
    """The new columns that hold the values of one that has gone, in the rows that both issues have."""
    # A hidden column must not take the name of one that only quotes hidden values, or is hidden by a guess.
    earlier = {one.name for one in before.columns if (one.is_hidden or not one.has_tokens) and not one.may_be_renamed}
    pairs = [(new, old) for new, old in _renames(sheet.reading, before) if old in earlier]
    if not 0 < len(pairs) <= _MOST_PAIRS or before.is_large or sheet.reading.is_large:
        return {}
    return await channel.tables.compare(before, partial(_agreeing, await sheet.opened(), pairs))


def _come_and_gone(reading: Reading, before: Reading) -> tuple[list[str], list[str]]:
    own, settled = {*map(letters, names_of(reading))}, settled_in(before)
    earlier = {letters(name) for one in settled for name in one.names}
    come = [name for name in names_of(reading) if letters(name) not in earlier]
    return come, [one.name for one in settled if own.isdisjoint(map(letters, one.names))]


def _renames(reading: Reading, before: Reading) -> list[tuple[str, str]]:
    """The new and gone names that may be one column, by their kinds. `Nov 2026` is never a name for `Oct 2026`."""
    now, then = _kinds(reading), _kinds(before)
    pairs = product(*_come_and_gone(reading, before))
    alike = [(new, old) for new, old in pairs if len({now.get(new), then[old]} - {None}) < 2]
    return [one for one in alike if len({*map(stem_of, one)}) == len({*map(without_copy_marks, one)})]


def _kinds(reading: Reading) -> dict[str, str | None]:
    return {one.name: one.type and kind_of_type(one.type) for one in settled_in(reading)}


def _agreeing(new: "pa.Table", pairs: list[tuple[str, str]], old: "pa.Table") -> dict[str, str]:
    plain = {letters(name): name for name in old.column_names}
    shared = [name for name in new.column_names if letters(name) in plain]
    new_rows, old_rows = _places(new, shared), _places(old, [plain[letters(name)] for name in shared])
    both = new_rows.keys() & old_rows.keys()
    found = []
    for own, earlier in (pair for pair in pairs if both and pair[1] in old.column_names):
        now = new[own].take([new_rows[row] for row in both]).to_pylist()
        then = old[earlier].take([old_rows[row] for row in both]).to_pylist()
        same = [value for value, other in zip(now, then, strict=True) if value == other and value is not None]
        if len(set(same)) >= _LEAST_ROWS and len(same) >= _LEAST_SHARE * len(both):
            found.append((own, earlier))
    return dict(found) if len(found) == len(dict(found)) == len({earlier for _, earlier in found}) else {}


def _places(table: "pa.Table", columns: list[str]) -> dict[tuple[object, ...], int]:
    """The places of the rows that these columns tell apart, near either end of the table."""
    ends = sorted({*range(min(_MOST_ROWS, len(table))), *range(max(0, len(table) - _MOST_ROWS), len(table))})
    places: dict[tuple[object, ...], list[int]] = {}
    rows = zip(*(table[name].take(ends).to_pylist() for name in columns if ends), strict=True)
    for place, row in zip(ends, rows, strict=False):
        places.setdefault(row, []).append(place)
    return {row: own[0] for row, own in places.items() if len(own) == 1}
