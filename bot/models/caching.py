"""Marks the part of a request that the next thread will send again, for the providers that cache only up to a mark."""

import hashlib
import re

from langchain_core.messages import SystemMessage

from bot.models.providers import uses_responses
from bot.settings import Settings

_HAS_BREAKPOINTS = re.compile(r"gpt-(?:5\.[6-9]|[6-9])")


def marked_system(settings: Settings, text: str) -> SystemMessage:
    """The system message, marked for caching. Bedrock's client adds its own mark, and most providers need none."""
    if settings.provider == "anthropic":
        return SystemMessage([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}])
    if _is_openai(settings) and _HAS_BREAKPOINTS.match(settings.model_name):
        return SystemMessage([{"type": "text", "text": text, "prompt_cache_breakpoint": {"mode": "explicit"}}])
    return SystemMessage(text)


def cache_options(settings: Settings, channel_key: str) -> dict[str, str]:
    """The channel's cache key for OpenAI, which sends the requests that share a key to the same cache."""
    return {"prompt_cache_key": hashlib.sha256(channel_key.encode()).hexdigest()[:32]} if _is_openai(settings) else {}


def _is_openai(settings: Settings) -> bool:
    return settings.provider == "openai" and uses_responses(settings)
