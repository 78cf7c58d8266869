"""Shows a number as a spreadsheet's format would, for the common formats."""

import math
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext

_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_DIGITS = re.compile(r"[#0,]*0(?:\.(0+))?(%?)")
_SYMBOL = re.compile(r"\[\$([^-\]]+)|(?<!\[)([$€£¥₹₩])")
_MOST_DECIMALS = 6


def is_scaling(code: str) -> bool:
    """Each comma after a format's last digit hides three of the number's."""
    return "," in code and bool(re.search(r"[0#?],+(?![,0#?])", _LITERAL.sub("", code.partition(";")[0])))


def as_shown(number: float, code: str = "") -> str:
    """`code` is in Excel's notation. With none, or one that scales or spells the number, only a long tail is cut."""
    first = code.partition(";")[0]
    bare = re.sub(r"[\s()+$€£¥₹₩-]", "", _LITERAL.sub("", first))
    if not (digits := _DIGITS.fullmatch(bare)) or not math.isfinite(number):
        plain = str(number) if isinstance(number, int) else f"{number:.15g}"
        if len(plain.partition(".")[2]) <= _MOST_DECIMALS:
            return plain
        return f"{number:.2f}" if abs(number) >= 100 else f"{number:.4g}"
    decimals, percent = len(digits[1] or ""), digits[2]
    size = Decimal(repr(abs(number))) * (100 if percent else 1)
    with localcontext(rounding=ROUND_HALF_UP):
        text = f"{size:{',' if ',' in bare else ''}.{decimals}f}{percent}"
    if symbol := _SYMBOL.search(first):
        sign = symbol[1] or symbol[2]
        text = f"{text} {sign}" if "0" in _LITERAL.sub("", first[: symbol.start()]) else sign + text
    return f"-{text}" if number < 0 else text
