"""Keeps each column's unit with its numbers: a currency, the scale of percentages, or a title's "in thousands"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.aside import Aside
from bot.tables.choices import FRACTION, PERCENT, Choices
from bot.tables.conversion.columns import column_notices
from bot.tables.conversion.converted import MIXED, Converted
from bot.tables.conversion.numbers import MONEY_NAME, row_currencies
from bot.tables.conversion.spellings import MISSING
from bot.tables.currencies import CODES, USUAL_CODES, currencies_of
from bot.tables.grid import TEXT, Grid, matches
from bot.tables.layout.naming import distinct_names
from bot.tables.workbook_checks.findings import unit_of_format

_CURRENCY_NAME = re.compile(r"(?i)currency|\bccy\b|\bcurr?\b|währung|devise|moneda|valuta|waluta|moeda|币种|通貨")
_OF_CURRENCIES = re.compile(rf"({_CURRENCY_NAME.pattern[4:]})[ _]?(code|name|symbol)?$", re.IGNORECASE)
_NO_OWN_CURRENCY = re.compile(rf"(?i)rate|%|base|home|converted|[$€£]|(?<![a-z])(?:{USUAL_CODES})(?![a-z])")
_SCALES = {
    "thousands": r"thousands|[$€£'’] ?000s?|000s|tausend|tsd\b|teur\b|milliers|miles de|migliaia|milhares|тыс|千[円元]",
    "millions": r"millions|[$€£] ?m(?:n|illion)?(?=\)|$)|millionen|mio\b|millones|milioni|milhões|млн|百万",
    "billions": r"billions|[$€£] ?b(?:n|illion)(?=\)|$)|milliarden|mrd\b|milliards|млрд",
}
_SAID = r"(?i)(?:\b(?:in|en|em|в)\s+|[(\[][^\d)]{0,12}?|, |^|: ?|：|[A-Z]{3} ?)"


def units_of(names: Sequence[str], columns: Sequence[Converted], body: Grid) -> dict[str, str]:
    """By the signs that its cells have, or else by the format of its first cells."""
    units, rows = {}, body.numbers[:20].tolist() if body.formats else []
    for name, column, place in zip(names, columns, body.cells.column_names, strict=True):
        shown = {unit_of_format(body.formats[row, place]) for row in rows if (row, place) in body.formats}
        is_number = column.values.type in (pa.int64(), pa.float64())
        if unit := column.unit or (shown.pop() if len(shown) == 1 and is_number else ""):
            units[name] = unit
    return units


def with_units(table: pa.Table, units: Mapping[str, str], cells: pa.Table, choices: Choices) -> pa.Table:
    """Puts percentages on the scale that `choices` ask for, and gives mixed amounts a column of their currencies."""
    names = table.column_names
    for place, name in reversed([*enumerate(names)]):
        if units.get(name) == MIXED:
            table = table.add_column(place + 1, _currency_name(name, names), row_currencies(cells[place]))
        elif (unit := units.get(name, "")) != (wanted := _wanted(name, unit, choices)):
            table = table.set_column(place, name, rescaled(table[place], wanted))
    return table


def recorded(units: Mapping[str, str], choices: Choices) -> dict[str, str]:
    """The units that `with_units` leaves the columns in."""
    return {name: _wanted(name, unit, choices) for name, unit in units.items() if unit != MIXED}


def rescaled(column: pa.ChunkedArray, wanted: str) -> pa.ChunkedArray:
    """From fractions to percentages, or back. 0.07 times 100 is not quite 7."""
    return pc.round(pc.multiply(column.cast(pa.float64()), 100 if wanted == PERCENT else 0.01), 12)


def value_notices(
    names: Sequence[str],
    columns: Sequence[Converted],
    units: Mapping[str, str],
    choices: Choices,
    *,
    schema: pa.Schema,
    codes: Mapping[str, set[str]],
    asides: Sequence[Aside],
) -> list[Notice]:
    """All that there is to say of a table's types, units, currencies and scale. `codes` is from `codes_in`."""
    notices = _as_rescaled([*column_notices(names, columns), *unit_notices(names, units, choices)])
    return [*notices, *_currency_notices(schema, codes), *_scale_notices(asides)]


def unit_notices(names: Sequence[str], units: Mapping[str, str], choices: Choices) -> Iterator[Notice]:
    for name, unit in units.items():
        if unit == MIXED:
            yield Notice(NoticeKind.CURRENCY_BY_ROW, [_currency_name(name, names)], columns=[name])
        elif (wanted := _wanted(name, unit, choices)) != unit:
            yield Notice(NoticeKind.PERCENTAGES_AS_BEFORE, ["30" if wanted == PERCENT else "0.3"], columns=[name])


def codes_in(table: pa.Table) -> dict[str, set[str]]:
    """The columns that hold nothing but currencies' codes, or else those named for currencies, with their values."""
    texts = [(one.name, table[place]) for place, one in enumerate(table.schema) if one.type == TEXT]
    likely = [(name, one) for name, one in texts if {*pc.utf8_upper(one[:20]).to_pylist()} - {None} <= CODES]
    found = {name: {*pc.utf8_upper(one.unique()).to_pylist()} - {None} for name, one in likely}
    coded = {name: codes for name, codes in found.items() if codes <= CODES}
    named = [] if any(coded.values()) else [(name, one.unique()) for name, one in texts if _OF_CURRENCIES.search(name)]
    return coded | {
        name: {*currencies_of(pc.utf8_upper(own.filter(~matches(own, MISSING)).drop_null()).to_pylist()).values()}
        for name, own in named
        if len(own) <= len(CODES)
    }


def _currency_notices(schema: pa.Schema, codes: Mapping[str, set[str]]) -> Iterator[Notice]:
    """Names the amounts that a column of several currencies is about: those named like it, or else beside it."""
    numbers = [
        one.name for one in schema if one.type in (pa.int64(), pa.float64()) and not _NO_OWN_CURRENCY.search(one.name)
    ]
    # ALL and TOP are codes of currencies too, but may be anything.
    usual = {*USUAL_CODES.split("|")}
    for name in [name for name, own in codes.items() if len(own) > 1 and (own & usual or _CURRENCY_NAME.search(name))]:
        words, place = _words(_CURRENCY_NAME.sub(" ", name)) - {"column", "code", "iso"}, schema.names.index(name)
        beside = [one.name for one in [*schema][max(0, place - 1) : place + 2] if one.name in numbers]
        amounts = [one for one in numbers if (words & _words(one) if words else MONEY_NAME.search(one))]
        if len(codes) > 1 and not words:
            amounts = [one for one in amounts if one in beside]
        if amounts := amounts or [
            one for one in beside if MONEY_NAME.search(one) or schema.field(one).type == pa.float64()
        ]:
            yield Notice(NoticeKind.CURRENCY_BY_ROW, [name], columns=amounts)


def _scale_notices(asides: Sequence[Aside]) -> list[Notice]:
    lines = [aside.text for aside in asides if aside.kind in ("above", "below") and len(aside.text) < 200]
    scales = [scale for scale, words in _SCALES.items() if any(re.search(f"{_SAID}(?:{words})", one) for one in lines)]
    return [Notice(NoticeKind.STATED_SCALE, [" or ".join(scales)])] if scales else []


def _as_rescaled(notices: Sequence[Notice]) -> list[Notice]:
    """Drops what is said of how percentages are written, for the columns that were put on another scale."""
    moved = {name for one in notices if one.kind == NoticeKind.PERCENTAGES_AS_BEFORE for name in one.columns}
    rest = (
        replace(one, columns=[name for name in one.columns if name not in moved])
        if one.kind == NoticeKind.PERCENTAGES
        else one
        for one in notices
    )
    return [one for one in rest if one.columns or one.kind != NoticeKind.PERCENTAGES]


def _wanted(name: str, unit: str, choices: Choices) -> str:
    return choices.percentages.get(name.casefold(), unit) if unit in (PERCENT, FRACTION) else unit


def _currency_name(name: str, names: Sequence[str]) -> str:
    return distinct_names([*names, f"{name} currency"])[-1]


def _words(name: str) -> set[str]:
    return {*re.findall(r"[^\W\d_]+", name.casefold())}
