"""Tells the model what people said around the question, without saying who they are."""

import re
from itertools import count

from bot.agent.prompt.quoting import as_data, fitting, quoted
from bot.runtime.turn_state import Turn

_OPENING = "The discussion above the message, oldest first. A number in it is only a claim until you compute it:"
_DISLIKED = "The asker marked your last answer as wrong. If they now give a lasting rule, propose `teach:`."
_MENTION = re.compile(r"<@!?(\w+)>")
_REMARK, _ASKED_ABOUT, _ROOM = 600, 2000, 6000


def describe_discussion(turn: Turn) -> str:
    question, numbers = turn.question, count(1)
    names = {question.author.id: "The asker"}

    def name(person: str) -> str:
        return names.get(person) or names.setdefault(person, f"Person {next(numbers)}")

    lines, picked = [], []
    for remark in turn.discussion:
        speaker, text = name(remark.author), _MENTION.sub(lambda found: name(found[1]), remark.text)
        if question.about and remark.id == question.about.id:
            picked.append(f"{speaker}, in the post that is asked about: {quoted(text, _ASKED_ABOUT)}")
        else:
            lines.append(f"{speaker}: {quoted(text, _REMARK)}")
    lines = [*reversed(fitting(reversed(lines), _ROOM)), *picked]
    return f"{_OPENING}\n" + as_data("\n".join(lines)) if lines else ""


def describe_feedback(turn: Turn) -> str:
    last = next((past for past in reversed(turn.thread.turns) if not past.is_command or past.answer.steps), None)
    return _DISLIKED if last and last.verdicts.get(turn.question.author.id) is False else ""
