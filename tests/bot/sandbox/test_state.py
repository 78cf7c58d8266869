"""What a thread's variables are after a failed cell, a rebuild and a new upload."""

import asyncio
import os
import signal
import tempfile
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from bot.agent.steps import RecordSteps
from bot.sandbox.processes import ForkServer, Process, ProcessEnded
from bot.sandbox.scratch import Scratch, remove_abandoned
from bot.sandbox.wire import NO_ROOM
from tests.fakes.loopback import until
from tests.fakes.openai import run
from tests.rig import SALES, notices_of, settings_for

FILES = {"sales.csv": SALES}
PID = "import os; os.getpid()"
STATE = """
import collections, random
df = df[df.region == 'North']
same, totals, numbers = df, {'a': [1]}, np.arange(3)
counts, rng = collections.Counter('aa'), np.random.default_rng(1)
class Box:
    items = []
box = Box(); box.size = 1
def grow(): totals['a'].append(2)
open('notes.txt', 'w').write('kept')
"""
SHOWN = (
    "df.revenue.sum(), same is df, totals, numbers, counts, box.size, Box.items, 'new' in globals(),"
    " sorted(os.listdir()), rng.random(), np.random.rand(), random.random(), plt.get_fignums()"
)


def together(*replies):
    return {"content": None, "tool_calls": [call for reply in replies for call in reply["tool_calls"]]}


def restart(chat):
    chat.services.sandboxes.discard(chat.place().thread_key)


@pytest.mark.parametrize(
    "failing",
    [
        "df = (",
        "globals()['totals'].clear(); missing",
        "df.loc[:, 'revenue'] = 0; same.drop(columns='region', inplace=True); new = df = 1; 1 / 0",
        "grow(); numbers[:] = 9; counts['b'] += 1; box.size = 2; box.items.append(1); del rng; missing",
        "rng.random(); np.random.rand(); random.random(); plt.plot([1]); open('half.csv', 'w'); raise SystemExit",
        "totals.clear(); np.ones(10**10)",
        "totals.clear()\nwhile True: pass",
    ],
    ids=["typo", "by name", "frames", "objects", "random numbers and files", "memory", "time"],
)
async def test_a_failed_cell_is_undone_with_no_replay(cell, open_chat, model, failing):
    chat = await open_chat(openai_base_url=model.url, cell_seconds=3)
    await cell(STATE, FILES, on=chat)
    pid = (await cell(PID, on=chat)).output
    assert not (await cell(failing, on=chat)).ok
    live = await cell(SHOWN, on=chat)
    assert live.output.startswith(
        "(40, True, {'a': [1]}, array([0, 1, 2]), Counter({'a': 2}), 1, [], False, ['notes.txt', 'sales.csv'], 0.5118"
    )
    assert live.charts == ()
    assert (await cell(f"assert os.getpid() == {pid}", on=chat)).ok


async def test_after_an_undone_cell_a_rebuild_gives_what_the_live_sandbox_gave(cell, chat):
    await cell("rng = np.random.default_rng()")
    await cell("rng.random(); np.random.rand(); missing")
    await cell("rng.random(), np.random.rand()")
    restart(chat)
    assert (await cell("1")).notices == ()


async def test_what_cannot_be_undone_is_rebuilt(cell):
    await cell("numbers = iter([1, 2, 3])")
    await cell("next(numbers); missing")
    assert (await cell("next(numbers)")).output == "1"


async def test_when_the_variables_are_lost_the_model_hears_it_before_any_of_its_code_runs(cell, open_chat, model):
    slow = await open_chat("team", openai_base_url=model.url)
    await cell("import time; time.sleep(2.5); df = df[df.region == 'North']", FILES, on=slow)
    hasty = await open_chat("team", openai_base_url=model.url, cell_seconds=0.5)
    model.script(
        together(run("df.revenue.sum()"), run("df.revenue.sum() + 0")),
        run("df[df.region == 'North'].revenue.sum()"),
        "40",
    )
    answer = await hasty.ask("Total?")
    assert "65" not in model.prompt().partition("Total?")[2]
    assert "This code was not run" in model.prompt()
    assert answer.steps[-1].output == "40"
    assert "are gone" in notices_of(answer)[0]


@pytest.mark.parametrize(
    "code",
    [
        "pd.Series([secrets.randbits(60)]).to_csv('split.csv')",
        "plt.bar(['a'], [secrets.randbits(40)])",
        "plt.plot([1, secrets.randbits(40)]); plt.savefig('a.png'); plt.clf()",
        "df['age'] = pd.Timestamp.now() - pd.Timestamp('2020')",
        "arms = df.assign(arm=secrets.token_hex())",
    ],
)
async def test_a_rebuild_that_changes_a_chart_a_file_or_a_frame_says_so(cell, chat, code):
    await cell(f"import secrets\n{code}", FILES)
    restart(chat)
    assert "different result" in notices_of(await cell("1"))[0]


async def test_a_rebuild_that_changes_only_addresses_and_times_of_writing_says_nothing(cell, chat):
    code = "df.to_excel('a.xlsx'); df.to_csv('a.csv.gz'); df.plot.bar(); plt.savefig('a.pdf'); plt.savefig('a.svg')"
    assert (await cell(f"{code}\ndf.groupby('region')", FILES)).ok
    await asyncio.sleep(1.1)
    restart(chat)
    assert (await cell("1")).notices == ()


async def test_each_thread_draws_its_own_random_numbers_and_keeps_them(cell, chat):
    draw = "import random; drawn = np.random.rand(), random.random(), np.random.default_rng().random(); drawn"
    first, other = await cell(draw), await cell(draw, thread="other")
    assert not set(first.output.strip("()").split(", ")) & set(other.output.strip("()").split(", "))
    restart(chat)
    assert (await cell("drawn")).output == first.output


@pytest.mark.parametrize(
    "definition",
    ["def total(): return df.revenue.sum()", "class A:\n    def sum(self): return df.revenue.sum()\ntotal = A().sum"],
)
async def test_a_function_over_df_sees_a_new_upload(cell, definition):
    await cell(definition, FILES)
    assert (await cell("total()", {"sales.csv": b"region,revenue\nWest,1055\n"})).output == "1055"


async def test_several_calls_in_one_reply_run_in_their_written_order(open_chat, model, monkeypatch):
    record = RecordSteps.awrap_tool_call

    async def last_comes_first(self, request, handler):
        await asyncio.sleep(0.2 - 0.02 * int(request.tool_call["args"]["code"]))
        return await record(self, request, handler)

    monkeypatch.setattr(RecordSteps, "awrap_tool_call", last_comes_first)
    model.script(together(*(run(str(number)) for number in range(8))), "Done.")
    answer = await (await open_chat(openai_base_url=model.url)).ask("Go.")
    assert "".join(step.output for step in answer.steps) == "01234567"


async def test_a_cells_thread_does_not_run_on_after_it(cell):
    code = "import os, threading\ndef spin():\n    while True: pass\nthreading.Thread(target=spin).start(); os.getpid()"
    sandbox = psutil.Process(int((await cell(code)).output))
    await until(lambda: sandbox.status() == psutil.STATUS_STOPPED, 10)
    assert (await cell("1 + 1")).output == "2"


async def test_only_the_last_ten_charts_are_drawn(cell):
    step = await cell("for n in range(12): plt.figure(); plt.plot([1, n]); plt.title(f'Chart {n}')")
    assert len(step.charts) == 10
    assert "Chart 11" in step.charts[-1].alt
    assert notices_of(step) == ("The code made 12 charts, and only the last 10 are sent.",)


async def test_a_killed_fork_server_leaves_no_saved_file(cell, chat, tmp_path, monkeypatch):
    server = ForkServer(settings_for(tmp_path / "home"))
    monkeypatch.setattr(chat.services.sandboxes, "server", server)
    folder, parent = eval((await cell("import os; df.to_csv('copy.csv'); os.getcwd(), os.getppid()", FILES)).output)
    assert Path(folder, "copy.csv").exists()
    os.kill(parent, signal.SIGKILL)
    await until(lambda: not Path(folder).parent.exists(), 20)
    await server.close()


async def test_a_full_temporary_folder_fails_one_cell_and_not_the_fork_server(cell, chat, tmp_path, monkeypatch):
    server = ForkServer(settings_for(tmp_path / "home"))
    monkeypatch.setattr(chat.services.sandboxes, "server", server)
    (scratch := await server.scratch()).rmdir()
    assert "temporary folder is full" in (await cell("1")).output
    assert await server.scratch() == scratch
    await server.close()


@pytest.mark.parametrize(("free", "cause"), [(4096, "No space left"), (2**40, "THREADSHEET_CELL_MEMORY_MB")])
async def test_a_report_that_dies_names_a_full_temporary_folder(planner, monkeypatch, free, cause):
    async def dies(*_):
        raise ProcessEnded(70)

    await planner.ask("how many rows", FILES)
    monkeypatch.setattr(Process, "call", dies)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free))
    assert cause in (await planner.ask("report")).text


async def test_an_upload_is_not_blamed_for_a_lost_fork_server(chat, monkeypatch):
    async def lost(*_):
        raise ProcessEnded(NO_ROOM)

    monkeypatch.setattr(Process, "call", lost)
    answer = await chat.ask("", FILES)
    assert "The file is not at fault: send it again." in " ".join([answer.text, *notices_of(answer)])


def test_what_a_killed_bot_left_is_removed_and_a_living_ones_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    living, killed = Scratch(), Scratch()
    (killed.path / "copy.csv").write_text("rows")
    os.close(killed._lock)
    remove_abandoned()
    assert list(tmp_path.iterdir()) == [living.path]
