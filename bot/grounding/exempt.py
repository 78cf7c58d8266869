"""The digits in an answer that claim nothing about the data: dates, list numerals, code and set phrases."""

import re
from collections.abc import Iterator

_MONTH = (
    r"(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sept?|Oct|Okt|Nov|Dec|Dez)\b\.?|(?:March|May)\b|(?i:"
    r"january|february|april|june|july|august|september|october|november|december"
    r"|januar|februar|märz|mai|juni|juli|oktober|dezember|januari|februari|maart|mei|augustus"
    r"|janvier|février|mars|avril|juin|juillet|août|septembre|octobre|novembre|décembre"
    r"|enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre"
    r"|janeiro|fevereiro|março|maio|junho|julho|setembro|outubro|novembro|dezembro"
    r"|gennaio|febbraio|aprile|maggio|giugno|luglio|settembre|ottobre|dicembre"
    r"|января|февраля|марта|апреля|мая|июня|июля|августа|сентября|октября|ноября|декабря)\b)"
)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th|er|\.(?= ))?"
_DAYS = rf"{_DAY}(?:\s?(?:[-–—]|to|and|through|bis|au|al|a)\s?{_DAY})?"
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_DAY_DOT = r"(?:[12]\d|3[01]|0?[1-9])\.(?:1[0-2]|0?[1-9])\."
_ENDS = r"(?![\d%]|[.,]\d)"
_STARTS = r"(?<![\d$€£])(?<!\d[.,])"
_CLOCK = rf"[0-2]?\d:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?{_ENDS}"
_DATES = [
    rf"{_STARTS}{_YEAR}([-/.])(?:1[0-2]|0?[1-9])\1[0-3]?\d{_ENDS}",
    rf"{_STARTS}{_YEAR}[-/](?:1[0-2]|0[1-9]){_ENDS}",
    rf"{_STARTS}[0-3]?\d([-/.])[0-3]?\d\1(?:{_YEAR}|\d\d){_ENDS}",
    rf"{_STARTS}(?:1[0-2]|0[1-9])/{_YEAR}{_ENDS}",
    # "30.11." is also a decimal that ends a sentence, so it counts only in a range or after a German preposition.
    rf"{_STARTS}{_DAY_DOT}(?= ?(?:[-–—]|bis(?: zum)?) ?{_DAY_DOT})",
    rf"(?:(?<=\b[Aa]m )|(?<=\b[Vv]om )|(?<=\bzum )|(?<=\d\. bis )|(?<=\d\.[-–—])|(?<=\d\. [-–—] )){_DAY_DOT}(?!\d)",
    rf"{_STARTS}{_DAYS}[ -](?:of |de )?{_MONTH}(?:,?[ -](?:de )?{_YEAR}{_ENDS})?",
    rf"\b{_MONTH} {_DAYS}{_ENDS}(?:,? {_YEAR}{_ENDS})?",
    rf"\b{_MONTH},? (?:of |de )?{_YEAR}{_ENDS}",
    rf"{_STARTS}(?:{_YEAR} ?[年년] ?)?[01]?\d ?[月월](?: ?[0-3]?\d ?[日号일](?:[至到~-][0-3]?\d[日号])?)?",
    # With no word that makes it a time of day, 4:35 may be a length of time.
    rf"(?i:\b(?:at|um|à|às|las|alle|om|before|after|until|since) |\d{{4}},? |-\d\d[ T]){_CLOCK}",
    rf"{_STARTS}{_CLOCK}(?: ?(?:[-–—]|to|and) ?{_CLOCK}|(?= ?(?i:[ap]\.?m\b|UTC|GMT|Uhr)))",
    r"(?<![\w$])['’]\d0s\b",
]
_PHRASES = [
    r"(?i:\b(?:top|bottom|the first|the last) (?:10|[1-9]))(?![\d%]|[.,]\d)",
    r"(?<![\d.,])(?:1st|2nd|3rd|[4-9]th|10th)\b|(?:#|No\. ?|第|前)(?:10|[1-9])(?![.,]?\d)",
    r"(?i:\b(?:notes?|step|person) \d{1,3})(?![.,]?\d)",
    r"\bper (?:100|1,?000|10,?000|100,?000)(?![.,]?\d)",
    r"\b9[059] ?% (?i:confidence|CI\b|interval)",
    r"(?i:\bp(?:-value)? ?[<>≤≥]|\balpha|α|\blevel|\bsignifican\w+)[\w\s=(]{0,12}?(?<!\d)0?\.(?:05|01|001)(?!\d)",
    r"(?<![\d.])(?:0\.0[15]|[15] ?%) (?:significance|level|threshold)",
    r"(?<![\d.])[-−]1 (?:to|and) \+?1(?![.,]?\d)",
    r"\b(?:ISO|RFC) \d+",
    r"\b\d decimals?\b",
    r"\[… [\d,]+ characters cut …\]",
    r"https?://[^\s)>\]]+",
    r"(?<![\d.])\d+(?:\.\d{1,2}){2,}(?!\d)",
]
_PATTERNS = [re.compile(pattern) for pattern in _DATES + _PHRASES]
_TWO_YEARS = re.compile(rf"{_STARTS}({_YEAR})[-–/](\d\d){_ENDS}")
_CODE = re.compile(r"(`{3,10})(?P<language>\w*)\n(?P<block>.*?)(?:\1|\Z)|`(?P<span>[^`\n]+)`", re.DOTALL)
_LOOKS_LIKE_CODE = re.compile(r"[A-Za-z_](?:\(|\[)|==")
_COUNTERS = [
    re.compile(r"^[ \t>#*_]*(\d{1,3})(?:\\?[.)][*_]*[ \t]+\S|、)", re.MULTILINE),
    re.compile(r"(?<![\w.,])\(?(\d{1,2})\)(?= \S)|(?<=[:;,.] )(\d{1,2})\.(?= \S)"),
    re.compile(r"^\|?[ *]*(\d{1,3})\.?[ *]*\|", re.MULTILINE),
]


def exempt_spans(text: str) -> Iterator[tuple[int, int]]:
    for pattern in _PATTERNS:
        yield from (found.span() for found in pattern.finditer(text))
    for years in _TWO_YEARS.finditer(text):
        if (int(years[1]) + 1) % 100 == int(years[2]):
            yield years.span(2)
    for code in _CODE.finditer(text):
        if code["language"] in ("python", "py", "sql") or _LOOKS_LIKE_CODE.search(code["block"] or code["span"] or ""):
            yield code.span()
    for pattern in _COUNTERS:
        yield from _counting(pattern, text)


def _counting(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """The numerals of a list or the ranks in a table. They start at 1 and go up by one, or repeat for a tie."""
    last = seen = 0
    for found in pattern.finditer(text):
        group = found.lastindex or 1
        number = int(found[group])
        if number == 1 or (seen and number in (last, last + 1, seen + 1)):
            last, seen = number, 1 if number == 1 and last != 1 else seen + 1
            yield found.span(group)
