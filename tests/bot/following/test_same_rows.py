"""Which rows of two issues are the same row."""

import asyncio
import re

import pytest

from tests.bot.following.test_collections import DAY, rows_of
from tests.bot.following.test_untidy_issues import DECEMBER, upload


async def collected(chat, key, header, *files):
    """The last file's card, and the total. A space parts the rows of a file."""
    for week, rows in enumerate(files, 1):
        [card] = await upload(chat, {f"s w{week}": "\n".join([header, *rows.split()]) + "\n"})
        if week == 1:
            await chat.ask(f"collect: s_w1 as history{key and ' by ' + key}")
    return card.text, (await rows_of(chat)).n.sum()


@pytest.mark.parametrize(
    ("key", "header", "first", "second", "total"),
    [
        ("id", "id,state,n", "007,open,1 008,open,20", "8,paid,300", 301),
        ("id", "id,state,n", "7,open,1 8,open,20", "008,paid,300 009,open,4000", 4301),
        ("id, line", "id,line,n", "007,1,1 007,2,20", "7,2,300", 301),
        ("id", "id,state,n", "01,a,1 001,b,20", "01,a,300", 320),
        ("mail", "mail,n", "tan1@example.com,1 ida@example.com,20", "Tan1@example.com,300", 320),
        ("id", "id,n", "inv-1,1 inv-2,20 inv-3,300", "INV-2,4000 INV-3,50000", 54001),
        ("id", "id,n", "a1Bc,1 a2Bc,20", "a1bC,300 a2bC,4000", 4321),
        ("order, line", "order,line,n", "A1,1,1 A2,1,20 ,1,300", "A2,1,4000 ,1,50000", 54301),
        ("line, order", "order,line,n", "A1,1,1 A2,1,20 ,1,300", "B1,1,4000 ,1,300", 4321),
        ("order, line", "order,line,n", "A1,1,1 A1,2,20 A1,3,0 ,1,300", ",1,4000", 4321),
        ("sku, size", "sku,size,n", "hat,,1 top,S,20 cap,S,300", "hat,,4000", 4320),
        ("day, shop", "day,shop,n", "2026-12-01,a,1 2026-12-01,,20", "2026-12-01,,300", 301),
        ("day, shop", "day,shop,n", "2026-12-01,a,1 ,a,20", "2026-12-02,a,300 ,a,4000", 4321),
        ("id", "id,n,exported", "A,1,2026-12-01 ,20,2026-12-01", "B,300,2026-12-08 ,20,2026-12-08", 321),
    ],
)
async def test_a_key_names_one_row_however_it_is_written(planner, key, header, first, second, total):
    assert (await collected(planner, key, header, first, second))[1] == total


async def test_codes_get_the_leading_zeros_that_only_a_later_issue_has(planner):
    await collected(planner, "id", "id,zip,n", "1,2134,1 2,10001,20", "3,02134,300 4,10001,4000")
    assert (await rows_of(planner)).groupby("zip").n.sum().to_dict() == {"02134": 301, "10001": 4020}


async def test_a_back_fill_that_shares_rows_is_named_and_offered_a_key(planner):
    await upload(planner, {"s 2026-12-14": "id,n\nB,20\nC,300\n"})
    await planner.ask("collect: s_2026_12_14 as history")
    [card] = await upload(planner, {"s 2026-12-07": "id,n\nA,1\nB,20\n"})
    assert "I did not add s 2026-12-07.csv" in card.text
    await planner.ask(next(offer.text for offer in card.offers if offer.label == "By id"))
    assert (await rows_of(planner)).n.sum() == 321


@pytest.mark.parametrize(
    ("prefix", "names", "is_doubted"),
    [("", "xyz", True), ("", "abc", False), ("R-", "vwxyz", True), ("R-", "abcde", False)],
)
async def test_a_key_that_starts_again_for_other_rows_gives_no_figure(planner, prefix, names, is_doubted):
    first = " ".join(
        f"{prefix}{at},{name},2026-12-0{at},{'paid' if at < 5 else 'late'},{at**4 + 7}"
        for at, name in enumerate("abcde"[: len(names)], 1)
    )
    second = " ".join(f"{prefix}{at},{name},2026-12-1{at},paid,{at**3 * 11}" for at, name in enumerate(names, 1))
    _, total = await collected(planner, "id", "id,who,day,state,n", first, second)
    answer = await planner.ask("total n in history", thread="new")
    assert ("starts again" in answer.text, f"{total:,}" in answer.text) == (is_doubted, not is_doubted)


@pytest.mark.parametrize("day", ["Updated", "Date"])
async def test_a_few_orders_that_come_again_under_a_bare_number_get_the_question(planner, day):
    first = [f"{41000 + at},2026-12-0{at % 7 + 1},open,{100 + 37 * at}" for at in range(20)]
    second = [f"{41000 + at},2026-12-1{at % 7},shipped,{100 + 37 * at}" for at in (3, 11, *range(20, 38))]
    card, _ = await collected(planner, "", f"Order,{day},Status,n", " ".join(first), " ".join(second))
    assert "2 rows in common" in card


async def test_a_key_that_starts_again_in_an_earlier_batch_gives_no_figure(planner, monkeypatch):
    monkeypatch.setattr("bot.following.collecting._AT_ONCE", 2)
    for week, names, start in (1, "abc", 0), (2, "xyz", 0), (3, "pqr", 50):
        rows = (f"{start + at},{name},2026-11-{week - 1}{at},{at**4 * week + 7}\n" for at, name in enumerate(names, 1))
        await upload(planner, {f"s w{week}": "id,who,day,n\n" + "".join(rows)})
    await planner.ask("collect: s_w1 as history by id")
    assert "starts again" in (await planner.ask("total n in history", thread="new")).text


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("day,n,at", "2026-12-01,1,2026-12-03 2026-12-02,20,2026-12-03", "2026-12-02,20,2026-12-09"),
        ("who,n,exported_at", "a,1,2026-12-03T09:00:01 b,20,2026-12-03T09:00:02", "b,20,2026-12-09T09:00:01"),
        ("day,n,run", "2026-12-01,1,first 2026-12-02,20,first", "2026-12-02,20,second 2026-12-03,5,second"),
        ("month,n", "2026-09,1 2026-10,20", "2026-10,25 2026-11,300"),
        ("when,n", "Sep-2026,1 Oct-2026,20", "Oct-2026,25"),
        ("week,n", "47,1 48,20", "48,25 49,300"),
        ("when,n", "2026-Q2,1 2026-Q3,20", "2026-Q3,25"),
        ("year,month,n", "2026,9,1 2026,10,20", "2026,10,25 2026,11,300"),
        ("week,store,n", "48,12,1 48,14,20", "48,14,25 49,12,300 49,14,5"),
    ],
)
async def test_without_a_key_a_period_that_comes_again_gets_the_question(planner, header, first, second):
    card, total = await collected(planner, "", header, first, second)
    assert ("Which column tells one row from another?" in card, total) == (True, 21)


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("day,n,exported", "2026-12-01,1,2026-12-03 2026-12-02,20,2026-12-03", "2026-12-04,20,2026-12-09"),
        ("day,shop,n", "2026-12-01,a,1 2026-12-01,b,20", "2026-12-02,b,20"),
        ("year,month,n", "2025,9,1 2025,10,20", "2026,9,1 2026,10,19"),
        ("week,shop,n", "48,a,1 48,b,20", "49,a,1 49,b,19"),
        ("day,n", "Mon,1 Tue,20", "Mon,2 Tue,18"),
        ("day,shop,n", "2026-12-01,a,1 2026-12-02,a,20", "2026-12-01,b,2 2026-12-02,b,18"),
    ],
)
async def test_without_a_key_other_periods_are_added_with_no_question(planner, header, first, second):
    assert (await collected(planner, "", header, first, second))[1] == 41


@pytest.mark.parametrize(("old", "new"), [("tan@example.com", "Tan@example.com"), ("00135", "135")])
async def test_hiding_the_key_changes_no_total_and_shows_no_value(planner, old, new):
    assert (await collected(planner, "who", "who,n", f"{old},1 00777,20", f"{new},300"))[1] == 320
    await planner.ask("hide: who")
    assert (await rows_of(planner)).n.sum() == 320
    await upload(planner, {"s w3": f"who,n\n{old},4000\n"})
    rows = await rows_of(planner)
    assert (rows.n.sum(), {one[:4] for one in rows.who}) == (4020, {"hid_"})
    assert "00777" not in "".join(table.model_dump_json() for table in await planner.channel.tables.all())
    await planner.ask("unhide: who")
    assert list((await rows_of(planner)).who) == ["00777", old]


async def test_hiding_a_column_leaves_the_question_of_the_key(planner):
    await upload(planner, {"s w1": "day,n\n2026-12-01,1\n2026-12-02,20\n"})
    for text in "hide: n", "collect: s_w1 as history":
        await planner.ask(text)
    [card] = await upload(planner, {"s w2": "day,n\n2026-12-02,25\n2026-12-03,300\n"})
    assert "1 row in common" in card.text


ASKED = "Which column tells one row from another?"
BANK, HOURS = "date,payee,n,status", "date,person,n"


def on(rows):
    """`@7` is the 7th of December."""
    return re.sub(r"@(\d+)", lambda found: f"2026-12-{found[1]:0>2}", rows)


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        (BANK, "@1,Rent,900,posted @7,Cafe,4,pending", "@7,Cafe,4,posted @8,Fuel,60,posted"),
        (
            BANK,
            "@6,Cafe,4,posted @7,Bus,2,posted @7,Gym,30,posted @7,Cafe,4,pending",
            "@7,Cafe,4,posted @7,Fuel,60,posted @7,Shop,9,posted",
        ),
        (BANK, "@1,Rent,900,posted ,Cafe,4,pending", "@8,Cafe,4,posted @8,Fuel,60,posted"),
        (BANK + ",memo", "@1,Rent,900,posted,a @7,Cafe,4,pending,", "@7,Cafe,4,posted, @8,Fuel,60,posted,b"),
        (BANK + ",balance", "@1,Rent,900,posted,50 @7,Cafe,4,pending,", "@7,Cafe,4,posted,46 @8,Fuel,6,posted,40"),
        ("customer,n,days overdue", "Acme,500,3 Bolt,70,10 Cog,9,40", "Acme,500,10 Dyn,80,1 Elm,5,2"),
        ("customer,due,days overdue,n", "Acme,@1,6,500 Acme,@1,6,70 Cog,@2,5,9", "Acme,@1,13,500 Dyn,@9,5,80"),
        ("customer,n,days,band", "Acme,500,28,new Bolt,70,25,new", "Acme,500,35,late Bolt,70,32,late Cog,9,1,new"),
        ("as of,customer,n,days", "@7,Acme,500,3 @7,Bolt,70,10", "@14,Acme,500,10 @14,Dyn,80,1"),
        ("ticket id,date,status,n", "T7,@1,open,1 T9,@2,open,2", "T9,@9,closed,5 T12,@10,open,1"),
        ("customer id,order id,date,n", "C7,81,@1,5 C9,85,@2,6", "C9,85,@9,7 C4,88,@10,1"),
        ("deal,stage,last modified,n", "Acme,lead,@1,500 Bolt,won,@2,70", "Acme,won,@9,500 Cog,lead,@10,9"),
        ("no,date,item,n", "1,@1,tea,5 2,@2,jam,7 3,@3,bun,9", "1,@3,bun,9 2,@4,pie,4 3,@5,egg,2"),
        ("id,subject,status,n", "1,login,open,5 2,crash,open,7", "1,login,done,6 2,crash,done,9 3,typo,open,1"),
        ("deal,stage,closes,n", "Acme,lead,@1,500 Bolt,lead,@2,70", "Acme,won,@8,500 Bolt,lost,@9,70 Cog,lead,@9,9"),
        ("deal,closes,n", "Acme,@10,500 Bolt,@20,70", "Acme,@17,500 Cog,@28,9"),
        ("customer id,plan,n", "C7,basic,5 C9,pro,20", "C7,pro,21 C9,max,50"),
    ],
)
async def test_rows_that_come_again_with_a_change_get_the_question(planner, header, first, second):
    card, _ = await collected(planner, "", header, on(first), on(second))
    assert (ASKED in card, len(await rows_of(planner))) == (True, len(first.split()))


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("employee id,date,n", "E4,@1,8 E7,@2,8 E9,@2,6", "E4,@8,8 E7,@9,8 E9,@9,6"),
        ("person,week ending,n", "P1,@6,40 P2,@6,40 P3,@6,32", "P1,@13,40 P2,@13,40 P3,@13,32"),
        ("month,date,person,n", "Dec,@1,Al,8 Dec,@2,Bo,6", "Dec,@8,Al,8 Dec,@9,Bo,6"),
        ("customer_id,date,n", "17,@1,5 42,@2,70 58,@3,9", "42,@8,70 17,@9,6 99,@9,1"),
        ("customer_id,item,n", "17,tea,5 42,jam,70 58,bun,9", "42,pie,3 63,tea,6 99,egg,1"),
        ("id,date,item,n", "1,@1,tea,5 2,@2,jam,7 3,@3,bun,9", "1,@8,tea,5 2,@9,pie,4 3,@9,egg,2"),
        ("#,item,paid,n", "1,tea,yes,5 2,jam,yes,7 3,bun,yes,9", "1,pie,yes,4 2,tea,yes,6 3,egg,yes,2"),
        ("date,payee,n", "@6,Rent,900 @7,Cafe,4 @7,Bus,2", "@7,Cafe,6 @7,Fuel,60 @8,Gym,30"),
        ("date,item_id,n", "@7,K1,5 @7,K2,70 @7,K3,9", "@14,K1,5 @14,K2,64 @14,K3,9"),
        ("snapshot_date,sku,n", "@7,hat,5 @7,top,70 @7,cap,9", "@14,hat,5 @14,top,64 @14,cap,9"),
        (HOURS, "@6,Al,8 @6,Bo,8 @7,Al,8", "@7,Bo,8 @8,Al,8 @8,Bo,8"),
    ],
)
async def test_different_rows_of_the_same_people_or_days_are_added_with_no_question(planner, header, first, second):
    await collected(planner, "", header, on(first), on(second))
    assert len(await rows_of(planner)) == len(f"{first} {second}".split())


@pytest.mark.parametrize(
    ("header", "first", "second", "label", "total"),
    [
        (HOURS, "@1,Al,1 @1,Bo,20 @2,Al,300", "@2,Al,4000 @2,Bo,50000 @3,Al,0", "By date, person", 54021),
        (HOURS, "@1,Al,1 @2,Bo,20", "@2,Bo,300 @3,Al,4000", "By date, person", 4301),
        ("date,r and d,n", "@1,Al,1 @1,Bo,20", "@1,Bo,300 @2,Bo,4000", "By date, r and d", 4301),
        (BANK, "@7,Cafe,1,pending @7,Cafe,20,pending", "@7,Cafe,1,posted @7,Cafe,300,posted", "By date, payee, n", 321),
    ],
)
async def test_the_first_button_is_a_key_that_gives_the_right_total(planner, header, first, second, label, total):
    await collected(planner, "", header, on(first), on(second))
    offer = (await planner.ask("collect: s_w2 as history")).offers[0]
    await planner.ask(offer.text)
    assert (offer.label, (await rows_of(planner)).n.sum()) == (label, total)


@pytest.mark.parametrize("header", ["item,n", "file,n"])
async def test_the_question_says_how_to_keep_every_row_and_is_not_asked_again(planner, header):
    card, _ = await collected(planner, "", header, "tea,1 jam,20", "tea,1 bun,300")
    await planner.ask(re.search(r"collect: [\w ]+", card.replace("\\", ""))[0], author="U2")
    await upload(planner, {"s w3": f"{header}\ntea,1\npie,4000\n"})
    assert (await rows_of(planner)).n.sum() == 4323


@pytest.mark.parametrize("key", ["", " by id", " by file"])
@pytest.mark.parametrize("name", ["s 2026-12-07", "s 2026-12-07 (1)"])
async def test_a_file_that_is_sent_again_with_corrections_takes_the_place_of_the_first(planner, key, name):
    await upload(
        planner, {"s 2026-11-30": "id,who,n\nZ,z,50000\n", "s 2026-12-07": "id,who,n\nA,a,1\nB,b,20\nC,c,300\n"}
    )
    await planner.ask(f"collect: s_2026_12_07 as history{key}")
    [card] = await upload(planner, {name: "id,who,n\nA,a,1\nC,c,4000\n"})
    assert ("has taken the place of" in card.text, (await rows_of(planner)).n.sum()) == (True, 54001)
    await upload(planner, {"s 2026-12-14": "id,who,n\nD,d,600000\n"})
    assert (await rows_of(planner)).n.sum() == 654001


@pytest.mark.parametrize("second", ["C,@1,300 D,@2,4000", "B,@2,20 C,@3,4300"])
async def test_a_file_of_the_same_name_with_other_rows_or_later_days_takes_no_row_away(planner, second):
    for name, rows in ("s Dec", "A,@1,1 B,@2,20"), ("s Dec (1)", second):
        await upload(planner, {name: "\n".join(["id,day,n", *on(rows).split()])})
        await planner.ask("collect: s_dec as history by id")
    assert (await rows_of(planner)).n.sum() == 4321


async def test_two_unlike_snapshots_of_one_period_are_asked_about_once(planner):
    await collected(planner, "file", "item,n", "tea,1")
    [card] = await upload(planner, {"s w1 (1)": "item,n\ntea,20\n"})
    assert (await rows_of(planner)).n.sum() == 1
    await planner.ask(card.offers[0].text, author="U2")
    await upload(planner, {"s w2": "item,n\ntea,300\n", "s w2 (1)": "item,n\ntea,4000\n"})
    assert (await rows_of(planner)).n.sum() == 4321


async def test_a_file_with_no_date_in_its_name_counts_once_when_it_is_sent_twice_in_a_day(planner):
    await planner.ask("collect: df as history by file", {"s.csv": b"item,n\ntea,1\n"}, at=DECEMBER)
    for days, name in (0.001, "s (1)"), (7, "s (2)"):
        await upload(planner, {name: "item,n\ntea,1\n"}, at=DECEMBER + days * DAY)
    assert list((await rows_of(planner)).file) == ["s.csv", "s (2).csv v3"]


async def test_of_two_collections_that_want_one_name_at_once_only_one_is_confirmed(planner):
    await upload(planner, {"tea": "id,n\nA,1\nB,20\n", "jam": "code,n\nC,300\nD,4000\n"})
    asking = (planner.ask(f"collect: {name} as history", thread=name, author=name) for name in ("tea", "jam"))
    made = [total for total, answer in zip((21, 4300), await asyncio.gather(*asking), strict=True) if answer.changes]
    assert len(made) == 1
    assert f"{made[0]:,}" in (await planner.ask("total n in history", thread="new")).text
