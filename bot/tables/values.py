"""A cell's value in the form that JSON can carry."""

import math
from datetime import date, datetime, time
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
    return str(value)[:MAX_TEXT].encode(errors="replace").decode()
