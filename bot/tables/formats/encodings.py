"""Turns text into UTF-8. w3lib names the encoding as a browser would, from a byte-order mark or from the bytes."""

import codecs
import re
from collections.abc import Iterable, Iterator

from w3lib.encoding import html_encoding

from bot.tables.sheet import Unreadable

_PIECE = 2**19
_COUNTRY = "https://example.uk"
"""Only a hint, which is never fetched. Without one, a lone £ is taken for a Polish letter."""
_OVERRULE = 'If that looks wrong, say "the encoding is" and its name.'


def to_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, list[str]]:
    """The text, and a notice if its encoding was a guess or some bytes did not fit it."""
    notices: list[str] = []
    return _checked(b"".join(utf8_pieces([data], encoding, notices))), notices


def utf8_pieces(pieces: Iterable[bytes], encoding: str | None, notices: list[str]) -> Iterator[bytes]:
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
        if not (encoding or notices) and (
            odd := re.search("\ufffd" if name.startswith("utf") else r"[^\0-\x7f]", text)
        ):
            notices.append(f'I read the text as {name}, which gives "{_word_at(odd)}". {_OVERRULE}')
        yield text.encode()
    if decoder and (rest := decoder.decode(b"", final=True)):
        yield rest.encode()


def _sample(data: bytes) -> bytes:
    """Whole lines from where the plain ASCII ends. The library would take a second for every 4 MB."""
    start = next(at for at in range(0, len(data), _PIECE) if not data[at : at + _PIECE].isascii())
    line_end = re.compile(rb"[\r\n,]|\Z").search(data, start + 2 * _PIECE)
    return data[start : line_end.end() if line_end else None]


def _word_at(found: re.Match[str]) -> str:
    text, at = found.string, found.start()
    before, after = text[max(0, at - 20) : at], text[at : at + 20]
    return re.split(r'[ \t\r\n,;|"]', before)[-1] + re.split(r'[ \t\r\n,;|"]', after)[0]


def _checked(text: bytes) -> bytes:
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", text[:4096].rstrip(b"\0"))) > len(text[:4096]) / 50:
        raise Unreadable("it is not a kind of file that I can read. Save it as CSV or xlsx and upload that.")
    return text
