"""Lays an answer, a trace or a notice out as messages that are within Slack's limits."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from adapters.buttons import STOP, Action, Button, buttons_under
from adapters.slack.escaping import literal, mrkdwn, unlinked
from adapters.slack.formatting import pieces_of
from adapters.slack.piece import MAX_TEXT, Block, Piece
from adapters.trace import Trace, footnotes, proposal_lines, steps_under
from bot.messages import Answer, Question
from bot.text.shortening import clip

ACTION_IDS: dict[Action, str] = {
    "say": "offer",
    "stop": "stop",
    "code": "show_code",
    "details": "details",
    "good": "good",
    "bad": "bad",
}
"""How each kind of button's action id begins."""

_MAX_BLOCKS, _MAX_LABEL, _MAX_VALUE = 50, 75, 2000
_MAX_NOTE = 580
"""Short enough to fit a message even if every character needs an escape."""


@dataclass(frozen=True)
class Message:
    text: str
    """All that the blocks say, so that it can stand in for them."""
    blocks: list[Block]


def answer_messages(question: Question, answer: Answer, *, with_trace: bool) -> list[Message]:
    """The answer as messages. The trace comes last, so that those before it are the same in every delivery."""
    pieces = list(pieces_of(answer.text)) or list(pieces_of("I have no answer to that."))
    if question.reply_to.is_pressed and question.text:
        pieces[:0] = _quiet([asked_line(question.author.name, question.text)])
    if answer.mentions_asker:
        mention = f"<@{question.author.id}>"
        pieces.insert(0, Piece({"type": "section", "text": {"type": "mrkdwn", "text": mention}}, mention))
    hints = ["To follow up in this thread, mention me again."] if question.reply_to.needs_mention else []
    pieces += _quiet([*footnotes(answer), *hints, *proposal_lines(answer)])
    if with_trace:
        pieces += _quiet(steps_under(answer))
    if buttons := [button for button in buttons_under(answer) if len(button.text) <= _MAX_VALUE]:
        choices = clip(" · ".join(offer.text for offer in answer.offers if not offer.is_proposal), _MAX_NOTE)
        pieces.append(Piece(_actions(question, buttons), choices and mrkdwn(f"You can say: {choices}")))
    return _packed(pieces)


def trace_message(question: Question, trace: Trace) -> Message:
    lines = unlinked("\n".join([*trace.lines, trace.headline]))
    blocks = [_context(lines)]
    if trace.is_running:
        blocks.append(_actions(question, [STOP]))
    text = mrkdwn(lines)
    return Message(text if len(text) <= MAX_TEXT else mrkdwn(unlinked(trace.headline)), blocks)


def markdown_messages(markdown: str) -> list[Message]:
    return _packed(pieces_of(markdown))


def note_message(line: str) -> Message:
    return _packed(_quiet([line]))[0]


def asked_line(name: str, text: str) -> str:
    return f"{name or 'Someone'} asked: {text}"


def _quiet(lines: Sequence[str]) -> Iterator[Piece]:
    kept: list[str] = []
    for line in (clip(line, _MAX_NOTE) for line in lines if literal(line).strip()):
        if kept and len(mrkdwn(joined := f"{kept[-1]}\n{line}")) <= MAX_TEXT:
            kept[-1] = joined
        else:
            kept.append(line)
    return (Piece(_context(text), mrkdwn(text)) for text in kept)


def _context(text: str) -> Block:
    return {"type": "context", "elements": [_plain_text(text, MAX_TEXT)]}


def _plain_text(text: str, limit: int) -> Block:
    return {"type": "plain_text", "text": clip(literal(text).strip() or "…", limit), "emoji": False}


def _actions(question: Question, buttons: Sequence[Button]) -> Block:
    """The block of buttons. Each one's value is the words that it says, or else names the stored turn."""
    stored = json.dumps([question.place.thread, question.id])
    elements = [
        {
            "type": "button",
            "action_id": ACTION_IDS[button.action] + (f"-{number}" if button.action == "say" else ""),
            "text": _plain_text(button.label, _MAX_LABEL),
            "value": button.text or stored,
        }
        for number, button in enumerate(buttons)
    ]
    return {"type": "actions", "elements": elements}


def _packed(pieces: Iterable[Piece]) -> list[Message]:
    groups: list[list[Piece]] = []
    for piece in pieces:
        if groups and _fits([*groups[-1], piece]):
            groups[-1].append(piece)
        elif groups and _introduces(groups[-1], piece):
            groups.append([groups[-1].pop(), piece])
        else:
            groups.append([piece])
    return [Message(_text(group) or "More about this answer", [one.block for one in group]) for group in groups]


def _introduces(group: Sequence[Piece], piece: Piece) -> bool:
    """Whether the group's last paragraph belongs with a table that must open the next message."""
    return piece.block["type"] == "table" and len(group) > 1 and _fits([group[-1], piece])


def _fits(pieces: Sequence[Piece]) -> bool:
    tables = sum(piece.block["type"] == "table" for piece in pieces)
    return tables <= 1 and len(pieces) <= _MAX_BLOCKS and len(_text(pieces)) <= MAX_TEXT


def _text(pieces: Sequence[Piece]) -> str:
    return "\n\n".join(piece.text for piece in pieces if piece.text)
