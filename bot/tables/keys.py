"""Tells from samples of an export's issues how their columns are to be compared. It runs inside the jail."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.combining import cast_to
from bot.tables.grid import TEXT, is_dated
from bot.tables.months import MONTHS

_GLANCE, _FEW, _MOSTLY = 200, 5, 0.75
_PERIOD_NAME = re.compile(
    r"(?i)(?:(?:fiscal|iso|calendar|order|report|reporting|billing|year)[\W_]?)?"
    r"(?:date|week|wk|[ck]w|month|quarter|qtr|year|fy|period)(?:[\W_]*(?:no|nr|num|number|of|end|ending|start|name))?\W*"
)
_PERIOD = re.compile(
    rf"(?i)(?:(?:19|20)\d\d[ ./-]?)?(?:(?:week|wk|w|kw|q|h|fy) ?\d\d?|{'|'.join(MONTHS)})(?:[ ./-]*(?:19|20)?\d\d)?"
    r"|(?:19|20)\d\d[./-][01]?\d|[01]?\d[./-](?:19|20)\d\d"
)
_STAMP_NAME = re.compile(
    r"(?i)export(?:ed|[\W_]*(?:date|time))|extracted|generated|printed|pulled|synced|(?<!up)loaded"
    r"|updated|modified|snapshot(?![\W_]*da)|(?<![a-z])as[\W_]?(?:of|at)(?![a-z])"
)
_OF_A_PERSON = re.compile(r"(?i)birth|(?<![a-z])(?:dob|hired?|join(?:ed|ing)?)(?:date)?(?![a-z])")
"""Such a date comes with its person each time, and does not say when a row was."""
_COUNTER_NAME = re.compile(r"(?i)(?:row|line|s)?[\W_]*(?:id|no|nr|number|index|#)\.?|row")


def joined(table: pa.Table, names: Sequence[str]) -> pa.ChunkedArray:
    texts = [cast_to(table[name], TEXT).fill_null("\x00") for name in names]
    return pc.binary_join_element_wise(*texts, pa.scalar("\x1f", TEXT))


def repeats(values: pa.ChunkedArray) -> int:
    return len(values) - len(values.unique())


def loose(table: pa.Table, caseless: Sequence[str], unpadded: Sequence[str]) -> pa.Table:
    """With some columns in lower case, and some without their leading zeros."""
    for place, name in enumerate(table.column_names):
        if name in caseless:
            table = table.set_column(place, name, pc.utf8_lower(table[place]))
        if name in unpadded:
            table = table.set_column(place, name, pc.utf8_ltrim(table[place], "0"))
    return table


def lose_zeros(files: Sequence[pa.Table], key: Sequence[str]) -> list[str]:
    """The columns whose codes have leading zeros in some rows and not in others, as after a save in Excel."""
    rows, found = pa.concat_tables(files), []
    for name in (name for name in key if rows[name].type == TEXT):
        if pc.any(pc.starts_with(rows[name], "0")).as_py():
            digits = rows[name].filter(pc.utf8_is_digit(rows[name]))
            if len(pc.utf8_length(digits).unique()) > 1 and not _has_both(files, key, (), [name]):
                found.append(name)
    return found


def change_case(files: Sequence[pa.Table], key: Sequence[str], others: Sequence[str]) -> list[str]:
    """The columns of the key, if a row comes again with it in another case."""
    rows = pa.concat_tables(files)
    texts = [name for name in key if rows[name].type == TEXT]
    merged = _merged(rows, key, texts, ()) if texts else 0
    if not merged or _has_both(files, key, texts, ()):
        return []
    # Two ids such as `a1B` and `a1b` may differ in case alone. Names and addresses do not.
    values = rows[texts[0]].drop_null().unique()
    counts = pc.value_counts(pc.utf8_lower(values))
    values = values.filter(pc.is_in(pc.utf8_lower(values), counts.field(0).filter(pc.greater(counts.field(1), 1))))
    if key[1:] or not pc.any(pc.match_substring_regex(values, r"^[^@\s]*\d[^@\s]*$")).as_py():
        return texts
    if _merged(rows, [*key, *others], texts, ()):
        return texts
    is_mixed = pc.any(pc.match_substring_regex(values, r"[a-z].*[A-Z]|[A-Z].*\d.*[a-z]")).as_py()
    agrees = (_merged(rows, [*key, name], texts, ()) for name in others if name not in key)
    return texts if not is_mixed and (merged > 1 or any(agrees)) else []


def _merged(rows: pa.Table, names: Sequence[str], caseless: Sequence[str], unpadded: Sequence[str]) -> int:
    return repeats(joined(loose(rows, caseless, unpadded), names)) - repeats(joined(rows, names))


def _has_both(files: Sequence[pa.Table], key: Sequence[str], caseless: Sequence[str], unpadded: Sequence[str]) -> bool:
    """Whether one file has both spellings, which are then two keys."""
    return any(_merged(file, key, caseless, unpadded) for file in files)


def naming_parts(rows: pa.Table, key: Sequence[str]) -> list[str]:
    """The columns of a key without which the rest names no row, as a line's number does not without its order's.

    A blank in another, such as a day's sales with no shop, is a value like any.
    """
    periods = [name for name in key if is_period(rows, name)]
    counts = {name: pc.count_distinct(rows[name]).as_py() for name in key if name not in periods}
    most = max(counts.values(), default=0)
    is_naming = not periods or 2 * most > len(rows)
    numbers = [name for name in counts if pa.types.is_integer(rows[name].type)]
    # A line's number may have more values than its few orders have.
    naming = [name for name, count in counts.items() if is_naming and count == most]
    return [*periods, *naming, *([key[0]] if naming and {*naming} <= {*numbers} else [])]


def stamps(files: Sequence[pa.Table], names: Sequence[str]) -> list[str]:
    """The columns that say when a file was made or a row was last changed, and not which row it is."""
    last = files[-1]
    periods = [name for name in names if is_period(last, name)]
    steady = [name for name in periods if is_steady(files, name)]
    named = [name for name in names if _STAMP_NAME.search(name) and (name in periods or is_steady(files, name))]
    found = [*named, *(steady if any(_dates_rows(files, name) for name in periods if name not in named) else ())]
    return found if {*names} - {*found} else []


def row_counter(files: Sequence[pa.Table], names: Sequence[str]) -> str | None:
    """The column that only numbers the rows, and starts again in the last file."""
    named = (name for name in names if name == names[0] or _COUNTER_NAME.fullmatch(name))
    again = (name for name in named if _counts(files[-1], name) and any(_counts(file, name) for file in files[:-1]))
    return next((name for name in again if not is_period(files[-1], name)), None)


def renumbers(file: pa.Table, replaced: pa.Table, key: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the key starts again for other rows: those that it replaces have other dates, and nothing in common."""
    if key[1:] or is_period(file, key[0]):
        return False
    places = pc.index_in(replaced[key[0]][:_GLANCE], file[key[0]][:_GLANCE].combine_chunks())
    old, new = replaced[:_GLANCE].filter(places.is_valid()), file.take(places.drop_null())
    varied = [name for name in names if name != key[0] and not is_steady([old], name)]
    stays = (_stays(joined(old, [name]), joined(new, [name])) for name in varied)
    undated = [name for name in varied if not is_period(old, name)]
    # A ticket may change its status and its date, and an account all its figures, and still be the same one.
    is_numbered = _counts(file, key[0]) or (len(old) >= _FEW and len({old[name].type == TEXT for name in undated}) > 1)
    return is_numbered and undated != varied and not any(stays)


def _stays(old: pa.ChunkedArray, new: pa.ChunkedArray) -> bool:
    """Whether most rows keep their value, and not by chance, as they do where nearly all are `paid`."""
    is_equal = old.to_numpy()[:, None] == new.to_numpy()
    return bool(is_equal.diagonal().mean() > max(_MOSTLY, (1 + is_equal.mean()) / 2))


def _counts(file: pa.Table, name: str) -> bool:
    values = file[name].slice(0, _GLANCE).to_pylist()
    return values in (list(range(len(values))), list(range(1, len(values) + 1)))


def _dates_rows(files: Sequence[pa.Table], period: str) -> bool:
    """Whether it varies, and says when a row was with no other column's help, as a week's number does not."""
    values = files[-1][period].slice(0, _GLANCE)
    has_year = values.type == TEXT and pc.all(pc.match_substring_regex(values, r"(19|20)\d\d")).as_py()
    return bool(is_dated(values.type) or has_year) and not is_steady(files, period)


def is_steady(files: Sequence[pa.Table], name: str) -> bool:
    return all(pc.count_distinct(file[name]).as_py() <= 1 for file in files)


def is_period(rows: pa.Table, name: str) -> bool:
    kind = rows[name].type
    if _OF_A_PERSON.search(name):
        return False
    if is_dated(kind) or (_PERIOD_NAME.fullmatch(name) and (kind == TEXT or pa.types.is_integer(kind))):
        return True
    values = rows[name].slice(0, _GLANCE).drop_null().unique().to_pylist() if kind == TEXT else []
    return bool(values) and all(map(_PERIOD.fullmatch, values))
