import itertools

import pytest

from adapters.cli.serving import running_bot
from tests.fakes.openai import fake_openai
from tests.fakes.slack import fake_slack
from tests.rig import settings_for

_channels = itertools.count(100)


@pytest.fixture
async def slack():
    async with fake_slack() as fake:
        yield fake


@pytest.fixture(scope="module")
async def workspace(tmp_path_factory):
    """A Slack with the whole bot in it, which a module's tests share. `workspace.model` is the scripted model."""
    async with fake_slack() as slack, fake_openai() as slack.model:
        values = {**slack.environment, "openai_base_url": slack.model.url, "questions_per_minute": 0}
        async with running_bot(settings_for(tmp_path_factory.mktemp("home"), **values)):
            yield slack


@pytest.fixture
def channel():
    """Keeps a test's tables apart from the others' in the shared workspace."""
    return f"C{next(_channels)}"
