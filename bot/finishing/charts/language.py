"""Numbers and dates on a chart, as the asker's language writes them."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from babel import dates, numbers

_LANGUAGES = "ar cs da de el en es fi fr he hi hu id it ja ko nl no pl pt ro ru sv tr uk vi zh"
_ENGLISH = re.compile(r"(?i)\b(the|by|of|and|over|what|which|how|show|chart|plot)\b")
_SURE = 0.6
"""In doubt a chart is in English, whose separators are those of the code's own output."""


def language_of(text: str) -> "Language":
    # The identifier takes half a second to load, which most charts need not pay.
    if text.isascii() and (_ENGLISH.search(text) or len(text.split()) < 3):
        return Language("en")
    code, sureness = _identifier().classify(text[:2000])
    return Language(code if sureness >= _SURE else "en")


@dataclass(frozen=True)
class Language:
    code: str

    def exact(self, value: float, decimals: int) -> str:
        return numbers.format_decimal(
            round(value, decimals) + 0, "#,##0." + "0" * decimals if decimals else "#,##0", self.code
        )

    def short(self, value: float, decimals: int) -> str:
        """Such as 1.2M, or 1,2 Mio. A language with no short form for thousands gets them in full."""
        text = numbers.format_compact_decimal(value, locale=self.code, fraction_digits=decimals)
        return text if any(map(str.isalpha, text)) else self.exact(value, 0)

    def day(self, moment: datetime, skeleton: str) -> str:
        """The date in this language. `skeleton` names the parts to show, as in `yMMM`."""
        return dates.format_skeleton(skeleton, moment, locale=self.code)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_LANGUAGES.split())
    return identifier
