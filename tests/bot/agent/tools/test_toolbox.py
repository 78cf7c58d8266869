import importlib.util
import subprocess
import sys

from tests.fakes.openai import offered

OPTIONAL = [
    "bot.agent.guard",
    "bot.agent.vision",
    "bot.agent.tools.custom",
    "bot.agent.shortlist",
    "bot.agent.tools.research",
]


async def test_with_nothing_switched_on_there_are_five_tools_and_one_model_call(chat, model):
    model.script("Hello.")
    await chat.ask("Hi")
    assert list(map(offered, model.requests)) == [["python_repl", "search_data", "calculator", "save_table", "propose"]]


def test_what_is_switched_off_is_not_imported():
    code = "import sys, bot.agent.tools.toolbox; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    optional = {*OPTIONAL, "bot.following.totals"}
    assert all(map(importlib.util.find_spec, optional))
    assert not optional & set(imported)
