"""Dates and times in their usual spellings."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import Choices
from bot.tables.conversion.converted import Converted, Habits
from bot.tables.conversion.spellings import EITHER_ORDER, ONE_ORDER
from bot.tables.grid import Mask, mask, matches
from bot.tables.months import MONTHS

Numbers = NDArray[np.float64]

_COMPACT = "(?P<year>(?:19|20)[0-9]{2})(?P<month>[01][0-9])(?P<day>[0-3][0-9])"
_SERIAL = r"[1-6][0-9]{4}(?:\.[0-9]+)?"
_NOT_A_DATE = r"(?:[0-9][-.][0-9]+|[0-9]{1,3}[-.][0-9])[-.][0-9]{2}"
"""A version such as 1.2.10, or a record such as 9-2-11."""
_DAY = 86_400
_SERIAL_OF_1970 = 25_569
_LAST_OF_2000S = 49
_BY_CHANCE = 8


@dataclass(frozen=True)
class _Fields:
    """NaN where a cell is no date."""

    year: Numbers
    month: Numbers
    day: Numbers
    seconds: Numbers
    offset: Numbers
    has_two_orders: Mask

    def swapped(self, cells: Mask | None = None) -> "_Fields":
        swap = self.has_two_orders if cells is None else cells
        return replace(self, month=np.where(swap, self.day, self.month), day=np.where(swap, self.month, self.day))

    def days(self) -> Numbers:
        """Each date as days since 1970, or NaN where there is no such date."""
        year = self.year + np.where(self.year > 99, 0, np.where(self.year > _LAST_OF_2000S, 1900, 2000))
        months = np.nan_to_num((year - 1970) * 12 + self.month - 1).astype("datetime64[M]")
        first, following = (
            month.astype("datetime64[D]").astype(float) for month in (months, months + np.timedelta64(1, "M"))
        )
        days = first + self.day - 1
        is_real = (self.month >= 1) & (self.month <= 12) & (self.day >= 1) & (days < following) & (self.seconds <= _DAY)
        return np.where(is_real, days, np.nan)


def iso_dates(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The column as dates, if Arrow can cast it as it stands, which is the quick way."""
    for kind in pa.date32(), pa.timestamp("us"):
        try:
            column[:100].cast(kind)
            return column.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def day_comes_first(texts: pa.Array) -> bool | None:
    """The order that these cells prove, if they prove one."""
    day_only, month_only = _orders(_fields(texts, (EITHER_ORDER,)))
    return None if day_only == month_only else day_only > month_only


def to_dates(texts: pa.Array, habits: Habits, *, from_numbers: bool) -> Converted:
    """Reads the texts as dates. With `from_numbers`, 20240131 and a spreadsheet's day count, 45322, are too."""
    fields = _fields(texts, (EITHER_ORDER, *ONE_ORDER, *([_COMPACT] if from_numbers else [])))
    day_first, notices = _choose_order(texts, fields, habits)
    day_only, month_only = _orders(fields)
    proved = Choices(day_first=None if bool(day_only) == bool(month_only) else bool(day_only))
    fields = fields if day_first else fields.swapped()
    if (taken := _taken_the_other_way(texts, fields)).any():
        fields = fields.swapped(taken)
        notices.append(Notice(NoticeKind.DATES_TURNED_BACK, [_order(day_first)]))
    days, seconds = fields.days(), fields.seconds
    if (fields.year[~np.isnan(days)] < 100).any():
        notices.append(Notice(NoticeKind.TWO_DIGIT_YEARS, [f"19{_LAST_OF_2000S + 1}", f"20{_LAST_OF_2000S}"]))
    offsets = np.unique(fields.offset[~np.isnan(fields.offset)])
    if len(offsets) == 2 and np.ptp(offsets) == 3600:
        notices.append(Notice(NoticeKind.SUMMER_TIME))
    elif len(offsets) > 1:
        seconds = seconds - np.nan_to_num(fields.offset)
        notices.append(Notice(NoticeKind.OFFSETS))
    if from_numbers and (is_serial := matches(texts, _SERIAL)).any():
        serials = texts.filter(is_serial).cast(pa.float64()).to_numpy()
        days[is_serial], seconds[is_serial] = serials // 1 - _SERIAL_OF_1970, np.round(serials % 1 * _DAY)
        notices.append(Notice(NoticeKind.SERIAL_DATES))
    is_missing = np.isnan(days)
    micros = np.nan_to_num(days).astype(np.int64) * _DAY * 10**6 + np.round(seconds * 10**6).astype(np.int64)
    values = pa.array(micros, pa.timestamp("us"), mask=is_missing)
    parts = [np.minimum(fields.day, 13) * 14 + np.minimum(fields.month, 13), seconds != 0, fields.offset // 60]
    traits = np.nan_to_num(parts, nan=-1000).T @ [1, 200, 1000]
    values = values if seconds[~is_missing].any() else values.cast(pa.date32())
    return Converted(values, tuple(notices), traits=traits, proved=proved)


def _taken_the_other_way(texts: pa.Array, fields: _Fields) -> Mask:
    """The cells that a spreadsheet of another country made dates of, with day and month swapped.

    It does so wherever it can, and leaves as text just those with a day past the 12th.
    """
    is_text, none = fields.has_two_orders, np.zeros(len(texts), bool)
    if not is_text.any() or (fields.day[is_text] <= 12).any():
        return none
    is_stored = matches(texts, r"[0-9]{4}-[0-9]{2}-.*") & (fields.day != fields.month)
    if not is_stored.any() or (fields.day[is_stored] > 12).any():
        return none
    as_stored, turned = (
        np.nanmax(days) - np.nanmin(days) for days in (fields.days(), fields.swapped(is_stored).days())
    )
    # Over a whole year the dates spread alike either way, but so many cannot all be early in their months by chance.
    return is_stored if turned < as_stored / 2 or (turned <= as_stored and is_stored.sum() > _BY_CHANCE) else none


def _fields(texts: pa.Array, patterns: tuple[str, ...]) -> _Fields:
    year, month, day, offset = np.full((4, len(texts)), np.nan)
    seconds, has_two_orders = np.zeros(len(texts)), np.zeros(len(texts), dtype=bool)
    is_left = ~matches(texts, _NOT_A_DATE)
    for pattern in patterns:
        is_found = is_left & matches(texts, pattern)
        if not is_found.any():
            continue
        found = pc.extract_regex(texts.filter(is_found), f"(?i)^{pattern}$")
        part = dict(zip(found.type.names, found.flatten(), strict=True))
        year[is_found], day[is_found] = _each(part["year"], float), _each(part["day"], float)
        month[is_found] = _each(part["month"], lambda name: MONTHS.get(name.casefold()) or float(name))
        if "hour" in part:
            seconds[is_found], offset[is_found] = _seconds(part), _each(part["zone"], _offset)
        has_two_orders[is_found] = pattern == EITHER_ORDER
        is_left &= ~is_found
    return _Fields(year, month, day, seconds, offset, has_two_orders)


def _each(part: pa.Array, read: Callable[[str], float]) -> Numbers:
    """A part of a date has few distinct spellings, so each is read once."""
    coded = part.dictionary_encode()
    return np.take(np.array([read(text) for text in coded.dictionary.to_pylist()], float), np.asarray(coded.indices))


def _seconds(part: dict[str, pa.Array]) -> Numbers:
    hour, minute, second = (
        _each(part[name], lambda text: float(text.replace(",", ".") or 0)) for name in ("hour", "minute", "second")
    )
    afternoon = mask(pc.starts_with(part["half"], "p", ignore_case=True))
    hour = np.where(mask(pc.equal(part["half"], "")), hour, hour % 12 + 12 * afternoon)
    return hour * 3600 + minute * 60 + second


def _offset(zone: str) -> float:
    if found := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        return int(f"{found[1]}1") * (int(found[2]) * 3600 + int(found[3] or 0) * 60)
    return 0 if zone.upper() in ("Z", "UTC", "GMT") else np.nan


def _orders(fields: _Fields) -> tuple[int, int]:
    """How many cells are dates only with the day first, and how many only with the month first."""
    by_day, by_month = ~np.isnan(fields.days()), ~np.isnan(fields.swapped().days())
    return int(np.sum(by_day & ~by_month)), int(np.sum(by_month & ~by_day))


def _choose_order(texts: pa.Array, fields: _Fields, habits: Habits) -> tuple[bool, list[Notice]]:
    day_only, month_only = _orders(fields)
    said = habits.choices.day_first
    if day_only and month_only:
        day_first = day_only >= month_only if said is None else said
        return day_first, [Notice(NoticeKind.DATE_ORDERS_MIXED, [_order(day_first)])]
    if day_only or month_only:
        is_contrary = said is not None and said != bool(day_only)
        return bool(day_only), [Notice(NoticeKind.DATE_ORDER_PROVEN, [_order(bool(day_only))])] if is_contrary else []
    if said is not None or not (fields.has_two_orders & (fields.day != fields.month)).any():
        return bool(said), []
    day_first = _likelier_order(texts, fields, habits) if habits.day_first is None else habits.day_first
    return day_first, [Notice(NoticeKind.DATE_ORDER_GUESSED, [_order(day_first), _order(not day_first)])]


def _likelier_order(texts: pa.Array, fields: _Fields, habits: Habits) -> bool:
    # No country that writes a decimal comma puts the month first.
    if habits.is_continental or matches(texts, r"[0-9]+\..*").any():
        return True
    firsts, seconds = (np.unique(part[fields.has_two_orders]) for part in (fields.day, fields.month))
    if min(len(firsts), len(seconds)) == 1 and max(len(firsts), len(seconds)) > 2:
        # A part that never changes is the month of a few days, unless it is the 1st of many months.
        steady, changing = sorted((firsts, seconds), key=len)
        is_monthly = steady[0] == 1 and len(changing) == 12
        return (steady is firsts) == bool(is_monthly)
    return habits.has_pounds_or_euros


def _order(day_first: bool) -> str:
    return "day" if day_first else "month"
