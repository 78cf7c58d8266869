"""Reads an export's next issue as its earlier ones were read, and says where the issue itself proves otherwise."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.channel.channel import Channel
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.sandbox.reading import Parsed
from bot.sources.renames import proven_renames, respellings
from bot.tables.choices import FRACTION, NO_CHOICES, PERCENT, Choices
from bot.tables.currencies import currencies_of
from bot.tables.issues import letters
from bot.tables.measures import Column, kind_of_type
from bot.tables.table import Reading, Table

_CLOCK = re.compile(r"-?\d+:\d\d(:\d\d)?(\.\d+)?")
_MARK_GUESSED = {NoticeKind.MARK_AS_DECIMAL, NoticeKind.MARK_AS_THOUSANDS}
_TEXT_BY_ACCIDENT = {
    NoticeKind.NOT_ALL_NUMBERS,
    NoticeKind.MOSTLY_NUMBERS,
    NoticeKind.NOT_ALL_DATES,
    NoticeKind.CONTRADICTING_CELLS,
}


async def carried_over(channel: Channel, sheet: Parsed, before: Table) -> Choices:
    """What the issue must be read again with. It holds nothing if the first reading is already alike."""
    reading, own, told = sheet.reading, sheet.reading.proved, sheet.reading.choices
    kinds = {notice.kind for notice in reading.notices}
    day_first = before.proved.day_first if NoticeKind.DATE_ORDER_GUESSED in kinds and own.day_first is None else None
    decimal = before.proved.decimal if kinds & _MARK_GUESSED and not own.decimal else None
    if told.decimal and own.decimal not in (None, told.decimal):
        decimal = own.decimal
    spellings = respellings(reading, before) | await proven_renames(channel, sheet, before)
    types = {
        new.name.casefold(): "numbers" if old.is_duration else "text"
        for new, old in _pairs(reading, before)
        if new.name.casefold() not in told.column_types and _keeps_its_type(new, old, before)
    }
    scales = {
        new.name.casefold(): old.unit
        for new, old in _pairs(reading, before)
        if {new.unit, old.unit} == {PERCENT, FRACTION}
    }
    carried = Choices(day_first=day_first, decimal=decimal, percentages=scales, spellings=spellings)
    return replace(carried, column_types=types)  # type: ignore[arg-type]


def compared(sheet: Parsed, before: Table | None, carried: Choices = NO_CHOICES) -> Parsed:
    """The issue with all that its export has proved so far, and with notices of what was carried over or differs."""
    if not before:
        return sheet
    reading = sheet.reading
    notices = (*reading.notices, *_carried_notices(reading, carried), *_differences(reading, before))
    proved = before.proved.then(reading.proved)
    return replace(sheet, reading=reading.model_copy(update={"notices": notices, "proved": proved}))


def units_of(reading: Reading) -> dict[str, str]:
    """Each column's currency or scale of percentages. An earlier release stored only notices of them."""
    signed = (one for one in reading.notices if one.kind in (NoticeKind.CURRENCY, NoticeKind.PERCENTAGES))
    signs = {column: next(iter(notice.facts), PERCENT) for notice in signed for column in notice.columns}
    told = {column: currencies_of([sign])[sign] for column, sign in signs.items()}
    return told | {column.name: column.unit for column in reading.columns if column.unit}


def _pairs(reading: Reading, before: Table) -> list[tuple[Column, Column]]:
    """The columns that both issues have values in. The type of a hidden one is that of its tokens."""
    old = {letters(one.name): one for one in before.columns if one.missing < before.rows and not one.has_tokens}
    filled = (one for one in reading.columns if one.missing < reading.rows)
    return [(one, old[letters(one.name)]) for one in filled if letters(one.name) in old]


def _keeps_its_type(new: Column, old: Column, before: Table) -> bool:
    """Codes stay text when all of them happen to be digits. 37:30 stays what it was, a text or a length of time."""
    if old.is_duration:
        return not new.is_duration and new.type == "text" and any(map(_CLOCK.fullmatch, new.examples))
    is_accident = any(one.kind in _TEXT_BY_ACCIDENT and old.name in one.columns for one in before.notices)
    has_codes = not old.examples or any(re.search(r"\d", one) for one in old.examples)
    return old.type == "text" and has_codes and not is_accident and (new.is_duration or new.type == "integer")


def _carried_notices(reading: Reading, carried: Choices) -> Iterator[Notice]:
    if ways := str(Choices(day_first=carried.day_first, decimal=None if reading.proved.decimal else carried.decimal)):
        yield Notice(NoticeKind.READ_AS_BEFORE, [ways])
    if texts := [one.name for one in reading.columns if carried.column_types.get(one.name.casefold()) == "text"]:
        yield Notice(NoticeKind.TEXT_AS_BEFORE, columns=texts)
    for own, earlier in reading.choices.spellings.items():
        if letters(own) != letters(earlier) and any(column.name == earlier for column in reading.columns):
            yield Notice(NoticeKind.COLUMN_RENAMED, [own], columns=[earlier])


def _differences(reading: Reading, before: Table) -> Iterator[Notice]:
    own, earlier = reading.proved, before.proved.then(before.choices)
    if {own.day_first, earlier.day_first} == {True, False}:
        yield Notice(NoticeKind.READ_UNLIKE_BEFORE, [f"the {'day' if own.day_first else 'month'} first"])
    if {own.decimal, earlier.decimal} == {".", ","}:
        yield Notice(NoticeKind.READ_UNLIKE_BEFORE, [f"a decimal {'comma' if own.decimal == ',' else 'point'}"])
    pairs = _pairs(reading, before)
    if changed := [new.name for new, old in pairs if kind_of_type(new.type) != kind_of_type(old.type)]:
        yield Notice(NoticeKind.TYPE_CHANGED, columns=changed)
    units, old_units = units_of(reading), units_of(before)
    for new, old in pairs:
        unit, old_unit = units.get(new.name), old_units.get(old.name)
        # Percentages that are written with no sign may be fractions.
        if {unit, old_unit} == {"%", None} and _is_fraction(new if old_unit else old):
            unit, old_unit = unit or "fractions", old_unit or "fractions"
        elif (
            {unit, old_unit} == {FRACTION, None}
            and not _is_fraction(new if old_unit else old)
            and _is_fraction(old if old_unit else new)
        ):
            unit, old_unit = ("%", "fractions") if old_unit else ("fractions", "%")
        if unit and old_unit and len({*currencies_of([unit, old_unit]).values()}) > 1:
            yield Notice(NoticeKind.UNIT_CHANGED, [unit, old_unit], columns=[new.name])


def _is_fraction(column: Column) -> bool:
    ends: Sequence[object] = column.low, column.high
    return all(isinstance(end, int | float) and abs(end) <= 1 for end in ends)
