"""Seeded tables of orders, of any length."""

import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from isal import igzip
from pyarrow import csv

_PIECE = 1_000_000
_REGIONS, _PRODUCTS = ["Central", "East", "North", "South", "West"], [f"product-{number}" for number in range(200)]
_UNQUOTED = {"quoting_style": "none", "quoting_header": "none"}


def write_orders(folder: Path, rows: int) -> Path:
    path = folder / f"orders_{rows}.csv"
    csv.write_csv(_orders(rows), path, csv.WriteOptions(**_UNQUOTED))
    return path


def write_gzipped_orders(folder: Path, rows: int) -> Path:
    with igzip.open(path := folder / f"orders_{rows}.csv.gz", "wb") as file:
        for start in range(0, rows, _PIECE):
            options = csv.WriteOptions(include_header=not start, **_UNQUOTED)
            csv.write_csv(_orders(min(_PIECE, rows - start), start), file, options)
    return path


def write_workbook(folder: Path, rows: int) -> Path:
    """Twenty columns, in Excel's own XML: a date, four of shared texts, and numbers.

    XlsxWriter makes all but the rows, which would take it minutes.
    """
    more = [f"{kind}_{number}" for kind, count in (("part", 2), ("count", 5), ("cost", 7)) for number in range(count)]
    names, texts = [*_orders(1).column_names, *more], [*_REGIONS, *_PRODUCTS]
    with xlsxwriter.Workbook(frame := folder / "frame.xlsx") as book:
        sheet = book.add_worksheet("Orders")
        sheet.write_column(1, 0, texts)
        sheet.write_row(0, 0, names)
        sheet.write(1, 1, 0, book.add_format({"num_format": "yyyy-mm-dd"}))
    path, part = folder / f"orders_{rows}.xlsx", "xl/worksheets/sheet1.xml"
    with zipfile.ZipFile(frame) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name in set(source.namelist()) - {part}:
            target.writestr(name, source.read(name))
        xml = source.read(part).replace(b'ref="A1:T%d"' % (len(texts) + 1), b'ref="A1:T%d"' % (rows + 1))
        with target.open(part, "w") as file:
            file.write(xml[: xml.index(b'<row r="2"')])
            for start in range(0, rows, 50_000):
                file.write(_sheet_rows(min(50_000, rows - start), start, pa.array(texts)))
            file.write(xml[xml.index(b"</sheetData>") :])
    return path


def _sheet_rows(rows: int, start: int, texts: pa.Array) -> bytes:
    chance, numbers = np.random.default_rng(start), pa.array(np.arange(rows) + start + 2).cast(pa.string())
    columns = [
        *(column.combine_chunks() for column in _orders(rows, start).columns),
        *(texts.take(chance.integers(5, len(texts), size=rows)) for _ in range(2)),
        *(pa.array(chance.integers(1000, size=rows)) for _ in range(5)),
        *(pa.array(chance.gamma(2, 50, size=rows).round(2)) for _ in range(7)),
    ]
    parts = ['<row r="', numbers, '" spans="1:20">']
    for letter, values in zip("ABCDEFGHIJKLMNOPQRST", columns, strict=True):
        kind = {pa.string(): ' t="s"', pa.date32(): ' s="1"'}.get(values.type, "")
        if values.type == pa.string():
            values = pc.index_in(values, texts)
        elif values.type == pa.date32():
            values = pc.add(values.cast(pa.int32()), 25569)
        parts += [f'<c r="{letter}', numbers, f'"{kind}><v>', values.cast(pa.string()), "</v></c>"]
    return "".join(pc.binary_join_element_wise(*parts, "</row>", "").to_pylist()).encode()


def _orders(rows: int, start: int = 0) -> pa.Table:
    chance = np.random.default_rng(rows + start)

    def one_of(names: list[str]) -> pa.Array:
        return pa.array(names).take(chance.integers(len(names), size=rows))

    return pa.table(
        {
            "order_id": np.arange(rows) + start,
            "date": np.datetime64("2024-01-01") + chance.integers(730, size=rows),
            "region": one_of(_REGIONS),
            "product": one_of(_PRODUCTS),
            "units": chance.integers(1, 20, size=rows),
            "revenue": chance.gamma(2, 50, size=rows).round(2),
        }
    )
