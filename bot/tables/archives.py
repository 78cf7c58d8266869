"""Opens gzip and zip files, and stops as soon as they unpack to too much."""

import errno
import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, cast

from isal import igzip, isal_zlib

from bot.tables.sheet import DAMAGED, MAX_TABLES, PROTECTED, Unreadable, check_unpacked

GZIP, ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "workbook.xml", "content.xml"}
_NOT_DATA = {".md", ".png", ".jpg", ".jpeg", ".html", ".xml", ".py", ".r", ".zip"}
_DOCUMENTS = {".pdf", ".docx"}
_PIECE = 2**20
_DAMAGE = zipfile.BadZipFile, zlib.error, cast(type[Exception], isal_zlib.error)


def gunzip(data: bytes) -> bytes:
    # Measured before it is kept, so that a bomb costs no memory.
    size = gunzipped_size(io.BytesIO(data))
    with gunzipping(io.BytesIO(data)) as stream:
        return stream.read(size)


def gunzipped_size(file: IO[bytes]) -> int:
    """The file's size once unpacked. The size that a gzip file states wraps round at 4 GB, so this unpacks it."""
    size, piece = 0, bytearray(_PIECE)
    with gunzipping(file) as stream:
        while read := stream.readinto(piece):  # type: ignore[attr-defined]
            check_unpacked(size := size + read)
    return size


@contextmanager
def gunzipping(file: IO[bytes]) -> Iterator[IO[bytes]]:
    file.seek(0)
    with _unpacking(), igzip.open(file) as stream:  # type: ignore[no-untyped-call]
        yield stream


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    with _unpacking():
        archive = zipfile.ZipFile(file)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise Unreadable(PROTECTED)
    # zipfile never yields more than a member's declared size.
    check_unpacked(sum(member.file_size for member in archive.infolist()))
    names = set(archive.namelist())
    if "Index/Document.iwa" in names:
        raise Unreadable("it is an Apple Numbers or Pages file. Export it as xlsx or CSV and upload that.")
    if "ppt/presentation.xml" in names:
        raise Unreadable("it is a slide deck. Save the table as xlsx or CSV and upload that.")
    return archive


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return any(name.lower().replace("\\", "/") in _WORKBOOK_PARTS for name in archive.namelist())


def members(archive: zipfile.ZipFile) -> tuple[list[str], list[str]]:
    """The paths of the files that may hold data, and those of the others. Hidden files are in neither."""
    paths = [name for name in archive.namelist() if not name.endswith("/") and not _is_hidden(PurePosixPath(name))]
    wanted = [name for name in paths if _may_be_data(PurePosixPath(name))]
    # Beside data files, a document is their manual.
    wanted = [name for name in wanted if PurePosixPath(name).suffix.lower() not in _DOCUMENTS] or wanted
    if len(wanted) > MAX_TABLES:
        raise Unreadable(f"it holds more than the limit of {MAX_TABLES} files. Upload a part of it.")
    return wanted, sorted({*paths} - {*wanted})


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    with _unpacking():
        return archive.read(name)


@contextmanager
def opening_member(archive: zipfile.ZipFile, name: str) -> Iterator[IO[bytes]]:
    with _unpacking(), archive.open(name) as stream:
        yield stream


def repacked(archive: zipfile.ZipFile, changed: Mapping[str, bytes] | None = None) -> bytes:
    """The members, some perhaps `changed`, in a well-formed zip, which not every exporter writes."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, (changed or {}).get(name) or read_member(archive, name))
    return packed.getvalue()


def _is_hidden(path: PurePosixPath) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)


def _may_be_data(path: PurePosixPath) -> bool:
    return path.suffix.lower() not in _NOT_DATA and path.stem.lower() not in ("readme", "license")


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError, EOFError, NotImplementedError, ValueError) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
            raise
        raise Unreadable(DAMAGED) from error
