"""Has a vision model look at each chart that a step drew, and tells the agent what it saw."""

import asyncio
import base64
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import HumanMessage, ToolMessage
from langgraph.types import Command

from bot.agent.consulting import consult
from bot.agent.steps import CallTool
from bot.errors import ThreadsheetError
from bot.messages import Chart, Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.text.shortening import MAX_OUTPUT, clip, keep_ends

_TASK = (
    "This chart was drawn to answer the question below. In at most four sentences, say what it shows: the trend, the "
    "extremes, anything odd. Say so if it is empty, or if labels are cut off or overlap.\n\nQuestion: "
)


class LookAtCharts(AgentMiddleware[Any, Any]):
    def __init__(self, turn: Turn, model: str) -> None:
        self._turn = turn
        self._model = model

    async def awrap_tool_call(self, request: ToolCallRequest, handler: CallTool) -> ToolMessage | Command[Any]:
        message = await handler(request)
        if not isinstance(message, ToolMessage) or not isinstance(step := message.artifact, Step) or not step.charts:
            return message
        self._turn.replies.show_progress("Looking at the chart")
        room = MAX_OUTPUT // 3 // len(step.charts)
        sights = await asyncio.gather(*(self._look(chart) for chart in step.charts))
        seen = [f"Chart {index} looks like this: {clip(sight, room)}" for index, sight in enumerate(sights, 1) if sight]
        if not seen:
            return message
        remarks = (*step.remarks, *seen, "That is a vision model's impression. Take numbers only from code.")
        return message.model_copy(update={"artifact": step.model_copy(update={"remarks": remarks})})

    async def _look(self, chart: Chart) -> str:
        """What the vision model sees in the chart. Empty if it fails: the chart is still worth sending."""
        png = base64.b64encode(await self._turn.channel.files.get(chart.digest)).decode()
        asked = HumanMessage(
            [
                {"type": "text", "text": _TASK + keep_ends(self._turn.question.text, 1000)},
                {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}},
            ]
        )
        try:
            if sight := await consult(self._turn, self._model, "THREADSHEET_VISION_MODEL", [asked]):
                return " ".join(sight.split())
            cause = "Its reply was empty."
        except ThreadsheetError as error:
            cause = str(error)
        self._turn.notices.append(Notice(NoticeKind.VISION_FAILED, [cause]))
        return ""
