"""The long-lived parts that turns share."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from bot.channel.channel import Channel
from bot.channel.fence import Fence
from bot.channel.table_cache import TableCache
from bot.models.clients import Models
from bot.sandbox.pool import Sandboxes
from bot.sandbox.processes import ForkServer
from bot.sandbox.reading import parse_upload
from bot.settings import Settings
from bot.store.files import FileStore
from bot.store.interface import Store
from bot.store.opening import open_store


@dataclass(frozen=True)
class Services:
    settings: Settings
    store: Store
    files: FileStore
    sandboxes: Sandboxes
    models: Models
    table_cache: TableCache
    sandbox_fences: dict[str, Fence] = field(default_factory=dict)
    """By thread, what tells whether its idle sandbox holds something that has been removed."""

    @classmethod
    def of(cls, settings: Settings, store: Store, sandboxes: Sandboxes) -> "Services":
        cache = TableCache(settings.idle_seconds)
        return cls(settings, store, FileStore(settings), sandboxes, Models(settings), cache)

    def channel(self, key: str) -> Channel:
        parse = partial(parse_upload, server=self.sandboxes.server, settings=self.settings)
        return Channel(key, self.store, self.files.of(key), self.table_cache, parse)


@asynccontextmanager
async def open_services(settings: Settings, *, even_if_full: bool = False) -> AsyncIterator[Services]:
    async with AsyncExitStack() as opened:
        # First, so that data of a newer format is refused before anything is written.
        store = await open_store(settings, even_if_full=even_if_full)
        opened.push_async_callback(store.close)
        server = ForkServer(settings)
        opened.push_async_callback(server.close)
        sandboxes = Sandboxes(server, settings)
        opened.callback(sandboxes.close)
        yield Services.of(settings, store, sandboxes)
