import asyncio
from contextlib import asynccontextmanager

import pytest

from adapters.discord import gateway
from adapters.discord.listener import listen
from adapters.discord.platform import connect
from bot.jobs.queue import open_jobs
from bot.messages import Place
from tests.fakes.discord import fake_discord
from tests.fakes.discord_rules import LIVE_MENTION
from tests.fakes.discord_world import CHANNEL, GUILD


@pytest.fixture
async def server(monkeypatch):
    """Whatever a test makes the bot post, none of it may ping."""
    monkeypatch.setattr(gateway, "FIRST_PAUSE", 0.02)
    async with fake_discord() as fake:
        yield fake
    for message in fake.messages:
        if message["content"] and "I couldn't post my answer in" not in message["content"]:
            assert message["allowed_mentions"]["parse"] == []
            assert not LIVE_MENTION.search(message["content"])


@pytest.fixture
def bot(server, open_chat):
    """Runs the bot as `serve` does, but on the tests' fork server. Running it again is a restart."""

    @asynccontextmanager
    async def running(*, with_worker=True, **values):
        services = (await open_chat(**server.environment, **values)).services
        async with (
            connect(services.settings) as platform,
            open_jobs(services, {"discord": platform}, with_worker=with_worker) as inbox,
            listen(platform, inbox, services) as listening,
        ):
            yield listening
        owners = {task.get_coro().__qualname__.partition(".")[0] for task in asyncio.all_tasks()}
        assert owners.isdisjoint({"Client", "CommandTree", "ConnectionState", "Intake"})

    return running


@pytest.fixture
def left(planner):
    async def left(*names, workspace=GUILD, channel=CHANNEL):
        """Waits until exactly these tables are stored."""
        key = Place(platform="discord", workspace=workspace, channel=channel, thread="").channel_key
        async with asyncio.timeout(60):
            while sorted(table.name for table in await planner.services.channel(key).tables.all()) != sorted(names):
                await asyncio.sleep(0.01)

    return left
