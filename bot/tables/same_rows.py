"""Tells whether a file brings earlier rows again, where nobody has named a key. It runs inside the jail.

A row comes again if it has the id of an earlier row, or has that row's date and agrees with it in columns that tell the
rows of one file apart. The same person or thing on another date is another row.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bot.tables.duplicates import id_column
from bot.tables.grid import TEXT, is_dated
from bot.tables.keys import is_period, is_steady, loose

Codes = NDArray[np.int64]

_MOST_CHANGING, _MOST_PAIRED, _MOST_OFFERED, _ENOUGH_ROWS, _MOVING = 16, 3, 5, 20, 2
_NUMBER_NAME = re.compile(r"(?i)(?:.*[\W_])?(?:id|no|nr|number|code|store|shop|branch|account|sku)")
_PARTY_NAME = re.compile(
    r"(?i)(?<![a-z])(?:cust(?:omer)?|client|emp(?:loyee)?|staff|worker|person|user|member|agent|driver|patient|student"
    r"|account|card|vendor|supplier|store|shop|branch|product|sku|campaign|project)[\W_]*(?:id|no|nr|number|#)?\W*$"
)
"""Such an id says whom or what a row is about, so later rows have it too."""
_STOCK_NAME = re.compile(r"(?i)(?:item|part|article|material|stock)(?![a-z])")
"""So does such an id, where each file is the count of one day."""


class SameRows:
    """`files` are samples, oldest first, and the last `new` of them are compared with all before them.

    `names` are the columns to compare, and `counter` is one that only numbers the rows of each file.
    """

    def __init__(self, files: Sequence[pa.Table], new: int, names: Sequence[str], counter: str | None) -> None:
        self._files, self._names, self._counter = files, list(names), counter
        self._new, self._rows = range(max(1, len(files) - new), len(files)), pa.concat_tables(files)
        self._owners = np.repeat(np.arange(len(files)), list(map(len, files)))
        self._coded: dict[str, Codes] = {}
        self._periods = [name for name in names if is_period(self._rows, name)]
        rest, kind = [name for name in names if name not in self._periods], self._rows.schema.field
        self._texts = [name for name in rest if kind(name).type == TEXT]
        end = max([1, *map(names.index, [*self._periods, *self._texts])])
        whole = [name for name in rest if pa.types.is_integer(kind(name).type)]
        self._codes = [name for name in whole if _NUMBER_NAME.fullmatch(name) or _PARTY_NAME.search(name)]
        self._early = [name for name in whole if name not in self._codes and names.index(name) <= end]
        """These may be codes or figures."""
        self._figures = [name for name in rest if name not in (*self._texts, *self._codes)]

    @cached_property
    def key(self) -> list[str]:
        """The columns by which most rows come again. If none does, those by which one outside the samples would."""
        is_counted = self._periods and all(is_steady(self._files, name) for name in self._periods)
        if self._id and not (_PARTY_NAME.search(self._id) or (is_counted and _STOCK_NAME.match(self._id))):
            return [self._id]
        copies, is_seen = self._again(self._names).sum(), False
        found = [((False, 0), self._names)]
        for when in self._whens():
            is_seen |= any(comparable := self._comparable(when))
            for key, is_telling in self._candidates(when) if any(comparable) else ():
                again = self._again(key)
                if (count := int(again.sum())) > copies and (is_telling or any(2 * again > comparable)):
                    # Rows of one file are different rows, so what they share shows how often that is chance.
                    twins = self._twins([name for name in key if name != self._counter])
                    found += [((not twins, count), key)] if 2 * twins < count else []
        if len(found) == 1 and (key := self._moving_on()):
            return key
        if not is_seen and max(map(len, self._files)) > 1:
            return next((key for key in self._label_keys() if not self._twins(key)), self._names)
        return max(found, key=lambda one: one[0])[1]

    def _moving_on(self) -> list[str]:
        """A name or number that each file has once, with its amount, where most that come again have another status."""
        for name in [*self._most_varied(self._texts)[:1], *self._early[:1]]:
            key = [name, *self._most_varied([one for one in self._figures if one != name])[:1]]
            again = self._again(key).sum() if key[1:] else 0
            if again >= _MOVING and not self._twins(key[:1]) and 2 * self._again([*key, *self._texts]).sum() < again:
                return key
        return []

    def possible_keys(self) -> list[list[str]]:
        """The shortest sets of the key's columns that tell the rows of each file apart, the safest first."""
        key, found = self.key, list[list[str]]()
        if not key[1:]:
            return [key]
        when = next((one for one in self._whens() if {*one} <= {*key}), [])
        rest = [name for name in self._by_variety(key) if name not in when]
        labels = [name for name in rest if name not in self._figures]
        figures = [name for name in rest if name in self._figures]
        # Two payments of one day may have one payee, so an amount that has stayed belongs to their key.
        for extra in [figures[:1], []] if when and key != self._names else [[], figures[:1]]:
            starts = ([*when, *labels[:end], *extra] for end in range(bool(labels), len(labels) + 1))
            own = next((one for one in starts if one and not self._twins(one)), [])
            found += [own] if own and own not in found and len(own) <= _MOST_OFFERED else []
        return found

    @cached_property
    def _id(self) -> str | None:
        """The column that is named like an id or counts on from file to file, and has a value for each row."""
        last, names = self._files[-1], self._names
        for order in names, sorted(names, key=lambda name: bool(_PARTY_NAME.search(name))):
            place = id_column(last.select(order))
            if place is None or last[name := order[place]].null_count or name in self._periods:
                return None
            if not _PARTY_NAME.search(name):
                break
        return name

    def _whens(self) -> list[list[str]]:
        """Each set of columns that may say when a row was. The empty one is for rows whose dates are absent or move."""
        days = [name for name in self._periods if is_dated(self._rows[name].type) and not is_steady(self._files, name)]
        whens = [[name] for name in days] or ([self._periods] if self._periods else [])
        is_undated = all(any(self._rows[name].null_count for name in when) for when in whens)
        return whens + [[]] * (is_undated or (bool(days) and all(map(self._goes_back, days))))

    def _goes_back(self, day: str) -> bool:
        """Whether the last file starts before the one before it ends, as due dates do and a log of events does not."""
        ends = pc.min(self._files[-1][day]), pc.max(self._files[max(0, len(self._files) - 2)][day])
        return bool(pc.less(*ends).as_py())

    def _candidates(self, when: Sequence[str]) -> Iterator[tuple[list[str], bool]]:
        """Each set of columns that may stay while a row changes, and whether one match is enough to ask.

        It is if both who and how much agree. For less, most of the rows that both files could have must match.
        """
        names = self._names if when else [name for name in self._names if name not in self._periods]
        who, amounts = (self._most_varied(own) for own in ([*self._texts, *self._codes], self._figures))
        changing = [name for name in self._by_variety(names) if name not in when]
        # A label that is the same throughout each file may only name that run of the report.
        runs = [name for name in self._texts if is_steady(self._files, name)]
        gone = [*([name] for name in reversed(changing[-_MOST_CHANGING:])), *([runs] if when and runs[1:] else [])]
        keys = [*(self._label_keys() if when else ()), *([one for one in names if one not in own] for own in gone)]
        keys += [[*when, *pair] for pair in product(who, amounts)]
        for key in filter(None, keys):
            is_telling = bool({*key} & {*who} and {*key} & {*amounts}) or (not when and self._id in key)
            rest = [name for name in key if name not in when]
            if when and rest and not is_telling and len(self._files[-1]) >= _ENOUGH_ROWS:
                is_telling = not self._twins(rest)
            # With no date, the same shops with new figures are next week's sales.
            if when or is_telling or ({*self._figures} <= {*key} and {*who} & {*key}):
                yield key, is_telling
        if not when and self._id:
            yield [self._id], False
        if self._counter and who:
            yield [self._counter, *when, who[0]], False

    def _label_keys(self) -> list[list[str]]:
        """The keys of a report with one row for each period and shop, which stay whatever becomes of its figures."""
        labels = [*self._periods, *self._texts, *self._codes]
        return [labels, [*labels, *self._early]] if self._periods else []

    def _comparable(self, when: Sequence[str]) -> Codes:
        """For each new file, how many of its rows could be earlier ones, by their dates."""
        days = self._identities(when)
        counts = np.array(
            [np.bincount(days[self._owners == at], minlength=days.max() + 1) for at in range(self._new.stop)]
        )
        return np.array([np.minimum(counts[at], counts[:at].max(axis=0)).sum() for at in self._new], np.int64)

    def _again(self, key: Sequence[str]) -> Codes:
        """For each new file, how many of its rows have the key of an earlier file's row."""
        # Most keys repeat nowhere, which sorting shows far sooner.
        if np.diff(np.sort(hashes := self._hashes(key))).all():
            return np.zeros(len(self._new), np.int64)
        identities, starts = _numbered(pa.array(hashes)), np.cumsum([0, *map(len, self._files)])
        highest = np.maximum.accumulate(identities)
        own = (identities[starts[at] : starts[at + 1]] <= highest[starts[at] - 1] for at in self._new)
        return np.array([np.count_nonzero(one) for one in own], np.int64)

    def _twins(self, key: Sequence[str]) -> int:
        """The most rows of one file that differ from an earlier row of it, and have its key."""
        return int((self._different_rows - self._distinct(key)).max())

    @cached_property
    def _different_rows(self) -> Codes:
        return self._distinct(self._names)

    def _distinct(self, key: Sequence[str]) -> Codes:
        pairs = pa.array(self._identities(key) * self._new.stop + self._owners).unique().to_numpy()
        return np.bincount(pairs % self._new.stop, minlength=self._new.stop)

    def _most_varied(self, names: Sequence[str]) -> list[str]:
        best = self._by_variety(names)[:_MOST_PAIRED]
        return [name for name in best if 2 * self._variety(name) >= self._variety(best[0])]

    def _by_variety(self, names: Sequence[str]) -> list[str]:
        return sorted(names, key=lambda name: -self._variety(name))

    def _variety(self, name: str) -> int:
        return int(self._column(name).max()) + 1

    def _identities(self, key: Sequence[str]) -> Codes:
        return _numbered(pa.array(self._hashes(key)))

    def _hashes(self, key: Sequence[str]) -> Codes:
        hashes = np.zeros(len(self._rows), np.int64)
        for name in key:
            hashes *= 1_000_000_007
            hashes += self._column(name)
        return hashes

    def _column(self, name: str) -> Codes:
        if name not in self._coded:
            texts = [name] if self._rows[name].type == TEXT else []
            self._coded[name] = _numbered(loose(self._rows.select([name]), (), texts)[name].combine_chunks())
        return self._coded[name]


def _numbered(values: pa.Array) -> Codes:
    """Equal values get the same number. The numbers count up in the order in which the values first come."""
    return np.asarray(pc.dictionary_encode(values, null_encoding="encode").indices, np.int64)
