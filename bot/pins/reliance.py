"""What a pin relied on when it last ran well, and what has changed since in a way that could make its figure wrong."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

from bot.channel.channel import Channel
from bot.channel.scope import Versions
from bot.code.mentions import may_use_column, mentions_in, reads_values
from bot.following.fit import (
    FEW_VALUES,
    blank_shares,
    displaced_columns,
    displaced_rows,
    distinct_values,
    is_category,
    is_oddly_empty,
    last_issue,
    value_changes,
    variants_of,
)
from bot.following.lineage import followed_issues
from bot.following.lookups import Lookup, broken_among, lookups_in, unmapped
from bot.following.periods import in_step, lagging, shared_ends, skipped_issues
from bot.following.updating import stray_notices
from bot.notices.kinds import BY_ROW, Level, NoticeKind
from bot.notices.notice import Notice
from bot.pins.conversions import blanked_shares
from bot.pins.pin import Input, Pin, digest_of
from bot.record import Record
from bot.runtime.loading import load
from bot.sources.fetcher import Fetcher
from bot.store.records import Records
from bot.tables.issues import empty_columns, names_of
from bot.tables.settled import amounts_in, currency_columns, scales_of, units_of
from bot.tables.table import Queried, Table

_MORE_BLANKS = 0.2


class Reliance(Record):
    """Every key starts with an export's id. It holds digests in place of values, since it outlives the tables."""

    values: dict[str, frozenset[str]] = {}
    """For each column that a filter tests: all its values if it has few, and else those that are like the filter's."""
    categories: frozenset[str] = frozenset()
    """Those of these columns that had few values."""
    units: dict[str, str] = {}
    blanks: dict[str, float] = {}
    """For each column that it uses, the share of blanks when it last had a value, and the most that its code made."""
    accepted: frozenset[str] = frozenset()
    """The doubts and the empty columns that were there when it was pinned, or that someone has accepted."""
    taught: frozenset[str] = frozenset()
    """The notes and guides that there were when it was pinned or confirmed."""
    in_step: tuple[tuple[str, str], ...] | None = None
    """The pairs of exports whose issues were named for one period when it was pinned. None until that is looked at."""
    ends: dict[str, date] = {}
    """The last day in each upload whose days were also another's."""
    lookups: tuple[Lookup, ...] = ()
    """Those that held among its tables."""


def reliance_records(channel: Channel) -> Records[Reliance]:
    """Keyed like the pins."""
    return channel.records("reliance", Reliance)


@dataclass
class Findings:
    """What a run's tables hold, beside what the pin relied on."""

    before: Reliance
    changes: list[Notice] = field(default_factory=list)
    """Each keeps the run from giving a figure."""
    lookups: Sequence[Lookup] = ()
    _values: dict[str, frozenset[str]] = field(default_factory=dict)
    _categories: set[str] = field(default_factory=set)
    _units: dict[str, str] = field(default_factory=dict)
    _blanks: dict[str, float] = field(default_factory=dict)
    _accepted: set[str] = field(default_factory=set)
    _in_step: tuple[tuple[str, str], ...] | None = None
    _ends: dict[str, date] = field(default_factory=dict)

    @property
    def now(self) -> Reliance:
        """What the pin relies on from here on, if the changes are accepted."""
        lasting = {one for one in self.before.accepted if not one.startswith("doubt ")}
        return Reliance(
            values=self._values,
            categories=frozenset(self._categories),
            units=self.before.units | self._units,
            blanks=self.before.blanks | self._blanks,
            accepted=frozenset(self._accepted | lasting),
            taught=self.before.taught,
            in_step=self._in_step,
            ends=self._ends,
            lookups=tuple(self.lookups),
        )

    def see_table(self, wanted: Input, table: Table, code: str, variables: Collection[str]) -> None:
        """Looks at the table's record: its doubts, its empty columns and its units."""
        for notice in table.notices:
            if notice.kind.level == Level.DOUBT and bears_on(notice, wanted, code):
                self._require(_subjects(notice, wanted, table, code), notice, table)
        for notice in displaced_columns(list(wanted.columns), table, code):
            self._require([f"order {wanted.export} {digest_of(*names_of(table))}"], notice, table)
        for notice in displaced_rows(wanted.rows, table, code, variables):
            self._require([f"rows {wanted.export} {table.rows}"], notice, table)
        # A query or a saved table's code may well find nothing.
        if not table.rows and wanted.rows and not wanted.query and table.origin.kind != "saved":
            self._require([f"empty {wanted.export}"], Notice(NoticeKind.NO_ROWS), table)
        self._blanks |= {
            f"{wanted.export} {name}": one for name, one in blank_shares(table).items() if name in wanted.needs
        }
        # The one row of a sum has no value where nothing matched.
        for name in empty_columns(table) if table.rows > bool(wanted.query) else ():
            key = f"{wanted.export} {name}"
            if wanted.needs.get(name) and is_oddly_empty(self.before.blanks.get(key, 0), table.rows):
                self._require([f"empty {key}"], Notice(NoticeKind.CAME_EMPTY, columns=[name]), table)
        for notice in hidden_tests(wanted, table, code):
            self._require([f"hidden {wanted.export} {notice.columns[0]}"], notice, table)
        for name, codes in currency_columns(table).items():
            if len(codes) == 1 and name not in wanted.needs:
                self._units[key := f"currency {wanted.export} {name}"] = digest_of(*codes)
                if self.before.units.get(key, self._units[key]) != self._units[key] and amounts_in(table, wanted.needs):
                    self._found(Notice(NoticeKind.CURRENCY_CHANGED, columns=[name], values=codes), table)
        for what, units in ("", units_of(table)), ("scale ", scales_of(table)):
            for name, unit in (pair for pair in units.items() if pair[0] in wanted.needs):
                self._units[key := f"{what}{wanted.export} {name}"] = unit
                if (old := self.before.units.get(key, unit)) != unit:
                    self._found(Notice(NoticeKind.UNIT_CHANGED, [unit, old], columns=[name]), table)

    def see_values(
        self,
        table: Table,
        key: str,
        column: str,
        named: Collection[str],
        values: Collection[str],
        code: str,
        *,
        has_few: bool,
    ) -> None:
        """Looks at a column's values, beside those that the code names. `key` stands for the column."""
        kept = values if has_few else [*variants_of(named, values, code), *(one for one in values if one in named)]
        known, had_few = self.before.values.get(key, frozenset()), key in self.before.categories
        # A file with no values leaves what was known.
        self._values[key] = self._values.get(key, frozenset()) | (set(map(digest_of, kept)) if values else known)
        self._categories |= {key} if has_few else set()
        changes = value_changes(column, named, values, code, lambda one: digest_of(one) in known, was_category=had_few)
        for one in changes:
            # A collection and its last issue may show the same.
            if all((one.kind, one.values) != (told.kind, told.values) for told in self.changes):
                self._found(one, table)

    def see_periods(self, newest: Mapping[str, Table]) -> None:
        """Looks at the newest table of each export. To accept one that lags lasts until it has a next issue."""
        self._in_step = in_step(newest) if self.before.in_step is None else self.before.in_step
        self._ends = shared_ends(newest)
        for (behind, ahead), day in lagging(newest, self._in_step, self.before.ends).items():
            notice = Notice(NoticeKind.PERIODS_DIFFER, [newest[ahead].label])
            self._require([f"doubt {behind} {digest_of(ahead, day)}"], notice, newest[behind])

    def see_stacks(self, tables: Sequence[Table], stored: Versions, code: str) -> None:
        """Looks for issues that a history and the newest both lack. To accept that lasts."""
        for export, notice in skipped_issues(tables, stored, code):
            self._until_accepted([f"skips {export}"], notice)

    async def see_lookups(self, channel: Channel, wanted: Input, table: Table, code: str) -> None:
        """Looks for what a typed dictionary lacks, and for the first blanks in a list that the code joins to."""
        for column, notice, values in await unmapped(channel, table, code):
            self._require([f"unmapped {wanted.export} {column} {digest_of(one)}" for one in values], notice, table)
        if any(one.other_export == wanted.export for one in self.before.lookups):
            for name in (one.name for one in table.columns if one.missing and one.name in wanted.needs):
                if self.before.blanks.get(f"{wanted.export} {name}") == 0:
                    self._found(Notice(NoticeKind.LOOKUP_BLANK, columns=[name]), table)

    def see_conversions(self, shares: Mapping[str, float], wanted: Input, table: Table) -> None:
        """Looks for the first values that the code cannot read, or for far more than it had."""
        for name, share in (pair for pair in shares.items() if pair[0] in ("", *wanted.needs)):
            before = self.before.blanks.get(key := f"{wanted.export} converted {name}", share)
            self._blanks[key] = max(before, share)
            if share > before + _MORE_BLANKS * bool(before):
                self._found(Notice(NoticeKind.VALUES_BLANKED, columns=[name] if name else list(wanted.needs)), table)

    def see_strays(self, wanted: Input, strays: Mapping[str, Notice]) -> None:
        """Notes files of other exports that may belong here. To accept one accepts its export's later files too."""
        for export, notice in strays.items():
            self._until_accepted([f"stray {wanted.export} {export}"], notice)

    def _require(self, subjects: Sequence[str], notice: Notice, table: Table) -> None:
        self._until_accepted(subjects, replace(notice, tables=[table.name], label=table.label))

    def _until_accepted(self, subjects: Sequence[str], notice: Notice) -> None:
        self._accepted.update(subjects)
        if not self.before.accepted.issuperset(subjects):
            self.changes.append(notice)

    def _found(self, notice: Notice, table: Table) -> None:
        self.changes.append(replace(notice, tables=[table.name], label=table.label))


async def look_at(fetcher: Fetcher, pin: Pin, tables: Sequence[Table], before: Reliance) -> Findings:
    """Finds what has changed in the pin's tables. Raises Unreachable if a database does not give its values."""
    found, code = Findings(before), pin.code
    tested = mentions_in(code).tested
    read = {wanted.export: table for wanted, table in zip(pin.inputs, tables, strict=True)}
    found.see_periods(newest := await followed_issues(fetcher.channel, tables) | read)
    found.see_stacks(tables, await fetcher.channel.tables.current(), code)
    found.lookups = await lookups_in(fetcher.channel, read, code)
    found.changes += await broken_among(fetcher.channel, {*before.lookups} - {*found.lookups}, read, code)
    shares = await blanked_shares(fetcher, pin, tables)
    for place, (wanted, table) in enumerate(zip(pin.inputs, tables, strict=True)):
        # Code that reads a sheet's bare cells does not rest on how the sheet was read.
        if names := {name for one in pin.cells for name in one.tables.keys() - one.grids if one.tables[name] == place}:
            found.see_table(wanted, table, code, names)
        last = await last_issue(fetcher.channel, table)
        for own, export in (table, wanted.export), *([(last, f"{wanted.export} last")] if last else ()):
            for name, named in _named_values(wanted, own, tested).items():
                values = await fetcher.channel.tables.scan(own, partial(distinct_values, named), [name])
                has_few = is_category(values.total, own)
                found.see_values(own, f"{export} {name}", name, named, values.some, code, has_few=has_few)
        found.see_conversions(shares, wanted, table)
        await found.see_lookups(fetcher.channel, wanted, table, code)
        found.see_strays(wanted, await stray_notices(fetcher.channel, table))
    for export, table in newest.items():
        if isinstance(origin := table.origin, Queried):
            await load("bot.sources.databases.filters")
            from bot.sources.databases.filters import filtered_values

            for key, name, named, held, is_whole in await filtered_values(fetcher, origin.query):
                has_few = is_whole and len(held) <= FEW_VALUES
                found.see_values(table, f"{export} {key}", name, named, held, origin.query.sql, has_few=has_few)
    return found


def _subjects(doubt: Notice, wanted: Input, table: Table, code: str) -> list[str]:
    """What is accepted with a doubt. That lasts for an empty column and for a link, and else is for one file."""
    if doubt.kind in (NoticeKind.CAME_EMPTY, NoticeKind.COLUMN_DROPPED):
        used = (name for name in doubt.columns if bears_on(replace(doubt, columns=[name]), wanted, code))
        return [f"empty {wanted.export} {name}" for name in used]
    scope = "" if table.feed or table.is_collection else table.origin.id
    files = (doubt.parts, *([label] for label in doubt.also))
    return [
        f"doubt {wanted.export} {digest_of(doubt.kind, *doubt.columns, *own, str(doubt.count), scope)}" for own in files
    ]


def bears_on(notice: Notice, wanted: Input, code: str) -> bool:
    """Whether the notice may matter to the pin. One about columns that the code cannot have used does not."""
    if notice.kind in BY_ROW and notice.facts[0] in wanted.needs:
        # Code that goes by the currency or the side keeps the amounts apart.
        return False
    columns = notice.columns
    is_used = any(name in wanted.needs or may_use_column(code, name) for name in columns)
    # A saved table may have anything of its source's column, under another name.
    is_inherited = wanted.is_saved and any(name not in wanted.columns for name in columns)
    return notice.kind.affects_all_columns or not columns or is_used or is_inherited


def hidden_tests(wanted: Input, table: Table, code: str) -> list[Notice]:
    """A doubt for each column with tokens whose values the code rests on. Grouping or joining by one does not."""
    names = (one.name for one in table.columns if one.has_tokens and one.name in wanted.needs)
    tested = (name for name in names if any(one.column == name for one in wanted.filters) or reads_values(code, name))
    return [Notice(NoticeKind.TESTS_HIDDEN, tables=[table.name], columns=[name]) for name in tested]


def _named_values(wanted: Input, table: Table, tested: Collection[str]) -> Mapping[str, set[str]]:
    """For each text column that the code names, the values that it may test it for. One may not be there yet."""
    held = [one for one in wanted.filters if isinstance(one.value, str)]
    absent = {*tested} - {one.value for one in held} - {""}
    texts = [one.name for one in table.columns if one.name in wanted.needs and one.type == "text" and not one.is_hidden]
    named = {
        name: absent | {str(one.value) for one in held if one.column == name and not one.is_part} for name in texts
    }
    return {name: values for name, values in named.items() if values}
