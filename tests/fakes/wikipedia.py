"""The MediaWiki Action API in format version 2: `list=search`, and `prop=extracts|info`."""

import re
from contextlib import asynccontextmanager

from aiohttp import web

from tests.fakes.loopback import serving


class FakeWikipedia:
    def __init__(self, pages):
        self.url = None
        self.pages = dict(pages)
        self.requests = []
        self.user_agent = None
        self.failure = None
        """A function that gives the response to every request."""

    async def api(self, request):
        asked = dict(request.query)
        self.requests.append(asked)
        self.user_agent = request.headers["User-Agent"]
        if self.failure:
            return await self.failure()
        if "aiohttp" in request.headers["User-Agent"]:
            return web.Response(status=403, text="Please set a user-agent.")
        assert asked["action"] == "query"
        assert asked["format"] == "json"
        assert asked["formatversion"] == "2"
        query = self._search(asked) if asked.get("list") == "search" else {"pages": [self._page(asked)]}
        return web.json_response({"batchcomplete": True, "query": query})

    def _search(self, asked):
        words = re.findall(r"\w+", asked["srsearch"].lower())
        titles = [title for title, text in self.pages.items() if all(w in f"{title} {text}".lower() for w in words)]
        hits = [{"ns": 0, "title": title, "pageid": number} for number, title in enumerate(titles, 1)]
        return {"searchinfo": {"totalhits": len(hits)}, "search": hits[: int(asked.get("srlimit", 10))]}

    def _page(self, asked):
        title, properties = asked["titles"], asked["prop"].split("|")
        page = {"ns": 0, "title": title}
        if not (text := self.pages.get(title)):
            return page | {"missing": True}
        if "extracts" in properties:
            page["extract"] = text if "explaintext" in asked else f"<p>{text}</p>"
        if "info" in properties and asked.get("inprop") == "url":
            page["fullurl"] = f"https://en.wikipedia.org/wiki/{title.replace(' ', '_')}"
        return page


@asynccontextmanager
async def fake_wikipedia(pages):
    fake = FakeWikipedia(pages)
    async with serving([web.get("/w/api.php", fake.api)]) as address:
        fake.url = f"{address}/w/api.php"
        yield fake
