"""Says in plain words why a model call failed. The provider's own text may quote the key, so it is not shown."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from bot.errors import ThreadsheetError

log = logging.getLogger(__name__)


@contextmanager
def explaining_model_errors(model: str, setting: str = "THREADSHEET_MODEL") -> Iterator[None]:
    try:
        yield
    except ThreadsheetError:
        raise
    except Exception as error:
        log.warning("A call to the model %s failed with %s", model, type(error).__name__)
        raise ThreadsheetError(_explain(error, model, setting)) from error


def _explain(error: Exception, model: str, setting: str) -> str:
    import openai
    from langchain_core.exceptions import ContextOverflowError

    match error:
        case openai.AuthenticationError() | openai.PermissionDeniedError():
            return f"The model provider refused the key. Check OPENAI_API_KEY, and that it may use `{model}`."
        case openai.NotFoundError():
            return f"The server has no model `{model}`. Check {setting} and OPENAI_BASE_URL."
        case openai.RateLimitError():
            return "The model provider's rate limit or quota is used up, even after retries. Try again later."
        case openai.APITimeoutError():
            return "The model did not reply in time (THREADSHEET_MODEL_SECONDS). Try again."
        case openai.APIConnectionError():
            return "I can't reach the model server. Check the network and OPENAI_BASE_URL."
        case ContextOverflowError():
            return "This is more than the model can read at once. Start a new thread, or use a larger model."
        case openai.APIStatusError(status_code=status) if status >= 500:
            return f"The model server failed (HTTP {status}), even after retries. Try again later."
        case openai.APIStatusError(status_code=status):
            return f"The model server rejected the request (HTTP {status}). Check {setting} and THREADSHEET_STYLE."
    return "The model server's reply made no sense to me. Check that OPENAI_BASE_URL is an OpenAI-compatible server."
