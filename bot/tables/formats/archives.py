"""Opens gzip and zip files, and stops as soon as they unpack to too much."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from bot.tables.sheet import DAMAGED, MAX_TABLES, PROTECTED, Unreadable, check_unpacked

GZIP, ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "workbook.xml", "content.xml"}
_OTHER_DOCUMENTS = {"word/document.xml": "a Word document", "ppt/presentation.xml": "a slide deck"}
_NOT_DATA = {".md", ".pdf", ".png", ".jpg", ".jpeg", ".html", ".xml", ".docx", ".py", ".r", ".zip"}
_PIECE = 2**24


def gunzip(data: bytes) -> bytes:
    with _unpacking(), gzip.open(io.BytesIO(data)) as stream:
        # Measured before it is kept, so that a bomb costs no memory.
        while stream.read(_PIECE):
            check_unpacked(stream.tell())
        return gzip.decompress(data)


def open_zip(data: bytes) -> zipfile.ZipFile:
    with _unpacking():
        archive = zipfile.ZipFile(io.BytesIO(data))
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise Unreadable(PROTECTED)
    # zipfile never yields more than a member's declared size.
    check_unpacked(sum(member.file_size for member in archive.infolist()))
    names = set(archive.namelist())
    if "Index/Document.iwa" in names:
        raise Unreadable("it is an Apple Numbers or Pages file. Export it as xlsx or CSV and upload that.")
    for part in names & _OTHER_DOCUMENTS.keys():
        raise Unreadable(f"it is {_OTHER_DOCUMENTS[part]}. Save the table as xlsx or CSV and upload that.")
    return archive


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return any(name.lower().replace("\\", "/") in _WORKBOOK_PARTS for name in archive.namelist())


def members(archive: zipfile.ZipFile) -> Iterator[tuple[str, bytes]]:
    """The files that may hold data, each with its name."""
    wanted = [name for name in archive.namelist() if not name.endswith("/") and _may_be_data(PurePosixPath(name))]
    if len(wanted) > MAX_TABLES:
        raise Unreadable(f"it holds more than the limit of {MAX_TABLES} files. Upload a part of it.")
    for name in wanted:
        yield name, read_member(archive, name)


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    with _unpacking():
        return archive.read(name)


def repacked(archive: zipfile.ZipFile) -> bytes:
    """The same members in a well-formed zip. Some exporters write one that strict readers reject."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, read_member(archive, name))
    return packed.getvalue()


def _may_be_data(path: PurePosixPath) -> bool:
    is_hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)
    return not is_hidden and path.suffix.lower() not in _NOT_DATA and path.stem.lower() not in ("readme", "license")


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, NotImplementedError, ValueError) as error:
        raise Unreadable(DAMAGED) from error
