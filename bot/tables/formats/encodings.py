"""Turns text into UTF-8. What is not that already, w3lib names as a browser in the team's country would."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa
from w3lib.encoding import html_encoding

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.formats.web_pages import is_markup
from bot.tables.sheet import COUNTRY, Unreadable

_SAMPLE = 2**20
"""The library would take a second for every 4 MB."""
_MOST_ACCENTS = 60
"""The library's scores grow with the text, until it takes a statement's many £ signs for Japanese."""
_FIRST_ACCENTS = 10
"""Text that is valid UTF-8 for so many stays UTF-8. For one stray byte, the library would misread all the rest."""


def to_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, list[Notice]]:
    """The text, and a notice if its encoding was a guess or some bytes did not fit it."""
    if not encoding and _is_plain(data):
        return _checked(data), []
    notices: list[Notice] = []
    # A file's only accent may be its last byte, which would pass for UTF-8 that was cut short.
    data += b"\n" if not data[-1:].isascii() and data[:-1].isascii() else b""
    return _checked(b"".join(utf8_pieces([data], encoding, notices))), notices


def utf8_pieces(pieces: Iterable[bytes], encoding: str | None, notices: list[Notice]) -> Iterator[bytes]:
    """As `to_utf8`, for a text that comes in pieces. It adds to `notices`."""
    decoder = None
    for piece in pieces:
        if not decoder:
            if not encoding and piece.isascii():
                yield piece
                continue
            name = encoding or _guess(piece)
            decoder = codecs.getincrementaldecoder(name)("replace")
        text = decoder.decode(piece).removeprefix("\ufeff")
        if not (encoding or notices) and ("\ufffd" in text if name.startswith("utf") else not text.isascii()):
            # It quotes no word, since nobody knows yet which column that is in, or whether the column is hidden.
            notices.append(Notice(NoticeKind.BAD_BYTES if name.startswith("utf") else NoticeKind.ENCODING, [name]))
        yield text.encode()
    if decoder and (rest := decoder.decode(b"", final=True)):
        notices += [] if notices else [Notice(NoticeKind.BAD_BYTES, [name])]
        yield rest.encode()


def _is_plain(data: bytes) -> bool:
    """Whether it is UTF-8 as it stands. Arrow tells that without the two copies that decoding makes."""
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    # A byte-order mark and the sign for a lost character both start with this byte.
    return b"\xef" not in data


def _guess(data: bytes) -> str:
    """Guesses the encoding, by the text from where its plain ASCII ends."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"  # Browsers do not know this mark.
    start = next(at for at in range(0, len(data), _SAMPLE // 2) if not data[at : at + _SAMPLE // 2].isascii())
    sample = data[start : start + _SAMPLE]
    runs = list(islice(re.finditer(rb"[\x80-\xff]+", sample), _MOST_ACCENTS))
    first = b" ".join(run[0] for run in runs[:_FIRST_ACCENTS])
    try:
        codecs.getincrementaldecoder("utf-8")().decode(first, final=len(data) < 4096 or sample[-1:].isascii())
    except UnicodeDecodeError:
        sample = sample[: sample.find(b"\n", runs[-1].end()) + 1 or None]
        # The address is only a hint, and is never fetched. Without one, a lone £ is taken for a Polish letter.
        domain = COUNTRY.get().lower() if COUNTRY.get().isalpha() and COUNTRY.get().upper() != "GB" else "uk"
        # A cell may quote a page's `<meta charset>`, which the library would believe.
        return html_encoding(
            None, sample if is_markup(data) else sample.replace(b"<", b" "), url=f"https://example.{domain}"
        )
    return "utf-8"


def _checked(text: bytes) -> bytes:
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", text[:4096].rstrip(b"\0"))) > len(text[:4096]) / 50:
        raise Unreadable("it is not a kind of file that I can read. Save it as CSV or xlsx and upload that.")
    return text
