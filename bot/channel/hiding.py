"""Which columns a channel has hidden."""

import secrets
from collections.abc import Iterable

from pydantic import Field

from bot.record import Record
from bot.tables.personal.headers import words_of


class HiddenColumn(Record):
    """Hides the columns of one name, in every table that the channel has or gets."""

    id: str
    column: str
    author: str


class Hiding(Record):
    key: str = Field("", repr=False)
    """The secret from which the channel's tokens are made. It never leaves the bot's process and its store."""
    hidden: tuple[HiddenColumn, ...] = ()
    unhidden: tuple[str, ...] = ()
    """The columns that someone has asked to see, which are not hidden again unasked."""

    def covering(self, column: str) -> HiddenColumn | None:
        wanted = column_key(column) if self.hidden else None
        return next((one for one in self.hidden if column_key(one.column) == wanted), None)

    def with_hidden(self, columns: Iterable[str], author: str) -> "Hiding":
        new = {column_key(column): column for column in columns if not self.covering(column)}
        added = [HiddenColumn(id=secrets.token_hex(8), column=column, author=author) for column in new.values()]
        unhidden = tuple(key for key in self.unhidden if key not in new)
        return Hiding(key=self.key or secrets.token_hex(32), hidden=(*self.hidden, *added), unhidden=unhidden)

    def showing(self, columns: Iterable[str]) -> "Hiding":
        keys = list(map(column_key, columns))
        hidden = tuple(one for one in self.hidden if column_key(one.column) not in keys)
        return Hiding(key=self.key, hidden=hidden, unhidden=tuple(dict.fromkeys([*self.unhidden, *keys])))


def column_key(name: str) -> str:
    """The same for `E-mail`, `email` and `EMail`."""
    return words_of(name).replace(" ", "") or name.strip()
