from bot.commands.command import Command
from bot.messages import Answer
from bot.runtime.turn_state import Turn
from bot.text import markdown


async def list_tables(turn: Turn, _: str) -> Answer:
    current = {table.name: table for table in await turn.channel.tables.all()}
    lines = [
        f"- `{name}`: {markdown.escape(table.source)}" + (f", version {table.version}" if table.version > 1 else "")
        for name, table in sorted(current.items())
    ]
    return Answer(text="\n".join(lines) or "There are no tables here yet. Upload a spreadsheet.")


COMMANDS = [Command("tables", "lists this channel's tables.", list_tables)]
