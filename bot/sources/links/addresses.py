"""Finds the Google Sheets in a text. Only a sheet's id is ever taken from its address."""

import re

_SHEET = re.compile(
    r"<?(?<![\w./=@-])(?:https?://)?docs\.google\.com/(?:a/[\w.-]+/)?spreadsheets/(?:u/\d+/)?d/((?:e/)?[\w-]+)"
    r"(?:[^\s<>]*[^\s<>.,;:!?)])?>?",
    re.IGNORECASE | re.ASCII,
)
_LOGIN = re.compile(r"(?<=://)[^\s/]*@")
_PREPOSITION = re.compile(r"\b(in|from|of|on|at|for|with|about|using) $", re.IGNORECASE)


def sheet_id(address: str) -> str | None:
    """One that starts with `e/` is that of a sheet which is published to the web."""
    found = _SHEET.match(address)
    return found[1] if found else None


def sheet_address(sheet: str) -> str:
    return f"https://docs.google.com/spreadsheets/d/{sheet}"


def split_sheets(text: str) -> tuple[str, list[str]]:
    """The text with words in place of its sheets, and their addresses. Of several, each is called by its number."""
    ids = list(dict.fromkeys(_SHEET.findall(text)))
    if not ids:
        return text, []

    def in_words(found: re.Match[str]) -> str:
        if len(ids) > 1:
            return f"link {ids.index(found[1]) + 1}"
        return "the table" if _PREPOSITION.search(text[: found.start()][-10:]) else ""

    has_words = re.search(r"\w", _SHEET.sub("", text))
    return _SHEET.sub(in_words, text).strip().strip(":,").strip() if has_words else "", list(map(sheet_address, ids))


def without_logins(text: str) -> str:
    """A password in an address is refused, and must not be stored with the message either."""
    return _LOGIN.sub("secret@", text)
