import base64
import csv
import io

import docx
import pytest

from bot.blob import Blob
from bot.messages import Attachment, Author, Question
from bot.sandbox.reading import ProseFile, ReadOptions, parse_upload
from bot.turn import take_turn
from tests.documents import entries, picture, scan, statement
from tests.fakes.openai import echo, http_error, run
from tests.rig import PNG, Recorder, notices_of

TRANSCRIPT = "Sales in GBP\n\n| Region | Q3 |\n|---|---|\n| North | 120 |\n| =1+1 | 98 |\n| Total | 218 |"


@pytest.fixture
async def sighted(open_chat, model):
    return await open_chat(openai_base_url=model.url, vision_model="eyes", max_scanned_pages=2)


async def rows_of(chat, file):
    return list(csv.reader(io.StringIO((await chat.read(file)).decode("utf-8-sig"))))


async def test_a_statement_without_lines_is_read_in_the_jail_and_comes_back_as_csv(chat, model):
    rows = entries(50)
    model.script(run("print(len(df), round(df['Paid in'].sum(), 2))"), echo)
    answer = await chat.ask("What came in?", {"march.pdf": statement(rows)})
    assert f"50 {sum(cents for _, _, cents in rows if cents > 0) / 100}" in answer.text
    assert any("add up to the printed total" in notice for notice in notices_of(answer))
    assert [row[1] for row in await rows_of(chat, answer.files[0])] == ["Description", *(row[1] for row in rows)]


async def test_a_word_table_is_read_in_the_jail(planner):
    document = docx.Document()
    table = document.add_table(2, 2)
    for place, text in enumerate(["item", "cost", "Tea", "5"]):
        table.cell(*divmod(place, 2)).text = text
    document.save(saved := io.BytesIO())
    answer = await planner.ask("", {"costs.docx": saved.getvalue()})
    assert await rows_of(planner, answer.files[0]) == [["item", "cost"], ["Tea", "5"]]


async def test_a_screenshot_is_transcribed_checked_and_offered_back_with_no_live_formula(sighted, model):
    model.script(TRANSCRIPT)
    answer = await sighted.ask("", {"shot.jpg": picture("JPEG")})
    [request] = model.requests
    assert request["model"] == "eyes"
    assert base64.b64decode(request["messages"][0]["content"][1]["image_url"]["url"].split(",")[1]).startswith(PNG)
    assert "from a picture with a vision model" in notices_of(answer)[0]
    assert 'add up to the printed total: 218 in "Q3"' in notices_of(answer)[1]
    assert answer.usage.input_tokens == 100
    assert await rows_of(sighted, answer.files[0]) == [["Region", "Q3"], ["North", "120"], ["'=1+1", "98"]]


async def test_a_picture_is_read_again_without_the_model(sighted, model):
    model.script(TRANSCRIPT)
    await sighted.ask("", {"shot.png": picture()})
    await sighted.ask("keep the totals")
    assert (await sighted.channel.tables.all())[-1].rows == 3
    assert len(model.requests) == 1


async def test_the_pages_of_a_scan_make_one_table(sighted, model):
    model.otherwise = "| item | n |\n|---|---|\n| Tea | 5 |\n| Jam | 9 |"
    await sighted.ask("", {"scan.pdf": scan(2)})
    assert [table.rows for table in await sighted.channel.tables.all()] == [4]


@pytest.mark.parametrize(
    ("data", "reply", "cause"),
    [
        (scan(3), TRANSCRIPT, "3 pages, and I read at most 2 (THREADSHEET_MAX_SCANNED_PAGES)"),
        (picture()[:40], TRANSCRIPT, "damaged"),
        (picture(), "A cat on a sofa.", "found no table"),
        (picture(), http_error(404), "THREADSHEET_VISION_MODEL"),
        (picture(), {"content": TRANSCRIPT[:-20], "finish_reason": "length"}, "cut off"),
    ],
    ids=["long", "damaged", "no table", "no model", "cut off"],
)
async def test_a_picture_that_cannot_be_read_is_refused_with_the_cause(sighted, model, data, reply, cause):
    model.otherwise = reply
    assert cause in (await sighted.ask("", {"shot.png": data})).text
    assert await sighted.channel.tables.all() == []


async def test_without_a_vision_model_the_refusal_names_the_setting(chat, model):
    assert "THREADSHEET_VISION_MODEL" in (await chat.ask("Total?", {"shot.png": picture()})).text
    assert model.requests == []


async def test_prose_has_a_refusal_of_its_own(chat, fork_server):
    text = b"Revenue always means completed orders, net of refunds.\nOur financial year starts on the first of April.\n"
    with pytest.raises(ProseFile, match="prose, not a table"):
        await parse_upload(
            "notes.txt",
            Blob.of(text, chat.services.settings.home),
            ReadOptions(5),
            server=fork_server,
            settings=chat.services.settings,
        )


async def test_forgetting_a_pictures_table_leaves_no_copy_of_it(sighted, model, tmp_path):
    model.script(TRANSCRIPT)
    await sighted.ask("", {"shot.png": picture()})
    [table] = await sighted.channel.tables.all()
    await sighted.ask(f"forget: table {table.name}", thread="other")
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"North" in path.read_bytes()] == []


async def test_a_picture_is_not_sent_once_the_token_budget_is_spent(sighted, model):
    question = Question(
        id="q",
        place=sighted.place(),
        author=Author(id="U1", name="U1"),
        text="",
        asked_at=1,
        files=(Attachment(id="f", name="a.png"),),
    )
    answer = await take_turn(
        question, sighted.services, Recorder({"a.png": picture()}), no_model_because="It is spent."
    )
    assert "It is spent." in answer.text
    assert model.requests == []
