import csv
import io

import openpyxl
from hypothesis import given
from hypothesis import strategies as st

from bot.answer.outgoing import move_long_tables
from bot.finishing.spreadsheets import neutralise_text
from bot.text import markdown
from tests.fakes.openai import run
from tests.rig import notices_of

CELLS = st.text(st.sampled_from('=+-@ a1.,;"|\\*_`é\n\t'), max_size=6)


def rows_of(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


async def test_formulas_in_sent_files_become_text_and_numbers_stay_numbers(chat, model):
    upload = {"a.csv": b"=h,n\n=1+1,-1.5\n@x,2\nok,3\n"}
    code = "t = df\n"
    model.script(run(code + "t.to_csv('t.csv', index=False); t.to_excel('t.xlsx', index=False)"), "Sent.")
    text, workbook = [await chat.read(file) for file in (await chat.ask("Send the file", upload)).files]
    assert rows_of(text) == [["'=h", "n"], ["'=1+1", "-1.5"], ["'@x", "2.0"], ["ok", "3.0"]]
    sheet = openpyxl.load_workbook(io.BytesIO(workbook)).active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [("=1+1", "s"), (-1.5, "n")]


async def test_a_spreadsheet_that_cannot_be_checked_is_left_out(chat, model):
    model.script(run("open('t.xlsx', 'wb').write(b'PK\\x03\\x04 broken')"), "Sent.")
    answer = await chat.ask("Send the file")
    assert answer.files == ()
    assert "t.xlsx was left out" in notices_of(answer)[0]


@given(st.lists(st.tuples(CELLS, CELLS), max_size=4))
def test_no_cell_of_a_neutralised_file_starts_a_formula(rows):
    written = io.StringIO()
    csv.writer(written).writerows([("a", "b"), *rows])
    safe = rows_of(neutralise_text(written.getvalue().encode()))[1:]
    assert [tuple(cell.replace("'", "") for cell in row) for row in safe] == rows
    assert not any(cell.lstrip().startswith(("=", "@", "+a", "-a")) for row in safe for cell in row)


@given(CELLS, CELLS)
def test_a_long_table_keeps_every_cell_in_its_file(first, second):
    text, files = move_long_tables("Intro\n\n" + markdown.table(["a", "b"], [[first, second]] * 31) + "\n\nEnd")
    assert rows_of(files["table-1.csv"])[1:] == [[" ".join(first.split()), " ".join(second.split())]] * 31
    assert text.endswith("These are the first 10 and the last 3 of 31 rows; `table-1.csv` has them all.\n\nEnd")


def test_a_table_that_is_cut_keeps_its_total():
    text, _ = move_long_tables(markdown.table(["shop", "n"], [*([f"s{n}", "1"] for n in range(40)), ["Total", "40"]]))
    assert "| s9 | 1 |\n| … | … |\n| s38 | 1 |\n| s39 | 1 |\n| Total | 40 |\n\nThese" in text


def test_short_tables_and_code_blocks_stay_in_place():
    text = markdown.table(["a"], [["1"]] * 30) + "\n\n" + markdown.fenced(markdown.table(["a"], [["1"]] * 40))
    assert move_long_tables(text) == (text, {})


async def test_a_long_table_in_a_reply_is_attached(chat, model):
    model.script(markdown.table(["name"], [["=x"]] * 40))
    [file] = (await chat.ask("List")).files
    assert rows_of(await chat.read(file)) == [["name"], *[["'=x"]] * 40]


async def test_a_link_to_a_saved_file_becomes_its_label(chat, model):
    kept = "`[a](a.csv)`, [the source](https://example.com/a.csv)"
    model.script(f"![The chart](chart.png) and [the rows](sandbox:/mnt/data/rows.csv); {kept}")
    assert (await chat.ask("Send them")).text == f"The chart and the rows; {kept}"
