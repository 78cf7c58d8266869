"""What the bot does with a notice depends on its record, and never on its words."""

import io
import zipfile

import pytest
from openpyxl import Workbook

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import for_model, for_people
from bot.tables.hiding.records import without_values
from tests.fakes.openai import run
from tests.live import HOUR, Ticks
from tests.rig import SALES, notices_of

MARKED = "Zq-marked"
STAFF = "name,team,salary\nAnna Müller,Ops,100\nBo Smith,Ops,200\nCy Jones,Sales,300\n".encode("cp1252")
PRICES = b"item,price\ntea,$1.50\ncoffee,$2.25\n"


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def quarters(bad=None):
    rows = [
        [f"{number},{'oops' if name == bad and number == 3 else number}" for name in ("q1", "q2")]
        for number in range(40)
    ]
    return "\n".join(["a,q1,b,q2", *map(",".join, rows)]).encode()


async def test_no_kind_keeps_a_value_once_its_column_is_hidden(planner):
    await planner.ask("", {"sales.csv": SALES})
    [table] = await planner.channel.tables.all()
    notices = [Notice(kind, columns=about, values=[MARKED] * 2) for kind in NoticeKind for about in ([], ["region"])]
    assert sum(MARKED in for_people(notice) for notice in notices) > 20
    hidden = without_values(
        table.model_copy(update={"notices": notices}), ["region"], lambda texts: [False] * len(texts)
    )
    assert len(hidden.notices) == len(notices)
    assert MARKED not in hidden.model_dump_json()
    assert not any(MARKED in for_people(notice) + for_model(notice) for notice in hidden.notices)


@pytest.mark.parametrize("by_setting", [False, True])
async def test_a_notice_about_the_encoding_quotes_no_hidden_name(open_chat, model, by_setting):
    chat = await open_chat(openai_base_url=model.url, hide_personal=by_setting)
    said = [await chat.ask("", {"staff.csv": STAFF}, is_unasked=True)]
    if not by_setting:
        said.append(await chat.ask("hide: name"))
    model.script(run("df"), "Done.")
    said += [await chat.ask("Who is there?", thread="other"), await chat.ask("", {"staff.csv": STAFF}, thread="again")]
    assert any(notice.kind == NoticeKind.ENCODING for answer in said for notice in answer.notices)
    everything = [model.prompt(0), model.prompt(1), *(answer.text + "".join(notices_of(answer)) for answer in said)]
    assert "ller" not in "".join(everything).replace("smaller", "")


async def test_a_notice_has_the_same_level_in_a_zip(open_chat):
    alone = await (await open_chat()).ask("", {"jan.csv": PRICES})
    packed = await (await open_chat()).ask("", {"all.zip": zipped({"jan.csv": PRICES, "feb.csv": PRICES + b"a,$3\n"})})
    for answer in alone, packed:
        assert {notice.is_pressing for notice in answer.notices if notice.kind == NoticeKind.CURRENCY} == {False}


async def watch_quarters(open_chat, model, google):
    """Gives the alert's posts after a bad cell in q1, the same again, and then a bad cell in q2."""
    chat = await open_chat(openai_base_url=model.url, link_hosts=google.host, google_url=google.url)
    google.files["q.csv"] = quarters()
    await chat.ask(f"link: {google.url}/files/q.csv")
    model.script(run("df.q1.sum() + df.q2.sum()"), "Done.")
    for text in "Total?", "pin: total", "schedule: total every hour", "alert: total above 50000":
        await chat.ask(text)
    ticks, posts = Ticks(chat), []
    for content in quarters("q1"), quarters("q1") + b"\n1,1,1,1", quarters("q2"):
        google.files["q.csv"] = content
        posts.append([[(one.kind, one.columns) for one in post.warnings[0]] for post in await ticks.posts(HOUR)])
    return posts


async def test_an_alert_warns_of_each_column_once(open_chat, model, google):
    assert await watch_quarters(open_chat, model, google) == [
        [[(NoticeKind.BAD_CELLS, ("q1",))]],
        [],
        [[(NoticeKind.BAD_CELLS, ("q2",))]],
    ]


async def test_nonsense_for_every_sentence_changes_nothing_but_the_words(open_chat, model, google, monkeypatch):
    messy = b"Report for Q1\n\nname,day,price,pay\n" + b"".join(
        b"Ann %c,0%d/02/2026,$%d,%s\n" % (65 + row, row % 9 + 1, row, b"oops" if row == 3 else b"7")
        for row in range(25)
    )

    async def what_happens():
        chat = await open_chat(openai_base_url=model.url)
        model.script(run("df.pay.sum()"), "Done.", run("df.price.sum()"), "Done.")
        answers = [await chat.ask("", {"staff.csv": messy}), await chat.ask("Pay?"), await chat.ask("hide: pay")]
        answers += [await chat.ask("Price?", thread="later"), await chat.ask("", {"staff.csv": messy}, thread="again")]
        shown = [[(one.kind, one.columns, one.values, one.is_pressing) for one in answer.notices] for answer in answers]
        return shown, await watch_quarters(open_chat, model, google)

    usual = await what_happens()
    assert (NoticeKind.BAD_CELLS, ("pay",), ("oops",), True) in usual[0][0]
    assert (NoticeKind.BAD_CELLS, ("pay",), (), True) in usual[0][-1]
    for number, kind in enumerate(NoticeKind):
        for field in "sentence", "advice", "bare":
            monkeypatch.setitem(vars(kind), field, f"Blah {field} {number}.")
    assert for_people(Notice(NoticeKind.ENCODING)).startswith("Blah")
    assert await what_happens() == usual


async def test_a_workbooks_notice_names_the_columns_of_its_cells(planner):
    book = Workbook()
    for row in ("day", "north", "south"), (1, 2, "=INT(2.5)"), (2, 3, 4), (3, "#DIV/0!", 5):
        book.active.append(row)
    book.save(saved := io.BytesIO())
    about = {one.kind: one.columns for one in (await planner.ask("", {"a.xlsx": saved.getvalue()})).notices}
    assert (about[NoticeKind.UNSAVED_FORMULAS], about[NoticeKind.ERROR_CELLS]) == (("south",), ("north",))
