"""A saved table stands for its source: through amendments, hiding, comparisons and runs on an older file."""

import time

import pytest

from bot.jobs import retention
from bot.notices.kinds import NoticeKind
from tests.bot.following.test_changing_files import result, shows, workbook
from tests.bot.following.test_collections import DAY
from tests.bot.following.test_remaking import total
from tests.bot.following.test_untidy_issues import pin, upload, watch
from tests.fakes.openai import call, run

CLEAN = "clean = df[df.status == 'ok']"
ACCOUNTS = {"accounts": "customer,region\nAcme Trading,North\nBirch Supplies,South\n"}


def week(number, n):
    return {f"o w{number}": f"id,customer,status,n\nA{n},Acme Trading,ok,{n}\nB{n},Birch Supplies,test,1000\n"}


async def save(chat, model, code, variable="clean", **options):
    model.script(run(code), call("save_table", variable=variable, **options), "Saved.")
    assert all(step.ok for step in (await chat.ask("Keep it", thread=code)).steps)


@pytest.mark.parametrize("is_hidden_first", [False, True])
@pytest.mark.parametrize("name", ["clean", "second"])
async def test_it_is_made_again_once_its_tokens_are_unhidden(chat, model, name, is_hidden_first):
    await upload(chat, ACCOUNTS | week(1, 1))
    await chat.ask("hide: customer" if is_hidden_first else "tables")
    await save(chat, model, CLEAN)
    await save(chat, model, "second = clean[clean.n > 0]", "second")
    await pin(chat, model, f"int({name}.merge(accounts, on='customer').n.sum())")
    after = await watch(chat, "above 10")
    await chat.ask("hide: customer")
    assert await after(**week(2, 22)) == ["Alert: p is 22, which is above 10."]
    assert "stay tokens" not in (await chat.ask("unhide: customer")).text
    assert (await after(), await result(chat)) == ([], "22")
    model.script(run(f"{name}.customer.tolist()"), "Done.")
    assert (await chat.ask("Who?", thread="who")).steps[0].output == "['Acme Trading']"


@pytest.mark.parametrize(("ending", "figure"), [("", "1020"), (".drop('Acme Trading', errors='ignore')", None)])
async def test_it_may_group_by_a_column_that_was_hidden_since_but_not_name_a_value(chat, model, ending, figure):
    await upload(chat, week(1, 1))
    await save(chat, model, f"clean = df.groupby('customer').n.sum(){ending}")
    await chat.ask("hide: customer")
    await upload(chat, week(2, 20))
    found, told = await total(chat, model, "a")
    assert found == figure if figure else NoticeKind.NOT_MADE_AGAIN in told


async def test_an_alert_that_only_groups_by_a_hidden_column_clears(chat, model):
    await upload(chat, week(1, 2000))
    await pin(chat, model, "df.groupby('customer').n.sum()")
    after = await watch(chat, "above 1500")
    await chat.ask("hide: customer")
    assert await after(**week(2, 20)) == ["Cleared: p is not above 1,500 in any of its 2 rows."]


async def test_amendments_from_other_threads_follow_the_source(chat, model):
    await upload(chat, week(1, 1))
    await save(chat, model, "df = df[df.status == 'ok']\nclean = df")
    await save(chat, model, "clean = clean.assign(n=clean.n * 2)")
    await save(chat, model, last := "clean['n'] += len(df)")
    assert await total(chat, model, last) == ("4", set())
    await pin(chat, model, "int(clean.n.sum())")
    after = await watch(chat, "above 100")
    await upload(chat, week(2, 20))
    assert await total(chat, model, "a") == ("42", {NoticeKind.MADE_AGAIN})
    assert await total(chat, model, last) == ("4", {NoticeKind.SOURCE_MOVED_ON})
    assert await after(**week(3, 300)) == ["Alert: p is 602, which is above 100."]
    await chat.ask("forget: table o_w3")
    assert await result(chat) == "42"


async def test_an_amendment_by_way_of_another_saved_table_follows_the_source(chat, model):
    await upload(chat, week(1, 1))
    await save(chat, model, CLEAN)
    await save(chat, model, "second = clean.assign(n=clean.n * 2)", "second")
    await save(chat, model, "clean = second.assign(n=second.n + 1)")
    await upload(chat, week(2, 20))
    assert (await total(chat, model, "a"))[0] == "41"


async def test_an_amendment_outlasts_retention(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, retention_days=30)
    await upload(chat, week(1, 1), at=time.time() - 40 * DAY)
    await save(chat, model, CLEAN)
    await save(chat, model, "clean = clean.assign(n=clean.n * 2)")
    await retention.expire(chat.services, time.time())
    await upload(chat, week(2, 20))
    assert (await total(chat, model, "a"))[0] == "40"


async def test_an_amended_snapshot_says_that_its_source_has_moved_on(chat, model):
    await upload(chat, week(1, 1))
    await save(chat, model, CLEAN, fixed=True)
    await save(chat, model, "clean = clean.assign(n=clean.n * 2)")
    await upload(chat, week(2, 20))
    assert await total(chat, model, "a") == ("2", {NoticeKind.SOURCE_MOVED_ON})


@pytest.mark.parametrize("name", ["clean", "second"])
async def test_a_pin_runs_on_an_older_file_through_it(chat, model, name):
    await upload(chat, week(1, 1))
    await save(chat, model, CLEAN)
    await save(chat, model, "second = clean[clean.n > 0]", "second")
    await pin(chat, model, f"int({name}.n.sum())")
    await upload(chat, week(3, 300))
    assert [await result(chat, f"run: p{on}") for on in ("", " on o_w1", "", " on o_w3")] == ["300", "1", "300", "300"]
    late = {f"{file}.csv": text.encode() for file, text in week(2, 20).items()}
    assert (await chat.ask("run: p", late, thread="late")).steps[-1].output == "20"
    assert (await chat.ask("report: p", late, thread="report")).steps[-1].output == "20"
    other = await chat.ask("run: p", {"dump.csv": week(5, 7)["o w5"].encode()}, thread="other")
    assert (other.steps[-1].output, await result(chat)) == ("7", "300")
    assert await total(chat, model, "a") == ("300", set())
    await upload(chat, {"o w4": "id,customer,status,m\nA,Acme Trading,ok,4\n"})
    assert "`n` is missing" in await result(chat)
    assert await result(chat, "run: p on o_w1") == "1"
    await chat.ask("forget: table o_w1")
    assert [one.name for one in await chat.channel.tables.all() if "w1" in one.name] == []


async def test_what_its_code_made_of_an_older_file_is_hidden_with_its_column(chat, model):
    await upload(chat, week(1, 4321) | week(2, 20))
    await save(chat, model, CLEAN)
    await save(chat, model, "clean = clean.assign(triple=clean.n * 3)")
    await pin(chat, model, "int(clean.triple.sum())")
    assert await result(chat, "run: p on o_w1") == "12963"
    await chat.ask("hide: n")
    assert not await shows(chat, "12963")


@pytest.mark.parametrize("name", ["clean", "second"])
async def test_a_pin_compares_it_with_the_issue_before_its_source(chat, model, name):
    await upload(chat, week(1, 1) | week(2, 20))
    await save(chat, model, CLEAN)
    await save(chat, model, "second = clean[clean.n > 0]", "second")
    await pin(chat, model, f"int({name}.n.sum() - o_w1[o_w1.status == 'ok'].n.sum())")
    assert await result(chat) == "19"
    after = await watch(chat, "above 100")
    assert await after(**week(3, 300)) == ["Alert: p is 280, which is above 100."]
    assert [await result(chat, f"run: p{on}") for on in (" on o_w2", " on o_w1", "")] == ["19", "19", "280"]


async def test_a_pin_compares_an_issue_with_the_saved_table_of_the_one_before(chat, model):
    await upload(chat, week(1, 1))
    await save(chat, model, CLEAN)
    await total(chat, model, "a")
    await upload(chat, week(2, 20))
    model.script(run("int(o_w2.n.min() - clean.n.sum())"), "Done.")
    for text in "And the change?", "pin: p":
        await chat.ask(text, thread="a")
    assert await result(chat) == "19"
    await upload(chat, week(3, 300))
    assert await result(chat) == "280"


@pytest.mark.parametrize(
    ("code", "fixed", "why"),
    [
        ("o_w1.n.sum() + o_w2.n.sum()", False, "collect: o_w2 as history"),
        ("o_w1.n.sum() + clean.n.sum()", False, "collect: o_w2 as history"),
        ("o_w1.n.sum() - clean.n.sum()", True, "stays as it is"),
    ],
)
async def test_code_that_cannot_move_on_is_not_pinned(chat, model, code, fixed, why):
    await upload(chat, week(1, 1) | week(2, 20))
    await save(chat, model, CLEAN, fixed=fixed)
    answer = await pin(chat, model, code)
    assert (answer.status, why in answer.text) == ("refused", True)


@pytest.mark.parametrize(
    ("first", "second", "follows"),
    [("Sales", "Refunds", False), ("Sales Nov", "Sales Dec", True), ("Sheet1", "Sales", True)],
)
@pytest.mark.parametrize("is_saved", [False, True])
async def test_a_sheet_of_another_name_takes_no_place_unasked(chat, model, first, second, follows, is_saved):
    rows, notes = "shop,day,n\na,2026-12-01,{}\n".format, "a,b\nx,y\n"
    await workbook(chat, "r w1", **{first: rows(300), "Notes": notes})
    await save(chat, model, "clean = df[df.n > 0]")
    await pin(chat, model, f"int({'clean' if is_saved else 'df'}.n.sum())")
    await workbook(chat, "r w2", **{second: rows(3), "Notes": notes})
    if not follows:
        command = "add: r_w2_refunds to r_w1_sales"
        assert command in await result(chat)
        await chat.ask(command)
    assert await result(chat) == "3"
