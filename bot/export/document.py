"""Turns answers into the data of which a report or a deck is made. Nothing that people wrote is ever markup there."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.messages import Answer
from bot.notices.notice import gravest_first
from bot.notices.wording import for_model
from bot.text.shortening import capitalised, clip

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")
_NUMBER = re.compile(
    r"[-+−(]?[$€£¥]?\s?[\d.,\s]*\d\s?(?:%|[kKM]|[€£円]|e[-+]\d+)?\)?(?: \((?:[-+−\d.,%]+|unverified)\))?|[-–…]?"
)
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{4}[.!?])\s+|(?<=[\d%)`*€][.!?])\s+(?![a-z\d])|(?<=[。！？])")
_ANY_SENTENCE_END = re.compile(rf"(?:{_SENTENCE_END.pattern}|(?<=[.!?])\s+(?=[A-Z]))(?![^“]*”)")
_COMMAND = re.compile(r"[`“][a-z]{3,9}: [^`”]+[`”]|(?i:say) `[a-z]+`")
_LONGEST_FINDING, _LONGEST_FIGURE = 130, 20

Node = str | dict[str, Any]


@dataclass(frozen=True)
class Section:
    asked: str
    """The question, or the pin's name."""
    answer: Answer
    heading: str = ""
    """Without one, the answer's opening sentence heads it if that is short, and else what was asked."""
    whole: Mapping[int, Sequence[Sequence[str]]] = field(default_factory=dict)
    """The header and all the rows of each table that the chat cut, by its place among the answer's tables."""


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]
    summary: str = ""


def document_json(document: Document, day: date, pictures: Mapping[str, int]) -> str:
    """The document as JSON. `pictures` has each chart's index by its digest, and a chart not in it is left out."""
    sections = [_section(section, pictures) for section in document.sections]
    has_findings = sections[1:] and any(one["is_finding"] for one in sections)
    whole = {
        "title": clip(document.title, 120),
        "day": day.isoformat(),
        "summary": "\n".join(map(_words, SyntaxTreeNode(_MARKDOWN.parse(document.summary)).children)),
        "findings": [one["heading"] for one in sections] if has_findings and not document.summary else [],
        "sections": sections,
    }
    return json.dumps(whole, ensure_ascii=False)


def tables_in(text: str) -> Iterator[tuple[list[str], list[list[str]], list[str]]]:
    """Each table's header and rows, and the pieces of code in the paragraph after it, where a file would be named."""
    for node in SyntaxTreeNode(_MARKDOWN.parse(text)).children:
        if node.type == "table":
            header, *rows = (list(map(_words, row.children)) for part in node.children for row in part.children)
            after = node.next_sibling.walk() if node.next_sibling else ()
            yield header, rows, [one.content for one in after if one.type == "code_inline"]


def _without_advice(text: str) -> str:
    """Leaves out the sentences that quote a chat command."""
    kept = [sentence for sentence in _ANY_SENTENCE_END.split(text) if not _COMMAND.search(sentence)]
    return " ".join(kept) if _COMMAND.search(text) else text


def _section(section: Section, pictures: Mapping[str, int]) -> dict[str, Any]:
    answer = section.answer
    text = "\n".join(line if line.startswith("|") else _without_advice(line) for line in answer.text.split("\n"))
    body, tables, is_about_the_cut = list[Any](), 0, False
    for node in SyntaxTreeNode(_MARKDOWN.parse(text)).children:
        if node.type == "table":
            body.append(_table(node, section.whole.get(tables)))
        elif not is_about_the_cut:
            body.append(_node(node))
        is_about_the_cut = node.type == "table" and tables in section.whole
        tables += node.type == "table"
    first = body[0]["children"][0]["children"] if body and body[0]["type"] == "paragraph" else ()
    bold = [_text(one) for one in first if not isinstance(one, str) and one["type"] == "strong"]
    finding, rest = _opening(body) if answer.status == "answered" and not answer.title else ("", body)
    subject = capitalised(answer.on_paper.subject)
    heading = section.heading or (finding and finding + answer.on_paper.scope) or subject or capitalised(section.asked)
    body = rest if finding and heading.rstrip(".。") == finding + answer.on_paper.scope else body
    # A heading such as "North has the most rows" does not say what a table under it shows. A chart has a title.
    if subject and not heading.startswith(subject) and not answer.charts and (tables or not re.search(r"\d$", finding)):
        body = [{"type": "paragraph", "children": [_spelt(f"{subject}.", answer)]}, *body]
    pressing = gravest_first([notice for notice in answer.notices if notice.is_pressing])
    unverified = [f"No step computed these numbers: {', '.join(answer.unverified)}."] if answer.unverified else []
    steps = (
        "\n".join(filter(None, [f"{n}. {step.reason}", step.query or step.input]))
        for n, step in enumerate(answer.working, 1)
    )
    return {
        "heading": clip(" ".join(_spelt(heading, answer).split()), 200),
        "figure": bold[0] if len(bold) == 1 and len(bold[0]) <= _LONGEST_FIGURE else "",
        "is_finding": bool(section.heading or finding),
        "body": body,
        "charts": [{"index": pictures[one.digest], "alt": one.alt} for one in answer.charts if one.digest in pictures],
        "warnings": [*unverified, *filter(None, dict.fromkeys(_without_advice(for_model(one)) for one in pressing))],
        "source": f"Source: {'; '.join(answer.sources)}" if answer.sources else "",
        "working": "\n\n".join(filter(None, [section.asked, answer.on_paper.aside, *steps])),
    }


def _spelt(text: str, answer: Answer) -> str:
    for name in answer.on_paper.columns:
        text = re.sub(rf"\b{re.escape(name)}\b", lambda found: found[0].replace("_", " "), text)
    return text


def _opening(body: list[Any]) -> tuple[str, list[Any]]:
    """The first sentence if it can stand as a finding, and the body without it."""
    if not body or body[0]["type"] != "paragraph":
        return "", body
    first, *others = _SENTENCE_END.split(_text(body[0]).strip(), maxsplit=1)
    if len(first) > _LONGEST_FINDING or len(first) < 12 or not first.endswith((".", "。")) or "\n" in first:
        return "", body
    return first[:-1], [*({"type": "paragraph", "children": [one]} for one in others if one), *body[1:]]


def _text(node: Node) -> str:
    return node if isinstance(node, str) else "".join(map(_text, node["children"]))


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
            return _table(node, None)
        case "link":
            return _words(node)
    start = node.attrs.get("start", 1) if node.type == "ordered_list" else None
    return {"type": node.type, "start": start, "children": list(map(_node, node.children))}


def _table(node: SyntaxTreeNode, whole: Sequence[Sequence[str]] | None) -> Node:
    shown = [row.children for part in node.children for row in part.children]
    rows = [[(_words(cell), any(one.type == "strong" for one in cell.walk())) for cell in row] for row in shown]
    if whole:
        known = {tuple(text for text, _ in row): row for row in rows}
        rows = [known.get(tuple(row)) or [(text, False) for text in row] for row in whole]
    rows[0] = [(in_words(text), True) for text, _ in rows[0]]
    sides = [
        str(header.attrs.get("style", "")).removeprefix("text-align:") or _side([text for text, _ in column[1:]])
        for header, column in zip(shown[0], zip(*rows, strict=True), strict=False)
    ]
    return {"type": "table", "align": sides, "rows": rows}


def in_words(name: str) -> str:
    """A column's name as a header: `net_revenue` and `netRevenue` become "Net revenue"."""
    name = re.sub(r"(?<=[a-z]{2})[A-Z](?=[a-z]{2})", lambda found: f" {found[0].lower()}", name)
    name = name.replace("_", " ").strip()
    return capitalised(name) if name.partition(" ")[0].islower() else name


def _side(texts: Sequence[str]) -> str:
    return "right" if any(texts) and all(len(one) < 60 and _NUMBER.fullmatch(one) for one in texts) else "left"


def _words(node: SyntaxTreeNode) -> str:
    if node.type != "link":
        return node.content if node.type in ("text", "code_inline") else "".join(map(_words, node.children))
    # The address stays in view and is not a link: a model or a table may have written it.
    label, address = "".join(map(_words, node.children)), str(node.attrs["href"])
    return address if label in ("", address) else f"{label} ({address})"
