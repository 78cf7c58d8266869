"""A thread's earlier turns as the model sees them: within a budget, and the older ones without their steps."""

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from bot.channel.thread import PastTurn, Thread
from bot.text.shortening import keep_ends

MAX_TURNS = 8
MAX_TURNS_WITH_STEPS = 3
BUDGET = 16_000
_TEXT, _OUTPUT = 2000, 1500


def history(thread: Thread) -> list[AnyMessage]:
    messages: list[AnyMessage] = []
    room = BUDGET
    turns = [turn for turn in thread.turns if _is_told(turn)]
    for age, turn in enumerate(reversed(turns[-MAX_TURNS:])):
        asked = HumanMessage(keep_ends(turn.question.text, _TEXT))
        said = AIMessage(keep_ends(turn.answer.text, _TEXT))
        room -= len(asked.text) + len(said.text)
        if room < 0:
            break
        steps, size = _last_steps(turn, room) if age < MAX_TURNS_WITH_STEPS else ([], 0)
        room -= size
        messages = [asked, *steps, said, *messages]
    return messages


def call_id(turn_number: int, step_index: int) -> str:
    """Nine letters and digits, since Mistral takes no other id."""
    return f"c{turn_number:05}{step_index:03}"


def _is_told(turn: PastTurn) -> bool:
    """A question that the guard refused or could not screen must not reach the model by way of the next one.

    An upload's card is left out too: it has rows that THREADSHEET_PREVIEW_ROWS may forbid, and the profile says more.
    """
    if turn.answer.status == "refused" or not turn.question.text:
        return False
    return bool(turn.answer.steps) or (turn.answer.status == "answered" and not turn.is_command)


def _last_steps(turn: PastTurn, room: int) -> tuple[list[AnyMessage], int]:
    messages: list[AnyMessage] = []
    size = 0
    for index, step in reversed(list(enumerate(turn.answer.steps))):
        if not step.ok or step.is_inner:
            continue
        output = keep_ends(step.observation, _OUTPUT)
        # A reason that was taken from the cell's first comment is there already.
        reason = "" if step.reason in step.input else step.reason
        if size + (cost := len(reason) + len(step.input) + len(output)) > room:
            break
        size += cost
        made_id = call_id(turn.number, index)
        call = AIMessage(reason, tool_calls=[{"id": made_id, "name": step.tool, "args": step.arguments}])
        messages = [call, ToolMessage(output, tool_call_id=made_id, name=step.tool), *messages]
    return messages, size
