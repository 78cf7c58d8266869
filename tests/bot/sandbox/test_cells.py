import asyncio

import pytest

from tests.fakes.openai import run
from tests.rig import PNG, SALES, notices_of


@pytest.mark.parametrize(
    ("code", "charts"),
    [
        ("plt.plot([1, 2])", 1),
        ("%matplotlib inline\nplt.plot([1, 2])", 1),
        ("plt.plot([1, 2]); plt.show()", 1),
        ("plt.plot([1, 2]); plt.savefig('a.png'); plt.close()", 1),
        ("plt.plot([1, 2]); plt.savefig('a.png'); plt.show()", 1),
        ("plt.plot([1, 2]); plt.show(); plt.plot([2, 1]); plt.show()", 2),
        ("for n in 1, 2: plt.plot([1, n]); plt.savefig(f'{n}.png'); plt.clf()", 2),
        ("plt.figure(); plt.figure(); plt.plot([1, 2])", 1),
    ],
)
async def test_each_figure_becomes_one_chart(cell, chat, code, charts):
    step = await cell(code)
    assert [(await chat.read(chart))[:4] for chart in step.charts] == [PNG] * charts
    assert step.files == ()


async def test_a_saved_file_comes_back_once(cell, chat):
    [file] = (await cell("df.head(1).to_csv('top.csv', index=False)", {"sales.csv": SALES})).files
    assert file.name == "top.csv"
    assert await chat.read(file) == b"region,product,revenue\nNorth,Tea,10\n"
    assert (await cell("1")).files == ()


async def test_a_flood_of_output_keeps_its_head_and_tail(cell):
    output = (await cell("print('start' + 'x' * 5_000_000 + 'end')")).output
    assert output[:5] == "start"
    assert output[-3:] == "end"
    assert len(output) <= 6000
    assert "characters cut" in output


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("while True: pass", "THREADSHEET_CELL_SECONDS"),
        ("big = np.ones(10**9)", "THREADSHEET_CELL_MEMORY_MB"),
        ("import os; os.kill(os.getpid(), 9)", "killed"),
        ("import os; os._exit(3)", "exit, with status 3"),
        ("raise SystemExit", "exit"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
async def test_after_a_failure_the_model_is_told_why_and_only_earlier_variables_remain(
    cell, open_chat, model, code, why
):
    limited = await open_chat(openai_base_url=model.url, cell_seconds=3, cell_memory_mb=500)
    await cell("kept = [41]", on=limited)
    failed = await cell(f"kept.append(0)\n{code}", on=limited)
    assert not failed.ok
    assert why in model.prompt()
    assert (await cell("kept", on=limited)).output == "[41]"


async def test_two_threads_that_print_and_draw_at_once_stay_apart(chat, model):
    def reply(request):
        last = request["messages"][-1]
        name = "alpha" if "alpha" in last["content"] else "beta"
        code = f"import time\nprint('{name}'); plt.plot([1, 2], label='{name}'); time.sleep(0.5)\n"
        return run(code + "[line.get_label() for line in plt.gca().lines]") if last["role"] == "user" else "Done."

    model.otherwise = reply
    alpha, beta = await asyncio.gather(chat.ask("alpha", thread="a"), chat.ask("beta", thread="b"))
    assert alpha.steps[0].output.startswith("alpha\n['alpha']")
    assert beta.steps[0].output.startswith("beta\n['beta']")


@pytest.mark.parametrize("store", ["sqlite", "redis"])
async def test_a_thread_gives_the_same_numbers_after_a_restart_and_a_colleagues_upload(
    cell, open_chat, model, request, store
):
    settings = {"openai_base_url": model.url}
    if store == "redis":
        settings["redis_url"] = request.getfixturevalue("redis_server").url
    before = await open_chat("team", **settings)
    await cell("luck = np.random.rand(), np.random.default_rng().random()", {"sales.csv": SALES}, on=before)
    first = await cell("df.revenue.sum(), sales.revenue.sum(), luck", on=before)
    await before.ask("", {"sales.csv": b"region,product,revenue\nWest,Tea,1\n"}, thread="elsewhere")

    after = await open_chat("team", **settings)
    again = await cell("df.revenue.sum(), sales.revenue.sum(), luck", on=after)
    assert again.output == first.output
    assert again.output.startswith("(65, 65, ")
    assert "default_rng" in model.prompt()
    assert (await cell("df.revenue.sum(), sales_v1.revenue.sum()", thread="new", on=after)).output == "(1, 65)"


async def test_an_upload_into_the_thread_replaces_df(cell):
    await cell("old = df.revenue.sum()", {"sales.csv": SALES})
    assert (await cell("old, df.revenue.sum()", {"sales.csv": b"revenue\n7\n"})).output == "(65, 7)"


async def test_a_colleagues_upload_does_not_replace_a_variable(cell, chat):
    await cell("top = 5")
    await chat.ask("", {"top.csv": SALES}, thread="elsewhere")
    assert (await cell("top")).output == "5"


async def test_a_mapped_table_can_be_edited_without_changing_the_stored_one(cell):
    step = await cell("df.loc[0, 'revenue'] = 0\ndf.revenue.sum(), original('df').revenue.sum()", {"sales.csv": SALES})
    assert step.observation.startswith("(55, 65)\n[df has been changed")


async def test_a_rebuild_that_gives_another_result_is_pointed_out(cell, chat):
    await cell("import time; time.time_ns()")
    chat.services.sandboxes.discard(chat.place().thread_key)
    assert "different result" in notices_of(await cell("1"))[0]


async def test_a_rebuild_past_its_budget_starts_clean_and_says_so(cell, open_chat, model):
    await cell("import time; time.sleep(1.5); slow = 1", on=await open_chat("team", openai_base_url=model.url))
    hasty = await open_chat("team", openai_base_url=model.url, cell_seconds=1)
    assert "are gone" in (await cell("fresh = 1", on=hasty)).observation
    await cell("fresh = 2", on=hasty)
    assert (await cell("fresh, 'slow' in globals()", on=hasty)).observation == "(2, False)"


async def test_arrows_csv_reader_leaves_no_thread_to_take_the_next_cell_off_the_link(cell):
    await cell("import io, os; rows = pd.read_csv(io.BytesIO(b'a\\n1\\n2\\n'), engine='pyarrow'); pid = os.getpid()")
    for _ in range(3):
        assert (await cell("print(pid == os.getpid(), rows['a'].sum())")).output.strip() == "True 3"
