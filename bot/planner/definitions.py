"""The planner cannot apply notes or guides, so it declines where one gives a word of the question its own meaning."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.channel.channel import Channel
from bot.channel.guides import Guide, read_guides
from bot.channel.notes import Note, read_notes
from bot.planner import reading
from bot.planner.query import Declined, Query, quoted
from bot.planner.words import name_words, stems
from bot.text import markdown
from bot.text.shortening import clip

_OPENING = r"(?:an? |the |our |by )?"
_MEANS = r"\s(?:always |here )?(?:we mean|means?|refers? to|is defined as|excludes?"
_IN_NOTE = re.compile(rf"{_OPENING}(.+?)(?:\s*[=:]|{_MEANS}|should|must)\b)", re.IGNORECASE)
# In a dictionary, "amount: gross GBP" only describes a column.
_IN_GUIDE = re.compile(rf"(?:^[-*• ]*|(?<=\. )){_OPENING}([^.\n|]{{1,60}}?){_MEANS})\b[^.\n]*", re.I | re.MULTILINE)


@dataclass(frozen=True)
class Definition:
    term: frozenset[str]
    said: str
    """Who says what, for a reply."""


async def read_definitions(channel: Channel) -> tuple[list[Definition], str]:
    """The channel's definitions, and what it has been taught, if anything: "notes", "guides" or both."""
    notes, guides = await read_notes(channel), await read_guides(channel)
    taught = " and ".join(kind for kind, found in (("notes", notes), ("guides", guides)) if found)
    return await asyncio.to_thread(_definitions_in, notes, guides) if taught else [], taught


def _definitions_in(notes: Sequence[Note], guides: Sequence[Guide]) -> list[Definition]:
    found = [(_IN_NOTE.match(note.text), "this channel has the note", note.text) for note in notes]
    for guide in guides:
        where = f"the guide {markdown.code(guide.name)} says"
        found += [(one, where, one[0].strip("-*• ")) for one in _IN_GUIDE.finditer(guide.text)]
    return [
        Definition(term, f"{where} {quoted(clip(text, 200))}")
        for defined, where, text in found
        if defined and (term := frozenset(stems(name_words(defined[1]))))
    ]


def check_definitions(definitions: Sequence[Definition], question: str, query: Query | None = None) -> None:
    # The reading adds the words that a follow-up leaves out.
    said = set(stems(name_words(f"{question} {reading.read_as(query) if query else ''}"))) if definitions else set()
    for definition in definitions:
        if definition.term <= said:
            raise Declined(f"{definition.said}, which I can't apply")
