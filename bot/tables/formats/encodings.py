"""Turns text in any usual encoding into UTF-8."""

import codecs
import re
from itertools import islice

import pyarrow as pa

from bot.tables.sheet import Unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = ("àâçéèêëîïôùûüœ", "äöüßé", "áéíñóúü", "áàâãçéêíóôõú", "àèéìòù", "åäöé", "æøåé")
_ALPHABETS = {
    "cp1252": (*_WESTERN, "áðéíóúýþæö"),
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áéíóöőúüű", "ăâîşţ", "čćđšž", "áäčďéíĺľňóôŕšťúýž"),
    "mac_roman": _WESTERN,
    "cp850": _WESTERN,
    "cp1254": ("çğıİöşüâ",),
    "iso8859_2": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž"),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
}
_SYMBOLS = "£€¥¢©®™°±²³µ·×½¼¾§«»“”‘„•…ºª¿¡"
_BEFORE_LETTERS = re.compile(r"(?<!\w)(?:[“‘•]|[£€](?=(?:[mks]|bn)\b)|µ(?=(?:[gmls]|mol)\b))(?=[a-z])")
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
_KANA = "[ぁ-ヿ]{2}|[ｶ-ﾄﾊ-ﾎ]ﾞ(?=[ｦ-ﾝ ])"
"""Banks still write names in half-width kana, whose voicing mark follows only certain letters."""
_WESTERN_UTF8 = re.compile(rb"[ -~]\xe2\x80[\x93-\xa6][ -~]|[a-z]\xc3[\xa0-\xbf][a-z]")
"""A curly quote, a dash or an accent among plain letters, which no legacy encoding would spell by chance."""
_PIECE = 2**14


def to_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, list[str]]:
    if encoding := encoding or _wide_encoding(data):
        return data.decode(encoding, "replace").lstrip("\ufeff").encode(), []
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", data[:4096].rstrip(b"\0"))) > len(data[:4096]) / 50:
        raise Unreadable("it is not a kind of file that I can read. Save it as CSV or xlsx and upload that.")
    data = data.removeprefix(codecs.BOM_UTF8)
    if _is_utf8(data):
        return data, []
    as_utf8 = data[: 2**20].decode(errors="replace")
    if len(re.findall("[^\x00-\x7f\ufffd]", as_utf8)) > 3 * max(1, as_utf8.count("\ufffd")):
        return data.decode(errors="replace").encode(), ["A few characters are not valid UTF-8, and show as �."]
    if _WESTERN_UTF8.search(data, 0, 2**20):
        text = re.sub(
            "[\udc80-\udcff]",
            lambda stray: stray[0].encode(errors="surrogateescape").decode("cp1252", "replace"),
            data.decode(errors="surrogateescape"),
        )
        return text.encode(), ["The text mixes UTF-8 with another encoding, which I read as cp1252."]
    encoding = _legacy_encoding(_accented_words(data))
    notice = (
        f'The text is not UTF-8; I read it as {encoding}. If letters look wrong, say "the encoding is" and its name.'
    )
    return data.decode(encoding, "replace").encode(), [notice]


def _is_utf8(data: bytes) -> bool:
    """Arrow checks without making a copy."""
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _wide_encoding(data: bytes) -> str | None:
    if marked := next((name for mark, name in _MARKS if data.startswith(mark)), None):
        return marked
    even, odd = data[:2000:2], data[1:2000:2]
    for zeros, letters, name in (odd, even, "utf-16-le"), (even, odd, "utf-16-be"):
        if zeros.count(0) > len(zeros) / 3 and letters.count(0) < len(letters) / 20:
            return name
    return None


def _accented_words(data: bytes) -> bytes:
    """Only the cells with bytes beyond ASCII say anything about the encoding, however late they come."""
    pieces = (data[start : start + _PIECE] for start in range(0, len(data), _PIECE))
    accented = islice((piece for piece in pieces if not piece.isascii()), 8)
    cells = dict.fromkeys(re.split(rb'[\r\n\t,;"]+', b"".join(accented)))
    words = [cell for cell in cells if not cell.isascii()]
    return b"\n".join(words[:-1] if len(words) > 50 else words)


def _legacy_encoding(sample: bytes) -> str:
    """charset-normalizer tells scripts apart well, but not Latin code pages from a few accents."""
    for name in "cp932", "euc_jp":
        text = sample.decode(name, "replace")
        if "\ufffd" not in text and len(re.findall(_KANA, text)) > len(sample) / 20:
            return name
    fits = {name: _latin_fit(sample.decode(name, "replace"), alphabets) for name, alphabets in _ALPHABETS.items()}
    # Mixed languages fit no one alphabet, so the commonest encoding gets the benefit of the doubt.
    # Turkish letters have the bytes of Icelandic ð, ý and þ, which seldom come without its other letters.
    is_turkish = re.search(rb"[\xdd\xf0\xfd\xfe]", sample) and not re.search(rb"[\xe1\xe6\xed\xf3\xfa]", sample)
    latin = max(fits, key=lambda name: fits[name] + 0.1 * (name == ("cp1254" if is_turkish else "cp1252")))
    runs = re.findall(rb"[\x80-\xff]+", sample)
    if fits[latin] > (0.5 if sum(map(len, runs)) < 1.8 * len(runs) else 0.9):
        return latin
    from charset_normalizer import from_bytes

    guesses = from_bytes(sample, cp_isolation=list(_OTHER_SCRIPTS), threshold=0.5, preemptive_behaviour=False)
    best = next((guess for guess in guesses if not _is_rare(str(guess))), None)
    # A word or two is too little for it, but capitals in the right places are no accident.
    if (not best or best.multi_byte_usage) and re.fullmatch(
        r"(?:[^А-яЁё]*[А-Я][а-яё]{2,})+", sample.decode("cp1251", "replace")
    ):
        return "cp1251"
    return best.encoding if best else latin


def _is_rare(text: str) -> bool:
    """Almost any bytes decode to Chinese or Korean characters, but seldom to those in daily use."""
    han = re.findall("[一-鿿]", text)
    # These are the first levels of the three national standards, which hold the common characters.
    ranges = ("gb2312", 0xB0, 0xD7), ("big5", 0xA4, 0xC6), ("shift_jis", 0x88, 0x97)
    common = sum(any(low <= char.encode(name, "replace")[0] <= high for name, low, high in ranges) for char in han)
    hangul = re.findall("[ㄱ-ㆎ가-힣]", text)
    common += sum(0xB0 <= char.encode("cp949")[0] <= 0xC8 and char.encode("cp949")[1] > 0xA0 for char in hangul)
    return common < 0.7 * len(han + hangul) or bool(hangul and len(han) > len(hangul) / 5)


def _latin_fit(text: str, alphabets: tuple[str, ...]) -> float:
    """The share of the characters beyond ASCII that one language could have put where they are."""
    text = _BEFORE_LETTERS.sub(r"\g<0> ", text)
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
