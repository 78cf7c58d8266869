"""Turns Markdown into blocks: rich text and tables, whose words Slack shows as they are and never parses."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from adapters.slack.escaping import literal, mrkdwn
from adapters.slack.inline import Span, section, spans_of, words_of
from adapters.slack.piece import MAX_TEXT, Block, Piece
from adapters.splitting import split_markdown

_MAX_ROWS, _MAX_COLUMNS, _MAX_INDENT = 100, 20, 6
_WIDEST_PADDING = 24
_DEEPEST = 18
"""The parser drops what is nested deeper, so such Markdown is shown as it was written."""
_NUMBER = re.compile(r"[-+−(]?[$€£¥]?-?\d[\d,.]*(e[-+]?\d+)? ?[%€kKM]?\)?( \([-+\d.,%]+\))?|[-–—]")

# A link definition would vanish from the text, and HTML has no meaning in Slack.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")


def pieces_of(markdown: str, limit: int = MAX_TEXT) -> Iterator[Piece]:
    """A piece for each paragraph, list, table and code block, split so that none has more text than MAX_TEXT."""
    for part in split_markdown(markdown, limit, _escaped_size):
        pieces = _parsed(part)
        if all(len(piece.text) <= MAX_TEXT for piece in pieces):
            yield from pieces
        else:
            yield from pieces_of(part, limit * 2 // 3)


def _escaped_size(text: str) -> int:
    return len(html.escape(text, quote=False))


def _parsed(markdown: str) -> list[Piece]:
    tokens = _PARSER.parse(markdown)
    depths = accumulate(inner.nesting for token in tokens for inner in (token, *(token.children or ())))
    if max(depths, default=0) > _DEEPEST:
        pieces = [_rich_text(list(section([Span(markdown)])))]
    else:
        pieces = [_piece(node) for node in Node(tokens).children]
    return [piece for piece in pieces if piece]


def _piece(node: Node) -> Piece | None:
    return (node.type == "table" and _table(node)) or _rich_text(list(_elements(node)))


def _rich_text(parts: Sequence[Piece]) -> Piece | None:
    if not parts:
        return None
    block = {"type": "rich_text", "elements": [part.block for part in parts]}
    return Piece(block, "\n".join(part.text for part in parts))


def _elements(node: Node, depth: int = 0) -> Iterator[Piece]:
    """The parts of a rich text block. Slack refuses any that is empty."""
    match node.type:
        case "fence" | "code_block":
            yield from _preformatted(node.content.strip("\n"))
        case "table":
            yield from _preformatted(_aligned(_rows(node)))
        case "bullet_list" | "ordered_list":
            yield from _list(node, depth)
        case "blockquote":
            for part in (part for child in node.children for part in _elements(child, depth)):
                is_prose = part.block["type"] == "rich_text_section"
                yield Piece(part.block | {"type": "rich_text_quote"}, f"&gt; {part.text}") if is_prose else part
        case _:
            yield from section(spans_of(node, frozenset(["bold"] if node.type == "heading" else [])))


def _list(node: Node, depth: int) -> Iterator[Piece]:
    """The list as pieces. Slack's lists do not nest: each run of items is a list of its own, with an indent."""
    is_ordered = node.type == "ordered_list"
    first = int(node.attrs.get("start", 1))
    run: Block | None = None
    parts: list[tuple[Block, list[str]]] = []
    for number, item in enumerate(node.children, first):
        marker = f"{number}." if is_ordered else "•"
        inner = [part for child in item.children for part in _elements(child, depth + 1)]
        if not inner:
            # "2024." alone is an answer, though Markdown reads it as an empty list.
            inner, run = list(section([Span(marker)])), None
        elif inner[0].block["type"] == "rich_text_section":
            if run is None:
                style = {"style": "ordered", "offset": max(number - 1, 0)} if is_ordered else {"style": "bullet"}
                run = {"type": "rich_text_list", **style, "indent": min(depth, _MAX_INDENT), "elements": []}
                parts.append((run, []))
            run["elements"].append(inner[0].block)
            parts[-1][1].append(f"{'    ' * depth}{marker} {inner.pop(0).text}")
        if inner:
            parts += [(part.block, [part.text]) for part in inner]
            run = None
    return (Piece(block, "\n".join(lines)) for block, lines in parts)


def _preformatted(text: str) -> Iterator[Piece]:
    if (shown := literal(text)).strip():
        yield Piece({"type": "rich_text_preformatted", "elements": [{"type": "text", "text": shown}]}, _fenced(text))


def _fenced(text: str) -> str:
    return f"```\n{mrkdwn(text)}\n```"


def _rows(table: Node) -> list[list[str]]:
    return [[literal(words_of(cell)) for cell in row.children] for part in table.children for row in part.children]


def _table(table: Node) -> Piece | None:
    """Keeps the alignment that the Markdown gives a column, and bold cells such as a total's."""
    rows, nodes = _rows(table), [row.children for part in table.children for row in part.children]
    if len(rows) > _MAX_ROWS or len(rows[0]) > _MAX_COLUMNS:
        return None
    sides = [str(cell.attrs.get("style", "")).removeprefix("text-align:") for cell in nodes[0]]
    block = {
        "type": "table",
        "rows": [list(map(_cell, row, texts)) for row, texts in zip(nodes, rows, strict=True)],
        "column_settings": [
            {"align": side or ("right" if _is_numeric(column) else "left"), "is_wrapped": True}
            for side, column in zip(sides, zip(*rows, strict=True), strict=True)
        ],
    }
    return Piece(block, _fenced(_aligned(rows)))


def _cell(node: Node, text: str) -> Block:
    spans = list(spans_of(node))
    styled = _rich_text(list(section(spans))) if any("bold" in span.styles for span in spans) else None
    return styled.block if styled else {"type": "raw_text", "text": text or " "}


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    columns = []
    for column in zip(*rows, strict=True):
        width = min(max(map(len, column)), _WIDEST_PADDING)
        pad = str.rjust if _is_numeric(column) else str.ljust
        columns.append([pad(cell, width) for cell in column])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _is_numeric(column: Sequence[str]) -> bool:
    return any(column[1:]) and all(_NUMBER.fullmatch(cell) for cell in column[1:] if cell)
