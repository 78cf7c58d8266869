"""Data that is pasted, forwarded or posted earlier. The channel's older table totals 65, and the new data 12."""

import pytest

from adapters.cli.serving import running_bot
from tests.fakes.slack import fake_slack
from tests.rig import SALES, settings_for

NEW = b"region,revenue\nNorth,5\nSouth,7\n"
TOTAL, APP = "total revenue", {"user": None, "bot_id": "B2", "subtype": "bot_message"}


def plain(text):
    return {"type": "raw_text", "text": text}


def rich(*texts):
    elements = [{"type": "text", "text": text, "style": {"bold": True}} for text in texts]
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}


ROWS = [
    [rich("region"), rich("rev", "enue")],
    [plain("North, far"), plain("5")],
    [None, {"type": "raw_number", "value": 7}],
]
CELLS = [{"type": "table", "rows": ROWS}]


@pytest.fixture(scope="module")
async def slack(tmp_path_factory):
    async with fake_slack() as slack:
        settings = settings_for(tmp_path_factory.mktemp("home"), questions_per_minute=0, **slack.environment)
        async with running_bot(settings):
            yield slack


@pytest.fixture
async def old(slack, channel):
    """The thread of the older table."""
    await slack.said(thread := await slack.post("", files={"sales.csv": SALES}, channel=channel), "3 rows")
    return thread


@pytest.mark.parametrize("how", ["pasted", "forwarded file", "forwarded cells", "forwarded text"])
async def test_data_that_comes_with_the_question_answers(slack, channel, old, how):
    forwarded = {"is_share": True, "is_msg_unfurl": True}
    attachment = {
        "pasted": {"blocks": CELLS},
        "forwarded file": forwarded | {"files": [slack.add_file("new.csv", NEW)]},
        "forwarded cells": forwarded | {"message_blocks": [{"message": {"blocks": CELLS}}]},
        "forwarded text": forwarded | {"text": f"```{NEW.decode()}```"},
    }[how]
    thread = await slack.post(TOTAL, channel=channel, attachments=[attachment])
    assert "*12*" in await slack.said(thread, "Source:")


async def test_a_forwarded_file_that_slack_withholds_is_refused(slack, channel, old):
    thread = await slack.post(TOTAL, channel=channel, attachments=[{"files": [{"id": "FPRIVATE"}]}])
    assert "Source:" not in await slack.said(thread, "Slack no longer has it")


async def test_a_mention_under_another_apps_upload_reads_it_until_that_post_is_deleted(slack, channel, old):
    export = await slack.post("Daily export", files={"new.csv": NEW}, channel=channel, mention=False, **APP)
    await slack.post("help", thread=export, channel=channel)
    await slack.post(TOTAL, thread=export, channel=channel)
    assert "*12*" in await slack.said(export, "Source:")
    await slack.send_event({"type": "message", "channel": channel, "subtype": "message_deleted", "deleted_ts": export})
    assert "*65*" in await slack.said(await slack.post(TOTAL, channel=channel), "Source:")


@pytest.mark.parametrize("mention", [True, False])
async def test_a_question_under_a_later_file_in_the_thread_reads_it_once(slack, channel, old, mention):
    there = {"thread": old, "channel": channel}
    await slack.post("<@U1> the new one", files={"new.csv": NEW}, user="U2", mention=False, **there)
    await slack.post("<@U2> thanks", mention=False, **there)
    await slack.post(TOTAL, mention=mention, **there)
    assert "*12*" in await slack.said(old, "Source:")
    await slack.post("", files={"last.csv": b"region,revenue\nNorth,3\n"}, **there)
    await slack.post(TOTAL, mention=mention, **there)
    assert "*3*" in await slack.said(old, "Source: last.csv")


async def test_cells_among_people_are_read_only_when_a_mention_follows(slack, channel, old):
    thread = await slack.post("look", channel=channel, mention=False, attachments=[{"blocks": CELLS}])
    assert "*65*" in await slack.said(await slack.post(TOTAL, channel=channel), "Source:")
    await slack.post(TOTAL, thread=thread, channel=channel)
    assert "*12*" in await slack.said(thread, "Source:")


async def test_an_answer_says_so_when_slack_does_not_show_the_posts_above(slack, channel, old):
    export = await slack.post("", files={"new.csv": NEW}, channel=channel, mention=False, **APP)
    slack.fail("conversations.replies", "missing_scope")
    await slack.post(TOTAL, thread=export, channel=channel)
    assert "I can't see the earlier posts of this thread" in await slack.said(export, "Source:")


async def test_a_workflow_is_answered_once_in_a_thread_and_a_person_who_uses_an_app_always(slack, channel, old):
    slack.users["U5"] = {"is_bot": False}
    thread = await slack.post(TOTAL, channel=channel, **APP)
    await slack.said(thread, "*65*")
    await slack.post("average revenue", thread=thread, channel=channel, **APP)
    for text in "lowest revenue", "highest revenue":
        await slack.post(text, thread=thread, channel=channel, user="U5", bot_id="B3")
    await slack.said(thread, "*30*")
    assert sum("Source:" in text for text in slack.texts(thread)) == 3


async def test_a_command_with_another_teams_id_sees_the_channels_tables(slack, channel, old):
    await slack.command("tables", channel=channel, team="T2")
    [opening] = [one for one in slack.thread(None) if one["channel"] == channel]
    await slack.said(opening["ts"], "sales.csv")
