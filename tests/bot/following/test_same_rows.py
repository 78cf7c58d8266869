"""Which rows of two issues are the same row."""

import pytest

from tests.bot.following.test_collections import rows_of
from tests.bot.following.test_untidy_issues import upload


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
