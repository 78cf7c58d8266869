import io
from datetime import datetime

import nbformat
import pyarrow as pa
import pyarrow.parquet as pq
from nbclient import NotebookClient

from tests.fakes.openai import call, run
from tests.rig import SALES

DAY = 86400
NO_THREADSHEET = "import sys; sys.modules['bot'] = sys.modules['adapters'] = None"


async def saved(chat, folder):
    answer = await chat.ask("export")
    folder.mkdir()
    for file in answer.files:
        (folder / file.name).write_bytes(await chat.read(file))
    notebook = nbformat.read(folder / "thread.ipynb", as_version=4)
    nbformat.validate(notebook)
    return answer, notebook


async def execute(notebook, folder):
    notebook.cells.insert(0, nbformat.v4.new_code_cell(NO_THREADSHEET))
    await NotebookClient(notebook, startup_timeout=150, resources={"metadata": {"path": folder}}).async_execute()


def shown(notebook, code):
    """The text and the number of pictures under each cell with this code."""
    found = []
    for outputs in (cell.outputs for cell in notebook.cells if cell.source == code):
        pictures = [output for output in outputs if "image/png" in output.get("data", ())]
        texts = [output.get("text") or output.data["text/plain"] for output in outputs if output not in pictures]
        found.append(("".join(texts).rstrip(), len(pictures)))
    return found


def typed_file():
    written = io.BytesIO()
    columns = {
        "code": ["007", None],
        "at": pa.array([datetime(2031, 1, 2, 3, 4, 5), None], pa.timestamp("s")),
        "on": [datetime(2031, 1, 2).date(), None],
        "flag": [True, None],
        "formula": ["=1+1", "NA"],
    }
    pq.write_table(pa.table(columns), written)
    return written.getvalue()


async def test_a_real_kernel_gets_the_threads_numbers(chat, model, tmp_path):
    files = {"sales.csv": SALES, "販売.parquet": typed_file(), "log.csv": b"at,n\n2031-01-02 03:04:05,1\n"}
    turns = [
        ("sales = sales[sales.revenue > 10]\nprint(sales.revenue.sum() / 3, today)", files),
        ("print(販売.to_dict('list'), 販売.dtypes, log.dtypes)", None),
        ("sales.groupby('region').revenue.sum().plot.bar()\nprint(len(sales), len(original('sales')), today)", None),
        ("open('log.csv').read(), len(pd.read_csv('sales.csv'))", None),
        (
            "per = sales.groupby('region').revenue.sum()\nprint(sql('select sum(revenue), max(region) from per'))",
            None,
        ),
        ("import random\nrandom.random(), np.random.rand(), np.random.default_rng().random()", None),
        ("sales.revenue.sum() - sales_v1.revenue.sum()", {"sales.csv": SALES + b"East,Tea,5\n"}),
    ]
    expected = {}
    for day, (code, uploads) in enumerate(turns):
        model.script(run("sales.drop(columns='revenue', inplace=True); 1 / 0"), run(code), f"Answer {day}.")
        step = (await chat.ask(f"Question {day}?", uploads, at=1.9e9 + day * DAY)).steps[1]
        assert step.ok
        expected[code] = [(step.output, len(step.charts))]
    await chat.ask("pin: growth")
    rerun = await chat.ask("run: growth", {"sales.csv": SALES + b"East,Tea,105\n"}, at=1.9e9 + 9 * DAY)
    for step in rerun.steps:
        expected.setdefault(step.cell.code, []).append((step.output, len(step.charts)))
    assert expected["sales.revenue.sum() - sales_v2.revenue.sum()"] == [("100", 0)]

    answer, notebook = await saved(chat, tmp_path / "out")
    assert [file.name.isascii() for file in answer.files] == [True] * 7
    assert {code: shown(notebook, code) for code in expected} == expected
    text = "\n".join(cell.source for cell in notebook.cells)
    assert ("## Question 3?" in text) == 1
    assert ("Answer 3." in text) == 1
    assert ("1 / 0" in text) == 0
    assert ("pin: growth" in text) == 0

    await execute(notebook, tmp_path / "out")
    assert {code: shown(notebook, code) for code in expected} == expected


async def test_more_tables_than_an_answer_can_carry_come_in_one_archive(chat, model, tmp_path):
    code = " + ".join(f"t{number}.n.sum()" for number in range(10))
    model.script(run(code), "45")
    await chat.ask("Total?", {f"t{number}.csv": b"n\n%d\n" % number for number in range(10)})
    answer, notebook = await saved(chat, tmp_path / "out")
    assert [file.name.rpartition(".")[2] for file in answer.files] == ["ipynb", "zip"]
    await execute(notebook, tmp_path / "out")
    assert shown(notebook, code) == [("45", 0)]


async def test_an_answer_cannot_make_the_notebook_fetch_anything(chat, model, tmp_path):
    model.script(call("calculator", expression="6 * 7"), "$42 ![a](https://example.com/x.png) <img src=x> `a < b`")
    await chat.ask("Is 6 times 7 really 42?")
    _, notebook = await saved(chat, tmp_path / "out")
    assert notebook.cells[-2].source.endswith("42\n```")
    assert notebook.cells[-1].source.startswith(r"\$42 ! [a](https://example.com/x.png) &lt;img src=x> `a < b`")


async def test_an_empty_thread_has_nothing_to_export(planner):
    assert (await planner.ask("export")).status == "refused"


async def test_the_notebook_has_what_was_set_aside(chat, model, tmp_path):
    code = "print(set_aside(df).set_index('label').loc['Net profit', 'amount'])"
    model.script(run(code), "It is 400.")
    await chat.ask("Net profit?", {"books.csv": b"item,amount\nRevenue,1000\nCosts,600\nNet profit,400\n"})
    _, notebook = await saved(chat, tmp_path / "out")
    await execute(notebook, tmp_path / "out")
    assert shown(notebook, code) == [("400.0", 0)]
