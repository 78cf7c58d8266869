"""Runs each command of docs/toolbox.md, and looks for the lines that the page shows under it."""

import json
import re
import shlex
import sqlite3
from contextlib import closing

import pytest

from tests.fakes.openai import call, echo, run
from tests.fakes.wikipedia import fake_wikipedia
from tests.rig import ROOT, notices_of, threadsheet

PAGE = (ROOT / "docs" / "toolbox.md").read_text()
EXAMPLES = {
    section.splitlines()[0]: example.groups()
    for section in re.split(r"\n#+ ", PAGE)
    if (example := re.search(r"```sh\n(.*?)\n```\n\n```text\n(.*?)\n```", section, re.DOTALL))
}
SCRIPTS = {
    "Persona": [],
    "Calculator": [call("calculator", expression="1200 * 1.05^3"), echo],
    "Reshaper": [
        run("budget_long = df.melt('Region', var_name='quarter', value_name='amount')"),
        call("save_table", variable="budget_long"),
        "Saved.",
    ],
    "A longer example": [call("query_warehouse", sql="SELECT count(*) FROM customers"), echo],
    "Research": [
        call("research", question="What is the population of Luxembourg?"),
        call("wikipedia_search", query="Luxembourg"),
        call("wikipedia_lookup", term="population"),
        "It is small [1].",
        "Done.",
    ],
    "Vision": [run("df.groupby('region').revenue.sum().plot.bar()"), "Four bars.", "They are alike."],
    "Guard": ["unsafe\nS2"],
}


def parts_of(command):
    before, _, arguments = command.partition("threadsheet ")
    return dict(word.split("=") for word in before.split()), shlex.split(arguments)


def test_every_example_is_run():
    assert set(EXAMPLES) == {*SCRIPTS, "Custom tools"}
    assert len(EXAMPLES) == PAGE.count("```sh")


@pytest.mark.parametrize("heading", SCRIPTS)
async def test_an_example_gives_the_lines_shown(heading, open_chat, model, monkeypatch, tmp_path):
    command, shown = EXAMPLES[heading]
    environment, (_, *paths, _, question) = parts_of(command)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("shop.db")) as database:
        database.execute("CREATE TABLE customers (name)")
    model.script(*SCRIPTS[heading])
    async with fake_wikipedia({"Luxembourg": "Luxembourg is a country. Its population is small."}) as wikipedia:
        chat = await open_chat(openai_base_url=model.url, wikipedia_url=wikipedia.url)
        answer = await chat.ask(question, {(ROOT / path).name: (ROOT / path).read_bytes() for path in paths})
    assert all(step.ok for step in answer.steps)
    assert not model.replies
    steps = [part for step in answer.steps for part in (step.reason, step.tool, step.observation)]
    for line in shown.splitlines():
        assert line in "\n".join([answer.text, *notices_of(answer), *steps])


async def test_the_installed_command_loads_the_pages_tools_from_the_working_folder(model, tmp_path):
    command, shown = EXAMPLES["Custom tools"]
    environment, arguments = parts_of(command)
    (tmp_path / "my_tools.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    model.script(call("multiplier", a=3, b=4), echo)
    status, output, _ = await threadsheet(*arguments, "--json", cwd=tmp_path, OPENAI_BASE_URL=model.url, **environment)
    assert status == 0
    assert json.loads(output)["answer"] == shown
