"""Finds the columns of an issue that the issue before it had under another name."""

from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from bot.channel.channel import Channel
from bot.sandbox.reading import Parsed
from bot.tables.issues import letters, names_of
from bot.tables.measures import kind_of_type
from bot.tables.table import Reading, Table

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_PAIRS, _MOST_ROWS = 9, 50_000
_LEAST_ROWS, _LEAST_SHARE = 2, 0.6
"""Of the rows that both issues have, so many must agree. The others may have been corrected."""


def respellings(reading: Reading, before: Reading) -> dict[str, str]:
    """The names that differ only in case, spaces or underscores, each with its earlier spelling."""
    earlier, own = {letters(name): name for name in names_of(before)}, names_of(reading)
    spellings = {name: earlier[letters(name)] for name in own if earlier.get(letters(name), name) not in own}
    return {name: other for name, other in spellings.items() if [*spellings.values()].count(other) == 1}


def in_same_place(reading: Reading, before: Reading) -> dict[str, str]:
    """The new names that stand where a name has gone. That proves nothing, so a person must confirm it."""
    places = set(zip(names_of(reading), names_of(before), strict=False))
    return dict(pair for pair in _candidates(reading, before) if pair in places)


async def proven_renames(channel: Channel, sheet: Parsed, before: Table) -> dict[str, str]:
    """The new columns that hold the values of one that has gone, in the rows that both issues have."""
    pairs = _candidates(sheet.reading, before)
    if not 0 < len(pairs) <= _MOST_PAIRS or before.is_large or sheet.reading.is_large:
        return {}
    return await channel.tables.read(before, partial(_agreeing, sheet, before, pairs))


def _candidates(reading: Reading, before: Reading) -> list[tuple[str, str]]:
    own, earlier = (set(map(letters, names_of(one))) for one in (reading, before))
    come = [one for one in reading.columns if letters(one.name) not in earlier]
    gone = [one for one in before.columns if letters(one.name) not in own and not one.has_tokens]
    return [
        (new.name, old.name) for new, old in product(come, gone) if kind_of_type(new.type) == kind_of_type(old.type)
    ]


def _agreeing(sheet: Parsed, before: Table, pairs: list[tuple[str, str]], old: "pa.Table") -> dict[str, str]:
    import pyarrow as pa

    new = pa.ipc.open_file(pa.py_buffer(bytes(sheet.arrow))).read_all()
    new.validate(full=True)
    plain = {letters(one.name): one.name for one in before.columns if not one.has_tokens}
    shared = [name for name in new.column_names if letters(name) in plain]
    new_rows, old_rows = _places(new, shared), _places(old, [plain[letters(name)] for name in shared])
    both = new_rows.keys() & old_rows.keys()
    found = []
    for own, earlier in pairs if both else ():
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
