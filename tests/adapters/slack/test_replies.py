"""One question's downloads and delivery, through the real SDK, against a Slack that makes trouble."""

import pytest
from aiohttp import web
from yarl import URL

from adapters import progress
from adapters.slack.contents import read_file
from adapters.slack.downloads import headers_for
from adapters.slack.events import place_of
from adapters.slack.failures import FAILURES
from adapters.slack.platform import connect
from bot.errors import Undeliverable, UnreadableFile
from bot.messages import Answer, Author, Chart, File, Offer, Question, Step
from tests.adapters.receipts import KeptReceipts
from tests.fakes.loopback import serving, until
from tests.rig import PNG, SALES, downloaded, settings_for

THREAD = "1.000001"
QUESTION = Question(id=THREAD, place=place_of("T1", "C1", THREAD), author=Author(id="U1"), text="total?", asked_at=1)
STEP = Step(reason="Add it up", tool="python_repl")
ANSWER = Answer(text="The total is **65**.", steps=(STEP,), sources=("sales.csv",), seconds=0.2)
CHART, CSV = Chart(name="chart.png", digest="c", alt="Bars " * 400), File(name="rows.csv", digest="f")
SENTENCES = [f"Sentence number {number:04} says so." for number in range(500)]


@pytest.fixture
async def platform(slack, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 60)
    async with connect(settings_for(tmp_path, **slack.environment)) as connected:
        yield connected


@pytest.fixture
def deliver(platform):
    """Each call is another attempt at the same question."""
    receipts = KeptReceipts()

    async def read(file):
        return PNG if file == CHART else SALES

    async def deliver(answer=ANSWER, question=QUESTION, *, after=None):
        replies = platform.replies(question, receipts)
        try:
            await until(after or (lambda: True))
            await replies.deliver(answer, read)
        finally:
            await replies.close()
        return receipts

    return deliver


@pytest.fixture
async def download(platform):
    replies = platform.replies(QUESTION, KeptReceipts())
    yield lambda file, most=10**6: downloaded(replies, read_file(file), most)
    await replies.close()


def with_files(*files):
    charts = tuple(file for file in files if file == CHART)
    return ANSWER.model_copy(update={"charts": charts, "files": files[len(charts) :]})


def slow(monkeypatch, slack):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    return lambda: slack.messages


async def test_a_quick_answer_is_one_message_with_its_source_and_trace(slack, deliver):
    await deliver()
    assert [message["text"] for message in slack.messages] == [
        "The total is *65*.\n\nSource: sales.csv\n\n1. Add it up"
    ]
    assert slack.buttons(THREAD, "Show code")


async def test_a_rate_limit_is_waited_out(slack, deliver):
    slack.fail("chat.postMessage", 429)
    await deliver()
    assert len(slack.called("chat.postMessage")) == 2
    assert len(slack.messages) == 1


async def test_refused_blocks_fall_back_to_text_that_says_it_all(slack, deliver):
    slack.fail("chat.postMessage", "invalid_blocks")
    offers = (Offer(label="By region", text="revenue by region"),)
    await deliver(ANSWER.model_copy(update={"unverified": ("140",), "offers": offers}))
    [message] = slack.messages
    assert "blocks" not in message
    assert all(words in message["text"] for words in ("*65*", "140", "sales.csv", "You can say: revenue by region"))


@pytest.mark.parametrize("longest", [4000, 900], ids=["as usual", "msg_too_long"])
async def test_an_answer_of_15000_characters_arrives_whole_and_in_order(slack, deliver, longest):
    slack.longest_text = longest
    await deliver(Answer(text=" ".join(SENTENCES) + " " * 2))
    assert " ".join(message["text"].strip() for message in slack.messages) == " ".join(SENTENCES)
    assert all(message["text"].strip().endswith(".") for message in slack.messages)


async def test_a_second_delivery_posts_only_what_the_first_did_not(slack, deliver):
    answer = with_files(CHART).model_copy(update={"text": " ".join(SENTENCES)})
    slack.fail("chat.postMessage", None, times=2)
    slack.fail("chat.postMessage", 503)
    with pytest.raises(FAILURES):
        await deliver(answer)
    await deliver(answer)
    await deliver(answer)
    said = " ".join(message["text"] for message in slack.messages)
    assert {said.count(sentence) for sentence in SENTENCES} == {1}
    assert len(slack.called("files.completeUploadExternal")) == 1


async def test_a_post_whose_reply_was_lost_is_found_and_not_repeated(slack, deliver):
    slack.fail("chat.postMessage", "dropped")
    slack.fail("conversations.replies", 503)
    for _ in range(2):
        with pytest.raises(FAILURES):
            await deliver()
    await deliver()
    assert len(slack.messages) == 1


@pytest.mark.parametrize(("fault", "tries"), [("dropped", 1), (503, 2)])
async def test_a_chart_is_sent_again_only_if_it_did_not_arrive(slack, deliver, monkeypatch, fault, tries):
    monkeypatch.setattr("adapters.slack.sharing._PAUSES", [0])
    slack.fail("files.completeUploadExternal", fault)
    with pytest.raises(FAILURES):
        await deliver(with_files(CHART))
    await deliver(with_files(CHART), after=lambda: slack.shared or fault == 503)
    assert len(slack.called("files.completeUploadExternal")) == tries
    assert len(await until(lambda: slack.shared)) == 1


async def test_the_answer_arrives_where_the_thread_cannot_be_searched(slack, deliver):
    slack.fail("chat.postMessage", 503)
    slack.fail("conversations.replies", 500, times=9)
    for _ in range(2):
        with pytest.raises(FAILURES):
            await deliver()
    await deliver()
    assert len(slack.messages) == 1


async def test_a_refused_file_leaves_the_answer_and_the_chart_standing(slack, deliver):
    slack.fail("files.completeUploadExternal", None)
    slack.fail("files.completeUploadExternal", "file_uploads_except_images_disabled")
    await deliver(with_files(CHART, CSV))
    [chart] = await until(lambda: slack.shared)
    assert chart["data"] == PNG
    assert len(chart["alt_txt"]) == 1000
    assert "*65*" in slack.messages[0]["text"]
    assert slack.messages[1]["text"].startswith("I couldn't attach rows.csv: this workspace does not allow")


async def test_a_missing_scope_is_named_with_where_to_grant_it(slack, deliver):
    slack.scopes.remove("files:write")
    await deliver(with_files(CHART))
    assert "add files:write under OAuth &amp; Permissions" in slack.messages[1]["text"]


async def test_an_upload_that_keeps_failing_is_given_up_with_a_note(slack, deliver):
    slack.fail("files.getUploadURLExternal", 500, times=2)
    with pytest.raises(FAILURES):
        await deliver(with_files(CHART))
    await deliver(with_files(CHART))
    assert "I couldn't attach chart.png" in slack.messages[1]["text"]


async def test_the_asker_is_told_why_a_thread_takes_no_answer(slack, deliver):
    slack.fail("chat.postMessage", "restricted_action_thread_locked", times=2)
    with pytest.raises(Undeliverable, match="locked"):
        await deliver()
    [message] = slack.messages
    assert message["channel"] == "U1"
    assert "65" not in message["text"]
    assert "the thread is locked" in message["text"]


async def test_a_scheduled_answer_goes_into_the_channel_with_its_chart_under_it(slack, deliver):
    receipts = await deliver(with_files(CHART), QUESTION.model_copy(update={"is_scheduled": True}))
    [message], [chart] = slack.messages, await until(lambda: slack.shared)
    assert message.get("thread_ts") is None
    assert chart["thread_ts"] == message["ts"]
    assert receipts["thread"] == message["ts"]


@pytest.mark.parametrize("error", ["msg_too_long", "invalid_blocks"])
async def test_a_trace_that_slack_refuses_ends_in_a_simpler_form(slack, deliver, monkeypatch, error):
    slack.fail("chat.update", error, times=2)
    await deliver(after=slow(monkeypatch, slack))
    trace, _ = slack.messages
    assert trace["text"] == "1. Add it up\nDone in 0.2 s"
    assert trace["blocks"] == []


async def test_where_nothing_can_be_edited_the_summary_is_posted(slack, deliver, monkeypatch):
    slack.fail("chat.update", "unknown_method")
    await deliver(after=slow(monkeypatch, slack))
    assert [message["text"][:9] for message in slack.messages] == ["Working…", "The total", "1. Add it"]


async def test_a_redirect_to_a_cdn_is_followed_without_the_token(slack, download):
    tokens = []

    async def serve(request):
        tokens.append(request.headers.get("Authorization"))
        return web.Response(body=SALES)

    async with serving([web.get("/", serve)]) as slack.cdn:
        assert await download(slack.add_file("sales.csv", SALES)) == SALES
    assert tokens == [None]


@pytest.mark.parametrize(
    ("address", "as_link", "as_redirect"),
    [
        ("https://files.slack.com/a", "token", "token"),
        ("https://cdn.example/a", "no", "bare"),
        ("https://files.slack.com.example/a", "no", "bare"),
        ("https://notslack.com/a", "no", "bare"),
        ("http://files.slack.com/a", "no", "no"),
        ("https://192.0.2.1/a", "no", "no"),
        ("file:///a", "no", "no"),
    ],
)
def test_only_slacks_hosts_get_the_token(address, as_link, as_redirect):
    def treatment(first):
        headers = headers_for(URL(address), first=first, api=URL("https://slack.com/api/"), token="t")
        return "no" if headers is None else "token" if headers else "bare"

    assert treatment(address) == as_link
    assert treatment("https://files.slack.com/b") == as_redirect


async def test_an_expired_link_is_renewed(slack, download):
    file = slack.add_file("sales.csv", SALES)
    slack.files[file["id"]]["url_private_download"] += "?renewed=1"
    assert await download(file) == SALES


async def test_a_sign_in_page_is_never_taken_for_the_file(slack, download):
    slack.scopes.remove("files:read")
    with pytest.raises(UnreadableFile, match=r"sign-in page.*add files:read under OAuth"):
        await download(slack.add_file("sales.csv", SALES))


async def test_a_file_that_really_is_html_is_passed_on(slack, download):
    page = b"<html><table><tr><td>1</td></tr></table></html>"
    assert await download(slack.add_file("export.xls", page)) == page


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"mode": "external"}, "outside Slack"), ({"mode": "tombstone"}, "deleted"), ({"size": 9999}, "only a part")],
)
async def test_a_file_that_cannot_be_had_says_why(slack, download, change, reason):
    file = slack.files[slack.add_file("sales.csv", SALES)["id"]]
    file |= change
    with pytest.raises(UnreadableFile, match=rf"sales\.csv.*{reason}"):
        await download(file)
