"""Logs as one JSON object a line, with the turn's id, and with no secrets or cell values.

An exception's message and a library's log line can hold either. So an exception is shown as its type and its
frames, and a library's line only as far as its fixed opening words.
"""

import json
import logging
import re
import traceback
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from cachetools import TTLCache

import bot
from bot.errors import StoreUnavailable
from bot.messages import Answer, Question
from bot.settings import Settings
from bot.text.credentials import without_secrets

TURN: ContextVar[str | None] = ContextVar("turn", default=None)

_OURS = ("bot", "adapters")
# A line is ours by where it was written, not by its logger: a library may have been handed one of ours.
_OUR_FOLDERS = tuple(f"{Path(bot.__file__).parent.with_name(name)}/" for name in _OURS)
_OPENING_WORDS = re.compile(r"(?:[\w %.,;/-]|(?<=n)'(?=t\b))*")
_MAX_CAUSES = 8


def start_logging(settings: Settings) -> None:
    handler = WithoutRepeats()
    handler.setFormatter(JsonLines(settings.secrets))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    # Otherwise a line that cannot be formatted is printed with its arguments.
    logging.raiseExceptions = False
    for name in _OURS:
        logging.getLogger(name).setLevel(level)


def fields(question: Question, answer: Answer) -> dict[str, object]:
    """The `extra` of a line about a turn."""
    outcome = {"status": answer.status, "steps": len(answer.steps), "seconds": round(answer.seconds, 3)}
    place = question.place.model_dump(exclude={"parent"})
    return {"fields": {**place, "who": question.author.id, **outcome, **dict(answer.usage)}}


class WithoutRepeats(logging.StreamHandler[TextIO]):
    """Writes a warning or an error once a minute, since whatever is tried again would otherwise flood the log."""

    def __init__(self) -> None:
        super().__init__()
        self._written: TTLCache[object, None] = TTLCache(maxsize=1024, ttl=60)

    def emit(self, record: logging.LogRecord) -> None:
        # Each turn keeps its own lines, but a library's say nothing of the turn.
        own = (record.getMessage(), TURN.get()) if record.pathname.startswith(_OUR_FOLDERS) else ()
        key = record.pathname, record.lineno, record.exc_info and record.exc_info[0], own
        if record.levelno < logging.WARNING or key not in self._written:
            self._written[key] = None
            super().emit(record)


class JsonLines(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__()
        self._secrets = list(secrets)

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": without_secrets(_message(record), self._secrets),
            "turn": TURN.get(),
            **getattr(record, "fields", {}),
            "errors": _errors(record.exc_info[1]) if record.exc_info else None,
        }
        return json.dumps({name: value for name, value in line.items() if value is not None})


def _message(record: logging.LogRecord) -> str:
    text = _without_message(record.msg)
    if record.pathname.startswith(_OUR_FOLDERS):
        arguments = tuple(map(_without_message, record.args)) if isinstance(record.args, tuple) else record.args
        return str(text) % arguments if arguments else str(text)
    opening = _OPENING_WORDS.match(str(text))
    return f"{opening[0].strip() if opening else ''} ({record.filename}:{record.lineno})".strip()


def _without_message(value: object) -> object:
    return type(value).__name__ if isinstance(value, BaseException) else value


def _errors(error: BaseException | None) -> list[dict[str, object]]:
    """The exception, then what led to it."""
    errors: list[dict[str, object]] = []
    while error and len(errors) < _MAX_CAUSES:
        frames = [
            f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}:{line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        errors.append(
            {"type": f"{type(error).__module__}.{type(error).__qualname__}", **_harmless(error), "frames": frames}
        )
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
    return errors


def _harmless(error: BaseException) -> dict[str, object]:
    """Status numbers, and the store's own errors, whose words are fixed."""
    numbers = {name: getattr(error, name, None) for name in ("errno", "status", "status_code")}
    words = {"message": str(error)} if isinstance(error, StoreUnavailable) else {}
    return {**{name: value for name, value in numbers.items() if isinstance(value, int)}, **words}
