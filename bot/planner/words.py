"""Splits questions, column names and values into comparable words."""

import calendar
import re
import unicodedata
from dataclasses import dataclass

Phrase = tuple[str, ...]

UNITS = ("kg", "lb", "mm", "cm", "km")
_WORD = re.compile(
    r"(?<![\w.])(?:\d{4}-\d\d(?:-\d\d)?|-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|-?\d*\.?\d+[kK]?)"
    rf"(?:(?!\w|\.\d)|(?=(?:{'|'.join(UNITS)})\b))"
    r"|(?<=\d)-(?=\d)|[^\W_]+|[<>!=]=|[<>=%+/*]"
)
_SIGNS = str.maketrans(
    {"≥": ">=", "≤": "<=", "≠": "!=", "−": "-", "–": "-", "’": "'", "&": " and ", "$": "", "€": "", "£": ""}
)
QUOTED = r"""(?<!\w)(?:"[^"]+"|“[^”]+”|'[^']+'|‘[^’']+[’']|`[^`]+`)(?!\w)"""

# Other spellings of one word.
_SAME = {
    **{"qty": "quantity", "amt": "amount", "dept": "department", "temp": "temperature", "yr": "year", "avg": "average"},
    **{"num": "number", "pct": "percent", "percentage": "percent", "gender": "sex", "colour": "color"},
    **{"ids": "id", "pts": "point", "hrs": "hour", "cnt": "count", "txn": "transaction", "acct": "account"},
    **{"cust": "customer", "kilogram": "kg", "kilo": "kg", "kgs": "kg", "lbs": "lb"},
    **{f"{size}met{end}": f"{size[0]}m" for size in ("milli", "centi", "kilo") for end in ("er", "re")},
    **{"people": "person", "children": "child", "man": "male", "men": "male", "woman": "female", "women": "female"},
    **{name[:3].lower(): name.lower() for name in (*calendar.month_name[1:], *calendar.day_name)},
}


@dataclass(frozen=True)
class Word:
    text: str
    is_marked: bool = False
    """Quoted, or given a capital that no sentence calls for: meant as a name."""


def words(text: str) -> Phrase:
    return tuple(_WORD.findall(fold(text)))


def marked_words(question: str) -> list[Word]:
    text = _plain(question)
    quotes = [range(*quote.span()) for quote in re.finditer(QUOTED, text)]
    starts = {start.end() for start in re.finditer(r"(?:^|[.?!]\s)\W*", text)}
    has_case = not (text.isupper() or text.istitle())
    return [
        Word(
            found[0].casefold(),
            any(found.start() in quote for quote in quotes)
            or (has_case and not found[0].islower() and found[0] != "I" and found.start() not in starts),
        )
        for found in _WORD.finditer(text)
    ]


def name_words(name: str) -> Phrase:
    """As `words`, but `MonthlyIncome` is two."""
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def fold(text: str) -> str:
    return " ".join(_plain(text).casefold().split())


def singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes", "tuses", "nuses")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "sis")) else word


def is_plural(word: str) -> bool:
    return singular(word) != word or word in ("people", "children", "men", "women")


def stems(phrase: Phrase) -> Phrase:
    # "Movies" gives "movy", so "movie" has to as well.
    return tuple(_SAME.get(word) or re.sub("(?<=..)ie$", "y", _SAME.get(one := singular(word), one)) for word in phrase)


def number(word: str) -> float | None:
    if not re.fullmatch(r"-?[\d,]{0,24}\.?\d{1,18}k?", word, re.ASCII):
        return None
    digits = word.replace(",", "")
    value = int(digits) if digits.lstrip("-").isdigit() else float(digits.replace("k", "e3"))
    return int(value) if value == int(value) else value


def _plain(text: str) -> str:
    text = text.translate(_SIGNS)
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return re.sub(r"(?<=\w)'[sS]\b", "", text.replace("n't", " not")) if "'" in text else text
