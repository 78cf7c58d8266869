import asyncio
import io

import pandas as pd

from bot.sandbox import reading
from bot.sandbox.processes import Process


async def test_a_small_parquet_file_whose_jail_goes_silent_is_read_in_another(planner, monkeypatch):
    await planner.services.sandboxes.server.is_jailed()
    usual = Process.call

    async def silent_once(*_):
        monkeypatch.setattr(Process, "call", usual)
        await asyncio.Event().wait()

    monkeypatch.setattr(Process, "call", silent_once)
    monkeypatch.setattr(reading, "_STALLED_SECONDS", 0.5)
    pd.DataFrame({"region": ["North", "South"], "revenue": [40, 25]}).to_parquet(file := io.BytesIO())
    assert (await planner.ask("total revenue", {"sales.parquet": file.getvalue()})).value == 65
