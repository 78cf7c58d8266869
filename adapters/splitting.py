"""Splits Markdown into messages: between paragraphs if it can, else between lines, sentences or words."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

Size = Callable[[str], int]
"""How much of a limit a text uses. The size of a text must be the sum of the sizes of its characters."""

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_TABLE_RULE = re.compile(r"\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?)?\s*")
_BREAKS = [re.compile(pattern) for pattern in (r"\n", r"[.!?;]\s|[。！？]", r"\s")]
_INLINE = re.compile(r"\\.|`[^`\n]+`|\*\*[^*\n]+\*\*")


@dataclass
class _Block:
    """A paragraph, a table or fenced code. Where it is split, each piece gets the `head` and the `tail`."""

    gap: str
    """What stood between this block and the one before."""
    lines: list[str] = field(default_factory=list)
    head: str = ""
    tail: str = ""


def split_markdown(text: str, limit: int, size: Size = len) -> list[str]:
    """Parts of at most `limit`, none of them blank.

    Fenced code or a table that fits in one part is never split. Longer code is closed and opened again, and a longer
    table repeats its header.
    """
    if size(text) <= limit:
        return [text] if text.strip() else []
    parts: list[str] = []
    for block in _blocks(text.split("\n")):
        for number, piece in enumerate(_pieces(block, limit, size)):
            if parts and number == 0 and size(joined := parts[-1] + block.gap + piece) <= limit:
                parts[-1] = joined
            elif piece.strip():
                parts.append(piece)
    return parts


def _blocks(lines: Iterable[str]) -> list[_Block]:
    blocks: list[_Block] = []
    fence, gap, is_open = "", "\n", False
    for line in lines:
        if fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
            else:
                blocks[-1].lines.append(line)
        elif opening := _FENCE.match(line):
            blocks.append(_Block(gap, head=f"{line}\n", tail=f"\n{opening[0]}"))
            fence, gap, is_open = opening[1], "\n", False
        elif not line.strip():
            gap, is_open = "\n\n", False
        elif not is_open:
            blocks.append(_Block(gap, [line]))
            gap, is_open = "\n", True
        else:
            blocks[-1].lines.append(line)
    return [_with_header(block) for block in blocks]


def _with_header(block: _Block) -> _Block:
    if block.head or len(block.lines) < 3 or not _TABLE_RULE.fullmatch(block.lines[1]):
        return block
    return _Block(block.gap, block.lines[2:], head=f"{block.lines[0]}\n{block.lines[1]}\n")


def _pieces(block: _Block, limit: int, size: Size) -> list[str]:
    body = "\n".join(block.lines)
    if size(whole := block.head + body + block.tail) <= limit:
        return [whole]
    room = limit - size(block.head + block.tail)
    if room < limit // 4:
        return list(_cut(whole, limit, size))
    return [block.head + piece + block.tail for piece in _cut(body, room, size)]


def _cut(text: str, limit: int, size: Size) -> Iterator[str]:
    while (fitting := _fitting(text, limit, size)) < len(text):
        end = _best_break(text, fitting)
        yield text[:end].removesuffix("\n")
        text = text[end:]
    yield text


def _fitting(text: str, limit: int, size: Size) -> int:
    """How many of the first characters fit."""
    used = 0
    for count, character in enumerate(text):
        if (used := used + size(character)) > limit:
            return max(count, 1)
    return len(text)


def _best_break(text: str, fitting: int) -> int:
    """The last break of the best kind that is not inside an escape, inline code or bold text."""
    inside = {at for span in _INLINE.finditer(text, 0, 2 * fitting) for at in range(span.start() + 1, span.end())}
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(text, 0, fitting) if found.end() not in inside]
        if ends and (pattern is _BREAKS[0] or ends[-1] > fitting // 2):
            return ends[-1]
    return next((end for end in range(fitting, fitting // 2, -1) if end not in inside), fitting)
