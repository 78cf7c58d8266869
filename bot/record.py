"""The base of everything that is stored or crosses a process boundary."""

from pydantic import BaseModel, ConfigDict

Value = bool | int | float | str | None
"""One cell of a table, as JSON holds it."""


class Record(BaseModel):
    """Immutable, and JSON both ways. A new field needs a default, so that stored records still open."""

    # Schemas are built on first use, which keeps start-up quick.
    model_config = ConfigDict(frozen=True, defer_build=True)


class Derived(Record):
    """A record that may be made from more than was posted in its channel. `bot.channel.standing` has the rule."""

    draws_on: tuple[str, ...] = ()
    """The names of the holdings behind it, such as a database's."""
    visitor: str = ""
    """The direct message or the agent for which it was made, and which alone may have it. Empty for the channel's."""
