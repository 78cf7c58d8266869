"""Loads the operator's own LangChain tools, from THREADSHEET_TOOLS. They run with the bot's rights."""

import importlib
import logging
import re
import sys
from functools import cache
from pathlib import Path

from langchain_core.tools import BaseTool
from langchain_core.tools import tool as make_tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from bot.errors import ThreadsheetError

log = logging.getLogger(__name__)

BUILT_IN = (
    "python_repl",
    "search_data",
    "calculator",
    "save_table",
    "sheet_cells",
    "research",
    "propose",
    "label_rows",
    "query_source",
    "shell",
    "earlier_answers",
)


class BadTools(ThreadsheetError):
    def __init__(self, setting: str, cause: str) -> None:
        super().__init__(f"I can't load the tools in THREADSHEET_TOOLS (`{setting}`): {cause}")


@cache
def load_tools(setting: str) -> tuple[BaseTool, ...]:
    """Imports the operator's code, so call it at start or off the event loop."""
    found = _find(setting)
    tools = tuple(_as_tool(item, setting) for item in (found if isinstance(found, list | tuple) else [found]))
    names = [*BUILT_IN, *(tool.name for tool in tools)]
    for tool in tools:
        if names.count(tool.name) > 1:
            raise BadTools(setting, f"another tool is already named `{tool.name}`. Rename yours.")
    return tools


def _find(setting: str) -> object:
    if not (parts := re.fullmatch(r"(\w+(?:\.\w+)*)(?<!\.py):(\w+)", setting.strip())):
        raise BadTools(setting, "write it as `module:NAME`, such as `my_tools:TOOLS` for the file my_tools.py.")
    module_name, name = parts.groups()
    # An installed command does not look in the working folder. It goes last, so as to hide no installed package.
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if f"{module_name}.".startswith(f"{error.name}."):
            raise BadTools(setting, f"no module `{module_name}` is installed or in the working folder.") from error
        raise BadTools(setting, f"it needs the module `{error.name}`, which is not installed.") from error
    except (Exception, SystemExit) as error:
        # The error's own text may quote a password, and this message may be shown in chat.
        log.exception("Importing %s failed", module_name)
        raise BadTools(setting, f"importing it raised {type(error).__name__}. The log has the details.") from error
    if not hasattr(module, name):
        raise BadTools(setting, f"the module `{module_name}` has no `{name}`.")
    return getattr(module, name)


def _as_tool(item: object, setting: str) -> BaseTool:
    if not isinstance(item, BaseTool) and not callable(item):
        raise BadTools(setting, f"it must be a list of LangChain tools, and I found a value of {type(item)}.")
    try:
        tool = item if isinstance(item, BaseTool) else make_tool(item)
        convert_to_openai_tool(tool)
    except Exception as error:
        name = getattr(item, "name", None) or getattr(item, "__name__", type(item).__name__)
        raise BadTools(setting, f"`{name}` needs a docstring, and arguments that JSON can express.") from error
    # Older tools have names such as "Intermediate Answer", which the API rejects.
    return tool.model_copy(update={"name": re.sub(r"[^A-Za-z0-9_-]", "_", tool.name)[:64]})
