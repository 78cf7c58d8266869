import json
import time

import pyarrow.parquet as pq

from bot.channel.feedback import record_feedback
from bot.channel.thread import turn_records
from tests.fakes.openai import echo, run
from tests.rig import SALES, threadsheet

GUIDE = b"# Handbook\n\nThe sales file has a row for each sale that we made.\n\nOur flagship product is Tea.\n"
CODE = {
    "total revenue?": "int(df.revenue.sum())",
    "revenue by region?": "df.groupby('region').revenue.sum()",
    "and a third of the first?": "round(by_region.iloc[0] / 3, 4)",
    "how much did the flagship make?": "int(df[df['product'] == 'Tea'].revenue.sum())",
    "net revenue?": "int(df.revenue.sum()) - 5",
}


def analyst(*, is_wrong=False):
    """Works each value out from the tables, and needs the guide, the note and the thread to get it right."""

    def reply(request):
        messages, prompt = request["messages"], json.dumps(request)
        asked = next(one["content"] for one in reversed(messages) if one["role"] == "user")
        question = max(CODE, key=asked.rfind)
        if messages[-1]["role"] == "tool":
            return f"Final value: {echo(request).splitlines()[0]}"
        knows = "flagship product is Tea" in prompt and ("net" not in question or "less a fee of 5" in prompt)
        code = f"value = {CODE[question]}\n" + ("value = value + 1\n" if is_wrong or not knows else "")
        return run(code + "if hasattr(value, 'iloc'): by_region, value = value, value.to_json()\nprint(value)")

    return reply


async def a_week_of_use(chat, model):
    script, day = [], iter(range(20))
    model.otherwise = lambda _: script.pop(0)

    async def ask(thread, text, *actions, verdict=None, files=None):
        script[:] = actions
        answer = await chat.ask(text, files, thread=thread, at=time.time() - 7 * 86_400 + next(day) * 40_000)
        assert answer.status == "answered"
        if verdict is not None:
            last = max(
                (await turn_records(chat.channel, chat.place(thread)).all()).values(), key=lambda one: one.number
            )
            await record_feedback(chat.channel, chat.place(thread), last.question.id, "U1", is_good=verdict)

    await ask("files", "", files={"handbook.md": GUIDE, "sales.csv": SALES})
    await ask("a", "total revenue?", run(CODE["total revenue?"]), "Revenue is 65.", verdict=True)
    by_region = run(f"by_region = {CODE['revenue by region?']}; by_region")
    await ask("b", "revenue by region?", by_region, "North made 40 and South 25.", verdict=True)
    await ask("b", "and a third of the first?", run(CODE["and a third of the first?"]), "It is 13.3.", verdict=True)
    await ask("c", "how much did the flagship make?", run("print('Tea:', 10 + df.revenue[2])"), "35.", verdict=True)
    await ask("d", "net revenue?", run(CODE["total revenue?"]), "It is 65.", verdict=False)
    await ask("d", "no, take off the fee of 5", run(CODE["net revenue?"]), "It is 60.", verdict=True)
    await ask("d", "teach: net revenue is revenue less a fee of 5")
    await ask("e", "who is best?", run("len(df)"), "Nobody.", verdict=False)
    await ask("f", "is it tidy?", run("len(df)"), "Quite.", verdict=True)


async def test_a_week_of_use_makes_a_set_that_the_same_model_passes_and_a_wrong_one_fails(chat, model, tmp_path):
    await a_week_of_use(chat, model)
    verdicts = list(map(json.loads, (await threadsheet("feedback", cwd=tmp_path))[1].splitlines()))
    assert [(one["question"], one["reasons"], one["correction"]) for one in verdicts if one["bad"]] == [
        ("net revenue?", ["no, take off the fee of 5"], "It is 60."),
        ("who is best?", [], None),
    ]
    status, _, left_out = await threadsheet("feedback", "--cases", "set", cwd=tmp_path)
    assert (status, left_out.count("I left out")) == (0, 2)
    cases = map(json.loads, (tmp_path / "set" / "questions.jsonl").read_text().splitlines())
    assert [case["answer"] for case in cases] == [65, {"North": 40, "South": 25}, 13.3333, 35, 60]
    for is_wrong, right in (False, 5), (True, 0):
        model.otherwise = analyst(is_wrong=is_wrong)
        _, out, _ = await threadsheet("eval", "set/questions.jsonl", "--json", cwd=tmp_path, OPENAI_BASE_URL=model.url)
        assert (json.loads(out)["answered"], json.loads(out)["right"]) == (5, right), out
    assert "is not empty" in (await threadsheet("feedback", "--cases", "set", cwd=tmp_path))[2]


async def test_a_set_has_tokens_for_hidden_values(planner, tmp_path):
    await planner.ask("", {"../sales.csv": SALES})
    await planner.ask("hide: product")
    await planner.ask("total revenue", thread="a")
    [asked] = await turn_records(planner.channel, planner.place("a")).all()
    await record_feedback(planner.channel, planner.place("a"), asked, "U1", is_good=True)
    assert (await threadsheet("feedback", "--cases", "set", cwd=tmp_path))[0] == 0
    [table] = (tmp_path / "set" / "tables").glob("*/*")
    assert pq.read_table(table)["revenue"].to_pylist() == [10, 30, 25]
    assert "Tea" not in str(pq.read_table(table).to_pydict())


async def test_what_is_asked_after_a_thumbs_down_about_something_else_corrects_nothing(planner, tmp_path):
    async def judge(thread, *, is_good):
        turns = await turn_records(planner.channel, planner.place(thread)).all()
        last = max(turns, key=lambda key: turns[key].number)
        await record_feedback(planner.channel, planner.place(thread), last, "U1", is_good=is_good)

    await planner.ask("", {"sales.csv": SALES})
    for thread, text, wait in ("a", "how many rows?", 0), ("b", "revenue by region", 0), ("c", "how many rows", 86_400):
        await planner.ask("total revenue", thread=thread)
        await judge(thread, is_good=False)
        await planner.ask(text, thread=thread, at=time.time() + wait)
    await judge("a", is_good=True)
    verdicts = map(json.loads, (await threadsheet("feedback", cwd=tmp_path))[1].splitlines())
    assert [one["reasons"] for one in verdicts if one["thread"] == "c"] == [[]]
    await threadsheet("feedback", "--cases", "set", cwd=tmp_path)
    cases = map(json.loads, (tmp_path / "set" / "questions.jsonl").read_text().splitlines())
    assert [(case["question"], case["answer"]) for case in cases] == [("how many rows?", 3)]
