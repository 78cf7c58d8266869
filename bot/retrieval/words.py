"""Words as they are compared: without case, accents or punctuation."""

import re
import unicodedata

_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "'": "", "’": "", "\u0307": ""})
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0dff\u0e00-\u0eff])+")

COMMON = frozenset(
    """a about above after all also an and any are as at average be been before below best between both but by can chart
    compare count data day did do does each ever every find first for from get give had has have highest how i if in is
    it its last least less list lowest make many me mean month more most much my no not number of on one only or other
    our out over per please plot row rows show so some sum table tell than that the their them then there these they
    this those time times to top total under us value values was we were what when where which who why will with would
    year you alone answer cannot end false final json line null reply short string true yes""".split()  # noqa: SIM905
)
"""The words of an English question that name nothing in a table."""


def words(text: str) -> list[str]:
    text = text.casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text.translate(_PLAIN))


def name_words(name: str) -> list[str]:
    """Those of a column's name, which may be in camelCase."""
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def is_unspaced(word: str) -> bool:
    """Whether it is Chinese, Japanese or Thai, which have no spaces, or Korean, which joins its particles on."""
    return bool(re.search("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]", word))
