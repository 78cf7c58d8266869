"""Turns text into UTF-8. w3lib names the encoding as a browser would, from a byte-order mark or from the bytes."""

import codecs
import re
from collections.abc import Iterable, Iterator

from w3lib.encoding import html_encoding

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.sheet import Unreadable

_PIECE = 2**19
_COUNTRY = "https://example.uk"
"""Only a hint, which is never fetched. Without one, a lone £ is taken for a Polish letter."""


def to_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, list[Notice]]:
    """The text, and a notice if its encoding was a guess or some bytes did not fit it."""
    notices: list[Notice] = []
    return _checked(b"".join(utf8_pieces([data], encoding, notices))), notices


def utf8_pieces(pieces: Iterable[bytes], encoding: str | None, notices: list[Notice]) -> Iterator[bytes]:
    """As `to_utf8`, for a text that comes in pieces. It adds to `notices`."""
    decoder = None
    for piece in pieces:
        if not decoder:
            if piece.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
                encoding = encoding or "utf-32"  # Browsers do not know this mark.
            if not encoding and piece.isascii():
                yield piece
                continue
            name = encoding or html_encoding(None, _sample(piece), url=_COUNTRY)
            decoder = codecs.getincrementaldecoder(name)("replace")
        text = decoder.decode(piece).removeprefix("\ufeff")
        if not (encoding or notices) and ("\ufffd" in text if name.startswith("utf") else not text.isascii()):
            # It quotes no word, since nobody knows yet which column that is in, or whether the column is hidden.
            notices.append(Notice(NoticeKind.BAD_BYTES if name.startswith("utf") else NoticeKind.ENCODING, [name]))
        yield text.encode()
    if decoder and (rest := decoder.decode(b"", final=True)):
        yield rest.encode()


def _sample(data: bytes) -> bytes:
    """Whole lines from where the plain ASCII ends. The library would take a second for every 4 MB."""
    start = next(at for at in range(0, len(data), _PIECE) if not data[at : at + _PIECE].isascii())
    line_end = re.compile(rb"[\r\n,]|\Z").search(data, start + 2 * _PIECE)
    return data[start : line_end.end() if line_end else None]


def _checked(text: bytes) -> bytes:
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", text[:4096].rstrip(b"\0"))) > len(text[:4096]) / 50:
        raise Unreadable("it is not a kind of file that I can read. Save it as CSV or xlsx and upload that.")
    return text
