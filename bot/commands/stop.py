from bot.commands import Command
from bot.messages import Answer
from bot.runtime.turn_state import Turn


async def nothing_to_stop(turn: Turn, _: str) -> Answer:
    """A `stop` that finds work to end is dealt with by the inbox, and never becomes a turn."""
    how = (
        "Press Ctrl-C to end a turn."
        if turn.question.place.platform == "terminal"
        else "To end a question, say `stop` in its own thread."
    )
    return Answer(text=f"Nothing is running in this thread. {how}")


STOP = Command("stop", "ends this thread's running and waiting questions.", nothing_to_stop)
COMMANDS = [STOP]
