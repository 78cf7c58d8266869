"""Search and Lookup over the MediaWiki Action API."""

import re
from dataclasses import replace

from bot.agent.tools.research.fetching import Passage, Unavailable, fetch
from bot.record import Record
from bot.text.shortening import clip

_SERVICE = "Wikipedia (THREADSHEET_WIKIPEDIA_URL)"
_TITLES, _SENTENCES, _CHARACTERS = 5, 5, 2500


class _Page(Record):
    title: str
    extract: str = ""
    fullurl: str = ""


class _Query(Record):
    search: tuple[_Page, ...] = ()
    pages: tuple[_Page, ...] = ()


class _Error(Record):
    code: str


class _Reply(Record):
    query: _Query = _Query()
    error: _Error | None = None


class Wikipedia:
    """Has one page open at a time, as a reader does."""

    def __init__(self, url: str, contact: str | None = None) -> None:
        self._url, self._contact = url, contact
        self._page: Passage | None = None
        self._unread: dict[str, list[str]] = {}

    async def search(self, query: str) -> list[Passage | str]:
        """Opens the best page. Gives its introduction, and the titles of the next best."""
        self._page, self._unread = None, {}
        found = await self._ask(list="search", srsearch=query, srlimit=str(_TITLES), srprop="")
        titles = sorted((hit.title for hit in found.search), key=lambda title: title.casefold() != query.casefold())
        if not titles:
            return ["No page matches. Try other words."]
        opened = await self._ask(titles=titles[0], prop="extracts|info", explaintext="1", inprop="url", redirects="1")
        others = [f"Other pages: {'; '.join(titles[1:])}"] if titles[1:] else []
        if not (page := next((page for page in opened.pages if page.extract), None)):
            return ["The best page has no text.", *others]
        self._page = Passage(page.title, page.fullurl, page.extract)
        introduction = re.split(r"\n+==", page.extract, maxsplit=1)[0]
        return [replace(self._page, text=clip(introduction, _CHARACTERS)), *others]

    async def lookup(self, term: str) -> list[Passage | str]:
        """The next few sentences of the open page that have the term."""
        if not self._page:
            return ["No page is open. Search first."]
        term = term.casefold()
        if term not in self._unread:
            sentences = re.split(r"\n+|(?<=[.!?]) (?=[A-Z])|(?<=。)", self._page.text)
            self._unread[term] = [one for one in sentences if term in one.casefold() and not one.startswith("==")]
        shown, self._unread[term] = self._unread[term][:_SENTENCES], self._unread[term][_SENTENCES:]
        if not shown:
            return ["No further sentence of the page has that term."]
        passage = replace(self._page, text=clip("\n".join(shown), _CHARACTERS))
        return [passage, "Look it up again for more."] if self._unread[term] else [passage]

    async def _ask(self, **parameters: str) -> _Query:
        parameters |= {"action": "query", "format": "json", "formatversion": "2"}
        reply = await fetch(_SERVICE, self._url, parameters, _Reply, self._contact)
        if reply.error:
            raise Unavailable(f"{_SERVICE} replied with the error {clip(reply.error.code, 60)}.")
        return reply.query
