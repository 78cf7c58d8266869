"""Goes once through what every child does, so that none pays again for lazy imports and compiled patterns."""

import io
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from bot.sandbox.jailed.output import result_of
from bot.tables.merging import Merge, Source
from bot.tables.parts import PartWriter
from bot.tables.reader import read_file

_TABLE = b"id,day,name,amount\n" + b"".join(
    b"%d,2024-01-%d,Text %d,%d.5\n" % (n, n, n % 3, n**3) for n in range(11, 17)
)
_REUSED_BYTES = 30 * 2**20


def warm_up() -> None:
    # Arrow would open a pipe to hear of signals. In a child, its number is the link's, which Arrow would then read.
    pa.enable_signal_handlers(False)
    [sheet] = read_file(_TABLE)
    with pa.ipc.new_file(file := pa.BufferOutputStream(), sheet.data.schema) as writer:
        writer.write_table(sheet.data)
    merge = Merge([Source([pa.BufferReader(file.getvalue())], "file")] * 2, ["id"], "file", is_large=False)
    PartWriter(io.BytesIO(), merge.schema, False, merge.part_rows, 1, merge.note).write(merge.pieces())
    rehearse()
    # Once glibc has freed a block of this size it reuses smaller ones, instead of asking for fresh pages each time.
    np.empty(_REUSED_BYTES, np.uint8)


def rehearse() -> None:
    """Does what most cells do. A child copies each page that it first writes to, and a spare has time for that."""
    table = pa.table({"day": [date(2024, 1, 1)] * 2, "name": pa.array("ab", pa.large_string()), "amount": [0.5, 2]})
    frame: pd.DataFrame = table.to_pandas(split_blocks=True, date_as_object=False)
    str(top := frame.groupby("name")["amount"].mean().nlargest(2))
    result_of(top, 0)
    str(top.reset_index())
