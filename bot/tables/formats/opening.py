"""Decides from a file's bytes what it is, and opens it as that."""

from dataclasses import replace
from pathlib import PurePosixPath
from zipfile import ZipFile

from bot.tables.choices import Choices
from bot.tables.formats import archives
from bot.tables.formats.delimited import read_delimited
from bot.tables.formats.encodings import to_utf8
from bot.tables.formats.json_text import is_json, read_json
from bot.tables.formats.parquet import PARQUET, read_parquet
from bot.tables.formats.web_pages import is_markup, read_markup
from bot.tables.formats.workbooks import OLD_OFFICE, read_workbook
from bot.tables.grid import Grid
from bot.tables.sheet import Sheet, Unreadable

_UNSUPPORTED = {
    (b"%PDF",): "a PDF",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"): "a picture",
    (b"SQLite format 3",): "a SQLite database",
    (b"{\\rtf",): "a text document",
    (b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ", b"BZh91AY", b"\x28\xb5\x2f\xfd"): "an archive other than zip or gzip",
}
_DEEPEST = 2


def open_file(data: bytes, choices: Choices, depth: int = 0) -> list[Grid | Sheet]:
    """A grid for each sheet whose layout and types are still to be found, or else the finished table."""
    for starts, kind in _UNSUPPORTED.items():
        if data.startswith(starts):
            raise Unreadable(f"it is {kind}, which I cannot read. Save the table as CSV or xlsx and upload that.")
    if depth > _DEEPEST:
        raise Unreadable("it is an archive inside other archives. Unpack it and upload what is inside.")
    if data.startswith(archives.GZIP):
        return open_file(archives.gunzip(data), choices, depth + 1)
    if data.startswith(PARQUET) and b"\0" in data[:1000]:
        return [read_parquet(data)]
    archive = archives.open_zip(data) if data.startswith(archives.ZIP) else None
    if archive and not archives.is_workbook(archive):
        return _open_members(archive, choices, depth + 1)
    if archive or data.startswith(OLD_OFFICE):
        return [*read_workbook(data, archive, hidden_sheets=bool(choices.hidden_sheets))]
    return [*_open_text(data, choices)]


def _open_text(data: bytes, choices: Choices) -> list[Grid]:
    text, notices = to_utf8(data, choices.encoding)
    if not text or text.isspace():
        raise Unreadable("it is empty. Check the file and upload it again.")
    if is_markup(text):
        grids = read_markup(text)
    elif is_json(text):
        grids = read_json(text)
    else:
        grids = [read_delimited(text, choices.separator)]
    return [replace(grid, notices=(*notices, *grid.notices)) for grid in grids]


def _open_members(archive: ZipFile, choices: Choices, depth: int) -> list[Grid | Sheet]:
    opened: list[Grid | Sheet] = []
    skipped = []
    for path, data in archives.members(archive):
        try:
            parts = open_file(data, choices, depth)
        except Unreadable as refusal:
            skipped.append(f"{path}: {refusal}")
            continue
        stem = PurePosixPath(path).name.partition(".")[0]
        opened += [replace(part, name=f"{stem} {part.name}" if len(parts) > 1 else stem) for part in parts]
    if not opened:
        raise Unreadable(f"inside it is {skipped[0]}" if skipped else "it holds no CSV file or workbook.")
    opened[0] = replace(opened[0], notices=(*opened[0].notices, *(f"I skipped {why}" for why in skipped[:5])))
    return opened
