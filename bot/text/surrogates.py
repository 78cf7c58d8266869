"""Replaces half of a surrogate pair, which JSON can carry in and UTF-8 cannot store or send."""

import re
from typing import Any, TypeVar

from bot.record import Record

R = TypeVar("R", bound=Record)

_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(record: R) -> R:
    """The record, with the replacement character for every lone surrogate in it."""
    try:
        record.model_dump_json()
    except ValueError:
        return record.model_validate(_replaced(record.model_dump()))
    return record


def _replaced(value: Any) -> Any:
    if isinstance(value, dict):
        return {_replaced(key): _replaced(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_replaced(one) for one in value]
    return _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", value) if isinstance(value, str) else value
