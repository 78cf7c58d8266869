"""Turns the inside of a Markdown paragraph into rich text: emphasis, code and links."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode as Node

from adapters.slack.escaping import literal, mrkdwn
from adapters.slack.piece import Block, Piece

_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_MARKS = {"code": "`", "bold": "*", "italic": "_", "strike": "~"}


class Span(NamedTuple):
    text: str
    styles: frozenset[str] = frozenset()
    is_link: bool = False


def spans_of(node: Node, styles: frozenset[str] = frozenset()) -> Iterator[Span]:
    match node.type:
        case "text":
            yield Span(node.content, styles)
        case "code_inline":
            yield Span(node.content, styles | {"code"})
        case "softbreak" | "hardbreak":
            yield Span("\n", styles)
        case "link":
            yield from _link(words_of(node), str(node.attrs["href"]), styles)
        case "em" | "strong" if _is_arithmetic(node):
            yield Span(f"{node.markup}{words_of(node)}{node.markup}", styles)
        case _:
            inner = styles | {_STYLES[node.type]} if node.type in _STYLES else styles
            for child in node.children:
                yield from spans_of(child, inner)


def _is_arithmetic(emphasis: Node) -> bool:
    """Whether the emphasis is really a product, such as 2*3*4, which Markdown would turn into 234."""
    before, after = emphasis.previous_sibling, emphasis.next_sibling
    around = before.content[-1:] + after.content[:1] if before and after else ""
    return bool(re.fullmatch(r"[\w)][\w(]", around, re.ASCII))


def _link(label: str, address: str, styles: frozenset[str]) -> list[Span]:
    """A link with its address in view, since a model or a cell may have written it."""
    if not re.match(r"https?://\w", address):
        return [Span(label, styles)]
    link = Span(address, is_link=True)
    return [link] if label in ("", address) else [Span(f"{label} (", styles), link, Span(")", styles)]


def words_of(node: Node) -> str:
    return "".join(span.text for child in node.children for span in spans_of(child))


def section(spans: Iterable[Span]) -> Iterator[Piece]:
    runs = groupby(spans, key=lambda span: span[1:])
    joined = [Span(text, *look) for look, run in runs if (text := literal("".join(span.text for span in run)))]
    if any(span.text.strip() for span in joined):
        block = {"type": "rich_text_section", "elements": [_rich(span) for span in joined]}
        yield Piece(block, "".join(map(_marked, joined)))


def _rich(span: Span) -> Block:
    if span.is_link:
        return {"type": "link", "url": span.text}
    style = {"style": dict.fromkeys(sorted(span.styles), True)} if span.styles else {}
    return {"type": "text", "text": span.text, **style}


def _marked(span: Span) -> str:
    mark = next((mark for style, mark in _MARKS.items() if style in span.styles), "")
    words = span.text.strip()
    can_mark = words and mark not in words and "\n" not in words
    return mrkdwn(span.text.replace(words, f"{mark}{words}{mark}", 1) if can_mark else span.text)
