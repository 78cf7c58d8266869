import gzip
import random
import time

import pandas as pd
import pytest

from bot.jobs import retention
from bot.jobs.sweeping import sweep_files
from bot.notices.kinds import NoticeKind
from tests.adapters.rooms import open_room
from tests.fakes.openai import run
from tests.live import HOUR, Ticks
from tests.rig import notices_of

DAY = 24 * HOUR


def payments(first, last, corrected=None, header="id,day,amount"):
    rows = (f"P{day},2026-12-{day:02},{(corrected or {}).get(day, day * 10)}\n" for day in range(first, last + 1))
    return f"{header}\n{''.join(rows)}".encode()


async def rows_of(chat, name="history"):
    await chat.ask("tables", thread="listing")
    table = (await chat.channel.tables.current()).by_variable.get(name)
    return await chat.channel.tables.read(table, lambda data: data.to_pandas()) if table else None


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_overlapping_weeks_give_the_months_total_each_week(platform, open_chat):
    async with open_room(platform, open_chat, questions_per_minute=0) as room:
        await room.said(thread := await room.post("", {"payments_2026-12-07.csv": payments(1, 7)}), "7 rows")
        for text, reply in [
            ("collect: payments_2026-12-07.csv as history by id", "has 7 rows"),
            ("total amount in history", "280"),
            ("pin: month", "I pinned"),
        ]:
            await room.post(text, thread=thread)
            await room.said(thread, reply)
        renamed = payments(12, 21, header="ID,Day,paid")
        for name, data, line, total in [
            ("payments_2026-12-14.csv", payments(5, 14, {6: 1060}), "7 rows added, 1 changed and 2 repeated", "2,050"),
            ("payments_2026-12-14 (1).csv", payments(5, 14, {6: 1060}), "0 rows added, 0 changed and 10", "2,050"),
            ("lunch-orders.csv", payments(1, 2, {1: 99999}), "2 rows", "2,050"),
            ("payments_2026-12-21.csv", renamed, "7 rows added, 0 changed and 3 repeated", "3,310"),
            ("payments_2026-12-28.csv", payments(19, 28), "7 rows added", "5,060"),
        ]:
            await room.said(await room.post("", {name: data}, who="colleague"), line)
            await room.said(await room.post("run: month"), total)


@pytest.mark.parametrize("seed", range(4))
async def test_a_collection_is_what_pandas_makes_of_the_files_that_remain(planner, seed):
    chance, has_key = random.Random(seed), seed != 3
    files = {}
    for week in range(1, 6):
        ids = chance.sample(range(12), 5) if has_key else range(week * 10, week * 10 + 4)
        frame = pd.DataFrame(
            {"id": ids, "who": [chance.choice("ab") for _ in ids], "n": [chance.choice([1, 2.5]) for _ in ids]}
        )
        files[f"log_2026_01_0{week}"] = frame.assign(extra="x") if chance.random() < 0.3 else frame
    present = set()
    for step in range(9):
        name = chance.choice(sorted(files))
        if name in present:
            assert "Its rows have left" in (await planner.ask(f"forget: table {name}")).text or has_key
        else:
            await planner.ask("", {f"{name}.csv": files[name].to_csv(index=False).encode()}, thread=str(step))
        present ^= {name}
        if not step:
            await planner.ask(f"collect: {name} as history" + " by id" * has_key)
        if not present:
            assert await rows_of(planner) is None
            continue
        expected = pd.concat(files[one].assign(file=f"{one}.csv") for one in sorted(present)).drop_duplicates(
            "id", keep="last"
        )
        found = await rows_of(planner)
        pd.testing.assert_frame_equal(
            *(one.sort_values("id", ignore_index=True).fillna("") for one in (found, expected)),
            check_dtype=False,
            check_like=True,
        )


async def test_without_a_key_a_repeated_file_counts_once_and_shared_rows_get_a_question(planner):
    await planner.ask("", {"paid w1.csv": payments(1, 3)})
    offer = (await planner.ask("", {"paid w2.csv": payments(4, 6)})).offers[0]
    assert "has 6 rows" in (await planner.ask(offer.text)).text
    assert "0 rows added, 0 changed and 3 repeated" in (await planner.ask("", {"paid w3.csv": payments(4, 6)})).text
    await planner.ask("total amount in all_paid")
    await planner.ask("pin: total")

    card = await planner.ask("", {"paid w4.csv": payments(6, 8, {6: 61})})
    assert "1 row in common" in card.text
    assert (await planner.ask("run: total", thread="run")).status == "failed"
    asked = await planner.ask("total amount in all_paid", thread="new")
    assert NoticeKind.COLLECTION_STUCK in [notice.kind for notice in asked.warnings[0]]
    assert card.offers[0].label == "By id"
    await planner.ask(card.offers[0].text, author="U2")
    assert "**361**" in (await planner.ask("run: total", thread="run")).text


async def test_no_row_is_lost_to_a_blank_or_repeated_key(planner):
    await planner.ask("", {"a w1.csv": b"id,who,n\n1,a,1\n1,b,2\n,c,4\n2,d,8\n"})
    await planner.ask("collect: a_w1 as history by id")
    await planner.ask("", {"a w2.csv": b"id,who,n\n,e,16\n,c,4\n2,d,32\n"})
    assert sorted((await rows_of(planner)).n) == [1, 2, 4, 16, 32]


async def test_a_gap_and_a_missing_column_are_said(planner):
    await planner.ask("collect: df as history", {"paid w1.csv": payments(1, 7)})
    card = await planner.ask("", {"paid w3.csv": b"id,day\nP15,2026-12-15\nP16,2026-12-16\n"})
    assert "No row has a date from 2026-12-08 to 2026-12-14" in card.text.replace("\\", "")
    table = (await planner.channel.tables.current()).by_variable["history"]
    assert (NoticeKind.COLUMN_DROPPED, ("amount",)) in [(one.kind, one.columns) for one in table.notices]


async def test_a_sheet_that_is_overwritten_gains_a_history(open_chat, google):
    chat = await open_chat(link_hosts=google.host)
    google.files["paid.csv"] = payments(1, 2)
    for text in f"link: {google.url}/files/paid.csv", "collect: paid as history by id", "total amount in history":
        await chat.ask(text)
    for text in "pin: total", "schedule: total every hour":
        await chat.ask(text)
    ticks = Ticks(chat)
    for day in range(3, 8):
        google.files["paid.csv"] = payments(day, day)
        [post] = await ticks.posts(HOUR)
    assert "**280**" in post.text
    await retention.expire(chat.services, time.time() + 30 * DAY)
    await chat.ask("collect: paid as again by id")
    assert (await rows_of(chat, "again")).amount.sum() == 280


@pytest.mark.parametrize("upset", ["placeholder", "archive 2020-11.csv", "archive.csv", "expiry"])
async def test_a_collected_link_goes_on_being_fetched(open_chat, google, upset):
    chat = await open_chat(link_hosts=google.host, retention_days=30)
    google.files["paid.csv"] = payments(2, 3)
    for text in f"link: {google.url}/files/paid.csv", "collect: paid as history by id", "total amount in history":
        await chat.ask(text)
    await chat.ask("pin: total")
    if upset == "placeholder":
        google.files["paid.csv"] = b"error\nnot ready\n"
        assert (await chat.ask("run: total")).status == "failed"
    elif upset == "expiry":
        await retention.expire(chat.services, time.time() + 31 * DAY)
    else:
        await chat.ask("", {upset: payments(1, 2, {2: 999})})
        assert "read paid.csv" in (await chat.ask(f"add: {upset} to history")).text
    google.files["paid.csv"] = payments(4, 5)
    assert f"**{ {'placeholder': 140, 'expiry': 90}.get(upset, 150) }**" in (await chat.ask("run: total")).text


async def test_an_answer_says_where_the_history_starts_after_retention(open_chat):
    chat = await open_chat(retention_days=30)
    await chat.ask("collect: df as history", {"paid w1.csv": payments(1, 2)}, at=time.time() - 40 * DAY)
    await chat.ask("", {"paid w2.csv": payments(3, 4)})
    await retention.expire(chat.services, time.time())
    answer = await chat.ask("total amount in history", thread="new")
    assert ("**70**" in answer.text, "now starts with paid w2.csv" in " ".join(notices_of(answer))) == (True, True)


async def test_hiding_follows_the_rows_and_forgetting_a_collection_leaves_its_files(planner):
    await planner.ask("collect: df as history by id", {"paid w1.csv": payments(1, 2)})
    await planner.ask("hide: id")
    await planner.ask("", {"paid w2.csv": payments(2, 3)})
    assert [one[:4] for one in (await rows_of(planner)).id] == ["hid_"] * 3
    await planner.ask("unhide: id")
    assert list((await rows_of(planner)).id) == ["P1", "P2", "P3"]
    await planner.ask("forget: table history")
    assert await rows_of(planner) is None
    assert len(await planner.channel.tables.all()) == 2


async def test_a_large_collection_is_read_with_sql(open_chat, model):
    def log(ids, n):
        return gzip.compress(("id,n,text\n" + "".join(f"{one},{n},{'x' * 900}\n" for one in ids)).encode(), 1)

    chat = await open_chat(openai_base_url=model.url, cell_memory_mb=448)
    answer = await chat.ask("collect: df as history by id", {"log w1.csv.gz": log(range(300_000), 1)})
    assert "has 300,000 rows" in answer.text
    await chat.ask("", {"log w2.csv.gz": log(range(290_000, 310_000), 2)})
    await chat.ask("", {"log w3.csv.gz": log(range(2), 11)})
    model.script(run("sql('select count(*), sum(n) from history').values.tolist()"), "Done.")
    assert (await chat.ask("Total?", thread="new")).steps[0].output == "[[310000, 330020]]"
    assert (await chat.channel.tables.current()).by_variable["history"].is_large


@pytest.mark.parametrize("text", ["add: a margin column to sales", "collect: the totals for each region"])
async def test_what_only_starts_like_these_commands_is_a_question(planner, text):
    assert (await planner.ask(text, {"sales.csv": payments(1, 2)})).action == "question"


async def test_versions_share_their_files_and_a_removal_leaves_none_of_an_uploads_bytes(planner):
    def log(ids, who):
        return pd.DataFrame({"id": ids, "who": who, "n": 1}).to_parquet()

    async def history():
        return (await planner.channel.tables.current()).by_variable["history"]

    async def stored(text):
        files = planner.channel.files
        return any([text in await files.get(one) for one in await files.digests() if "-" not in one])

    await planner.ask("collect: df as history by id", {"log w1.parquet": log(range(300_000), "first")})
    before = await history()
    await planner.ask("", {"log w2.parquet": log(range(299_999, 300_002), "second")}, thread="w2")
    assert (await history()).data.parts[0] == before.data.parts[0]
    assert "**300,002**" in (await planner.ask("total n in history", thread="asked")).text
    await planner.ask("hide: who")
    assert {one[:4] for one in (await rows_of(planner)).who.unique()} == {"hid_"}
    await planner.ask("unhide: who")
    await sweep_files(planner.services, time.time() + DAY)
    assert (await rows_of(planner)).who.value_counts().to_dict() == {"first": 299_999, "second": 3}
    assert await stored(b"second")
    await planner.ask("forget: table log_w2")
    assert not await stored(b"second")
    assert (await rows_of(planner)).who.value_counts().to_dict() == {"first": 300_000}
    await planner.ask("forget: table log_w1")
    assert await planner.channel.files.digests() == []


async def test_a_collection_may_start_with_no_rows(planner):
    assert "has 0 rows" in (await planner.ask("collect: df as history by id", {"paid w1.csv": payments(1, 0)})).text
    await planner.ask("", {"paid w2.csv": payments(1, 2)})
    assert list((await rows_of(planner)).amount) == [10, 20]


@pytest.mark.parametrize(("guessed", "proved", "value"), [("1.200", "2,5", 1200), ("1.200", "2.5", 1.2)])
async def test_a_later_issue_mends_the_decimal_mark_that_was_guessed(planner, guessed, proved, value):
    await planner.ask("collect: paid_w1 as history by id", {"paid w1.tsv": f"id\tn\n1\t{guessed}\n".encode()})
    await planner.ask("", {"paid w2.tsv": f"id\tn\n2\t{proved}\n".encode()}, thread="next")
    other = proved.translate(str.maketrans(".,", ",."))
    await planner.ask("", {"paid w3.tsv": f"id\tn\n3\t{other}\n".encode()}, thread="unlike")
    assert list((await rows_of(planner)).n) == [value, 2.5, 2.5]


async def test_a_notice_that_each_file_has_is_told_once(planner):
    for week in range(1, 5):
        rows = "".join(f"P{week}{row},{row + 1}\n" for row in range(week + 2))
        total = sum(range(week + 3))
        await planner.ask("", {f"paid w{week}.csv": f"id,amount\n{rows}Total,{total}\n".encode()}, thread=str(week))
        if week == 2:
            await planner.ask("collect: paid_w1 as history")
    [told] = notices_of(await planner.ask("total amount in history", thread="new"))
    assert ('"paid w4.csv": I set aside row 8' in told, "3 earlier files" in told) == (True, True)
    await planner.ask("forget: table paid_w4")
    await rows_of(planner)
    [told] = notices_of(await planner.ask("total amount in history", thread="newer"))
    assert ('"paid w3.csv": I set aside row 7' in told, "2 earlier files" in told) == (True, True)
