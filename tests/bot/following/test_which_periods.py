"""Which periods a pin or a collection holds, where names and sheets leave that open."""

import io

import pandas as pd
import pytest

from bot.notices.kinds import NoticeKind
from tests.fakes.openai import call, run
from tests.rig import notices_of


def sales(amount):
    return f"region,amount\nNorth,{amount}\nSouth,0\n".encode()


def book(*sheets):
    with pd.ExcelWriter(data := io.BytesIO()) as writer:
        for at, sheet in enumerate(sheets, 1):
            frame = pd.DataFrame({"id": [f"{sheet}a", f"{sheet}b"], "amount": [10**at, 1]})
            frame.to_excel(writer, sheet_name=sheet, index=False)
    return data.getvalue()


async def amounts_of(chat):
    await chat.ask("tables", thread="listing")
    table = (await chat.channel.tables.current()).by_variable["history"]
    return [one for one in await chat.channel.tables.read(table, lambda data: data["amount"].to_pylist()) if one > 1]


async def test_a_link_that_returns_to_an_earlier_state_gives_another_snapshot(open_chat, google):
    chat = await open_chat(link_hosts=google.host)
    google.files["stock.csv"] = sales(30)
    for text in f"link: {google.url}/files/stock.csv", "collect: stock as history by file", "total amount in history":
        await chat.ask(text)
    await chat.ask("pin: p")
    for amount in 60, 30, 30:
        google.files["stock.csv"] = sales(amount)
        await chat.ask("run: p")
    assert await amounts_of(chat) == [30, 60, 30]


async def test_a_workbook_of_months_is_collected_whole(planner):
    await planner.ask("collect: book.xlsx as history by id", {"book.xlsx": book("Oct", "Nov")})
    await planner.ask("", {"book.xlsx": book("Oct", "Nov", "Dec")})
    assert sorted(await amounts_of(planner)) == [10, 100, 1000]


async def test_a_collection_of_one_sheet_says_which(planner):
    answer = await planner.ask("collect: book.xlsx as history by id", {"book.xlsx": book("Actual", "Plan")})
    assert ("only the sheet Actual" in answer.text, await amounts_of(planner)) == (True, [10])


@pytest.mark.parametrize(
    "names", [("Oct-26", "Nov-26", "Nov-25"), ("Oct-26", "Nov-26", "Dec-25"), ("Nov 25", "Nov 27", "Nov 26")]
)
async def test_a_back_fill_with_two_digits_after_its_month_is_not_the_newest(planner, names):
    await planner.ask("total amount", {f"Sales {names[0]}.csv": sales(30)})
    await planner.ask("pin: p")
    for name, amount in zip(names[1:], (60, 150), strict=True):
        await planner.ask("", {f"Sales {name}.csv": sales(amount)}, thread=name)
    assert "**60**" in (await planner.ask("run: p", thread="run")).text


@pytest.mark.parametrize(("budget", "is_held"), [("2026_11", True), ("2026_10", False)])
async def test_files_pinned_in_one_period_stay_in_step(chat, model, budget, is_held):
    async def after(name, amount):
        await chat.ask("", {f"{name}.csv": sales(amount)}, thread=name)
        return await chat.ask("run: p", thread=f"run {name}")

    model.script(run(f"actuals_2026_11.amount.sum() - budget_{budget}.amount.sum()"), "Done.")
    await chat.ask("How far over?", {"actuals_2026_11.csv": sales(30), f"budget_{budget}.csv": sales(20)})
    await chat.ask("pin: p")
    assert ("earlier period than" in (await after("actuals_2026_12", 150)).text) == is_held
    assert "**50**" in (await after("budget_2026_12", 100)).text
    assert ((await after("actuals_2027_01", 170)).status == "failed") == is_held
    assert "**70**" in (await chat.ask("confirm: p", thread="accept")).text
    assert "**70**" in (await chat.ask("run: p", thread="again")).text


async def test_the_files_behind_a_saved_table_stay_in_step(chat, model):
    code = "over = actuals_2026_11.assign(amount=actuals_2026_11.amount - budget_2026_11.amount)"
    model.script(run(code), call("save_table", variable="over"), "Saved.", run("int(over.amount.sum())"), "Done.")
    await chat.ask("Keep it", {"actuals_2026_11.csv": sales(30), "budget_2026_11.csv": sales(20)}, thread="saving")
    for text in "How far over?", "pin: p":
        await chat.ask(text)
    await chat.ask("", {"actuals_2026_12.csv": sales(150)}, thread="actuals")
    assert "earlier period than" in (await chat.ask("run: p", thread="early")).text
    await chat.ask("", {"budget_2026_12.csv": sales(100)}, thread="budget")
    assert "**50**" in (await chat.ask("run: p", thread="late")).text


async def test_a_run_on_one_file_of_a_collection_says_that_it_read_them_all(planner):
    await planner.ask("collect: s_w2 as history by file", {"s w1.csv": sales(30), "s w2.csv": sales(60)})
    for text in "total amount in history", "pin: p":
        await planner.ask(text)
    answer = await planner.ask("run: p on s_w1", thread="run")
    assert ("**90**" in answer.text, "not of s w1.csv alone" in " ".join(notices_of(answer))) == (True, True)


async def test_a_run_on_one_of_two_issues_that_were_posted_together_takes_that_one(planner):
    await planner.ask("", {"s 2026-10.csv": sales(30), "s 2026-11.csv": sales(60)})
    for text in "total amount in s_2026_11", "pin: p":
        await planner.ask(text)
    assert "**30**" in (await planner.ask("run: p on s_2026_10", thread="run")).text


async def test_a_colleague_cannot_point_a_collection_at_another_export(planner):
    await planner.ask("collect: s as history", {"s.csv": sales(30)})
    answer = await planner.ask("collect: lunch as history", {"lunch.csv": sales(60)}, author="U2")
    assert (answer.status, await amounts_of(planner)) == ("refused", [30])


@pytest.mark.parametrize("table", ["history", "book"])
async def test_a_workbook_that_gains_next_months_sheet_holds_its_pin_and_can_be_removed(planner, table):
    await planner.ask("collect: book.xlsx as history by id", {"book.xlsx": book("Oct")})
    for text in f"total amount in {table}", "pin: p":
        await planner.ask(text)
    await planner.ask("", {"book.xlsx": book("Oct", "Nov")}, thread="upload")
    assert "may lack rows" in (await planner.ask("run: p", thread="run")).text
    await planner.ask("confirm: p", thread="run")
    assert NoticeKind.MAY_BE_NEXT in [one.kind for one in (await planner.ask("run: p", thread="again")).notices]
    assert "have left `history`" in (await planner.ask("forget: table book_oct", thread="removal")).text
