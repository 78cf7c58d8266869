"""Sends a reply back once for numbers that it only asserted, and once for each kind of plain slip."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from bot.agent.calls import CallModel
from bot.agent.prompt import Prompt
from bot.agent.slips import has_looked, slips_in
from bot.errors import StoreUnavailable, ThreadsheetError
from bot.grounding.evidence import Evidence
from bot.grounding.marks import marked
from bot.messages import Answer
from bot.notices.kinds import NoticeKind
from bot.runtime.turn_state import Turn
from bot.text.shortening import clip

_SECONDS_TO_FINISH = 1
_REQUEST = (
    "Automatic check: {} Then give your whole answer again, in the asker's language and with no word of this check."
)
_UNTRACED = (
    "no step computed {}. Run code that computes each from the data, or leave it out. Typing a number into a cell "
    "proves nothing. Put a number that you only quote from a person in quotation marks."
)
_SLIPS = {
    NoticeKind.CONDITION_UNUSED: "the question names {}, but your code does not keep to just that. Run code that does.",
    NoticeKind.OTHER_STATISTIC: "the question seems to ask for a {0}. If so, run code that uses .{0}() for it.",
    NoticeKind.RANKED_BY_ONE_ROW: "your code ranks groups by one row each. Unless that is meant, rank them by .sum().",
    NoticeKind.NO_STEP: "you ran no code, and saw only a sample of the table. Run code that finds the answer.",
}


class CheckReply(AgentMiddleware[Any, Any]):
    def __init__(self, turn: Turn, prompt: Callable[[], Prompt]) -> None:
        self._turn = turn
        self._prompt = prompt
        self._told: set[NoticeKind | None] = set()
        """The kinds of slip that the model has been told of. None stands for untraced numbers."""
        self._deadline = asyncio.timeout(None)
        self._draft: Answer | None = None
        self._last: tuple[tuple[str, int], Answer] | None = None

    async def answer(self, reply: Awaitable[str]) -> Answer:
        """The agent's reply with its marks. If the second chance meets a limit or a fault, the first reply stands."""
        try:
            async with self._deadline:
                text = await reply
        except (ThreadsheetError, TimeoutError) as error:
            if self._draft is None or isinstance(error, StoreUnavailable):
                raise
            return self._draft
        return await self._checked(text)

    async def _checked(self, text: str) -> Answer:
        state = text, len(self._turn.steps)
        if not self._last or self._last[0] != state:
            self._last = state, await asyncio.to_thread(self._check, text.strip())
        return self._last[1]

    def _check(self, text: str) -> Answer:
        turn, prompt = self._turn, self._prompt()

        def marked_given(profile: str) -> tuple[str, tuple[str, ...]]:
            given = prompt.notes, profile, [remark.text for remark in turn.discussion], turn.columns_read
            return marked(text, Evidence.of(turn.thread, turn.steps, turn.question, turn.today, *given))

        checked, unverified = marked_given(prompt.facts)
        quotes_profile = not has_looked(turn) and marked_given(prompt.sizes)[1] != unverified
        slips = (
            [] if turn.is_commentary else slips_in(turn, text, "\n".join(prompt.notes), quotes_profile=quotes_profile)
        )
        return Answer(text=checked, unverified=unverified, notices=tuple(slips))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        exchange: list[AnyMessage] = []
        while True:
            response = await handler(request.override(messages=[*request.messages, *exchange]))
            reply = response.result[-1]
            if not isinstance(reply, AIMessage) or reply.tool_calls:
                break
            faults = _faults(draft := await self._checked(reply.text))
            if faults.keys() <= self._told:
                break
            self._told |= faults.keys()
            self._draft = draft
            self._deadline.reschedule(self._turn.clock.deadline - _SECONDS_TO_FINISH)
            self._turn.replies.show_progress("Checking the numbers")
            exchange += [reply, HumanMessage(_REQUEST.format(" ".join(faults.values())))]
        return ModelResponse(result=[*exchange, *response.result])


def _faults(draft: Answer) -> dict[NoticeKind | None, str]:
    """What the model is told of each."""
    faults: dict[NoticeKind | None, str] = {
        slip.kind: _SLIPS[slip.kind].format(", ".join(slip.facts)) for slip in draft.notices
    }
    return faults | ({None: _UNTRACED.format(clip("; ".join(draft.unverified), 400))} if draft.unverified else {})
