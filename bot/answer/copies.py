"""Gives a table that was got out of a document or a picture back as CSV, so that people can check it."""

import csv
import io
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from bot.channel.channel import Channel
from bot.messages import File
from bot.tables.table import Table
from bot.tables.values import plain

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_COPIES = 3


async def csv_copies(uploads: Sequence[Table], channel: Channel) -> list[File]:
    """CSV copies of the tables read from documents. Only the first few, to leave room for the answer's own files."""
    return [
        File(
            name=f"{table.name}_as_read.csv",
            digest=await channel.files.put(await channel.tables.read(table, partial(_as_csv, _shown(table)))),
        )
        for table in [table for table in uploads if table.document and _shown(table)][:_MOST_COPIES]
    ]


def _shown(table: Table) -> list[str]:
    """The columns of the copy. Nobody asked for it, so it leaves out what looks personal, as the card does."""
    return [column.name for column in table.columns if not column.personal]


def _as_csv(columns: Sequence[str], table: "pa.Table") -> bytes:
    table = table.select(columns)
    writer = csv.writer(written := io.StringIO())
    writer.writerow(table.column_names)
    writer.writerows(zip(*(map(plain, column.to_pylist()) for column in table.columns), strict=True))
    # Without the byte-order mark, Excel would misread accents.
    return written.getvalue().encode("utf-8-sig")
