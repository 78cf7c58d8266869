"""An application that anyone can add answers only where its operator has said so."""

import pytest

from adapters.discord.checks import check
from tests.adapters.rooms import open_room
from tests.fakes.discord_world import COLLEAGUE, DM, GUILD, PERSON
from tests.fakes.loopback import until
from tests.rig import SALES, settings_for

HELP, REFUSAL = "You can also say", f"add `{GUILD}` to THREADSHEET_ALLOWED_SERVERS"
NO_DIRECT = "only from members of the servers"


def team(state):
    member = {"user": COLLEAGUE, "membership_state": state, "team_id": "7", "role": "developer", "permissions": ["*"]}
    return {"team": {"id": "7", "name": "Team", "icon": None, "owner_user_id": "2", "members": [member]}}


def public(owner="99", strangers=(), **application):
    def prepare(fake):
        fake.application, fake.server_owner, fake.strangers = {"bot_public": True, **application}, owner, set(strangers)

    return prepare


@pytest.mark.parametrize(
    ("prepare", "settings", "in_server", "directly"),
    [
        (public(), {}, REFUSAL, NO_DIRECT),
        (public(), {"allowed_servers": GUILD}, HELP, HELP),
        (public(), {"direct_messages": True}, REFUSAL, HELP),
        (public(PERSON["id"]), {"allowed_servers": "555"}, HELP, HELP),
        (public(PERSON["id"], strangers=[COLLEAGUE["id"]]), {}, HELP, NO_DIRECT),
        (public(PERSON["id"]), {"direct_messages": False}, HELP, "I don't answer direct messages"),
        (public(COLLEAGUE["id"], **team(2)), {}, HELP, HELP),
        (public(COLLEAGUE["id"], **team(1)), {}, REFUSAL, NO_DIRECT),
    ],
    ids=["stranger's", "listed", "any DM", "owner's", "stranger's DM", "no DM", "team's", "only invited"],
)
async def test_where_a_public_application_answers(open_chat, prepare, settings, in_server, directly):
    async with open_room("discord", open_chat, prepare, **settings) as room:
        await room.post("help", who="colleague")
        await room.fake.post("help", channel=DM, mention=False, author=COLLEAGUE)
        await until(lambda: room.texts(DM))
        assert directly in room.texts(DM)[0].replace("\\", "")
        await until(lambda: any(one["channel_id"] != DM for one in room.fake.messages))
        said = [one["content"] for one in room.fake.messages if one["channel_id"] != DM]
        assert in_server in said[0].replace("\\", "")


async def test_a_strangers_server_reaches_no_model_and_the_operator_learns_its_id(open_chat, model, caplog, tmp_path):
    async with open_room("discord", open_chat, public(), openai_base_url=model.url) as room:
        await room.post("", {"dropped.csv": SALES}, mention=False)
        await room.fake.command("ask", question="total revenue", private=True)
        await room.whispered("not set up for this server")
        await room.said(await room.fake.ask("total revenue", ("sales.csv", SALES)), "not set up for this server")
        assert (model.requests, await room.channel.tables.all()) == ([], [])
        assert REFUSAL in caplog.text
        fixes = [finding.fix for finding in await check(settings_for(tmp_path, **room.fake.environment))]
        assert f"If it should, add {GUILD} to THREADSHEET_ALLOWED_SERVERS." in fixes
