"""The words and signs that multiply a number by a power of ten, such as "million", "tys." and "%"."""

import pickle
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from babel import localedata

_LANGUAGES = (
    "ar bg bn ca cs da de el es et fa fi fr he hi hr hu id it ja ko lt lv ms no nl pl pt pt_PT ro ru sk sl sv th tr uk "
    "vi zh zh_Hant"
)
_ENGLISH = "en en_GB en_IN"
_NOT_IN_BABEL = {
    3: "k Tsd 千",
    6: "m mm MM mn mln mil 百万",
    7: "cr 千万",
    9: "b bn",
    12: "tn",
    -2: "% pp pct percent per_cent percentage Prozent procent процента процентов pour_cent por_ciento por_cento "
    "per_cento",
    -3: "‰",
    -4: "bp bps basis_points",
}
LETTER = "A-Za-zÀ-ɏЀ-ӿḀ-ỿ"
# How code and a table's headers state a unit, with no word for it.
_UNITS = {
    3: r"(?:/|div\()\s*\(?(?:1_?000(?![\d_])|1e\+?0?3|10\s?\*\*\s?3)|1e-0?3|['’$€£(]000s?\b(?![,'’]\d)|\b000s|\bteur\b"
    r"|[_(\s$€£]k\b",
    6: r"(?:/|div\()\s*\(?(?:1_?000_?000(?![\d_])|1e\+?0?6|10\s?\*\*\s?6)|1e-0?6|[_(\s$€£](?:m|mm|mn)\b",
    9: r"(?:/|div\()\s*\(?(?:1_?000_?000_?000(?![\d_])|1e\+?0?9|10\s?\*\*\s?9)|1e-0?9|[_(\s$€£]bn?\b",
    12: r"(?:/|div\()\s*\(?(?:1e\+?12|10\s?\*\*\s?12)",
}


def scale_at(text: str, place: int) -> tuple[int, tuple[int, ...]] | None:
    """The end of the scale word that starts at this place, and the powers that it may mean."""
    found = _pattern().match(text, place)
    return (found.end(), _powers().get(_key(found[0]), ())) if found else None


def may_be_a_unit(word: str) -> bool:
    """Whether what follows a number's digits could also be metres, kelvins or a short word of another language."""
    is_apart, word = word[:1].isspace(), word.strip()
    # Norwegian shortens its millions and billions to two English words.
    is_long = len(word) > 3 and word not in ("mill", "bill")
    if is_long or not word.isascii() or word in ("k", "bn", "tn", "mln", "Mio", "Mrd", "mld", "tys", "Tsd"):
        return False
    return is_apart or word not in ("K", "M", "B")


def units_in(text: str) -> set[int]:
    """The powers of ten in which a text says that its figures are given, as a column `cost_k` or `/ 1e6` does."""
    units = {power for power, pattern in _UNITS.items() if re.search(pattern, text, re.IGNORECASE)}
    # The "million" of "2 million" belongs to that number alone.
    for word in set(re.findall(rf"(?<![\d{LETTER}])(?<!\d )[^\W\d_]{{2,}}", text)):
        words = [word.lower(), word.capitalize()] if word.isascii() or re.match(f"[{LETTER}]", word) else _parts(word)
        units.update(power for one in words if not may_be_a_unit(one) for power in _powers().get(_key(one), ()))
    return {power for power in units if power > 0}


def _parts(word: str) -> list[str]:
    """The word and the scales inside it: Chinese and Japanese write a unit such as 万元 with no space around it."""
    return [word, *re.findall("[百千万]?[万萬億亿千만억]", word)]


def _key(word: str) -> str:
    """The word in lower case, unless it is so short that case tells it from another."""
    return word.lower() if len(word) > 3 else word


@cache
def _pattern() -> re.Pattern[str]:
    words = sorted(_powers(), key=lambda word: -len(word))
    either = "|".join(f"(?i:{re.escape(word)})" if len(word) > 3 else re.escape(word) for word in words)
    return re.compile(rf"(?:{either})(?![{LETTER}]|(?<=[a-zA-Z])\d)")


@cache
def _powers() -> dict[str, tuple[int, ...]]:
    """The powers that each scale word may mean. An English one has its English meaning alone: B is 1,000 in Turkish."""
    english = {word + ending: power for word, power in _words_of(_ENGLISH) for ending in {"", "s" * (len(word) > 3)}}
    own = [(word.replace("_", " "), power) for power, words in _NOT_IN_BABEL.items() for word in words.split()]
    others = [(word, power) for word, power in _words_of(_LANGUAGES) if len(word) > 1 or not word.isascii()]
    powers: dict[str, set[int]] = {}
    for word, power in (*own, *others):
        powers.setdefault(_key(word), set()).add(power)
    powers |= {_key(word): {power} for word, power in english.items()}
    return {word: tuple(sorted(some)) for word, some in powers.items()}


def _words_of(languages: str) -> Iterator[tuple[str, int]]:
    """Reads patterns such as "00 thousand", which is how 10,000 is written."""
    for language in languages.split():
        # Babel's loader would merge in all that a language inherits, which is slow and adds no word, and keep 50 MB.
        own = pickle.loads(Path(localedata.resolve_locale_filename(language)).read_bytes())
        widths = [width for width in own.get("compact_decimal_formats", {}).values() if isinstance(width, dict)]
        for by_plural in widths:
            for size, form in (item for forms in by_plural.values() for item in forms.items()):
                if found := re.fullmatch(r"(0+)\s?(\D+?)\.?", form.pattern.replace("'", "")):
                    yield " ".join(found[2].split()), len(size) - len(found[1])
