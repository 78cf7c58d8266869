"""What a vision model made of a picture, as a file that the reader knows by its first line."""

from collections.abc import Sequence

TRANSCRIPT = b"<!-- Transcribed from a picture by a vision model -->\n"
PAGE_BREAK = "\f"


def transcript_of(pages: Sequence[str]) -> bytes:
    """Joins the pages, each in Markdown, into a transcript's file."""
    return TRANSCRIPT + PAGE_BREAK.join(page.replace(PAGE_BREAK, "\n") for page in pages).encode(errors="replace")
