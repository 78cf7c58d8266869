"""Code that was right for one issue must not lose, double or change the next one's rows in silence."""

import re

import pytest

from tests.bot.following.test_changing_files import result, save
from tests.bot.following.test_collections import rows_of
from tests.bot.following.test_untidy_issues import pin, upload
from tests.fakes.openai import call, run
from tests.rig import notices_of

FIRST = "id,region,n\n1,North,1\n2,South,20\n3,North,300\n"
NEXT = "id,region,n\n4,North,4000\n5,East,50000\n6,South,600000\n7,South,7000000\n"
REGIONS = "id,region,boss\n1,North,Jo\n2,South,Al\n3,West,Bo\n"
JOINS = [
    "s.merge(regions, on='region')",
    "sql('select * from s join regions r on s.region = r.region')",
    "s.assign(boss=s.region.map(regions.set_index('region').boss)).dropna()",
]


@pytest.mark.parametrize(("join", "is_saved"), [*((join, False) for join in JOINS), (JOINS[0], True)])
async def test_a_lookup_that_misses_or_doubles_holds_the_pin_until_it_is_mended(chat, model, join, is_saved):
    await upload(chat, {"regions": REGIONS, "s": FIRST})
    if is_saved:
        await save(chat, model, f"clean = {join}")
    await pin(chat, model, f"int({'clean' if is_saved else join}.n.sum())")
    await upload(chat, {"s": NEXT})
    assert "are not in regions.csv" in await result(chat)
    await upload(chat, {"regions": REGIONS + "4,East,Cy\n5,East,Di\n"})
    assert "may be doubled" in await result(chat)
    await upload(chat, {"regions": REGIONS + "4,East,Cy\n"})
    assert await result(chat) == "7654000"


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("clean = df.iloc[:3]", "picks rows by their place"),
        ("clean = df.copy().reset_index(drop=True).iloc[:3]", "rows are lost or doubled"),
        ("clean = df.assign(code=df.region.map({'North': 'N', 'South': 'S'}))", "left them blank"),
        ("clean = df[df.n < 7000000]", "654000"),
        ("clean = df.assign(twice=2 * df.n)", "7654000"),
    ],
)
async def test_a_saved_table_that_loses_what_it_used_to_keep_gives_no_figure(chat, model, code, told):
    await upload(chat, {"s w1": FIRST})
    await save(chat, model, code)
    await pin(chat, model, "int(clean.n.sum())")
    await upload(chat, {"s w2": NEXT})
    said = await result(chat)
    assert said == told if told.isdigit() else told in said
    assert (await chat.ask("confirm: p", thread="accepting")).status == "answered"


async def test_a_saved_table_waits_until_both_of_its_sources_are_of_one_period(chat, model):
    async def variance():
        model.script(run("int(clean.n.sum())"), "Done.")
        answer = await chat.ask("Total variance in clean?", thread=str(len(model.requests)))
        return answer.steps[0].output, "earlier period" in str(notices_of(answer))

    await upload(chat, {"spent Nov 2026": "dept,spent\nOps,100\n", "plan Nov 2026": "dept,plan\nOps,110\n"})
    await save(chat, model, "clean = spent_nov_2026.merge(plan_nov_2026).eval('n = spent - plan')")
    await upload(chat, {"spent Dec 2026": "dept,spent\nOps,300\n"})
    assert await variance() == ("-10", True)
    await upload(chat, {"plan Dec 2026": "dept,plan\nOps,320\n"})
    assert await variance() == ("-20", False)


@pytest.mark.parametrize("is_saved", [False, True])
async def test_a_history_with_the_newest_week_stacked_on_it_gives_no_figure_without_the_last(chat, model, is_saved):
    weeks = {f"s w{week}": f"day,n\n2026-12-{7 * week:02},{10**week}\n" for week in (1, 2)}
    await upload(chat, {"ledger": "day,n\n2026-06-01,1\n2026-11-30,2\n", "s w1": weeks["s w1"]})
    if is_saved:
        await save(chat, model, "clean = pd.concat([ledger, s_w1])")
    await pin(chat, model, f"int({'clean' if is_saved else 'pd.concat([ledger, s_w1])'}.n.sum())")
    await upload(chat, {"s w2": weeks["s w2"]})
    assert "rows of s w1.csv would be left out" in await result(chat)
    for text in "collect: s_w2 as history", "add: ledger to history":
        await chat.ask(text)
    assert (await rows_of(chat)).n.sum() == 113


async def test_a_table_that_is_named_for_its_sources_month_is_not_saved_to_follow_unasked(chat, model):
    model.script(run("nov_paid = df[df.n > 0]"), call("save_table", variable="nov_paid"), "Done.")
    saved = (await chat.ask("Keep the paid ones", {"s Nov.csv": FIRST.encode()})).steps[-1]
    assert (saved.ok, "the month in the name nov_paid" in saved.output) == (False, True)


async def test_a_pin_on_rows_by_their_place_is_held_when_the_file_has_another_line(chat, model):
    await upload(chat, {"s": "line,n\nGoods,1\nFees,20\nRent,-300\n"})
    await pin(chat, model, "int(df.n.iloc[:2].sum())")
    await upload(chat, {"s": "line,n\nGoods,2\nFees,30\nRent,-300\n"})
    assert await result(chat) == "32"
    await upload(chat, {"s": "line,n\nGoods,2\nGrants,4000\nFees,30\nRent,-300\n"})
    assert "picks rows by their place" in await result(chat)


@pytest.mark.parametrize(("code", "told"), [("df.Oct.sum() + df.Nov.sum()", "has a new one"), ("df.Oct.sum()", "4")])
async def test_a_sum_of_every_months_column_is_held_when_another_month_comes(chat, model, code, told):
    await upload(chat, {"s": "dept,Oct,Nov\nA,1,20\nB,3,40\n"})
    await pin(chat, model, f"int({code})")
    await upload(chat, {"s": "dept,Oct,Nov,Dec\nA,1,20,500\nB,3,40,600\n"})
    said = await result(chat)
    assert said == told if told.isdigit() else told in said


@pytest.mark.parametrize(
    "code", ["clean = df.copy(); clean.loc[2, 'n'] = 3", "clean = df.drop(index=2)", "clean = df.drop(df.index[[0]])"]
)
async def test_a_row_that_is_mended_by_its_number_is_not_saved_for_every_next_file(chat, model, code):
    model.script(run(code), call("save_table", variable="clean"), "Done.")
    saved = (await chat.ask("Row 2 is a slip", {"s.csv": FIRST.encode()})).steps[-1]
    assert (saved.ok, "would not move on" in saved.output) == (False, True)


async def test_an_upload_is_not_added_to_the_table_that_is_made_from_it(chat, model):
    await upload(chat, {"s w1": FIRST})
    await save(chat, model, "clean = df.copy()")
    await upload(chat, {"s w2": NEXT})
    model.script(run("clean = pd.concat([clean, df])"), call("save_table", variable="clean"), "Done.")
    assert "collect:" in (await chat.ask("Add this week to clean", thread="adding")).steps[-1].output


@pytest.mark.parametrize("name", ["s 2026-11 final", "s Nov 2026", "s Q4 2026"])
async def test_the_file_of_a_whole_period_corrects_those_of_its_weeks(planner, name):
    await upload(planner, {"s 2026-11-08": "id,n\nA,1\nB,90\n"})
    await planner.ask("collect: s 2026-11-08 as history by id")
    await upload(planner, {name: "id,n\nA,1\nB,20\nC,300\n"})
    assert (await rows_of(planner)).n.sum() == 321
    await upload(planner, {"s 2027-01-03": "id,n\nC,4000\n"})
    assert (await rows_of(planner)).n.sum() == 4021


async def test_a_week_in_the_other_order_of_dates_is_read_by_its_own_days(planner):
    await upload(planner, {"s w1": "day,n\n" + "".join(f"{day}/11/2026,1\n" for day in range(24, 31))})
    [card] = await upload(planner, {"s w2": "day,n\n" + "".join(f"12/{day:02}/2026,1\n" for day in range(1, 8))})
    await planner.ask("collect: s_w2 as history")
    assert "unlike the one before" in " ".join(notices_of(card))
    assert str((await rows_of(planner)).day.min())[:10] == "2026-11-24"


async def test_hiding_a_column_of_a_collection_names_no_other(planner):
    await upload(planner, {"s w1": "id,name,n\nA,Ada Quill,1\nB,Bo Reed,2\n"})
    await planner.ask("collect: s_w1 as history by id")
    assert "tokens too" not in (await planner.ask("hide: name")).text


def days(first, last, *rows):
    return "day,ad,n\n" + "".join(
        f"2026-12-{day:02},{row.format(day)}\n" for day in range(first, last + 1) for row in rows
    )


@pytest.mark.parametrize(
    ("first", "second", "is_doubted"),
    [
        (("Brand,1{}", "Other,2{}"), ("Brand UK,1{}", "Other,2{}"), True),
        (("Brand,1{}",), ("Brand UK,1{}",), True),
        (("Brand,1{}", "Other,2{}"), ("New,3{}", "Other,2{}"), False),
        (("Al,8",), ("Bo,8",), False),
    ],
)
async def test_rows_that_come_again_under_another_key_give_no_figure(planner, first, second, is_doubted):
    await upload(planner, {"s w1": days(1, 14, *first)})
    await planner.ask("collect: s_w1 as history by day, ad")
    await upload(planner, {"s w2": days(8, 21, *second)})
    answer = await planner.ask("total n in history", thread="asking")
    assert ("counted twice" in answer.text, answer.status == "answered") == (is_doubted, not is_doubted)


async def test_a_key_that_was_respelt_before_the_last_file_gives_no_figure(planner):
    weeks = days(1, 14, "Brand,1{}"), days(8, 21, "Brand UK,1{}"), days(22, 28, "Brand UK,1{}")
    await upload(planner, {f"s w{week}": rows for week, rows in enumerate(weeks, 1)})
    await planner.ask("collect: s_w1 as history by day, ad")
    assert "counted twice" in (await planner.ask("total n in history", thread="asking")).text


async def test_a_saved_table_loses_only_the_rows_of_an_upload_that_is_removed(chat, model):
    await upload(chat, {"s w1": FIRST, "s w2": NEXT})
    await chat.ask("collect: s_w1 as history by id")
    await save(chat, model, "clean = history[history.region != 'East']")
    await pin(chat, model, "int(clean.n.sum())")
    assert "have left `history`, `clean`" in (await chat.ask("forget: table s_w2")).text
    assert await result(chat) == "321"
    await chat.ask("forget: table s_w1")
    await upload(chat, {"s w3": NEXT})
    assert "no issue of" in await result(chat)


async def test_two_uploads_of_the_same_days_stay_in_step_whatever_their_names(chat, model):
    await upload(chat, {"sales": days(1, 7, "a,10"), "spend": days(1, 6, "a,1")})
    await pin(chat, model, "int(sales.n.sum() - spend.n.sum())")
    await upload(chat, {"sales": days(8, 14, "a,20")})
    assert "earlier period than" in await result(chat)
    await upload(chat, {"spend": days(8, 12, "a,2")})
    assert await result(chat) == "130"


async def test_a_file_that_comes_again_does_not_undo_its_correction(planner):
    await upload(planner, {"s 2026-12-07": FIRST, "s 2026-12-07 corrected": FIRST.replace("300", "4000")})
    await planner.ask("collect: s_2026_12_07 as history by id")
    await upload(planner, {"s 2026-12-07": FIRST})
    assert (await rows_of(planner)).n.sum() == 4021
    await planner.ask("add: s_2026_12_07 as newest", thread="newest")
    assert (await rows_of(planner)).n.sum() == 321


async def test_a_saved_list_of_exceptions_may_be_empty(chat, model):
    await upload(chat, {"s w1": NEXT})
    await save(chat, model, "clean = df[df.n > 1000]")
    await pin(chat, model, "len(clean)")
    await upload(chat, {"s w2": FIRST})
    assert await result(chat) == "0"


async def test_a_sheet_with_a_column_for_each_day_is_one_export(chat, model):
    await upload(chat, {"s w49": "shop,1 Dec,2 Dec,3 Dec\nYork,1,25,300\nHull,7,0,9\n"})
    await save(chat, model, "clean = df.melt(id_vars='shop')")
    await pin(chat, model, "int(clean.value.sum())")
    await upload(chat, {"s w50": "shop,8 Dec,9 Dec,10 Dec\nYork,4,50,600\nHull,3,0,8\n"})
    assert await result(chat) == "665"


@pytest.mark.parametrize("code", ["df.rename(columns=str.lower)", "df.set_axis(['who', 'pay', 'hours'], axis=1)"])
async def test_hiding_leaves_the_other_columns_of_a_table_with_tidied_headers(chat, model, code):
    await upload(chat, {"s": "Id,Pay,Hours\nA,81234,151\nB,72345,162\n"})
    await save(chat, model, f"clean = {code}")
    await chat.ask("hide: Pay")
    assert [one.is_hidden for one in (await chat.channel.tables.current()).by_variable["clean"].columns] == [0, 1, 0]


async def test_a_follow_up_whose_file_has_gone_says_so(planner):
    await planner.ask("total n", {"s w1.csv": FIRST.encode()})
    await upload(planner, {"s w2": NEXT})
    await planner.ask("forget: table s_w1", thread="removing")
    assert "no longer have the data" in " ".join(notices_of(await planner.ask("total n by region")))


@pytest.mark.parametrize("is_back_filled", [False, True])
async def test_a_week_of_days_keeps_its_dates_beside_a_file_in_the_other_order(planner, is_back_filled):
    first = {"s 2026-12-07": "day,n\n" + "".join(f"{day:02}/12/2026,1\n" for day in range(1, 8))}
    second = {"s 2026-12-14": "day,n\n" + "".join(f"12/{day:02}/2026,1\n" for day in range(8, 15))}
    await upload(planner, second | first if is_back_filled else first | second)
    await planner.ask("collect: s_2026_12_07 as history")
    assert {day.month for day in (await rows_of(planner)).day} == {12}


@pytest.mark.parametrize("slip", ["", "A3O"])
async def test_a_linked_row_whose_key_is_mended_counts_once(open_chat, google, slip):
    chat, rows = await open_chat(link_hosts=google.host), "id,day,n\nA1,2026-12-01,1\nA2,2026-12-02,20\n"
    for key in slip, "A30":
        google.files["s.csv"] = f"{rows}{key},2026-12-03,300\n".encode()
        await chat.ask(f"link: {google.url}/files/s.csv", thread=key)
        await chat.ask("collect: s as history by id" if key == slip else "tables", thread=key)
    await chat.ask("collect: s as again by id", thread="again")
    assert [(await rows_of(chat, name)).n.sum() for name in ("history", "again")] == [321, 321]


async def test_a_linked_sheet_that_gains_next_months_tab_offers_it(open_chat, google):
    chat = await open_chat(link_hosts=google.host, google_url=google.url)
    november = [["id", "n"], ["A", 1], ["B", 20]]
    sheet, address = google.add("Orders", {"November": november})
    for text in f"link: {address} as s", "collect: s as history by id", "total n in history", "pin: p":
        await chat.ask(text)
    sheet.tabs = {"November": november, "December": [["id", "n"], ["C", 300], ["D", 4000]]}
    held = (await chat.ask("run: p", thread="held")).text.replace("\\", "")
    await chat.ask(re.search("“(add: .*?)”", held)[1], thread="adding")
    assert "4,321" in (await chat.ask("run: p", thread="again")).text


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("(s.n * s.region.map({'North': 1, 'South': 2})).sum()", 'lacks "East"'),
        ("(s.n * s.region.map({'North': 1}).fillna(0)).sum()", "4000"),
        ("s.merge(regions, on='region', how='left').fillna('none').n.sum()", "7654000"),
    ],
)
async def test_a_value_that_is_not_looked_up_holds_a_pin_unless_its_code_provides_for_that(chat, model, code, told):
    await upload(chat, {"regions": REGIONS, "s": FIRST})
    await pin(chat, model, f"int({code})")
    await upload(chat, {"s": NEXT})
    said = await result(chat)
    assert said == told if told.isdigit() else told in said


async def test_a_list_that_is_joined_to_and_gains_a_blank_holds_the_pin(chat, model):
    await upload(chat, {"rates": "region,rate\nNorth,2\nSouth,3\n", "s": FIRST})
    await pin(chat, model, "m = s.merge(rates, on='region'); int((m.n * m.rate).sum())")
    await upload(chat, {"rates": "region,rate\nNorth,2\nSouth,3\nEast,\n", "s": NEXT})
    assert "blanks in" in await result(chat)


@pytest.mark.parametrize(("header", "told"), [("Dec", "1164"), ("Total", "every column of figures")])
async def test_a_sum_over_all_columns_takes_the_next_month_and_no_total(chat, model, header, told):
    await upload(chat, {"s": "dept,Oct,Nov\nA,1,20\nB,3,40\n"})
    await pin(chat, model, "int(df.melt(id_vars='dept').value.sum())")
    await upload(chat, {"s": f"dept,Oct,Nov,{header}\nA,1,20,500\nB,3,40,600\n"})
    said = await result(chat)
    assert said == told if told.isdigit() else told in said


@pytest.mark.parametrize("is_saved", [False, True])
async def test_a_filtered_value_that_is_renamed_holds_a_pin_on_a_collection(chat, model, is_saved):
    await upload(chat, {"s w1": "id,state,n\nA,Paid,1\nB,Failed,20\nC,Paid,300\n"})
    await chat.ask("collect: s_w1 as history by id")
    paid = "history[history.state == 'Paid']"
    if is_saved:
        await save(chat, model, f"clean = {paid}")
    await pin(chat, model, f"int({'clean' if is_saved else paid}.n.sum())")
    await upload(chat, {"s w2": "id,state,n\nD,Succeeded,4000\nE,Failed,5\nF,Succeeded,6\n"})
    assert "Succeeded" in await result(chat)


@pytest.mark.parametrize("table", ["history", "s_w1"])
async def test_issues_in_different_currencies_are_not_taken_for_one(chat, model, table):
    await upload(chat, {"s w1": "id,currency,n\nA,USD,1\nB,USD,20\n"})
    await chat.ask("collect: s_w1 as history by id")
    await pin(chat, model, f"int({table}.n.sum())")
    await upload(chat, {"s w2": "id,currency,n\nC,JPY,300\nD,JPY,4000\n"})
    assert "A figure could be wrong" in await result(chat)


async def test_a_key_that_a_spreadsheet_has_rounded_replaces_no_row(planner):
    await upload(planner, {"s w1": "id,n\n5234561234567,1\n5234571234568,20\n"})
    await planner.ask("collect: s_w1 as history by id")
    [card] = await upload(planner, {"s w2": "id,n\n5.23457E+12,300\n5.23458E+12,4000\n"})
    assert ("has lost its last digits" in card.text, (await rows_of(planner)).n.sum()) == (True, 21)


async def test_a_file_with_no_header_and_another_width_holds_its_pin(chat, model):
    await upload(chat, {"s w1": "2026-12-01,Tea,10.5\n2026-12-02,Jam,27.5\n"})
    await pin(chat, model, "float(df.column_3.sum())")
    await upload(chat, {"s w2": "2026-12-08,Tea,0.5,30.5\n2026-12-09,Jam,0.25,47.5\n"})
    assert "some may have moved" in await result(chat)


async def test_an_older_file_that_comes_again_says_how_to_undo_that(planner):
    for text in FIRST, NEXT, FIRST:
        [card] = await upload(planner, {"s": text})
    assert "forget: table s_v3" in f"{card.text} {notices_of(card)}".replace("\\", "")
