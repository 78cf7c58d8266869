"""Finds what a saved table's code has lost of the new issues, where it lost nothing of the last ones."""

import asyncio
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.channel.channel import Channel
from bot.code.ageing import typed_rows
from bot.code.mentions import mentions_in
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.loading import load
from bot.sandbox.reading import Parsed
from bot.tables.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

_FILTERS = re.compile(r"(?i)drop_duplicates|duplicated|dropna|notn(?:a|ull)|isin|query|where|contains|[<>]|[=!]=")
_MAY_BLANK = re.compile(r"(?i)coerce|try_(?:cast|strptime)|\.map\(|extract\(")


async def losses(
    channel: Channel, last: Table, made: Parsed, sources: Sequence[tuple[Table, Table]], code: str
) -> list[Notice]:
    """Notices of new blanks and lost totals. `sources` are the tables behind `last`, each with its successor."""
    whole, named = {one.name for one in last.columns if not one.missing}, mentions_in(code).columns_of((), ())
    given = max((one.missing for _, new in sources for one in new.columns if one.name in named), default=0)
    blanked = [one.name for one in made.reading.columns if one.name in whole and one.missing > given]
    found = [Notice(NoticeKind.VALUES_BLANKED, columns=blanked)] if blanked and _MAY_BLANK.search(code) else []
    if made.reading.is_large or any(one.is_large for pair in sources for one in (*pair, last)):
        return found
    await load("bot.following.totals")
    from bot.following.totals import check_totals

    async def agreement(data: "pa.Table", tables: Sequence[Table]) -> dict[str, bool]:
        opened = {one.name: await channel.tables.read(one, lambda data: data) for one in tables}
        checks = await asyncio.to_thread(check_totals, data, opened)
        return {one.columns[0]: one.kind == NoticeKind.SAVED_TOTAL_AGREES for one in checks if one.columns}

    now = await agreement(await made.opened(), [new for _, new in sources])
    if differing := [name for name in now if not now[name]]:
        then = await agreement(await channel.tables.read(last, lambda data: data), [old for old, _ in sources])
        differing = [name for name in differing if then.get(name)]
    # Code that filters may be meant to leave rows out, although it found none to leave out before.
    kind = NoticeKind.TOTAL_FILTERED if _FILTERS.search(code) and not typed_rows(code) else NoticeKind.TOTAL_LOST
    return [*found, Notice(kind, columns=differing)] if differing else found
