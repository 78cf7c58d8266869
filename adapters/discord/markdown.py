"""Rewrites Markdown in Discord's dialect, which has no tables and gives a meaning to characters that others do not."""

import re
from collections.abc import Iterable
from contextlib import suppress

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from adapters.discord.tables import table_blocks
from adapters.discord.text import code_block, defuse, escape, inline_code

# With link references on, a line such as "[1]: see above" would vanish.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")
_MARKS = {"strong": "**", "em": "*", "s": "~~"}


def to_discord(markdown: str) -> str:
    """The Markdown as Discord takes it. If it nests too deeply for the parser or the stack, it is shown as written."""
    with suppress(RecursionError):
        tokens = _PARSER.parse(markdown)
        if all(token.level < _PARSER.options["maxNesting"] - 1 for token in tokens):
            return defuse("\n\n".join(_blocks(SyntaxTreeNode(tokens).children)))
    return escape(markdown)


def _blocks(nodes: Iterable[SyntaxTreeNode]) -> list[str]:
    return [block for node in nodes for block in _block(node) if block.strip()]


def _block(node: SyntaxTreeNode) -> list[str]:
    match node.type:
        case "fence" | "code_block":
            language = node.info.strip() if re.fullmatch(r"[a-z+]{1,20}", node.info.strip()) else ""
            return [code_block(node.content.removesuffix("\n"), language)] if node.content.strip() else []
        case "table":
            rows = [row for section in node.children for row in section.children]
            return table_blocks([list(map(_plain, row.children)) for row in rows])
        case "heading":
            return [f"### {_inline(node)}"]
        case "hr":
            return ["───"]
        case "blockquote":
            return [_prefixed(block, "> ", "> ") for block in _blocks(node.children)]
        case "bullet_list" | "ordered_list":
            return _joined(block for item in node.children for block in _item(item))
    return [_inline(node)]


def _item(item: SyntaxTreeNode) -> list[str]:
    marker = f"{item.info}{item.markup} " if item.info else "- "
    indent = " " * len(marker)
    blocks = _blocks(item.children)
    if not blocks or _is_code(blocks[0]):
        # The answer "42." is a list with one empty item.
        return [marker.strip(), *blocks]
    return [_prefixed(blocks[0], marker, indent), *(_prefixed(block, indent, indent) for block in blocks[1:])]


def _joined(blocks: Iterable[str]) -> list[str]:
    """Closes up the lines of a list, leaving its code as blocks of their own."""
    joined: list[str] = []
    for block in blocks:
        if joined and not _is_code(block) and not _is_code(joined[-1]):
            joined[-1] += f"\n{block}"
        else:
            joined.append(block)
    return joined


def _prefixed(block: str, first: str, rest: str) -> str:
    """The block with a prefix on each line. Code stays at the margin, or Discord would show the indent in it."""
    return block if _is_code(block) else first + block.replace("\n", f"\n{rest}")


def _is_code(block: str) -> bool:
    return block.startswith("```")


def _inline(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text":
            return escape(node.content)
        case "code_inline":
            return inline_code(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "link" | "image":
            return escape(_plain(node))
    mark = _MARKS.get(node.type, "")
    return mark + "".join(map(_inline, node.children)) + mark


def _plain(node: SyntaxTreeNode) -> str:
    if node.type in ("text", "code_inline"):
        return node.content
    text = " " if node.type.endswith("break") else "".join(map(_plain, node.children))
    if node.type in ("link", "image"):
        # A link always shows where it leads.
        address = str(node.attrs.get("href") or node.attrs.get("src") or "")
        return text if node.markup == "autolink" or address in ("", text) else f"{text} ({address})".strip()
    return text
