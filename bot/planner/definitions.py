"""The planner cannot apply a channel's notes, so it declines where one gives a word of the question its own meaning."""

import re
from collections.abc import Sequence

from bot.channel.notes import Note
from bot.planner.query import Declined, Query, quoted
from bot.planner.replying import reading
from bot.planner.words import name_words, stems
from bot.text.shortening import clip

_DEFINITION = re.compile(
    r"(?:an? |the |our |by )?(.+?)(?:\s*[=:]|\s(?:we mean|means?|refers? to|is defined as|excludes?|should|must)\b)",
    re.IGNORECASE,
)


def check_notes(notes: Sequence[Note], question: str, query: Query) -> None:
    for note in notes:
        defined = _DEFINITION.match(note.text)
        term = set(stems(name_words(defined[1]))) if defined else set()
        # The reading adds the words that a follow-up leaves out.
        if term and term <= set(stems(name_words(f"{question} {reading.read_as(query)}"))):
            raise Declined(f"this channel has the note {quoted(clip(note.text, 200))}, which I can't apply")
