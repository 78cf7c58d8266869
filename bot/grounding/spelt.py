"""Finds the numbers that are not written as one run of digits: lengths of time, and English number words."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from bot.grounding.numerals import Numeral
from bot.grounding.scales import scale_at

_NAMES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
_VALUES = dict(zip(_NAMES.split(), [*range(20), *range(20, 100, 10)], strict=True))
_GROUPS = {"thousand": 3, "million": 6, "billion": 9}
_A_LOT = rf"(?:dozen|hundred|{'|'.join(_GROUPS)})\b"
_NAME = rf"(?:{'|'.join(_VALUES)}|a(?= {_A_LOT}))\b"
_TO_99 = rf"(?:[a-z]+ty[ -](?=(?:{'|'.join(_NAMES.split()[1:10])})\b))?{_NAME}"
_TO_999 = rf"(?={_NAME}){_TO_99}(?: dozen\b| hundred\b(?:(?: and)? (?={_NAME}){_TO_99})?)?"
_WORDS = re.compile(
    rf"\b(?:(?:half|a quarter of) (?=a {_A_LOT}))?{_TO_999}(?: (?:{'|'.join(_GROUPS)})(?: and)? {_TO_999}){{0,3}}", re.I
)
_FACTORS = {"dozen": 12, "hundred": 100}
_PARTS = {"half": Decimal("0.5"), "a quarter": Decimal("0.25")}

_TIMES = {
    1: "secs?|seconds?|sekunden?|secondes?|segundos?|秒",
    60: "mins?|minut(?:es?|en|os?|[io])|分钟",
    3600: "h|hrs?|hours?|stunden?|std|heures?|horas?|uur|小时|時間",
    86_400: "days?|tage?n?|jours?|d[ií]as?|giorni|dagen|天",
    604_800: "weeks?|wochen?|semaines?|semanas?|settimane|weken",
    2_629_800: "months?|monate?n?|mois|meses|mesi|maanden|个月",
    31_557_600: "years?|jahren?|ans|años|anos|anni",
}
_TIME = re.compile(
    rf"[*_]*[ -]?(?:(?:working|business|calendar|full) )?(?:{'|'.join(f'({names})' for names in _TIMES.values())})"
    r"(?![a-zà-ÿ])",
    re.IGNORECASE,
)
TIME_UNITS = tuple(_TIMES)

_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_PIECE = r"(\d{1,6}) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])"
_PIECES = re.compile(rf"(?<![\w.,$€£])(?:{_PIECE}(?:,? (?:and )?)?){{1,3}}{_PIECE}|(?<![\w.,])\d{{1,3}}h[0-5]\d\b")
_SIXTIETHS = r"([0-5]\d(?:\.\d{1,9})?)"
CLOCK = re.compile(rf"(?<![\d:.,$€£])(?:(\d{{1,6}}) days?,? )?(\d{{1,4}}):{_SIXTIETHS}(?::{_SIXTIETHS})?(?![\d%])")


def number_words(text: str) -> Iterator[Numeral]:
    for found in _WORDS.finditer(text):
        total = group = 0
        part = next((name for name in _PARTS if found[0].lower().startswith(name)), "")
        for word in re.findall(r"\w+", found[0].lower().removeprefix(part)):
            if word in _GROUPS:
                total, group = total + group * 10 ** _GROUPS[word], 0
            else:
                group = group * _FACTORS.get(word, 1) + _VALUES.get(word, word == "a")
        end, powers = scale_at(text, found.end() + 1) or (found.end(), ())
        if end - found.end() <= len(" mil") or text[found.end()] != " ":
            end, powers = found.end(), ()
        # In "one million two hundred thousand", the last word multiplies only what follows the million.
        value = (Decimal(total).scaleb(-powers[0] if powers else 0) + group) * _PARTS.get(part, 1)
        numeral = Numeral(found.start(), end, (value.quantize(1) if value == int(value) else value,), powers=powers)
        # "Half a million" is a rough figure.
        yield replace(numeral, spans=tuple((one * 9 / 10, one * 11 / 10) for one in numeral.scaled if part))


def seconds_at(text: str, place: int) -> int:
    """The seconds in the unit of time that follows a number, or 0 if none does."""
    found = _TIME.match(text, place)
    return TIME_UNITS[found.lastindex - 1] if found and found.lastindex else 0


def durations(text: str) -> Iterator[Numeral]:
    """Each has its length in days, hours, minutes and seconds as `spans`, since a step may have printed any of them."""
    for found in _PIECES.finditer(text):
        pieces = re.findall(_PIECE, found[0] + "m" * found[0][-1].isdigit())
        yield _duration(found, [[(Decimal(count), _SECONDS[unit[0]]) for count, unit in pieces]])
    for found in CLOCK.finditer(text):
        yield _duration(found, _readings(found))


def seconds_in(clock: re.Match[str]) -> Decimal:
    return sum((count * unit for count, unit in _readings(clock)[0]), Decimal(0))


def _readings(clock: re.Match[str]) -> list[list[tuple[Decimal, int]]]:
    """The ways to read a clock's time: 4:35 is hours and minutes, or minutes and seconds."""
    first = [(Decimal(count), unit) for count, unit in zip(clock.groups(), _SECONDS.values(), strict=True) if count]
    return [first, [(count, unit // 60) for count, unit in first]] if len(first) == 2 else [first]


def _duration(found: re.Match[str], readings: list[list[tuple[Decimal, int]]]) -> Numeral:
    spans = []
    for pieces in readings:
        seconds, least = sum((count * unit for count, unit in pieces), Decimal(0)), Decimal(pieces[-1][1])
        # The last piece may be rounded, or cut off.
        low, high = seconds - least / 2, seconds + least * Decimal("0.99")
        spans += [(low / unit, high / unit) for unit in _SECONDS.values()]
    parts = tuple(Numeral(*found.span(), (count,)) for count, _ in readings[0] if count)
    return Numeral(*found.span(), (readings[0][0][0],), parts=parts, spans=tuple(spans))
