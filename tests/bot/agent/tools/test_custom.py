import sys

import pytest
from langchain_core.tools import Tool, tool

from bot.agent.tools.custom import load_tools
from bot.errors import ThreadsheetError


@tool
def calculator(expression: str) -> str:
    """Takes a built-in tool's name."""
    return expression


def double(number: int) -> int:
    """Doubles a number."""
    return 2 * number


CLASSIC = Tool("Intermediate Answer", str.upper, "Shouts.")
MIXED = [CLASSIC, double]
TWICE = [double, double]
UNDESCRIBED = [lambda text: text]
NAMES = ["double"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


def test_tools_and_plain_functions_load_under_names_that_the_api_takes():
    assert [one.name for one in load_tools(f"{__name__}:MIXED")] == ["Intermediate_Answer", "double"]
    assert len(load_tools(f"{__name__}:CLASSIC")) == 1


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("my_tools", "write it as `module:NAME`"),
        ("my_tools.py:TOOLS", "write it as `module:NAME`"),
        ("absent.inner:TOOLS", "no module `absent.inner` is installed or in the working folder"),
        (f"{__name__}:ABSENT", "has no `ABSENT`"),
        (f"{__name__}:NAMES", "must be a list of LangChain tools"),
        (f"{__name__}:UNDESCRIBED", "needs a docstring"),
        (f"{__name__}:TWICE", "already named `double`"),
        (f"{__name__}:calculator", "already named `calculator`"),
    ],
)
def test_a_bad_setting_says_what_is_wrong(folder, setting, cause):
    with pytest.raises(ThreadsheetError, match=f"THREADSHEET_TOOLS.*{cause}"):
        load_tools(setting)


@pytest.mark.parametrize(
    ("source", "cause"),
    [("import absent_driver", "needs the module `absent_driver`"), ("raise OSError('hunter2')", "raised OSError")],
)
async def test_a_module_that_fails_to_import_fails_the_turn_and_quotes_no_secret(
    folder, open_chat, model, source, cause
):
    (folder / "broken_tools.py").write_text(source)
    answer = await (await open_chat(openai_base_url=model.url, tools="broken_tools:TOOLS")).ask("Hi")
    assert answer.status == "failed"
    assert model.requests == []
    assert cause in answer.text
    assert "hunter2" not in answer.text
