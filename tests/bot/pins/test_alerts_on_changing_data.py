"""A link's data changes in ways that could leave an alert silent when it should not be."""

import time

import pytest

from bot.jobs import retention
from bot.notices.wording import sentences
from tests.fakes.openai import run
from tests.live import HOUR, Ticks
from tests.rig import notices_of

PAID = b"status,email,day,amount\nfailed,ann@corp.example,28/11/2026,10\nok,bob@corp.example,29/11/2026,30\n"


@pytest.fixture
def watching(open_chat, model, google):
    async def watching(code, link=None, **values):
        chat = await open_chat(openai_base_url=model.url, link_hosts=google.host, google_url=google.url, **values)
        google.files["paid.csv"] = PAID
        await chat.ask(f"link: {link or f'{google.url}/files/paid.csv'}")
        model.script(run(code), "Done.")
        for text in "How much?", "pin: paid", "schedule: paid every hour", "alert: paid above 500":
            answer = await chat.ask(text)
        assert answer.notices == ()
        return chat, Ticks(chat)

    return watching


@pytest.mark.parametrize(
    ("code", "change", "warning"),
    [
        ("df.amount.sum()", (b",10\n", b",#REF!\n"), 'Errors in "amount" count as missing'),
    ],
)
async def test_a_new_warning_under_the_line_is_posted_once(watching, google, code, change, warning):
    chat, ticks = await watching(code)
    google.files["paid.csv"] = PAID.replace(*change)
    [post] = await ticks.posts(HOUR)
    assert post.text.startswith("Check the warning below: **paid** is ")
    assert post.mentions_asker
    assert warning in " ".join(sentences(post.warnings[0]))
    google.files["paid.csv"] += google.files["paid.csv"].splitlines(keepends=True)[1]
    assert await ticks.posts(HOUR) == []
    assert warning in " ".join(notices_of(await chat.ask("alert: paid above 500")))


async def test_growth_is_no_warning(watching, google):
    _, ticks = await watching("df.amount.sum()")
    google.files["paid.csv"] += b"ok,cy@corp.example,30/11/2026,1\n" * 9
    assert await ticks.posts(HOUR) == []


async def test_hiding_a_column_that_the_code_tests_is_posted(watching):
    chat, ticks = await watching("df[df.email.str.endswith('@elsewhere.example')].amount.sum()")
    await ticks.posts()
    await chat.ask("hide: email", author="U2")
    [post] = await ticks.posts()
    assert 'The code uses "email", which is hidden, so a test of its values matches no row.' in post.text


async def test_a_replaced_pin_is_checked_at_once(watching, model):
    chat, ticks = await watching("df.amount.sum()")
    await ticks.posts()
    model.script(run("df.amount.sum() * 20"), "Done.")
    await chat.ask("With fees?")
    await chat.ask("pin: paid")
    assert [post.text.splitlines()[0] for post in await ticks.posts()] == [
        "Alert: **paid** is 800, which is above 500."
    ]


async def test_a_table_that_retention_took_is_fetched_again(watching):
    chat, ticks = await watching("df.amount.sum()", retention_days=30)
    await ticks.posts()
    await retention.expire(chat.services, time.time() + 31 * 24 * HOUR)
    assert await chat.channel.tables.all() == []
    assert await ticks.posts() == []
    assert len(await chat.channel.tables.all()) == 1


def rows(amount):
    return [["who", "amount"], ["a", amount], ["b", 1]]


async def test_a_tab_that_was_blank_is_the_same_table_when_it_is_filled_again(watching, google):
    sheet, address = google.add("Costs", {"Live": rows(5)})
    _, ticks = await watching("df.amount.sum()", address)
    said = []
    for live in rows(6), [], rows(900):
        sheet.tabs = {"Archive": rows(1), "Live": live}
        said += [post.text.partition(":")[0][:23] for post in await ticks.posts(HOUR)]
    assert said == ["I can't check the alert", "Alert"]


async def test_a_run_on_another_tab_says_so(watching, google):
    sheet, address = google.add("Costs", {"Open": rows(5), "Closed": []})
    chat, _ = await watching("df.amount.sum()", address)
    sheet.tabs = {"Open": [], "Closed": rows(5)}
    assert "It was pinned on the sheet Open, and now reads" in notices_of(await chat.ask("run: paid", thread="new"))[0]
