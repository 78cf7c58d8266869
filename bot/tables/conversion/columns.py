"""Decides each column's type, and says what the decision cost."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import PERCENT, Choices
from bot.tables.conversion.converted import MIXED, Converted, Habits
from bot.tables.conversion.dates import day_comes_first, iso_dates, to_dates
from bot.tables.conversion.distinct import Counts, Distinct, marker_notice
from bot.tables.conversion.durations import to_durations
from bot.tables.conversion.numbers import (
    CODE_NAME,
    CONTINENTAL_MONEY,
    EITHER_MARK,
    IDENTIFIER,
    decimal_mark,
    is_coded,
    is_scaled,
    names_an_amount,
    plain_numbers,
    shared_unit,
    to_numbers,
    too_long,
    unscaled,
)
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.currencies import USUAL_CODES
from bot.tables.grid import TEXT, Grid, by_column, mask, matches, without
from bot.tables.number_formats import is_scaling

_SAMPLE = 200
_MOST_NOTICES = 12
_FEW_CODES = 10
_NO_TEXT = ("NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "\\N", "#N/A")
_DATE_NAME = re.compile(r"(?i:(\b|_)(date|datum|fecha|dob)(\b|_))|[a-z]Date\b|日期|日付")
_DATE_PART = re.compile(r"(?i)month|mm|day|dd|week|hour|hh|minute|monat|mois|mes")
_SO_FAR = re.compile(r"(?i)\w[ _-]to[ _-]date")
_PLACE_NAME = re.compile(r"(?i)countr|region|continent|market|territor|iso|code")


def type_columns(names: Sequence[str], body: Grid, choices: Choices) -> list[Converted]:
    samples = [sample_of(column) for column in body.cells.columns]
    columns = by_column(convert_column, body.cells.columns, names, samples, habits_of(body, samples, choices))
    rows = {*body.numbers[:_SAMPLE].tolist()}
    scaled = {place for (row, place), code in body.formats.items() if row in rows and is_scaling(code)}
    return [
        replace(column, is_shown_scaled=place in scaled)
        for column, place in zip(columns, body.cells.column_names, strict=True)
    ]


def habits_of(body: Grid, samples: Sequence[list[str]], choices: Choices) -> list[Habits]:
    """How each column's cells are written, by the whole table's habits and by what the file stores."""
    has_money = any(re.search(rf"[$€£₹¥]|\b(?:{USUAL_CODES})\b", line) for line in body.text_above)
    usual = _habits(samples, Habits(choices, separator=body.separator, has_money=has_money))
    certain = replace(usual, choices=replace(choices, decimal="."), has_decimals=True)
    return [
        replace(certain if column in body.stored_decimals else usual, has_durations=column in body.stored_durations)
        for column in body.cells.column_names
    ]


def column_notices(names: Sequence[str], columns: Sequence[Converted]) -> list[Notice]:
    """Gives each notice its column. Columns with the same notice share one, as do all of a kind past the first few."""
    sharing = defaultdict(list)
    for name, column in zip(names, columns, strict=True):
        for notice in column.notices:
            sharing[notice].append(name)
    notices = [replace(notice, columns=named) for notice, named in sharing.items()]
    alike = defaultdict(list)
    for notice in notices[_MOST_NOTICES:]:
        alike[notice.kind, notice.facts].append(notice)
    return [*notices[:_MOST_NOTICES], *map(_as_one, alike.values())]


def proved_by(columns: Sequence[Converted]) -> Choices:
    """The order of dates and the decimal mark, where some column proves one and none proves the other."""
    orders = {column.proved.day_first for column in columns} - {None}
    marks = {column.proved.decimal for column in columns} - {None}
    return Choices(
        day_first=orders.pop() if len(orders) == 1 else None, decimal=marks.pop() if len(marks) == 1 else None
    )


def _as_one(notices: Sequence[Notice]) -> Notice:
    columns = [column for notice in notices for column in notice.columns]
    count = sum(notice.count * len(notice.columns) for notice in notices)
    return replace(notices[0], columns=columns, count=count, values=())


def sample_of(column: pa.ChunkedArray) -> list[str]:
    """Cells from all along the column. They only choose what to try; the whole column decides."""
    cells = column.drop_null() if column.null_count > len(column) / 2 else column
    starts = range(0, len(cells), max(10, len(cells) * 10 // _SAMPLE))
    return [cell for start in starts for cell in cells[start : start + 10].to_pylist() if cell]


def _habits(samples: Sequence[list[str]], habits: Habits) -> Habits:
    def written(kind: Kind, telling: str) -> pa.Array:
        fitting = [sample for sample in samples[:100] if _share(sample, kind) > 0.8]
        return pa.array([cell for sample in fitting for cell in filter(re.compile(telling).search, sample)], TEXT)

    # Whole numbers and dates that start with their year prove nothing.
    numbers, dates = written(Kind.NUMBER, r"\D"), written(Kind.DATE, r"^(?!\d{4})")
    signs = {*"".join(numbers.to_pylist())}
    return replace(
        habits,
        decimal=decimal_mark(numbers) if len(numbers) else None,
        day_first=day_comes_first(dates) if len(dates) else None,
        has_pounds_or_euros=bool(signs & {*"£€"}) and "$" not in signs,
    )


def _share(sample: Sequence[str], kind: Kind) -> float:
    kinds: list[Kind] = [found for found in map(kind_of, sample[:: len(sample) // 40 + 1]) if found != Kind.MISSING]
    return kinds.count(kind) / len(kinds) if kinds else float(kind == Kind.NUMBER)


def convert_column(
    column: pa.ChunkedArray,
    name: str,
    sample: list[str],
    habits: Habits,
    *,
    counts: Counts | None = None,
    is_text: bool = False,
) -> Converted:
    """Gives the column its type. `counts` is as for `Distinct.of`. `is_text` says that earlier rows were text."""
    said = habits.choices.column_types.get(name.casefold())
    if said == "text":
        if width := habits.choices.widths.get(name.casefold()):
            column = pc.if_else(pc.utf8_is_decimal(column), pc.utf8_lpad(column, width, "0"), column)
        return Converted(column, is_plain=True)
    if is_text:
        return _text(name, column, sample)
    if column.null_count == len(column):
        return Converted(pa.nulls(len(column), pa.float64()))
    if is_scaled(name, sample, habits):
        own = convert_column(unscaled(column), name, unscaled(pa.array(sample)).to_pylist(), habits, counts=counts)
        if own.values.type == pa.float64():
            return replace(own, notices=(*own.notices, Notice(NoticeKind.SCALE_LETTERS)), is_plain=False)
    unit, written = shared_unit(name, sample) if _share(sample, Kind.TEXT) > 0.5 else ("", "")
    if unit:
        bare, told = pc.replace_substring_regex(column, written, ""), replace(habits, is_money=written[0] == "^")
        own = convert_column(bare, name, [re.sub(written, "", cell) for cell in sample], told, counts=counts)
        if own.values.type in (pa.int64(), pa.float64()) and not own.unit:
            return replace(own, notices=(*own.notices, Notice(NoticeKind.CURRENCY, [unit])), unit=unit, is_plain=False)
    if said == "numbers":
        distinct = Distinct.of(column, counts)
        if _share(sample, Kind.TIME) > 0.5 and (lengths := to_durations(name, distinct.texts, is_certain=True)):
            return distinct.spread(lengths, "a length of time")
        return distinct.spread(to_numbers(distinct.texts, habits), "a number", is_told=True)
    dates, numbers = _share(sample, Kind.DATE), _share(sample, Kind.NUMBER)
    is_named_date = bool(_DATE_NAME.search(name)) and not _SO_FAR.search(name)
    found = None
    if dates > 0.5 or (dates + numbers > 0.5 and is_named_date):
        found = _dates(column, counts, habits, from_numbers=is_named_date or dates > 0.5)
    if not found and numbers > 0.5:
        found = _numbers(name, column, counts, sample, habits)
    if not found and _share(sample, Kind.BOOLEAN) == 1:
        found = _booleans(column, counts)
    if not found and _share(sample, Kind.TIME) > 0.5:
        found = _durations(name, column, counts, habits)
    return found or _text(name, column, sample)


def _dates(column: pa.ChunkedArray, counts: Counts | None, habits: Habits, *, from_numbers: bool) -> Converted | None:
    if (values := iso_dates(column)) is not None:
        return Converted(values, is_plain=True)
    distinct = Distinct.of(column, counts)
    converted = to_dates(distinct.texts, habits, from_numbers=from_numbers)
    lost = distinct.lost(converted)
    if distinct.can_spare(lost, converted):
        return distinct.spread(converted, "a date")
    if distinct.cells(lost) < distinct.cells(mask(converted.values.is_valid())):
        return Converted(column, (distinct.notice(NoticeKind.NOT_ALL_DATES, lost),), traits=lost)
    return None


def _numbers(
    name: str, column: pa.ChunkedArray, counts: Counts | None, sample: list[str], habits: Habits
) -> Converted | None:
    values = plain_numbers(column)
    if values is not None and not (pa.types.is_floating(values.type) and _may_be_thousands(sample, habits)):
        has_point = not habits.has_decimals and any(
            "." in one and not re.fullmatch(f"-?{EITHER_MARK}", one) for one in sample
        )
        return Converted(values, is_plain=True, proved=Choices(decimal="." if has_point else None))
    distinct = Distinct.of(column, counts)
    is_identifier = matches(distinct.texts, IDENTIFIER)
    if is_identifier.any() and not (_DATE_PART.fullmatch(name) and matches(distinct.texts, ".{1,2}").all()):
        is_usual = distinct.cells(is_identifier) > (len(column) if counts is None else counts.sum()) / 20
        return None if is_usual else Converted(column, (distinct.notice(NoticeKind.IDENTIFIERS, is_identifier),))
    if CONTINENTAL_MONEY.search(name) and not habits.is_continental and not any("," in cell for cell in sample):
        habits = replace(habits, is_money=True)
    converted = to_numbers(distinct.texts, habits)
    if converted.values.null_count == len(distinct.texts) or (converted.unit and is_coded(name, distinct.texts)):
        return None
    if (is_long := too_long(distinct.texts, converted.values)).any():
        return Converted(column, (distinct.notice(NoticeKind.TOO_MANY_DIGITS, is_long),), traits=is_long)
    lost = distinct.lost(converted)
    # Among whole numbers, C5363 or 12b is a code like the others, and not a slip.
    may_be_codes = pa.types.is_integer(converted.values.type) and not names_an_amount(name)
    codes = np.sum(distinct.among(lost, r"[\pL0-9][^+=]*[0-9][^+=]*|[0-9][^+=]*")) * may_be_codes
    if distinct.can_spare(lost, converted) and not codes:
        return distinct.spread(_with_bare_amounts(converted, distinct), "a number")
    # Codes have one length, or come once each. Figures that do neither are counts with a slip.
    figures = [cell for cell in sample if cell.isdecimal()]
    are_counts = len({*map(len, figures)}) > 1 and len({*figures}) < len(figures) and not CODE_NAME.search(name)
    is_mostly = not codes or (are_counts and distinct.can_spare(lost, converted))
    is_mostly &= distinct.cells(lost) <= distinct.cells(mask(converted.values.is_valid())) / 3
    # So are words among long numbers of one length, which nobody adds up.
    widths = {len(cell) if cell.isdecimal() and cell[-2:] != "00" else 0 for cell in sample if cell[-1].isdigit()}
    is_mostly &= len(widths) != 1 or min(widths) < 7
    kind = NoticeKind.MOSTLY_NUMBERS if is_mostly else NoticeKind.NOT_ALL_NUMBERS
    return None if codes > _FEW_CODES else Converted(column, (distinct.notice(kind, lost),))


def _with_bare_amounts(converted: Converted, distinct: Distinct) -> Converted:
    if converted.unit in ("", MIXED, PERCENT):
        return converted
    is_amount = mask(pc.not_equal(converted.values, 0))
    is_bare = is_amount & matches(distinct.texts, r"[^\pL\p{Sc}]*(?:[CD]R\)?)?")
    is_rare = is_bare[is_amount.argmax()] and distinct.cells(is_bare) > distinct.cells(is_amount & ~is_bare)
    return replace(converted, has_bare=bool(is_bare.any()), is_sign_rare=bool(is_rare))


def _may_be_thousands(sample: list[str], habits: Habits) -> bool:
    """Whether 1.234 might mean 1234 here."""
    if not all(re.fullmatch(EITHER_MARK, cell.lstrip("-")) for cell in sample if "." in cell):
        return False
    return (habits.choices.decimal or habits.decimal) != "."


def _durations(name: str, column: pa.ChunkedArray, counts: Counts | None, habits: Habits) -> Converted | None:
    distinct = Distinct.of(column, counts)
    converted = to_durations(name, distinct.texts, is_certain=habits.has_durations)
    if converted and distinct.can_spare(distinct.lost(converted), converted):
        return distinct.spread(converted, "a length of time")
    return None


def _booleans(column: pa.ChunkedArray, counts: Counts | None) -> Converted | None:
    distinct = Distinct.of(column, counts)
    is_true, is_false = matches(distinct.texts, "true"), matches(distinct.texts, "false")
    converted = Converted(pa.array(is_true, mask=~(is_true | is_false)))
    return None if distinct.lost(converted).any() else distinct.spread(converted, "true or false")


def _text(name: str, column: pa.ChunkedArray, sample: list[str]) -> Converted:
    # NA is also Namibia and North America.
    has_codes = _PLACE_NAME.search(name) or any(re.fullmatch("[A-Z]{2,5}", cell) for cell in {*sample} - {*_NO_TEXT})
    is_blank = pc.is_in(column, pa.array(_NO_TEXT[1:] if has_codes else _NO_TEXT, TEXT))
    if not pc.any(is_blank).as_py():
        return Converted(column, is_plain=True)
    notice = marker_notice(pc.unique(column.filter(is_blank)).to_pylist())
    return Converted(without(column, is_blank), (notice,), is_plain=True)
