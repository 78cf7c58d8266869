"""Reads an export's next issue as its earlier ones were read, and says where the issue itself proves otherwise."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from bot.channel.channel import Channel
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.sandbox.reading import Parsed
from bot.sources.renames import proven_renames, respellings
from bot.tables.choices import FRACTION, NO_CHOICES, PERCENT, Choices
from bot.tables.currencies import currencies_of
from bot.tables.issues import letters, span_of
from bot.tables.measures import Column, kind_of_type
from bot.tables.settled import settled_after, settled_in
from bot.tables.table import Reading, Settled, Table

_CLOCK = re.compile(r"-?\d+:\d\d(:\d\d)?(\.\d+)?")
_NEAR, _SEVERAL, _LEAP = timedelta(14), 5, 30
_MARK_GUESSED = {NoticeKind.MARK_AS_DECIMAL, NoticeKind.MARK_AS_THOUSANDS}
_NOT_ITS_OWN = {NoticeKind.READ_AS_BEFORE, NoticeKind.AS_TOLD_BEFORE}


def with_all_proved(issues: Iterator[Table], reading: Reading) -> Table | None:
    """The first of the issues, with what the others prove where it does not, and the reading has had to guess."""
    if not (first := next(issues, None)):
        return None
    proved, kinds = first.proved, {notice.kind for notice in reading.notices}
    while (NoticeKind.DATE_ORDER_GUESSED in kinds and proved.day_first is None) or (
        kinds & _MARK_GUESSED and not proved.decimal
    ):
        if not (issue := next(issues, None)):
            break
        proved = issue.proved.then(proved)
    return first if proved == first.proved else first.model_copy(update={"proved": proved})


def known_of(issue: Table) -> Choices:
    """What was proved of its dates and its decimal mark, or else what a person said."""
    both = issue.choices.then(issue.proved)
    return Choices(day_first=both.day_first, decimal=both.decimal)


def newly_known(issue: Table, issues: Iterator[Table], said: Choices) -> Choices:
    """What was `said` of it, or it is the first of these to prove. An issue that is unlike them speaks for itself."""
    known = Choices(day_first=said.day_first, decimal=said.decimal).then(issue.proved)
    while known != NO_CHOICES and (other := next(issues, None)):
        if other.origin.id != issue.origin.id:
            is_open = other.proved.day_first is None or said.day_first is not None
            decimal = known.decimal if said.decimal or not other.proved.decimal else None
            known = Choices(day_first=known.day_first if is_open else None, decimal=decimal)
    return known


def disproved(issue: Table, known: Choices, said: Choices = NO_CHOICES) -> Choices:
    """What of `known` goes against a guess in the issue's reading, or was `said` against what it took from another."""
    told, notices = issue.choices, issue.notices
    orders = {one.facts[0] == "day" for one in notices if one.kind == NoticeKind.DATE_ORDER_GUESSED}
    # Another colleague's file proves nothing against the days that lead up to this one's own date.
    day = date.fromisoformat(issue.issue.period[:10]) if issue.issue and issue.issue.is_dated else issue.origin.day
    if said.day_first is None and (run := _run_of_days(issue)) and run[0] - _NEAR <= day <= run[1] + _NEAR:
        orders = set()
    marks = {one.facts[0] for one in notices if one.kind == NoticeKind.MARK_AS_DECIMAL}
    marks |= {"." if one.facts[0] == "," else "," for one in notices if one.kind == NoticeKind.MARK_AS_THOUSANDS}
    is_borrowed = any(one.kind in _NOT_ITS_OWN for one in notices)
    if told.day_first is not None:
        orders = {told.day_first} if is_borrowed and said.day_first is not None else set()
    if told.decimal:
        marks = {told.decimal} if is_borrowed and said.decimal else set()
    return Choices(
        day_first=known.day_first if orders - {known.day_first} and issue.proved.day_first is None else None,
        decimal=known.decimal if marks - {known.decimal} and not issue.proved.decimal else None,
    )


async def carried_over(channel: Channel, sheet: Parsed, before: Table, filled: Table) -> Choices:
    """What the issue must be read again with. It holds nothing if the first reading is already alike.

    `filled` is the last issue that had rows.
    """
    reading, own, told = sheet.reading, sheet.reading.proved, sheet.reading.choices
    kinds = {notice.kind for notice in reading.notices}
    is_open = NoticeKind.DATE_ORDER_GUESSED in kinds and own.day_first is None
    day_first = before.proved.day_first if is_open and _order_of_next_days(reading, filled) is None else None
    decimal = before.proved.decimal if kinds & _MARK_GUESSED and not own.decimal else None
    if told.decimal and own.decimal not in (None, told.decimal):
        decimal = own.decimal
    spellings = respellings(reading, before) | await proven_renames(channel, sheet, filled)
    pairs, columns = _pairs(reading, before, spellings), {one.name: one for one in reading.columns}
    types = {
        new.name.casefold(): "numbers" if old.is_duration else "text"
        for new, old in pairs
        if new.name.casefold() not in told.column_types and _keeps_its_type(columns[new.name], old)
    }
    scales = {new.name.casefold(): old.unit for new, old in pairs if {new.unit, old.unit} == {PERCENT, FRACTION}}
    widths = {new.name.casefold(): old.width for new, old in pairs if _lacks_zeros(columns[new.name], old.width)}
    carried = Choices(day_first=day_first, decimal=decimal, percentages=scales, widths=widths, spellings=spellings)
    return replace(carried, column_types=types)  # type: ignore[arg-type]


def compared(sheet: Parsed, before: Table | None, carried: Choices = NO_CHOICES) -> Parsed:
    """The issue with all that its export has proved so far, and with notices of what was carried over or differs."""
    reading = sheet.reading
    if before and (day_first := _order_of_next_days(reading, before)) is not None:
        notices = tuple(one for one in reading.notices if one.kind != NoticeKind.DATE_ORDER_GUESSED)
        proved = Choices(day_first=day_first).then(reading.proved)
        reading = reading.model_copy(update={"proved": proved, "notices": notices})
    fields: dict[str, object] = {"settled": settled_after(reading, before)}
    if before:
        fields["notices"] = (*reading.notices, *_carried_notices(reading, carried), *_differences(reading, before))
        fields["proved"] = before.proved.then(reading.proved)
    return replace(sheet, reading=reading.model_copy(update=fields))


def _run_of_days(reading: Reading) -> tuple[date, ...]:
    """The span of dates whose order was guessed, if they are days of one month. The other order would give months."""
    is_guessed = any(one.kind == NoticeKind.DATE_ORDER_GUESSED for one in reading.notices)
    span = span_of(reading) if is_guessed else ()
    return span if span and span[0].replace(day=1) == span[1].replace(day=1) and span[1].day > span[0].day + 1 else ()


def _order_of_next_days(reading: Reading, before: Table) -> bool | None:
    """The guessed order, if it goes against the export's and gives the days next to those of the issue before."""
    orders = {one.facts[0] == "day" for one in reading.notices if one.kind == NoticeKind.DATE_ORDER_GUESSED}
    run, span = _run_of_days(reading), span_of(before)
    if not (run and span) or before.proved.day_first is None or orders != {not before.proved.day_first}:
        return None
    is_next = span[0] - _NEAR <= run[1] and run[0] <= span[1] + _NEAR and span[1] - span[0] <= timedelta(31)
    return orders.pop() if is_next else None


def _pairs(reading: Reading, before: Table, spellings: dict[str, str]) -> list[tuple[Settled, Settled]]:
    """The columns that have values in this issue, and had some in an earlier one."""
    old = {letters(one.name): one for one in settled_in(before) if one.type}
    named = ((one, letters(spellings.get(one.name, one.name))) for one in settled_in(reading) if one.type)
    return [(one, old[name]) for one, name in named if name in old]


def _keeps_its_type(new: Column, old: Settled) -> bool:
    """Whether the column must keep its old type: codes stay text even if all digits, and 37:30 stays what it was."""
    if old.is_duration:
        return not new.is_duration and new.type == "text" and any(map(_CLOCK.fullmatch, new.examples))
    return old.is_code and (new.is_duration or new.type == "integer")


def _lacks_zeros(column: Column, width: int) -> bool:
    """Whether its whole numbers are codes of that width, some of which a spreadsheet has shortened."""
    low, high = column.low, column.high
    return isinstance(low, int) and isinstance(high, int) and low >= 0 and len(str(low)) < width >= len(str(high))


def _carried_notices(reading: Reading, carried: Choices) -> Iterator[Notice]:
    if ways := str(Choices(day_first=carried.day_first, decimal=None if reading.proved.decimal else carried.decimal)):
        yield Notice(NoticeKind.READ_AS_BEFORE, [ways])
    texts = [one.name for one in reading.columns if carried.column_types.get(one.name.casefold()) == "text"]
    for is_padded, kind in (True, NoticeKind.ZEROS_AS_BEFORE), (False, NoticeKind.TEXT_AS_BEFORE):
        if names := [name for name in texts if (name.casefold() in carried.widths) == is_padded]:
            yield Notice(kind, columns=names)
    for own, earlier in reading.choices.spellings.items():
        if letters(own) != letters(earlier) and any(column.name == earlier for column in reading.columns):
            yield Notice(NoticeKind.COLUMN_RENAMED, [own], columns=[earlier])


def _differences(reading: Reading, before: Table) -> Iterator[Notice]:
    own, earlier = reading.proved, before.proved.then(before.choices)
    if {own.day_first, earlier.day_first} == {True, False}:
        yield Notice(NoticeKind.READ_UNLIKE_BEFORE, [f"the {'day' if own.day_first else 'month'} first"])
    if {own.decimal, earlier.decimal} == {".", ","}:
        yield Notice(NoticeKind.READ_UNLIKE_BEFORE, [f"a decimal {'comma' if own.decimal == ',' else 'point'}"])
    is_numbered = all(any(one.kind == NoticeKind.NO_HEADER for one in own.notices) for own in (reading, before))
    if is_numbered and len(reading.columns) != len(before.columns):
        yield Notice(NoticeKind.WIDTH_CHANGED, [str(len(before.columns))], count=len(reading.columns))
    pairs = _pairs(reading, before, {})
    if rescaled := [(new, old) for new, old in pairs if new.scale and old.scale and new.scale != old.scale]:
        scales = [one.scale for one in rescaled[0]]
        yield Notice(NoticeKind.UNIT_CHANGED, scales, columns=[new.name for new, _ in rescaled])
    elif leapt := _leapt(reading, before):
        yield Notice(NoticeKind.FIGURES_LEAPT, columns=leapt)
    if changed := [
        new.name for new, old in pairs if new.type and old.type and kind_of_type(new.type) != kind_of_type(old.type)
    ]:
        yield Notice(NoticeKind.TYPE_CHANGED, columns=changed)
    for new, old in pairs:
        unit, old_unit = new.unit, old.unit
        signed, bare = (old, new) if old_unit else (new, old)
        # Percentages that are written with no sign may be fractions.
        if {unit, old_unit} == {"%", ""} and bare.is_fraction:
            unit, old_unit = unit or "fractions", old_unit or "fractions"
        elif {unit, old_unit} == {FRACTION, ""} and signed.is_fraction and not bare.is_fraction:
            unit, old_unit = ("%", "fractions") if old_unit else ("fractions", "%")
        if unit and old_unit and len({*currencies_of([unit, old_unit]).values()}) > 1:
            yield Notice(NoticeKind.UNIT_CHANGED, [unit, old_unit], columns=[new.name])


def _leapt(reading: Reading, before: Table) -> list[str]:
    """The numbers whose whole range has changed its sign, or its size as it does from dollars to cents."""
    now, then = _ranges(reading), _ranges(before)

    def has_leapt(new: tuple[float, float], old: tuple[float, float]) -> bool:
        factors = [abs(end / last) for end, last in zip(new, old, strict=True) if end and last]
        factors = factors if factors[1:] else [1]
        return min(factors) >= _LEAP or max(factors) <= 1 / _LEAP or new[1] < 0 < old[0] or old[1] < 0 < new[0]

    return [name for (name, unit), ends in now.items() if has_leapt(ends, then.get((name, unit), ends))]


def _ranges(reading: Reading) -> dict[tuple[str, str], tuple[float, float]]:
    """Each column's, by its name and unit. A few rows show no range."""
    return {
        (one.name, one.unit): (one.low, one.high)
        for one in reading.columns
        if isinstance(one.low, int | float) and isinstance(one.high, int | float)
        if one.low < one.high and reading.rows - one.missing >= _SEVERAL
    }
