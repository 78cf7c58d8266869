"""Chooses the tables that a pin runs on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bot.errors import ThreadsheetError
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.fit import family, is_candidate, issue_order, likeness, misfits, overlap, resembles, table_of_grid
from bot.pins.pin import Input, Pin
from bot.tables.table import Table
from bot.text import markdown

_NAMED = 3

Series = list[Input]
"""Inputs that are issues of one export, oldest first, such as the two weeks of a comparison. Most have just one."""


class DoesNotFit(ThreadsheetError):
    def __init__(self, pin: Pin, why: str) -> None:
        super().__init__(f"I couldn't run {markdown.code(pin.name)}. {why}")
        self.why = why


@dataclass(frozen=True)
class Choice:
    tables: tuple[Table, ...]
    """One for each of the pin's inputs."""
    notices: tuple[Notice, ...]


def choose_tables(pin: Pin, stored: Sequence[Table], attached: Sequence[Table] = ()) -> Choice:
    """Takes the attached tables, and the newest stored ones that fit for whatever those are not meant to replace."""
    all_series = _series_of(pin.inputs)
    last_readings = {(table.origin.id, table.name): table for table in stored if not table_of_grid(table, stored)}
    others = [table for table in last_readings.values() if table.origin.id not in {new.origin.id for new in attached}]
    offered = _without_side_sheets(pin, [table for table in attached if not table_of_grid(table, stored)])
    given = [[table for table in offered if _is_meant(table, series, all_series)] for series in all_series]
    # The sheets of a workbook belong together, so a new one must bring all of them.
    replaced = {series[-1].upload for series, own in zip(all_series, given, strict=True) if any(t.sheet for t in own)}
    chosen: dict[int, Table] = {}
    notices: list[Notice] = []
    for series, own in zip(all_series, given, strict=True):
        wanted = series[-1]
        if not own and wanted.upload in replaced:
            raise DoesNotFit(pin, f"The new file has nothing in place of {_named(wanted)}.")
        until = max((table.origin.at for table in own), default=math.inf)
        meant = [table for table in others if is_candidate(wanted, table) and _is_meant(table, series, all_series)]
        rivals = [table for table in meant if table.origin.at <= until]
        # A few common column names, or none, say too little about which table is meant.
        is_choosy = len(pin.inputs) > 1 or not wanted.needs
        older = _fitting(wanted, [table for table in rivals if not is_choosy or resembles(wanted, table)])
        tables = _fill(pin, series, [*older, *_attached(pin, series, own)], rivals)
        chosen |= {id(one): table for one, table in zip(series, tables, strict=True)}
        later = [table for table in meant if table.origin.at > until and resembles(wanted, table)]
        notices += _passed_over(wanted, later if own else rivals, tables)
    tables = [chosen[id(one)] for one in pin.inputs]
    _require_distinct(pin, tables)
    used = {table.origin.id for table in tables}
    notices += [
        Notice(NoticeKind.FILE_UNUSED, [table.origin.file_name]) for table in attached if table.origin.id not in used
    ]
    return Choice(tuple(tables), tuple(dict.fromkeys(notices)))


def _without_side_sheets(pin: Pin, attached: Sequence[Table]) -> list[Table]:
    """The attached tables, less a workbook's cover or notes, which are not meant to replace anything."""
    alike = [table for table in attached if any(resembles(one, table) for one in pin.inputs)]
    files = {table.origin.id for table in alike}
    return [table for table in attached if table in alike or table.origin.id not in files]


def _series_of(inputs: Sequence[Input]) -> list[Series]:
    all_series: list[Series] = []
    for one in inputs:
        if series := next((series for series in all_series if _is_next_issue(series[-1], one)), None):
            series.append(one)
        else:
            all_series.append([one])
    return all_series


def _is_next_issue(old: Input, new: Input) -> bool:
    is_family = family(old.file_name) == family(new.file_name) and old.position == new.position
    if old.feed or new.feed:
        return (old.feed, old.name) == (new.feed, new.name)
    return old.name == new.name or (is_family and overlap(old.columns, new.columns) >= 0.5)


def _is_meant(table: Table, series: Series, all_series: list[Series]) -> bool:
    if series[-1].query or (series[-1].feed and is_candidate(series[-1], table)):
        return is_candidate(series[-1], table)
    rivals = (other[-1] for other in all_series if not other[-1].query)
    return likeness(series[-1], table) == max(likeness(other, table) for other in rivals)


def _fitting(wanted: Input, tables: Sequence[Table]) -> list[Table]:
    """The closest table of each file, oldest first. A file whose like sheet no longer fits gives no other instead."""
    return [table for table in _closest(wanted, tables) if not misfits(wanted, table)]


def _closest(wanted: Input, tables: Sequence[Table]) -> list[Table]:
    ranked = sorted(
        tables, key=lambda one: (likeness(wanted, one), not misfits(wanted, one), -abs(one.position - wanted.position))
    )
    by_file = {table.origin.id: table for table in ranked}
    return sorted(by_file.values(), key=issue_order)


def _attached(pin: Pin, series: Series, own: Sequence[Table]) -> list[Table]:
    wanted = series[-1]
    closest = sorted(_closest(wanted, own), key=lambda table: likeness(wanted, table))[-len(series) :]
    if broken := [table for table in closest if misfits(wanted, table)]:
        raise DoesNotFit(pin, _why_not(wanted, broken))
    return _fitting(wanted, closest)


def _fill(pin: Pin, series: Series, fitting: list[Table], rivals: Sequence[Table]) -> list[Table]:
    """One table for each input of a series: those of the same names, or else the last of `fitting`."""
    if not fitting:
        why = f"The closest is {_why_not(series[-1], rivals)}" if rivals else "Attach one."
        raise DoesNotFit(pin, f"No table here can stand in for {_named(series[-1])}. {why}")
    names, by_name = [one.name for one in series], {table.name: table for table in fitting}
    if len(set(names)) == len(names) and fitting[-1].name in names and by_name.keys() >= set(names):
        return [by_name[name] for name in names]
    # The same file, uploaded twice, is one issue.
    last_places = {table.data.arrow: index for index, table in enumerate(fitting)}
    issues = [fitting[index] for index in sorted(last_places.values())]
    if len(issues) < len(series):
        raise DoesNotFit(pin, f"It compares {len(series)} tables like {_named(series[-1])}, and there are fewer here.")
    return issues[-len(series) :]


def _why_not(wanted: Input, tables: Sequence[Table]) -> str:
    closest = max(reversed(_closest(wanted, tables)), key=lambda table: likeness(wanted, table))
    return f"{_named(closest)}: {'; '.join(misfits(wanted, closest)) or 'it has other columns'}."


def _passed_over(wanted: Input, rivals: Sequence[Table], chosen: Sequence[Table]) -> list[Notice]:
    newer = [table for table in rivals if table.origin.at > max(one.origin.at for one in chosen)]
    files = _closest(wanted, newer)
    notices = [
        Notice(NoticeKind.MISFIT_PASSED_OVER, [table.label, table.arrival, "; ".join(faults)], [table.name])
        if (faults := misfits(wanted, table))
        else Notice(NoticeKind.PASSED_OVER, [table.label, table.arrival], [table.name])
        for table in sorted(files, key=lambda table: likeness(wanted, table))[-_NAMED:]
    ]
    return (
        [*notices, Notice(NoticeKind.MORE_PASSED_OVER, count=len(files) - _NAMED)] if len(files) > _NAMED else notices
    )


def _require_distinct(pin: Pin, chosen: Sequence[Table]) -> None:
    for table in chosen:
        indexes = [_named(one) for one, other in zip(pin.inputs, chosen, strict=True) if other.id == table.id]
        if len(indexes) > 1:
            options = " or ".join(indexes)
            raise DoesNotFit(pin, f"I can't tell whether {_named(table)} replaces {options}. Give it that file's name.")


def _named(table: Input | Table) -> str:
    file_name = (table.name if table.query else table.file_name) if isinstance(table, Input) else table.label
    return markdown.code(file_name) + (f", sheet {markdown.code(table.sheet)}" if table.sheet else "")
