"""Clients for the configured endpoint. Each is made on first use and kept, so that connections are reused."""

import asyncio
import threading
from typing import TYPE_CHECKING

from bot.models.context import OLLAMA_TOKENS, Rooms, rooms_for
from bot.models.providers import chat_client, openai_connection
from bot.settings import BUILTIN, Settings

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel

    from bot.models.sent import Sent

RETRIES = 3
EMBEDDING_BATCH = 100
"""The most that Gemini takes."""
DEFAULT_EMBEDDINGS = "text-embedding-3-small"
IMPORTING = threading.Lock()
"""Held while an SDK is imported, or a client made, which imports more. Two threads can find one half loaded."""


class Models:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.sent: Sent | None = None
        """Where each request is written down. Set it before the first client is made."""
        self.context_tokens = settings.context_tokens or (OLLAMA_TOKENS if settings.provider == "ollama" else None)
        """As it was set, or as the server last stated it."""
        self._chats: dict[str, BaseChatModel] = {}
        self._embeddings: Embeddings | None = None

    async def load(self) -> None:
        """Makes the chat clients off the event loop: the first takes over a second, for its imports."""
        settings = self.settings
        for name in settings.model_name, settings.guard_model, settings.vision_model:
            if name and name != BUILTIN and name not in self._chats and settings.has_endpoint:
                await asyncio.to_thread(self.chat, name)

    def rooms(self, share: float = 1) -> Rooms:
        return rooms_for(self.settings, self.context_tokens, share)

    def chat(self, name: str) -> "BaseChatModel":
        if name not in self._chats:
            with IMPORTING:
                client = chat_client(self.settings, name, RETRIES)
            if self.sent:
                self.sent.watch_chat(client, self.settings.provider)
            self._chats[name] = client
        return self._chats[name]

    @property
    def embeddings_name(self) -> str | None:
        has_default = self.settings.provider == "openai" and self.settings.has_endpoint
        name = self.settings.embeddings or (DEFAULT_EMBEDDINGS if has_default else "off")
        return None if name == "off" else name

    def embeddings(self) -> "Embeddings":
        """The client, where `embeddings_name` is set. It may load a model, so call it off the event loop."""
        name = self.embeddings_name or DEFAULT_EMBEDDINGS
        if self._embeddings is None and name == "local":
            with IMPORTING:
                from bot.models.minilm import MiniLM

            self._embeddings = MiniLM(self.settings.open_home() / "cache" / "models")
        elif self._embeddings is None:
            with IMPORTING:
                from bot.models.embeddings_client import EmbeddingsClient

                # The length check would download a tokenizer. Texts are cut before they get here.
                client = EmbeddingsClient(
                    model=name,
                    uses_stand_ins=self.settings.stand_ins,
                    check_embedding_ctx_length=False,
                    chunk_size=EMBEDDING_BATCH,
                    request_timeout=self.settings.model_seconds,
                    max_retries=RETRIES,
                    **openai_connection(self.settings, name),
                )
            if self.sent:
                self.sent.watch_embeddings(client)
            self._embeddings = client
        return self._embeddings
