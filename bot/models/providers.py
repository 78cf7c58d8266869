"""How each provider's client is made. Current models reject `stop`, and some any `temperature`."""

import importlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bot.errors import ThreadsheetError
from bot.models.context import OLLAMA_TOKENS
from bot.settings import Settings, variable_of

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Options = dict[str, Any]

_OPENAI = "https://api.openai.com/v1"
_HAS_RESPONSES = re.compile(r"(?:.+\.)?(?:api\.openai\.com|(?:openai|cognitiveservices|services\.ai)\.azure\.com)")
_CACHED = {"cache_control": {"type": "ephemeral"}}


@dataclass(frozen=True)
class Provider:
    client: str
    """Its module and class."""
    key: str
    address: str
    """The variables to name when the key or the address is at fault."""
    options: Callable[[Settings, str], Options]


def chat_client(settings: Settings, model: str, retries: int) -> "BaseChatModel":
    from bot.models.patience import patient

    provider = PROVIDERS[settings.provider]
    module, _, name = provider.client.partition(":")
    try:
        client = getattr(importlib.import_module(module), name)
    except ImportError:
        extra = settings.provider
        raise ThreadsheetError(f"THREADSHEET_PROVIDER={extra} needs Threadsheet's `{extra}` extra.") from None
    options = provider.options(settings, model) | {"model": model}
    options |= {"silence_seconds": settings.model_seconds, "retries": retries, "uses_stand_ins": settings.stand_ins}
    options |= {"longest_reply": settings.max_reply_tokens}
    options |= {} if settings.temperature is None else {"temperature": settings.temperature}
    if "max_retries" in client.model_fields:
        # The client's own timeout comes after ours, since it would start a slow reply all over again.
        options |= {"max_retries": retries, "timeout": int(settings.model_seconds) + 5}
    return patient(client)(**options, **({} if settings.stream else {"disable_streaming": True}))


def openai_connection(settings: Settings, model: str) -> Options:
    """The key and the address of the server, for chat and for embeddings."""
    if settings.provider == "azure":
        root = _needed(settings, "azure_openai_endpoint").rstrip("/").removesuffix("/v1").removesuffix("/openai")
        return {"api_key": _needed(settings, "azure_openai_api_key"), "base_url": f"{root}/openai/v1"}
    if not (settings.openai_api_key or settings.openai_base_url):
        raise ThreadsheetError(f"The model `{model}` needs OPENAI_API_KEY, or OPENAI_BASE_URL for another server.")
    # OPENAI_API_BASE is LangChain's name. Whoever has set it does not want their data sent to OpenAI.
    address = settings.openai_base_url or os.environ.get("OPENAI_API_BASE") or _OPENAI
    return {"api_key": settings.openai_api_key or "none", "base_url": address}


def uses_responses(settings: Settings) -> bool:
    if settings.api != "auto":
        return settings.api == "responses"
    host = urlsplit(settings.openai_base_url or _OPENAI).hostname or ""
    return settings.provider == "azure" or bool(_HAS_RESPONSES.fullmatch(host))


def _openai(settings: Settings, model: str) -> Options:
    options = openai_connection(settings, model) | {"stream_chunk_timeout": None}
    if uses_responses(settings):
        return options | {"use_responses_api": True, "store": False}
    # Mistral refuses the option, and counts the tokens without being asked.
    return options | {"use_responses_api": False, "stream_usage": "mistral.ai" not in str(options["base_url"])}


def _anthropic(settings: Settings, model: str) -> Options:
    key, address = _needed(settings, "anthropic_api_key"), settings.anthropic_base_url
    return {"api_key": key, "base_url": address, "call_options": _CACHED, "stream_chunk_timeout": None}


def _google(settings: Settings, model: str) -> Options:
    return {"api_key": _needed(settings, "google_api_key"), "base_url": settings.google_base_url, "vertexai": False}


def _bedrock(settings: Settings, model: str) -> Options:
    from botocore.config import Config

    keys = {name: key for name in ("aws_access_key_id", "aws_secret_access_key") if (key := getattr(settings, name))}
    return keys | {
        "region_name": _needed(settings, "aws_region"),
        "base_url": settings.bedrock_url,
        # AWS_ENDPOINT_URL is the bucket's.
        "config": Config(ignore_configured_endpoint_urls=True),
        "call_options": _CACHED if re.search("claude|nova", model) else {},
    }


def _ollama(settings: Settings, model: str) -> Options:
    return {"base_url": settings.ollama_host, "num_ctx": settings.context_tokens or OLLAMA_TOKENS}


def _needed(settings: Settings, field: str) -> Any:
    if not (value := getattr(settings, field)):
        raise ThreadsheetError(f"THREADSHEET_PROVIDER={settings.provider} needs {variable_of(field)}.")
    return value


_COMPATIBLE = "bot.models.chat_client:ChatClient"
PROVIDERS = {
    "openai": Provider(_COMPATIBLE, "OPENAI_API_KEY", "OPENAI_BASE_URL", _openai),
    "azure": Provider(_COMPATIBLE, "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", _openai),
    "anthropic": Provider("langchain_anthropic:ChatAnthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", _anthropic),
    "google": Provider(
        "langchain_google_genai:ChatGoogleGenerativeAI", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", _google
    ),
    "bedrock": Provider("langchain_aws:ChatBedrockConverse", "the AWS credentials", "AWS_REGION", _bedrock),
    "ollama": Provider("langchain_ollama:ChatOllama", "OLLAMA_HOST", "OLLAMA_HOST", _ollama),
}
