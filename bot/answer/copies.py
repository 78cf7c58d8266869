"""Gives a table that was got out of a document or a picture back as CSV, so that people can check it."""

import csv
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.channel.channel import Channel
from bot.messages import File
from bot.tables.table import Table
from bot.tables.values import plain

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_COPIES = 3


async def csv_copies(uploads: Sequence[Table], channel: Channel) -> list[File]:
    """Only the first few, which leaves room for an answer's own charts and files."""
    return [
        File(
            name=f"{table.name}_as_read.csv", digest=await channel.files.put(await channel.tables.read(table, _as_csv))
        )
        for table in [table for table in uploads if table.document][:_MOST_COPIES]
    ]


def _as_csv(table: "pa.Table") -> bytes:
    writer = csv.writer(written := io.StringIO())
    writer.writerow(table.column_names)
    writer.writerows(zip(*(map(plain, column.to_pylist()) for column in table.columns), strict=True))
    # Without the byte-order mark, Excel would misread accents.
    return written.getvalue().encode("utf-8-sig")
