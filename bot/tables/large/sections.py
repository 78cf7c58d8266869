"""Carries the headings of a table's sections from piece to piece."""

from collections.abc import Collection, Sequence

import numpy as np

from bot.tables.grid import Grid, Mask, mask
from bot.tables.large.rows import joined
from bot.tables.layout.headings import find_headings, lone_texts, names_in_totals, with_sections

_MOST_LONE = 5000


class Sections:
    def __init__(self, known: Collection[int]) -> None:
        """`known` are the numbers of rows that an earlier reading found to be headings only at its end."""
        self._known = list(known)
        self.headings: list[int] = []
        self._open: Grid | None = None
        """The last rows that were set aside with a cell in each column. They may head the next piece's rows."""
        self._lone: dict[int, str] = {}
        self._named: set[str] = set()

    def find(self, body: Grid, totals: Sequence[int]) -> list[int]:
        """The places of this piece's headings."""
        places = sorted({*find_headings(body, totals)[0], *np.flatnonzero(np.isin(body.numbers, self._known)).tolist()})
        self.headings += body.numbers[places].tolist()
        self._named |= names_in_totals(body, totals)
        if len(self._lone) < _MOST_LONE:
            lone = (one for own in lone_texts(body).values() for one in own.items())
            self._lone |= {int(body.numbers[n]): text.strip(" :").casefold() for n, text in lone if n not in places}
        return places

    def missed(self) -> set[int]:
        """The numbers of the headings whose totals came in a later piece."""
        is_named = self._named and sum(text in self._named for text in self._lone.values()) >= len(self._lone) / 2
        return {*self._lone} if is_named and not self._known else set()

    def rest(self, body: Grid, is_aside: Mask) -> Grid:
        """The rows that stay, each with the heading that it is under."""
        if self._open:
            body = joined(self._open, body)
            is_aside = np.concatenate([np.ones(len(self._open), dtype=bool), is_aside])
        if not (is_aside.any() and self.headings):
            return body.where(~is_aside)
        lasts = [np.flatnonzero(is_aside & mask(column.is_valid()))[-1:] for column in body.cells.columns]
        self._open = body.where(np.isin(np.arange(len(body)), np.concatenate(lasts))).copied()
        headings = np.flatnonzero(np.isin(body.numbers, self.headings)).tolist()
        return with_sections(body, is_aside, headings)[0].where(~is_aside)
