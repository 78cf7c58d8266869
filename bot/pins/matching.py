"""Chooses the tables that a pin runs on: the newest issues of its own exports, or the files that it is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from bot.channel.scope import Versions
from bot.errors import Refused, ThreadsheetError
from bot.following.lineage import exports_behind, exports_of
from bot.following.successors import named, passed_over, why_none_follows
from bot.following.updating import back_fill_notices
from bot.messages import Offer
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import sentences
from bot.pins.fit import misfits, resembles
from bot.pins.pin import Input, Pin
from bot.tables.file_names import stem_of
from bot.tables.issues import agree, named_period, names_of
from bot.tables.table import Queried, Table
from bot.text import markdown

_ABOUT_A_YEAR, _MONTHS_DIFFER_BY, _NAMED = 360, 3, 3
_MEND = "Mend the data, or ask again and pin that. To accept the change"


class DoesNotFit(ThreadsheetError):
    def __init__(self, pin: Pin, why: str) -> None:
        super().__init__(f"I couldn't run {markdown.code(pin.name)}. {why}")
        self.why = why


class Held(DoesNotFit):
    """Something that the pin relied on has changed, so it gives no figure until a person accepts that."""

    def __init__(self, pin: Pin, changes: Sequence[Notice], attached: Sequence[Table], way: str = _MEND) -> None:
        on = f" on {attached[0].name}_v{attached[0].version}" if attached else ""
        self.offer = Offer(label="Accept and run", text=f"confirm: {pin.name}{on}", command="confirm")
        said = markdown.escape(" ".join(sentences(changes)[:_NAMED]))
        ways = f"{way}, say {markdown.code(self.offer.text)}."
        super().__init__(pin, f"{said} A figure could be wrong, so I give none. {ways}")


@dataclass(frozen=True)
class Choice:
    tables: tuple[Table, ...]
    """One for each of the pin's inputs."""
    notices: tuple[Notice, ...]
    sources: Mapping[str, Table]
    """By export, an attached file of another name that takes the place of a saved table's source."""


def choose_tables(pin: Pin, stored: Versions, attached: Sequence[Table] = ()) -> Choice:
    """The tables for a run. Raises DoesNotFit if the newest issue does not fit: no older one answers in its place."""
    behind = exports_read(pin, stored)
    given = _given(pin, [table for table in attached if not table.is_grid], behind, stored)
    # The sheets of a workbook belong together, so a new one must bring all of them.
    replaced = {one.upload for one in pin.inputs if any(table.sheet for table in given[one.export])}
    chosen: dict[str, list[Table]] = {}
    notices: list[Notice] = []
    for export, series in pin.series.items():
        wanted, own = series[-1], given[export]
        if not own and wanted.upload in replaced:
            raise DoesNotFit(pin, f"The new file has nothing in place of {_named(wanted)}.")
        issues = _distinct([*stored.by_export.get(export, ()), *own], own)
        chosen[export] = _window(pin, series, issues, own)
        for one, table in zip(series, chosen[export], strict=True):
            # A saved table may yet be made from an attached file.
            if (faults := misfits(one, table)) and not (attached and table.is_saved):
                raise DoesNotFit(pin, f"In {_named(table)}, {'; '.join(faults)}.")
        # An issue that is compared with the newest must be the one before it.
        gaps = [one for one in chosen[export][:-1] if one.issue and one.issue.outlived and not series[0].days_before]
        for table in (one for one in (*gaps, chosen[export][-1]) if one not in own):
            if why := why_none_follows(table, stored):
                raise DoesNotFit(pin, why)
        if exports_of(chosen[export], stored).isdisjoint(one.export for one in attached):
            notices += [*passed_over(chosen[export][-1], stored), *back_fill_notices(chosen[export], stored)]
        if 1 < len(series) < len(issues):
            notices.append(Notice(NoticeKind.ISSUES_COMPARED, [table.label for table in chosen[export]]))
    tables = [chosen[one.export].pop(0) for one in pin.inputs]
    _require_distinct(pin, tables)
    sources = {export: files[-1] for export, files in given.items() if export not in pin.series}
    used = {
        table.origin.id
        for table in (*tables, *sources.values(), *(one for one in attached if one.export in behind - {*chosen}))
    }
    notices += [Notice(NoticeKind.FILE_UNUSED, [one.label]) for one in attached if one.origin.id not in used]
    for table in (one for one in tables if one.is_collection):
        own = [one for one in attached if one.export in exports_behind(table, stored) - {*chosen}]
        if own and all(one.origin.id != stored.newest_issue(one).origin.id for one in own):
            notices.append(Notice(NoticeKind.WHOLE_COLLECTION, [own[-1].label], [table.name]))
    return Choice(tuple(tables), tuple(dict.fromkeys(notices)), sources)


def exports_read(pin: Pin, stored: Versions) -> set[str]:
    """The pin's own exports, and those that its collections and saved tables follow."""
    newest = (stored.by_export[export][-1] for export in pin.series if export in stored.by_export)
    return set(pin.series) | exports_of(newest, stored)


def _given(pin: Pin, attached: Sequence[Table], behind: set[str], stored: Versions) -> dict[str, list[Table]]:
    """For each of the pin's exports, or a saved table's source, the attached tables that take its place."""
    given = {export: [table for table in attached if table.export == export] for export in pin.series}
    known = {table.origin.id for table in attached if table.export in behind}
    others = [table for table in attached if table.export not in behind]
    for export, series in pin.series.items():
        wanted, newest = series[-1], stored.by_export.get(export, [])[-1:]
        if given[export] or wanted.query or any(table.is_saved and table.is_renewed for table in newest):
            continue
        # Of a file that the pin knows, another sheet can only stand in for one of the same workbook.
        free = [one for one in others if one.origin.id not in known or wanted.sheet]
        # `budget_2032.csv` is meant for the pin's `budget.csv`, if it has one.
        named_for_others = {stem_of(one.file_name) for one in pin.inputs} - {stem_of(wanted.file_name)}
        free = [one for one in free if stem_of(one.origin.file_name) not in named_for_others]
        alike = [one for one in free if resembles(wanted, one)]
        alike = alike or [one for one in free if (wanted.needs or not pin.inputs[1:]) and not misfits(wanted, one)]
        alike = [one for one in alike if one.sheet == wanted.sheet] or alike
        given[export] = list({one.origin.id: one for one in reversed(alike)}.values())[::-1]
    if attached and not known and not any(given.values()):
        last = [stored.by_export[one][-1] for one in behind if one in stored.by_export]
        collected = exports_of((one for one in last if one.is_collection), stored)
        files = (one for one in last if one.issue and not isinstance(one.origin, Queried))
        sources = (one for one in files if one.export not in {*collected, *given})
        pairs = [(own.export, [one]) for own in sources for one in attached if agree(names_of(own), names_of(one))]
        if len(pairs) == 1:
            return given | dict(pairs)
        wanted = next((one for one in pin.inputs if resembles(one, attached[0])), pin.inputs[0])
        why = "; ".join(misfits(wanted, attached[0])) or f"nothing takes the place of {_named(wanted)}"
        join = f" If it is the next issue, say {markdown.code(f'add: {attached[0].name} to {wanted.name}')}."
        join = join if wanted.is_saved and wanted.export in collected else ""
        raise DoesNotFit(pin, f"In {_named(attached[0])}, {why}.{join}")
    return given


def _distinct(issues: Sequence[Table], own: Sequence[Table]) -> list[Table]:
    """Oldest first. A file that came twice is one issue, and so is a period that was sent again with corrections."""
    issues = sorted(issues, key=lambda one: (one.export != issues[0].export, one.order))
    for identity in _period, _contents:
        last = {identity(table): table.id for table in (*issues, *own)}
        issues = list({table.id: table for table in issues if last[identity(table)] == table.id}.values())
    return issues


def _period(table: Table) -> object:
    return (period[0], period[-1]) if (period := named_period(table)) else table.id


def _contents(table: Table) -> object:
    """A key for the table's rows. Undated ones may well be the same in two periods, so it then has the day too."""
    has_days = any(column.type in ("date", "datetime") for column in table.columns)
    return table.data.arrow, None if has_days else _day(table)


def _day(table: Table) -> date | None:
    return date.fromisoformat(table.issue.period[:10]) if table.issue and table.issue.is_dated else None


def lags_of(tables: Sequence[Table], stored: Versions) -> list[int]:
    """For each of a new pin's tables, its `days_before`. Raises Refused if nothing says which issue it stands for."""
    lags = []
    for table in tables:
        series = [one for one in tables if one.export == table.export]
        issues = _distinct([*stored.by_export.get(table.export, ()), *series], series)
        skips = any(series[0].order < one.order < series[-1].order and one not in series for one in issues)
        first, own, last = map(_day, (series[0], table, series[-1]))
        if skips and not (own and last) and not table.feed:
            raise Refused(
                "I didn't pin it: it compares files that do not follow one another, and whose names have no dates. "
                f"Say {markdown.code(f'collect: {series[-1].name} as history')}, ask about that, and pin the answer."
            )
        is_apart = skips or (first and last and (last - first).days >= _ABOUT_A_YEAR)
        lags.append((last - own).days if is_apart and own and last else 0)
    return lags


def _issue_before(pin: Pin, wanted: Input, newest: Table, issues: Sequence[Table]) -> Table:
    if not wanted.days_before:
        return newest
    if last := _day(newest):
        misses = {abs((last - day).days - wanted.days_before): one for one in issues if (day := _day(one))}
        if min(misses) <= _MONTHS_DIFFER_BY and misses[min(misses)] != newest:
            return misses[min(misses)]
    raise DoesNotFit(
        pin,
        f"It compares {_named(newest)} with the issue of about {wanted.days_before} days before, which is not here.",
    )


def _window(pin: Pin, series: Sequence[Input], issues: Sequence[Table], own: Sequence[Table]) -> list[Table]:
    """One issue for each input: the newest, or those up to the last that was given."""
    wanted, size = series[-1], len(series)
    if not issues:
        raise DoesNotFit(pin, f"There is no issue of {_named(wanted)} here. Attach one.")
    if len(issues) < size:
        raise DoesNotFit(pin, f"It compares {size} issues of {_named(wanted)}, and there are fewer here.")
    if 1 < size < len(issues) and pin.may_add_issues:
        command = markdown.code(f"collect: {issues[-1].name} as history")
        raise DoesNotFit(
            pin, f"It adds up {size} files, and there are {len(issues)}. Say {command}, ask about that, and pin it."
        )
    if len(given := [table for table in issues if table in own]) >= size:
        return given[-size:]
    end = issues.index(given[-1]) + 1 if given else len(issues)
    if series[0].days_before:
        return [_issue_before(pin, one, issues[end - 1], issues) for one in series]
    return list(issues[max(0, end - size) :][:size])


def _require_distinct(pin: Pin, chosen: Sequence[Table]) -> None:
    for table in chosen:
        indexes = [_named(one) for one, other in zip(pin.inputs, chosen, strict=True) if other.id == table.id]
        if len(indexes) > 1:
            options = " or ".join(indexes)
            raise DoesNotFit(pin, f"I can't tell whether {_named(table)} replaces {options}. Give it that file's name.")


def _named(table: Input | Table) -> str:
    if isinstance(table, Table):
        return named(table)
    sheet = f", sheet {markdown.code(table.sheet)}" if table.sheet else ""
    return markdown.code(table.name if table.is_saved else table.file_name) + sheet
