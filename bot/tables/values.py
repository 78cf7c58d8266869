"""A cell's value in the form that JSON can carry."""

import math
from datetime import date, datetime, time, timedelta
from decimal import Decimal

MAX_TEXT = 10_000


def plain(value: object) -> bool | int | float | str | None:
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return clock_form(value)
    return str(value)[:MAX_TEXT].encode(errors="replace").decode()


def clock_form(length: timedelta) -> str:
    """The length of time as 37:30:00, with thousandths of a second if it has any."""
    minutes, thousandths = divmod(round(abs(length.total_seconds()) * 1000), 60_000)
    seconds = f"{thousandths / 1000:06.3f}".removesuffix(".000")
    return f"{'-' if length.days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds}"
