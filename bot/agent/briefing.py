"""Puts the prompt and the thread before each call to the model, and makes them smaller if the server has no room."""

from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage

from bot.agent.calls import CallModel
from bot.agent.history import history
from bot.agent.people import People
from bot.agent.prompt import Prompt, write_prompt
from bot.agent.tools.toolbox import Toolbox
from bot.models.context import stated_context
from bot.models.failures import TOO_LONG, TooLong
from bot.runtime.turn_state import Turn
from bot.runtime.unasked import unused_drops

_SHARES = (1, 0.5, 0.2, 0.05)
"""Of the usual rooms, for one try after another."""


class Briefing(AgentMiddleware[Any, Any]):
    """The loop's own messages are the question and this turn's steps."""

    prompt: Prompt

    def __init__(self, turn: Turn, toolbox: Toolbox, people: People) -> None:
        self._turn, self._toolbox, self._people = turn, toolbox, people
        self._opening: list[AnyMessage] = []
        self._share: float = 1
        self._unused: set[str] = set()

    async def write(self) -> None:
        turn, rooms = self._turn, self._turn.services.models.rooms(self._share)
        self._unused = unused_drops(turn)
        earlier = history(turn, self._people, rooms.history)
        self.prompt = await write_prompt(
            turn, self._toolbox.instructions, self._toolbox.background, self._people, rooms
        )
        self._opening = [*earlier, HumanMessage(self.prompt.question)]

    async def awrap_model_call(self, request: ModelRequest[Any], handler: CallModel) -> ModelResponse[Any]:
        if self._unused and self._unused - unused_drops(self._turn):
            # Once a step has read a file that was dropped unasked, its titles and doubts bear on the answer.
            await self.write()
        while True:
            messages = [*self._opening, *request.messages[1:]]
            sent = request.override(system_message=SystemMessage(self.prompt.system), messages=messages)
            models = self._turn.services.models
            try:
                response = await handler(sent)
            except TooLong as error:
                models.context_tokens = stated_context(error.reason) or models.context_tokens
                if await self._shrink():
                    continue
                raise
            if not (tokens := self._cut_at()):
                return response
            models.context_tokens = tokens
            if not await self._shrink():
                raise TooLong(TOO_LONG, "")

    def _cut_at(self) -> int:
        """The size of the context, if the server cut the prompt off there in silence, as Ollama does."""
        read = self._turn.spent[-1].input_tokens if self._turn.spent else 0
        return read if read and not read % 1024 and read < len(self.prompt.system.split()) else 0

    async def _shrink(self) -> bool:
        """Writes a shorter prompt, and says whether there was one."""
        before = self._size()
        for share in [share for share in _SHARES if share <= self._share]:
            self._share = share
            await self.write()
            if self._size() < before:
                return True
        return False

    def _size(self) -> int:
        return len(self.prompt.system) + sum(len(message.text) for message in self._opening)
