"""SQLite's date functions take every moment to UTC. These take it to the bot's zone, and leave the rest to SQLite.

A moment is `'now'`, a time with an offset, a Unix time, or one that is given `'localtime'`. Any other time is local.
A span is one count of days or seconds less another. Between two moments or two local times, it is SQLite's own.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from sqlglot import exp

from bot.sources.databases import syntax
from bot.sources.databases.clocks import made_local
from bot.sources.databases.guard import Checked

_FUNCTIONS = "date", "time", "datetime", "julianday", "unixepoch", "strftime"
_ZONED = re.compile(r"(?i)\d:\d\d(?:\.\d+)? *(?:z|[+-]\d\d:\d\d) *$")
_TEXT = re.compile(r"(?i)\d{4}-\d\d-\d\d[T ]\d\d:\d\d([:.\d]*) *(z|[+-]\d\d:\d\d)")
_SCALES = "unixepoch", "auto", "julianday"
_IN_FULL, _UNIX_EPOCH = "%Y-%m-%d %H:%M:%f", "2440587.5"


def as_written(name: str) -> str:
    """Takes our edits out of a column's name, since SQLite names a column after its expression."""
    return re.sub(r"_in_span_\d+|in_our_zone\(([^()]*)\)", r"\1", name)


class Clock:
    def __init__(self, zone: ZoneInfo) -> None:
        self._zone, self.plain, self._now = zone, sqlite3.connect(":memory:"), datetime.now(zone)
        self._kinds: defaultdict[int, set[bool]] = defaultdict(set)

    @property
    def mixed_spans(self) -> int:
        """How many have met both kinds of time. Each stops the query once, so that it can start again."""
        return sum(len(kinds) > 1 for kinds in self._kinds.values())

    def set_in(self, database: sqlite3.Connection, query: Checked) -> str:
        """Adds our functions to the database, and returns the query with a name of its own for each count.

        A view's counts are taken for one span.
        """
        create = partial(database.create_function, deterministic=True)
        create("in_our_zone", 1, self._as_local_text)
        edits = [*made_local(query, self._zoned_columns(database, query), "in_our_zone(", ")")]
        if self._zone.key == "UTC" and not re.search("(?i)'(localtime|utc)'", query.sql):
            return syntax.edited(query.sql, edits)
        for name in _FUNCTIONS:
            create(name, -1, partial(self._call, name, -1))
        for name, own in ("current_date", "date"), ("current_time", "time"), ("current_timestamp", "datetime"):
            create(name, 0, partial(self._call, own, 0))
        spans = {id(call): number for number, calls in enumerate(_spans(query.tree), 1) for call in calls}
        for call in filter(_is_count, query.tree.find_all(exp.Anonymous)):
            name, span, end = syntax.called(call), spans.get(id(call), 0), syntax.span(call)[1]
            end -= not query.sql[end - 1].isalpha()  # A closing quote.
            create(f"{name}_in_span_{span}", -1, partial(self._call, name, span))
            edits.append((end, end, f"_in_span_{span}"))
        return syntax.edited(query.sql, edits)

    def _zoned_columns(self, database: sqlite3.Connection, query: Checked) -> Iterator[str]:
        """Those whose first rows have times with an offset, unless both that and our zone are UTC."""
        for table in query.tables:
            names = [one.name for one in table.columns if one.name.casefold() in query.columns]
            listed = ", ".join(f"substr({syntax.in_quotes(name, 'sqlite')}, 1, 40)" for name in names)
            with suppress(sqlite3.Error):
                rows = database.execute(f"select {listed} from {syntax.in_quotes(table.name, 'sqlite')} limit 100")
                times = {
                    (name, found[2])
                    for row in rows
                    for name, one in zip(names, row, strict=True)
                    if (found := _TEXT.fullmatch(str(one)))
                }
                yield from (name for name, offset in times if self._zone.key != "UTC" or offset.strip("Zz+0:"))

    def _as_local_text(self, value: Any) -> Any:
        """Keeps the text's own layout, but for its offset."""
        if isinstance(value, str) and (found := _TEXT.fullmatch(value)):
            with suppress(ValueError, OverflowError):
                local = datetime.fromisoformat(value[:16] + found[2].upper()).astimezone(self._zone)
                return local.isoformat(value[10])[:16] + found[1]
        return value

    def _call(self, name: str, span: int, *arguments: Any) -> Any:
        layout, rest = (arguments[:1], arguments[1:]) if name == "strftime" else ((), arguments)
        value, *modifiers = rest or ["now"]
        if value is None:
            return None
        value, words = (
            self._now.isoformat() if str(value).lower() == "now" else value,
            [str(one).lower() for one in modifiers],
        )
        scale = [one for one in words[:1] if one in _SCALES]
        steps = [one for one in modifiers[len(scale) :] if str(one).lower() not in ("localtime", "utc")]
        is_moment = bool(scale or "localtime" in words or _ZONED.search(str(value)))
        is_seconds, is_days = name == "unixepoch" or layout == ("%s",), name == "julianday"
        is_own = not (is_moment or "utc" in words)
        if is_seconds or is_days:
            is_plain = is_moment and not steps and (is_seconds or "localtime" not in words)
            is_alike = self._is_alike(span, is_own if is_seconds else is_plain)
            is_own = (is_plain or (is_own and is_alike)) if is_seconds else (is_own or (is_plain and is_alike))
        # A time that Python cannot hold, such as one in the year 0, is left to SQLite.
        with suppress(ValueError, OverflowError):
            if not is_own and (full := self._own("strftime", _IN_FULL, value, *scale)):
                time = datetime.fromisoformat(full)
                local = (time.replace(tzinfo=UTC).astimezone(self._zone) if is_moment else time).replace(tzinfo=None)
                if not (is_seconds or "utc" in words):
                    return self._own(name, *layout, local.isoformat(), *steps)
                moved = self._own("strftime", _IN_FULL, local.isoformat(), *steps)
                return self._own(
                    name, *layout, moved and datetime.fromisoformat(moved).replace(tzinfo=self._zone).isoformat()
                )
        return self._own(name, *layout, value, *scale, *steps)

    def _is_alike(self, span: int, kind: bool) -> bool:
        """Whether this is a span that has met only this kind of time."""
        if span and kind not in (kinds := self._kinds[span]):
            kinds.add(kind)
            if len(kinds) > 1:
                raise InterruptedError
        return len(self._kinds[span]) == 1

    def _own(self, name: str, *arguments: Any) -> Any:
        return self.plain.execute(f"select {name}({','.join('?' * len(arguments))})", arguments).fetchone()[0]


def _is_count(node: exp.Expr) -> bool:
    name = syntax.called(node)
    return name in ("julianday", "unixepoch") or (
        name == "strftime" and [one.name for one in node.expressions[:1]] == ["%s"]
    )


def _spans(tree: exp.Query) -> Iterator[list[exp.Expr]]:
    """The calls on both sides of each subtraction of counts, the innermost last."""
    aliases = list(tree.find_all(exp.Alias))

    def counts(value: exp.Expr, left: list[exp.Alias], *, is_rounded: bool = False) -> list[exp.Expr]:
        name = syntax.called(value)
        if name in _FUNCTIONS or isinstance(value, exp.Predicate):
            # A Julian day that is rounded is a date.
            return [value] if _is_count(value) and not (is_rounded and name == "julianday") else []
        parts = list(value.iter_expressions())
        if isinstance(value, exp.Column):
            parts = [one for one in left if one.alias.casefold() == value.name.casefold()]
            left = [one for one in left if one not in parts]
        is_rounded = is_rounded or name in ("cast", "round", "floor")
        return [call for part in parts for call in counts(part, left, is_rounded=is_rounded)]

    for less in tree.find_all(exp.Sub):
        first, second = counts(less.this, aliases), counts(less.expression, aliases)
        if first and (second or less.expression.name == _UNIX_EPOCH):
            yield [*first, *second]
