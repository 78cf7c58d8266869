import io
import json

import pdfplumber
import pytest

from bot.channel.feedback import record_feedback
from bot.channel.thread import all_turns
from bot.pins.schedules import post_due
from bot.text import markdown
from bot.turn import take_turn
from tests.fakes.openai import run
from tests.rig import SALES, Recorder, notices_of

FILES = {"sales.csv": SALES}
TABLE = "| region | revenue |\n|---|--:|\n| North | 40 |\n| **Total** | **65** |"
BY_REGION = "totals = df.groupby('region').revenue.sum(); totals.plot.bar(); print(totals.sum()); totals"


async def pages_of(chat, answer):
    [file] = answer.files
    assert file.name.endswith(".pdf")
    return pdfplumber.open(io.BytesIO(await chat.read(file))).pages


async def text_of(chat, answer):
    return " ".join(" ".join(page.extract_text() for page in await pages_of(chat, answer)).split())


def outline(title, summary, *headings):
    sections = [{"answer": number, "heading": heading} for number, heading in headings]
    return json.dumps({"title": title, "summary": summary, "sections": sections})


@pytest.fixture
async def pinned(chat, model):
    model.script(run(BY_REGION), "North leads.", run("df.revenue.max()"), "It is 30.")
    for question, files, name in ("By region?", FILES, "regions"), ("Largest?", None, "top, and only"):
        await chat.ask(question, files)
        await chat.ask(f"pin: {name}")
    model.requests.clear()
    return chat


async def test_a_threads_answers_become_a_pdf_with_their_tables_charts_and_sources(chat, model):
    model.script(run(BY_REGION), f"North has **40**.\n\n{TABLE}", "It will be 977.", "It will be 977.")
    await chat.ask("Revenue by region?", FILES)
    await chat.ask("tables")
    await chat.ask("And next year?")
    model.script("I have no outline.")
    answer = await chat.ask("report")
    assert notices_of(answer)[0] == "The model could not write its title and summary, so it has plain headings."
    text = await text_of(chat, answer)
    assert "North has 40 Region Revenue North 40 Total 65" in text
    assert "Source: sales.csv, uploaded" in text
    assert "977 (unverified)" in text
    assert "with 2 answers" in answer.text
    assert len((await pages_of(chat, answer))[0].images) == 1


async def test_peoples_text_stays_text(chat, model):
    hostile = '#read("/etc/hostname") $x^y$ @label <b>bold</b> = Heading // remark'
    model.script(f"{hostile}\n\n[here](https://example.com/a) ![x](https://example.com/x.png)")
    await chat.ask(hostile)
    model.script(outline(hostile, hostile, (1, hostile)))
    answer = await chat.ask("report")
    assert (await text_of(chat, answer)).count(hostile) == 5
    assert (await pages_of(chat, answer))[0].hyperlinks == []


async def test_the_model_writes_the_headings_and_leaves_out_what_was_corrected(chat, model):
    model.script(run("df.revenue.max()"), "Revenue is 30.", run("df.revenue.sum()"), "Revenue is 65 in all.")
    model.script(run("df.revenue.min()"), "The smallest is 10. Say `pin: least` to keep that.", "A disliked reply.")
    for question, files in ("Revenue?", FILES), ("No, the sum", None), ("Least?", None), ("Why?", None):
        await chat.ask(question, files)
    [*_, last] = sorted(
        await all_turns(channel := chat.services.channel(chat.place().channel_key)), key=lambda one: one.number
    )
    await record_feedback(channel, chat.place(), last.question.id, "U2", is_good=False)
    model.script(outline("Sales in brief", "We sold 65.", (2, "Sales came to 65"), (3, "No sale was under 977")))
    text = await text_of(chat, await chat.ask("report"))
    assert "disliked" not in json.dumps(model.requests[-1], default=str)
    assert text.startswith("Sales in brief")
    assert "We sold 65. Sales came to 65 Revenue is 65 in all." in text
    assert "The smallest is 10 Source" in text
    assert not any(word in text for word in ("977", "is 30", "pin:"))


async def test_a_table_is_whole_and_its_figures_keep_apart(chat, model):
    code = "pd.DataFrame(np.arange(540).reshape(45, 12) + 1234567.25, columns=[f'month_{n}' for n in 'abcdefghijkl'])"
    rows = [[f"shop {chr(65 + n)}", *(f"{1234567.25 + n * 12 + m:,.2f}" for m in range(12))] for n in range(45)]
    table = markdown.table(["shop", *(f"month_{n}" for n in "abcdefghijkl")], rows)
    model.script(run(code), table, table, "no outline")
    await chat.ask("By month?", FILES)
    model.script("no outline")
    answer = await chat.ask("report")
    words = {word["text"] for page in await pages_of(chat, answer) for word in page.extract_words()}
    assert words >= {figure for row in rows for figure in row[1:]}
    assert "Month a" in (text := await text_of(chat, answer))
    assert "table-1.csv" not in text


async def test_a_thread_with_no_answer_has_no_report(chat):
    assert (await chat.ask("report")).status == "refused"


async def test_a_report_of_pins_runs_them_afresh_with_no_model(pinned, model):
    await pinned.ask("", {"sales.csv": SALES + b"South,Tea,75\n"}, thread="upload")
    answer = await pinned.ask("report: Regions, top, and only, costs", thread="new")
    text = await text_of(pinned, answer)
    assert "South 100 +75 (+300.0%)" in text
    assert "Top, and only: 75, up 45 (+150.0%) since the last run" in text
    assert notices_of(answer)[0] == "There is no pin “costs” here, so the report is without it."
    assert answer.charts == ()
    assert model.requests == []
    again = await pinned.ask("report: regions", thread="new")
    assert "The data has not changed since the last run" in await text_of(pinned, again)


async def test_a_pin_that_fails_is_named_and_the_others_are_reported(pinned):
    answer = await pinned.ask("report: regions, top, and only", {"sales.csv": b"shop,revenue\nA,5\n"})
    assert "region is missing" in await text_of(pinned, answer)
    assert "regions could not be run. Its section says why." in notices_of(answer)


async def test_a_section_has_its_tables_warnings_and_keeps_a_reason_that_comes_with_advice(planner):
    await planner.ask("collect: df as history", {"paid w1.csv": b"id,amount\nP1,1\nP2,2\nP3,4\nTotal,7\n"})
    for text in "total amount in history", "pin: total":
        await planner.ask(text)
    assert "as a total" in await text_of(planner, await planner.ask("report: total"))
    await planner.ask("", {"paid w2.csv": b"id,amount\nP2,2\nP3,4\nP4,9\n"})
    text = await text_of(planner, await planner.ask("report: total"))
    assert ("history lacks paid w2.csv" in text, "collect:" in text) == (True, False)


async def test_where_no_pin_matches_it_is_a_question(pinned, model):
    model.script("Here you are.")
    assert (await pinned.ask("report: revenue by product")).text == "Here you are."
    assert "report: revenue by product" in model.prompt()


async def test_a_report_can_be_scheduled_and_never_becomes_a_question(pinned, model):
    promise = await pinned.ask("schedule: report: regions,top, and only every Monday 09:00")
    assert "**report: regions, top, and only** in this channel every Monday" in promise.text
    assert "is scheduled every Monday" in (await pinned.ask("pins")).text
    answers = []

    async def ask(question):
        answers.append(await take_turn(question, pinned.services, Recorder({})))

    await post_due(pinned.services, ask, now=4e9)
    assert "North 40" in await text_of(pinned, answers[0])
    for name in "regions", "top, and only":
        await pinned.ask(f"forget: pin {name}")
    await post_due(pinned.services, ask, now=4.1e9)
    assert "no longer has the pins" in answers[1].text
    assert model.requests == []
    assert "I removed" in (await pinned.ask("forget: schedule report")).text


async def test_a_scheduled_report_does_not_count_as_its_pins_own_post(pinned):
    async def ask(question):
        answers.append(await take_turn(question, pinned.services, Recorder({})))

    answers = []
    await pinned.ask("schedule: report: regions every Monday 09:00")
    await post_due(pinned.services, ask, now=4e9)
    await pinned.ask("forget: schedule report")
    await pinned.ask("schedule: regions every Monday 09:00")
    await post_due(pinned.services, ask, now=4.1e9)
    assert "North" in answers[1].text


SHOPS = ("shop,units\n" + "".join(f"shop {number:03},{1000 + number}\n" for number in range(150))).encode()


@pytest.mark.parametrize("way", ["planner", "fresh pin", "pin in the thread"])
async def test_a_long_result_keeps_its_ends_in_chat_and_is_whole_in_a_report(planner, way):
    shown = await planner.ask("units by shop", {"shops.csv": SHOPS})
    if way != "planner":
        await planner.ask("pin: shops")
        shown = await planner.ask("run: shops", thread="run")
    assert all(row in shown.text for row in ("| shop 000 | 1,000 |", "| shop 149 | 1,149 |", "| … | … |"))
    asked = "report: shops" if way == "fresh pin" else "report"
    text = await text_of(planner, await planner.ask(asked, thread="t" if way == "planner" else "run"))
    assert all(f"shop {number:03} {1000 + number:,}" in text for number in range(150))
    assert not any(words in text for words in ("…", "These are", "I read this", "language model"))


@pytest.mark.parametrize("asked", ["report", "report: shops"])
async def test_a_table_past_the_limit_keeps_its_last_rows_and_says_so(open_chat, asked):
    chat = await open_chat(max_report_cells=40)
    await chat.ask("units by shop", {"shops.csv": SHOPS})
    await chat.ask("pin: shops")
    text = await text_of(chat, await chat.ask(asked))
    assert "only the first 20 and the last few of its 150 rows" in text
    assert all(row in text for row in ("shop 000 1,000", "shop 149 1,149"))


async def test_a_planners_finding_says_which_rows_it_covers(planner):
    await planner.ask("total revenue in North", FILES)
    text = await text_of(planner, await planner.ask("report"))
    assert "The total revenue is 40 where region is North Source" in text


async def test_a_planners_table_has_every_column_and_no_word_of_its_file(planner):
    header = ",".join(["note", *(f"m{chr(97 + at // 26)}{chr(97 + at % 26)}x" for at in range(35))])
    rows = "".join(f"\n=n{row}," + ",".join(str(row * 40 + at) for at in range(35)) for row in range(1, 33))
    await planner.ask("show rows where maax is above 0", {"wide.csv": (header + rows).encode()})
    text = await text_of(planner, await planner.ask("report"))
    assert all(words in text for words in ("Mbix", "=n20", "834"))
    assert "result.csv" not in text


async def test_commentary_is_not_sent_all_of_a_long_table(chat, model):
    model.script(run("pd.DataFrame({'k': [f'k{n}' for n in range(1500)], 'v': df.revenue.sum()})"), "Here it is.")
    await chat.ask("All of them?", FILES)
    await chat.ask("pin: all")
    model.script("It is flat.")
    model.requests.clear()
    assert "It is flat." in (await chat.ask("report: all with commentary", thread="new")).text
    assert ("k1499" in model.prompt(), "k750" in model.prompt()) == (True, False)
