"""Opens a stored table in the bot's own process."""

from pathlib import Path

import pyarrow as pa


def open_table(path: Path) -> pa.Table:
    table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
    # The file was written inside a jail, so its offsets are checked before anything follows them.
    table.validate(full=True)
    return table
