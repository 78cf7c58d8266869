import io

import openpyxl
import pytest

from bot.channel.scope import scope_of
from bot.sources.files import add_grid
from tests.fakes.openai import echo, run
from tests.rig import notices_of

ORDERS = b"date,units\n01/02/2024,1\n03/04/2024,20\n05/02/2024,300\n"
FEBRUARY = "total units in February 2024"


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


async def test_an_overrule_makes_a_new_version_of_the_same_upload(planner):
    first = await planner.ask("", {"orders.csv": ORDERS}, author="ann", at=1_700_000_000)
    assert any('say "dates are day first"' in notice for notice in notices_of(first))
    again = await planner.ask("No, the dates are day first.", author="bob")
    assert "I read orders.csv again: dates are day first" in again.text
    old, new = await planner.channel.tables.all()
    assert new.name == "orders"
    assert new.version == 2
    assert new.head[0][0] == "2024-02-01"
    assert new.notices == ()
    assert new.origin == old.origin
    assert new.data.original == old.data.original
    assert "**301**" in (await planner.ask(FEBRUARY)).text
    assert "**301**" in (await planner.ask(FEBRUARY, thread="another")).text


async def test_an_overrule_sent_with_the_file_and_a_question_applies_at_once(planner):
    answer = await planner.ask(f"Dates are day first. {FEBRUARY}", {"orders.csv": ORDERS})
    assert "**301**" in answer.text
    assert len(await planner.channel.tables.all()) == 1


async def test_an_overrule_followed_by_a_question_answers_from_the_new_reading(planner):
    await planner.ask("total units", {"orders.csv": ORDERS})
    answer = await planner.ask(f"dates are dd/mm/yyyy, so {FEBRUARY}")
    assert "**301**" in answer.text
    assert any("I read orders.csv again" in notice for notice in notices_of(answer))


async def test_a_choice_carries_over_to_files_with_the_same_header_in_that_channel_only(planner, open_chat):
    await planner.ask("dates are day first", {"orders.csv": ORDERS})
    later = await planner.ask("", {"may.csv": b"Date;Units\n01/05/2024;7\n"}, thread="later")
    await planner.ask("", {"other.csv": b"day,count\n01/05/2024,7\n"}, thread="other")
    assert [table.head[0][0] for table in await planner.channel.tables.all()] == [
        "2024-02-01",
        "2024-05-01",
        "2024-01-05",
    ]
    assert any("earlier file with this header: dates are day first" in notice for notice in notices_of(later))
    elsewhere = await open_chat()
    await elsewhere.ask("", {"orders.csv": ORDERS})
    assert (await elsewhere.channel.tables.all())[0].head[0][0] == "2024-01-02"


async def test_a_forgotten_choice_no_longer_carries_over(planner):
    await planner.ask("dates are day first", {"orders.csv": ORDERS})
    assert (await planner.ask("forget: reading orders", author="someone else")).status == "refused"
    await planner.ask("forget: reading orders")
    await planner.ask("", {"may.csv": b"date,units\n01/05/2024,7\n"}, thread="later")
    assert [table.head[0][0] for table in await planner.channel.tables.all()] == ["2024-02-01", "2024-01-05"]


async def test_a_header_row_carries_over_although_the_title_grows(planner):
    await planner.ask("", {"a.csv": b"from,to\nParis,Rome\nOslo,Bern\n"})
    await planner.ask("the header is row 2")
    await planner.ask("", {"b.csv": b"x,y\nfrom,to\nParis,Rome\nLima,Quito\n"})
    later = (await planner.channel.tables.all())[-1]
    assert [column.name for column in later.columns] == ["Paris", "Rome"]
    assert later.head == (("Lima", "Quito"),)


async def test_hidden_sheets_are_read_when_asked_for_and_the_first_table_keeps_its_name(planner):
    book = workbook(hidden=["Old"], Old=[["item", "cost"], ["a", 1]], Now=[["name", "units"], ["x", 5]])
    first = await planner.ask("", {"book.xlsx": book})
    assert any("hidden sheets" in notice for notice in notices_of(first))
    await planner.ask("read the hidden sheets")
    assert {table.name: table.sheet for table in await planner.channel.tables.all()} == {
        "book": "Now",
        "book_old": "Old",
    }
    assert "**5**" in (await planner.ask("total units")).text


async def test_a_header_row_is_set_for_the_sheet_that_is_named(planner):
    rows = [["a", "b"], ["c", "d"], ["e", "f"]]
    await planner.ask("", {"book.xlsx": workbook(One=[["n", "m"], [1, 2]], Two=rows)})
    await planner.ask("in sheet Two, the header is row 2")
    current = {table.name: [column.name for column in table.columns] for table in await planner.channel.tables.all()}
    assert current == {"book_one": ["n", "m"], "book_two": ["c", "d"]}


@pytest.mark.parametrize(
    ("files", "text", "reply"),
    [
        (None, "dates are day first", "no table here"),
        ({"orders.csv": ORDERS}, "read price as text", "no column called `price`"),
        ({"orders.csv": ORDERS}, "dates are day first in q3.csv", "called `q3.csv`"),
    ],
)
async def test_an_overrule_of_nothing_says_so(planner, files, text, reply):
    await planner.ask("", files)
    answer = await planner.ask(text)
    assert answer.status == "failed"
    assert reply in answer.text


async def test_a_pasted_table_is_read_and_the_rest_is_the_question(planner):
    answer = await planner.ask("total units ```item,units\nTea,2\nCocoa,5```")
    assert "**7**" in answer.text
    assert [table.name for table in await planner.channel.tables.all()] == ["pasted"]


async def test_a_refused_file_leaves_the_channel_as_it_was(planner):
    await planner.ask("", {"orders.csv": ORDERS})
    before = await planner.channel.tables.all(), sorted(await planner.channel.files.digests())
    answer = await planner.ask("total units", {"orders.csv": b"%PDF-1.7 ..."})
    assert answer.status == "failed"
    assert answer.text[:44] == "I couldn't read `orders.csv`: it is damaged "
    assert (await planner.channel.tables.all(), sorted(await planner.channel.files.digests())) == before


async def test_a_sheets_bare_cells_are_stored_once_and_never_become_df(planner):
    await planner.ask("", {"t.csv": b"Title\n\nitem,units\nTea,2\n"})
    [table] = await planner.channel.tables.all()
    cells = await add_grid(planner.services, planner.channel, table)
    assert cells.name == "t_cells"
    assert [column.name for column in cells.columns] == ["A", "B"]
    assert cells.head == (("Title", None), (None, None), ("item", "units"), ("Tea", "2"))
    assert await add_grid(planner.services, planner.channel, table) == cells
    assert scope_of(await planner.channel.tables.all(), {}, [], [])["df"] == table


async def test_durations_keep_the_type_name_text_and_are_timedeltas_in_a_cell(chat, model):
    model.script(run("print(df['week'].sum().total_seconds() / 3600)"), echo)
    answer = await chat.ask("Total hours?", {"hours.csv": b"who,week\nAl,37:30\nJo,40:15\nMo,\n"})
    [table] = await chat.channel.tables.all()
    assert table.columns[1].type == "text"
    assert table.columns[1].high == "40:15:00"
    assert "77.75" in answer.text


@pytest.mark.parametrize(
    ("first", "later", "code"),
    [
        ("07:30", "37:30", "df['week'].str.split(':').map(lambda parts: int(parts[0]) + int(parts[1]) / 60).sum()"),
        ("37:30", "17:30", "df['week'].sum().total_seconds() / 3600"),
    ],
)
async def test_a_pin_keeps_running_whether_it_was_made_on_text_or_on_durations(chat, model, first, later, code):
    model.script(run(f"print({code})"), echo)
    await chat.ask("Total hours?", {"week1.csv": f"who,week\nAl,{first}\nJo,01:00\n".encode()})
    await chat.ask("pin: hours")
    answer = await chat.ask("run: hours", {"week2.csv": f"who,week\nAl,{later}\nJo,02:15\n".encode()}, thread="next")
    assert answer.status == "answered"
    assert f"{int(later[:2]) + 2}.75" in answer.text
