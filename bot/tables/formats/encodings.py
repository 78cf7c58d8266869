"""Turns text in any usual encoding into UTF-8."""

import codecs
import re

from bot.tables.sheet import Unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = ("àâçéèêëîïôùûüœ", "äöüßé", "áéíñóúü", "áàâãçéêíóôõú", "àèéìòù", "åäöé", "æøåé", "áðéíóúýþæö")
_ALPHABETS = {
    "cp1252": _WESTERN,
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áéíóöőúüű", "ăâîşţ", "čćđšž", "áäčďéíĺľňóôŕšťúýž"),
    "mac_roman": _WESTERN,
    "cp850": _WESTERN,
    "cp1254": ("çğıİöşüâ",),
    "iso8859_2": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž"),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
}
_SYMBOLS = "£€¥¢©®™°±²³µ·×½¼¾§«»“”‘„•…ºª¿¡"
_JOINERS = "’´–—\xa0"
_OTHER_SCRIPTS = (
    "cp932",
    "gb18030",
    "big5",
    "cp949",
    "euc_jp",
    "cp1251",
    "koi8_r",
    "cp866",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
)
_SAMPLE = 20_000


def to_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, list[str]]:
    if encoding := encoding or _wide_encoding(data):
        return data.decode(encoding, "replace").lstrip("\ufeff").encode(), []
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", data[:4096].rstrip(b"\0"))) > len(data[:4096]) / 50:
        raise Unreadable("it is not a kind of file that I can read. Save it as CSV or xlsx and upload that.")
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.isascii():
        return data, []
    try:
        data.decode()
    except UnicodeDecodeError as error:
        sample = _accented_words(data, error.start)
    else:
        return data, []
    as_utf8 = data[: 2**22].decode(errors="replace")
    if len(re.findall("[^\x00-\x7f\ufffd]", as_utf8)) > 3 * max(1, as_utf8.count("\ufffd")):
        return data.decode(errors="replace").encode(), ["A few characters are not valid UTF-8, and show as �."]
    encoding = _legacy_encoding(sample)
    notice = (
        f'The text is not UTF-8; I read it as {encoding}. If letters look wrong, say "the encoding is" and its name.'
    )
    return data.decode(encoding, "replace").encode(), [notice]


def _wide_encoding(data: bytes) -> str | None:
    if marked := next((name for mark, name in _MARKS if data.startswith(mark)), None):
        return marked
    even, odd = data[:2000:2], data[1:2000:2]
    for zeros, letters, name in (odd, even, "utf-16-le"), (even, odd, "utf-16-be"):
        if zeros.count(0) > len(zeros) / 3 and letters.count(0) < len(letters) / 20:
            return name
    return None


def _accented_words(data: bytes, first: int) -> bytes:
    """Only the words with bytes beyond ASCII say anything about the encoding, however late they come."""
    start = max(data.rfind(b"\n", 0, first) + 1, first - 1000)
    words = re.split(rb'[\r\n\t,;"]+', data[start : start + 2**20])
    return (
        b"\n".join(dict.fromkeys(word for word in words[:-1] or words if not word.isascii()))[:_SAMPLE]
        or data[start : first + 100]
    )


def _legacy_encoding(sample: bytes) -> str:
    fits = {name: _latin_fit(sample.decode(name, "replace"), alphabets) for name, alphabets in _ALPHABETS.items()}
    # Mixed languages fit no one alphabet, so the commonest encoding gets the benefit of the doubt.
    latin = max(fits, key=lambda name: fits[name] + 0.1 * (name == "cp1252"))
    runs = re.findall(rb"[\x80-\xff]+", sample)
    if sum(map(len, runs)) < 1.8 * len(runs) and fits[latin] > 0.5:
        return latin
    from charset_normalizer import from_bytes

    whole_lines = sample.rpartition(b"\n")[0] if len(sample) == _SAMPLE else sample
    best = from_bytes(whole_lines, cp_isolation=list(_OTHER_SCRIPTS), threshold=0.5, preemptive_behaviour=False).best()
    return best.encoding if best and fits[latin] < 0.9 else latin


def _latin_fit(text: str, alphabets: tuple[str, ...]) -> float:
    """The share of the characters beyond ASCII that one language could have put where they are."""
    found = re.findall(r"(?s)(?<=(.))([^\x00-\x7f])(?=(.))", f" {text} ")
    signs, letters = 0, []
    for before, char, after in found:
        is_inside = before.isalpha() and after.isalpha()
        if char in _JOINERS or char in _SYMBOLS:
            signs += (char in _JOINERS and not (after.islower() and char in "–—\xa0")) or not (
                is_inside or after.islower()
            )
        elif (before.isalpha() or after.isalpha() or char in "àèé") and not (char.isupper() and before.islower()):
            letters.append(char if char == "İ" else char.lower())
    in_one = max(sum(letter in alphabet for letter in letters) for alphabet in alphabets)
    in_any = sum(letter in "".join(alphabets) for letter in letters)
    return (signs + (in_one + in_any) / 2) / max(1, len(found))
