"""Keeps what follows an export right when retention takes the export's old issues."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from bot.channel.channel import Channel
from bot.channel.collections import note_expiry
from bot.channel.dormant import keep_code
from bot.channel.scope import Versions
from bot.runtime.forgetting import with_descendants
from bot.tables.table import Issue, Table


async def prepare_for_expiry(channel: Channel, old: Sequence[Table]) -> None:
    """Notes what the tables that stay must know once these have gone."""
    await note_expiry(channel, old)
    stored = await channel.tables.all()
    going = {table.id for table in with_descendants(old, stored)}
    for table in {one.name: one for one in stored if not one.origin.visitor}.values():
        if table.id in going:
            await keep_code(channel, table, stored)
    if outliving := _outliving(stored, going):
        await channel.tables.move(outliving)


def _outliving(stored: Versions, going: set[str]) -> dict[str, Issue]:
    """By id, the new place of each back-filled table that stays while the issue after it goes."""
    periods = {}
    for export, issues in stored.by_export.items():
        for one, after in pairwise(issues):
            if one.id not in going and after.id in going and one.order[0] < after.order[0]:
                later = (own.issue for own in takewhile(lambda own: own.id in going, issues[issues.index(after) :]))
                periods[export, one.origin.id] = max(max(own.period, own.outlived) for own in later if own)
    return {
        one.id: one.issue.model_copy(update={"outlived": periods[one.export, one.origin.id]})
        for one in stored
        if one.issue and (one.export, one.origin.id) in periods
    }
