"""Code that was right for one issue must not lose, double or change the next one's rows in silence."""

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
        ("clean = df.iloc[:3]", "rows are lost or doubled"),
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
    assert told in await result(chat)
    assert (await chat.ask("confirm: p", thread="accepting")).status == "answered"


@pytest.mark.parametrize(("code", "told"), [("df.Oct.sum() + df.Nov.sum()", "has a new one"), ("df.Oct.sum()", "4")])
async def test_a_sum_of_every_months_column_is_held_when_another_month_comes(chat, model, code, told):
    await upload(chat, {"s": "dept,Oct,Nov\nA,1,20\nB,3,40\n"})
    await pin(chat, model, f"int({code})")
    await upload(chat, {"s": "dept,Oct,Nov,Dec\nA,1,20,500\nB,3,40,600\n"})
    assert told in await result(chat)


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
