"""Every chat command, in the order in which `help` lists them."""

from bot.commands import (
    alerts,
    collect,
    export,
    forget,
    hide,
    links,
    notes,
    persona,
    pins,
    private,
    reading,
    report,
    run,
    schedule,
    stop,
    tables,
)
from bot.commands.command import Command
from bot.messages import Answer
from bot.runtime.turn_state import Turn

_EXAMPLE = "Upload a spreadsheet and ask, say, “total revenue by region”. Then follow up in the thread: “plot that”."
_WITH_MODEL = "Plain words work for the rest too, as in “remember that” or “post this every Monday”."
_WITHOUT_MODEL = "No language model is connected, so use plain English and the table's own words."


async def _show_help(turn: Turn, _: str) -> Answer:
    lines = [f"- `{command.usage}` {command.summary}" for command in COMMANDS]
    more = _WITH_MODEL if turn.settings.has_model else _WITHOUT_MODEL
    return Answer(text="\n".join([f"{_EXAMPLE} {more}", "", "You can also say:", "", *lines, f"- {reading.HELP}"]))


HELP = Command("help", "shows this list.", _show_help)
_MODULES = (
    tables,
    links,
    collect,
    notes,
    persona,
    pins,
    run,
    schedule,
    alerts,
    report,
    export,
    private,
    hide,
    forget,
    stop,
)
COMMANDS: list[Command] = [*(command for module in _MODULES for command in module.COMMANDS), HELP]


def find_command(text: str) -> Command | None:
    return next((command for command in COMMANDS if command.argument(text) is not None), None)


def is_remembered(word: str) -> bool:
    """False for the word of a command whose turn is not stored."""
    return all(command.is_remembered for command in COMMANDS if command.word == word)
