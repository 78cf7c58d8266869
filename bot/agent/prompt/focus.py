"""Which tables and columns a question touches. Where not all fit in the prompt, those come first."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache
from typing import NamedTuple

from bot.channel.scope import Scope
from bot.retrieval.values import Named
from bot.retrieval.words import COMMON, is_unspaced, name_words
from bot.runtime.turn_state import Turn
from bot.runtime.unasked import unused_drops
from bot.tables.hiding.records import without_any_value
from bot.tables.measures import Column
from bot.tables.table import Table

_EARLIER_TURNS, _CHARACTERS = 2, 4000
_SCORED_TABLES, _OTHER_VERSIONS, _FILES, _NEAREST, _ISSUES = 12, 30, 24, 12, 4
"""They keep a question's cost from growing with its channel."""


@dataclass(frozen=True)
class Focus:
    scope: Scope
    weights: dict[str, float]
    """Of each word: most for the question's, less for those of the notes that bear on it and of the last turns."""
    question: str
    today: date
    valued: frozenset[tuple[str, str]] = frozenset()
    """The table ids and columns that hold a value which the question names."""
    unused: frozenset[str] = frozenset()
    """The ids of the tables of which the model gets no value yet."""
    beyond: Sequence[Table] = ()
    """In a channel with many files, the current tables that are too far from the question to be in `scope`."""

    @classmethod
    def of(cls, turn: Turn, notes: Sequence[str]) -> "Focus":
        asked = _stems(turn.question.text)
        context = [note for note in notes if (asked - COMMON) & _stems(note)]
        for past in turn.thread.turns[-_EARLIER_TURNS:]:
            context += [past.question.text, *(step.input for step in past.answer.steps)]
        weights = dict.fromkeys(set().union(*map(_stems, context)), 0.5) | dict.fromkeys(asked, 1.0)
        return cls._of(turn, weights, turn.question.text)

    @classmethod
    def of_no_question(cls, turn: Turn) -> "Focus":
        """A focus that is the same for every question, so that what is written with it can be cached."""
        return cls._of(turn, {}, "")

    @classmethod
    def _of(cls, turn: Turn, weights: dict[str, float], question: str) -> "Focus":
        unused, near = frozenset(unused_drops(turn)), _within_reach(turn, question)
        near, beyond = _nearest_files(near, turn, weights.keys() - COMMON, question.casefold())
        scope = {name: without_any_value(one) if one.id in unused else one for name, one in near.items()}
        return cls(scope, weights, question.casefold(), turn.today, unused=unused, beyond=beyond)

    def with_values(self, named: Sequence[Named]) -> "Focus":
        return replace(self, valued=frozenset((one.table.id, one.column) for one in named)) if named else self

    @cached_property
    def variables(self) -> dict[str, list[str]]:
        """The names of each table, by its id: `df` first, `name_v2` last."""
        names: dict[str, list[str]] = {}
        for name, table in sorted(self.scope.items(), key=lambda item: (item[0] != "df", len(item[0]))):
            names.setdefault(table.id, []).append(name)
        return names

    def is_current(self, table: Table) -> bool:
        names = self.variables[table.id]
        return "df" in names or table.name in names

    def tables(self) -> list[Table]:
        """`df`, then those that the question touches, then the newest. Superseded versions are last."""
        return list(self._ranked)

    @cached_property
    def _ranked(self) -> list[Table]:
        def rank(table: Table) -> tuple[bool, bool, float, float]:
            columns = self._column_scores(table) if self.is_current(table) else []
            touch = 2 * max(self._touches([name])[0] for name in _names(table)) + sum(sorted(columns)[-3:])
            return self.variables[table.id][0] == "df", self.is_current(table), touch, table.origin.at

        tables = self._roughly_ranked()
        return [*sorted(tables[:_SCORED_TABLES], key=rank, reverse=True), *tables[_SCORED_TABLES:]]

    def _roughly_ranked(self) -> list[Table]:
        """The tables, ranked by how many of the words are in their names, and then in their columns' names."""
        valued, words = {table_id for table_id, _ in self.valued}, self.weights.keys() - COMMON

        def rank(card: _Card) -> tuple[bool, float, tuple[str, float]]:
            touch = card.touch(words, self.question) + (card.table.id in valued)
            return self.variables[card.table.id][0] == "df", touch, card.recency

        cards = sorted(map(_Card.of, {one.id: one for one in self.scope.values()}.values()), key=rank, reverse=True)
        current = _each_export_first(card for card in cards if self.is_current(card.table))
        return [*(card.table for card in current), *(card.table for card in cards if not self.is_current(card.table))]

    def columns(self, table: Table) -> list[Column]:
        scored = zip(self._column_scores(table), table.columns, strict=True)
        return [column for _, column in sorted(scored, key=lambda pair: -pair[0])]

    def _column_scores(self, table: Table) -> list[float]:
        touches = self._touches([column.name for column in table.columns])
        return [touch + ((table.id, c.name) in self.valued) for touch, c in zip(touches, table.columns, strict=True)]

    def _touches(self, names: Sequence[str]) -> list[float]:
        """The share of each name that is mentioned. A word that many of the names have counts for little."""
        stems = [_name_stems(name) for name in names]
        counts = Counter(stem for own in stems for stem in own)
        shares = []
        for name, own in zip(names, stems, strict=True):
            if is_unspaced(name) and name.casefold() in self.question:
                shares.append(1.0)
                continue
            rarity = {stem: (0.3 if stem in COMMON and len(own) > 1 else 1) / counts[stem] for stem in own}
            mentioned = sum(self.weights.get(stem, 0) * weight for stem, weight in rarity.items())
            shares.append(mentioned and mentioned / sum(rarity.values()))
        return shares


def _names(table: Table) -> list[str]:
    """The table's name and, for a collection, the name of its files."""
    if table.origin.kind != "collection":
        return [table.name]
    return [table.name, *(parent.name for parent in table.origin.parents[-1:])]


class _Card(NamedTuple):
    """What a table is roughly ranked by."""

    table: Table
    file: str
    export: str
    recency: tuple[str, float]
    """A file that was filled in later counts as of its own period."""
    name_stems: frozenset[str]
    column_stems: frozenset[str]
    whole_names: tuple[str, ...]
    """Its name and its columns', if they may be in a script that has no spaces."""

    @classmethod
    def of(cls, table: Table) -> "_Card":
        issue, origin, columns = table.issue, table.origin, "\n".join(column.name for column in table.columns)
        recency = issue.period[:10] if issue and issue.is_dated else origin.day.isoformat(), origin.at
        whole = () if columns.isascii() and table.name.isascii() else (table.name, *columns.casefold().split("\n"))
        stems = _name_stems("\n".join(_names(table))), _name_stems(columns)
        return cls(table, origin.id, table.export, recency, *stems, whole)

    def touch(self, words: Set[str], question: str) -> int:
        named = sum(map(question.__contains__, self.whole_names))
        return 2 * len(words & self.name_stems) + len(words & self.column_stems) + named


def _each_export_first(ranked: Iterable[_Card]) -> list[_Card]:
    """Puts all but the first few issues of an export last, or a year of weekly files would crowd out the rest."""
    seen, first, last = dict[str, int](), list[_Card](), list[_Card]()
    for card in ranked:
        seen[card.export] = count = seen.get(card.export, 0) + 1
        (first if count <= _ISSUES else last).append(card)
    return [*first, *last]


def _nearest_files(scope: Scope, turn: Turn, words: Set[str], question: str) -> tuple[Scope, list[Table]]:
    """Parts the tables of the thread's files and of those nearest to the question from the rest, nearest first."""
    if len(scope) <= _FILES:
        return scope, []
    cards: dict[str, _Card] = turn.channel.tables.kept_in_memory("cards")
    for name, table in scope.items():
        if name not in cards or cards[name].table is not table:
            cards[name] = _Card.of(table)
    for name in cards.keys() - scope.keys():
        del cards[name]
    own = [cards[name] for name, table in scope.items() if name == table.name]
    if len({card.file for card in own}) <= _FILES:
        return scope, []
    ranked = _each_export_first(sorted(own, key=lambda card: (card.touch(words, question), card.recency), reverse=True))
    held = {*turn.kept.values()}
    far = {*list(dict.fromkeys(card.file for card in ranked))[_NEAREST:]}
    far -= {table.origin.id for table in scope.values() if table.id in held}
    beyond = {card.table.name: card.table for card in ranked if card.file in far}
    # An older version must not be described in the place of the current one.
    near = {
        name: table
        for name, table in scope.items()
        if cards[name].file not in far and (table.name not in beyond or table.id in held or name in question)
    }
    return near, list(beyond.values())


def _within_reach(turn: Turn, question: str) -> Scope:
    """The current tables, the newest other versions, and any that the thread holds or the question names."""
    current = {name for name, table in turn.scope.items() if name == table.name}
    others = [name for name in turn.scope if name not in current]
    if len(others) <= _OTHER_VERSIONS:
        return turn.scope
    wanted = {"df", *others[-_OTHER_VERSIONS:], *turn.thread.kept, *re.findall(r"\w+", question.casefold())}
    return {name: table for name, table in turn.scope.items() if name in current or name in wanted}


@lru_cache(maxsize=8192)
def _name_stems(names: str) -> frozenset[str]:
    return frozenset(map(_stem, name_words(names)))


def _stems(text: str) -> set[str]:
    """The stems of the text's words, so that "countries" meets `country`, and "sensor 42" meets `sensor_0042`."""
    return {_stem(word) for word in name_words(text[:_CHARACTERS])}


def _stem(word: str) -> str:
    if word.isdigit():
        return word.lstrip("0")
    return word if word in COMMON else word.removesuffix("s").removesuffix("e").removesuffix("y").removesuffix("i")
