"""One call to a model other than the agent's own."""

from langchain_core.messages import AnyMessage

from bot.models.failures import explaining_model_errors
from bot.models.replies import spoken
from bot.runtime.turn_state import Turn


async def consult(turn: Turn, model: str, setting: str, messages: list[AnyMessage]) -> str:
    """Counts the tokens as the turn's. A failure is a ThreadsheetError that names `setting`."""
    with explaining_model_errors(turn.settings, model, setting, lambda: " ".join(one.text for one in messages)):
        reply = await turn.services.models.chat(model).ainvoke(messages)
    if usage := reply.usage_metadata:
        turn.add_usage(usage["input_tokens"], usage["output_tokens"])
    return spoken(reply)
