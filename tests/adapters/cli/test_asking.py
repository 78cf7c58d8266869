import json
from pathlib import Path

from tests.fakes.openai import run
from tests.rig import EXAMPLE, PNG, SALES, threadsheet


async def test_ask_with_no_key_prints_one_json_object_and_saves_the_chart(tmp_path):
    status, out, _ = await threadsheet("ask", EXAMPLE, "-q", "Bar chart of revenue by region", "--json", cwd=tmp_path)
    answer = json.loads(out)
    assert status == 0
    assert answer["status"] == "answered"
    assert set(answer) >= {"status", "answer", "steps", "charts", "files", "unverified", "notices", "usage"}
    assert set(answer["steps"][0]) == {"reason", "tool", "input", "output", "ok", "seconds"}
    assert Path(answer["charts"][0]["path"]).read_bytes().startswith(PNG)


async def test_show_sent_writes_out_the_very_requests_that_the_provider_got(tmp_path, model):
    model.script(run("len(df)"), "960.")
    asking = "ask", EXAMPLE, "-q", "How many?", "--show-sent", "sent.jsonl"
    assert (await threadsheet(*asking, cwd=tmp_path, OPENAI_BASE_URL=model.url))[0] == 0
    sent = list(map(json.loads, (tmp_path / "sent.jsonl").read_text().splitlines()))
    assert len(sent) == 2
    assert sent == [{"url": f"{model.url}/chat/completions", "body": body} for body in model.requests]


async def test_a_named_thread_goes_on_in_the_next_run(tmp_path):
    (tmp_path / "sales.csv").write_bytes(SALES)
    await threadsheet("ask", "sales.csv", "-q", "total revenue", "--thread", "t", cwd=tmp_path)
    status, out, error = await threadsheet("ask", "-q", "what about Tea?", "--thread", "t", cwd=tmp_path)
    assert status == 0
    assert "The total revenue is 35." in out
    assert "Source: sales.csv" in out
    assert "1. Total revenue" in error


async def test_a_missing_file_and_a_bad_setting_fail_without_a_traceback(tmp_path):
    status, out, error = await threadsheet("ask", "absent.csv", "-q", "total", cwd=tmp_path)
    assert status == 1
    assert "absent.csv" in out
    assert error == ""
    status, out, error = await threadsheet("ask", "-q", "x", "--json", cwd=tmp_path, THREADSHEET_MAX_STEPS="many")
    assert status == 1
    assert json.loads(out)["status"] == "failed"
    assert error == ""
    assert "THREADSHEET_MAX_STEPS" in out


async def test_chat_describes_the_file_and_answers_each_line(tmp_path):
    (tmp_path / "sales.csv").write_bytes(SALES)
    status, out, _ = await threadsheet("chat", "sales.csv", cwd=tmp_path, stdin=b"total revenue\nonly South\n")
    assert status == 0
    assert out.index("3 rows") < out.index("is 65") < out.index("is 25")
