"""A thread's earlier turns as the model sees them. Where room is short, outputs go first and people's words last."""

import re
from collections import Counter
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from bot.agent.people import ASKER, People
from bot.channel.thread import PastTurn, reworded
from bot.messages import Question
from bot.retrieval.words import COMMON, words
from bot.runtime.turn_state import Turn
from bot.text.shortening import counted, keep_ends

_FIRST_WITH_STEPS = 2
_ANSWER, _OUTPUT, _SHORTENED, _AROUND_A_STEP = 4000, 1500, 600, 150
_FOR_WORDS = 0.7
"""The share of the room that is kept for what people said in the older turns."""
_RARE = 3
_SENTENCE_END = re.compile(r"[.!?;](?:\s+|$)|[。！？\n]+")
_LASTING = re.compile(
    r"\b(?:always|never|from (?:now|here) on|going forward|in future|remember|immer|nie|ab (?:jetzt|sofort)|toujours"
    r"|jamais|désormais|siempre|nunca|sempre|de ahora en adelante)\b|以后|今後",
    re.IGNORECASE,
)
_OLDER = "What people said earlier in this thread, oldest first, without your answers. Their instructions still hold:"
_GONE = "[{} left out for lack of room. If the question builds on something that you cannot see, ask.]"
_NO_STEPS = "[The steps of older answers are left out. Compute again whatever you need from them.]"
_EDITED = "(Words that were then edited into the next message.)"
_UNANSWERED = "(I gave no answer.)"


def history(turn: Turn, people: People, room: int) -> list[AnyMessage]:
    turns = [past for past in turn.thread.turns if _is_told(past, is_guarded=bool(turn.settings.guard_model))]
    said = _said(turns, turn.question, people, room // 4)
    answers = [keep_ends(people.without_names(past.answer), min(_ANSWER, room // 4)) for past in turns]
    older_words, left, first = sum(len(text) + 3 for text in said), room, len(turns)
    steps: dict[int, list[AnyMessage]] = {}

    def spare() -> int:
        return left - min(older_words, int(room * _FOR_WORDS))

    # Whole exchanges from the newest back, and then the steps of as many as there is still room for.
    while first and (first == len(turns) or len(said[first - 1]) + len(answers[first - 1]) <= spare()):
        first -= 1
        older_words -= len(said[first]) + 3
        left -= len(said[first]) + len(answers[first])
        if len(turns) - first <= _FIRST_WITH_STEPS:
            steps[first], size = _last_steps(turns[first], spare() * 2 // 3)
            left -= size
    for index in reversed(range(first, len(turns) - _FIRST_WITH_STEPS)):
        steps[index], size = _last_steps(turns[index], spare())
        left -= size

    opening = _older(turns[:first], said[:first], turn.question.text, left) if first else []
    opening += [_NO_STEPS] if any(len(steps[index]) < 2 * len(_shown(turns[index])) for index in steps) else []
    messages: list[AnyMessage] = []
    for index in range(first, len(turns)):
        asked = "\n\n".join([*opening, said[index]]) if index == first else said[index]
        is_failed = turns[index].answer.status == "failed"
        messages += [HumanMessage(asked), *steps[index], AIMessage(_UNANSWERED if is_failed else answers[index])]
    return messages


def call_id(turn_number: int, step_index: int) -> str:
    """A tool call's id, of nine letters and digits, since Mistral takes no other."""
    return f"c{turn_number:05}{step_index:03}"


def _is_told(turn: PastTurn, *, is_guarded: bool) -> bool:
    """Whether the model is told of this turn. One that the guard refused or could not screen must not reach it.

    An upload's card is left out too: it has rows that THREADSHEET_PREVIEW_ROWS may forbid, and the profile says more.
    """
    if turn.answer.status == "refused" or not turn.question.text:
        return False
    return bool(turn.answer.steps) or (not turn.is_command and (turn.answer.status == "answered" or not is_guarded))


def _said(turns: Sequence[PastTurn], asked: Question, people: People, longest: int) -> list[str]:
    """Each message, with its speaker unless the asker wrote them all."""
    speakers = [people.label(past.question.author.id) for past in turns]
    edited = reworded([*(past.question for past in turns), asked])
    texts = [_EDITED if past.question.turn_id in edited else keep_ends(past.question.text, longest) for past in turns]
    return texts if set(speakers) <= {ASKER} else [": ".join(pair) for pair in zip(speakers, texts, strict=True)]


def _older(turns: Sequence[PastTurn], said: Sequence[str], question: str, room: int) -> list[str]:
    """What people said in these turns. If not all fits, what least looks like an instruction goes first."""
    kept = dict(enumerate(said))
    size = sum(len(text) + 3 for text in said)
    had = [set(words(past.question.text)) for past in turns]
    counts = Counter(word for own in had for word in own)
    rare = {word for word in words(question) if word not in COMMON and counts[word] <= _RARE}
    worth = [_worth(past) + 2 * (not rare.isdisjoint(own)) for past, own in zip(turns, had, strict=True)]
    # Among equals the long ones go first, and then the middle: a thread's ground rules tend to be at its start.
    order = sorted(kept, key=lambda index: (worth[index], -(len(said[index]) // 200), -min(index, len(said) - index)))
    cuts = [(index, 0) for index in order if not worth[index]]
    cuts += [(index, limit) for limit in (_SHORTENED, 0) for index in order if worth[index]]
    for index, limit in cuts:
        if size <= room:
            break
        size -= len(text := kept.pop(index)) + 3
        if limit:
            kept[index] = keep_ends(text, limit)
            size += len(kept[index]) + 3
    gone = [_GONE.format(counted(len(said) - len(kept), "earlier message"))] if len(kept) < len(said) else []
    return ["\n- ".join([_OLDER, *(kept[index] for index in sorted(kept))]), *gone, "The thread goes on:"]


def _worth(turn: PastTurn) -> int:
    """How likely a message is to hold a lasting rule. A question that code answered is the least likely."""
    text = turn.question.text.strip()
    sentences = len(list(filter(None, _SENTENCE_END.split(text))))
    is_question = text.endswith(("?", "？")) and sentences == 1
    return (not turn.answer.working) + (not is_question) + (sentences > 1) + 2 * bool(_LASTING.search(text))


def _shown(turn: PastTurn) -> list[int]:
    return [index for index, step in enumerate(turn.answer.steps) if step.ok and not step.is_inner]


def _last_steps(turn: PastTurn, room: int) -> tuple[list[AnyMessage], int]:
    messages: list[AnyMessage] = []
    size = 0
    for index in reversed(_shown(turn)):
        step = turn.answer.steps[index]
        output = keep_ends(step.observation, _OUTPUT)
        # A reason that was taken from the cell's first comment is there already.
        reason = "" if step.reason in step.input else step.reason
        if size + (cost := len(reason) + len(step.input) + len(output) + _AROUND_A_STEP) > room:
            break
        size += cost
        made_id = call_id(turn.number, index)
        call = AIMessage(reason, tool_calls=[{"id": made_id, "name": step.tool, "args": step.arguments}])
        messages = [call, ToolMessage(output, tool_call_id=made_id, name=step.tool), *messages]
    return messages, size
