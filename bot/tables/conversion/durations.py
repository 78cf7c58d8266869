"""Lengths of time, such as 37:30. A time of day is spelled the same way, so it takes a sign that these are lengths."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.conversion.converted import Converted
from bot.tables.conversion.spellings import DURATION
from bot.tables.grid import mask, matches

_LENGTH_NAME = re.compile(r"(?i)duration|dauer|durée|duraci|elapsed|overtime|spent|worked|hours|\bhrs\b|stunden")
_CLOCK_NAME = re.compile(r"(?i)start|\bend|open|clos|arriv|depart")
_MINUTES_NAME = re.compile(r"(?i)\bmins?\b|minutes|\bm+:ss")
_HOURS_NAME = re.compile(r"(?i)hours|\bhrs\b|\bh+:mm|stunden")


def to_durations(name: str, texts: pa.Array, *, is_certain: bool) -> Converted | None:
    """The texts as lengths of time, or None if they may be times of day and the file has not made it certain."""
    is_past_a_day = matches(texts, r"(?:-[0-9]+|2[5-9]|[3-9][0-9]|[0-9]{3,}):[0-9:.]+")
    is_named = _LENGTH_NAME.search(name) or _MINUTES_NAME.search(name)
    if not (is_certain or ((is_past_a_day.any() or is_named) and not _CLOCK_NAME.search(name))):
        return None
    is_duration = matches(texts, DURATION)
    found = pc.extract_regex(texts.filter(is_duration), f"^{DURATION}$")
    sign, first, second, third = found.flatten()
    is_short = mask(pc.equal(third, ""))
    first, second, third = (
        pc.if_else(pc.equal(part, ""), "0", part).cast(pa.float64()).to_numpy() for part in (first, second, third)
    )
    in_minutes = not _HOURS_NAME.search(name) and bool(
        # Beside 1:02:03, 45:10 is minutes. And nobody writes a fraction of a minute.
        _MINUTES_NAME.search(name) or not is_short.all() or (second % 1).any()
    )
    seconds = np.zeros(len(texts))
    seconds[is_duration] = np.where(is_short & in_minutes, first * 60 + second, first * 3600 + second * 60 + third)
    seconds[is_duration] *= np.where(mask(pc.equal(sign, "-")), -1, 1)
    values = pa.array(np.round(seconds * 10**6).astype(np.int64), pa.duration("us"), mask=~is_duration)
    if not is_short.any():
        return Converted(values, traits=is_past_a_day)
    example = texts.filter(is_duration).filter(is_short)[0].as_py()
    notice = Notice(NoticeKind.IN_MINUTES if in_minutes else NoticeKind.IN_HOURS, values=[example])
    return Converted(values, (notice,), traits=is_past_a_day)
