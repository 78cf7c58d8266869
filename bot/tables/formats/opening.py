"""Decides from a file's bytes what it is, and opens it as that."""

import io
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from zipfile import ZipFile

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables import archives
from bot.tables.choices import Choices
from bot.tables.documents.markdown import read_prose, read_transcript
from bot.tables.documents.pictures import is_picture, picture_pages
from bot.tables.formats.delimited import read_delimited
from bot.tables.formats.encodings import to_utf8
from bot.tables.formats.json_text import is_json, read_json
from bot.tables.formats.parquet import read_parquet
from bot.tables.formats.web_pages import is_markup, read_markup
from bot.tables.formats.workbooks import OLD_OFFICE, read_workbook
from bot.tables.grid import Grid
from bot.tables.sheet import Pictures, Sheet, Unreadable
from bot.tables.stored import PARQUET
from bot.tables.transcripts import TRANSCRIPT

_UNSUPPORTED = {
    (b"SQLite format 3",): "a SQLite database",
    (b"{\\rtf",): "a text document",
    (b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ", b"BZh91AY", b"\x28\xb5\x2f\xfd"): "an archive other than zip or gzip",
}
_DEEPEST, _EXPLAINED = 2, 5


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
        return [read_parquet(data, choices)]
    if is_picture(data):
        raise Pictures(1, partial(picture_pages, data))
    if data.startswith(TRANSCRIPT):
        return [*read_transcript(data)]
    # The libraries for documents are slow to import.
    if data[:1000].lstrip().startswith(b"%PDF"):
        from bot.tables.documents.pdf import read_pdf

        return [*read_pdf(data, is_table=bool(choices.header_rows))]
    archive = archives.open_zip(io.BytesIO(data)) if data.startswith(archives.ZIP) else None
    if archive and "word/document.xml" in archive.namelist():
        from bot.tables.documents.word import read_word

        return [*read_word(data, is_table=bool(choices.header_rows))]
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
        # Whoever says how a file is laid out has said that it is a table.
        marked = None if choices.separator or choices.header_rows else read_prose(text)
        grids = marked or [read_delimited(text, choices.separator)]
    return [replace(grid, notices=(*notices, *grid.notices)) for grid in grids]


def _open_members(archive: ZipFile, choices: Choices, depth: int) -> list[Grid | Sheet]:
    opened: list[Grid | Sheet] = []
    paths, others = archives.members(archive)
    stems, skipped = Counter(map(_stem, paths)), []
    for path in paths:
        data = archives.read_member(archive, path)
        try:
            parts = open_file(data, choices, depth)
        except Unreadable as refusal:
            skipped.append((path, str(refusal)))
            continue
        # Folders often tell apart files of one name, as in 2023/sales.csv and 2024/sales.csv.
        stem = _stem(path) if stems[_stem(path)] == 1 else str(PurePosixPath(path).with_suffix(""))
        if len(parts) == 1:
            opened.append(replace(parts[0], name=stem, is_file=True))
        else:
            opened += [replace(part, name=f"{stem} {part.name}") for part in parts]
    if not opened:
        raise Unreadable(f"inside it is {': '.join(skipped[0])}" if skipped else "it holds no CSV file or workbook.")
    notices = [Notice(NoticeKind.MEMBER_SKIPPED, why) for why in skipped[:_EXPLAINED]]
    if others := [*(path for path, _ in skipped[_EXPLAINED:]), *others]:
        notices.append(Notice(NoticeKind.MEMBERS_UNREAD, others))
    opened[0] = replace(opened[0], notices=(*opened[0].notices, *notices))
    return opened


def _stem(path: str) -> str:
    return PurePosixPath(path).name.partition(".")[0]
