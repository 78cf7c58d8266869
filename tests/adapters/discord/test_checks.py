from yarl import URL

from adapters.discord.checks import check
from tests.fakes.discord_world import APPLICATION
from tests.fakes.loopback import free_port
from tests.rig import settings_for


async def findings(server, tmp_path, **values):
    return {finding.subject: finding for finding in await check(settings_for(tmp_path, **server.environment | values))}


async def test_a_sound_set_up_gets_the_invite_link_and_nothing_is_changed(server, tmp_path):
    found = await findings(server, tmp_path)
    assert dict(URL(found["Discord invite"].text).query) == {
        "client_id": APPLICATION,
        "scope": "bot applications.commands",
        "permissions": "309237763072",
    }
    assert [subject for subject, finding in found.items() if finding.level != "ok"] == [
        "Discord intent",
        "Discord commands",
    ]
    assert all(call.startswith("GET") for call in server.api.calls)
    assert server.gateway.attempts == 0


async def test_missing_permissions_and_a_diverting_endpoint_are_faults(server, tmp_path):
    server.granted.update(attach_files=False, send_messages_in_threads=False)
    server.application = {"interactions_endpoint_url": "https://example.com"}
    found = await findings(server, tmp_path)
    assert found["Discord servers"].text == "In Team the bot lacks Send Messages in Threads, Attach Files."
    assert found["Discord servers"].level == found["Discord endpoint"].level == "fault"


async def test_a_wrong_token_or_address_is_named(server, tmp_path):
    [wrong] = (await findings(server, tmp_path, DISCORD_TOKEN="wrong")).values()
    assert wrong.level == "fault"
    assert wrong.text == "Discord refused DISCORD_TOKEN."
    for address in f"http://127.0.0.1:{free_port()}", f"{server.url}/elsewhere", "not an address":
        [lost] = (await findings(server, tmp_path, DISCORD_API_URL=address)).values()
        assert "DISCORD_API_URL" in lost.fix


async def test_listings_that_a_proxy_refuses_are_no_fault(server, tmp_path):
    server.fail("guilds|commands", 404)
    assert "fault" not in {finding.level for finding in (await findings(server, tmp_path)).values()}
