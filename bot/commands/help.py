from bot.commands import Command, all_commands
from bot.messages import Answer
from bot.runtime.turn_state import Turn


async def show_help(turn: Turn, _: str) -> Answer:
    lines = [f"- `{command.usage}` {command.summary}" for command in all_commands()]
    opening = "Upload a spreadsheet and ask a question about it. Follow up in the same thread. You can also say:"
    return Answer(text="\n".join([opening, "", *lines]))


COMMANDS = [Command("help", "shows this list.", show_help)]
