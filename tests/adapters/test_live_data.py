import pytest

from tests.adapters.rooms import open_room
from tests.fakes.loopback import until
from tests.fakes.slack_api import BOT_TOKEN
from tests.rig import SALES

TABS = {"Sales": [["region", "revenue"], ["North", 40], ["South", 25]]}


async def test_a_sheet_from_slacks_drive_app_is_fetched_by_its_id_without_slacks_token(open_chat, google):
    _, address = google.add("Books", TABS)
    file = {"id": "F9", "name": "Books", "mode": "external", "filetype": "gsheet", "url_private": address}
    async with open_room("slack", open_chat, google_url=google.url) as room:
        await room.said(await room.post("total revenue", [file]), "65")
        await room.said(await room.post(f"total revenue in <{address}|our books>", [file]), "65")
        await room.said(await room.post(f"link: <{address}> as ledger"), "refresh: ledger")
    assert [request.path.split("/")[1] for request in google.requests] == [
        "spreadsheets",
        "content",
        "spreadsheets",
    ] * 3
    assert not any(BOT_TOKEN in str(request.headers) for request in google.requests)


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_an_alert_pings_the_person_who_set_it_and_nobody_else(open_chat, platform, monkeypatch):
    monkeypatch.setattr("bot.jobs.queue._SCHEDULES_SECONDS", 0.2)
    async with open_room(platform, open_chat, questions_per_minute=0) as room:
        thread = await room.post("revenue by region", {"sales.csv": SALES})
        await room.said(thread, "North")
        await room.post("pin: regions", thread=thread)
        await room.said(thread, "I pinned")
        await room.post("alert: regions above 400", thread=thread, who="colleague")
        await room.said(thread, "mention you")
        setter = room.mention("colleague")
        if platform == "slack":
            room.fake.may_ping.add(setter.removesuffix(">"))
        await room.post("", {"sales.csv": SALES + f"{room.mention('admin')} @everyone,Tea,471\n".encode()})
        field = "text" if platform == "slack" else "content"
        [post] = await until(lambda: [one for one in room.fake.messages if "Alert:" in one[field]])
    assert post[field].startswith(setter)
    assert room.mention("admin") not in post[field]
    if platform == "discord":
        allowed = post["allowed_mentions"]
        assert (allowed["parse"], list(map(str, allowed["users"]))) == ([], [room.people["colleague"]["id"]])


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_a_listed_host_is_not_fetched_from_at_another_port(platform, open_chat, google):
    google.files["sales.csv"] = b"region,revenue\nNorth,1\n"
    async with open_room(platform, open_chat, link_hosts="127.0.0.1") as room:
        refusal = await room.said(await room.post(f"link: {google.url}/files/sales.csv"), "I don't fetch from")
        assert (google.host in refusal, google.requests) == (True, [])
