"""Of many custom tools or tables of a database, finds those that fit a question: by its words, and by meaning."""

import asyncio
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, zip_longest

from bm25s.stopwords import STOPWORDS_EN_PLUS
from langchain_core.tools import BaseTool

from bot.retrieval.index import TextIndex
from bot.retrieval.meaning import EMBEDDED_CHARACTERS, by_meaning
from bot.runtime.turn_state import Turn

_RECENT_TURNS, _RECENT_TOOLS = 2, 3
_STOP_WORDS = frozenset(STOPWORDS_EN_PLUS)


async def choose_tools(turn: Turn, tools: Sequence[BaseTool], room: int) -> list[BaseTool]:
    """The tools that best fit the question, in their listed order so that providers can cache the prompt."""
    earlier = turn.thread.turns[-_RECENT_TURNS:][::-1]
    # A follow-up such as "and by five?" names nothing, so what the thread has just used and asked counts too.
    indexes = {tool.name: position for position, tool in enumerate(tools)}
    used = dict.fromkeys(indexes[step.tool] for past in earlier for step in past.answer.steps if step.tool in indexes)
    ranked = await ranked_by_fit(turn, [f"{tool.name}: {tool.description}" for tool in tools])
    # Words miss a paraphrase, so any room that is left goes to the tools that are listed first.
    best = list(dict.fromkeys([*list(used)[:_RECENT_TOOLS], *ranked, *range(len(tools))]))[:room]
    return [tools[position] for position in sorted(best)]


async def ranked_by_fit(turn: Turn, texts: Sequence[str]) -> list[int]:
    """The places of the texts that fit the question, or the one before it, best first."""
    index, question = await asyncio.to_thread(_index, tuple(texts)), turn.question.text
    rankings = [index.by_words(question), await by_meaning(turn.services.models, index, question)]
    rankings += [index.by_words(past.question.text)[:_RECENT_TOOLS] for past in turn.thread.turns[-1:]]
    return list(dict.fromkeys(place for place in chain.from_iterable(zip_longest(*rankings)) if place is not None))


@lru_cache(maxsize=8)
def _index(texts: tuple[str, ...]) -> TextIndex:
    spaced = [re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", text[:EMBEDDED_CHARACTERS]) for text in texts]
    return TextIndex(spaced, lambda texts: list(map(_pieces, texts)))


def _pieces(text: str) -> list[str]:
    """Each word and its beginnings, so that "multiply" meets "multiplier" in any language, with no stemmer."""
    # Chinese and Japanese have no spaces, so each of their characters counts as a word.
    words = re.findall(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+", text.casefold())
    return [word[:length] for word in words if word not in _STOP_WORDS for length in (4, 6, None)]
