"""Faults that users of other pandas agents report, each with the right result."""

import io
import json

from PIL import Image

from tests.fakes.openai import echo, run
from tests.rig import SALES, notices_of

FILES = {"sales.csv": SALES}
HUNDRED = {"scores.csv": ("x\n" + "".join(f"{977 if row == 90 else 200 + row}\n" for row in range(100))).encode()}


async def output_of(chat, model, code, files=None, **options):
    model.script(run(code), "Done.")
    return (await chat.ask("Go", files, **options)).steps[0].output


async def test_a_maximum_read_off_the_sample_is_flagged(chat, model):
    model.otherwise = "Of 100 rows, the largest is 204."
    assert (await chat.ask("The largest x?", HUNDRED)).unverified == ("204",)
    assert all(part in model.prompt(0) for part in ("only a sample", "[204]", "200 to 977"))


async def test_a_shortened_df_is_whole_in_a_new_thread_and_known_to_be_changed_in_its_own(chat, model):
    await output_of(chat, model, "df = df.head()", HUNDRED)
    assert await output_of(chat, model, "len(df)", thread="new") == "100"
    assert "has been changed" not in model.prompt()
    assert (await output_of(chat, model, "len(df), len(original('df'))")).startswith("(5, 100)")
    assert "df has been changed. original('df')" in model.requests[-2]["messages"][-1]["content"]
    await output_of(chat, model, "len(df)", FILES)
    assert "has been changed" not in model.requests[-2]["messages"][-1]["content"]


async def test_a_lambda_sees_the_variables_of_an_earlier_cell(chat, model):
    await output_of(chat, model, "n = 3", {"t.csv": b"x\n1\n4\n5\n"})
    assert await output_of(chat, model, "df.x.apply(lambda v: v > n).tolist()") == "[False, True, True]"


async def test_pandas_needs_no_import(chat, model):
    files = {"t.csv": b"date\n2024-01-31\n2024-02-01\n"}
    assert await output_of(chat, model, "pd.to_datetime(df.date).dt.day.tolist()", files) == "[31, 1]"


async def test_both_a_print_and_the_last_expression_are_shown(chat, model):
    assert await output_of(chat, model, 'print("one")\n"two"') == "one\ntwo"


async def test_ten_wide_rows_are_all_listed(chat, model):
    rows = [[f"r{row}c{column}" for column in range(25)] for row in range(11)]
    output = await output_of(chat, model, "df", {"t.csv": "\n".join(map(",".join, rows)).encode()})
    assert {cell for row in rows for cell in row} <= set(output.split())


async def test_an_action_in_words_gets_a_correction_and_then_a_stop(open_chat, model):
    model.otherwise = "Action: Use pandas to filter"
    answer = await (await open_chat(openai_base_url=model.url, style="react")).ask("Go", FILES)
    assert "Action: python_repl\nAction Input: len(df)" in model.requests[1]["messages"][-1]["content"]
    assert answer.status == "stopped"
    assert len(model.requests) == 3


async def test_each_plot_is_a_chart_of_its_own(chat, model):
    second = "plt.plot([5, 6]); plt.figure(); plt.plot([7, 8])"
    model.script(run("plt.plot([1, 2])"), "Drawn.", run(second), "Drawn.")
    answers = [await chat.ask("Draw"), await chat.ask("Again")]
    drawn = [[[digit for digit in "157" if digit in chart.alt.split(" at ")[0]] for chart in a.charts] for a in answers]
    assert drawn == [[["1"]], [["5"], ["7"]]]
    assert "highest 2" not in answers[1].charts[0].alt


async def test_chinese_names_reach_the_model_and_the_chart(chat, model):
    code = "for title in 销售['时间']:\n    销售.plot(y='金额', title=title)\n销售['时间'][0]"
    model.script(run(code), "好。")
    answer = await chat.ask("画图", {"销售.csv": "时间,金额\n上午,1\n下午,2\n".encode()})
    assert all(part in model.prompt(0) for part in ("销售.csv", "'时间'", "'上午'"))
    assert model.requests[1]["messages"][-1]["content"].count("上午") == 2
    # With no font for them, both titles are the same row of boxes.
    pictures = [await chat.channel.files.get(chart.digest) for chart in answer.steps[0].charts]
    first, second = (Image.open(io.BytesIO(picture)).tobytes() for picture in pictures)
    assert (first == second) == any("font is missing" in notice for notice in notices_of(answer))


async def test_very_long_cells_leave_the_prompt_small(chat, model):
    model.script("Fine.")
    await chat.ask("Hi", {"t.csv": ("n,text\n" + "".join(f"{n},{f'word{n} ' * 1000}\n" for n in range(5))).encode()})
    assert len(json.dumps(model.requests[0])) < 4000


async def test_a_follow_up_sees_the_earlier_answer_and_its_code(chat, model):
    code = "df.groupby('product').revenue.sum().idxmax()"
    model.script(run(code), echo, "Because it sold most.")
    await chat.ask("Top product?", FILES)
    await chat.ask("Why that one?")
    assert code in model.prompt()
    assert {"role": "assistant", "content": "Tea"} in model.requests[-1]["messages"]
