"""SerpAPI's Google search."""

from contextlib import asynccontextmanager

from aiohttp import web

from tests.fakes.loopback import serving

KEY = "serpapi-test-key"


class FakeSerpApi:
    def __init__(self):
        self.url = None
        self.results = {}
        """For each query, the fields of its reply."""
        self.queries = []

    async def search(self, request):
        if request.query.get("api_key") != KEY:
            return web.json_response({"error": "Invalid API key."}, status=401)
        assert request.query["engine"] == "google"
        self.queries.append(query := request.query["q"])
        found = self.results.get(query, {"error": "Google hasn't returned any results for this query."})
        return web.json_response({"search_metadata": {"status": "Success"}, "search_parameters": {"q": query}, **found})


@asynccontextmanager
async def fake_serpapi():
    fake = FakeSerpApi()
    async with serving([web.get("/search.json", fake.search)]) as address:
        fake.url = f"{address}/search.json"
        yield fake
