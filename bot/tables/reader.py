"""Turns a file's bytes into Arrow tables. It runs inside a jail, since the bytes may be hostile."""

import io
from collections.abc import Mapping
from dataclasses import replace

from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.formats.delimited import read_delimited
from bot.tables.formats.encodings import to_utf8
from bot.tables.formats.workbooks import read_workbook
from bot.tables.sheet import Sheet, Unreadable
from bot.tables.tabulate import tabulate


def read_file(data: bytes, choices: Choices = NO_CHOICES, remembered: Mapping[str, Choices] = {}) -> list[Sheet]:
    if not data.strip():
        raise Unreadable("it is empty.")
    if data.lstrip()[:15].lower().startswith((b"<!doctype html", b"<html")):
        raise Unreadable("it is a web page, perhaps a sign-in page. Upload the data file itself.")
    if data.startswith(b"PAR1"):
        import pyarrow.parquet as pq

        return [Sheet(pq.read_table(io.BytesIO(data)))]
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        grids = read_workbook(data, hidden_sheets=False)
    else:
        text, notices = to_utf8(data)
        grid = read_delimited(text)
        grids = [replace(grid, notices=(*notices, *grid.notices))]
    sheets = [sheet for grid in grids for sheet in tabulate(grid, choices, remembered)]
    if not sheets:
        raise Unreadable("it holds no table.")
    return sheets
