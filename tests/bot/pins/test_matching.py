"""Which files a pin takes: those of its own export, and no other unless it is given one."""

import pytest

from tests.fakes.openai import call, run
from tests.rig import notices_of


def costs(*amounts, header="item,cost"):
    return (header + "\n" + "".join(f"i{number},{amount}\n" for number, amount in enumerate(amounts))).encode()


@pytest.fixture
def pin(chat, model):
    async def pin(code, files):
        model.script(run(code), "Done.")
        await chat.ask("How much?", files, thread="pinned")
        return await chat.ask("pin: p", thread="pinned")

    return pin


async def upload(chat, name, data, **options):
    return await chat.ask("", {name: data}, thread=name, **options)


async def result(chat, files=None, text="run: p"):
    answer = await chat.ask(text, files, thread="runs")
    assert answer.status == "answered", answer.text
    return answer.steps[-1].output


async def test_a_look_alike_is_only_offered(chat, pin):
    await pin("int(df.cost.sum())", {"actuals.csv": costs(700)})
    await upload(chat, "lunch-orders.csv", costs(21), author="U2")
    answer = await chat.ask("run: p")
    assert answer.steps[-1].output == "700"
    [offer] = answer.offers
    assert (offer.label, await result(chat, text=offer.text)) == ("Run on lunch-orders.csv", "21")
    assert await result(chat) == "700"


async def test_a_file_that_would_fit_a_collection_is_offered(chat, pin):
    await chat.ask("collect: df as history by file", {"orders_1.csv": costs(700)})
    await pin("int(history.cost.sum())", {})
    await upload(chat, "orders_2.csv", costs(21))
    [offer] = (await chat.ask("run: p")).offers
    await chat.ask(offer.text)
    assert (offer.label, await result(chat)) == ("Add orders_2.csv to history", "721")


async def test_the_newest_issue_is_read_in_any_case_or_the_run_fails(chat, pin):
    await pin("int(df.cost.sum())", {"spend.csv": costs(700)})
    await upload(chat, "Spend (1).csv", costs(9700, header="Item,COST"))
    assert await result(chat) == "9700"
    await upload(chat, "spend final.csv", costs(5, header="item,price"))
    answer = await chat.ask("run: p", thread="new")
    assert (answer.status, "`spend final.csv`, `cost` is missing" in answer.text) == ("failed", True)


async def test_a_back_filled_month_does_not_displace_a_later_one(chat, pin):
    await pin("int(df.cost.sum())", {"costs Oct.csv": costs(10)})
    assert "next issue after costs Oct.csv" in (await upload(chat, "costs Dec.csv", costs(12))).text
    assert "The newest is still costs Dec.csv" in (await upload(chat, "costs Nov.csv", costs(11))).text
    assert await result(chat) == "12"
    assert await result(chat, text="run: p on costs_nov") == "11"
    await upload(chat, "costs Jan.csv", costs(1))
    assert await result(chat) == "1"


@pytest.mark.parametrize("is_saved", [False, True])
async def test_a_file_that_came_later_is_named_until_its_place_is_settled(chat, model, pin, is_saved):
    async def run_of_pin():
        answer = await chat.ask("run: p", thread="runs")
        return answer.steps[-1].output, [one for one in notices_of(answer) if "I didn't use" in one]

    await upload(chat, "costs FY2020 December.csv", costs(12))
    if is_saved:
        model.script(run("clean = df[df.cost > 0]"), call("save_table", variable="clean"), "Saved.")
        await chat.ask("Clean it", thread="saving")
    await pin(f"int({'clean' if is_saved else 'df'}.cost.sum())", {})
    command = "add: costs FY2020 January.csv as newest"
    assert command in (await upload(chat, "costs FY2020 January.csv", costs(1))).text
    for _ in range(2):
        figure, [note] = await run_of_pin()
        assert (figure, command in note) == ("12", True)
    assert "didn't use" not in str(notices_of(await chat.ask("run: p on costs_fy2020_january", thread="aside")))
    await chat.ask(command)
    assert await run_of_pin() == ("1", [])
    await upload(chat, "costs FY2020 February.csv", costs(2))
    assert await run_of_pin() == ("2", [])
    for month, ending in ("November", "add: costs_fy2020_february as newest"), ("October", None):
        await upload(chat, f"costs FY2020 {month}.csv", costs(10))
        assert month in (await run_of_pin())[1][0]
        await (chat.ask(ending) if ending else upload(chat, "costs FY2020 March.csv", costs(3)))
        assert await run_of_pin() == ("2" if ending else "3", [])


async def test_an_undated_file_is_not_said_to_be_the_newest_while_a_later_one_is(chat):
    await upload(chat, "costs.csv", costs(1))
    await upload(chat, "costs final.csv", costs(2))
    assert (await chat.ask("add: costs.csv as newest")).status == "refused"


def daily(days, cost):
    return ("day,cost\n" + "".join(f"2020-03-{day:02},{cost}\n" for day in days)).encode()


@pytest.mark.parametrize(
    ("first", "second", "third", "total"),
    [
        (range(1, 11), range(1, 21), (range(1, 11), 1), "40"),
        (range(1, 11), range(11, 21), (range(1, 11), 3), "20"),
        (range(1, 3), range(1, 4), (range(1, 3), 1), "2"),
    ],
)
async def test_an_undated_file_whose_rows_are_clearly_older_is_not_the_newest(chat, pin, first, second, third, total):
    await pin("int(df.cost.sum())", {"costs.csv": daily(first, 1)})
    for data in daily(second, 2), daily(*third):
        await upload(chat, "costs.csv", data)
    assert await result(chat) == total
    await chat.ask("add: costs_v3 as newest")
    assert await result(chat) == str(len(third[0]) * third[1])


@pytest.mark.parametrize(("days", "is_named"), [(range(11, 21), True), (range(1, 21), False)])
async def test_the_other_part_of_a_period_is_named_at_each_run(chat, pin, days, is_named):
    await pin("int(df.cost.sum())", {"costs 2020-03.csv": daily(range(1, 11), 1)})
    await upload(chat, "costs 2020-03 (1).csv", daily(days, 2))
    for _ in range(2):
        notices = notices_of(await chat.ask("run: p", thread="runs"))
        assert any("I didn't use costs 2020-03.csv" in one for one in notices) == is_named


async def test_older_rows_under_a_new_date_are_pointed_out(chat, pin):
    await pin("int(df.cost.sum())", {"costs 2020-03-10.csv": daily(range(1, 11), 1)})
    await upload(chat, "costs 2020-03-20.csv", daily(range(11, 21), 2))
    await upload(chat, "costs 2020-03-30.csv", daily(range(1, 11), 1))
    assert any("older issue over again" in one for one in notices_of(await chat.ask("run: p", thread="runs")))


async def test_a_column_that_gains_blanks_is_pointed_out(chat, pin):
    await pin("int(df.groupby('item').cost.sum().sum())", {"costs.csv": costs(1, 2, 3)})
    answer = await chat.ask("run: p", {"costs.csv": costs(4, 5, 6) + b",7\ni9,8\n"}, thread="runs")
    assert any("blank in 1 row" in one for one in notices_of(answer))


async def test_other_numbers_in_a_name_are_asked_about_once(chat, pin):
    await pin("int(df.cost.sum())", {"batch_12.csv": costs(12)})
    offer = (await upload(chat, "batch_14.csv", costs(14))).offers[0]
    assert (offer.text, await result(chat)) == ("add: batch_14 to batch_12", "12")
    await chat.ask(offer.text)
    assert await result(chat) == "14"
    assert "add" not in [offer.command for offer in (await upload(chat, "batch_15.csv", costs(15))).offers]
    assert await result(chat) == "15"


async def test_a_namesake_with_other_columns_is_another_export(chat, pin):
    await pin("int(df.cost.sum())", {"export.csv": costs(7)})
    assert "not the next issue" in (await upload(chat, "export (1).csv", b"name,age,town\nAl,3,X\n")).text
    answer = await chat.ask("run: p")
    assert (answer.steps[-1].output, "passed over the newer export (1).csv" in notices_of(answer)[0]) == ("7", True)


async def test_a_comparison_moves_on_and_each_issue_keeps_its_name(chat, model, pin):
    code = "int(costs_feb_2031.cost.sum() - sql('select sum(cost) as n from costs_jan_2031').n[0])"
    await pin(code, {"Costs Jan 2031.csv": costs(1), "Costs Feb 2031.csv": costs(20)})
    await upload(chat, "Costs Jan 2031 corrected.csv", costs(2))
    assert await result(chat) == "18"
    await upload(chat, "Costs March 2031.csv", costs(300))
    await upload(chat, "Costs March 2031 (1).csv", costs(300))
    assert await result(chat) == "280"
    model.script(run("[int(one.cost.sum()) for one in (costs_jan_2031, costs_feb_2031, costs_march_2031)]"), "Done.")
    assert (await chat.ask("And each?", thread="runs")).steps[0].output == "[1, 20, 300]"


async def test_a_running_total_that_is_stacked_by_hand_is_not_pinned(pin):
    answer = await pin("pd.concat([paid_w1, paid_w2]).cost.sum()", {"paid w1.csv": costs(1), "paid w2.csv": costs(2)})
    assert (answer.status, "collect: paid_w2 as history" in answer.text) == ("refused", True)


async def test_tables_with_the_same_columns_are_told_apart_by_name_and_never_by_a_guess(chat, pin):
    await pin("int(budget.cost.sum() - actual.cost.sum())", {"budget.csv": costs(100), "actual.csv": costs(1)})
    assert await result(chat, {"budget_2032.csv": costs(200)}) == "199"
    assert "can't tell whether" in (await chat.ask("run: p", {"export.csv": costs(5)})).text


async def test_of_two_attached_files_the_one_that_is_meant_must_fit(chat, pin):
    await pin("int(df.cost.sum())", {"costs.csv": costs(1)})
    other = {"prices.csv": b"cost,a,b,c\n9,1,1,1\n"}
    answer = await chat.ask("run: p", {"costs 2.csv": costs(2.5)} | other)
    assert (answer.steps[-1].output, "I didn't use prices.csv." in notices_of(answer)) == ("2", True)
    assert "`cost` is missing" in (await chat.ask("run: p", {"costs.csv": costs(3, header="item,price")} | other)).text


async def test_a_pin_finds_its_export_again_after_every_issue_was_removed(chat, pin):
    await pin("int(df.cost.sum())", {"costs 2031-01.csv": costs(1)})
    await chat.ask("forget: table costs_2031_01")
    await upload(chat, "costs 2031-02.csv", costs(2))
    assert await result(chat) == "2"
