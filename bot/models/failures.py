"""Says why a model call failed. Chat gets the cause in our words; `doctor` and the log get the provider's too."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bot.errors import ThreadsheetError
from bot.models.providers import PROVIDERS, Provider
from bot.models.statuses import status_of
from bot.settings import Settings
from bot.text.credentials import without_secrets
from bot.text.shortening import clip

log = logging.getLogger(__name__)

FILTERED = "The model provider's content filter blocked this. Reword the question, or ask the provider to relax it."
TOO_LONG = "This is more than the model can read at once. Start a new thread, or give the model a larger context."
_BAD_KEY = re.compile(r"api[ _]key.{0,12}(?:invalid|not valid)|NoCredentials|security token", re.IGNORECASE)
_CAUSES = {
    r"insufficient.(?:quota|balance|credit|funds)|credit balance|more credits|^402": (
        "The account at the model provider has no credit left. Add some there."
    ),
    r"ContextOverflow|context.(?:length|size|window)|(?:prompt|input) is too long|input token count|no user query": (
        TOO_LONG
    ),
    r"^413|(?:maximum|max_)\W?model.len|`inputs` tokens|reduce the length of the (?:messages|prompt)": TOO_LONG,
    r"content.(?:filter|management|policy)": FILTERED,
    r"v1/responses": "This model takes tools only through the Responses API. Set THREADSHEET_API=responses.",
    r"enable-auto-tool-choice|--jinja|(?:not|n't|that) support (?:tool|function)|tool\w* (?:\w+ ){0,2}not supported": (
        "The model or its server has no tool support. Set THREADSHEET_STYLE to code, react or json."
    ),
    r"^400.*(?:\bstream_options\b|verified to stream|streaming is not)": (
        "The server does not stream this model's replies. Set THREADSHEET_STREAM=off."
    ),
}
_WORD = re.compile(r"\w+")
# These are in every request, and a reason makes no sense without them.
_API_WORDS = {"a", "an", "the", "is", "not", "no", "of", "to", "in", "or", "and", "tool", "tools", "model", "content"}


class ModelFailure(ThreadsheetError):
    def __init__(self, text: str, reason: str) -> None:
        super().__init__(text)
        self.reason = reason
        """The provider's own words, without secrets. They may quote the request, so they are not for chat."""


class TooLong(ModelFailure):
    """The request does not fit the model's context."""


@contextmanager
def explaining_model_errors(
    settings: Settings, model: str, setting: str = "THREADSHEET_MODEL", sent: Callable[[], str] = str
) -> Iterator[None]:
    """Turns a client's error into a ModelFailure. `sent` gives the request, whose words are kept out of the log."""
    try:
        yield
    except ThreadsheetError:
        raise
    except Exception as error:
        chain = list(_chain(error))
        status = next(filter(None, map(status_of, chain)), 0)
        reason = clip(" ".join(without_secrets(_reason(error), settings.secrets).split()), 500)
        private = set(_WORD.findall(sent().casefold())) - _API_WORDS
        logged = _WORD.sub(lambda word: "…" if word[0].casefold() in private else word[0], reason)
        log.warning("A call to the model %s failed with %s (%s): %s", model, type(error).__name__, status, logged)
        is_compatible = setting == "THREADSHEET_EMBEDDINGS" and settings.provider != "azure"
        provider = PROVIDERS["openai" if is_compatible else settings.provider]
        kinds = " ".join(kind.__name__ for one in chain for kind in type(one).__mro__)
        cause = _explain(status, kinds, str(error), provider, model, setting)
        raise (TooLong if cause is TOO_LONG else ModelFailure)(cause, reason) from error


def _explain(status: int, kinds: str, said: str, provider: Provider, model: str, setting: str) -> str:
    """Words the cause by the status, the classes' names and the text: the providers share no error classes."""
    told = f"{status} {kinds} {said}"
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, told, re.IGNORECASE):
            return cause
    if status in (401, 403) or _BAD_KEY.search(told):
        return f"The model provider refused the key. Check {provider.key}, and that it may use `{model}`."
    if status == 404:
        return f"The server has no model `{model}`. Check {setting} and {provider.address}."
    if status == 429:
        return "The model provider's rate limit or quota is used up. Try again later."
    if status >= 500:
        return f"The model server failed (HTTP {status}). Try again later."
    if status >= 400:
        return f"The model server rejected the request (HTTP {status}). The bot's log has its reason."
    if "Timeout" in kinds:
        return "The model was silent for too long (THREADSHEET_MODEL_SECONDS). Try again."
    if re.search("Connect|RemoteProtocol", kinds):
        return f"I can't reach the model server. Check the network and {provider.address}."
    return f"The model server's reply made no sense to me. Check {provider.address} and THREADSHEET_PROVIDER."


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _reason(error: Exception) -> str:
    body = getattr(error, "body", None)
    body = body.get("error", body) if isinstance(body, dict) else body
    return str(body["message"] if isinstance(body, dict) and body.get("message") else error)
