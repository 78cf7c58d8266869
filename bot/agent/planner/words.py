"""Splits questions, column names and values into comparable words."""

import re
import unicodedata

_WORD = re.compile(
    r"(?<![\w.])-?\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\w)|(?<![\w.])-?\d*\.?\d+(?!\w)|[^\W_]+|[<>!=]=|[<>=%+/*]"
)


def words(text: str) -> tuple[str, ...]:
    plain = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return tuple(_WORD.findall(plain.casefold()))


def name_words(name: str) -> tuple[str, ...]:
    """As `words`, but `MonthlyIncome` is two."""
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes", "uses")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")) else word


def stems(phrase: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(singular, phrase))


def number(word: str) -> float | None:
    if not re.fullmatch(r"-?[\d,]*\.?\d+", word, re.ASCII):
        return None
    value = float(word.replace(",", ""))
    return int(value) if value.is_integer() else value
