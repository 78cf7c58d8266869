"""`feedback` lists the answers that got a thumbs down, with what was wrong."""

from bot.channel.channel import Channel
from bot.channel.feedback import Judged, judged_answers
from bot.channel.standing import Standing
from bot.channel.visits import memberships
from bot.commands.command import Command
from bot.faces import KnowsChannels, LinksToPosts
from bot.messages import Answer
from bot.runtime.turn_state import Turn
from bot.text import markdown
from bot.text.shortening import clip, counted

_LISTED, _QUOTED = 20, 200


async def list_feedback(turn: Turn, _: str) -> Answer:
    found = [
        (one, where)
        for channel, where in await _channels(turn)
        for one in await judged_answers(channel)
        if not one.is_good
    ]
    if not found:
        return Answer(text="No answer that I remember has got a 👎.")
    found.sort(key=lambda pair: -pair[0].turn.question.asked_at)
    more = f" These are the newest {_LISTED}. `threadsheet feedback` prints all." if found[_LISTED:] else ""
    lines = [_line(turn, *pair) for pair in found[:_LISTED]]
    return Answer(text="\n".join([f"{counted(len(found), 'answer')} got a 👎.{more}", "", *lines]))


async def _channels(turn: Turn) -> list[tuple[Channel, str]]:
    """This channel and, in a direct message, each that the asker can read, as they would see it there."""
    found = [(turn.channel, "")]
    if turn.question.is_direct and isinstance(turn.replies, KnowsChannels):
        for one in await memberships(turn.question, turn.channel.store, turn.replies):
            standing = Standing(one.author.is_outsider, one.is_shared, turn.settings.open_to_outsiders, visitor="")
            found.append((turn.services.channel(one.place.channel_key).seen_with(standing), f" in #{one.name}"))
    return found


def _line(turn: Turn, judged: Judged, where: str) -> str:
    question = judged.turn.question
    when = markdown.escape(f"{turn.settings.day_of(question.asked_at)}{where}")
    link = f" [Open]({turn.replies.link_to(question)})" if isinstance(turn.replies, LinksToPosts) else ""
    reasons = " ".join(_quoted(one.question.text) for one in judged.replies) or "none was given."
    return f"- {when}: {_quoted(question.text)} Reason: {reasons}{link}"


def _quoted(text: str) -> str:
    return f"“{markdown.escape(clip(' '.join(text.split()), _QUOTED))}”"


# A stored copy of the list would outlast the turns that it quotes.
COMMANDS = [Command("feedback", "lists the answers that got 👎, with the reasons.", list_feedback, is_remembered=False)]
