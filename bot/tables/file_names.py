"""Reads a file's name as the words that stay from one issue of an export to the next, and the period that it names."""

import re
import unicodedata
from calendar import month_abbr
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache, reduce
from typing import NamedTuple
from urllib.parse import unquote

from babel import Locale

from bot.tables.months import MONTHS, SURE_MONTHS
from bot.tables.names import ENDINGS

_YEAR, _DAY = r"(?:199\d|20[0-4]\d)", r"(?:[0-3]?\d)"
_MONTH = "|".join(sorted(SURE_MONTHS, key=len, reverse=True))
_TIME = r"(?:[0-2]\d|\d(?= ))(?: ?[0-5]\d(?: ?[0-5]\d(?: \d{3}(?:\d{3,6})?)?(?: [01]\d ?[03]0)?)?)"
_ZONE = r"(?: (?:z|utc|gmt|bst|ces?t|[ecmp][sd]t))?"
_FRACTION = re.compile(r"(?<=T\d\d[_:.-]\d\d[_:.-]\d\d)\.\d+")
"""Of a second. It may have any number of digits."""
_CLOCK = rf"(?: (?:t|at|um))?(?P<clock> (?!{_YEAR} ?[01]\d ?[0-3]\d(?!\d)){_TIME})?(?: (?P<half>[ap]m))?{_ZONE}"
_NTH = r"(?: (?:st|nd|rd|th))?"
_WEEK = r"(?:week|wk|w|[ck]w|woche|sem(?:aine|ana)?)"
_PERIODS = [
    re.compile(rf"(?<!\S){pattern}(?!\S)")
    for pattern in (
        rf"(?P<name>{_MONTH}) (?P<day>{_DAY}){_NTH} (?P<year>{_YEAR}){_CLOCK}",
        rf"(?P<day>{_DAY}){_NTH} (?P<name>{_MONTH}) (?P<year>{_YEAR}){_CLOCK}",
        rf"(?P<year>{_YEAR}) ?(?P<month>[01]\d) ?(?P<day>[0-3]\d){_CLOCK.replace('clock> ', 'clock> ?')}",
        rf"(?P<year>{_YEAR}) (?:年 )?(?P<month>[01]?\d) (?:月 )?(?P<day>{_DAY})(?: 日)?{_CLOCK}",
        rf"(?P<either>[0-3]\d[0-3]\d)(?P<year>{_YEAR}){_CLOCK}",
        rf"(?P<either>{_DAY} {_DAY}) (?P<year>{_YEAR}){_CLOCK}",
        rf"(?P<either>{_DAY} {_DAY}) (?P<year>\d\d)(?! {_DAY}$){_CLOCK}",
        rf"(?P<six>\d{{6}}){_CLOCK}",
        r"(?P<seconds>1[5-9]\d{8})(?:\d{3})?",
        rf"(?:(?P<year>{_YEAR}) )?{_WEEK} (?P<week>[0-5]?\d)(?: (?P<late>{_YEAR}))?",
        r"(?P<part>[1-4] q) (?P<late>(?:20)?\d\d)",
        rf"(?:(?:fy )?(?P<year>{_YEAR}) )?(?P<part>[qh] [1-4])(?: (?:fy )?(?P<late>{_YEAR}|\d\d))?",
        rf"(?:(?:fy )?(?P<year>{_YEAR}) )?(?:(?P<day>{_DAY}){_NTH}(?: de)? )?(?P<name>{_MONTH})"
        rf"(?: (?P<short>{_DAY}){_NTH})?(?:(?: de)? (?P<late>{_YEAR}){_CLOCK})?",
        rf"(?:fy )?(?P<year>{_YEAR}) ?(?:年 )?(?P<month>[01]?\d)(?: 月)?",
        rf"(?P<month>[01]?\d) (?P<year>{_YEAR})",
        r"(?P<either>[0-3]\d [0-3]\d)",
        rf"(?:(?:fy )?(?P<year>{_YEAR})|fy (?P<late>\d\d))",
    )
]
_CORRECTION = r"(?:v|ver|version|rev) \d\d?|final|corrected|updated|revised|amended|(?<= )fixed(?! [^\W\d])"
_COPY_MARKS = re.compile(rf"(?<!\S)(?:(?:copy|kopie|copie|copia|cópia)(?: of| von| de| \d\d?)?|{_CORRECTION})(?!\S)")
_NOISE = re.compile(
    r"\(\d{1,3}\)|\[\d\d?\]|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
    rf"|(?<=\d\d)\+[01]\d[:_]?[03]0\b|(?<![\d.-])\d\d?[-–](?=\d\d? (?:{_MONTH})\b)",
    re.IGNORECASE,
)
"""Marks of a download, an id for each file, an offset from UTC, and the 7 of "7-13 Dec"."""
_RANGE = re.compile(rf"\b({_MONTH}) \d\d?[-–](\d\d?)\b(?![-–])", re.IGNORECASE)
_YEAR_LAST = re.compile(rf"(?<!\d)(\d\d?)([._-])(\d\d?)\2({_YEAR})(?!\d)")
"""It is made one word, or its year and a time such as 09.15 would read as another date."""
_SAYS_PERIOD = re.compile(rf"fy |.*[年月]|(?!{_YEAR} ).*[a-z]")
"""Their words show these to be periods, whatever the file holds."""
_WRITTEN_AS_DATE = re.compile(
    rf"(?<!\d)(?<!\d[.-])(?:{_YEAR}[.-]\d\d|(?<![.-])[01]\d[.-]{_YEAR})(?![_ .-]?\d)|{_YEAR}-\d\d-\d\d(?!\d)"
)
_BESIDE_A_MONTH = [
    re.compile(rf"(?<!\d)(?<!\d[._ -]){pattern}(?![._ -]?\d)")
    for pattern in (
        rf"(?<![QqHhWw])(?P<number>{_DAY})[_ ](?P<month>[01]\d)[.-](?P<year>{_YEAR})",
        rf"(?P<year>{_YEAR})[.-](?P<month>[01]\d)[_ ](?P<number>\d\d?)",
    )
]
"""A date has one separator, so the 10 of `shop_10_11.2026` is no day. It is put where it cannot be read as one."""
_COARSER = re.compile(
    rf"(?i)(?<![^\W_])[qh][1-4](?=[ _-]+(?:(?:{_MONTH})(?![^\W\d_])|[01]\d[._ -]{_YEAR}|{_YEAR}[._ -][01]\d(?!\d)))"
)
"""A quarter in front of a month says nothing more, and its number is no day."""
_RANGE_START = re.compile(rf"(?<![\d.])(\d\d)\.(\d\d)?\.?(?=(?: ?[-–_] ?| bis | to )(\d\d)\.(\d\d)\.{_YEAR})")
_FIRST_OF_RANGE = re.compile(
    rf"(?i)(?<![^\W_])(?:(?:{_MONTH}) (\d\d?)[-–]\d\d?\b(?![-–])|(?<![.-])(\d\d?)[-–]\d\d? (?:{_MONTH})\b"
    r"|(?<!\.)(\d\d)\.(?:\d\d\.?)?(?: ?[-–_] ?| bis | to )\d\d\.\d\d\.)"
)
_WEEKS_OF_A_MONTH = [
    re.compile(rf"(?<!\S){pattern}(?!\S)")
    for pattern in (
        rf"(?P<month>{_MONTH})(?P<year> {_YEAR})? {_WEEK} 0?(?P<week>[1-5])",
        rf"{_WEEK} 0?(?P<week>[1-5])(?: of)? (?P<month>{_MONTH})(?! {_DAY}\b)(?P<year> {_YEAR})?",
        rf"(?P<year>{_YEAR}) (?P<month>0[1-9]|1[0-2]) {_WEEK} 0?(?P<week>[1-5])",
    )
]
_SPLIT_YEAR = re.compile(r"(?i)(?:fy ?)?(?<!\d)20([1-4]\d)[-–_](?:20)?(\d\d)(?!\d)")
"""A year such as 2026-27 starts in April or later, and ends by August."""
_FISCAL_PERIOD = re.compile(r"\b(fy \d+) (?:p|period) (\d\d?)\b")
_LANGUAGES = "en", "de", "fr", "es", "it", "pt", "nl", "sv"
_A_DAY = "@"
"""Stands where a day's date was, among a name's words."""


def correction_marks(file_name: str) -> set[str]:
    """The words by which a file takes the place of an earlier one, such as `corrected` and `v2`."""
    return {*re.findall(rf"(?<!\S)(?:{_CORRECTION})(?!\S)", _words(file_name))}


def says_it_corrects(file_name: str, earlier_name: str) -> bool:
    """Whether an undated name marks a correction of the earlier file. `v2` and `updated` may well be next week's."""
    marks = correction_marks(file_name)
    return bool(marks & {"corrected", "revised", "amended", "fixed"} and marks - correction_marks(earlier_name))


class Name(NamedTuple):
    family: str
    """The words that stay from one issue to the next, with each number that is not shown to be a period."""
    period: str
    """The first day that it may stand for, or empty."""
    is_dated: bool
    """That is no guess."""
    months: int = 0
    """How long the period is, if it is a month or longer."""
    since: str = ""
    """Where it names a stretch of time that ends with the period, the first day of that."""


@dataclass(frozen=True)
class Evidence:
    """What can show that bare digits are a period. Without it, `store_2001` may as well be a store's number."""

    arrival: date
    span: tuple[date, ...] = ()
    """The first and the last of the file's own dates, if it has any."""
    has_short_years: bool = False
    """Its export's names have shown that the 25 of `Nov-25` is a year."""

    def shows(self, day: date, found: re.Match[str]) -> bool:
        """Whether the digits that were found stand for the period that starts on `day`."""
        parts, age = {name for name, text in found.groupdict().items() if text}, abs(day - self.arrival).days
        is_near = any(abs(day - end).days <= 14 for end in self.span)
        if parts & {"name", "week", "part"}:
            # Only a year in front of the words is in doubt.
            is_own = bool(self.span) and self.span[0] - timedelta(184) <= day <= self.span[1] + timedelta(31)
            return "late" not in parts and (self._is_recent(day) or (is_own if self.span else age <= 366))
        if parts & {"day", "either", "six", "seconds"}:
            is_written_out = bool(re.match(r"\d{4} \d\d? \d", found[0]))
            return is_near or age <= (366 if parts & {"year", "seconds"} else 31) or (is_written_out and not self.span)
        if found[0].isdecimal() and "month" in parts and age <= 366:
            return True
        if not self.span:
            return age <= 366 and bool(re.fullmatch(r"\d{4} ?\d\d", found[0]))
        # The dates show one month and one year, so two files with the same dates are never two periods.
        end = max(self.span[0], self.span[1] - timedelta(7 if "month" in parts else 31))
        return day == end.replace(day=1, month=end.month if "month" in parts else 1)

    def rules_out(self, year: str) -> bool:
        if not self.span or _whole_year(year) in {(self.arrival + timedelta(days)).year for days in (-92, 31)}:
            return False
        return not self.span[0].year - 1 <= _whole_year(year) <= self.span[1].year + 1

    def in_its_year(self, day: date) -> date:
        """Moves the day to the year that the file suggests: the December of FY2027 may be that of 2026."""
        seen, steps = (self.span[1], (-1, 1)) if self.span else (self.arrival, (-1,))
        others = (date(day.year + step, day.month, 1) + timedelta(day.day - 1) for step in steps)
        return next((one for one in others if -31 <= (seen - one).days <= 92), day)

    def _is_recent(self, day: date) -> bool:
        """Whether the day is near the file's arrival. Its dates may be of anything, such as when people were hired."""
        return -31 <= (self.arrival - day).days <= 275


def read_name(
    file_name: str, near: date, expected: date | None = None, latest: date = date.max, evidence: Evidence | None = None
) -> Name:
    """Gives "sales" and "2026-01-19" for `Sales W04 (1).csv`. With no `evidence`, all that can be a period is one.

    Where the name leaves the year or the order of day and month open, the reading that is closest to `near` is taken.
    For the order, `expected` is as good as `near`. A year that is left open does not put the period after `latest`.
    Of several periods, as in a range of days, the last counts.
    """
    start, end, written = date.min, date.max, file_name
    split = next((one for one in _SPLIT_YEAR.finditer(file_name) if int(one[2]) == int(one[1]) + 1), None)
    if split and re.search(rf"\b(?:{_MONTH})\b", _words(file_name)):
        start, end = date(_whole_year(split[1]), 4, 1), date(_whole_year(split[2]), 8, 31)
        file_name, near = file_name.replace(split[0], " "), min(max(near, start), end)
    file_name = _RANGE_START.sub(_without_start, _COARSER.sub("", file_name))
    for pattern in _BESIDE_A_MONTH:
        file_name = pattern.sub(r"\g<number>_\g<year>-\g<month>", file_name)
    text = _FISCAL_PERIOD.sub(lambda found: f"fy {_whole_year(found[1][3:])} {found[2]}", without_copy_marks(file_name))
    text = reduce(lambda text, pattern: pattern.sub(_as_day_of_month, text), _WEEKS_OF_A_MONTH, text)
    # The year of "2026 Budget Nov" stands apart from its month.
    rest = reduce(lambda text, pattern: pattern.sub("-", text), _PERIODS[:-1], text)
    years = {found["year"] or found["late"] for found in _PERIODS[-1].finditer(rest)}
    years = {year for year in years if not (evidence and evidence.rules_out(year))}
    # Nobody writes an id as 24.03.2019 or 2019-03-24. A month, as in 2019-03 or 03.2019, needs a likely year.
    spelt = {*map(_as_one_word, _YEAR_LAST.finditer(file_name))}
    for words in (re.split("[.-]", one) for one in _WRITTEN_AS_DATE.findall(file_name)):
        if words[2:] or not (evidence and evidence.rules_out(max(words, key=len))):
            spelt.add(" ".join(words))
    is_fiscal = bool(re.search(r"\bfy \d", text)) and len(re.findall(rf"\b{_YEAR}\b|\bfy \d\d\b", text)) == 1
    periods: list[str] = []
    guesses: list[str] = []
    lengths: list[int] = []

    def first_day(parts: dict[str, str | None]) -> date | None:
        if len(years) == 1 and not (parts.get("year") or parts.get("late")):
            parts["late"] = next(iter(years))
        days, has_year = list(_days(parts, near)), parts.get("year") or parts.get("late")
        if evidence and days and has_year and parts.get("name") and is_fiscal:
            return evidence.in_its_year(days[0])
        if evidence and evidence.has_short_years and not has_year and (short := parts.get("short")):
            days = [day for day in days if near.year - 5 <= day.year == _whole_year(short) and day <= latest] or days
        anchors = (near, expected) if has_year and expected else (near,)
        days = [day for day in days if start <= day <= end] or days
        days = days if has_year else [day for day in days if day <= latest] or days
        # Of two that are as close, the later is the likelier.
        return min(reversed(days), key=lambda day: min(abs(day - one) for one in anchors), default=None)

    def take(found: re.Match[str]) -> str:
        if not (day := first_day(parts := found.groupdict())):
            return found[0]
        # Six digits are far more often an id, so they do not even give a guess.
        if parts.get("six") and not (evidence and evidence.shows(day, found)):
            return found[0]
        period = f"{day} {_clock(parts)}".strip()
        is_plain = _SAYS_PERIOD.match(found[0]) or found[0].startswith(tuple(spelt))
        if is_plain or not evidence or evidence.shows(day, found):
            # In `store_3_2026`, the year may be all that is shown of March. `Nov FY27` has said more.
            is_idle = is_fiscal if periods else bool(guesses)
            (guesses if is_idle and found.re is _PERIODS[-1] else periods).append(period)
            lengths.append(_months_long(parts, day))
            return _A_DAY if any(parts.get(word) for word in ("day", "short", "either", "six")) else ""
        if not any(parts.get(word) for word in ("name", "week", "part")):
            guesses.append(period)
            return found[0]
        if parts.get("late") or evidence.rules_out(found["year"]):
            period = f"{first_day(parts | {'year': None}) or day} {_clock(parts)}".strip()
        periods.append(period)
        lengths.append(_months_long(parts, day))
        return found["year"]

    for pattern in _PERIODS:
        text = pattern.sub(take, " ".join(text.split()))
        if _A_DAY in text:
            weekday = _weekdays(is_sure=True)
            text = re.sub(rf"(?:{weekday} (?:(?:the|den|der) )?)?{_A_DAY}(?: {weekday})?", "", text)
    last = max(periods or guesses[:1], default="")
    since = min(periods)[:10] if periods[1:] and len({*lengths}) == 1 else periods and _since(written, last[:10])
    return Name(" ".join(text.split()), last, bool(periods), min(lengths, default=0), since or "")


def _since(file_name: str, last: str) -> str:
    """The first day that `Dec 1-14` or `MTD` stands for. A running figure's is unknown, so it is put a year back."""
    day, words = date.fromisoformat(last), _words(file_name)
    if found := _FIRST_OF_RANGE.search(file_name):
        first = int(next(filter(None, found.groups())))
        month = day if first <= day.day else day.replace(day=1) - timedelta(1)
        return str(month.replace(day=1) + timedelta(first - 1))
    if re.search(r"\b(?:mtd|month to date)\b", words):
        return str(day.replace(day=1))
    return str(day - timedelta(366)) if re.search(r"\b(?:[qy]td|to date|cumulative|rolling)\b", words) else ""


def _months_long(parts: dict[str, str | None], start: date) -> int:
    if start.day > 1 or any(parts.get(word) for word in ("day", "either", "six", "seconds", "week")):
        return 0
    if part := parts.get("part"):
        return 3 if "q" in part else 6
    return 1 if parts.get("name") or parts.get("month") else 12


@lru_cache(maxsize=4096)
def without_copy_marks(file_name: str) -> str:
    return " ".join(_COPY_MARKS.sub(" ", _words(file_name)).split())


@lru_cache(maxsize=4096)
def without_numbers(family: str) -> str:
    """The name without its numbers and its weekdays, which may count the issues as a number does."""
    return " ".join(word for word in re.sub(_weekdays(is_sure=False), "", family).split() if not word.isdecimal())


@cache
def _weekdays(*, is_sure: bool) -> str:
    """A pattern of their names. Of the short forms only the English are sure, since `Fr` and `Sam` may be anything."""
    names = ["tues", "weds", "thur", "thurs"]
    for language in _LANGUAGES:
        days = Locale(language).days["format"]
        names += [*days["wide"].values(), *(days["abbreviated"].values() if language == "en" or not is_sure else ())]
    words = {" ".join(re.findall(r"\w+", name.casefold())) for name in names}
    return rf"(?<!\S)(?:{'|'.join(sorted(words, reverse=True))})(?!\S)"


def may_have_short_year(file_name: str, period: str) -> bool:
    """Whether the number after its month is that period's year, as in `Nov-26`."""
    words = _words(file_name)
    return bool(period and re.search(rf"\b(?:{_MONTH}) {period[2:4]}\b", words) and period[:4] not in words)


@lru_cache(maxsize=4096)
def stem_of(file_name: str) -> str:
    """Its words without any period or number."""
    return without_numbers(read_name(file_name, date(2020, 1, 1)).family)


@lru_cache(maxsize=4096)
def read_sheet_name(sheet: str | None) -> Name:
    return read_name(f"{sheet or ''}.xlsx".replace("/", " "), date(2020, 1, 1))


def sheet_family(sheet: str | None) -> str:
    """A sheet's name without its period, which is the same for `Sales Nov` and `Sales Dec`."""
    return read_sheet_name(sheet).family


def _words(file_name: str) -> str:
    stem = ENDINGS.sub("", unicodedata.normalize("NFKC", unquote(file_name)))
    stem = _YEAR_LAST.sub(_as_one_word, _FRACTION.sub(lambda found: found[0].ljust(7, "0")[:7], stem))
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _RANGE.sub(r"\1 \2", _NOISE.sub(" ", stem))).casefold()
    return " ".join(re.findall(r"\d+|[^\W\d_]+", stem))


def _as_one_word(found: re.Match[str]) -> str:
    """Joins a date's parts into one word, unless it is no date, as the middle of `2026_12_01_2026_12_07` is not."""
    is_tail = re.search(rf"{_YEAR}{re.escape(found[2])}$", found.string[: found.start()])
    is_date = 0 < min(numbers := (int(found[1]), int(found[3]))) <= 12 and max(numbers) <= 31
    return f"{found[1]:0>2}{found[3]:0>2}{found[4]}" if is_date and not is_tail else found[0]


def _without_start(found: re.Match[str]) -> str:
    """Drops a range's start with no year, as in `01.11-30.11.2026`, if it is at most a month before the end."""
    pairs = (found[2] or found[4], found[4]), (found[1], found[3])
    return "" if any(int(start) <= 12 and (int(end) - int(start)) % 12 <= 1 for start, end in pairs) else found[0]


def _as_day_of_month(found: re.Match[str]) -> str:
    """Rewrites a month's week as its first day: `Nov week 4` starts on the 22nd. Week 5 in February is the year's."""
    month, week = MONTHS.get(found["month"]) or int(found["month"]), int(found["week"])
    name = found["month"] if found["month"] in MONTHS else month_abbr[month].casefold()
    return found[0] if (month, week) == (2, 5) else f"{7 * week - 6} {name} {(found['year'] or '').strip()}".strip()


def _clock(parts: dict[str, str | None]) -> str:
    """Digits that sort as the times of a day do."""
    first, _, rest = (parts.get("clock") or "").strip().partition(" ")
    if first and (half := parts.get("half")) and len(first) <= 2:
        first = str(int(first) % 12 + 12 * (half == "pm"))
    return first.zfill(2) + rest.replace(" ", "") if first else parts.get("seconds") or ""


def _whole_year(year: str) -> int:
    return int(year) + 2000 * (len(year) == 2)


def _days(parts: dict[str, str | None], near: date) -> Iterator[date]:
    """Each first day that the parts of a period can mean."""
    if seconds := parts.get("seconds"):
        yield datetime.fromtimestamp(int(seconds), UTC).date()
        return
    year, short = parts.get("year") or parts.get("late"), parts.get("short")
    years = [_whole_year(year)] if year else range(near.year - 1, near.year + 2)
    month, day = MONTHS.get(parts.get("name") or "") or int(parts.get("month") or 1), parts.get("day") or short or 1
    make: Callable[[int, int, int], date] = date
    readings = [(one, month, int(day)) for one in years]
    if either := parts.get("either"):
        first, second = map(int, either.split() if " " in either else (either[:2], either[2:]))
        readings = [(one, *pair) for one in years for pair in ((first, second), (second, first))]
    elif six := parts.get("six"):
        first, second, third = int(six[:2]), int(six[2:4]), int(six[4:])
        readings = [(2000 + third, first, second), (2000 + first, second, third), (2000 + third, second, first)]
    elif week := parts.get("week"):
        make, readings = date.fromisocalendar, [(one, int(week), 1) for one in years]
    elif part := parts.get("part"):
        readings = [(one, (int(part.strip("qh ")) - 1) * (3 if "q" in part else 6) + 1, 1) for one in years]
    elif short and not year:
        # "Jan 26" is a day, or a month of 2026.
        readings.append((2000 + int(short), month, 1))
    for reading in readings:
        with suppress(ValueError):
            yield make(*reading)
