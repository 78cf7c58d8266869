"""A page's words as lines, each parted into phrases wherever a gap is wider than a space."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from bot.tables.conversion.spellings import CENTS, Kind, is_value, kind_of

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


def is_amount(word: str) -> bool:
    return bool(CENTS.search(word)) and kind_of(word) == Kind.NUMBER


@dataclass(frozen=True)
class Word:
    text: str
    left: float
    right: float
    top: float
    bottom: float
    letters: Sequence["Word"] = ()

    def is_in(self, box: Box) -> bool:
        return box[0] <= (self.left + self.right) / 2 <= box[2] and box[1] <= (self.top + self.bottom) / 2 <= box[3]


@dataclass(frozen=True)
class Phrase:
    words: Sequence[Word]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def left(self) -> float:
        return min(word.left for word in self.words)

    @property
    def right(self) -> float:
        return max(word.right for word in self.words)

    @property
    def is_value(self) -> bool:
        return is_value(self.text)


@dataclass(frozen=True)
class Line:
    phrases: Sequence[Phrase]
    page: int
    top: float
    bottom: float

    @property
    def cells(self) -> list[str]:
        return [phrase.text for phrase in self.phrases]

    @property
    def has_values(self) -> bool:
        """Whether the line has a value, even a figure so close to the cell before it that they make one phrase."""
        ends = (phrase.words[-1].text for phrase in self.phrases if len(self.phrases) > 2)
        return any(phrase.is_value for phrase in self.phrases) or any(map(is_amount, ends))

    def gap_from(self, above: "Line") -> float:
        """The gap up to that line, in lines of text. It is endless across a page break."""
        return (self.top - above.bottom) / max(1, self.bottom - self.top) if self.page == above.page else float("inf")


def unwrapped(lines: Sequence[Line]) -> list[Line]:
    """Joins the cells that wrap around their row's line, half above it and half below."""
    joined: list[Line] = []
    for below in lines:
        joined.append(below)
        if len(joined) > 2 and max(below.gap_from(joined[-2]), joined[-2].gap_from(joined[-3])) < 0:
            above, middle = joined[-3:-1]
            halves = [Phrase([*a.words, *b.words]) for a, b in zip(above.phrases, below.phrases, strict=False)]
            phrases = sorted([*halves, *middle.phrases], key=lambda phrase: phrase.left)
            is_paired = len(above.phrases) == len(below.phrases) and not (above.has_values and below.has_values)
            if is_paired and len(middle.phrases) > 1 and all(a.right < b.left for a, b in pairwise(phrases)):
                joined[-3:] = [replace(middle, phrases=phrases)]
    return joined


def line_of(words: Sequence[Word], page: int) -> Line:
    words = sorted(words, key=lambda word: word.left)
    # No space is wider than a character, even in a typewriter's font.
    widest_space = 1.1 * median((word.right - word.left) / len(word.text) for word in words)
    groups = [[words[0]]]
    for before, word in pairwise(words):
        # Accounts put the currency at the left of a cell, far from its amount.
        if word.left - before.right > widest_space and before.text.lstrip("-(") not in ("$", "£", "€"):
            groups.append([])
        groups[-1].append(word)
    if _is_justified(groups, widest_space):
        groups = [words]
    top, bottom = min(word.top for word in words), max(word.bottom for word in words)
    return Line([Phrase(group) for group in groups], page, top, bottom)


def _is_justified(groups: Sequence[Sequence[Word]], widest_space: float) -> bool:
    """Whether the line is prose that is stretched to the margin, whose wide spaces are all of one width."""
    gaps = sorted(after[0].left - before[-1].right for before, after in pairwise(groups))
    words = [word.text for group in groups for word in group]
    is_worded = sum(word[0].islower() for word in words) > len(words) / 2
    return len(gaps) > 3 and is_worded and gaps[len(gaps) * 3 // 4] < min(1.2 * gaps[0], 4 * widest_space)


def are_stretched(lines: Sequence[Line]) -> bool:
    """Whether the lines are a narrow column of justified prose, in which each line has its own width of space."""
    words = [[word for phrase in line.phrases for word in phrase.words] for line in lines]
    if sum(word.text[0].islower() for own in words for word in own) <= sum(map(len, words)) / 2:
        return False
    widths = []
    for line, own in zip(lines, words, strict=True):
        gaps = [after.left - before.right for before, after in pairwise(own)]
        # The words of a cell have even spaces too, but those do not part phrases.
        parting = {after.left - before.right for before, after in pairwise(line.phrases)}
        widths += [round(one, 1) for one, after in pairwise(gaps) if abs(one - after) < 0.1 and one in parting][:1]
    tested = sum(len(own) > 2 for own in words)
    return len(widths) > 0.7 * tested and (len({*widths}) > 1 or tested < len(lines))
