"""Which of the names in an export's headers are, or may be, one column. Hiding goes by this."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations

from bot.notices.kinds import NoticeKind
from bot.record import Record
from bot.tables.issues import agree, names_of
from bot.tables.measures import kind_of_type
from bot.tables.personal.headers import words_of
from bot.tables.settled import settled_in
from bot.tables.table import Reading, Renaming

_MOST_GONE, _MOST_WORDS = 50, 30
_ENDING = re.compile(r"(?: currency)?(?:_\d+)?$")
"""What the reader adds to a header for a column of its currencies, and for a second column of that name."""
_UNFILLED, _ANY = "", "any"
"""In place of the kind of a column that has had no value, and of one whose kind is not known."""


def column_key(name: str) -> str:
    """A key for a column's name, which is the same for `E-mail`, `email` and `EMail`."""
    return words_of(name).replace(" ", "") or name.strip()


def mark_of(name: str) -> str:
    """Stands for a name in the records that outlast its file. A pivot has values for names."""
    return hashlib.sha256(column_key(name).encode(errors="replace")).hexdigest()[:12]


class Headers(Record):
    """What one export's issues have had for columns. Each name is given by its mark."""

    families: frozenset[str] = frozenset()
    """What its files are named, but for their dates, or else its link's feed."""
    kinds: dict[str, str] = {}
    """The kind of value that each column last had."""
    last: tuple[str, ...] = ()
    renamings: tuple[Renaming, ...] = ()
    made: tuple[Renaming, ...] = ()
    """The names that the reader has made from a hidden one. Hiding one of these hides no other."""
    shown: frozenset[str] = frozenset()
    """Those that someone has unhidden here."""

    def after(self, reading: Reading, hidden: Collection[str], *, is_next: bool = True) -> "Headers":
        """With one more issue. Unless it `is_next`, none of its columns is taken for an earlier one."""
        if self.last and not reading.rows:
            return self
        header, settled, filled = _header(reading), settled_in(reading), _filled(reading)
        proved = [tuple(map(mark_of, one.names)) for one in settled if one.other_names]
        here = {*filled, *(mark for marks in proved if marks[0] in filled for mark in marks)}
        gone = [mark for mark, kind in self.kinds.items() if mark not in here and (kind or mark not in header)]
        gone = [mark for mark in gone[:-_MOST_GONE] if mark in hidden] + gone[-_MOST_GONE:]
        guessed = self._guesses(header, filled, gone) if is_next else ()
        renamings = [*self.renamings, *reading.renamings, *(Renaming(came=one, went=one) for one in proved), *guessed]
        kinds = {mark_of(one.name): kind_of_type(one.type) if one.type else _UNFILLED for one in settled}
        kinds |= {mark: _ANY for one in renamings for mark in (*one.came, *one.went) if not kinds.get(mark)}
        kinds = self.kinds | {mark: kind for mark, kind in kinds.items() if not self.kinds.get(mark)} | filled
        new = self.model_copy(update={"kinds": kinds, "last": header, "renamings": tuple(dict.fromkeys(renamings))})
        made = _made_from(reading, {*hidden, *new._renamed(hidden)}) if hidden else ()
        return new.model_copy(update={"made": tuple(dict.fromkeys([*self.made, *made]))})

    def has_any(self, marks: set[str]) -> bool:
        return not marks.isdisjoint([*self.kinds, *(mark for one in self.made for mark in one.went)])

    def named(self, family: str) -> "Headers":
        return self.model_copy(update={"families": self.families | {family}})

    def _guesses(self, header: tuple[str, ...], filled: Mapping[str, str], gone: list[str]) -> Iterator[Renaming]:
        """The possible renamings. A new column may be any that has gone, wherever it stands and whatever its type.

        Their kinds must agree only where all the header is new, or each shares its place with one of its own kind.
        """
        new = {mark: kind for mark, kind in filled.items() if not self.kinds.get(mark)}
        places, came = dict(zip(header, self.last, strict=False)), dict[tuple[str, ...], list[str]]()
        pairs = [(mark, old) for mark, old in places.items() if old in gone and self.kinds[old] == new.get(mark)]
        placed = {mark for pair in pairs for mark in pair}
        is_alike = len(header) == len(self.last) or any(mark in self.kinds for mark in header)
        for mark, kind in new.items():
            went = (
                old
                for old in gone
                if self.kinds[old] in (kind, _ANY, _UNFILLED)
                or old == places.get(mark)
                or (is_alike and not {mark, old} <= placed)
            )
            came.setdefault(tuple(went), []).append(mark)
        return (Renaming(came=tuple(marks), went=went) for went, marks in came.items() if went)

    def is_like(self, reading: Reading) -> bool:
        """Whether it has mostly the last issue's columns, or else the same kinds of value."""
        kinds = sorted(filter(None, map(self.kinds.get, self.last)))
        return agree(self.last, _header(reading)) or (len(kinds) > 2 and kinds == sorted(_filled(reading).values()))

    def other_names(self, hidden: Collection[str]) -> set[str]:
        """Those under which one of these columns may be in some issue, but for those that were unhidden."""
        renamed = self._renamed(hidden)
        made = (one for one in self.made if any(mark in hidden or mark in renamed for mark in one.went))
        return renamed.union(*(one.came for one in made)) - self.shown

    def _renamed(self, hidden: Collection[str]) -> set[str]:
        sides = (pair for one in self.renamings for pair in one.sides)
        return {mark for own, other in sides if any(one in hidden for one in own) for mark in other} - self.shown


def _made_from(reading: Reading, marks: set[str]) -> Iterator[Renaming]:
    """The columns that may stand under one of these headers, as `salary_2` does, or `2026 salary` of two rows."""
    header, is_joined = {*_header(reading)}, any(one.kind == NoticeKind.HEADER_JOINED for one in reading.notices)
    for name in names_of(reading):
        stem = _ENDING.sub("", name)
        cells = {mark_of(one) for one in (stem, re.sub(r"_\d+$", "", name))} & header
        words = stem.split()[:_MOST_WORDS] if is_joined else []
        cells |= {mark_of(" ".join(words[start:end])) for start, end in combinations(range(len(words) + 1), 2)}
        if went := (cells & marks) - {mark_of(name)}:
            yield Renaming(came=(mark_of(name),), went=tuple(sorted(went)))


def _header(reading: Reading) -> tuple[str, ...]:
    return tuple(map(mark_of, names_of(reading)))


def _filled(reading: Reading) -> dict[str, str]:
    """The kind of each column that has values, as it was read. In a file with no rows, any column may have some."""
    kinds = {one.name: kind_of_type(one.type) for one in settled_in(reading) if one.type}
    filled = (one for one in reading.columns if one.missing < reading.rows or not reading.rows)
    return {mark_of(one.name): kinds.get(one.name, _ANY) for one in filled}
