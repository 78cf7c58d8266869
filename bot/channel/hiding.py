"""Which columns a channel has hidden."""

import secrets
from collections.abc import Iterable, Mapping

from pydantic import Field

from bot.channel.headers import Headers, column_key, mark_of
from bot.record import Record
from bot.tables.issues import names_of
from bot.tables.table import Saved, Table


class HiddenColumn(Record):
    """Hides the columns of one name, in every table that the channel has or gets."""

    id: str
    column: str
    author: str
    export: str = ""
    """If set, it holds only for this export, where it may be a hidden column under another name."""
    behind: tuple[tuple[str, str], ...] = ()
    """Each database, with its column that a query gave this name. They stay hidden when the query's table has gone."""


class Hiding(Record):
    key: str = Field("", repr=False)
    """The secret from which the channel's tokens are made. It never leaves the bot's process and its store."""
    hidden: tuple[HiddenColumn, ...] = ()
    unhidden: tuple[str, ...] = ()
    """The columns that someone has asked to see, which are not hidden again unasked."""
    headers: dict[str, Headers] = {}
    """For each export that has had a hidden column. This outlasts their issues."""

    @property
    def marks(self) -> set[str]:
        """Those of the names that are hidden in all of the channel."""
        return {mark_of(one.column) for one in self.hidden if not one.export}

    def covering(self, column: str, table: Table | None = None) -> HiddenColumn | None:
        """What hides the column in all of the channel, or else in the table's export or those that it is made from."""
        wanted = column_key(column) if self.hidden else None
        found = sorted((one for one in self.hidden if column_key(one.column) == wanted), key=lambda one: one.export)
        return next((one for one in found if not one.export or (table and one.export in exports_in(table))), None)

    def with_hidden(
        self, columns: Iterable[str], author: str, behind: Mapping[str, Iterable[tuple[str, str]]] = {}
    ) -> "Hiding":
        """The hiding with these columns added. `behind` goes by the columns' keys."""
        new = {column_key(column): column for column in columns if not self.covering(column)}
        added = [
            HiddenColumn(id=secrets.token_hex(8), column=column, author=author, behind=tuple(behind.get(key, ())))
            for key, column in new.items()
        ]
        unhidden = tuple(key for key in self.unhidden if key not in new)
        key = self.key or secrets.token_hex(32)
        return Hiding(key=key, hidden=(*self.hidden, *added), unhidden=unhidden, headers=self.headers)

    def showing(self, columns: Iterable[str]) -> "Hiding":
        keys, hidden = list(map(column_key, columns)), self.marks
        marks = {mark_of(one.column) for one in self.hidden if column_key(one.column) in keys}
        headers = {
            export: own.model_copy(update={"shown": own.shown | (marks & own.other_names(hidden - marks))})
            for export, own in self.headers.items()
        }
        left = tuple(one for one in self.hidden if column_key(one.column) not in keys)
        unhidden = tuple(dict.fromkeys([*self.unhidden, *keys]))
        return Hiding(key=self.key, hidden=left, unhidden=unhidden, headers=headers)

    def knowing(self, tables: Iterable[Table]) -> "Hiding":
        """With the headers of all the channel's tables, oldest first, and with only the other names that still hold."""
        marks, headers, names = self.marks, dict(self.headers), dict[str, set[str]]()
        for table in tables if marks else ():
            if table.issue and not (table.is_grid or table.is_saved):
                own = headers.get(table.export, Headers()).after(table, marks)
                headers[table.export] = own.named(table.feed or table.issue.family)
                names.setdefault(table.export, set()).update(names_of(table))
        headers = {export: own for export, own in headers.items() if own.has_any(marks)}

        def holds(one: HiddenColumn) -> bool:
            own = headers.get(one.export)
            return not one.export or (own is not None and mark_of(one.column) in own.other_names(marks))

        hiding = self.model_copy(update={"hidden": tuple(filter(holds, self.hidden)), "headers": headers})
        return hiding._with_other_names(names)

    def with_issue(self, export: str, headers: Headers, names: Iterable[str]) -> "Hiding":
        """With what a new issue of these names has added to its export's headers."""
        if not headers.has_any(self.marks):
            return self
        return self.model_copy(update={"headers": self.headers | {export: headers}})._with_other_names({export: names})

    def _with_other_names(self, names: Mapping[str, Iterable[str]]) -> "Hiding":
        """Hides those of each export's names that may stand for a hidden column there."""
        marks, added = self.marks, []
        for export, own in names.items():
            if others := self.headers.get(export, Headers()).other_names(marks) - marks:
                others -= {mark_of(one.column) for one in self.hidden if one.export == export}
                new = {mark: name for name in sorted(own) if (mark := mark_of(name)) in others}.values()
                added += [HiddenColumn(id=secrets.token_hex(8), column=one, author="", export=export) for one in new]
        return self.model_copy(update={"hidden": (*self.hidden, *added)})


def exports_in(table: Table) -> set[str]:
    parents = table.origin.parents if isinstance(table.origin, Saved) else ()
    return {table.export, *(parent.export for parent in parents)}
