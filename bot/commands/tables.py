from bot.commands.command import Command
from bot.following.updating import update_collections
from bot.messages import Answer
from bot.runtime.turn_state import Turn
from bot.text import markdown


async def list_tables(turn: Turn, _: str) -> Answer:
    await update_collections(turn)
    current = {table.name: table for table in await turn.channel.tables.current()}
    lines = [
        f"- `{name}`: {markdown.escape(table.source)}" + (f", version {table.version}" if table.version > 1 else "")
        for name, table in sorted(current.items())
    ]
    return Answer(text="\n".join(lines) or "There are no tables here yet. Upload a spreadsheet.")


COMMANDS = [Command("tables", "lists this channel's tables.", list_tables)]
