"""Web search through SerpAPI. Only the results' snippets are read: no result's address is ever fetched."""

from pydantic import SecretStr

from bot.agent.tools.research.fetching import Passage, Unavailable, fetch
from bot.record import Record
from bot.text.shortening import clip

_SERVICE = "SerpAPI (SERPAPI_API_KEY)"
_RESULTS, _CHARACTERS = 5, 500


class _Result(Record):
    title: str = ""
    link: str = ""
    answer: str | float = ""
    result: str | float = ""
    snippet: str = ""
    description: str = ""


class _Metadata(Record):
    status: str = ""


class _Reply(Record):
    search_metadata: _Metadata = _Metadata()
    error: str = ""
    answer_box: _Result | tuple[_Result, ...] = ()
    answer_box_list: tuple[_Result, ...] = ()
    knowledge_graph: _Result = _Result()
    organic_results: tuple[_Result, ...] = ()


async def search_web(url: str, key: SecretStr, query: str) -> list[Passage | str]:
    reply = await fetch(_SERVICE, url, {"engine": "google", "q": query, "api_key": key.get_secret_value()}, _Reply)
    # A search that finds nothing has an `error` too, but counts as a success.
    if reply.error and reply.search_metadata.status != "Success":
        raise Unavailable(f"{_SERVICE} could not do the search.")
    boxes = reply.answer_box if isinstance(reply.answer_box, tuple) else (reply.answer_box,)
    found: list[Passage | str] = [
        Passage(result.title or "Google's answer box", result.link, clip(text, _CHARACTERS))
        for result in (*boxes, *reply.answer_box_list, reply.knowledge_graph, *reply.organic_results)
        if (
            text := " ".join(
                str(part) for part in (result.answer, result.result, result.snippet, result.description) if part
            )
        )
    ]
    return found[:_RESULTS] or ["Nothing matches. Try other words."]
