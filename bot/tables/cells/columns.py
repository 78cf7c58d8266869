"""Decides each column's type, and says what the decision cost."""

import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.cells.converted import Converted, Habits
from bot.tables.cells.dates import day_comes_first, iso_dates, to_dates
from bot.tables.cells.numbers import EITHER_MARK, IDENTIFIER, decimal_mark, plain_numbers, to_numbers
from bot.tables.cells.spellings import ERROR, MISSING, Kind, kind_of
from bot.tables.choices import Choices
from bot.tables.grid import TEXT, Grid, Mask, mask, matches, without
from bot.tables.wording import quoted
from bot.text import counted

_SAMPLE = 200
_MOST_NOTICES = 12
_MOST_LOST = 0.05
_FEW = 10
_NO_TEXT = ("NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "\\N", "#N/A")
_DATE_NAME = re.compile(r"(?i:(\b|_)(date|datum|fecha|dob)(\b|_))|[a-z]Date\b|日期|日付")
_PLACE_NAME = re.compile(r"(?i)countr|region|continent|market|territor|iso|code")


@dataclass(frozen=True)
class _Distinct:
    """A column as its distinct texts, so that each spelling is looked at once."""

    texts: pa.Array
    places: pa.Array
    counts: np.ndarray

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "_Distinct":
        coded = column.combine_chunks().dictionary_encode()
        return cls(coded.dictionary, coded.indices, np.bincount(coded.indices.drop_null().to_numpy()))

    def cells(self, which: Mask) -> int:
        return int(self.counts[which].sum())

    def examples(self, which: Mask) -> str:
        return f"{counted(self.cells(which), 'cell')}: {quoted(self.texts.filter(which)[:1000].to_pylist())}"


def type_columns(names: Sequence[str], body: Grid, choices: Choices) -> tuple[pa.Table, list[str]]:
    columns = body.cells.columns
    samples = [_sample(column) for column in columns]
    usual = _habits(samples, Habits(choices, separator=body.separator))
    certain = replace(usual, choices=replace(choices, decimal="."))
    habits = [certain if column in body.stored_decimals else usual for column in body.cells.column_names]
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        converted = list(threads.map(_convert, names, columns, samples, habits))
    sharing = defaultdict(list)
    for name, column in zip(names, converted, strict=True):
        for notice in column.notices:
            sharing[notice].append(name)
    notices = [notice.replace("{}", quoted(columns), 1) for notice, columns in sharing.items()]
    if len(notices) > _MOST_NOTICES:
        others = list(dict.fromkeys(name for named in list(sharing.values())[_MOST_NOTICES:] for name in named))
        notices[_MOST_NOTICES:] = [f"There are cells that needed a choice like these in {quoted(others)} too."]
    return pa.table([column.values for column in converted], names=list(names)), notices


def _sample(column: pa.ChunkedArray) -> list[str]:
    """Cells from all along the column. They only choose what to try; the whole column decides."""
    if len(column) > _SAMPLE:
        column = column.drop_null() if column.null_count > 0.9 * len(column) else column
        pieces = [column[start : start + 10] for start in range(0, len(column), max(10, len(column) // 20))]
        return [cell for piece in pieces for cell in piece.to_pylist() if cell] or column.drop_null()[
            :_SAMPLE
        ].to_pylist()
    return [cell for cell in column.to_pylist() if cell]


def _habits(samples: Sequence[list[str]], habits: Habits) -> Habits:
    def written(kind: Kind) -> pa.Array:
        fitting = [sample for sample in samples[:100] if _share(sample, kind) > 0.8]
        return pa.array([cell for sample in fitting for cell in sample], TEXT)

    return replace(habits, decimal=decimal_mark(written(Kind.NUMBER)), day_first=day_comes_first(written(Kind.DATE)))


def _share(sample: Sequence[str], kind: Kind) -> float:
    kinds: list[Kind] = [found for found in map(kind_of, sample[:: len(sample) // 40 + 1]) if found != Kind.MISSING]
    return kinds.count(kind) / len(kinds) if kinds else float(kind == Kind.NUMBER)


def _convert(name: str, column: pa.ChunkedArray, sample: list[str], habits: Habits) -> Converted:
    said = habits.choices.column_types.get(name.casefold())
    if said == "text":
        return Converted(column)
    if not sample:
        return Converted(pa.nulls(len(column), pa.float64()))
    if said == "numbers":
        distinct = _Distinct.of(column)
        return _spread(distinct, to_numbers(distinct.texts, habits), "numbers")
    dates, numbers = _share(sample, Kind.DATE), _share(sample, Kind.NUMBER)
    is_named_date = bool(_DATE_NAME.search(name))
    found = None
    if dates > 0.5 or (dates + numbers > 0.5 and is_named_date):
        found = _dates(column, habits, is_named_date=is_named_date)
    if not found and numbers > 0.5:
        found = _numbers(name, column, sample, habits)
    if not found and _share(sample, Kind.BOOLEAN) == 1:
        found = _booleans(column)
    return found or _text(name, column, sample)


def _dates(column: pa.ChunkedArray, habits: Habits, *, is_named_date: bool) -> Converted | None:
    if (values := iso_dates(column)) is not None:
        return Converted(values)
    distinct = _Distinct.of(column)
    converted = to_dates(distinct.texts, habits, from_numbers=is_named_date)
    lost = _lost(distinct, converted)
    if _is_tolerable(distinct, converted, lost):
        return _spread(distinct, converted, "dates")
    if distinct.cells(lost) < distinct.cells(mask(converted.values.is_valid())):
        return Converted(column, (f"I left {{}} as text, since not all of it is dates ({distinct.examples(lost)}).",))
    return None


def _numbers(name: str, column: pa.ChunkedArray, sample: list[str], habits: Habits) -> Converted | None:
    values = plain_numbers(column)
    if values is not None and not (pa.types.is_floating(values.type) and _may_be_thousands(sample, habits)):
        return Converted(values)
    distinct = _Distinct.of(column)
    if (is_identifier := matches(distinct.texts, IDENTIFIER)).any():
        is_plain = distinct.cells(is_identifier) > distinct.counts.sum() / 20
        notice = f"I left {{}} as text, to keep leading zeros and long ids ({distinct.examples(is_identifier)})."
        return None if is_plain else Converted(column, (notice,))
    converted = to_numbers(distinct.texts, habits)
    if converted.values.null_count == len(distinct.texts):
        return None
    lost = _lost(distinct, converted)
    # Among whole numbers, C5363 or 12b is a code like the others, and not a slip.
    has_codes = (
        pa.types.is_integer(converted.values.type)
        and (lost & matches(distinct.texts, r"[\pL0-9].*[0-9].*|[0-9].*")).any()
    )
    if _is_tolerable(distinct, converted, lost) and not has_codes:
        return _spread(distinct, converted, "numbers")
    if has_codes and np.sum(lost) > _FEW:
        return None
    notice = f"I left {{}} as text, since not all of it is numbers ({distinct.examples(lost)})."
    return Converted(column, (f'{notice} To convert the rest, say "read {name} as numbers".',))


def _may_be_thousands(sample: list[str], habits: Habits) -> bool:
    """Whether 1.234 might mean 1234 here. It might among whole numbers below 1000, as in 950, 1.020, 1.234."""
    marked = [cell.lstrip("-") for cell in sample if "." in cell]
    if not all(re.fullmatch(EITHER_MARK, cell) for cell in marked):
        return False
    if habits.choices.decimal:
        return habits.choices.decimal == ","
    return habits.decimal != "."


def _booleans(column: pa.ChunkedArray) -> Converted | None:
    distinct = _Distinct.of(column)
    is_true, is_false = matches(distinct.texts, "true"), matches(distinct.texts, "false")
    converted = Converted(pa.array(is_true, mask=~(is_true | is_false)))
    return None if _lost(distinct, converted).any() else _spread(distinct, converted, "true or false")


def _text(name: str, column: pa.ChunkedArray, sample: list[str]) -> Converted:
    others = [cell for cell in sample if cell not in _NO_TEXT]
    # NA is also Namibia, North America and sodium.
    has_codes = _PLACE_NAME.search(name) or any(re.fullmatch("[A-Z]{2,5}", cell) for cell in others)
    is_blank = pc.is_in(column, pa.array(_NO_TEXT[1:] if has_codes else _NO_TEXT, TEXT))
    if not pc.any(is_blank).as_py():
        return Converted(column)
    markers = quoted(sorted(pc.unique(column.filter(is_blank)).to_pylist()))
    return Converted(without(column, is_blank), (f"In {{}}, {markers} counts as missing.",))


def _lost(distinct: _Distinct, converted: Converted) -> Mask:
    return mask(converted.values.is_null()) & ~matches(distinct.texts, MISSING)


def _is_tolerable(distinct: _Distinct, converted: Converted, lost: Mask) -> bool:
    kept = distinct.cells(mask(converted.values.is_valid()))
    return kept > 0 and distinct.cells(lost) <= max(_MOST_LOST * kept, kept >= 4)


def _spread(distinct: _Distinct, converted: Converted, noun: str) -> Converted:
    notices = list(converted.notices)
    is_error = matches(distinct.texts, ERROR)
    lost = _lost(distinct, converted)
    if lost.any():
        notices.append(f"What is not {noun} in {{}} counts as missing ({distinct.examples(lost)}).")
    if is_error.any():
        notices.append(f"Errors in {{}} count as missing ({distinct.examples(is_error)}).")
    if (is_marker := mask(converted.values.is_null()) & ~lost & ~is_error).any():
        notices.append(f"In {{}}, {quoted(sorted(distinct.texts.filter(is_marker).to_pylist()))} counts as missing.")
    return Converted(converted.values.take(distinct.places), tuple(notices))
