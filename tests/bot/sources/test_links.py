import asyncio
import gzip
import logging
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from adapters.slack.events import plain
from bot.jobs import retention
from bot.runtime.deletions import forget_upload
from bot.sources.links.addresses import sheet_at, split_sheets
from bot.sources.links.download import is_listed
from bot.tables.hiding.records import TOKEN_PREFIX
from tests.fakes.google import ROBOT, TOKEN, fake_google, key_pair
from tests.fakes.openai import echo, offered, run
from tests.live import HOUR, Ticks, stored_bytes
from tests.rig import SALES, notices_of, settings_for

DAY = 24 * HOUR


def tabs(north=40):
    return {"Sales": [["region", "revenue"], ["North", north], ["South", 25]], "Costs": [["item", "cost"], ["Tea", 7]]}


@pytest.fixture
def open_linked(open_chat, google):
    return lambda name=None, **values: open_chat(name, google_url=google.url, link_hosts=google.host, **values)


@pytest.fixture
async def linked(open_linked):
    return await open_linked()


async def names(chat):
    return sorted(f"{table.name}_v{table.version}" for table in await chat.channel.tables.all())


async def test_ask_pin_schedule_change_and_the_next_post_has_the_new_number(open_linked, google, model):
    chat = await open_linked(openai_base_url=model.url)
    sheet, address = google.add("Books", tabs())
    model.script(run("df.revenue.sum()"), echo)
    answer = await chat.ask(f"What is the total revenue in {address}?")
    assert (answer.text, await names(chat)) == ("65", ["books_costs_v1", "books_sales_v1"])
    assert answer.sources[0].startswith("Books.xlsx, sheet Sales, fetched 20")
    assert "docs.google.com" not in model.prompt()
    assert "query_source" not in offered(model.requests[0])
    assert "which each run fetches again" in (await chat.ask("pin: total")).text
    await chat.ask("schedule: total every hour")
    sheet.tabs, ticks = tabs(north=511.37), Ticks(chat)
    [post] = await ticks.posts(HOUR)
    assert "**536.37**, +471.37" in post.text
    assert len(model.requests) == 2
    assert await ticks.posts(HOUR) == []
    google.is_down = True
    [post] = await ticks.posts(HOUR)
    assert (post.status, post.steps) == ("failed", ())
    assert post.text == "I couldn't run `total`. I couldn't read `Books.xlsx`: its server answered HTTP 503."


async def test_a_new_thread_gets_fresh_data_and_an_old_one_keeps_its_own_until_refresh(linked, google):
    sheet, address = google.add("Books", tabs())
    assert "I fetch it again for each new thread" in (await linked.ask(f"link: {address} as books")).text
    assert "65" in (await linked.ask("total revenue")).text
    assert "has not changed" in (await linked.ask("refresh")).text
    assert await names(linked) == ["books_costs_v1", "books_sales_v1"]
    sheet.tabs = tabs(north=50)
    assert "75" in (await linked.ask("total revenue", thread="new")).text
    assert "65" in (await linked.ask("total revenue")).text
    await linked.ask("refresh: books")
    assert "75" in (await linked.ask("total revenue")).text
    google.is_down = True
    answer = await linked.ask("total revenue", thread="later")
    assert "75" in answer.text
    assert "HTTP 503. This answer uses the version fetched 20" in notices_of(answer)[0]


async def test_a_private_sheet_needs_the_service_account_and_an_admin_in_each_channel(
    open_linked, google, tmp_path, caplog
):
    caplog.set_level(logging.DEBUG, "bot")
    sheet, address = google.add("Pay", tabs(), access="robot")
    assert "“Anyone with the link”, or upload it" in (await (await open_linked()).ask(address)).text
    chat, other = [await open_linked(google_service_account=google.service_account) for _ in range(2)]
    for refused in await chat.ask(f"link: {address}"), await chat.ask(address, is_admin=True):
        assert f"share it with `{ROBOT}`, and have an admin" in refused.text
    assert not any("Authorization" in request.headers for request in google.requests)
    assert "The sheet is private" in (await chat.ask(f"link: {address}", is_admin=True)).text
    sheet.tabs = tabs(north=50)
    assert "75" in (await chat.ask(f"total revenue in {address}", thread="new", author="U2")).text
    assert "have an admin" in (await other.ask(f"total revenue in {address}")).text
    sheet.access = "nobody"
    assert f"Share it with `{ROBOT}` as a viewer" in (await chat.ask("refresh")).text
    kept = stored_bytes(tmp_path / "home") + caplog.text.encode()
    assert not any(secret.encode() in kept for secret in (TOKEN, key_pair()[0].splitlines()[1], "marked-signature"))


async def test_a_file_comes_only_from_a_listed_host_on_every_hop(linked, google, tmp_path):
    async with fake_google() as unlisted:
        unlisted.files["sales.csv"] = google.files["sales.csv"] = SALES
        google.files |= {"near.csv": "/files/sales.csv", "far.csv": f"{unlisted.url}/files/sales.csv"}
        for address in f"{unlisted.url}/files/sales.csv", f"{google.url}/files/far.csv":
            assert f"I don't fetch from `{unlisted.host}`" in (await linked.ask(f"link: {address}")).text
        assert unlisted.requests == []
    for address in "sales.csv", f"ftp://{google.host}/files/sales.csv", "http://[":
        assert "no address that I can read" in (await linked.ask(f"link: {address}")).text
    answer = await linked.ask(f"link: http://me:marked-password@{google.host}/files/sales.csv")
    assert "has a login in it" in answer.text
    assert b"marked-password" not in stored_bytes(tmp_path / "home")
    assert (await linked.ask(f"link: {google.url}/files/near.csv as sales")).status == "answered"
    assert await names(linked) == ["sales_v1"]


async def test_limits_are_named(open_linked, google):
    chat = await open_linked(max_links=1, max_upload_mb=0.001)
    google.files |= {"big.csv": SALES * 100, "a.csv": SALES, "b.csv": SALES}
    texts = [(await chat.ask(f"link: {google.url}/files/{name}.csv")).text for name in ("big", "a", "b")]
    assert "THREADSHEET_MAX_UPLOAD_MB" in texts[0]
    assert "THREADSHEET_MAX_LINKS" in texts[2]


async def test_links_that_are_made_at_once_get_their_own_names_and_keep_to_the_limit(open_linked, google):
    chat = await open_linked(max_links=2)
    google.files |= {"sales.csv": SALES, "sales.xlsx": b"PK\x03\x04 damaged"}
    assert (await chat.ask(f"link: {google.url}/files/sales.xlsx")).status == "failed"
    await asyncio.gather(*(chat.ask(f"link: {google.url}/files/sales.csv?shop={n}", thread=n) for n in "abc"))
    assert await names(chat) == ["sales_2_v1", "sales_v1"]


async def test_a_pin_stays_with_its_link_and_never_falls_back_on_an_older_fetch(linked, google):
    google.files["sales.csv"] = SALES
    await linked.ask(f"link: {google.url}/files/sales.csv")
    await linked.ask("total revenue")
    await linked.ask("pin: total")
    assert "**70**" in (await linked.ask("run: total", {"mine.csv": SALES + b"West,Tea,5\n"}, thread="a")).text
    assert "**65**" in (await linked.ask("run: total", thread="b")).text
    google.files["sales.csv"] = b"region,product,takings\nEast,Tea,1\n"
    answer = await linked.ask("run: total", thread="c")
    assert answer.text == "I couldn't run `total`. In `sales.csv`, `revenue` is missing."


async def test_a_pin_on_an_upload_refreshes_the_link_that_was_added_to_its_export(linked, google):
    await linked.ask("total revenue", {"sales.csv": SALES})
    await linked.ask("pin: total")
    google.files["live.csv"] = SALES + b"West,Tea,1\n"
    await linked.ask(f"link: {google.url}/files/live.csv", thread="other")
    google.files["live.csv"] = SALES + b"West,Tea,2\n"
    assert "**65**" in (await linked.ask("run: total")).text
    await linked.ask("add: live to sales", thread="other")
    assert "**67**" in (await linked.ask("run: total")).text


async def test_a_mask_and_a_way_of_reading_hold_for_each_new_fetch(linked, google):
    google.files["people.csv"] = b"email,joined\nada@example.com,03/04/2025\n"
    for text in f"link: {google.url}/files/people.csv", "dates are day first", "hide: email":
        assert (await linked.ask(text)).status == "answered"
    assert "has not changed" in (await linked.ask("refresh")).text
    google.files["people.csv"] += b"bo@example.com,05/04/2025\n"
    await linked.ask("refresh")
    data = await linked.channel.tables.read((await linked.channel.tables.all())[-1], lambda data: data.to_pydict())
    assert [str(day)[:10] for day in data["joined"]] == ["2025-04-03", "2025-04-05"]
    assert [email.startswith(TOKEN_PREFIX) for email in data["email"]] == [True, True]


@pytest.mark.parametrize("what", ["link sales", "table sales", "sales", None])
async def test_a_forgotten_link_does_not_come_back(linked, google, what):
    google.files["sales.csv"] = SALES
    await linked.ask(f"link: {google.url}/files/sales.csv")
    if what:
        assert (await linked.ask(f"forget: {what}", author="U2")).status == "refused"
        assert "`link sales`" in (await linked.ask(f"forget: {what}")).text
    else:
        await forget_upload(linked.services, "test", "w", (await linked.channel.tables.all())[0].origin.post_id)
    await linked.ask("total revenue", thread="new")
    assert await names(linked) == []


async def test_versions_that_nothing_uses_are_dropped_and_a_link_outlives_its_expired_tables(open_linked, google):
    chat = await open_linked(retention_days=30)
    for number in range(4):
        google.files["sales.csv"] = SALES + b"West,Tea,%d\n" % number
        await chat.ask("refresh" if number else f"link: {google.url}/files/sales.csv", thread=str(number))
        if number == 1:
            await chat.ask("total revenue", thread="1")
    await retention.expire(chat.services, time.time() + DAY)
    assert await names(chat) == ["sales_v2", "sales_v3", "sales_v4"]
    assert "68" in (await chat.ask("total revenue", thread="0")).text
    await retention.expire(chat.services, time.time() + 31 * DAY)
    assert await names(chat) == []
    assert "68" in (await chat.ask("total revenue", thread="new")).text


@given(st.text("ab/?#&=:.@%_-", max_size=20))
def test_only_the_id_is_taken_from_a_sheets_address(tail):
    assert split_sheets(f"sum of https://docs.google.com/spreadsheets/d/1x_-Y/{tail}")[1] == [
        "https://docs.google.com/spreadsheets/d/1x_-Y"
    ]


@pytest.mark.parametrize(
    "address",
    ["https://docs.google.com.example/spreadsheets/d/1x", "https://a.example/docs.google.com/spreadsheets/d/1x"],
)
def test_an_address_that_only_looks_like_googles_is_no_sheet(address):
    assert (sheet_at(address), split_sheets(address)[1]) == (None, [])


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("http://a.example/x", True),
        ("https://a.example/x", True),
        ("https://a.example:8443/x", False),
        ("http://b.example:8080/x", True),
        ("http://b.example/x", False),
    ],
)
def test_a_host_with_no_port_means_80_and_443(address, expected, tmp_path):
    assert is_listed(URL(address), settings_for(tmp_path, link_hosts="a.example, b.example:8080")) == expected


YEARS = {"2024": [["revenue"], [7000]], "Plan - 2025/26": [["revenue"], [5], [7]]}


@pytest.mark.parametrize("access", ["public", "robot"])
async def test_the_tab_in_the_address_is_the_one_that_is_asked_about(open_linked, google, access):
    chat = await open_linked(google_service_account=google.service_account)
    sheet, address = google.add("Books - Final", dict(YEARS), access)
    await chat.ask(f"link: {address}", is_admin=True)
    assert "**12**" in (await chat.ask(f"total revenue in {address.replace('gid=0', 'gid=100')}", thread="a")).text
    sheet.tabs["Plan - 2025/26"] = [["revenue"], [13]]
    assert "**13**" in (await chat.ask("total revenue", thread="b")).text
    assert "**7,000**" in (await chat.ask(f"total revenue in {address}", thread="c")).text
    answer = await chat.ask(f"total revenue in {address.replace('gid=0', 'gid=5')}", thread="d")
    assert "which tab the address points at" in answer.text + str(notices_of(answer))


@pytest.mark.filterwarnings("ignore:Title is more than 31")
@pytest.mark.parametrize(
    ("name", "said"),
    [("Monthly revenue by region and product {}", "which tab"), ("Monthly revenue by regions {} (final)", "**2,025**")],
)
async def test_a_tab_is_not_taken_for_another_whose_name_is_cut_alike(linked, google, name, said):
    _, address = google.add("Books", {name.format(year): [["revenue"], [year]] for year in (2024, 2025)})
    assert said in (await linked.ask(f"total revenue in {address.replace('gid=0', 'gid=100')}")).text


def test_a_resource_key_is_taken_from_any_mention_of_its_sheet():
    address = "https://docs.google.com/spreadsheets/d/abc"
    assert split_sheets(f"total in {address} ({address}?resourcekey=0-k)")[1] == [f"{address}?resourcekey=0-k"]


def test_an_address_in_italics_is_found_with_its_tab():
    address = "https://docs.google.com/spreadsheets/d/abc"
    assert split_sheets(f"total in _{address}/edit#gid=7_")[1] == [f"{address}#gid=7"]


@pytest.mark.parametrize("mark", ["*", "**", "`"])
def test_the_marks_around_an_address_go_with_it(mark):
    address = "https://docs.google.com/spreadsheets/d/abc"
    assert split_sheets(f"total in {mark}{address}{mark}?") == ("total in the table?", [address])


def test_an_address_keeps_the_scheme_that_slack_leaves_out_of_its_label():
    assert plain("<https://example.com/a.csv|example.com/a.csv>") == "https://example.com/a.csv"
    assert plain("<http://orders.io|orders.io>") == "orders.io"


async def test_a_link_may_be_given_under_a_label(linked, google):
    _, address = google.add("Books", tabs())
    assert "Say `link: ADDRESS`" in (await linked.ask(f"link: {address} {address}")).text
    assert "`refresh: ours`" in (await linked.ask(plain(f"link: <{address}|Books as of May> as ours"))).text


async def test_a_resource_key_is_kept(linked, google):
    sheet, address = google.add("Books", tabs())
    sheet.resource_key = "0-Ab_c"
    await linked.ask(f"link: {address.replace('usp=sharing', 'resourcekey=0-Ab_c')}")
    sheet.tabs = tabs(north=50)
    assert "75" in (await linked.ask("total revenue")).text


@pytest.mark.parametrize(
    ("reason", "said"),
    [("fileNotExportable", "The sheet is private"), ("cannotExportFile", "turned off downloads"), ("odd", "`odd`")],
)
async def test_a_workbook_in_drive_is_read_and_a_refusal_has_googles_reason(open_linked, google, reason, said):
    sheet, address = google.add("Pay", tabs(), access="robot")
    sheet.refusal = reason
    chat = await open_linked(google_service_account=google.service_account)
    assert said in (await chat.ask(f"link: {address}", is_admin=True)).text


async def test_a_question_after_a_pause_or_in_a_direct_message_gets_fresh_data(open_linked, google):
    sheet, address = google.add("Books", tabs())
    for chat, how in (await open_linked(pause_minutes=1e-9), {}), (await open_linked(), {"is_direct": True}):
        sheet.tabs = tabs()
        assert "65" in (await chat.ask(f"total revenue in {address}", **how)).text
        sheet.tabs = tabs(north=50)
        assert "75" in (await chat.ask("total revenue", **how)).text


@pytest.mark.parametrize("encoding", [b"gzip", b"identity", b""])
async def test_half_a_download_is_no_table(open_chat, encoding):
    body = ("id,revenue\n" + "".join(f"{row},1234\n" for row in range(1000))).encode()
    body = gzip.compress(body) if encoding == b"gzip" else body

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\n" + (encoding and b"Content-Encoding: %b\r\n" % encoding) + b"\r\n" + body)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        chat = await open_chat(link_hosts=(host := f"127.0.0.1:{server.sockets[0].getsockname()[1]}"))
        await chat.ask(f"link: http://{host}/sales.csv")
        body = body[:-103]
        assert "broke off" in (await chat.ask("refresh")).text
        assert "1,234,000" in (await chat.ask("total revenue")).text


@pytest.mark.parametrize(
    ("sizes", "said"),
    [([700, 1400, 1400], "246,800"), ([1400, 700, 1400], "246,800"), ([1400, 700], "broke off"), ([701], "broke off")],
)
async def test_a_first_download_with_no_length_is_whole_or_no_table(open_chat, sizes, said):
    body, sizes = b"a,1234\n" * 200, [*sizes]

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\n\r\nshop,revenue\n" + body[: sizes.pop(0) if sizes[1:] else sizes[0]])
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        chat = await open_chat(link_hosts=(host := f"127.0.0.1:{server.sockets[0].getsockname()[1]}"))
        linking = await chat.ask(f"link: http://{host}/export")
        assert said in linking.text + (await chat.ask("total revenue")).text
        assert bool(await names(chat)) == (said != "broke off")
