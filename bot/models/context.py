"""How much the model can read at once, and how a prompt shares that out."""

import re
from dataclasses import dataclass

from bot.settings import Settings

OLLAMA_TOKENS = 16_384
"""The context that Ollama is asked for, unless one is set."""
_LARGE = 128_000
_RULES_TOKENS, _CHARACTERS_FOR_A_TOKEN = 1500, 2.4
"""A token is three or four characters. The difference is left for the turn's own steps and reply."""
_MOST_FOR_TABLES, _LEAST_FOR_TABLES, _LEAST = 10_000, 2500, 1000
_STATED = re.compile(
    r"(?:context (?:length|size|window)|model length|n_ctx|maximum number of tokens allowed)\D{0,12}(\d{4,7})"
    r"|> (\d{4,7}) maximum"
)


@dataclass(frozen=True)
class Rooms:
    """In characters."""

    guides: int
    history: int
    tables: int


def rooms_for(settings: Settings, tokens: int | None, share: float = 1) -> Rooms:
    """A context that is not known counts as large. `share` cuts the rooms further, for a text of many tokens."""
    spare = ((tokens or _LARGE) - _RULES_TOKENS) * _CHARACTERS_FOR_A_TOKEN
    return Rooms(
        guides=int(min(max(spare * 0.4 * share, _LEAST), settings.whole_guide_chars * share)),
        history=int(min(max(spare * 0.3 * share, _LEAST), settings.history_chars * share)),
        tables=int(max(min(spare * 0.3, _MOST_FOR_TABLES) * share, _LEAST_FOR_TABLES)),
    )


def stated_context(reason: str) -> int | None:
    """The size of the context, where a server names it in refusing a request."""
    found = _STATED.search(reason)
    return int(found[1] or found[2]) if found else None
