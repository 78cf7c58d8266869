"""Which columns a channel has hidden."""

import secrets
from collections.abc import Iterable

from pydantic import Field

from bot.record import Record
from bot.tables.personal.headers import words_of


class Mask(Record):
    """Hides the columns of one name, in every table that the channel has or gets."""

    id: str
    column: str
    author: str


class Masks(Record):
    key: str = Field("", repr=False)
    """The secret from which the channel's tokens are made. It never leaves the bot's process and its store."""
    hidden: tuple[Mask, ...] = ()
    unhidden: tuple[str, ...] = ()
    """The columns that someone has asked to see, which are not hidden again unasked."""

    def covering(self, column: str) -> Mask | None:
        wanted = column_key(column) if self.hidden else None
        return next((mask for mask in self.hidden if column_key(mask.column) == wanted), None)

    def hiding(self, columns: Iterable[str], author: str) -> "Masks":
        new = {column_key(column): column for column in columns if not self.covering(column)}
        masks = [Mask(id=secrets.token_hex(8), column=column, author=author) for column in new.values()]
        unhidden = tuple(key for key in self.unhidden if key not in new)
        return Masks(key=self.key or secrets.token_hex(32), hidden=(*self.hidden, *masks), unhidden=unhidden)

    def showing(self, columns: Iterable[str]) -> "Masks":
        keys = list(map(column_key, columns))
        hidden = tuple(mask for mask in self.hidden if column_key(mask.column) not in keys)
        return Masks(key=self.key, hidden=hidden, unhidden=tuple(dict.fromkeys([*self.unhidden, *keys])))


def column_key(name: str) -> str:
    """The same for `E-mail`, `email` and `EMail`."""
    return words_of(name).replace(" ", "") or name.strip()
