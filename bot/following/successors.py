"""Which table goes on from one that code has read. Pins, saved tables and collections all go by this."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.channel.scope import Versions
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.file_names import sheet_family, stem_of, without_copy_marks
from bot.tables.issues import continues, has_same_shape, may_continue, namesakes
from bot.tables.table import Table
from bot.text import markdown


class Stray(NamedTuple):
    """A table whose file is named like an export's, and which is no issue of it."""

    table: Table
    is_likely: bool
    """It may well be one, so a figure without it waits for a person's word."""
    is_of_workbook: bool
    """Its file goes on from the export's other sheets."""


def strays(issues: Sequence[Table], stored: Versions) -> list[Stray]:
    """Of each such file since the first of these issues, the likeliest table. They are oldest first."""
    if not (issues and issues[-1].issue and issues[-1].origin.kind == "upload"):
        return []
    first, newest = issues[0], issues[-1]
    others = [own for own in namesakes(issues[-1].issue, stored.by_export) if own[0].export != newest.export]
    if not others:
        return []
    whole = {one.origin.id for one in stored.by_export[newest.export]}
    periods = {_period(one): one.origin.at for one in stored.by_export[newest.export] if _period(one)}
    found: dict[str, list[Stray]] = {}
    for other in others:
        is_sibling = any(one.origin.id in whole for one in other)
        # Two systems may give their files the same name, and then both go on.
        is_beside = sum(_period(one) in periods for one in other) > 1
        is_between = other[0].order < newest.order < other[-1].order
        for one in other:
            is_late = not is_sibling and one.origin.at > first.origin.at
            if one.origin.id in whole or not (one.order[:2] > first.order[:2] or is_late):
                continue
            if is_sibling:
                is_likely = bool(newest.parts) and continues(one, newest)
            elif _period(one):
                is_open = periods.get(_period(one), 0) < one.origin.at and not is_beside
                is_likely = is_open and (may_continue(one, newest) or not is_between)
            else:
                is_likely = has_same_shape(one, newest)
            if is_likely or is_sibling or not other[1:] or (may_continue(one, newest) and not is_between):
                found.setdefault(one.origin.id, []).append(Stray(one, is_likely, is_sibling))

    def likeliest(own: Sequence[Stray]) -> Stray:
        def likeness(one: Stray) -> tuple[bool, ...]:
            is_namesake = sheet_family(one.table.sheet) == sheet_family(newest.sheet)
            return one.is_likely, may_continue(one.table, newest), is_namesake, bool(one.table.parts)

        best = max(own, key=likeness)
        return best._replace(is_of_workbook=any(one.is_of_workbook for one in own))

    return sorted(map(likeliest, found.values()), key=lambda one: one.table.order)


def passed_over(newest: Table, stored: Versions) -> list[Notice]:
    """Names the last file that came after an export's newest issue, under its name, or else its later sheets."""
    if later := later_sheets(stored.by_export.get(newest.export, []), stored):
        return [may_be_next(one, newest, newest) for one in later]
    later = [one.table for one in strays([newest], stored)[-1:]]
    return [Notice(NoticeKind.PASSED_OVER, [one.label, one.arrival], [newest.name]) for one in later]


def may_be_next(other: Table, source: Table, table: Table, otherwise: str = "") -> Notice:
    facts = [other.label, variable_of(other), variable_of(source, other), otherwise]
    return Notice(NoticeKind.MAY_BE_NEXT, facts, [table.name])


def uncollected(export: str, stored: Versions) -> list[Table]:
    """The tables that may have rows of this export. So has the stack, where a lone sheet has gained others like it."""
    issues = stored.by_export.get(export, [])
    if later := later_sheets(issues, stored):
        return later
    if issues and (fetch := stored.latest_fetches.get(issues[-1].feed)):
        alike = [one for one in fetch if issues[-1] not in fetch and may_continue(one, issues[-1])]
        return sorted(alike, key=lambda one: (has_same_shape(one, issues[-1]), -one.version))[-1:]
    found = [one.table for one in strays(issues, stored) if one.is_likely]
    if issues and (issue := issues[-1].issue) and issue.export.rstrip("+").endswith("/"):
        sheets = {one.origin.id: one.sheet for one in issues[1:]}
        stacks = (one for own in namesakes(issue, stored.by_export) for one in own if one.export != export)
        found += [one for one in stacks if one.parts[1:] and sheets.get(one.origin.id) in one.parts]
    return found


def later_sheets(issues: Sequence[Table], stored: Versions) -> list[Table]:
    """The stack in the newest file, where a lone sheet that is named for a period has been joined by another's."""
    sheet = issues[-1].sheet if issues[1:] and not issues[-1].parts else None
    if not sheet or stem_of(sheet) == without_copy_marks(sheet):
        return []
    stacks = [one for one in stored if sheet in one.parts and len({*map(stem_of, one.parts)}) == 1 < len(one.parts)]
    first, last = ([one for one in stacks if one.origin.id == issues[at].origin.id] for at in (0, -1))
    return [] if first else last[-1:]


def why_none_follows(table: Table, stored: Versions) -> str:
    """Why this is the last of its export although its source has gone on, so that it is out of date. Else empty."""
    if table.issue and table.issue.outlived:
        settle = markdown.code(f"add: {table.name} as newest")
        return f"The issue after {named(table)} has expired. Upload the newest, or say {settle}."
    if table.feed and not table.is_grid and table not in stored.latest_fetches.get(table.feed, [table]):
        return f"{markdown.code(table.label)} has changed: the sheet {markdown.code(table.sheet or '')} is gone."
    # The sheets of a workbook belong together, so a new one must bring all of them.
    if newer := [one.table for one in strays([table], stored) if one.is_of_workbook]:
        join = markdown.code(f"add: {variable_of(newer[-1])} to {variable_of(table, newer[-1])}")
        hint = f" If {named(newer[-1])} is its next issue, say {join}." if continues(newer[-1], table) else ""
        return f"The newer {markdown.code(newer[-1].label)} has nothing in place of {named(table)}.{hint}"
    return ""


def named(table: Table) -> str:
    return markdown.code(table.label) + (f", sheet {markdown.code(table.sheet)}" if table.sheet else "")


def _period(table: Table) -> str:
    return table.issue.period if table.issue and table.issue.is_dated else ""


def variable_of(table: Table, beside: Table | None = None) -> str:
    """Names this very version in a command."""
    is_versioned = (table.version > 1 and not table.is_collection) or (beside and beside.name == table.name)
    return f"{table.name}_v{table.version}" if is_versioned else table.name


def told_apart(one: Table, other: Table) -> list[str]:
    """Their files' names, or their versions' where those are the same."""
    return [f"{table.name}_v{table.version}" if one.label == other.label else table.label for table in (one, other)]
