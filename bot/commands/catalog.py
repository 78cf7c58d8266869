"""Every chat command, in the order in which `help` lists them."""

from bot.commands import (
    alerts,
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


async def _show_help(turn: Turn, _: str) -> Answer:
    lines = [f"- `{command.usage}` {command.summary}" for command in COMMANDS]
    opening = "Upload a spreadsheet and ask a question about it. Follow up in the same thread. You can also say:"
    return Answer(text="\n".join([opening, "", *lines, f"- {reading.HELP}"]))


HELP = Command("help", "shows this list.", _show_help)
_MODULES = tables, links, notes, persona, pins, run, schedule, alerts, report, export, private, hide, forget, stop
COMMANDS: list[Command] = [*(command for module in _MODULES for command in module.COMMANDS), HELP]


def find_command(text: str) -> Command | None:
    return next((command for command in COMMANDS if command.argument(text) is not None), None)
