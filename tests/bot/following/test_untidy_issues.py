"""Files come late, corrected, saved again or half empty, and what follows them stays right."""

from datetime import datetime

import pandas as pd
import pytest

from bot.channel.baselines import baseline_records
from tests.bot.following.test_collections import rows_of
from tests.fakes.openai import call, run
from tests.live import Ticks
from tests.rig import notices_of

DAYS, IDS = "day,shop,n\n", "id,who,n\n"
JOBS = "job,status,n\n101,failed,10\n7,ok,5\n"
DECEMBER = datetime(2026, 12, 20).timestamp()


async def upload(chat, files, **fields):
    return [await chat.ask("", {f"{name}.csv": text.encode()}, thread=name, **fields) for name, text in files.items()]


async def pin(chat, model, code):
    model.script(run(code), "Done.")
    await chat.ask("How many failed?", thread=code)
    return await chat.ask("pin: p", thread=code)


async def watch(chat, line):
    """Returns a function that uploads files, and gives the first line of each post."""
    await chat.ask(f"alert: p {line}", is_queued=True)
    ticks = Ticks(chat)

    async def after(**files):
        await upload(chat, files)
        return [post.text.splitlines()[0].replace("*", "") for post in await ticks.posts()]

    return after


@pytest.mark.parametrize(
    ("key", "first", "name", "second", "total"),
    [
        ("", DAYS + "2026-12-01,a,500\n", "s w49 corrected", DAYS + "2026-12-01,a,50\n", 50),
        ("", DAYS + "2026-12-01,a,500\n", "s w49 v2", DAYS + "2026-12-02,a,50\n", 550),
        (" by id", IDS + "1,a,1\n2,b,20\n3,c,300\n", "s w49 final", IDS + "1,a,1\n3,c,300\n", 301),
        (" by id", IDS + "1,a,1\n2,b,20\n3,c,300\n", "s w49 corrected", IDS + "3,c,400\n", 421),
        (" by file", IDS + "1,a,1\n", "s w49 (1)", IDS + "1,a,1\n", 1),
        (" by file", IDS + "1,a,1\n", "s w50", IDS + "1,a,1\n", 2),
        (" by day", DAYS + "2026-12-01,a,1\n2026-12-02,a,20\n", "s w50", DAYS + "2026-12-02,a,30\n", 31),
        (" by id", IDS + "007,a,1\n008,b,20\n009,c,300\n", "s w50", IDS + "8,b,20\n9,c,400\n", 421),
        (" by id", IDS + "a1,a,1\n", "s w50", IDS + "A1,b,20\n", 21),
        (" by day, shop", DAYS + "2026-12-01,North,1\n", "s w50", DAYS + "2026-12-01,NORTH,20\n", 20),
        (
            " by day",
            DAYS + "01/12/2026,a,1\n02/12/2026,a,20\n",
            "s w50",
            DAYS + "02/12/2026,a,20\n13/12/2026,a,300\n",
            321,
        ),
    ],
)
async def test_a_collection_counts_each_row_once(planner, key, first, name, second, total):
    await upload(planner, {"s w49": first})
    await planner.ask(f"collect: s_w49 as history{key}")
    await upload(planner, {name: second})
    assert (await rows_of(planner)).n.sum() == total


@pytest.mark.parametrize(
    ("name", "day", "total", "change"),
    [("s corrected", 14, 4021, 3980), ("s fixed", 21, 4321, 3700), ("s v2", 14, 4321, 3700)],
)
async def test_an_undated_correction_takes_the_place_of_the_file_with_its_days(chat, model, name, day, total, change):
    for first, amount in (1, 1), (7, 20), (14, 300):
        await upload(chat, {"s": f"{DAYS}2026-12-{first:02},a,{amount}\n"})
    await chat.ask("collect: s as history by file")
    await pin(chat, model, "int(s.n.sum() - s_v2.n.sum())")
    await upload(chat, {name: f"{DAYS}2026-12-{day:02},a,4000\n"})
    assert (await rows_of(chat)).n.sum() == total
    assert (await chat.ask("run: p")).steps[-1].output == str(change)


async def test_a_month_with_the_same_undated_rows_gets_the_question_of_the_key(planner):
    await upload(planner, {"pay Oct": IDS + "1,a,1\n2,b,20\n"})
    await planner.ask("collect: pay_oct as history")
    [card] = await upload(planner, {"pay Nov": IDS + "1,a,1\n2,b,20\n"})
    await planner.ask(next(offer.text for offer in card.offers if offer.label == "All are different rows"))
    assert (await rows_of(planner)).n.sum() == 42


@pytest.mark.parametrize(
    ("names", "total"),
    [
        (("s 2026-11-01_to_2026-11-07", "s 2026-11-01_to_2026-11-14", "s 2026-12-01_to_2026-12-07"), 110),
        (("s Nov 1-7 2026", "s Nov 1-14 2026", "s Nov 15-21 2026"), 110),
        (("s MTD 2026-11-07", "s MTD 2026-11-14", "s MTD 2026-12-07"), 110),
        (("s 01.11-07.11.2026", "s 07.11-14.11.2026", "s 14.11-21.11.2026"), 111),
        (("s 2026-11-01_2026-11-14", "s 2026-11-08_2026-11-21"), None),
        (("s YTD Oct 2026", "s YTD Nov 2026"), None),
    ],
)
async def test_summaries_whose_names_cover_the_same_days_are_not_added_up(planner, names, total):
    await upload(planner, {name: f"rep,n\nAnn,{10**at}\nBo,{at}\nCy,{-at}\n" for at, name in enumerate(names)})
    answer = await planner.ask(f"collect: {names[0]}.csv as history")
    assert (await rows_of(planner)).n.sum() == total if total else "cover some of the same days" in answer.text


async def test_a_summary_replaces_the_one_whose_reporting_period_it_lengthens(planner):
    def report(end, amount):
        return {"ads": f"campaign,n,Reporting starts,Reporting ends\nBrand,{amount},2026-12-01,2026-12-{end}\n"}

    await upload(planner, report("07", 1))
    await planner.ask("collect: ads as history")
    await upload(planner, report("14", 20))
    assert (await rows_of(planner)).n.sum() == 20


@pytest.mark.parametrize("picked", ["history.file == 's w2.csv'", "history.file.str.contains('w2')"])
async def test_a_collections_file_is_not_pinned_by_its_name(chat, model, picked):
    await upload(chat, {"s w1": JOBS, "s w2": JOBS.replace("5", "6")})
    await chat.ask("collect: s_w1 as history by file")
    model.script(run(f"int(history[{picked}].n.sum())"), "Done.")
    assert not (await chat.ask("And in the latest file?")).steps[0].cell.files
    model.otherwise = lambda _: "I cannot."
    answer = await chat.ask("pin: p")
    assert (answer.status, "w2" in answer.text) == ("refused", True)


async def test_a_day_that_comes_again_with_new_figures_gets_the_question_of_the_key(planner):
    await upload(planner, {"s w1": DAYS + "2026-12-01,a,1\n2026-12-02,a,2\n"})
    await upload(planner, {"s w2": DAYS + "2026-12-02,a,5\n2026-12-03,a,7\n"})
    assert "1 row in common" in (await planner.ask("collect: s_w1 as history")).text


async def test_a_second_file_of_one_period_gets_the_question_of_the_key(planner):
    await upload(planner, {"s 2026-11": "shop,n\na,1\nb,2\n"})
    await planner.ask("collect: s_2026_11 as history")
    [card] = await upload(planner, {"s 2026-11": "shop,n\na,10\nb,20\n"})
    assert ("could be counted twice" in card.text, (await rows_of(planner)).n.sum()) == (True, 3)
    await planner.ask("collect: s_2026_11 as history by shop")
    assert (await rows_of(planner)).n.sum() == 30


async def test_one_moment_in_two_zones_is_one_key(planner):
    for week, zone in enumerate(["Europe/Berlin", "UTC"], 1):
        moments = pd.to_datetime(["2026-10-25 00:30Z", "2026-10-25 01:30Z"]).tz_convert(zone)
        await planner.ask("", {f"m w{week}.parquet": pd.DataFrame({"at": moments, "n": week}).to_parquet()})
    await planner.ask("collect: m_w1 as history by at")
    assert (await rows_of(planner)).n.tolist() == [2, 2]


async def test_a_key_that_the_first_file_repeats_is_told(planner):
    await upload(planner, {"s": IDS + "1,a,1\n1,b,2\n"})
    assert 'the same "id"' in " ".join(notices_of(await planner.ask("collect: s as history by id")))


@pytest.mark.parametrize(
    ("names", "newest"),
    [(["s Dec", "s March"], 0), (["s Dec", "s Jan"], 1), (["s 2026-12-07", "s", "s 2026-12-07 (1)"], 1)],
)
async def test_a_late_file_does_not_displace_the_newest(planner, names, newest):
    for place, name in enumerate(names):
        await upload(planner, {name: f"{IDS}1,a,{place}\n"}, at=DECEMBER + place)
    assert (await planner.channel.tables.current()).newest.label == f"{names[newest]}.csv"


async def test_old_dates_in_a_file_do_not_turn_the_date_in_its_name(planner):
    for place, name in enumerate(["s 28-11-2026", "s 05-12-2026"]):
        await upload(planner, {name: f"who,hired\na,2026-06-0{place + 1}\n"}, at=DECEMBER + place)
    assert (await planner.channel.tables.current()).newest.label == "s 05-12-2026.csv"


async def test_a_comparison_keeps_its_distance(chat, model):
    await upload(
        chat, {f"s_{month}": f"{IDS}1,a,{n}\n" for month, n in [("2025-11", 50), ("2025-12", 60), ("2026-11", 130)]}
    )
    await pin(chat, model, "s_2026_11.n.sum() - s_2025_11.n.sum()")
    await upload(chat, {"s_2026-12": IDS + "1,a,130\n"})
    assert "**70**" in (await chat.ask("run: p")).text
    await upload(chat, {"s_2027-01": IDS + "1,a,1\n"})
    assert "about 365 days before, which is not here" in (await chat.ask("run: p")).text


async def test_a_column_that_comes_empty_into_a_collection_clears_no_alert(chat, model):
    await upload(chat, {"j_w1": JOBS})
    await chat.ask("collect: j_w1 as history by job")
    await pin(chat, model, "history.n.sum()")
    [post] = await (await watch(chat, "above 12"))(j_w2="job,status,n\n101,failed,\n8,ok,\n")
    assert '"n" has come empty' in post


@pytest.mark.parametrize(("status", "why"), [("FAILED", "spelling “FAILED”"), ("", "has come empty")])
async def test_a_pin_relies_on_what_its_saved_table_relies_on(chat, model, status, why):
    await upload(chat, {"j_w1": JOBS})
    made = "clean = df.assign(bad=df.n.where(df.status == 'failed', 0))[['job', 'bad']]"
    model.script(run(made), call("save_table", variable="clean"), "Saved.")
    await chat.ask("Save the cost of failed jobs")
    await pin(chat, model, "clean.bad.sum()")
    after = await watch(chat, "above 5")
    [post] = await after(j_w2=f"job,status,n\n101,{status},10\n7,{status},5\n")
    assert why in post
    assert await after(j_w3=JOBS.replace("failed", "ok")) == ["Cleared: p is 0, which is not above 5."]


async def test_a_new_row_is_known_by_its_number(chat, model):
    await upload(chat, {"j_w1": JOBS})
    await pin(chat, model, "df[df.status == 'failed']")
    after = await watch(chat, "on any row")
    assert await after(j_w2="job,status,n\n7,ok,5\n101,failed,11\n") == []
    assert await after(j_w3="job,status,n\n7,failed,5\n101,ok,11\n") == ["Alert: p has 1 row. New: 7 failed."]


async def test_a_row_that_comes_back_is_compared_with_its_last_number(chat, model):
    await upload(chat, {"j_w1": JOBS})
    await pin(chat, model, "df.groupby('status').n.sum()")
    after = await watch(chat, "changes by 10%")
    await after(j_w2="job,status,n\n101,ok,2\n7,ok,3\n")
    assert await after(j_w3=JOBS.replace(",10\n", ",90\n")) == ["Alert: p has gone from 10 to 90 (+800.0%) for failed."]


async def test_the_figure_that_an_alert_remembers_goes_with_its_table_or_its_definition(chat, model):
    async def remembered():
        return [[*one.numbers.values()] for one in (await baseline_records(chat.channel).all()).values()]

    await upload(chat, {"j_w1": JOBS})
    await pin(chat, model, "df.n.sum()")
    after = await watch(chat, "changes by 10%")
    assert await after(j_w2=JOBS.replace(",5", ",90")) == ["Alert: p has gone from 15 to 100 (+566.7%)."]
    assert await remembered() == [[100]]
    await chat.ask("forget: table j_w2")
    assert await remembered() == []
    assert (await after(), await remembered()) == (["Changes count anew: p is 15."], [[15]])
    await pin(chat, model, "df.n.max()")
    assert (await after(), await remembered()) == ([], [[10]])
    await chat.ask("hide: status")
    assert await remembered() == [[10]]
    await chat.ask("hide: n")
    assert await remembered() == []


@pytest.mark.parametrize(
    "test",
    [
        "df.day.dt.month_name() == 'December'",
        "df.day.dt.month.isin([12])",
        "df.day.dt.month >= 10",
        "df.day.dt.month == month",
        "df.day.dt.strftime('%b %Y') == 'Dec 2026'",
        "df.day >= 'Dec 1, 2026'",
        "df.day >= '20261201'",
        "df.day.dt.isocalendar()['week'] == 49",
        "df.index.isin(df.query('day.dt.month == 12').index)",
        "df.n.isin(sql('select n from df where month(day) in (12)').n)",
    ],
)
async def test_a_period_that_the_model_worked_out_is_not_pinned(chat, model, test):
    await upload(chat, {"s": DAYS + "2026-12-01,a,1\n"})
    assert "dates typed in" in (await pin(chat, model, f"month = 12\ndf[{test}].n.sum()")).text


async def test_a_new_pin_names_the_dates_that_its_saved_table_keeps(chat, model):
    await upload(chat, {"s": DAYS + "2026-12-01,a,1\n"})
    model.script(run("clean = df[df.day >= '2026-11-15']"), *[call("save_table", variable="clean")] * 2, "Saved.")
    await chat.ask("Save the rows since 15 November")
    assert "Its dates stay as they are: 2026-11-15" in (await pin(chat, model, "clean.n.sum()")).text


@pytest.mark.parametrize("row", ["2026-12-01,{0},{1}", "x,{0},{1}"])
async def test_stores_that_are_numbered_like_years_stay_apart(planner, row):
    await upload(planner, {"store_2001": DAYS + row.format("a", 5)})
    await planner.ask("collect: store_2001 as history")
    [card] = await upload(planner, {"store_2002": DAYS + row.format("b", 70)})
    assert [offer.label for offer in card.offers if offer.command == "add"] == ["Next issue of store_2001.csv"]
    assert list((await rows_of(planner)).n) == [5]
    await planner.ask("forget: table store_2001")
    await upload(planner, {"store_2003": DAYS + row.format("c", 900)})
    assert await rows_of(planner) is None


async def test_years_are_one_export_by_their_dates_or_after_one_yes(planner):
    await upload(planner, {f"sales_{year}": f"{DAYS}{year}-03-01,a,{year}\n" for year in (2002, 2001)})
    *_, card = await upload(planner, {f"plan_{year}": f"{IDS}{year},a,1\n" for year in (2002, 2001)})
    await planner.ask(next(offer.text for offer in card.offers if offer.command == "add"))
    await upload(planner, {"plan_2000": IDS + "3,a,1\n"})
    exports = (await planner.channel.tables.current()).by_export.values()
    assert [[one.name for one in issues] for issues in exports] == [
        ["sales_2001", "sales_2002"],
        ["plan_2000", "plan_2001", "plan_2002"],
    ]


async def test_two_files_of_one_name_are_told_apart_when_one_is_added_to_the_other(planner):
    await upload(planner, {"a": IDS + "1,a,5\n"})
    [card] = await upload(planner, {"a": "id,who,paid\n2,b,7\n"})
    reply = await planner.ask(next(offer.text for offer in card.offers if offer.command == "add"))
    assert "a.csv (version 3) is now an issue of the same export as a.csv (version 1)" in reply.text.replace("\\", "")


@pytest.mark.parametrize(
    ("files", "newest"),
    [
        ({"s w49": "1970-01-01 2004-05-06", "s w50": "1970-01-01 2002-08-09"}, "s w50"),
        ({"s w49": "2020-01-01 2028-09-01", "s w50": "2020-01-01 2027-01-01"}, "s w50"),
        ({"s w43": "2026-04-20 2026-04-30", "s w45": "2026-04-20 2026-04-30"}, "s w45"),
        ({"s w49": "2026-12-01 2026-12-02", "s w50": "02/12/2026 03/12/2026"}, "s w50"),
        ({"s Nov": "2026-11-01 2026-11-30", "s Dec": "2025-12-01 2025-12-30"}, "s Nov"),
        ({"s Dec": "2026-12-01 2026-12-19", "s Jan": "2026-01-01 2026-01-30"}, "s Dec"),
    ],
)
async def test_only_dates_of_the_period_put_an_issue_in_an_earlier_year(planner, files, newest):
    texts = {name: DAYS + "".join(f"{day},a,1\n" for day in days.split()) for name, days in files.items()}
    await upload(planner, texts, at=DECEMBER)
    assert (await planner.channel.tables.current()).newest.label == f"{newest}.csv"
