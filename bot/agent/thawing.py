"""Asks the model to rewrite a pin's code so that it does not age, or to say which of its values are meant to stay."""

import json
from collections.abc import Mapping, Sequence

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langchain_core.utils.json import parse_json_markdown

from bot.agent.consulting import consult
from bot.agent.prompt.quoting import as_data
from bot.channel.thread import PastTurn
from bot.errors import ThreadsheetError
from bot.pins.literals import Literal
from bot.pins.recipe import Revision
from bot.record import Record
from bot.runtime.turn_state import Turn
from bot.text.shortening import clip

_TASK = """\
The code of an answer is being pinned, to run unchanged on new data every week. Some values are typed into it. Decide \
for each, by what the asker meant:
- It moves with time or with the data, as "last week", "the latest month" or "the top region" does, and the \
name of the data's month in a label. Rewrite the code to work it out. In Python, `today` is the day of the run, as a \
Timestamp. In a query, use the database's clock.
- It stays, as "March 2025", a threshold or the table's spelling of something that the asker named does. Keep it.
On today's data, the code must print exactly what it printed before. Change nothing else.
Reply with JSON alone: {"code": {"LABEL": "the whole rewritten cell or query"}, "keep": ["VALUE", ...]}"""
_QUESTIONS, _OUTPUT = 6, 600


class _Reply(Record):
    code: dict[str, str] = {}
    keep: tuple[str | int | float, ...] = ()


async def thaw(
    turn: Turn, turns: Sequence[PastTurn], code: Mapping[str, str], values: Sequence[Literal], why: str
) -> Revision:
    turn.replies.show_progress("Checking whether the code will age")
    asked = [past for past in turns if past.question.text and not past.is_command][-_QUESTIONS:]
    outputs = [clip(step.output, _OUTPUT) for past in asked for step in past.answer.steps if step.ok][-_QUESTIONS:]
    day = turn.settings.day_of(turns[-1].question.asked_at)
    request = [
        f"It was answered on {day:%A}, {day}. The thread's questions, the pinned one last:",
        as_data("\n".join(clip(past.question.text, 1000) for past in asked)),
        f"What its steps printed:\n{as_data(chr(10).join(outputs))}",
        *(f"{label}:\n```\n{text}\n```" for label, text in code.items()),
        f"The values: {json.dumps([one.text for one in values], ensure_ascii=False)}",
        f"Your last try was not taken. {why}" if why else "",
    ]
    messages: list[AnyMessage] = [SystemMessage(_TASK), HumanMessage("\n\n".join(filter(None, request)))]
    try:
        text = await consult(turn, turn.settings.model_name, "THREADSHEET_MODEL", messages)
        reply = _Reply.model_validate(parse_json_markdown(text))
    except (ValueError, ThreadsheetError):
        reply = _Reply()
    return Revision(reply.code, list(map(str, reply.keep)))
