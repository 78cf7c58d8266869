"""Reads a file's name as the words that stay from one issue of an export to the next, and the period that it names."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache

from bot.tables.months import MONTHS
from bot.tables.names import ENDINGS

_YEAR, _DAY = r"(?:199\d|20[0-4]\d)", r"(?:[0-3]?\d)"
_MONTH = "|".join(sorted(MONTHS.keys() - {"set", "out", "ago", "gen", "mag"}, key=len, reverse=True))
"""Without the short forms that are also English words."""
_CLOCK = r"(?: (?:t|at|um))?(?P<clock> [0-2]\d(?: ?[0-5]\d){1,2}(?: \d{3})?)?(?: (?:z|utc|[ap]m))?"
_PERIODS = [
    re.compile(rf"(?<!\S){pattern}(?!\S)")
    for pattern in (
        rf"(?P<year>{_YEAR}) ?(?P<month>[01]\d) ?(?P<day>[0-3]\d){_CLOCK.replace('> [', '> ?[')}",
        rf"(?P<year>{_YEAR}) (?:年 )?(?P<month>[01]?\d) (?:月 )?(?P<day>{_DAY})(?: 日)?{_CLOCK}",
        rf"(?P<either>{_DAY} {_DAY}) (?P<year>{_YEAR}|\d\d){_CLOCK}",
        rf"(?P<either>[0-3]\d[0-3]\d)(?P<year>{_YEAR}){_CLOCK}",
        r"(?P<seconds>1[5-9]\d{8})(?:\d{3})?",
        rf"(?:(?P<year>{_YEAR}) )?(?:week|wk|w|[ck]w|woche|sem(?:aine|ana)?) (?P<week>[0-5]?\d)(?: (?P<late>{_YEAR}))?",
        rf"(?:(?P<year>{_YEAR}) )?(?P<part>[qh] [1-4])(?: (?:fy )?(?P<late>{_YEAR}|\d\d))?",
        rf"(?:(?P<year>{_YEAR}) )?(?:(?P<day>{_DAY})(?: (?:st|nd|rd|th))? )?(?P<name>{_MONTH})"
        rf"(?: (?P<short>{_DAY})(?: (?:st|nd|rd|th))?)?(?: (?P<late>{_YEAR}))?",
        rf"(?P<year>{_YEAR}) ?(?:年 )?(?P<month>[01]?\d)(?: 月)?",
        rf"(?P<month>[01]?\d) (?P<year>{_YEAR})",
        r"(?P<either>[0-3]\d [0-3]\d)",
        rf"(?:fy )?(?P<year>{_YEAR})|fy (?P<late>\d\d)",
    )
]
_COPY_MARKS = re.compile(
    r"(?<!\S)(?:(?:copy|kopie|copie|copia|cópia)(?: of| von| de| \d\d?)?|(?:v|ver|version|rev) \d\d?"
    r"|final|corrected|updated|revised|fixed)(?!\S)"
)


def family_and_period(file_name: str, near: date) -> tuple[str, str]:
    """Gives "sales" and "2026-01-19" for `Sales W04 (1).csv`. The period is empty if the name has none.

    Where the name leaves the year or the order of day and month open, the reading that is closest to `near` is taken.
    Of several periods, as in a range of days, the last counts.
    """
    stem = re.sub(r"\(\d\d?\)", " ", ENDINGS.sub("", unicodedata.normalize("NFKC", file_name)))
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem).casefold()
    text = _COPY_MARKS.sub(" ", " ".join(re.findall(r"\d+|[^\W\d_]+", stem)))
    periods: list[str] = []

    def take(found: re.Match[str]) -> str:
        if not (days := list(_days(found.groupdict(), near))):
            return found[0]
        clock = re.sub(" ", "", found.groupdict().get("clock") or found.groupdict().get("seconds") or "")
        # Of two that are as close, the later is the likelier.
        periods.append(f"{min(reversed(days), key=lambda day: abs(day - near))} {clock}".strip())
        return ""

    for pattern in _PERIODS:
        text = pattern.sub(take, " ".join(text.split()))
    return " ".join(text.split()), max(periods, default="")


@lru_cache(maxsize=4096)
def without_numbers(family: str) -> str:
    return " ".join(word for word in family.split() if not word.isdecimal())


def _days(parts: dict[str, str | None], near: date) -> Iterator[date]:
    """Each first day that the parts of a period can mean."""
    if seconds := parts.get("seconds"):
        yield datetime.fromtimestamp(int(seconds), UTC).date()
        return
    year, short = parts.get("year") or parts.get("late"), parts.get("short")
    years = [int(year) % 2000 + 2000 if len(year) == 2 else int(year)] if year else range(near.year - 1, near.year + 2)
    month, day = MONTHS.get(parts.get("name") or "") or int(parts.get("month") or 1), parts.get("day") or short or 1
    make: Callable[[int, int, int], date] = date
    readings = [(one, month, int(day)) for one in years]
    if either := parts.get("either"):
        first, second = map(int, either.split() if " " in either else (either[:2], either[2:]))
        readings = [(one, *pair) for one in years for pair in ((first, second), (second, first))]
    elif week := parts.get("week"):
        make, readings = date.fromisocalendar, [(one, int(week), 1) for one in years]
    elif part := parts.get("part"):
        readings = [(one, (int(part[-1]) - 1) * (3 if part[0] == "q" else 6) + 1, 1) for one in years]
    elif short and not year:
        # "Jan 26" is a day, or a month of 2026.
        readings.append((2000 + int(short), month, 1))
    for reading in readings:
        with suppress(ValueError):
            yield make(*reading)
