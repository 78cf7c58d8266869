import pytest

from adapters.cli.serving import running_bot
from tests.adapters.journeys import both_brains, every_journey
from tests.fakes.discord import DM, fake_discord
from tests.fakes.loopback import until
from tests.rig import PNG, SALES, settings_for


@pytest.fixture
async def server():
    async with fake_discord() as fake:
        yield fake


@every_journey
@both_brains
async def test_ask_answer_follow_up_and_chart(server, model, tmp_path, journey, brain):
    async with running_bot(settings_for(tmp_path, **server.environment, **journey.settings(brain, model))):
        thread = await server.ask(journey.questions[0], journey.file)
        answer = await server.said(thread, journey.answers[0])
        assert "Source:" in answer["content"]
        assert answer["allowed_mentions"]["parse"] == []
        await server.post(journey.questions[1], channel=thread)
        await server.said(thread, journey.answers[1])
        await server.post(journey.questions[2], channel=thread)
        [chart] = await until(lambda: [file for message in server.posted(thread) for file in message["files"]])
    assert chart.startswith(PNG)
    assert not server.intents.message_content


async def test_a_mention_gets_a_thread_a_dm_its_own_tables_and_other_talk_nothing(server, tmp_path):
    async with running_bot(settings_for(tmp_path, **server.environment)):
        await server.post("lunch?", mention=False)
        thread = await server.post("", files={"sales.csv": SALES})
        await server.said(thread, "3 rows and 3 columns")
        await server.post("total revenue", channel=DM, mention=False)
        await server.said(DM, "no table here")
    assert list(server.threads) == [thread]
