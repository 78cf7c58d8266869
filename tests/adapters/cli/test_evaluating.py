import json

import pytest

from adapters.cli.evaluating import evaluate
from bot.errors import ThreadsheetError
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
