"""Finds the numbers in a text that a person or a model wrote, in whatever local format, with all they may stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from bot.grounding.scales import scale_at

# Each character maps to one, so that places in the text stay as they are.
_PLAIN = str.maketrans("−﹣－＋％٪٫٬．\u00a0\u202f\u2009’", "---+%%.,.   '")
_NUMERAL = re.compile(
    r"""
    (?:(?<![\w%)\]+-])(?P<sign>[-+])(?:[A-Z]{0,2}[$€£¥₹₩₽]\s?)? | (?<=[\u3000-\u9fff])(?P<cjk_sign>[-+]))?
    (?<!\d)(?P<digits>
        (?:\d+[亿億억])?(?:\d+[万萬만]\d+|(?<=[亿億억])\d+[万萬만])(?![.,]?\d)
      | (?!0)\d{1,3}(?P<separator>[,.' ])\d{3}(?:(?P=separator)\d{3})*(?!\d)(?:(?!(?P=separator))[.,]\d+)?
      | \d{1,2}(?:,\d\d)+,\d{3}(?!\d)(?:\.\d+)?
      | (?<!\d,)\d+,\d+(?![.,]?\d)
      | \d+(?:\.\d+)?
      | (?<![\w.)\]])\.\d+
    )
    (?:[eE](?P<power>[-+]?\d{1,3})(?!\w) | \s?[×x*]\s?10(?P<raised>\^[({]?-?\d{1,3}[)}]?|⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}))?
    """,
    re.VERBOSE,
)
_RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", "^(){}")
_MYRIADS = {"亿": 8, "億": 8, "억": 8, "万": 4, "萬": 4, "만": 4, "": 0}


@dataclass(frozen=True)
class Numeral:
    start: int
    end: int
    values: tuple[Decimal, ...]
    """What the digits may mean: 1,234 is two things. Each value's exponent is that of its last written digit."""
    sign: str = ""
    powers: tuple[int, ...] = ()
    """The powers of ten that the word after it may mean: 6 for million, -2 for a percentage."""
    parts: tuple["Numeral", ...] = ()
    """The separate numbers that "3 100" may be instead."""
    spans: tuple[tuple[Decimal, Decimal], ...] = ()
    """For a length of time or a rough figure, the ranges of values that it may be a rendering of."""

    @property
    def amounts(self) -> list[Decimal]:
        """Its values, unsigned, both scaled and bare, since a column may be in millions or in percent."""
        return [*self.values, *self.scaled]

    @property
    def scaled(self) -> list[Decimal]:
        return [value.scaleb(power) for value in self.values for power in self.powers]


def numerals(text: str) -> Iterator[Numeral]:
    text = text.translate(_PLAIN)
    for found in _NUMERAL.finditer(text):
        power = int(found["power"] or (found["raised"] or "0").translate(_RAISED))
        values = tuple(value.scaleb(power) if power else value for value in _values(found["digits"]))
        numeral = Numeral(found.start(), found.end(), values, found["sign"] or found["cjk_sign"] or "")
        if not numeral.sign and found.start() > 1 and re.fullmatch("[$€£¥]-", text[found.start() - 2 : found.start()]):
            numeral = replace(numeral, sign="-")
        if scale := scale_at(text, found.end() + text.startswith(" ", found.end())):
            numeral = replace(numeral, end=scale[0], powers=scale[1])
        if found["separator"] == " ":
            pieces = (tuple(_values(piece)[:1]) for piece in found["digits"].split())
            numeral = replace(numeral, parts=tuple(replace(numeral, values=piece, sign="") for piece in pieces))
        yield numeral


def _values(digits: str) -> list[Decimal]:
    if set(digits) & set(_MYRIADS):
        parts = re.findall(r"(\d+)(\D?)", digits)
        return [sum((Decimal(part).scaleb(_MYRIADS[unit]) for part, unit in parts), Decimal(0)).normalize()]
    digits = re.sub("[' ]", "", digits)
    marks = re.findall("[.,]", digits)
    whole, last, fraction = digits.rpartition(marks[-1]) if marks else ("", "", "")
    values = []
    if not marks or (len(set(marks)) == 1 and len(fraction) == 3 and re.match(r"(?!0)\d{1,3}[.,]", digits)):
        values.append(Decimal(re.sub("[.,]", "", digits)))
    if marks.count(last) == 1:
        values.append(Decimal(f"{re.sub('[.,]', '', whole)}.{fraction}"))
    return values
