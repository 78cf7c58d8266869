"""Writes down each request to a model's provider, as its HTTP client hands it to the network."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

from bot.errors import ThreadsheetError


class Sent:
    """One line of JSON for each request, retries included. Headers and queries are left out, since they hold keys."""

    def __init__(self, file: IO[str], undoing: ExitStack) -> None:
        self._file, self._undoing = file, undoing
        self._writing = threading.Lock()

    def watch_chat(self, client: Any, provider: str) -> None:
        """Hooks the connection that the client has anyway, so that the request is the one that it always makes."""
        if provider == "bedrock":
            client.client.meta.events.register("before-send", self._on_botocore)
        elif provider == "google":
            api = client.client._api_client
            # It would rather use aiohttp, which has no hook for a whole body.
            api._use_aiohttp = lambda: False
            api._async_httpx_client._client_kwargs["event_hooks"] = {"request": [self._on_httpx]}
        else:
            sdk = client._async_client if provider in ("anthropic", "ollama") else client.root_async_client
            self._watch(sdk._client)

    def watch_embeddings(self, client: Any) -> None:
        self._watch(client.async_client._client._client)

    def _watch(self, connection: Any) -> None:
        hooks = connection.event_hooks["request"]
        # Clients may share a connection.
        if self._on_httpx not in hooks:
            hooks.append(self._on_httpx)
            self._undoing.callback(hooks.remove, self._on_httpx)

    def _on_botocore(self, request: Any, **_: object) -> None:
        self._write(request.url, request.body)

    async def _on_httpx(self, request: Any) -> None:
        self._write(str(request.url), await request.aread())

    def _write(self, url: str, body: bytes | None) -> None:
        parts = urlsplit(url)
        address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        line = json.dumps({"url": address, "body": json.loads(body or "null")}, ensure_ascii=False)
        with self._writing:
            print(line, file=self._file, flush=True)


@contextmanager
def writing_sent(path: Path) -> Iterator[Sent]:
    """The file holds the tables' data, so a new one is for its owner only. It stays empty if nothing is sent."""
    with ExitStack() as opened:
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        except OSError as error:
            raise ThreadsheetError(f"I can't write {path} for --show-sent: {error.strerror}.") from None
        yield Sent(
            opened.enter_context(os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace")), opened
        )
