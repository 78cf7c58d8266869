"""Goes once through what every child does, so that none pays again for lazy imports and compiled patterns."""

import pandas as pd
import pyarrow as pa

from bot.tables.profile import profile
from bot.tables.reader import read_file

_TABLE = b"id,day,name,amount\n1,2024-01-31,Some text,1.5\n2,2024-02-01,More text,2\n3,2024-02-02,More text,\n"


def warm_up() -> None:
    # Arrow would open a pipe to hear of signals. In a child, its number is the link's, which Arrow would then read.
    pa.enable_signal_handlers(False)
    [sheet] = read_file(_TABLE)
    profile(sheet.data, 1)
    frame: pd.DataFrame = sheet.data.to_pandas(split_blocks=True, date_as_object=False)
    str(frame.groupby("name")["amount"].mean().nlargest(1).reset_index())
