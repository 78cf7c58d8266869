"""Finds the turns that repeat something which was only in their prompt: a table's sample, a note or a guide."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from bot.channel.thread import PastTurn
from bot.code.dependencies import needed_cells
from bot.messages import Answer, Cell, Question
from bot.tables.table import Table

Phrases = set[tuple[str, ...]]

_RUN, _LONG_WORD, _LONG_CODE = 4, 8, 5


def recorded_phrases(tables: Iterable[Table]) -> Phrases:
    """Of all that a prompt can say of these tables' cells."""
    texts: list[object] = []
    for table in tables:
        texts += [value for row in table.head for value in row]
        texts += [value for column in table.columns for value in (column.low, column.high, *column.examples)]
        texts += [cell for line in (*table.form, *(aside.text for aside in table.asides)) for cell in line.split("|")]
    return phrases_of(str(text) for text in texts if text is not None)


def phrases_of(texts: Iterable[str]) -> Phrases:
    """What would not turn up by chance: a text's runs of four words, its longer codes and figures, or all of it."""
    phrases: Phrases = set()
    for words in map(_words, texts):
        phrases |= _runs(words, _RUN)
        phrases |= {(word,) for word in words if len(word) >= _LONG_CODE and not word.isalpha()}
        phrases |= {words} if len(words) < _RUN and len("".join(words)) >= _LONG_WORD else set()
    return phrases


def repeats(question: Question, answer: Answer, phrases: Phrases) -> bool:
    """Whether the reply or its code has one of the phrases, which neither the asker nor a step gave it."""
    if not phrases:
        return False
    written = [answer.text, *(text for step in answer.steps for text in (step.reason, step.input))]
    found = phrases & _all_runs(written)
    return bool(found and found - _all_runs([question.text, *(step.output for step in answer.steps)]))


def readers_of(guide: str, turns: Iterable[PastTurn]) -> list[PastTurn]:
    """The turns with a cell that may have called `guide` for this one, or that builds on such a cell."""
    calls = re.compile(rf"""\bguide\((?!\s*['"])|\bguide\(\s*['"]{re.escape(PurePosixPath(guide).stem)}""", re.I)
    threads: dict[str, list[Cell]] = {}
    found = []
    for turn in sorted(turns, key=lambda turn: turn.number):
        cells = threads.setdefault(turn.question.place.thread_key, [])
        first = len(cells)
        cells += [step.cell for step in turn.answer.steps if step.cell]
        if any(calls.search(cell.code) for cell in cells):
            behind = needed_cells(cells, range(first, len(cells)))
            found += [turn] * any(calls.search(cells[index].code) for index in behind)
    return found


def has_any(text: str, phrases: Phrases) -> bool:
    return not phrases.isdisjoint(_all_runs([text]))


def _words(text: str) -> tuple[str, ...]:
    """The text's words. 52,000 is one, and so is each character of Chinese or Japanese, which have no spaces."""
    plain = re.sub(r"(?<=\d),(?=\d{3})|(?<=\d)\.0+\b", "", text.casefold())
    return tuple(re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", plain))


def _runs(words: tuple[str, ...], length: int) -> Phrases:
    return {words[start : start + length] for start in range(len(words) - length + 1)}


def _all_runs(texts: Iterable[str]) -> Phrases:
    return {run for words in map(_words, texts) for length in range(1, _RUN + 1) for run in _runs(words, length)}
