"""The code of saved tables that have lost their rows, which waits for their sources' next issues."""

from bot.channel.channel import Channel
from bot.channel.scope import Versions
from bot.record import Derived
from bot.store.records import Records
from bot.tables.hiding.records import without_any_value
from bot.tables.table import Saved, Table


class Dormant(Derived):
    """A saved table whose rows have gone with its source's. Its code stays, as a pin's does, for the next issue."""

    table: Table
    parents: tuple[Table, ...]
    """These records have no value, and no data behind them."""
    tried: tuple[str, ...] = ()
    """The ids of the issues from which it could not be made, so that it is not tried again at each question."""


def dormant_records(channel: Channel) -> Records[Dormant]:
    """Keyed by name."""
    return channel.records("dormant-tables", Dormant)


async def keep_code(channel: Channel, table: Table, stored: Versions) -> None:
    """Stores a saved table's code, so that it can be made again. Does nothing for a table that stays as it is."""
    if isinstance(origin := table.origin, Saved) and origin.making and not origin.visitor:
        parents = (without_any_value(stored.by_id[one.id]) for one in origin.parents if one.id in stored.by_id)
        dormant = Dormant(table=without_any_value(table), parents=tuple(parents), draws_on=origin.draws_on)
        await dormant_records(channel).put(table.name, dormant)
