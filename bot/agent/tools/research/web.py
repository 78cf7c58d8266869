"""Web search through SerpAPI. Only the results' snippets are read: no result's address is ever fetched."""

from pydantic import ConfigDict, SecretStr

from bot.agent.tools.research.fetching import Passage, Unavailable, fetch
from bot.record import Record
from bot.text.shortening import clip

_SERVICE = "SerpAPI (SERPAPI_API_KEY)"
_RESULTS, _CHARACTERS = 5, 500


class _Result(Record):
    model_config = ConfigDict(extra="allow")

    title: str = ""
    link: str = ""
    answer: str | float = ""
    result: str | float = ""
    snippet: str = ""
    description: str = ""

    @property
    def text(self) -> str:
        return " ".join(str(part) for part in (self.answer, self.result, self.snippet, self.description) if part)

    @property
    def facts(self) -> str:
        """What a box such as the weather or a share price says, in fields of its own."""
        plain = {
            name: value for name, value in (self.model_extra or {}).items() if isinstance(value, str | float | int)
        }
        return "; ".join(f"{name}: {value}" for name, value in plain.items() if not str(value).startswith("http"))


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
    texts = [(box, box.text or box.facts) for box in (*boxes, *reply.answer_box_list, reply.knowledge_graph)]
    texts += [(result, result.text) for result in reply.organic_results]
    found: list[Passage | str] = [
        Passage(result.title or "Google's answer box", result.link, clip(text, _CHARACTERS))
        for result, text in texts
        if text
    ]
    return found[:_RESULTS] or ["Nothing matches. Try other words."]
