"""An export's files change their names, sheets and columns, or expire, and nothing that follows them is wrong."""

import io
import re
import time

import pandas as pd
import pytest

from bot.jobs import retention
from bot.notices.kinds import NoticeKind
from tests.bot.following.test_collections import DAY, rows_of
from tests.bot.following.test_untidy_issues import pin, upload, watch
from tests.fakes.openai import call, run
from tests.rig import notices_of

STAFF = "id,team,salary\nE1,ops,81234\nE2,dev,67891\n"
SALES, RENAMED = "id,day,n\nA,2026-12-01,1\n", "Order,Date,n\n{},2026-12-09,{}\n"


async def workbook(chat, name, **sheets):
    with pd.ExcelWriter(data := io.BytesIO()) as book:
        for sheet, text in sheets.items():
            pd.read_csv(io.StringIO(text)).to_excel(book, sheet_name=sheet, index=False)
    return await chat.ask("", {f"{name}.xlsx": data.getvalue()}, thread=name)


async def save(chat, model, code):
    model.script(run(code), call("save_table", variable="clean"), "Saved.")
    await chat.ask("Clean it", thread="saving")


async def result(chat, text="run: p"):
    """The figure, or else why there is none."""
    answer = await chat.ask(text, thread=str(time.time()))
    return answer.steps[-1].output if answer.status == "answered" else answer.text.replace("\\", "")


async def shows(chat, value):
    tables = await chat.channel.tables.all()
    data = [await chat.channel.tables.read(one, lambda data: str(data.to_pydict())) for one in tables]
    # An id, a digest or a time may have any digits.
    records = (re.sub(r"[0-9a-f]{16,}|\d{10}\.\d+", "", one.model_dump_json()) for one in tables)
    return value in "".join([*data, *records])


@pytest.mark.parametrize("name", ["salary", "pay"])
async def test_a_known_rename_is_hidden_by_either_name(planner, name):
    await upload(planner, {"s w1": STAFF, "s w2": STAFF.replace("salary", "pay")})
    await planner.ask(f"hide: {name}")
    await upload(planner, {"s w3": "id,team\n", "s w4": "id,team,Pay\nE5,ops,43219\n"})
    assert not await shows(planner, "43219")
    await planner.ask("unhide: salary")
    assert not (await planner.channel.tables.hiding()).hidden


@pytest.mark.parametrize(
    "text",
    [
        STAFF.replace("salary", "pay") + "E5,ops,43219\n",
        "id,team,pay\nE5,ops,43219\n",
        "pay,id,team\n43219,E5,ops\n",
        "id,team,pay\nE5,ops,43219 a year\n",
        "Staff,Dept,Pay\nE5,ops,43219\n",
    ],
)
async def test_a_hidden_column_stays_hidden_under_a_new_name(planner, text):
    await upload(planner, {"s w1": STAFF})
    await planner.ask("hide: salary")
    [card] = await upload(planner, {"s w2": text})
    assert (card.status, "43219" in card.text, await shows(planner, "43219")) == ("answered", False, False)
    assert await shows(planner, "E5")
    assert (await planner.ask("add: s_w2 to s_w1")).status == "answered"
    assert not await shows(planner, "43219")


async def test_the_reading_before_a_confirmed_rename_is_hidden_too(planner):
    *_, card = await upload(planner, {"s w1": STAFF, "s w2": "id,team,pay\nE5,ops,43219\n"})
    for text in card.offers[0].text, "hide: salary":
        await planner.ask(text)
    assert not await shows(planner, "43219")


@pytest.mark.parametrize("between", ["id,day,x\n", "id,day,x\nB,2026-12-02,\n", "id,day\nB,2026-12-02\n"])
@pytest.mark.parametrize(
    ("first", "last", "kind"), [("$5", "€5", NoticeKind.UNIT_CHANGED), ("007", "123", NoticeKind.TEXT_AS_BEFORE)]
)
async def test_what_is_settled_outlasts_an_issue_with_no_values(planner, between, first, last, kind):
    rows = "id,day,x\nA,2026-12-01,{}\n"
    await upload(planner, {"s w1": rows.format(first), "s w2": between, "s w3": rows.format(last)})
    assert kind in [one.kind for one in (await planner.channel.tables.all())[-1].notices]


async def test_the_scale_of_percentages_outlasts_an_empty_week(planner):
    await upload(planner, {"s w1": "id,rate\nA,30%\n", "s w2": "id,rate\n"})
    with pd.ExcelWriter(data := io.BytesIO(), engine="openpyxl") as book:
        pd.DataFrame({"id": ["C"], "rate": [0.35]}).to_excel(book, index=False)
        book.book.active["B2"].number_format = "0%"
    await planner.ask("collect: s_w1 as history by id", {"s w3.xlsx": data.getvalue()})
    assert list((await rows_of(planner)).rate) == [30, 35]


@pytest.mark.parametrize("code", ["b_w1_sales.n.sum() - b_w1_costs.cost.sum()", "b_w1_costs.cost.sum()"])
async def test_a_saved_table_takes_no_sheet_of_an_older_workbook(chat, model, code):
    await workbook(chat, "b w1", Sales=SALES, Costs="item,cost\nrent,20\n")
    await save(chat, model, f"clean = pd.DataFrame({{'n': [{code}]}})")
    await pin(chat, model, "int(clean.n.abs().sum())")
    after = await watch(chat, "above 100")
    await workbook(chat, "b w2", Sales=SALES.replace(",1\n", ",0\n"), Expenses="Kind,Spend\nrent,300\n")
    assert "has nothing in place of" in (await after())[0]
    assert "has nothing in place of" in await result(chat)
    [offer] = (await chat.ask("add: b_w2_expenses to b_w1_costs")).offers[:1]
    await chat.ask(offer.text)
    assert await result(chat) == "300"


@pytest.mark.parametrize(
    "code",
    [
        "clean = df.copy(); clean.columns = ['order', 'amount', 'vat']",
        "clean = df.set_axis(['order', 'amount', 'vat'], axis=1)",
        "clean = pd.DataFrame({'amount': df.iloc[:, 1]})",
        "clean = df.rename(columns={df.columns[1]: 'amount'})",
    ],
)
async def test_code_that_goes_by_place_gets_the_columns_in_its_own_order(chat, model, code):
    await upload(chat, {"o w1": "id,net,tax\nA,110,11\n"})
    await save(chat, model, code)
    await pin(chat, model, "int(clean.amount.sum())")
    for week, text in enumerate(["id,tax,net\nB,12,120\n", "tax,id,net\n13,C,130\n", "id,net,tax\nD,140,14\n"], 2):
        await upload(chat, {f"o w{week}": text})
        assert await result(chat) == str(100 + 10 * week)


@pytest.mark.parametrize("is_saved", [False, True])
async def test_a_column_that_displaces_one_picked_by_place_stops_the_figure(chat, model, is_saved):
    await upload(chat, {"o w1": "id,net,tax\nA,110,11\n"})
    if is_saved:
        await save(chat, model, "clean = pd.DataFrame({'amount': df.iloc[:, 1]})")
    await pin(chat, model, "int(clean.amount.sum())" if is_saved else "int(df.iloc[:, 1].sum())")
    await upload(chat, {"o w2": "id,tax,net\nB,12,120\n"})
    assert await result(chat) == "120"
    await upload(chat, {"o w3": "id,units,net,tax\nB,3,130,13\n"})
    assert "by their place" in await result(chat)
    assert await result(chat, "confirm: p") == ("130" if is_saved else "3")


async def test_a_new_column_does_not_stop_code_that_names_those_of_its_own_result(chat, model):
    await upload(chat, {"o w1": "id,net,tax\nA,110,11\n"})
    await save(chat, model, "clean = df.groupby('id').net.sum().reset_index()\nclean.columns = ['id', 'amount']")
    await pin(chat, model, "int(clean.amount.sum())")
    await upload(chat, {"o w2": "id,units,net,tax\nB,3,130,13\n"})
    assert await result(chat) == "130"


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        ("A,Paid,$12\nB,open,$26\n", NoticeKind.VALUE_RESPELT),
        ("A,settled,$12\nB,open,$26\n", NoticeKind.VALUE_REPLACED),
        ("A,paid,€12\nB,open,€26\n", NoticeKind.UNIT_CHANGED),
        ("", NoticeKind.NO_ROWS),
    ],
)
async def test_a_saved_table_is_not_made_again_after_what_would_stop_a_pin(chat, model, rows, kind):
    await upload(chat, {"o w1": "id,status,n\nA,paid,$11\nB,open,$25\n"})
    await save(chat, model, "clean = df[df.status != 'paid'][['id', 'n']]")
    await upload(chat, {f"o w{week}": f"id,status,n\n{rows}" for week in (2, 3)})
    model.script(run("int(clean.n.sum())"), "Done.")
    assert {kind, NoticeKind.NOT_MADE_AGAIN} <= {one.kind for one in (await chat.ask("Total?", thread="q")).notices}


async def test_a_collected_stack_takes_a_file_with_one_sheet(chat, model):
    row = "id,n\n{0},{0}\n".format
    await workbook(chat, "s w1", North=row(1), South=row(20))
    await chat.ask("collect: s_w1_all as history by id")
    await pin(chat, model, "int(s_w1_north.n.sum())")
    await workbook(chat, "s w2", North=row(300))
    assert await result(chat) == "300"
    [card] = await upload(chat, {"s w3": row(4000)})
    assert "is the next issue" in card.text
    await workbook(chat, "s w4", North="id,n\n", South=row(50000))
    await workbook(chat, "s w5", North=row(600000), South=row(7000000))
    rows = await rows_of(chat)
    assert (rows.n.sum(), list(rows.sheet[2:5])) == (7654321, ["North", "s w3.csv", "South"])
    await chat.ask("forget: table s_w3")
    assert (await rows_of(chat)).n.sum() == 7650321


async def test_sheets_that_no_longer_stack_stop_the_figure(chat, model):
    await workbook(chat, "s w1", North=SALES, South=SALES.replace("A", "B"))
    await chat.ask("collect: s_w1_all as history by id")
    await pin(chat, model, "int(history.n.sum())")
    await workbook(chat, "s w2", North=SALES.replace("A", "C"), South="id,day,n,note\nD,2026-12-02,5,x\n")
    assert "may lack rows of s w2.xlsx" in await result(chat)


async def test_a_collected_sheet_that_gains_another_like_it_is_asked_about(chat, model):
    await workbook(chat, "s w1", North=SALES)
    await chat.ask("collect: s_w1 as history by id")
    await pin(chat, model, "int(history.n.sum())")
    card = await workbook(chat, "s w2", North="id,day,n\nB,2026-12-08,20\n", South="id,day,n\nC,2026-12-08,300\n")
    assert "may lack rows of s w2.xlsx" in await result(chat)
    await chat.ask(card.offers[0].text)
    await workbook(chat, "s w3", North="id,day,n\nD,2026-12-15,4000\n", South="id,day,n\nE,2026-12-15,50000\n")
    assert await result(chat) == "54321"


@pytest.mark.parametrize(("code", "total"), [("history", "4321"), ("s_w1", "4000")])
async def test_files_with_other_headers_stop_the_figure_until_one_yes(chat, model, code, total):
    await upload(chat, {"s w1": SALES})
    await chat.ask("collect: s_w1 as history by id")
    await pin(chat, model, f"int({code}.n.sum())")
    [post] = await (await watch(chat, "above 10"))(**{"s w2": RENAMED.format("B", 20)})
    [card] = await upload(chat, {"s w3": RENAMED.format("C", 300)})
    assert ("may lack rows of s w2" in post, "may lack rows of s w3" in await result(chat)) == (True, True)
    await chat.ask(card.offers[0].text)
    await upload(chat, {"s w4": RENAMED.format("D", 4000)})
    assert await result(chat) == total


async def test_a_week_that_was_skipped_is_told_until_someone_says_that_it_is_another_report(planner):
    async def doubts():
        return [one.kind for one in (await planner.ask("total n in history", thread=str(time.time()))).notices]

    await upload(planner, {"s w1": SALES, "s w2": RENAMED.format("B", 20), "s w3": SALES.replace("A", "C")})
    await planner.ask("collect: s_w1 as history by id")
    assert await doubts() == [NoticeKind.MAY_BE_NEXT]
    await planner.ask("collect: history as history by id")
    assert await doubts() == []


@pytest.mark.parametrize("proof", ["C,13/12/2026,300\n", ""])
async def test_a_links_guessed_dates_are_mended_in_its_collection(open_chat, google, proof):
    chat, rows = await open_chat(link_hosts=google.host), "id,day,n\n"
    for day in range(1, 7):
        google.files["paid.csv"] = f"{rows}A,0{day}/12/2026,1\n".encode()
        await chat.ask("refresh" if day > 1 else f"link: {google.url}/files/paid.csv")
        await chat.ask("collect: paid as history by day")
    google.files["paid.csv"] += proof.encode()
    await chat.ask("refresh" if proof else "dates are day first")
    assert [str(day)[5:10] for day in (await rows_of(chat)).day][:6] == [f"12-0{day}" for day in range(1, 7)]
    google.files["paid.csv"] = f"{rows}A,07/12/2026,20\n".encode()
    await chat.ask("refresh")
    assert (await rows_of(chat)).n.sum() == (326 if proof else 26)


@pytest.fixture
async def expiring(open_chat, model):
    return await open_chat(openai_base_url=model.url, retention_days=30)


async def test_no_back_filled_issue_answers_for_one_that_has_expired(expiring, model):
    await upload(expiring, {"s 2026-12-14": "id,n\nA,300\n"}, at=time.time() - 40 * DAY)
    await pin(expiring, model, "int(df.n.sum())")
    await upload(expiring, {"s 2026-11-30": "id,n\nB,1\n"})
    await expiring.ask("collect: s_2026_11_30 as history by id")
    await retention.expire(expiring.services, time.time())
    assert "has expired" in await result(expiring)
    await upload(expiring, {"s 2026-12-07": "id,n\nC,20\n"})
    assert "has expired" in await result(expiring)
    model.script(run("int(history.n.sum())"), "Done.")
    assert "has a gap" in " ".join(notices_of(await expiring.ask("Total?", thread="q")))
    await expiring.ask("add: s_2026_12_07 as newest")
    assert await result(expiring) == "20"


@pytest.mark.parametrize("source", ["s_w1", "history"])
@pytest.mark.parametrize("is_late", [False, True])
async def test_a_saved_table_outlasts_the_file_that_it_was_made_from(expiring, model, source, is_late):
    await upload(expiring, {"s w1": "id,n\nA,81234\n"}, at=time.time() - 40 * DAY)
    await expiring.ask("collect: s_w1 as history by id")
    await save(expiring, model, f"clean = {source}[{source}.n > 0]")
    await pin(expiring, model, "int(clean.n.sum())")
    if is_late:
        await retention.expire(expiring.services, time.time())
    await upload(expiring, {"s w2": "id,n\nB,20\n"})
    await retention.expire(expiring.services, time.time())
    store = expiring.channel.store
    assert "81234" not in str([await store.items(one) for one in await store.collections(expiring.channel.prefix)])
    answer = await expiring.ask("run: p", thread="run")
    told = " ".join(notices_of(answer))
    assert (answer.steps[-1].output, told.count("now starts with s w2.csv")) == ("20", source == "history")


async def test_a_saved_table_that_has_expired_can_be_forgotten(expiring, model):
    await upload(expiring, {"s w1": "id,n\nA,1\n"}, at=time.time() - 40 * DAY)
    await save(expiring, model, "clean = df[df.n > 0]")
    await retention.expire(expiring.services, time.time())
    assert (await expiring.ask("forget: table clean")).status == "answered"
    await upload(expiring, {"s w2": "id,n\nB,20\n"})
    assert await rows_of(expiring, "clean") is None


async def test_a_rename_is_proved_by_the_last_issue_that_had_rows(planner):
    await upload(planner, {"s w1": STAFF, "s w2": "id,team,salary\n", "s w3": STAFF.replace("salary", "pay")})
    assert (await planner.channel.tables.all())[-1].columns[-1].name == "salary"


async def test_another_months_column_is_no_rename(planner):
    *_, card = await upload(planner, {"s w1": "id,Sep,Oct\nA,1,20\n", "s w2": "id,Nov,Dec\nB,300,4000\n"})
    for text in card.offers[0].text, "collect: s_w1 as history by id":
        await planner.ask(text)
    assert list(await rows_of(planner)) == ["id", "Sep", "Oct", "Nov", "Dec", "file"]


async def test_an_unrelated_file_of_the_same_name_stops_no_pin_and_hides_nothing(chat, model):
    await upload(chat, {"export": "who,n\nAl,5\n"})
    await chat.ask("hide: who")
    await pin(chat, model, "int(df.n.sum())")
    await upload(chat, {"export (1)": "region,total\nNorth,70\n"})
    assert (await result(chat), await shows(chat, "North")) == ("5", True)


async def test_a_saved_table_says_when_a_value_that_it_filters_on_has_gone(chat, model):
    await upload(chat, {"o w1": "status,n\npaid,1\nopen,20\n"})
    await save(chat, model, "clean = df[df.status != 'paid']")
    await pin(chat, model, "int(clean.n.sum())")
    await upload(chat, {"o w2": "status,n\nopen,300\n"})
    answer = await chat.ask("run: p", thread="run")
    assert (answer.steps[-1].output, "no longer has in status" in " ".join(notices_of(answer))) == ("300", True)


async def test_a_workbook_is_added_with_all_its_sheets(planner):
    await workbook(planner, "pay w1", Sales="id,n\nA,10\n", Refunds="id,n,why\nA,1,late\n")
    await workbook(planner, "Book", Refunds="id,n,why\nB,2,lost\n", Sales="id,n\nB,20\n")
    await planner.ask("add: Book.xlsx to pay w1.xlsx")
    exports = (await planner.channel.tables.current()).by_export.values()
    assert sorted([one.sheet for one in issues] for issues in exports) == [["Refunds"] * 2, ["Sales"] * 2]


async def test_files_that_came_before_the_yes_follow_too(planner):
    await upload(planner, {f"report_{number}": f"id,n\n{number},1\n" for number in (4411, 4502, 4630)})
    await planner.ask("add: report_4502 to report_4411")
    [issues] = (await planner.channel.tables.current()).by_export.values()
    assert [one.name for one in issues] == ["report_4411", "report_4502", "report_4630"]


async def test_a_change_is_not_against_a_run_on_another_file(planner):
    await planner.ask("total n", {"s w1.csv": b"id,n\nA,100\n"})
    await planner.ask("pin: p")
    for name in "hope", "fear":
        await planner.ask("run: p", {f"{name}.csv": b"id,n\nA,500\n"}, thread=name)
    await upload(planner, {"s w2": "id,n\nA,107\n"})
    assert "+7 (+7.0%)" in (await planner.ask("run: p", thread="next")).text.replace("\\", "")


@pytest.mark.parametrize(
    ("names", "told"), [(("Oct", "Nov", "Dec"), "321"), (("North", "South", "West"), 'rows of "West"')]
)
async def test_a_new_sheet_with_another_column_is_not_left_out_in_silence(chat, model, names, told):
    sheets = dict(zip(names, ("who,kind,n\na,x,1\n", "who,kind,n\nb,x,20\n"), strict=False))
    await workbook(chat, "s w1", **sheets)
    await pin(chat, model, "int(s_w1_all.n.sum())")
    for name in "s w2", "s w3":
        await workbook(chat, name, **sheets, **{names[2]: "who,kind,n,note\nc,x,300,late\n"})
        assert told in await result(chat)


@pytest.mark.parametrize("name", ["pack Dec", "Book"])
async def test_like_sheets_that_are_named_for_their_month_each_go_on_from_their_own(chat, model, name):
    await workbook(chat, "pack Nov", **{"Refunds Nov": "who,n\na,1\n", "Sales Nov": "who,n\nb,20\n"})
    await pin(chat, model, "int(pack_nov_sales_nov.n.sum() - pack_nov_refunds_nov.n.sum())")
    await workbook(chat, name, **{"Sales Dec": "who,n\nc,4000\n", "Refunds Dec": "who,n\nd,300\n"})
    await chat.ask("add: Book.xlsx to pack Nov.xlsx" if name == "Book" else "tables")
    assert await result(chat) == "3700"
