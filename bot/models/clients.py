"""Clients for the configured endpoint. Each is made on first use and kept, so that connections are reused."""

import asyncio
from typing import TYPE_CHECKING, Any

from bot.errors import ThreadsheetError
from bot.settings import BUILTIN, Settings

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel

RETRIES = 3
DEFAULT_EMBEDDINGS = "text-embedding-3-small"


class Models:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._chats: dict[str, BaseChatModel] = {}
        self._embeddings: Embeddings | None = None

    async def load(self) -> None:
        """Makes the chat clients off the event loop: the first takes over a second, for its imports."""
        settings = self._settings
        for name in settings.model_name, settings.guard_model, settings.vision_model:
            if name and name != BUILTIN and name not in self._chats and settings.has_endpoint:
                await asyncio.to_thread(self.chat, name)

    def chat(self, name: str) -> "BaseChatModel":
        if name not in self._chats:
            from bot.models.chat_client import ChatClient

            # Other servers have only Chat Completions. No `stop` or `temperature`: current models reject them.
            responses = False if self._settings.openai_base_url else None
            self._chats[name] = ChatClient(model=name, use_responses_api=responses, **self._connection(name))
        return self._chats[name]

    @property
    def embeddings_name(self) -> str | None:
        name = self._settings.embeddings or (DEFAULT_EMBEDDINGS if self._settings.has_endpoint else "off")
        return None if name == "off" else name

    def embeddings(self) -> "Embeddings":
        """May load a model, so call it off the event loop. Only where `embeddings_name` is set."""
        name = self.embeddings_name or DEFAULT_EMBEDDINGS
        if self._embeddings is None and name == "local":
            from bot.models.minilm import MiniLM

            self._embeddings = MiniLM(self._settings.open_home() / "cache" / "models")
        elif self._embeddings is None:
            from langchain_openai import OpenAIEmbeddings

            # The length check would download a tokenizer. Texts are cut before they get here.
            self._embeddings = OpenAIEmbeddings(
                model=name, check_embedding_ctx_length=False, chunk_size=256, **self._connection(name)
            )
        return self._embeddings

    def _connection(self, name: str) -> dict[str, Any]:
        settings = self._settings
        if not settings.has_endpoint:
            raise ThreadsheetError(f"The model `{name}` needs OPENAI_API_KEY, or OPENAI_BASE_URL for another server.")
        return {
            "api_key": settings.openai_api_key or "none",
            "base_url": settings.openai_base_url,
            "timeout": settings.model_seconds,
            "max_retries": RETRIES,
        }
