"""Turns answers into the data that `report.typ` typesets. Nothing that people wrote is ever Typst source."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.messages import Answer
from bot.notices.notice import gravest_first
from bot.notices.wording import sentences
from bot.text.shortening import clip

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")
_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?[\d.,\s]*\d\s?(?:%|[kKM]|[€£])?\)?(?: \([-+−\d.,%]+\))?|[-–]?")
_NOTICES = 6

Node = str | dict[str, object]


@dataclass(frozen=True)
class Section:
    heading: str
    answer: Answer


def report_json(title: str, day: date, sections: Sequence[Section], pictures: Mapping[str, int]) -> str:
    """`pictures` gives the index of each chart's file by its digest. A chart that is not there is left out."""
    report = {
        "title": clip(title, 120),
        "subtitle": f"{day.day} {day:%B %Y}",
        "footer": "Made with Threadsheet",
        "sections": [
            {
                "heading": clip(" ".join(section.heading.split()), 300),
                "body": list(map(_node, SyntaxTreeNode(_MARKDOWN.parse(section.answer.text)).children)),
                "charts": [
                    {"index": pictures[chart.digest], "alt": chart.alt}
                    for chart in section.answer.charts
                    if chart.digest in pictures
                ],
                "notes": _notes(section.answer),
            }
            for section in sections
        ],
    }
    return json.dumps(report, ensure_ascii=False)


def _notes(answer: Answer) -> list[str]:
    warnings = sentences(gravest_first([notice for notice in answer.notices if notice.is_pressing]))
    more = len(warnings) - _NOTICES
    return [
        *([f"No step computed these numbers: {', '.join(answer.unverified)}."] if answer.unverified else []),
        *warnings[:_NOTICES],
        *([f"The answer in the thread has {more} more notices."] if more > 0 else []),
        *([f"Source: {'; '.join(answer.sources)}"] if answer.sources else []),
    ]


def _node(node: SyntaxTreeNode) -> Node:
    match node.type:
        case "text":
            return node.content
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return {"type": node.type, "children": [node.content]}
        case "fence" | "code_block":
            return {"type": "code", "children": [node.content.rstrip("\n")]}
        case "table":
            rows = [row.children for part in node.children for row in part.children]
            sides = [_side(column) for column in zip(*rows, strict=True)]
            return {"type": node.type, "align": sides, "children": [_node(cell) for row in rows for cell in row]}
        case "link":
            # The address stays in view and is not a link: a model or a table may have written it.
            label, address = _words(node), str(node.attrs["href"])
            return address if label in ("", address) else f"{label} ({address})"
    start = node.attrs.get("start", 1) if node.type == "ordered_list" else None
    return {"type": node.type, "start": start, "children": list(map(_node, node.children))}


def _side(column: Sequence[SyntaxTreeNode]) -> str:
    if style := str(column[0].attrs.get("style", "")):
        return style.removeprefix("text-align:")
    words = [_words(cell) for cell in column[1:]]
    return "right" if any(words) and all(len(one) < 60 and _NUMBER.fullmatch(one) for one in words) else "left"


def _words(node: SyntaxTreeNode) -> str:
    return "".join(inner.content for inner in node.walk() if inner.type in ("text", "code_inline"))
