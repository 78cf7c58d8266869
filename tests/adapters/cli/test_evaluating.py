import json

import pytest

from adapters.cli.evaluating import compare, evaluate
from bot.errors import ThreadsheetError
from tests.fakes.loopback import until
from tests.fakes.openai import run
from tests.rig import EXAMPLE, SALES


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("THREADSHEET_HOME", str(tmp_path / "home"))
    (tmp_path / "sales.csv").write_bytes(SALES)
    return tmp_path


def line(name, answer, file="sales.csv"):
    return json.dumps({"id": name, "files": [file], "question": "Total revenue?", "answer": answer, "match": "number"})


async def test_the_planner_gets_the_example_set_right_or_declines_and_leaves_nothing_in_the_store(folder, capsys):
    assert await evaluate(EXAMPLE.with_name("questions.jsonl"), as_json=False) == 0
    assert "builtin on 12 questions: 9 right, 0 wrong, 3 declined." in capsys.readouterr().out
    assert not (folder / "home").exists()


async def test_a_model_is_scored_on_its_final_value_and_bad_lines_are_named(folder, model, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    lines = [
        line("a", 65),
        "{oops",
        line("b", 40),
        line("c", 1),
        line("d", 1, "gone.csv"),
        line("e", "x"),
        line("a", 2),
    ]
    (folder / "set.jsonl").write_text("\n".join(lines))
    total = run("df.revenue.sum()")
    model.script(
        total,
        "Final value: 65",
        run("df.groupby('region').revenue.sum().to_dict(), df.revenue.sum()"),
        "North has 40.\nFinal value: 65",
        "I can't tell.\nFinal value: null",
    )

    assert await evaluate(folder / "set.jsonl", as_json=True) == 1
    report = json.loads(capsys.readouterr().out)
    assert [(result["id"], result["status"], result["right"]) for result in report["results"]] == [
        ("a", "answered", True),
        ("b", "answered", False),
        ("c", "refused", False),
        ("d", "failed", False),
    ]
    assert report["total"] == 4
    assert report["answered"] == 2
    assert report["right"] == 1
    assert report["usage"]["input_tokens"] > 0
    assert "gone.csv" in report["results"][3]["answer"]
    assert [fault.split(" of ")[0] for fault in report["skipped"]] == ["Line 2", "Line 6", "Line 7"]


async def test_a_missing_set_is_a_clear_error(folder):
    with pytest.raises(ThreadsheetError, match=r"none\.jsonl: no such file"):
        await evaluate(folder / "none.jsonl", as_json=False)


async def test_questions_run_side_by_side_and_keep_their_order(folder, model, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    (folder / "set.jsonl").write_text("\n".join(line(name, 3) for name in "abc"))

    async def once_all_have_asked(_):
        await until(lambda: len(model.requests) == 3, seconds=30)
        return "Final value: 3"

    model.otherwise = once_all_have_asked
    assert await evaluate(folder / "set.jsonl", as_json=True, jobs=3) == 0
    out, progress = capsys.readouterr()
    assert [result["id"] for result in json.loads(out)["results"] if result["right"]] == ["a", "b", "c"]
    assert [text.split()[0] for text in progress.splitlines()] == ["1/3", "2/3", "3/3"]


async def test_two_runs_are_compared_on_the_questions_that_both_have(folder, capsys):
    for name, lines in ("old", [line("a", 65), line("b", 1)]), ("new", [line("a", 1), line("b", 65), line("c", 1)]):
        (folder / "set.jsonl").write_text("\n".join(lines))
        await evaluate(folder / "set.jsonl", as_json=True)
        (folder / name).write_text(capsys.readouterr().out)
    await compare(folder / "old", folder / "new", as_json=False)
    assert "Now right: b.\nNo longer right: a.\nI left out 1 question" in capsys.readouterr().out
    with pytest.raises(ThreadsheetError, match="is not a run"):
        await compare(folder / "old", folder / "sales.csv", as_json=False)
