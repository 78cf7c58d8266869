"""Who counts as a member in Slack, and where the workspace's notes go."""

import json

import pytest
import yaml

from adapters.slack.checks import check
from tests.adapters.rooms import open_room
from tests.bot.jobs.board import until_idle
from tests.fakes.loopback import until
from tests.rig import ROOT, SALES, settings_for

NOTE = "the bid is 4200000"
NEW_SCOPES = {"channels:read", "groups:read", "mpim:read"}
PEOPLE = {
    "member": ({}, True),
    "sister workspace": ({"team_id": "T2", "enterprise_user": {"enterprise_id": "E1"}}, True),
    "guest": ({"is_restricted": True}, False),
    "single-channel guest": ({"is_restricted": True, "is_ultra_restricted": True}, False),
    "other company": ({"team_id": "T9", "is_admin": True}, False),
    "other grid": ({"team_id": "T9", "enterprise_user": {"enterprise_id": "E9", "is_admin": True}}, False),
}


async def reply(room, text, **how):
    post = await room.fake.post(text, **how)
    await until_idle(room.services.store)
    return "\n".join(room.fake.texts(post))


def in_a_grid(fake):
    fake.enterprise = "E1"


async def test_only_members_get_the_workspaces_notes(open_chat):
    async with open_room("slack", open_chat, in_a_grid) as room:
        room.fake.users["U6"] = {"team_id": "T2", "enterprise_user": {"enterprise_id": "E1", "is_admin": True}}
        assert "Noted" in await reply(room, f"teach everywhere: {NOTE}", user="U6")
        for name, (user, is_member) in PEOPLE.items():
            room.fake.users["U7"] = user
            for channel in "C1", "D7":
                assert (NOTE in await reply(room, "notes", user="U7", channel=channel)) == is_member, name
            assert "Only an admin" in await reply(room, "teach everywhere: x", user="U7"), name

        room.fake.fail("users.info", "fatal_error", times=2)
        unknown = await reply(room, "notes")
        assert (NOTE in unknown, "not known to be a member" in unknown) == (False, True)
        assert NOTE in await reply(room, "notes")


@pytest.mark.parametrize("lacking", [set(), NEW_SCOPES], ids=["current scopes", "old scopes"])
async def test_workspace_notes_never_enter_a_shared_channel(open_chat, model, lacking):
    model.otherwise = lambda _: "Done."
    async with open_room(
        "slack", open_chat, lambda f: f.scopes.difference_update(lacking), openai_base_url=model.url
    ) as room:
        room.fake.connected.add("C2")
        await reply(room, f"teach everywhere: {NOTE}", user="U5")
        assert "stay out of shared channels" in await reply(room, "teach everywhere: x", user="U5", channel="C2")
        assert "notes are not used here" in await reply(room, "how much?", files={"sales.csv": SALES}, channel="C2")
        await reply(room, "notes", channel="C2")
        for channel in "C2", "C1":
            await room.fake.command("notes", channel=channel)
            await room.fake.command("how much?", channel=channel)
            await until_idle(room.services.store)
            posted = [one for one in room.fake.messages if one["channel"] == channel][-4:]
            assert (NOTE in json.dumps(model.requests), NOTE in json.dumps(posted)) == (channel == "C1",) * 2


async def test_an_app_that_cannot_look_people_up_goes_by_its_events(open_chat, google, tmp_path):
    def prepare(fake):
        fake.scopes -= {*NEW_SCOPES, "users:read"}
        fake.connected.add("C1")
        fake.users["U9"] = {"team_id": "T9"}

    google.files["sales.csv"] = SALES
    async with open_room("slack", open_chat, prepare, link_hosts=google.host) as room:
        for channel in "C1", "C2":
            await reply(room, f"link: {google.url}/files/sales.csv", channel=channel)
            assert "sales.csv" in await reply(room, "tables", channel=channel)
        assert "no tables here" in await reply(room, "tables", user="U9")
        assert "no tables here" in await reply(room, "tables", channel="C2", user_profile={"is_restricted": True})
        found = await check(settings_for(tmp_path, **room.fake.environment))
        lacking = {one.text.split()[1].rstrip(","): one.level for one in found if one.subject == "Slack scopes"}
        assert lacking == dict.fromkeys(NEW_SCOPES, "note") | {"users:read": "fault"}


async def test_a_press_and_a_slash_command_have_their_senders_standing(open_chat, google):
    google.files["sales.csv"] = SALES
    async with open_room("slack", open_chat, link_hosts=google.host) as room:
        room.fake.users["U2"] = {"is_restricted": True}
        card = await room.post(f"link: {google.url}/files/sales.csv")
        await until_idle(room.services.store)
        thread = await room.post("total revenue")
        await until_idle(room.services.store)
        assert "65" in "".join(room.texts(thread))
        await room.press(thread, "Show code", who="colleague")
        await room.whispered("only for members")
        await room.press(thread, "Show code")
        await until(lambda: len(room.whispers()) == 2)
        assert ["revenue" in text for text in room.whispers()] == [False, True]

        room.fake.messages[:] = room.fake.thread(card)
        before = len(room.fake.messages)
        await room.press(card, room.labels(card)[0], who="colleague")
        await room.fake.command("total revenue", user="U2")
        await until_idle(room.services.store)
        said = json.dumps([(one["text"], one.get("blocks")) for one in room.fake.messages[before:]])
        assert (said.count("not known to be a member") >= 2, "sales.csv" in said) == (True, False)


def test_the_default_manifest_is_no_agent_since_slack_keeps_guests_from_those():
    manifest = yaml.safe_load((ROOT / "deploy" / "slack-manifest.yaml").read_text())
    scopes = set(manifest["oauth_config"]["scopes"]["bot"])
    assert "agent_view" not in manifest["features"]
    assert scopes & {*NEW_SCOPES, "users:read", "assistant:write"} == {*NEW_SCOPES, "users:read"}
