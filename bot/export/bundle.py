"""A thread's notebook and its tables, as the files of one answer. Everything here blocks."""

import hashlib
import io
import re
import unicodedata
import zipfile
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from bot.blob import Blob
from bot.channel.thread import PastTurn
from bot.export.notebook import upload_key, write_notebook
from bot.messages import MAX_ATTACHED
from bot.tables.stored import footer_with
from bot.tables.table import Table


def bundle(
    turns: Sequence[PastTurn],
    tables: Sequence[tuple[Table, bytes | None]],
    uploads: Mapping[str, Blob],
    charts: Mapping[str, bytes],
    zone: str,
) -> dict[str, bytes]:
    """The files by name, the notebook first. Tables that are too many to send go into one archive.

    So do the `uploads` that cells open, by table id: sent on their own, they would lose their formulas. A large
    table comes with no data, and the notebook reads the file that was uploaded.
    """
    files: dict[str, bytes] = {}
    paths: dict[str, str] = {}
    for table, data in tables:
        if data is not None:
            paths[table.id] = _file_name(table.name, data, "parquet")
            files[paths[table.id]] = data
    if len(files) + bool(uploads) >= MAX_ATTACHED:
        archive = _zipped(files)
        name = _file_name("tables", archive, "zip")
        files, paths = {name: archive}, {table_id: f"{name}/{path}" for table_id, path in paths.items()}
    if uploads:
        name = _file_name("uploads", archive := _zipped({key: bytes(data) for key, data in uploads.items()}), "zip")
        files[name] = archive
        paths |= {upload_key(table_id): f"{name}/{table_id}" for table_id in uploads}
    paths |= {table.id: table.origin.file_name for table, data in tables if data is None}
    return {"thread.ipynb": write_notebook(turns, [table for table, _ in tables], paths, charts, zone), **files}


def as_parquet(table: pa.Table, set_aside: pa.Table | None = None) -> bytes:
    types = {"types": table.schema.serialize().to_pybytes().hex()} | (footer_with(set_aside) or {})
    written = io.BytesIO()
    pq.write_table(table.replace_schema_metadata(types), written, compression="zstd")
    return written.getvalue()


def _zipped(files: Mapping[str, bytes]) -> bytes:
    written = io.BytesIO()
    with zipfile.ZipFile(written, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return written.getvalue()


def _file_name(stem: str, data: bytes, ending: str) -> str:
    """A name that survives posting and saving: plain letters, and a digest so that it is never taken."""
    plain = re.sub(r"[^a-z0-9_]", "", unicodedata.normalize("NFKD", stem))[:40].strip("_")
    return f"{plain or 'table'}-{hashlib.sha256(data).hexdigest()[:8]}.{ending}"
