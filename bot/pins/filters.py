"""Looks in a table for the values that a pin's code filters on. These functions block, and import pyarrow."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from bot.code.mentions import Mentions
from bot.pins.pin import Filter

if TYPE_CHECKING:
    import pyarrow as pa


def filters_in(pieces: Iterable["pa.Table"], mentions: Mentions) -> tuple[Filter, ...]:
    """The named values that the table's columns hold."""
    columns = ((name, piece[name].unique()) for piece in pieces for name in piece.column_names)
    return tuple(dict.fromkeys(found for name, values in columns for found in _held(name, values, mentions)))


def vanished(pieces: Iterable["pa.Table"], filters: Iterable[Filter]) -> list[Filter]:
    left = list(filters)
    for piece in pieces:
        if not (left := [one for one in left if not _holds(piece[one.column], one)]):
            break
    return left


def _held(column: str, values: "pa.Array", mentions: Mentions) -> Iterator[Filter]:
    for text in sorted(mentions.texts - {""}):
        ways = (False, True) if text in mentions.tested else (False,)
        candidates = (Filter(column=column, value=text, is_part=is_part) for is_part in ways)
        if found := next((one for one in candidates if _holds(values, one)), None):
            yield found
    for name, number, is_year in sorted(mentions.numbers):
        if name == column and _holds(values, tested := Filter(column=column, value=number, is_part=is_year)):
            yield tested


def _holds(values: "pa.Array | pa.ChunkedArray", wanted: Filter) -> bool:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    try:
        if not wanted.is_part:
            matches = pc.equal(values, wanted.value)
        elif isinstance(wanted.value, str):
            matches = pc.match_substring(values, wanted.value, ignore_case=True)
        else:
            matches = pc.equal(pc.year(values), wanted.value)
    except (pa.ArrowException, OverflowError):
        # The column cannot hold a value of that kind.
        return False
    return bool(pc.any(matches).as_py())
