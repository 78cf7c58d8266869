"""The bot from start to finish, set up in each of its ways."""

import asyncio
import json
from collections import Counter

import pytest
import yaml

from adapters.cli.serving import running_bot
from adapters.slack import intake
from adapters.slack.checks import NEEDED_SCOPES, OPTIONAL_SCOPES, check
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.jobs.inbox import Inbox
from bot.store.sqlite import SqliteStore
from tests.adapters.journeys import both_brains, every_journey
from tests.fakes.loopback import free_port, until
from tests.fakes.slack import SIGNING_SECRET
from tests.fakes.slack_api import BOT_USER
from tests.rig import PNG, ROOT, SALES, settings_for

FILES = {"sales.csv": SALES}


def scopes_of(manifest):
    return set(yaml.safe_load((ROOT / "deploy" / manifest).read_text())["oauth_config"]["scopes"]["bot"])


@pytest.fixture
def settings(slack, tmp_path):
    return lambda **values: settings_for(tmp_path, **slack.environment | values)


@every_journey
@both_brains
async def test_upload_answer_follow_up_and_chart(slack, model, settings, journey, brain):
    async with running_bot(settings(**journey.settings(brain, model))):
        thread = await slack.post(journey.questions[0], files=dict([journey.file]))
        assert journey.answers[0] in await slack.said(thread, f"Source: {journey.file[0]}")
        await slack.said(thread, "Count them" if brain == "model" else "I read this as")
        await slack.post(journey.questions[1], thread=thread, mention=False)
        await until(lambda: [one for one in slack.thread(thread) if journey.answers[1] in one["text"]])
        await slack.post(journey.questions[2], thread=thread, mention=False)
        [chart] = await until(lambda: slack.shared)
    assert chart["thread_ts"] == thread
    assert chart["data"][:4] == PNG
    assert chart["alt_txt"]


async def test_buttons_work_after_a_restart(slack, settings):
    slack.lists_scopes = False
    async with running_bot(settings()):
        thread = await slack.post("", files=FILES)
        await slack.said(thread, "3 rows and 3 columns")
    _, offer = slack.buttons(thread)[0]
    async with running_bot(settings()):
        await slack.press(thread, offer["value"], user="U2", deliveries=2)
        await slack.said(thread, "Source: sales.csv")
        await slack.post("tables", thread=thread)
        await slack.said(thread, "`sales`")
    assert sum(f"u2 asked: {offer['value']}" in text for text in slack.texts(thread)) == 1


async def test_with_the_mentions_only_manifest_the_first_answer_says_to_mention(slack, settings):
    slack.scopes = scopes_of("slack-manifest-mentions-only.yaml")
    async with running_bot(settings()):
        thread = await slack.post("", files=FILES)
        assert "mention me again" in await slack.said(thread, "3 rows and 3 columns")
        await slack.post("tables", thread=thread)
        assert "mention me again" not in await slack.said(thread, "`sales`")


async def test_an_unlisted_channel_hears_from_the_bot_only_when_it_asks(slack, settings):
    async with running_bot(settings(allowed_channels="C2")):
        await slack.post("", files=FILES, mention=False)
        assert "THREADSHEET_ALLOWED_CHANNELS" in await slack.command("tables")
        await slack.said(await slack.post("tables"), "THREADSHEET_ALLOWED_CHANNELS")
    assert len(slack.messages) == 1


async def test_over_http_only_signed_requests_are_taken(slack, settings):
    slack.request_url = f"http://127.0.0.1:{(port := free_port())}/slack/events"
    challenge = json.dumps({"type": "url_verification", "challenge": "c-1"})
    async with running_bot(settings(SLACK_APP_TOKEN=None, SLACK_SIGNING_SECRET=SIGNING_SECRET, port=port)):
        assert await slack.request(challenge) == (200, '{"challenge": "c-1"}')
        assert (await slack.request(challenge, secret="wrong"))[0] == 401
        assert (await slack.request(challenge, age=400))[0] == 401
        assert (await slack.request("{not json", secret="wrong"))[0] == 401

        thread = await slack.post("total revenue", files=FILES, deliveries=2)
        await slack.press(thread, "Show code")
        assert "65" in (await until(lambda: slack.ephemeral))[0]["text"]
        assert "in its thread" in await slack.command("stop")


async def test_the_socket_comes_back_after_an_outage(slack, settings, monkeypatch):
    monkeypatch.setattr("adapters.slack.transports._PING_SECONDS", 0.5)
    async with running_bot(settings()):
        slack.is_down = True
        await slack.hang_up()
        await until(lambda: len(slack.called("socket")) > 1)
        slack.is_down = False
        await slack.said(await slack.post("help"), "help: all")


async def test_a_wrong_app_token_ends_the_start_with_its_name(slack, settings):
    with pytest.raises(ThreadsheetError, match=r"SLACK_APP_TOKEN \(invalid_auth\).*connections:write"):
        async with running_bot(settings(SLACK_APP_TOKEN="xapp-wrong")):
            pass


def test_the_manifests_ask_for_the_scopes_that_the_bot_uses():
    full = scopes_of("slack-manifest.yaml")
    assert full == {*NEEDED_SCOPES, *OPTIONAL_SCOPES}
    assert full - scopes_of("slack-manifest-mentions-only.yaml") == {
        "channels:history",
        "groups:history",
        "mpim:history",
    }


async def test_doctor_names_each_missing_scope_and_where_to_grant_it(slack, settings):
    assert [finding.subject for finding in await check(settings()) if finding.level != "ok"] == ["Slack guests"]
    slack.scopes.remove("assistant:write")
    assert {finding.level for finding in await check(settings())} == {"ok"}
    slack.scopes -= {"files:read", "commands"}
    fault, note = [finding for finding in await check(settings()) if finding.level != "ok"]
    assert fault.level == "fault"
    assert note.level == "note"
    assert "add files:read under OAuth & Permissions" in fault.fix


@pytest.mark.parametrize(
    ("values", "fix"),
    [
        ({"SLACK_BOT_TOKEN": "xoxb-wrong"}, "Install App"),
        ({"SLACK_APP_TOKEN": "xapp-wrong"}, "connections:write"),
        ({"SLACK_APP_TOKEN": None}, "SLACK_SIGNING_SECRET"),
        ({"SLACK_APP_TOKEN": None, "SLACK_SIGNING_SECRET": "s"}, "THREADSHEET_PORT"),
    ],
)
async def test_doctor_says_how_to_fix_a_wrong_set_up(settings, values, fix):
    [fault] = [finding for finding in await check(settings(**values)) if finding.level == "fault"]
    assert fix in fault.fix


async def test_an_asker_hears_that_the_store_takes_nothing_and_is_answered_once_it_does(slack, settings, monkeypatch):
    async def full(*_, **__):
        raise StoreUnavailable("It is full.")

    monkeypatch.setattr("adapters.arriving.STUCK_SECONDS", 0.05)
    async with running_bot(settings()):
        with monkeypatch.context() as meanwhile:
            meanwhile.setattr(SqliteStore, "commit", full)
            posting = asyncio.create_task(slack.post("help"))
            await until(lambda: [one for one in slack.messages if "storage is full" in one["text"]])
        thread = await posting
        await slack.said(thread, "help: all")
    assert len([text for text in slack.texts(thread) if "storage is full" in text]) == 1


async def test_a_file_whose_event_is_late_is_fetched_and_no_older_table_answers(slack, settings):
    async with running_bot(settings()):
        await slack.said(await slack.post("", files=FILES), "sales.csv")
        slack.held_back = []
        thread = await slack.post("total revenue", files={"june.csv": b"region,revenue\nNorth,700\nSouth,11\n"})
        assert "711" in await slack.said(thread, "The total revenue")
        [late], slack.held_back = slack.held_back, None
        await slack.send_event(late)
        await slack.post("help", thread=thread)
        await slack.said(thread, "help: all")
    assert len([text for text in slack.texts(thread) if "The total revenue" in text]) == 1


async def test_a_slash_command_waits_for_an_earlier_file_to_be_stored(slack, settings, monkeypatch):
    async def noting_the_order(self, question):
        if question.id == post["ts"]:
            await until(lambda: slack.called("chat.postMessage"))
            await slack.said(await slack.post("help", channel="C2"), "help: all")
        stored.append(question.text)
        return await accept(self, question)

    accept, stored = Inbox.accept, []
    monkeypatch.setattr(Inbox, "accept", noting_the_order)
    async with running_bot(settings()):
        post = {"type": "message", "channel": "C1", "ts": slack.new_ts(), "user": "U1", "text": f"<@{BOT_USER}>"}
        sent = asyncio.create_task(slack.send_event(post | {"files": [slack.add_file("sales.csv", SALES)]}))
        await until(lambda: slack.called("users.info"))
        await asyncio.gather(sent, slack.command("total revenue"))
    assert [text for text in stored if text != "help"] == ["", "total revenue"]


async def test_an_edit_and_a_deletion_wait_for_their_posts_while_the_store_is_full(slack, settings, monkeypatch):
    async def full(_, writes, **__):
        refused.update(entry.collection.partition("/")[0] for entry in writes)
        raise StoreUnavailable("It is full.")

    def sending(**event):
        return asyncio.create_task(slack.send_event({"type": "message", "channel": "C1", **event}))

    refused, take_edit = Counter(), intake.Intake.take_edit
    monkeypatch.setattr(intake.Intake, "take_edit", lambda *given: refused.update(["edit"]) or take_edit(*given))
    async with running_bot(settings()):
        await slack.said(thread := await slack.post("", files=FILES), "sales.csv")
        await slack.said(gone := await slack.post("", files={"gone.csv": b"shop,cost\nA,1\n"}), "gone.csv")
        post = {"ts": slack.new_ts(), "thread_ts": thread, "user": "U1", "text": f"<@{BOT_USER}> total revenue"}
        edited = post | {"text": f"<@{BOT_USER}> lowest revenue", "edited": {"ts": slack.new_ts()}}
        with monkeypatch.context() as meanwhile:
            meanwhile.setattr(SqliteStore, "commit", full)
            sent = [sending(**post)]
            await until(lambda: refused["seen"])
            sent += (
                sending(subtype="message_changed", message=edited),
                sending(subtype="message_deleted", deleted_ts=gone),
            )
            await until(lambda: refused["edit"] and refused["deleted"] > 1)
        await asyncio.gather(*sent)
        assert "10" in await slack.said(thread, "The lowest revenue")
        assert "`gone`" not in await slack.said(await slack.post("tables"), "`sales`")
