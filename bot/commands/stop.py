from bot.commands.command import Command
from bot.messages import Answer
from bot.runtime.turn_state import Turn


async def nothing_to_stop(turn: Turn, _: str) -> Answer:
    """Says that nothing is running. A `stop` that finds work is dealt with by the inbox, and never becomes a turn."""
    is_queued = turn.question.is_queued
    how = "To end a question, say `stop` in its own thread." if is_queued else "Press Ctrl-C to end a turn."
    return Answer(text=f"Nothing is running in this thread. {how}")


STOP = Command("stop", "ends this thread's running and waiting questions.", nothing_to_stop)
COMMANDS = [STOP]
