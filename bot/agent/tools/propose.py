"""`propose` offers a chat command as a button. Only a person's press runs it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool

from bot.agent.calls import CallModel
from bot.errors import Refused
from bot.messages import Offer, Step
from bot.runtime.turn_state import Turn

NAME = "propose"
_DESCRIPTION = (
    "Offer a command as a button; never say it is done. {}. teach remembers; pin the last answer before schedule or "
    "alert; report is a PDF, export a notebook. `reply` ends your turn."
)
_OFFERED = "The button is under your reply. Nothing is done until someone presses it: say so."
_SCHEMA = {
    "type": "object",
    "properties": {"command": {"type": "string"}, "reply": {"type": "string"}},
    "required": ["command"],
}


@dataclass(frozen=True)
class Proposals:
    """What the agent knows of the chat commands."""

    forms: str
    offer_for: Callable[[Turn, str], Awaitable[Offer]]
    """Raises Refused, with the correction."""


def propose(turn: Turn, proposals: Proposals) -> BaseTool:
    async def call(command: object = "", **_: object) -> tuple[str, Step]:
        try:
            offer = await proposals.offer_for(turn, str(command))
        except Refused as refusal:
            step = Step(kind="proposal", ok=False, output=f"Not offered. {refusal}")
        else:
            if offer.text not in (one.text for one in turn.offers):
                turn.offers.append(offer)
            step = Step(kind="proposal", output=_OFFERED)
        return step.observation, step

    description = _DESCRIPTION.format(proposals.forms)
    return StructuredTool(
        name=NAME, description=description, args_schema=_SCHEMA, coroutine=call, response_format="content_and_artifact"
    )


class ReplyWithProposal(AgentMiddleware[Any, Any]):
    """Spares a call to the model where its last move was only to propose, and came with the reply."""

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        outcomes: list[ToolMessage] = []
        for message in reversed(request.messages):
            if isinstance(message, ToolMessage):
                outcomes.append(message)
                continue
            is_over = outcomes and all(one.name == NAME and one.status == "success" for one in outcomes)
            given = [call["args"].get("reply") for call in getattr(message, "tool_calls", ())] if is_over else []
            if replies := dict.fromkeys(one.strip() for one in given if isinstance(one, str) and one.strip()):
                return ModelResponse(result=[AIMessage("\n\n".join(replies))])
            break
        return await handler(request)
