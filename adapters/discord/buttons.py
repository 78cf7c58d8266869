"""Gives buttons their ids. All that a press needs is in the id or in the store, so it works after a restart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, cast, get_args
from urllib.parse import quote, unquote

import discord

from adapters.buttons import STOP, Action, buttons_under
from adapters.discord.text import fit, one_line, size
from bot.messages import Answer, Question

_ID_LIMIT, _LABEL_LIMIT = 100, 80


@dataclass(frozen=True)
class ButtonId:
    """It names no channel: that is always the one where it is pressed."""

    action: Action | Literal["offer"]
    """`offer` is a `say` whose words are too long for an id, and are looked up in the stored answer."""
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
            case [action, thread, number, subject] if action in (*get_args(Action), "offer") and number.isdecimal():
                return cls(cast(Action, action), unquote(thread), int(number), subject)
        return None


Labelled = tuple[str, ButtonId]


def stop_button(question: Question) -> list[Labelled]:
    return _usable([(STOP.label, ButtonId(STOP.action, question.place.thread))])


def answer_buttons(question: Question, answer: Answer) -> list[Labelled]:
    thread, buttons = question.place.thread, []
    stored = "" if question.id == thread else question.id
    for number, button in enumerate(buttons_under(answer)):
        # Not every answer is stored, so the words travel in the button whenever they fit.
        own = ButtonId(button.action, thread, number if button.action == "say" else 0, button.text or stored)
        buttons.append(
            (button.label, own if _fits(own) or not button.text else ButtonId("offer", thread, number, stored))
        )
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


def _fits(button: ButtonId) -> bool:
    return size(button.custom_id) <= _ID_LIMIT
