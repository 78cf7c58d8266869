"""Buttons. All that a press needs is in the button's id or in the store, so it works after a restart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, cast, get_args
from urllib.parse import quote, unquote

import discord

from adapters import feedback
from adapters.discord.text import fit, one_line, size
from adapters.trace import has_details
from bot.messages import Answer, Question

_ID_LIMIT, _LABEL_LIMIT, _MOST = 100, 80, 25

Action = Literal["stop", "code", "say", "offer", "details", "good", "bad"]


@dataclass(frozen=True)
class Button:
    """It names no channel: that is always the one where it is pressed."""

    action: Action
    thread: str
    number: int = 0
    """Which of an answer's offers."""
    subject: str = ""
    """For `say`, the words. For the others but `stop`, the id of a stored question, unless it is the thread's."""

    @property
    def custom_id(self) -> str:
        return f"{self.action}|{quote(self.thread, safe=': ')}|{self.number}|{self.subject}"

    @property
    def question_id(self) -> str:
        return self.subject or self.thread

    @classmethod
    def read(cls, custom_id: str) -> Self | None:
        match custom_id.split("|", 3):
            case [action, thread, number, subject] if action in get_args(Action) and number.isdecimal():
                return cls(cast(Action, action), unquote(thread), int(number), subject)
        return None


Labelled = tuple[str, Button]


def stop_button(question: Question) -> list[Labelled]:
    return _usable([("Stop", Button("stop", question.place.thread))])


def answer_buttons(question: Question, answer: Answer) -> list[Labelled]:
    thread, buttons = question.place.thread, []
    stored = "" if question.id == thread else question.id
    for number, offer in enumerate(answer.offers[: _MOST - 4]):
        # Not every answer is stored, so the words travel in the button whenever they fit.
        button = Button("say", thread, number, offer.text)
        buttons.append((offer.label, button if _fits(button) else Button("offer", thread, number, stored)))
    if answer.working:
        buttons.append(("Show code", Button("code", thread, subject=stored)))
    if has_details(answer):
        buttons.append(("Details", Button("details", thread, subject=stored)))
    if feedback.takes_feedback(answer):
        buttons.append((feedback.GOOD, Button("good", thread, subject=stored)))
        buttons.append((feedback.BAD, Button("bad", thread, subject=stored)))
    return _usable(buttons)


def view_of(buttons: Sequence[Labelled]) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for label, button in buttons:
        style = discord.ButtonStyle.danger if button.action == "stop" else discord.ButtonStyle.secondary
        view.add_item(discord.ui.Button(label=label, custom_id=button.custom_id, style=style))
    # discord.py would keep a running view in memory for ever. Presses are read from their ids instead.
    view.stop()
    return view


def _usable(buttons: Sequence[Labelled]) -> list[Labelled]:
    return [(fit(one_line(label) or "Ask", _LABEL_LIMIT), button) for label, button in buttons if _fits(button)]


def _fits(button: Button) -> bool:
    return size(button.custom_id) <= _ID_LIMIT
