"""Finds the passages of long guides that bear on a question."""

import re
from collections.abc import Iterator, Sequence

from bot.channel.guides import Guide
from bot.retrieval.index import TextIndex
from bot.retrieval.words import COMMON, is_unspaced, name_words

_PASSAGE, _ROOM, _STEM = 600, 3600, 6
_SENTENCE = re.compile(r"(?s).{1,600}?(?:[.!?](?:\s|$)|。|\n(?![a-zß-ÿ])|$)\s{0,9}|.{1,600}\s|.{1,600}")
_HEADING = re.compile(r"#{1,6} .{1,100}")


def search(guides: Sequence[Guide], queries: Sequence[str]) -> list[str]:
    """Each guide's passages, if any. The first query counts most, and spare room goes to the newest guide's start."""
    passages = [(guide, text) for guide in reversed(guides) for text in _passages(guide.text)]
    index = TextIndex([text for _, text in passages], lambda texts: list(map(_stems, texts)))
    first, *others = map(index.by_words, queries)
    ranked = [*first[:3], *(ranking[0] for ranking in others if ranking), *first[3:], *range(len(passages))]
    chosen, room = [], _ROOM
    for place in dict.fromkeys(ranked):
        if (room := room - len(passages[place][1])) < 0:
            break
        chosen.append(place)
    texts = [[passages[place][1] for place in sorted(chosen) if passages[place][0] is guide] for guide in guides]
    return list(map("\n…\n".join, texts))


def _passages(text: str) -> Iterator[str]:
    """Whole sentences or lines. A Markdown heading starts a passage, and opens each that follows under it."""
    heading, passage = "", ""
    for sentence in _SENTENCE.findall(text):
        starts = _HEADING.match(sentence)
        if passage != heading and (starts or len(passage) + len(sentence) > _PASSAGE):
            yield passage.strip()
            passage = "" if starts else heading
        passage += sentence
        if starts:
            heading = passage = passage[-_PASSAGE // 3 :]
    if passage.strip():
        yield passage.strip()


def _stems(text: str) -> list[str]:
    """Cut short, so that "refunded" finds "refunds"."""
    said = [word for word in name_words(text) if word not in COMMON]
    parts = ([*word] if is_unspaced(word) else [word.removesuffix("s")[:_STEM]] for word in said)
    return [part for word in parts for part in word if part]
