"""A cell opens the channel's uploads by their file names."""

import io

import openpyxl
import pytest

from tests.fakes.openai import run
from tests.rig import SALES, notices_of

FILES = {"sales.csv": SALES, "Q3 costs.csv": b"item,cost\nRent,7\n"}


@pytest.mark.parametrize(
    ("code", "output", "sources"),
    [
        ("pd.read_csv('sales.csv').revenue.sum()", "65", ["sales.csv"]),
        ("open('./Q3 costs.csv').read().split()[-1]", "Rent,7", ["Q3 costs.csv"]),
        ("q = 3\npd.read_csv(f'Q{q} costs.csv').cost.sum()", "7", ["Q3 costs.csv"]),
        ("import glob; sorted(glob.glob('*.csv'))", "['Q3 costs.csv', 'sales.csv']", ["Q3 costs.csv", "sales.csv"]),
        ("import os; len(os.listdir())", "2", ["Q3 costs.csv", "sales.csv"]),
    ],
)
async def test_an_upload_is_opened_by_name_and_is_the_source(chat, model, code, output, sources):
    await chat.ask("", FILES, thread="earlier")
    model.script(run(code), "Done.")
    answer = await chat.ask("Go.")
    assert answer.steps[0].output == output
    assert sorted(source.partition(",")[0] for source in answer.sources) == sources
    assert answer.files == ()


async def test_a_workbooks_formulas_and_comments_can_be_read(cell):
    book = openpyxl.Workbook()
    for row in ["item", "cost"], ["Rent", 7], ["Tea", "=B2*2"]:
        book.active.append(row)
    book.active["B2"].comment = openpyxl.comments.Comment("per week", "")
    book.save(saved := io.BytesIO())
    code = "import openpyxl; s = openpyxl.load_workbook('b.xlsx').active; s['B3'].value, s['B2'].comment.text"
    assert (await cell(code, {"b.xlsx": saved.getvalue()})).output == "('=B2*2', 'per week')"


async def test_writing_to_an_uploads_name_leaves_the_stored_file_alone(cell, chat):
    step = await cell("df.head(1).to_csv('sales.csv', index=False)", {"sales.csv": SALES})
    assert [file.name for file in step.files] == ["sales.csv"]
    assert bytes(await chat.channel.tables.original((await chat.channel.tables.all())[0])) == SALES
    assert (await cell("len(pd.read_csv('sales.csv'))", thread="other")).output == "3"


async def test_a_thread_keeps_its_version_of_a_file_until_someone_uploads_into_it(cell, chat):
    await chat.ask("", FILES, thread="earlier")
    await cell("def cost(): return pd.read_csv('Q3 costs.csv').cost.sum()")
    await chat.ask("", {"Q3 costs.csv": b"item,cost\nRent,8\n"}, thread="elsewhere")
    assert (await cell("cost()")).output == "7"
    assert (await cell("cost()", {"Q3 costs.csv": b"item,cost\nRent,9\n"})).output == "9"


async def test_another_channels_upload_cannot_be_opened(cell, open_chat):
    other = await open_chat()
    await other.ask("", {"secret.csv": SALES})
    path = await other.channel.tables.original_for_sandbox((await other.channel.tables.all())[0].id)
    assert "FileNotFoundError" in (await cell("open('secret.csv').read()", FILES)).output
    assert "PermissionError" in (await cell(f"open({str(path)!r}).read()")).output


async def test_a_file_name_cannot_lead_out_of_the_folder(cell, tmp_path):
    name = str(tmp_path / "planted.csv")
    assert not (await cell(f"open({name!r}).read()", {name: SALES, "../up.csv": SALES})).ok
    assert not (tmp_path / "planted.csv").exists()


async def test_a_pin_gives_the_new_file_the_old_name(cell, chat):
    await cell("pd.read_csv('sales.csv').revenue.sum()", {"sales.csv": SALES})
    assert "must have the first one's format" in notices_of(await chat.ask("pin: total"))[-1]
    answer = await chat.ask("run: total", {"week 2.csv": SALES + b"East,Tea,35\n"}, thread="next")
    assert "**100**" in answer.text


@pytest.mark.parametrize(
    "code",
    [
        "import seaborn as sns; sns.barplot(df, x='region', y='revenue')",
        "import statsmodels.formula.api as smf; smf.ols('revenue ~ region', df).fit().params",
        "df.to_excel('a.xlsx', engine='xlsxwriter'); assert len(pd.read_excel('a.xlsx')) == 3",
        "df.style.background_gradient().to_excel('a.xlsx'); assert 'North' in df.style.to_html()",
        "import shutil; shutil.copy2('sales.csv', 'b.csv'); assert len(pd.read_csv('b.csv')) == 3",
    ],
    ids=["seaborn", "statsmodels", "xlsxwriter", "style", "copy"],
)
async def test_what_models_import_works(cell, code):
    step = await cell(code, {"sales.csv": SALES})
    assert step.ok, step.output


async def test_a_cell_that_does_not_use_those_libraries_does_not_load_them(cell):
    assert (await cell("import sys; {'seaborn', 'statsmodels', 'xlsxwriter'} & set(sys.modules)")).output == "set()"


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("import plotly", "seaborn, scipy, statsmodels"),
        ("pd.read_csv('/mnt/data/sales.csv')", "by these bare names: 'sales.csv'"),
        ("import subprocess; subprocess.run(['ls'])", "No process can be started"),
        ("import multiprocessing; multiprocessing.Pool(2)", "No process can be started"),
        ("import asyncio; asyncio.run(asyncio.sleep(0))", "asyncio does not run here"),
        ("import socket; socket.socket()", "no network"),
        ("import sqlite3; sqlite3.connect('a.db').execute('create table t (a)')", '":memory:"'),
    ],
)
async def test_an_error_says_what_to_use(cell, code, advice):
    assert advice in (await cell(code, {"sales.csv": SALES})).output


@pytest.mark.parametrize(
    ("code", "unverified"),
    [
        ("pd.read_csv('costs 7731.csv').cost.sum()", ()),
        ("import io; open('costs 7731.csv').close(); pd.read_csv(io.StringIO('cost\\n400\\n19')).cost.sum()", ("419",)),
    ],
)
async def test_a_number_from_an_opened_upload_is_traced_and_a_typed_one_is_not(chat, model, code, unverified):
    model.script(run(code), "It is 419.", "It is 419.")
    answer = await chat.ask("Total cost?", {"costs 7731.csv": b"item,cost\nRent,300\nTea,119\n"})
    assert answer.steps[0].output == "419"
    assert tuple(answer.unverified) == unverified
