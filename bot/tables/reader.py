"""Turns a file's bytes into Arrow tables. It runs inside a jail, since the bytes may be hostile."""

import io
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
from pyarrow import csv

MAX_COLUMNS = 5000


class Unreadable(Exception):
    """Its text completes "I couldn't read this file: …"."""


@dataclass(frozen=True)
class Sheet:
    data: pa.Table
    name: str | None = None
    notices: tuple[str, ...] = ()


def read_file(data: bytes) -> list[Sheet]:
    if not data.strip():
        raise Unreadable("it is empty.")
    if data.lstrip()[:15].lower().startswith((b"<!doctype html", b"<html")):
        raise Unreadable("it is a web page, perhaps a sign-in page. Upload the data file itself.")
    try:
        sheets = _read_workbook(data) if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) else [_read_text(data)]
    except (pa.ArrowInvalid, ValueError) as error:
        raise Unreadable("it is not a CSV file or a workbook that I can open.") from error
    if any(sheet.data.num_columns > MAX_COLUMNS for sheet in sheets):
        raise Unreadable(f"it has more than {MAX_COLUMNS:,} columns.")
    if not sheets:
        raise Unreadable("it holds no table.")
    return sheets


def _read_text(data: bytes) -> Sheet:
    first_line = data[: data.find(b"\n")]
    separator = max(",;\t|", key=lambda candidate: first_line.count(candidate.encode()))
    table = csv.read_csv(
        pa.BufferReader(data),
        parse_options=csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        convert_options=csv.ConvertOptions(strings_can_be_null=True, null_values=[""]),
    )
    return Sheet(table)


def _read_workbook(data: bytes) -> list[Sheet]:
    frames = pd.read_excel(io.BytesIO(data), sheet_name=None, engine="calamine")
    return [
        Sheet(pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False), name)
        for name, frame in frames.items()
        if not frame.empty
    ]
