"""The sub-agent's tools. Each query becomes a step of the trace, and each page that it reads a numbered source."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from langchain_core.tools import BaseTool

from bot.agent.tools.research.fetching import Passage, Unavailable
from bot.agent.tools.research.web import search_web
from bot.agent.tools.research.wikipedia import Wikipedia
from bot.agent.tools.step_tool import step_tool
from bot.messages import Step
from bot.models.stand_ins import current_stand_ins
from bot.runtime.turn_state import Turn
from bot.text.shortening import clip

MAX_QUERIES = 12
MAX_CHARACTERS = 200

Find = Callable[[str], Awaitable[list[Passage | str]]]
"""Gives what it found, and any remarks."""


class Queries:
    def __init__(self, turn: Turn, sources: list[str]) -> None:
        self.steps: list[Step] = []
        self.read: dict[int, str] = {}
        """The sources that these queries found, by number."""
        self._sources = sources
        self._turn = turn
        # A lookup reads the page of the search before it.
        self._in_order = asyncio.Lock()

    def tools(self) -> list[BaseTool]:
        settings = self._turn.settings
        wikipedia = Wikipedia(settings.wikipedia_url, settings.contact)
        tools = [
            self._tool("wikipedia_search", "query", "Open the best Wikipedia page for a subject.", wikipedia.search),
            self._tool("wikipedia_lookup", "term", "Find the open page's sentences with a term.", wikipedia.lookup),
        ]
        if settings.serpapi_api_key:
            web = partial(search_web, settings.serpapi_url, settings.serpapi_api_key)
            tools.append(self._tool("web_search", "query", "Search the web, for what Wikipedia lacks.", web))
        return tools

    def _tool(self, name: str, argument: str, description: str, find: Find) -> BaseTool:
        return step_tool(name, argument, description, partial(self._ask, name, find))

    async def _ask(self, name: str, find: Find, query: str) -> Step:
        async with self._in_order:
            if len(self.steps) >= MAX_QUERIES:
                return Step(ok=False, output="You have no queries left. Answer with what you have.")
            if not 0 < len(query := " ".join(query.split())) <= MAX_CHARACTERS:
                return Step(ok=False, output=f"Give a few words, of at most {MAX_CHARACTERS} characters.")
            # The model's stand-ins were put back in its call, and a search engine must get no more than it had.
            [query] = await current_stand_ins().conceal([query])
            reason, started = f"{name.replace('_', ' ').capitalize()}: {query}", time.perf_counter()
            self._turn.replies.show_progress(reason)
            ok, output = False, "The turn ended before the reply came."
            try:
                ok, output = True, "\n".join(map(self._line, await find(query)))
            except Unavailable as error:
                output = str(error)
            finally:
                # A query that has left is in the trace, whatever became of it.
                seconds = time.perf_counter() - started
                step = Step(reason=reason, tool=name, input=query, output=output, ok=ok, seconds=seconds, is_inner=True)
                self.steps.append(step)
                self._turn.add_step(step)
            return step

    def _line(self, found: Passage | str) -> str:
        if isinstance(found, str):
            return found
        title = clip(" ".join(found.title.split()), 100)
        if (source := f"{title}, {found.url}" if found.url else title) not in self._sources:
            self._sources.append(source)
        number = self._sources.index(source) + 1
        self.read[number] = source
        return f"[{number}] {title}: {found.text}"
