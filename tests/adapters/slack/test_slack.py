import pytest

from adapters.cli.serving import running_bot
from tests.adapters.journeys import both_brains, every_journey
from tests.fakes.loopback import until
from tests.fakes.slack import fake_slack
from tests.rig import PNG, SALES, settings_for


@pytest.fixture
async def slack():
    async with fake_slack() as fake:
        yield fake


@pytest.fixture
async def bot(slack, tmp_path):
    async with running_bot(settings_for(tmp_path, **slack.environment)):
        yield


@every_journey
@both_brains
async def test_upload_answer_follow_up_and_chart(slack, model, tmp_path, journey, brain):
    async with running_bot(settings_for(tmp_path, **slack.environment, **journey.settings(brain, model))):
        thread = await slack.post(journey.questions[0], files=dict([journey.file]))
        assert f"Source: {journey.file[0]}" in await slack.said(thread, journey.answers[0])
        await slack.said(thread, "Count them" if brain == "model" else "python_repl")
        await slack.post(journey.questions[1], thread=thread, mention=False)
        await slack.said(thread, journey.answers[1])
        await slack.post(journey.questions[2], thread=thread, mention=False)
        [chart] = await until(lambda: slack.shared)
    assert (chart["thread_ts"], chart["data"][:4]) == (thread, PNG)
    assert chart["alt_txt"]


async def test_a_post_is_answered_once_however_often_it_is_delivered_and_other_talk_never(slack, bot):
    talk = await slack.post("lunch?", mention=False)
    await slack.post("total revenue", thread=talk, mention=False)
    thread = await slack.post("total revenue", files={"sales.csv": SALES}, deliveries=3)
    await slack.post("how many rows", thread=thread)
    await slack.said(thread, "number of rows")
    assert sum("total revenue is" in text for text in slack.texts(thread)) == 1
    assert slack.texts(talk) == []


async def test_an_upload_in_a_dm_with_no_question_is_described(slack, bot):
    thread = await slack.post("", files={"sales.csv": SALES}, channel="D1", mention=False)
    await slack.said(thread, "3 rows and 3 columns")
