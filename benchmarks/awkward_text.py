"""Whether any parser of chat text or of a model's reply takes time that grows faster than its input.

    python -m benchmarks.awkward_text

It gives each parser texts that make a careless one slow, and exits with 1 if four times the text takes over eleven
times as long in each of three tries.
"""

import random
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from adapters import addressing
from adapters.discord import layout as discord_layout
from adapters.slack import layout as slack_layout
from adapters.slack.events import read_post
from bot.agent.styles.actions import Malformed
from bot.agent.styles.fenced import CodeStyle
from bot.agent.styles.json_object import JsonStyle
from bot.agent.styles.react import ReactStyle
from bot.answer import outgoing
from bot.errors import ThreadsheetError
from bot.grounding.claims import claims
from bot.messages import Attachment
from bot.pins.timetable import read_timetable
from bot.sources.uploads import unopened_links
from bot.stages.routing import request_of, route_of
from bot.tables.names import variable_name, without_copy_number
from bot.text import markdown
from tests.rig import question_of

Parser = Callable[[str], object]
UNITS = [
    *"`<>*_~|[](){}\\\"'“ \t\n.,:;-=#!?&@$%/+a1Aé中",
    *("```", "```a\nb", "1,", "1.", "1 ", "a ", "a,", "a.", "a\t", "a\n", "a_", ":a", ". ", "- ", "> ", "1. ", "\n\n"),
    *("**a", "*a ", "[a](", "![", "](", "<a ", "<@UBOT|", "&lt;", "|a", "|-", "|a|\n", "a    1\n", '\t"\n'),
    *("`a` ", "`` `"),
    *("http://", "https://a.b/", "date,", "read ", "in a ", "no ", "and ", "thanks ", "ha", "keep the totals. "),
    *("every ", "month ", "total ", "by region ", "between ", "Action: ", "Thought:\n", '{"a":', "<think>", "1e", "1-"),
]  # fmt: skip
OPENINGS = ["", "why ", "total revenue ", "```\n", "dates are day first. ", "keep the totals", "a\tb\n", "|a|\n|-|\n"]
COMMANDS = ["teach: ", "persona: ", "pin: ", "run: ", "schedule: ", "schedule: total ", "forget: ", "search for "]
ENDINGS = ["", "x", "?", "\n```", ")"]


@dataclass(frozen=True)
class Shape:
    opening: str
    units: tuple[str, ...]
    ending: str

    def text(self, length: int) -> str:
        room = (length - len(self.opening) - len(self.ending)) // len(self.units)
        return self.opening + "".join(unit * (room // len(unit)) for unit in self.units) + self.ending


KNOWN = [
    Shape("", ("`", "a"), ""),
    Shape("why ", ("<",), ""),
    Shape("", ("> ", "**a"), ""),
    Shape("", ("date,",), ""),
    Shape("pin: a", (" ",), "x"),
    Shape("", ("```a\nb",), ""),
    Shape("", ("keep the totals. ",), ""),
    Shape("a", ("\n",), "x"),
    Shape("a", ("*",), ""),
    Shape("", ("|-",), ""),
]


def shapes(count: int, seed: int = 0) -> list[Shape]:
    """Shapes that have been slow, then each unit alone, then random pairs: one after the other, or in turns."""
    chance = random.Random(seed)
    units = [(unit,) for unit in chance.sample(UNITS, len(UNITS))]
    while len(units) < count:
        pair = tuple(chance.sample(UNITS, 2))
        units.append(chance.choice([pair, ("".join(pair),)]))
    made = [Shape(chance.choice(OPENINGS * 2 + COMMANDS), one, chance.choice(ENDINGS)) for one in units]
    return [*KNOWN, *made][:count]


def _timetable(text: str) -> None:
    with suppress(ThreadsheetError):
        read_timetable(text, "UTC")


def _reply_in(style: type) -> Parser:
    def parse(text: str) -> None:
        with suppress(Malformed):
            style().parse(text, [])

    return parse


PARSERS = {
    "code style": _reply_in(CodeStyle),
    "JSON style": _reply_in(JsonStyle),
    "ReAct style": _reply_in(ReactStyle),
    "numbers": claims,
    "route": route_of,
    "route with a file": lambda text: request_of(question_of(text, files=(Attachment(id="1", name="a.csv"),))),
    "addressing": lambda text: (addressing.is_request(asked := question_of(text)), addressing.may_be_a_retort(asked)),
    "Slack post": lambda text: read_post({"user": "U", "channel": "C", "ts": "1", "text": text}, "T", "UBOT"),
    "links": unopened_links,
    "file name": lambda text: variable_name(without_copy_number(text)),
    "timetable": _timetable,
    "escaping": lambda text: (markdown.escape(text), markdown.fenced(text), markdown.code(text)),
    "local links": outgoing.without_local_links,
    "long tables": outgoing.move_long_tables,
    "Slack answer": slack_layout.markdown_messages,
    "Discord answer": discord_layout.markdown_messages,
}


def cpu_seconds(parse: Parser, text: str) -> float:
    started = time.thread_time()
    parse(text)
    return time.thread_time() - started


def growth(parse: Parser, shape: Shape, length: int) -> float:
    """The time for `length` characters over that for a quarter of them: 4 if it is linear, and 16 if quadratic.

    It is 0 for a time that is too short to compare.
    """
    if cpu_seconds(parse, shape.text(length)) < length * 1e-6:
        return 0
    short, long = (min(cpu_seconds(parse, shape.text(size)) for _ in range(2)) for size in (length // 4, length))
    return long / short if long >= length * 1e-6 else 0


def main() -> None:
    is_slow = False
    for name, parse in PARSERS.items():
        # A layout starts to split its text at 3,000 characters, which a quarter of the text must reach too.
        length = 16_000 if name.endswith("answer") else 8000
        worst = max((min(growth(parse, shape, length) for _ in range(3)), repr(shape)) for shape in shapes(60))
        print(f"{worst[0]:5.1f}  {name}  {worst[1] if worst[0] else ''}", flush=True)
        is_slow |= worst[0] > 11
    sys.exit(is_slow)


if __name__ == "__main__":
    main()
