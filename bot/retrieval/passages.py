"""Finds the passages of long guides that bear on a question, by its words and by meaning."""

import asyncio
import hashlib
import re
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from bot.channel.channel import Channel
from bot.channel.guides import Guide
from bot.models.clients import Models
from bot.retrieval.index import TextIndex
from bot.retrieval.meaning import by_meaning
from bot.retrieval.words import COMMON, is_unspaced, name_words

_PASSAGE, _STEM, _FOR_OTHER_QUERIES = 600, 6, 3
_SENTENCE = re.compile(r"(?s).{1,600}?(?:[.!?](?:\s|$)|。|\n(?![a-zß-ÿ])|$)\s{0,9}|.{1,600}\s|.{1,600}")
_HEADING = re.compile(r"#{1,6} .{1,100}")
_MARKED_HEADING = re.compile(r"^(#{1,6}) (.{1,100})", re.MULTILINE)
_BARE_HEADING = re.compile(r"^()([^\Wa-z_][^|\n]{1,70}[^\W_])$", re.MULTILINE)


async def search(
    channel: Channel, models: Models, guides: Sequence[Guide], queries: Sequence[str], room: int
) -> list[str]:
    """Each guide's passages, if any. The first query counts most, and spare room goes to the newest guide's start."""
    key = channel.key, hashlib.sha256(repr([guide.text for guide in guides]).encode()).hexdigest(), "passages"
    built = channel.table_cache.built
    owners, index = built[key] = built.get(key) or await asyncio.to_thread(_index, guides)
    rankings = [index.by_words(queries[0]), await by_meaning(models, index, queries[0])]
    rankings += [index.by_words(query)[:_FOR_OTHER_QUERIES] for query in queries[1:]]
    chosen = []
    for place in dict.fromkeys(chain(*zip_longest(*rankings), range(len(owners)))):
        if place is not None and (room := room - len(index.texts[place])) >= 0:
            chosen.append(place)
    texts = [[index.texts[place] for place in sorted(chosen) if owners[place] == at] for at in range(len(guides))]
    return list(map("\n…\n".join, texts))


def ranked(texts: list[str], query: str) -> list[int]:
    """The indexes of the texts that share words with the query, best first."""
    return TextIndex(texts, _split).by_words(query)


def outline(text: str, room: int) -> str:
    """A guide's size and its headings. Where not all fit, the deepest levels go first."""
    headings = list(dict.fromkeys(_MARKED_HEADING.findall(text) or _BARE_HEADING.findall(text)))
    kept = set()
    for heading in sorted(headings, key=lambda heading: len(heading[0])):
        if (room := room - sum(map(len, heading)) - 3) >= 0:
            kept.add(heading)
    shown = [" ".join(heading).strip() for heading in headings if heading in kept]
    more = [f"and {len(headings) - len(kept):,} more headings"] if len(kept) < len(headings) else []
    return "\n".join([f"{len(text):,} characters", *shown, *more])


def _index(guides: Sequence[Guide]) -> tuple[list[int], TextIndex]:
    """The passages, the newest guide's first, and the place of each one's guide."""
    passages = [(at, text) for at in reversed(range(len(guides))) for text in _passages(guides[at].text)]
    return [at for at, _ in passages], TextIndex([text for _, text in passages], _split)


def _split(texts: list[str]) -> list[list[str]]:
    return list(map(_stems, texts))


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
    """The text's words, cut short so that "refunded" finds "refunds"."""
    said = [word for word in name_words(text) if word not in COMMON]
    parts = ([*word] if is_unspaced(word) else [word.removesuffix("s")[:_STEM]] for word in said)
    return [part for word in parts for part in word if part]
