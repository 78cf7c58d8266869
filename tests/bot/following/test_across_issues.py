"""What is known of one of an export's files, or of one sheet, holds for the others."""

import io
from datetime import datetime

import pandas as pd
import pytest

from tests.bot.following.test_changing_files import STAFF, result, save, shows, workbook
from tests.bot.following.test_collections import rows_of
from tests.bot.following.test_untidy_issues import pin, upload
from tests.fakes.openai import run
from tests.rig import notices_of

PAY, DAYS = "id,team,pay\nE5,ops,{}\n", "day,n\n{}/2026,1\n{}/2026,2\n"
SCALED, PLAIN = "Sales (in thousands)\n\nk,n\n{}1,10\n{}2,20\n", "Sales\n\nk,n\n{}1,10000\n{}2,20000\n"


async def pinned(planner, question):
    for text in question, "pin: p":
        await planner.ask(text, thread="pinning")


async def months(chat, name):
    table = (await chat.channel.tables.current()).by_variable[name]
    return set(pd.to_datetime(await chat.channel.tables.read(table, lambda data: data["day"].to_pylist())).month)


@pytest.mark.parametrize("is_hidden_first", [True, False])
@pytest.mark.parametrize(
    "books",
    [
        [{"DE": PAY.format(51234), "UK": PAY.format(1), "US": PAY.format(2)}],
        [{"UK": STAFF, "US": STAFF, "DE": PAY.format(51234)}],
        [{"UK": PAY.format(1), "US": PAY.format(2)}, {"UK": PAY.format(3), "Leavers": "who,pay\nE5,51234\n"}],
    ],
)
async def test_a_new_sheet_hides_a_renamed_column(planner, books, is_hidden_first):
    await workbook(planner, "s w1", UK=STAFF, US=STAFF.replace("E1", "U1"))
    await planner.ask("hide: salary" if is_hidden_first else "tables")
    for week, sheets in enumerate(books, 2):
        await workbook(planner, f"s w{week}", **sheets, Offices="city,desks\nLeeds,7788\n")
    await planner.ask("tables" if is_hidden_first else "hide: salary")
    assert [await shows(planner, value) for value in ("51234", "E5", "7788")] == [False, True, True]


@pytest.mark.parametrize("is_hidden_first", [True, False])
@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("id,salary,salary\nE5,41000,43219\n", "43219"),
        ("id,salary\nE5,CHF 41000\nE6,€43219\n", "CHF"),
        ("id,This year,\n,salary,days\nE5,43219,3\nE6,41000,4\nE7,42000,5\n", "43219"),
        ("id,salary,\n,gross,net\nE5,53000,43219\nE6,51000,41000\nE7,52000,42000\n", "43219"),
    ],
)
async def test_a_name_that_is_made_from_a_hidden_header_is_hidden(planner, text, secret, is_hidden_first):
    await upload(planner, {"staff": STAFF})
    await planner.ask("hide: salary" if is_hidden_first else "tables")
    await upload(planner, {"other": text})
    await planner.ask("collect: other as history")
    await planner.ask("tables" if is_hidden_first else "hide: salary")
    assert (await shows(planner, secret), await shows(planner, "E5")) == (False, True)
    await planner.ask("unhide: salary")
    assert await shows(planner, secret)


async def test_a_stack_hides_what_its_sheets_joined_headers_do(planner):
    await upload(planner, {"staff": STAFF})
    await planner.ask("hide: salary")
    rows = [["id", "This year", None], [None, "salary", "days"], *([f"E{n}", 43219 + n, n] for n in range(4))]
    with pd.ExcelWriter(data := io.BytesIO()) as book:
        for sheet in "UK", "US":
            pd.DataFrame(rows).to_excel(book, sheet_name=sheet, index=False, header=False)
    await planner.ask("", {"other.xlsx": data.getvalue()})
    assert "other_all" in (await planner.channel.tables.current()).by_variable
    assert not await shows(planner, "43219")


async def test_hiding_the_second_of_two_namesakes_leaves_the_first(planner):
    await upload(planner, {"s": "id,n,n\nE5,41000,43219\n"})
    await planner.ask("hide: n_2")
    assert (await shows(planner, "41000"), await shows(planner, "43219")) == (True, False)


async def test_a_short_weekday_that_may_be_another_word_is_asked_about_once(planner):
    *_, card = await upload(planner, {"Kasse Mo 07.12.2026": "k,n\na,1\n", "Kasse Di 08.12.2026": "k,n\nb,2\n"})
    for text in card.offers[0].text, "collect: kasse_di_08_12_2026 as history":
        await planner.ask(text)
    await upload(planner, {"Kasse Mi 09.12.2026": "k,n\nc,4\n"})
    assert (await rows_of(planner)).n.sum() == 7


@pytest.mark.parametrize(("first", "later"), [(SCALED, PLAIN), (PLAIN, SCALED)])
@pytest.mark.parametrize("table", ["s_w1", "history", "clean"])
async def test_a_change_of_scale_stops_the_figure(chat, model, first, later, table):
    await upload(chat, {"s w1": first.format("a", "a")})
    await chat.ask("collect: s_w1 as history by k")
    await save(chat, model, "clean = s_w1[s_w1.n > 0]")
    await pin(chat, model, f"int({table}.n.sum())")
    # The third replaces all rows of the file with which the scale changed.
    await upload(chat, {"s w2": later.format("b", "b"), "s w3": later.format("b", "b") + "b3,1\n"})
    answer = await chat.ask("run: p", thread="running")
    said = " ".join([answer.text, *notices_of(answer)])
    assert answer.status != "answered"
    assert ("different scales" if table == "history" else "thousands") in said


@pytest.mark.parametrize(("factor", "is_told"), [(100, True), (0.01, True), (-1, True), (3, False)])
async def test_amounts_that_all_leap_or_change_sign_get_a_warning(planner, factor, is_told):
    def amounts(factor):
        return "who,amount\n" + "".join(f"p{at},{factor * (at**2 + 7.5):.3f}0\n" for at in range(6))

    *_, card = await upload(planner, {"s w1": amounts(1), "s w2": amounts(factor)})
    assert ("another sign or size" in card.text + str(notices_of(card))) == is_told


async def test_a_name_with_last_years_number_is_placed_by_its_rows(planner):
    at = datetime(2027, 1, 5).timestamp()
    await upload(planner, {"s 2026-12-28": "id,day,n\n1,2026-12-21,1\n2,2026-12-28,20\n"}, at=at)
    await planner.ask("collect: s_2026_12_28 as history by id")
    await upload(planner, {"s 2026-01-04": "id,day,n\n2,2026-12-28,300\n3,2027-01-04,4000\n"}, at=at + 1)
    assert (await rows_of(planner)).n.sum() == 4301


async def test_one_scale_throughout_stops_nothing(planner):
    await upload(planner, {"s w1": SCALED.format("a", "a")})
    await planner.ask("collect: s_w1 as history by k")
    await pinned(planner, "total n in history")
    await upload(planner, {"s w2": "k,n\n", "s w3": SCALED.format("b", "b")})
    assert await result(planner) == "60"


@pytest.mark.parametrize("newest", [DAYS.format("01/12", "02/12"), DAYS.format("12/12", "12/12")])
async def test_what_a_back_filled_issue_proves_holds_for_the_later_ones(planner, newest):
    await upload(planner, {"s w49": newest, "s w48": DAYS.format("29/11", "30/11")})
    await upload(planner, {"s w50": DAYS.format("08/12", "09/12")})
    assert [await months(planner, name) for name in ("s_w49", "s_w50")] == [{12}, {12}]


async def test_a_back_filled_issue_proves_the_decimal_mark_too(planner):
    await upload(planner, {"s w2": "k,n\na,1.250\n"})
    await planner.ask("collect: s_w2 as history")
    await upload(planner, {"s w1": "k,n\nb,1.000.000\n"})
    assert (await rows_of(planner)).n.sum() == 1_001_250


async def test_a_proof_does_not_overrule_what_was_said_of_another_issue(planner):
    await planner.ask("decimal comma", {"s w1.csv": b"k,n\na,1.250\n"})
    await planner.ask("collect: s_w1 as history by k")
    await upload(planner, {"s w2": "k,n\nb,2.5\n"})
    assert list((await rows_of(planner)).n) == [1250, 2.5]


async def test_a_file_proves_the_order_for_another_in_its_message(chat, model):
    files = {"s w2.csv": DAYS.format("01/12", "02/12").encode(), "s w1.csv": DAYS.format("29/11", "30/11").encode()}
    model.script(run("print(s_w2.day.max())"), "Done.")
    assert "2026-12-02" in (await chat.ask("What is the last day?", files)).steps[0].output


async def test_what_is_said_of_an_earlier_issue_holds_for_the_later_ones(planner):
    await upload(planner, {"s w1": DAYS.format("01/02", "02/02"), "s w2": "day,n,x\n08/02/2026,1,a\n09/02/2026,2,b\n"})
    await planner.ask("collect: s_w1 as history by day")
    for order, expected in ("day", {2}), ("month", {1, 2, 8, 9}), ("day", {2}):
        await planner.ask(f"dates are {order} first", thread="s w1")
        assert await months(planner, "history") == expected
    await upload(planner, {"s w3": "day,n,x\n10/02/2026,1,a\n11/02/2026,2,b\n"})
    assert await months(planner, "history") == {2}


async def test_only_the_button_takes_a_column_for_one_that_has_gone(planner):
    await upload(planner, {"s w1": "id,shop,revenue\n1,a,100\n", "leeds": "id,shop,refunds\n3,c,3\n"})
    await planner.ask("collect: s_w1 as history by id")
    [offer] = (await planner.ask("add: leeds to history")).offers
    assert ((await rows_of(planner)).revenue.sum(), offer.label) == (100, "refunds is revenue")
    await upload(planner, {"leeds (1)": "id,shop,refunds\n4,c,4\n"})
    await planner.ask(offer.text)
    assert (await rows_of(planner)).revenue.sum() == 107


@pytest.mark.parametrize("commands", [["hide: id"], ["hide: n"], ["hide: id", "unhide: id", "hide: n"]])
async def test_the_first_issue_after_a_change_of_hiding_gets_its_line(planner, commands):
    def days(*numbers):
        return "id,day,n\n" + "".join(f"P{day},2026-12-{day:02},{day}\n" for day in numbers)

    await upload(planner, {"s w1": days(1, 2, 3, 4, 5)})
    for text in "collect: s_w1 as history by id", *commands:
        await planner.ask(text)
    [card] = await upload(planner, {"s w2": days(10, 11, 12, 13)})
    said = " ".join([card.text.replace("\\", ""), *notices_of(card)])
    assert "4 rows added, 0 changed and 0 repeated. It has 9 rows. No row has a date from 2026-12-06 to" in said
