"""Finds the Google Sheets in a text. Of an address, only the sheet's id, its tab and its resource key are kept."""

import re
from dataclasses import dataclass, replace

_SHEET = re.compile(
    r"[*`~]*<?(?:(?<![\w./=@-])|(?<=_)(?=http))"
    r"(?:https?://)?docs\.google\.com/(?:a/[\w.-]+/)?spreadsheets/(?:u/\d+/)?d/((?:e/)?[\w-]+)"
    r"(?:[^\s<>]*[^\s<>.,;:!?)])?>?[*`~]*",
    re.IGNORECASE | re.ASCII,
)
SEVERAL_TABS = "several"
_LOGIN = re.compile(r"(?<=://)[^\s/]*@")
_PREPOSITION = re.compile(r"\b(in|from|of|on|at|for|with|about|using) $", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    id: str
    """One that starts with `e/` is that of a sheet which is published to the web."""
    gid: str = ""
    """The number of the tab that was open."""
    resource_key: str = ""
    """Some sheets that were shared by link before 2021 do not open without it."""

    @property
    def address(self) -> str:
        return f"https://docs.google.com/spreadsheets/d/{self.id}"

    @property
    def whole_address(self) -> str:
        key, tab = f"?resourcekey={self.resource_key}", f"#gid={self.gid}"
        return self.address + (key if self.resource_key else "") + (tab if self.gid else "")


def sheet_at(address: str) -> Sheet | None:
    if not (found := _SHEET.match(address)):
        return None
    # The last is the fragment's, which follows the open tab.
    gid, key = (["", *re.findall(rf"[?&#]{name}=([\w-]+)", found[0], re.ASCII)][-1] for name in ("gid", "resourcekey"))
    # Italics leave an underscore after the address.
    return Sheet(found[1], gid.rstrip("_"), key)


def split_sheets(text: str) -> tuple[str, list[str]]:
    """The text with words in place of its sheets, and their addresses. Of several, each is called by its number."""
    ids = list(dict.fromkeys(_SHEET.findall(text)))
    if not ids:
        return text, []

    def in_words(found: re.Match[str]) -> str:
        if len(ids) > 1:
            return f"link {ids.index(found[1]) + 1}"
        return "the table" if _PREPOSITION.search(text[: found.start()][-10:]) else ""

    sheets: dict[str, Sheet] = {}
    for sheet in filter(None, (sheet_at(found[0]) for found in _SHEET.finditer(text))):
        first = sheets.setdefault(sheet.id, sheet)
        gid = first.gid if first.gid == sheet.gid else SEVERAL_TABS
        sheets[sheet.id] = replace(first, gid=gid, resource_key=first.resource_key or sheet.resource_key)
    has_words = re.search(r"\w", _SHEET.sub("", text))
    return _SHEET.sub(in_words, text).strip().strip(":,").strip() if has_words else "", [
        one.whole_address for one in sheets.values()
    ]


def without_logins(text: str) -> str:
    """The text without the logins in its addresses. Those are refused, and must not be stored either."""
    return _LOGIN.sub("secret@", text)
