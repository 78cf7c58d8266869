"""Tells the model what people said around the question, without saying who they are."""

from bot.agent.people import People
from bot.agent.prompt.quoting import as_data, fitting, quoted
from bot.runtime.turn_state import Turn

_OPENING = "The discussion above the message, oldest first. A number in it is only a claim until you compute it:"
_DISLIKED = "The asker marked your last answer as wrong. If they now give a lasting rule, propose `teach:`."
_LONGEST = 2000


def describe_discussion(turn: Turn, people: People, room: int) -> str:
    question, lines, picked = turn.question, [], []
    for remark in turn.discussion:
        speaker, text = people.label(remark.author), people.without_mentions(remark.text)
        if question.about and remark.id == question.about.id:
            picked.append(f"{speaker}, in the post that is asked about: {quoted(text, _LONGEST)}")
        else:
            lines.append(f"{speaker}: {quoted(text, _LONGEST)}")
    shown = fitting(reversed(lines), room)[::-1]
    lines = [*(["(Earlier posts are left out.)"] if len(shown) < len(lines) else []), *shown, *picked]
    return f"{_OPENING}\n" + as_data("\n".join(lines)) if lines else ""


def describe_named(turn: Turn, people: People) -> str:
    """Says which speaker each name in the message is, or "is Ann right?" could be about any. No other is named."""
    named = [f"{quoted(words)} is {label}" for words, label in people.named_in(turn.question.text).items()]
    return "People whom the message names:\n" + as_data("; ".join(named)) if named else ""


def describe_feedback(turn: Turn) -> str:
    last = next((past for past in reversed(turn.thread.turns) if not past.is_command or past.answer.steps), None)
    return _DISLIKED if last and last.verdicts.get(turn.question.author.id) is False else ""
