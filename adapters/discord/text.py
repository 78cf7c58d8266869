"""Puts plain text into a Discord message so that it stays text."""

import re

MESSAGE_LIMIT = 2000

_INVISIBLE = "\N{ZERO WIDTH SPACE}"
_MENTION = re.compile(r"@(?=everyone|here)|<(?=[@#])")
_URL = re.compile(r"""(https?://[^\s<>`]*[^\s<>`.,:;!?"')\]*_~|\\])""", re.IGNORECASE)
# One underscore between letters is no emphasis, and column names are full of them.
_MARKUP = re.compile(r"[\\`*~|\[<]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])")
_LINE_MARKUP = re.compile(r"^( *)(>|#+(?= )|-(?=#? ))", re.MULTILINE)


def size(text: str) -> int:
    """The text's length in UTF-16 units, the stricter of the two ways to count a character."""
    return len(text.encode("utf-16-le", "replace")) // 2


def fit(text: str, limit: int) -> str:
    if size(text) <= limit:
        return text
    return text.encode("utf-16-le", "replace")[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"


def one_line(text: str) -> str:
    return " ".join(text.split())


def defuse(text: str) -> str:
    """Breaks up mentions, in code too, so that they do not even look like pings. Every message also forbids pings."""
    return _MENTION.sub(rf"\g<0>{_INVISIBLE}", text)


def escape(text: str) -> str:
    """Escapes Discord's markup. A link goes in angle brackets, where it needs no escapes and does not unfurl."""
    pieces = _URL.split(text)
    marked = (f"<{piece}>" if number % 2 else _MARKUP.sub(r"\\\g<0>", piece) for number, piece in enumerate(pieces))
    return defuse(_LINE_MARKUP.sub(r"\1\\\2", "".join(marked)))


def escape_within(text: str, limit: int) -> str:
    """Shortens before escaping, so that no escape or link is left half open."""
    length = limit
    while size(escaped := escape(fit(text, length))) > limit:
        length = length * 9 // 10
    return escaped


def quiet(text: str, limit: int = MESSAGE_LIMIT) -> str:
    """One line of small grey print."""
    return "-# " + escape_within(one_line(text), limit - 3)


def inline_code(text: str) -> str:
    return defuse(f"`` {_part_backticks(text)} ``" if "`" in text else f"`{text}`")


def code_block(text: str, language: str = "") -> str:
    return defuse(f"```{language}\n{_part_backticks(text)}\n```")


def _part_backticks(text: str) -> str:
    """Parts each run of backticks with an invisible character, since in Discord any run may end the code."""
    return re.sub("`(?=`)", f"`{_INVISIBLE}", text)
