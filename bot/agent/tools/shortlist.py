"""Of many custom tools, finds those that fit a question: by its words, and by meaning where there are embeddings."""

import asyncio
import logging
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, zip_longest

import bm25s
import numpy as np
from bm25s.stopwords import STOPWORDS_EN_PLUS
from langchain_core.tools import BaseTool
from numpy.typing import NDArray

from bot.runtime.turn_state import Turn

log = logging.getLogger(__name__)

_RECENT_TURNS, _RECENT_TOOLS = 2, 3
_EMBEDDED_CHARACTERS = 1000
_STOP_WORDS = frozenset(STOPWORDS_EN_PLUS)


async def choose_tools(turn: Turn, tools: Sequence[BaseTool], room: int) -> list[BaseTool]:
    """In their listed order, so that providers can cache the prompt."""
    index = await asyncio.to_thread(_index, tuple(_text(tool) for tool in tools))
    question = turn.question.text
    earlier = turn.thread.turns[-_RECENT_TURNS:][::-1]
    # A follow-up such as "and by five?" names nothing, so what the thread has just used and asked counts too.
    places = {tool.name: place for place, tool in enumerate(tools)}
    used = dict.fromkeys(places[step.tool] for past in earlier for step in past.answer.steps if step.tool in places)
    rankings = [index.by_words(question), await _by_meaning(turn, index, question)]
    rankings += [index.by_words(past.question.text)[:_RECENT_TOOLS] for past in earlier[:1]]
    in_turns = (place for place in chain.from_iterable(zip_longest(*rankings)) if place is not None)
    # Words miss a paraphrase, so any room that is left goes to the tools that are listed first.
    best = list(dict.fromkeys([*list(used)[:_RECENT_TOOLS], *in_turns, *range(len(tools))]))[:room]
    return [tools[place] for place in sorted(best)]


class _Index:
    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.vectors: dict[str, NDArray[np.float32]] = {}
        """By the name of the embedding model."""
        self._words = bm25s.BM25()
        self._words.index([_pieces(text) for text in texts], show_progress=False)

    def by_words(self, question: str) -> list[int]:
        return _best_first(self._words.get_scores(pieces)) if (pieces := _pieces(question)) else []


_index = lru_cache(maxsize=4)(_Index)


async def _by_meaning(turn: Turn, index: _Index, question: str) -> list[int]:
    if not (name := turn.services.models.embeddings_name):
        return []
    try:
        embeddings = await asyncio.to_thread(turn.services.models.embeddings)
        if name not in index.vectors:
            vectors = np.array(await embeddings.aembed_documents(list(index.texts)), dtype=np.float32)
            index.vectors[name] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return _best_first(index.vectors[name] @ await embeddings.aembed_query(question[:_EMBEDDED_CHARACTERS]))
    except Exception as error:
        log.warning("Tools were chosen by words alone: the embeddings %s failed with %s", name, type(error).__name__)
        return []


def _best_first(scores: NDArray[np.float32]) -> list[int]:
    return [int(place) for place in np.argsort(-scores, kind="stable") if scores[place] > 0]


def _text(tool: BaseTool) -> str:
    name = re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", tool.name)
    return f"{name}: {tool.description}"[:_EMBEDDED_CHARACTERS]


def _pieces(text: str) -> list[str]:
    """Each word and its beginnings, so that "multiply" meets "multiplier" in any language, with no stemmer."""
    # Chinese and Japanese have no spaces, so each of their characters counts as a word.
    words = re.findall(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+", text.casefold())
    return [word[:length] for word in words if word not in _STOP_WORDS for length in (4, 6, None)]
