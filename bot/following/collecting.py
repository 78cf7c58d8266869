"""Brings a collection's table up to date with its export's issues."""

import asyncio
import hashlib
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bot.blob import Blob
from bot.channel.channel import Channel
from bot.channel.collections import Collection
from bot.channel.tables import CollectionLost
from bot.errors import Refused
from bot.following.fit import blank_shares, is_oddly_empty
from bot.notices.kinds import Level, NoticeKind
from bot.notices.notice import Notice, gravest_first
from bot.runtime.services import Services
from bot.sandbox.merging import Merged, merge
from bot.tables.hiding.records import damage_of
from bot.tables.issues import (
    by_precedence,
    corrected_issues,
    empty_columns,
    may_continue,
    may_restate,
    names_of,
    sent_again,
    span_of,
)
from bot.tables.measures import Column, Duplicates
from bot.tables.settled import amounts_in, currency_columns
from bot.tables.stretches import outgrown, overlapping
from bot.tables.table import Parent, Saved, Table
from bot.text import markdown
from bot.text.shortening import counted, first_few

_AT_ONCE, _BYTES_A_CELL, _CARRIED_NOTICES, _RECENT = 100, 100, 20, 10
_OF_THE_WHOLE = NoticeKind.HISTORY_STARTS, NoticeKind.MIXED_SCALES, NoticeKind.CURRENCY_BY_ROW


class NeedsKey(Refused):
    def __init__(self, why: str, keys: Sequence[str], collection: Collection, issue: Table) -> None:
        ends = collection.file_column, keys[0] if keys else "COLUMN, COLUMN"
        keep_all, by_key = (markdown.code(f"collect: {issue.name} as {collection.name} by {end}") for end in ends)
        super().__init__(
            f"{why} If they are all different rows, say {keep_all}. Which column tells one row from another? "
            f"To keep the newest row for each of its values, say {by_key}."
        )
        self.keys = tuple(keys)


@dataclass(frozen=True)
class Plan:
    """What a collection's next version is made of."""

    collection: Collection
    base: Table | None
    """The version whose rows are kept and added to."""
    new: Sequence[Table]
    issues: tuple[str, ...]
    rule: str
    namesakes: frozenset[str]
    """The ids of the issues whose file's name and version an earlier one has too, as after its sheets changed."""
    corrected: Sequence[Table] = ()
    """The issues that give no rows, since a corrected or longer file has taken their place."""
    fresh: Sequence[Table] = ()
    """Where all is put together again, the last of `new`, which came after the last version and are told of."""

    @property
    def digest(self) -> str:
        return _digest(self.rule, *self.issues)

    def label(self, issue: Table) -> str:
        """Names the file for the rows that it gives. No two issues of an export have the same."""
        name = issue.label + (f" v{issue.version}" if issue.version > 1 else "")
        name += f", {issue.name}" if issue.id in self.namesakes else ""
        return f"{name}, {issue.arrival}" if issue.feed else name


async def plan_for(channel: Channel, collection: Collection, *, is_anew: bool = False) -> Plan | None:
    """The plan for the next version. None if it is up to date, has no issue, or has one barred to the asker."""
    stored, hiding = await channel.as_member.tables.current(), await channel.tables.hiding()
    issues = by_precedence(stored.by_export.get(collection.export, []))
    if not issues or not all(channel.standing.sees(issue.origin) for issue in issues):
        return None
    ids = tuple(issue.id for issue in issues)
    hidden = [one.id for one in hiding.hidden]
    corrected = corrected_issues(issues)
    corrected += [] if collection.key else [one for one in outgrown(issues) if one not in corrected]
    marked = [*corrected, *(one for one in issues if one.issue and one.issue.outlived)]
    rule = _digest(
        collection.export, *collection.key, *hidden, str(collection.has_expired_rows), *(one.id for one in marked)
    )
    base = None if is_anew else stored.by_variable.get(collection.name)
    if base and isinstance(made := base.origin, Saved) and made.rule == rule and made.issues[-1] in ids:
        known = ids[: ids.index(made.issues[-1]) + 1]
        # The older fetches of a link leave the current versions as new ones come.
        if known == made.issues or (issues[-1].feed and set(known) <= set(made.issues)):
            new = _without_stand_ins(issues[len(known) :])
            return Plan(collection, base, new, ids, rule, _namesakes(issues)) if new else None
    had = base.origin.issues if base and isinstance(base.origin, Saved) else ()
    fresh = issues[ids.index(had[-1]) + 1 :] if had and had[-1] in ids else []
    giving = {one.id for one in fresh} | {parent.id for parent in _parents(base)}
    if {*ids[: len(ids) - len(fresh)]} - {*had} or any(one.id in giving for one in corrected):
        fresh = []
    if any(issue.feed for issue in issues):
        issues = (await channel.tables.all()).by_export[collection.export]
    new = [one for one in _without_stand_ins(issues) if one not in corrected]
    return Plan(collection, None, new, ids, rule, _namesakes(issues), corrected, _without_stand_ins(fresh))


def _without_stand_ins(issues: Sequence[Table]) -> list[Table]:
    """Drops the fetches in which a link gave "Loading…" or an error for its table, which nobody can mend."""
    lone = (one for one in issues if one.feed and len(one.columns) == 1 < len(issues[-1].columns))
    ids = {one.id for one in lone if not may_continue(one, issues[-1])}
    return [one for one in issues if one.id not in ids]


async def carry_out(services: Services, channel: Channel, plan: Plan) -> tuple[Table, Notice]:
    """Stores the next version, and says what it gained. Raises NeedsKey, Refused, TooLarge or FileLost."""
    _require_key(plan.collection, plan.new)
    if replaced := await _replaced_unmarked(services, channel, plan):
        if plan.base and (anew := await plan_for(channel, plan.collection, is_anew=True)):
            return await carry_out(services, channel, anew)
        rest = [one for one in plan.new if one not in replaced]
        is_news = any(one in replaced and later in plan.fresh for one, later in sent_again(plan.new))
        plan = replace(plan, new=rest, corrected=[*plan.corrected, *replaced], fresh=() if is_news else plan.fresh)
    collection, base = plan.collection, plan.base
    parents = {label: parent for parent in _parents(base) if (label := parent.label)}
    new = await _without_repeats(channel, plan)
    labels = {issue.id: plan.label(issue) for issue in new}
    for one in new:
        parents[labels[one.id]] = Parent.of(one).model_copy(update={"label": labels[one.id], "damage": damage_of(one)})
    is_as_read = _goes_by_values(plan)
    try:
        if base and _is_as_read(base) != is_as_read:
            raise CollectionLost(base)
        own = await channel.tables.for_merging(base, is_as_read=is_as_read) if base else []
    except CollectionLost:
        if not (anew := await plan_for(channel, collection, is_anew=True)):
            raise
        return await carry_out(services, channel, anew)
    sources, stored = [([path for path, _ in own], "")] if base else [], dict(own)
    groups = [one for one in new if one not in plan.fresh], [one for one in new if one in plan.fresh]
    batches = [batch for own in groups if own for batch in _batches(own, services.settings.cell_memory_mb)] or [[]]
    merged: Merged | None = None
    with ExitStack() as copies:
        for batch in batches:
            for one in batch:
                own = await channel.tables.for_merging(one, is_as_read=is_as_read)
                sources.append(([path for path, _ in own], labels[one.id]))
            key, server, is_link = collection.key, services.sandboxes.server, plan.new[-1].origin.kind == "link"
            last, parts = await merge(sources, key, collection.file_column, server, services.settings, is_link=is_link)
            if (merged := last.after(merged) if merged else last).shared:
                why = f"The files seem to have {counted(merged.shared, 'row')} in common, which would be counted twice."
                raise NeedsKey(why, merged.keys, collection, batch[-1])
            emptied = [label for (_, label), rows in zip(sources, merged.kept, strict=False) if not rows]
            parents = {label: one for label, one in parents.items() if label not in (*merged.replaced_files, *emptied)}
            if batch is not batches[-1]:
                # All is copied each time, so that one earlier state at most is on the disk.
                stale, home = copies.pop_all(), services.settings.open_home()
                with stale:
                    sources = [([await asyncio.to_thread(_copied, part, home, copies) for part in parts], "")]
        files = [part if isinstance(part, Blob) else stored.get(part) or Blob.at(part) for part in parts]
    assert merged
    if plan.fresh and not groups[1]:
        merged = merged.model_copy(update={"added": 0, "changed": 0, "repeated": 0, "gap": ()})
    issues = (await channel.tables.current()).by_export[collection.export]
    if {*collection.key} <= {collection.file_column} and not collection.has_parts:
        giving = {parent.id for parent in parents.values()}
        _require_one_for_each_period(collection, new, [one for one in issues if one.id in giving])
    now = max(
        time.time(),
        *(one.origin.at + 0.001 for one in await channel.tables.current() if one.name == collection.name),
        0,
    )
    origin = Saved(
        kind="collection",
        id=_digest(collection.name, plan.digest, base.id if base else str(now)),
        file_name=f"{collection.name}.parquet",
        author=collection.author,
        at=now,
        day=services.settings.day_of(now),
        is_unasked=any(one.origin.is_unasked for one in (*plan.new, base) if one),
        parents=tuple(parents.values()),
        issues=plan.issues,
        rule=plan.rule,
        is_as_read=is_as_read,
        draws_on=tuple(sorted({name for one in (*plan.new, base) if one for name in one.origin.draws_on})),
    )
    earlier = [one for one in issues if one.order < plan.new[0].order] if base else []
    found = {"notices": tuple(_notices(plan, merged, origin, earlier)), "duplicates": _duplicates(plan, merged, new)}
    reading = merged.reading.model_copy(update=found)
    table = await channel.tables.add_parts(collection.name, origin, reading, files)
    if any(
        one.is_hidden and own.type in ("date", "datetime")
        for one, own in zip(table.columns, reading.columns, strict=True)
    ):
        merged = merged.model_copy(update={"gap": ()})
    return table, _gain(plan, merged, new)


def _goes_by_values(plan: Plan) -> bool:
    """Whether rows must be compared by the values behind their tokens, as `Tan@` and `tan@` have different ones.

    A query's tokens must stay its own.
    """
    tables, key = [one for one in (plan.base, *plan.new) if one], plan.collection.key
    if any(one.is_saved for one in plan.new):
        return False
    if plan.base:
        return _is_as_read(plan.base)
    return any(one.has_tokens and (one.name in key or not key) for table in tables for one in table.columns)


def _is_as_read(table: Table) -> bool:
    return isinstance(table.origin, Saved) and table.origin.is_as_read


def _require_key(collection: Collection, issues: Sequence[Table]) -> None:
    for issue in issues:
        if missing := [name for name in collection.key if name not in (*names_of(issue), collection.file_column)]:
            raise Refused(
                f"{markdown.escape(issue.label)} has no column {markdown.code(missing[0])}, which is the key."
            )
        if rounded := [one.name for one in issue.columns if one.name in collection.key and _has_lost_digits(one)]:
            raise Refused(
                f"{markdown.code(rounded[0])}, which is the key, has lost its last digits in "
                f"{markdown.escape(issue.label)}. Remove that file, and upload one that no spreadsheet has saved."
            )
        if collection.file_column in names_of(issue):
            raise Refused(
                f"{markdown.escape(issue.label)} has a column {markdown.code(collection.file_column)} of its own."
            )


def _has_lost_digits(column: Column) -> bool:
    """Whether the column looks like long ids that were rounded, as Excel saves one as 5.23457E+12."""
    return all(isinstance(end, int | float) and end >= 1e11 and end % 1e6 == 0 for end in (column.low, column.high))


def _require_one_for_each_period(collection: Collection, new: Sequence[Table], issues: Sequence[Table]) -> None:
    """Raises NeedsKey for a second file of a period. Only a person knows if it corrects the first or adds to it."""
    if not collection.key and (pair := overlapping(issues)):
        labels = " and ".join(markdown.escape(one.label) for one in pair)
        keys = [one.name for one in pair[1].columns if one.distinct == pair[1].rows][:1]
        raise NeedsKey(
            f"{labels} cover some of the same days, which would be counted twice.", keys, collection, pair[1]
        )
    for issue in reversed(new):
        if any(one.id != issue.id and may_restate(issue, one) for one in issues):
            why = f"Another file has the period of {markdown.escape(issue.label)}, so rows could be counted twice."
            raise NeedsKey(f"{why} To replace that file, add “corrected” to this one's name.", (), collection, issue)


async def _replaced_unmarked(services: Services, channel: Channel, plan: Plan) -> list[Table]:
    """The issues that a file of the same name and period corrects, since half of the rows or more have come again.

    With no key, only rows that have not changed show that, since two shops' files may have the same days and products.
    """
    collection, found = plan.collection, []
    key = [name for name in collection.key if name != collection.file_column]
    issues = (await channel.tables.current()).by_export[collection.export] if plan.base else plan.new

    async def has_come_again(*pair: Table) -> bool:
        files = [await channel.tables.for_merging(one, is_as_read=True) for one in pair]
        sources = [([path for path, _ in own], plan.label(one)) for own, one in zip(files, pair, strict=True)]
        merged, _ = await merge(sources, key, collection.file_column, services.sandboxes.server, services.settings)
        return 2 * (merged.repeated + merged.changed * bool(key)) >= min(one.rows for one in pair) > 0

    for earlier, later in sent_again(issues):
        name, compare = _digest("comes again", earlier.id, *key), partial(has_come_again, earlier, later)
        if later in plan.new and await channel.tables.cached(later, name, compare):
            found.append(earlier)
    return found


def _parents(table: Table | None) -> Sequence[Parent]:
    return table.origin.parents if table and isinstance(table.origin, Saved) else ()


async def _without_repeats(channel: Channel, plan: Plan) -> Sequence[Table]:
    """The new issues, less those whose rows came before.

    That counts only within a period where each file keeps its own rows, or where two months' may well be the same.
    """
    collection = plan.collection
    if collection.key and collection.file_column not in collection.key:
        return plan.new

    issues = (await channel.tables.current()).by_export[collection.export] if plan.base else []
    known = [one for one in issues if one.id in plan.issues and one not in plan.new]
    seen: dict[str, set[str]] = {}
    firsts = []
    for at, one in enumerate([*known, *plan.new]):
        period = one.issue.period if one.issue and one.issue.is_dated else ""
        if collection.key:
            period = period or one.arrival
        elif span_of(one):
            period = ""
        own = seen.setdefault(period, set())
        if at >= len(known) and one.data.arrow not in own:
            firsts.append(one)
        # A link may go back to an earlier state, so a snapshot of it repeats only the one before.
        if collection.key and one.feed:
            own.clear()
        own.add(one.data.arrow)
    return firsts


def _namesakes(issues: Sequence[Table]) -> frozenset[str]:
    firsts = {(one.label, one.version): one.id for one in sorted(issues, key=lambda one: -one.origin.at)}
    return frozenset(one.id for one in issues if not one.feed) - {*firsts.values()}


def _batches(issues: Sequence[Table], memory_mb: int) -> list[list[Table]]:
    """As many issues at a time as fit in memory together."""
    batches: list[list[Table]] = [[]]
    for issue in issues:
        cells = sum(one.rows * len(one.columns) for one in (*batches[-1], issue))
        if batches[-1] and (len(batches[-1]) >= _AT_ONCE or cells * _BYTES_A_CELL > memory_mb * 2**20):
            batches.append([])
        batches[-1].append(issue)
    return batches


def _copied(part: Path | Blob, folder: Path, copies: ExitStack) -> Path:
    copy = copies.enter_context(tempfile.NamedTemporaryFile(dir=folder))  # noqa: SIM115
    copy.writelines(Blob.at(part) if isinstance(part, Path) else part)
    copy.flush()
    return Path(copy.name)


def _duplicates(plan: Plan, merged: Merged, new: Sequence[Table]) -> Duplicates:
    """The merged table's duplicates. Twins may be in different parts, so the files' counts hold while all rows stay."""
    found, tables = merged.reading.duplicates, [one for one in (plan.base, *new) if one]
    if not found.is_lower_bound or merged.reading.rows != sum(one.rows for one in tables):
        return found
    return found.model_copy(update={"identical": max(found.identical, sum(one.duplicates.identical for one in tables))})


def _notices(plan: Plan, merged: Merged, origin: Saved, earlier: Sequence[Table]) -> Iterator[Notice]:
    """The warnings of the issues that still give rows, and those that come of putting them together."""
    labels, key = {parent.label for parent in origin.parents}, plan.collection.key
    own = [
        replace(one, also=[label for label in one.also if label in labels])
        for one in reversed(plan.base.notices if plan.base else ())
        if (labels & {*one.parts, *one.also} if one.parts else one.kind not in _OF_THE_WHOLE)
    ]
    columns = dict.fromkeys(names_of(plan.base) if plan.base else ())
    columns.pop(plan.collection.file_column, None)
    blanks = {
        name: share for one in (plan.base, *earlier[-_RECENT:]) if one for name, share in blank_shares(one).items()
    }
    for issue in (one for one in plan.new if plan.label(one) in labels):
        own += [replace(notice, parts=[plan.label(issue)]) for notice in issue.notices if notice.is_pressing]
        if dropped := [name for name in columns if name not in names_of(issue)]:
            own.append(Notice(NoticeKind.COLUMN_DROPPED, columns=dropped, parts=[plan.label(issue)]))
        if columns and (added := [name for name in names_of(issue) if name not in columns]):
            own.append(Notice(NoticeKind.COLUMN_ADDED, columns=added))
        if empty := [name for name in empty_columns(issue) if is_oddly_empty(blanks.get(name, 1), issue.rows)]:
            own.append(Notice(NoticeKind.CAME_EMPTY, columns=empty, parts=[plan.label(issue)]))
        if issue.issue and issue.issue.outlived:
            own.append(Notice(NoticeKind.HISTORY_HAS_GAP, [issue.label]))
        columns |= dict.fromkeys(names_of(issue))
        blanks |= blank_shares(issue)
    # The file with which the scale changed may no longer give rows.
    scales = {
        label: one.facts for one in own if one.kind == NoticeKind.STATED_SCALE for label in (*one.parts, *one.also)
    }
    if len({*map(scales.get, labels)}) > 1 and all(one.kind != NoticeKind.UNIT_CHANGED for one in own):
        own.append(Notice(NoticeKind.MIXED_SCALES))
    if merged.has_twins and key and plan.collection.file_column not in key:
        own.append(Notice(NoticeKind.KEY_REPEATED, [plan.new[-1].label], columns=key))
    for name, codes in currency_columns(merged.reading).items():
        is_told = any(one.kind == NoticeKind.CURRENCY_BY_ROW and name in one.facts for one in own)
        if codes[1:] and not is_told and (amounts := amounts_in(merged.reading, {*columns} - {*key})):
            own.append(Notice(NoticeKind.CURRENCY_BY_ROW, [name], columns=amounts))
    respelt = ((label, count) for label, count in merged.respelt.items() if label in labels)
    own += [Notice(NoticeKind.KEY_RESPELT, [", ".join(key)], count=count, parts=[label]) for label, count in respelt]
    if merged.renumbered:
        own.append(Notice(NoticeKind.KEY_RENUMBERED, [key[0], plan.collection.name], parts=merged.renumbered[-1:]))
    if as_text := [name for name in merged.as_text if name not in key]:
        own.append(Notice(NoticeKind.COLLECTED_AS_TEXT, columns=as_text))
    yield from gravest_first(_each_once(own))[:_CARRIED_NOTICES]
    if plan.collection.has_expired_rows and origin.parents:
        yield Notice(NoticeKind.HISTORY_STARTS, [str(origin.parents[0])])


def _each_once(notices: Sequence[Notice]) -> list[Notice]:
    """Keeps the last of the notices that several files have, naming the others. Doubts must agree in every detail."""
    found: dict[Notice, Notice] = {}
    for one in reversed(notices):
        details = one if one.kind.level == Level.DOUBT else replace(one, rows=(), count=0, values=())
        last = found.setdefault(gist := replace(details, parts=(), also=()), one)
        others = dict.fromkeys([*last.also, *one.parts, *one.also])
        found[gist] = replace(last, also=[label for label in others if label not in last.parts])
    return list(found.values())


def _gain(plan: Plan, merged: Merged, used: Sequence[Table]) -> Notice:
    name, rows = plan.collection.name, merged.reading.rows
    if not (plan.base or plan.fresh):
        labels = first_few([one.label for one in reversed(plan.corrected)], 2)
        replaced = f" A later file has taken the place of {labels}." if plan.corrected else ""
        return Notice(NoticeKind.COLLECTED_ANEW, [counted(len(plan.new), "file"), replaced], [name], count=rows)
    repeated = merged.repeated + sum(issue.rows for issue in plan.fresh or plan.new if issue not in used)
    counts = counted(merged.added, "row"), f"{merged.changed:,}", f"{repeated:,}"
    gap = f" No row has a date from {merged.gap[0]} to {merged.gap[1]}." if merged.gap else ""
    return Notice(NoticeKind.COLLECTED, [plan.new[-1].label, *counts, gap], [name], count=rows)


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:24]
