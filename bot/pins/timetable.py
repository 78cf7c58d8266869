"""When a schedule posts: read from plain words, and turned into moments."""

import calendar
import re
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import count
from zoneinfo import ZoneInfo, available_timezones

from bot.errors import ThreadsheetError
from bot.record import Record
from bot.text import markdown
from bot.text.shortening import clip

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SPANS = {"day": range(7), "daily": range(7), "weekday": range(5), "workday": range(5), "weekend": range(5, 7)}
_FILLERS = {"every", "each", "at", "on", "the", "of", "in", "and", "a", "once", "time", "o'clock", "morning"}
_REWORDINGS = {
    r"\b(working|business|week|work) day": "weekday",
    r"\beveryday\b": "day",
    r"\b(fortnightly|every (two|2) weeks|every fortnight)\b": "other week",
    r"\bweekly\b": "week",
    r"\bmonthly\b": "month",
    r"\b(noon|midday)\b": "12:00",
    r"\bmidnight\b": "00:00",
    r"\bfirst( day)?\b": "1st",
    r"\b(last( day)?|end)\b": "31st",
    r"\bon (?:the|day) (\d+)\b(?![:.]\d| ?[ap]\.?m)": r"\1th",
    r"\b(month\b.{0,40}?)\bon (\d+)\b(?![:.]\d| ?[ap]\.?m)": r"\1\2th",
    r"\bon (\d+)(?= (?:of )?(?:every|each|the) month\b)": r"\1th",
    r"(?<=[a-z])\s*[-–]\s*(?=[a-z])|\b(through|thru)\b": " to ",
}
_CLOCK = re.compile(r"\b(\d{1,2})(?:[:.h](\d\d))?\s*(?:([ap])\.?m\b\.?|\b)")
# People who write EST in July mean the clock on their wall, which the zone of that name does not follow.
_CLOCKS_OF = {
    "America/New_York": "et est edt eastern",
    "America/Chicago": "ct cst cdt central",
    "America/Denver": "mt mst mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "Europe/Berlin": "cet cest",
    "Europe/London": "bst uk",
}
_FORMS = "Say, for example, `every Monday 09:00 Europe/Berlin`, `every weekday at 9am` or `every month on the 1st`."
_ONLY = "a schedule posts every hour, or once on days of every week or every other week, or on a day of the month"
_LAST_DAY = 31
_LONGEST = 300


class Timetable(Record):
    weekdays: tuple[int, ...] = ()
    """Monday is 0."""
    month_day: int | None = None
    """A month that is too short for it uses its last day."""
    is_business_day: bool = False
    """In place of a first or last day of the month that is on a weekend, it takes the nearest weekday of that month."""
    skips_a_week: bool = False
    first_day: date | None = None
    """For every other week, a day in one of its weeks."""
    at: time
    zone: str
    is_hourly: bool = False
    """Only the minute of `at` counts."""

    def next_after(self, moment: float) -> float:
        """The next due time. One that the clocks skip comes as much later, and one that they repeat comes once."""
        if self.is_hourly:
            clock = datetime.fromtimestamp(int(moment), ZoneInfo(self.zone))
            hours = count(int(moment) - clock.second + 60 * (self.at.minute - clock.minute), 3600)
            return next(due for due in hours if due > moment and self._is_on(self.day_of(due)))
        days = (self.day_of(moment) + timedelta(ahead) for ahead in count(-1))
        moments = (datetime.combine(day, self.at, ZoneInfo(self.zone)).timestamp() for day in days if self._is_on(day))
        return next(due for due in moments if due > moment)

    def day_of(self, moment: float) -> date:
        return datetime.fromtimestamp(moment, ZoneInfo(self.zone)).date()

    def show(self, moment: float) -> str:
        return f"{datetime.fromtimestamp(moment, ZoneInfo(self.zone)):%A %Y-%m-%d at %H:%M}"

    def __str__(self) -> str:
        if self.is_business_day:
            days = f"month on the {'first' if self.month_day == 1 else 'last'} business day"
        elif self.month_day:
            days = "month on the " + ("last day" if self.month_day == _LAST_DAY else _ordinal(self.month_day))
        else:
            spans = (word for word, span in _SPANS.items() if tuple(span) == self.weekdays)
            days = next(spans, " and ".join(_DAYS[day] for day in self.weekdays))
            days = f"other {days}" if self.skips_a_week else days
        if self.is_hourly:
            minute = f" at :{self.at:%M}" if self.at.minute else ""
            return f"every hour{minute}{'' if days == 'day' else f' of every {days}'} {self.zone}"
        return f"every {days} at {self.at:%H:%M} {self.zone}"

    def _is_on(self, day: date) -> bool:
        if self.month_day:
            days = [day.replace(day=number + 1) for number in range(calendar.monthrange(day.year, day.month)[1])]
            days = [one for one in days if one.weekday() < calendar.SATURDAY or not self.is_business_day]
            return day == days[min(self.month_day, len(days)) - 1]
        weeks = ((day - self.first_day).days + self.first_day.weekday()) // 7 if self.first_day else 0
        return day.weekday() in self.weekdays and not weeks % 2

    def starting(self, moment: float) -> "Timetable":
        """Settles which weeks are meant by every other one: that of the first time after this moment."""
        return (
            self.model_copy(update={"first_day": self.day_of(self.next_after(moment))}) if self.skips_a_week else self
        )


def read_timetable(text: str, default_zone: str) -> Timetable:
    """Reads a timetable whole: "every third Monday" is not every Monday. The first call reads the disk."""
    if len(text) > _LONGEST:
        raise _unread(text, "it is too long")
    zone, rest = _take_zone(re.sub(r"[,()`]", " ", text.lower()).rstrip(".! "))
    for pattern, wording in _REWORDINGS.items():
        rest = re.sub(pattern, wording, rest)
    if re.search(r"(every|each) \d+ (min|hour|day|week|month)", rest):
        raise _unread(text, _ONLY)
    if re.search(r"\bhour(ly)?\b", rest):
        return _hourly(rest, text, zone or default_zone)
    at = _time_of(rest, text)
    words = [word for word in _CLOCK.sub(" ", rest).replace("&", " ").split() if word not in _FILLERS]
    if "month" in words:
        is_business_day = "weekday" in words and bool({"1st", "31st"} & {*words})
        day = _month_day([word for word in words if not (is_business_day and word == "weekday")], text)
        return Timetable(month_day=day, is_business_day=is_business_day, at=at, zone=zone or default_zone)
    if skips_a_week := words[:1] == ["other"] and words[1:2] not in (["day"], ["weekday"]):
        words = words[1:]
    weekdays = _weekdays(words, text) or ([0] if "week" in words else range(7) if "morning" in rest else [])
    if not weekdays:
        raise _unread(text, "it names no day")
    return Timetable(weekdays=tuple(weekdays), skips_a_week=skips_a_week, at=at, zone=zone or default_zone)


def _hourly(rest: str, text: str, zone: str) -> Timetable:
    minute = re.search(r"(?<!\d):([0-5]\d)\b", rest)
    rest = re.sub(r"\b(an )?hour(ly)?\b|&", " ", rest.replace(minute[0], " ", 1) if minute else rest)
    if re.search(r"\d|morning", rest):
        raise _unread(text, "an hourly schedule takes only a minute, as in `every hour at :15`, and days of the week")
    weekdays = _weekdays([word for word in rest.split() if word not in _FILLERS], text) or range(7)
    return Timetable(weekdays=tuple(weekdays), at=time(0, int(minute[1]) if minute else 0), zone=zone, is_hourly=True)


def _take_zone(text: str) -> tuple[str | None, str]:
    words = text.split()
    for length in (3, 2, 1):
        for start in range(len(words) - length + 1):
            if zone := _zones().get("_".join(words[start : start + length])):
                return zone, " ".join(words[:start] + words[start + length :])
    if unknown := re.search(r"\S+/\S+|\b(utc|gmt)\S+", text):
        raise _unread(unknown[0], "I know no such time zone")
    return None, " ".join(words)


@cache
def _zones() -> dict[str, str]:
    names = sorted(available_timezones())
    # Etc/GMT+2 is two hours behind, which nobody who writes GMT+2 means.
    cities = {name.rpartition("/")[2].lower(): name for name in names if not name.startswith("Etc/")}
    clocks = {word: name for name, words in _CLOCKS_OF.items() for word in words.split()}
    return cities | {name.lower(): name for name in names} | clocks


def _time_of(rest: str, text: str) -> time:
    clocks = _CLOCK.findall(rest)
    if len(clocks) > 1:
        raise _unread(text, "it has more than one time of day")
    hour, minute, half = clocks[0] if clocks else ("9", "", "")
    if int(hour) > (12 if half else 23) or int(minute or 0) > 59:
        raise _unread(text, "there is no such time of day")
    return time(int(hour) % 12 + 12 * (half == "p") if half else int(hour), int(minute or 0))


def _month_day(words: list[str], text: str) -> int:
    found = re.fullmatch(r"(?:(\d\d?)(?:st|nd|rd|th))?( day)?", " ".join(word for word in words if word != "month"))
    if not found or not 1 <= (day := int(found[1] or 1)) <= _LAST_DAY:
        raise _unread(text, "a monthly schedule takes one day, from the 1st to the last")
    return day


def _weekdays(words: list[str], text: str) -> list[int]:
    days: list[int] = []
    for before, word in zip(["", *words], words, strict=False):
        stem = word.removesuffix("s").rstrip(".")
        named = [number for number, day in enumerate(_DAYS) if len(stem) >= 3 and day.lower().startswith(stem)]
        if named and before == "to" and days:
            days += [(days[-1] + ahead) % 7 for ahead in range(1, (named[0] - days[-1]) % 7 + 1)]
        elif named or stem in _SPANS:
            days += named or _SPANS[stem]
        elif word not in ("week", "to", "from"):
            raise _unread(text, _ONLY)
    return sorted(set(days))


def _ordinal(day: int) -> str:
    return f"{day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def _unread(text: str, why: str) -> ThreadsheetError:
    opening = f"I can't make a schedule of {markdown.code(clip(text, 80))}: {why}." if text else "Say when to post it."
    return ThreadsheetError(f"{opening} {_FORMS}")
