import io
import time

import openpyxl
import pytest

from bot.channel.thread import Thread
from bot.messages import Author, Question
from bot.runtime.turn_state import Turn
from bot.sources.uploads import add_grid
from tests.rig import Recorder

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
    assert any('say "dates are day first"' in notice for notice in first.notices)
    again = await planner.ask("No, the dates are day first.", author="bob")
    assert "I read orders.csv again: dates are day first" in again.text
    old, new = await planner.channel.tables()
    assert (new.name, new.version, new.head[0][0], new.notices) == ("orders", 2, "2024-02-01", ())
    same = ("upload_id", "post_id", "author", "uploaded_at", "uploaded_on", "original")
    assert [getattr(new, field) for field in same] == [getattr(old, field) for field in same]
    assert "**301**" in (await planner.ask(FEBRUARY)).text
    assert "**301**" in (await planner.ask(FEBRUARY, thread="another")).text


async def test_an_overrule_sent_with_the_file_and_a_question_applies_at_once(planner):
    answer = await planner.ask(f"Dates are day first. {FEBRUARY}", {"orders.csv": ORDERS})
    assert "**301**" in answer.text
    assert len(await planner.channel.tables()) == 1


async def test_an_overrule_followed_by_a_question_answers_from_the_new_reading(planner):
    await planner.ask("total units", {"orders.csv": ORDERS})
    answer = await planner.ask(f"dates are dd/mm/yyyy, so {FEBRUARY}")
    assert "**301**" in answer.text
    assert any("I read orders.csv again" in notice for notice in answer.notices)


async def test_a_choice_carries_over_to_files_with_the_same_header_in_that_channel_only(planner, open_chat):
    await planner.ask("dates are day first", {"orders.csv": ORDERS})
    later = await planner.ask("", {"may.csv": b"Date;Units\n01/05/2024;7\n"}, thread="later")
    await planner.ask("", {"other.csv": b"day,count\n01/05/2024,7\n"}, thread="other")
    assert [table.head[0][0] for table in await planner.channel.tables()] == ["2024-02-01", "2024-05-01", "2024-01-05"]
    assert any("earlier file with this header: dates are day first" in notice for notice in later.notices)
    elsewhere = await open_chat()
    await elsewhere.ask("", {"orders.csv": ORDERS})
    assert (await elsewhere.channel.tables())[0].head[0][0] == "2024-01-02"


async def test_a_forgotten_choice_no_longer_carries_over(planner):
    await planner.ask("dates are day first", {"orders.csv": ORDERS})
    assert (await planner.ask("forget: reading orders", author="someone else")).status == "refused"
    await planner.ask("forget: reading orders")
    await planner.ask("", {"may.csv": b"date,units\n01/05/2024,7\n"}, thread="later")
    assert [table.head[0][0] for table in await planner.channel.tables()] == ["2024-02-01", "2024-01-05"]


async def test_a_header_row_carries_over_although_the_title_grows(planner):
    await planner.ask("", {"a.csv": b"from,to\nParis,Rome\nOslo,Bern\n"})
    await planner.ask("the header is row 2")
    await planner.ask("", {"b.csv": b"x,y\nfrom,to\nParis,Rome\nLima,Quito\n"})
    later = (await planner.channel.tables())[-1]
    assert ([column.name for column in later.columns], later.head) == (["Paris", "Rome"], (("Lima", "Quito"),))


async def test_hidden_sheets_are_read_when_asked_for_and_the_first_table_keeps_its_name(planner):
    book = workbook(hidden=["Old"], Old=[["item", "cost"], ["a", 1]], Now=[["name", "units"], ["x", 5]])
    first = await planner.ask("", {"book.xlsx": book})
    assert any("hidden sheets" in notice for notice in first.notices)
    await planner.ask("read the hidden sheets")
    assert {table.name: table.sheet for table in await planner.channel.tables()} == {"book": "Now", "book_old": "Old"}
    assert "**5**" in (await planner.ask("total units")).text


async def test_a_header_row_is_set_for_the_sheet_that_is_named(planner):
    rows = [["a", "b"], ["c", "d"], ["e", "f"]]
    await planner.ask("", {"book.xlsx": workbook(One=[["n", "m"], [1, 2]], Two=rows)})
    await planner.ask("in sheet Two, the header is row 2")
    current = {table.name: [column.name for column in table.columns] for table in await planner.channel.tables()}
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
    assert (answer.status, reply in answer.text) == ("failed", True)


async def test_a_pasted_table_is_read_and_the_rest_is_the_question(planner):
    answer = await planner.ask("total units ```item,units\nTea,2\nCocoa,5```")
    assert "**7**" in answer.text
    assert [table.name for table in await planner.channel.tables()] == ["pasted"]


async def test_a_refused_file_leaves_the_channel_as_it_was(planner):
    await planner.ask("", {"orders.csv": ORDERS})
    before = await planner.channel.tables(), sorted(await planner.channel.files.digests())
    answer = await planner.ask("total units", {"orders.csv": b"%PDF-1.7 ..."})
    assert (answer.status, answer.text[:44]) == ("failed", "I couldn't read `orders.csv`: it is a PDF, w")
    assert (await planner.channel.tables(), sorted(await planner.channel.files.digests())) == before


async def test_a_sheets_bare_cells_are_stored_once_and_never_become_df(planner):
    await planner.ask("", {"t.csv": b"Title\n\nitem,units\nTea,2\n"})
    [table] = await planner.channel.tables()
    question = Question(id="q", place=planner.place(), author=Author(id="U1"), text="", asked_at=time.time())
    turn = Turn(question, planner.services, planner.channel, Thread("t", ()), Recorder({}))
    cells = await add_grid(turn, table)
    assert (cells.name, [column.name for column in cells.columns]) == ("t_cells", ["A", "B"])
    assert cells.head == (("Title", None), (None, None), ("item", "units"), ("Tea", "2"))
    assert await add_grid(turn, table) == cells
    await turn.take_in([])
    assert turn.scope["df"] == table
