"""Keeps what an export's issues have shown of its columns, through those in which a column is empty or absent."""

import re
from collections.abc import Collection, Sequence

from bot.notices.kinds import NoticeKind
from bot.tables.choices import FRACTION, PERCENT
from bot.tables.currencies import USUAL_CODES, currencies_of
from bot.tables.issues import letters
from bot.tables.measures import Column, kind_of_type
from bot.tables.table import Reading, Settled

_MOST_ABSENT = 50
_TEXT_BY_ACCIDENT = {
    NoticeKind.NOT_ALL_NUMBERS,
    NoticeKind.MOSTLY_NUMBERS,
    NoticeKind.NOT_ALL_DATES,
    NoticeKind.CONTRADICTING_CELLS,
}


def settled_in(reading: Reading) -> Sequence[Settled]:
    """What is settled about each column: as recorded, or else as the reading itself shows."""
    if reading.settled:
        return reading.settled
    units, scales = units_of(reading), scales_of(reading)
    return [_shown(one, reading, units.get(one.name, ""), scales.get(one.name, "")) for one in reading.columns]


def settled_after(reading: Reading, before: Reading | None) -> tuple[Settled, ...]:
    earlier, own = {letters(one.name): one for one in (settled_in(before) if before else ())}, []
    for new in settled_in(reading):
        old = earlier.pop(letters(new.name), new)
        renamed = (one for one, name in reading.choices.spellings.items() if name == new.name)
        names = dict.fromkeys([*old.other_names, *(one for one in renamed if letters(one) != letters(new.name))])
        # A file need not show its unit, but percentages on another scale have lost theirs.
        is_rescaled = old.unit in (PERCENT, FRACTION) and new.is_fraction != old.is_fraction
        unit = new.unit or ("" if new.type and is_rescaled else old.unit)
        fields = {"name": new.name, "other_names": tuple(names), "unit": unit, "width": new.width or old.width}
        own.append((new if new.type else old).model_copy(update=fields))
    renamed_now = {letters(name) for name in reading.choices.spellings}
    return (*own, *[one for key, one in earlier.items() if key not in renamed_now][:_MOST_ABSENT])


def units_of(reading: Reading) -> dict[str, str]:
    """Each column's currency or scale of percentages. An earlier release stored only notices of them."""
    signed = (one for one in reading.notices if one.kind in (NoticeKind.CURRENCY, NoticeKind.PERCENTAGES))
    signs = {column: next(iter(notice.facts), PERCENT) for notice in signed for column in notice.columns}
    told = {column: currencies_of([sign])[sign] for column, sign in signs.items()}
    return told | {column.name: column.unit for column in reading.columns if column.unit}


def currency_columns(reading: Reading) -> dict[str, tuple[str, ...]]:
    """The columns that name each row's currency, with their commonest codes."""
    return {
        one.name: one.examples
        for one in reading.columns
        if one.examples and all(re.fullmatch(USUAL_CODES, code.upper()) for code in one.examples)
    }


def amounts_in(reading: Reading, names: Collection[str]) -> list[str]:
    """Those of the columns that have numbers with no unit of their own."""
    numbers = (one for one in reading.columns if kind_of_type(one.type) == "number" and not one.unit)
    return [one.name for one in numbers if one.name in names]


def scales_of(reading: Reading) -> dict[str, str]:
    """For each column of numbers but percentages, the scale that the file states. One that states none has ones."""
    stated = [one for one in reading.notices if one.kind == NoticeKind.STATED_SCALE]
    units, filled = units_of(reading), (one for one in reading.columns if one.missing < reading.rows)
    numbers = (one.name for one in filled if kind_of_type(one.type) == kind_of_type("integer") and not one.is_duration)
    return {
        name: " or ".join(sorted({one.facts[0] for one in stated if name in (one.columns or [name])})) or "ones"
        for name in numbers
        if units.get(name) not in (PERCENT, FRACTION)
    }


def _shown(column: Column, reading: Reading, unit: str, scale: str) -> Settled:
    if column.missing == reading.rows or column.is_hidden:
        return Settled(name=column.name)
    is_accident = any(one.kind in _TEXT_BY_ACCIDENT and column.name in one.columns for one in reading.notices)
    has_digits = not column.examples or any(re.search(r"\d", one) for one in column.examples)
    return Settled(
        name=column.name,
        type=column.type,
        unit=unit,
        scale=scale,
        is_duration=column.is_duration,
        is_code=column.type == "text" and has_digits and not is_accident,
        width=column.width,
        is_fraction=all(isinstance(end, int | float) and abs(end) <= 1 for end in (column.low, column.high)),
    )
