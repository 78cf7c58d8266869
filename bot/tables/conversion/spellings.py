"""How values are written. These patterns run both in Python and in Arrow's RE2, so they keep to what both know."""

import re
from enum import Enum, auto
from functools import lru_cache

from bot.tables.currencies import CODES, USUAL_CODES
from bot.tables.months import MONTHS

ERROR = r"#(?:N/A|NV|DIV/0!|VALUE!|WERT!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)"
MISSING = (
    r"n\.? ?/?[ad]\.?|nan|nat|null|\((?:null|n/?a|[dx])\)|<na>|none|nil|missing|unknown|no data|k\.a\.|n/k|"
    r"not (?:available|applicable|known|stated|recorded|reported|disclosed)|redacted|withheld|suppressed|\[[cxz]\]|"
    rf"tb[acd]|pending|\\N|[-–—−_.…*?:/# ]+|[$€£] ?-|0000-00-00(?: 00:00:00)?|{ERROR}"
)

RARE_CODES = "|".join(sorted(CODES - {*USUAL_CODES.split("|")}))
CURRENCY = (
    r"(?:US|AU?|CA?|NZ|HK|S|R|MX|NT)?\$|[€£¥￥₹₩₽₺₪₫฿₱₦₴元円원]|zł|Kč|kr\.?|Ft|lei|руб\.?|Rs\.?|Fr\.|"
    rf"{USUAL_CODES}|{RARE_CODES}"
)
GAP = "[ \xa0\u2009\u202f]"
GROUPING = "[ \xa0\u2009\u202f'’]"
AMOUNT = (
    rf"(?P<open>\(?)(?P<sign>'-|[-+−–]?){GAP}*(?P<before>{CURRENCY}|%|){GAP}*(?P<inner>[-+−(]?)"
    rf"(?P<digits>[.,]?[0-9](?:[.,][-–]{{1,2}}|[0-9.,]|{GROUPING}[0-9]{{3}})*(?:[eE][-+]?[0-9]{{1,3}})?)"
    rf"(?P<shut>\)?){GAP}*(?P<after>{CURRENCY}|%|)(?P<end>[-)]?| ?[CD][Rr]| ?\([CD][Rr]\))"
)
"""The dash in 12,- stands for no cents, and is not a minus. Exports write '-1, so that no cell is a formula."""

CENTS = re.compile(r"\d[.,]\d\d\b")
"""They tell an amount from a count."""

_MONTH = "|".join(MONTHS)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_CLOCK = (
    r"(?:(?:T|,? +|[:_]| (?:at|às?|um|-) )(?P<hour>[0-9]{1,2})[:.h](?P<minute>[0-9]{2})"
    r"(?:[:.](?P<second>[0-9]{2}(?:[.,][0-9]+)?))?"
    rf"{GAP}?(?P<half>[ap](?:\.{GAP}?)?m\.?)?(?: Uhr)? ?\(?"
    r"(?P<zone>Z|UTC|GMT|(?:(?:UTC|GMT)[-+][0-9]?|[-+][0-9])[0-9](?::?[0-9]{2})?|[A-Z]{1,2}[SDE]T)?\)?"
    r"(?:\[?[A-Z]+/[A-Z_]+\]?)?| ?г\.)?"
)
_DAY, _YEAR = "(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er)?", "'?(?P<year>[0-9]{4}|[0-9]{2})"
EITHER_ORDER = rf"{_WEEKDAY}(?P<day>[0-9]{{1,2}})(?:[-/]|\. ?)(?P<month>[0-9]{{1,2}})(?:[-/]|\. ?){_YEAR}{_CLOCK}"
"""Its groups are named as if the day came first."""
ONE_ORDER = (
    rf"(?P<year>[0-9]{{4}})[-/.年년] ?(?P<month>[0-9]{{1,2}}|{_MONTH})[-/.月월] ?(?P<day>[0-9]{{1,2}})[日일.]?{_CLOCK}",
    rf"{_WEEKDAY}{_DAY}\.?[-/ ]?(?:of |de )?(?P<month>{_MONTH})\.?,?[-/ ]?(?:de )?{_YEAR}{_CLOCK}",
    rf"{_WEEKDAY}(?P<month>{_MONTH})\.?[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}{_CLOCK}",
    rf"{_WEEKDAY}(?P<month>{_MONTH}) +{_DAY}{_CLOCK} (?P<year>[0-9]{{4}})",
    r"(?P<year>(?:19|20)[0-9]{2})(?P<month>[01][0-9])(?P<day>[0-3][0-9])[T ;]"
    r"(?P<hour>[0-2][0-9]):?(?P<minute>[0-5][0-9]):?(?P<second>[0-5][0-9])(?P<half>)(?P<zone>Z?)",
)
DURATION = (
    r"(?P<sign>-?)(?P<first>[0-9]{1,6}):(?P<second>[0-5][0-9](?:\.[0-9]+)?)(?::(?P<third>[0-5][0-9](?:\.[0-9]+)?))?"
)


class Kind(Enum):
    EMPTY = auto()
    MISSING = auto()
    NUMBER = auto()
    DATE = auto()
    TIME = auto()
    BOOLEAN = auto()
    TEXT = auto()


_KINDS = (
    (Kind.MISSING, f"(?i){MISSING}"),
    (Kind.BOOLEAN, "(?i)true|false"),
    (Kind.TIME, "(?i)[0-9]{1,2}:[0-9]{2}(?::[0-9.]+)? ?(?:[ap]m)?"),
    (Kind.TIME, DURATION),
    *((Kind.DATE, f"(?i){pattern}") for pattern in (EITHER_ORDER, *ONE_ORDER)),
    (Kind.NUMBER, AMOUNT),
)


@lru_cache(maxsize=2**14)
def kind_of(cell: str | None) -> Kind:
    """A quick look at one cell, good enough for finding the layout."""
    if not cell:
        return Kind.EMPTY
    if _PLAIN_NUMBER.fullmatch(cell):
        return Kind.NUMBER
    if len(cell) > 50 or _CODE_OR_AMOUNT.fullmatch(cell) or _THOUSANDS.fullmatch(cell):
        return Kind.TEXT
    return next((kind for kind, pattern in _COMPILED if pattern.fullmatch(cell)), Kind.TEXT)


def is_value(cell: str | None) -> bool:
    return kind_of(cell) in (Kind.NUMBER, Kind.DATE)


_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]{1,20})?")
"""The commonest kind, which is quicker to try first."""
_CODE_OR_AMOUNT = re.compile(rf"(?=[A-Z]{{3}})(?:{RARE_CODES})-?[0-9]+")
"""With no space and no cents, it is an id."""
_THOUSANDS = re.compile(rf"\(?(?:(?:{CURRENCY}) ?[,.]?000|000 ?(?:{CURRENCY}))\)?|\(000\)")
"""$000 is a column's unit, and no amount."""
_COMPILED = [(kind, re.compile(pattern)) for kind, pattern in _KINDS]
