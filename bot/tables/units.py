"""Keeps each column's unit with its numbers: a currency, the scale of percentages, or a title's "in thousands"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.aside import Aside
from bot.tables.choices import FRACTION, PERCENT, Choices
from bot.tables.conversion.columns import column_notices
from bot.tables.conversion.converted import MIXED, Converted
from bot.tables.conversion.numbers import COUNT_WORDS, MONEY_NAME, row_currencies
from bot.tables.conversion.spellings import MISSING, Kind, kind_of
from bot.tables.currencies import CODES, USUAL_CODES, are_different, currencies_of, home_currencies
from bot.tables.grid import TEXT, Grid, mask, matches
from bot.tables.layout.naming import distinct_names
from bot.tables.layout.sums import known_floats
from bot.tables.sheet import COUNTRY
from bot.tables.workbook_checks.findings import unit_of_format

_CURRENCY_NAME = re.compile(r"(?i)currency|\bccy\b|\bcurr?\b|währung|devise|moneda|valuta|waluta|moeda|币种|通貨")
_OF_CURRENCIES = re.compile(rf"({_CURRENCY_NAME.pattern[4:]})[ _]?(code|name|symbol)?$", re.IGNORECASE)
_CONVERTED = re.compile(r"\b(?:converted|home|base(?! (?:salary|pay|price|cost|fee|fare|rent|charge|rate)))\b")
_RATE = re.compile(
    r"\b(?:percent(?:age)?|pct|probability|ratio|factor|fx$|"
    r"(?<!hourly )(?<!daily )(?<!day )(?<!pay )(?<!room )(?<!unit )rates?$)\b"
    r"|kurs$|^taux\b|^(?:exchange|fx|conversion) rate|^rate (?:to|of)\b"
)
_NO_MONEY = (
    r"id|no|nr|num|number|code|ref|reference|sku|zip|postcode|phone|index|rank|rating|score|row|line|year|quarter|month|"
    r"week|day|age|qty|quantity|count|headcount|units|items|pieces|pcs|orders|transactions|customers|users|employees|"
    r"seats|nights|guests|shares|stock|clicks|impressions|views|visits|sessions|population|area|weight|kg|km|miles|"
    r"years|months|weeks|days|hours|hrs|minutes|seconds|duration|"
    r"anzahl|menge|stück|nummer|jahr|nombre|quantité|qté|année|n[uú]m[eé]ro|cantidad|unidades|año|quantidade|quantità|"
    r"aantal|ilość|数量"
)
"""The words for counts, measures and ids."""
_NUMBERED = re.compile(r"(?i)invoice|order|account|customer|client|product|item|store|employee|transaction")
_SAID = r"(?:\b(?:in|en|em|в)\s+|[(\[][^\d)]{0,12}?|, |^|: ?|：|[A-Z]{3} ?)"
_MONEY = rf"(?:[$€£₹¥]|(?-i:[A-Z]{{1,2}}\$|Rs\.?|kr|zł|Kč|{USUAL_CODES}))"
_SPACE = r"(?:(?<!\b\w) |(?<=[ie]n \w) )?"
"""A letter that stands apart is a scale in "en k €", but not in "Plan B $"."""
_SCALES = {
    "thousands": (
        r"thousands|['’]? ?000['’]?s|[$€£'’] ?000|tausend|tsd\b|milliers|miles de|(?<=en )miles|migliaia|milhares|"
        r"duizenden|тыс|千[円元]",
        r"k|t|thousands?|['’]?000(?:['’]?s)?|mil|t[yi]s\.",
    ),
    "millions": (r"millions|millionen|mio\b|millones|milioni|milhões|miljoenen|млн|百万", r"m|mm|ml?n|mio|millions?"),
    "billions": (r"billions|milliarden|mrd\b|milliards|млрд", r"bn?|mld|billions?"),
    "lakhs": (r"(?<=in )la(?:kh|c)s?\b", r"la(?:kh|c)s?"),
    "crores": (r"(?<=in )crores?\b", r"crores?"),
    "tens of thousands": (r"万[円元]", "万"),
}
"""The words that say so by themselves, and those that do beside a currency, as in k€ and EUR million."""
_IN_THOUSANDS = re.compile(rf"(?:{_MONEY} ?[,.]?|\(|(?<!\d)['’])000s?\b|(?<!\d )(?<![\w,.])000(?:s\b| ?{_MONEY})")
"""In a column's name."""
_CODES = CODES | {"$", "¥", "GBX", "ZAC", "ILA"}
"""Shares are quoted in pence, cents and agorot."""
_WORDS = {"euros?": "€", "dollar(s|$| account)": "$", "sterling": "£", "yen": "¥"}
_FIRST_ROWS, _MOST_HEADINGS = 20, 1000


def units_of(names: Sequence[str], columns: Sequence[Converted], body: Grid) -> dict[str, str]:
    """Each column's unit, by the signs that its cells have, or else by the format of its first cells."""
    units, rows = {}, body.numbers[:_FIRST_ROWS].tolist() if body.formats else []
    for name, column, place in zip(names, columns, body.cells.column_names, strict=True):
        shown = {unit_of_format(body.formats[row, place]) for row in rows if (row, place) in body.formats}
        is_number = column.values.type in (pa.int64(), pa.float64())
        if FRACTION in shown and is_number:
            # In a list of figures, one may be a margin and the others amounts.
            is_bare = [(row, place) not in body.formats for row in rows]
            shown |= {""} if (np.abs(known_floats(column.values[: len(rows)])[is_bare]) > 100).any() else set()
        if unit := column.unit or (shown.pop() if len(shown) == 1 and is_number else ""):
            units[name] = MIXED if _has_foreign(name, column, body.cells[place], body.text_above) else unit
    return units


def _has_foreign(name: str, column: Converted, cells: pa.ChunkedArray, titles: Sequence[str]) -> bool:
    """Whether the amounts with a sign are in another currency than the bare ones."""
    # The only sign may have stood on a total, which is gone now.
    if not column.has_bare or (len(cells) == len(column.values) and not len(row_currencies(cells).drop_null())):
        return False
    if stated := stated_currencies([name]):
        return are_different([column.unit], stated)
    home = stated_currencies(titles) or home_currencies(COUNTRY.get())
    return column.is_sign_rare and are_different([column.unit], home)


def percent_doubts(
    names: Sequence[str], columns: Sequence[pa.ChunkedArray], body: Grid, choices: Choices
) -> list[Notice]:
    """A doubt about plain numbers among percentages. A workbook stores 30% as 0.3, so a 35 may be on another scale."""
    shown = {cell for cell, code in body.formats.items() if "%" in code and unit_of_format(code) == FRACTION}
    # Formats are known only near the top.
    rows = body.numbers[: max(_FIRST_ROWS, np.searchsorted(body.numbers, max(body.formats, default=(0,))[0]))].tolist()
    doubted = []
    for name, column, place in zip(names, columns, body.cells.column_names, strict=True) if shown else ():
        is_bare = np.array([(row, place) not in shown for row in rows], bool)
        if column.type == pa.float64() and not is_bare.all() and name.casefold() not in choices.column_types:
            largest = np.abs(known_floats(column[: len(rows)])[is_bare]).max(initial=0)
            doubted += [name] if 1 < largest <= 100 else []
    return [Notice(NoticeKind.SOME_PERCENTAGES, columns=doubted)] if doubted else []


def with_units(table: pa.Table, units: Mapping[str, str], cells: pa.Table, choices: Choices) -> pa.Table:
    """Puts percentages on the scale that `choices` ask for, and gives mixed amounts a column of their currencies."""
    names = table.column_names
    for place, name in reversed([*enumerate(names)]):
        if units.get(name) == MIXED:
            own = row_currencies(cells[place])
            if len(stated := stated_currencies([name])) == 1:
                own = pc.if_else(table[place].is_valid(), own.fill_null(stated.pop()), own)
            table = table.add_column(place + 1, _currency_name(name, names), own)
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
    sections: set[str],
    asides: Sequence[Aside],
) -> list[Notice]:
    """All that there is to say of a table's types, units, currencies and scale.

    `codes` is from `codes_in`, and `sections` from `section_currencies`.
    """
    notices = [*column_notices(names, columns), *unit_notices(names, units, choices)]
    moved = {name for one in notices if one.kind == NoticeKind.PERCENTAGES_AS_BEFORE for name in one.columns}
    notices = _unsaid(notices, NoticeKind.PERCENTAGES, moved)
    notices = _unsaid(notices, NoticeKind.CURRENCY, {name for name in units if units[name] == MIXED})
    currencies = [*_currency_notices(schema, codes, units)] or _section_doubts(sections, asides, schema, units)
    return [*notices, *currencies, *_scale_notices(names, columns, units, asides)]


def unit_notices(names: Sequence[str], units: Mapping[str, str], choices: Choices) -> Iterator[Notice]:
    for name, unit in units.items():
        if unit == MIXED:
            yield Notice(NoticeKind.CURRENCY_BY_ROW, [_currency_name(name, names)], columns=[name])
        elif (wanted := _wanted(name, unit, choices)) != unit:
            yield Notice(NoticeKind.PERCENTAGES_AS_BEFORE, ["30" if wanted == PERCENT else "0.3"], columns=[name])


def codes_in(table: pa.Table) -> dict[str, set[str]]:
    """The columns of nothing but currencies' codes or signs, or else those named for currencies, with their values."""
    texts = [(one.name, table[place]) for place, one in enumerate(table.schema) if one.type == TEXT]
    likely = [(name, one) for name, one in texts if _codes_of(one[:_FIRST_ROWS]) <= _CODES]
    found = {name: _codes_of(one.unique()) for name, one in likely}
    coded = {name: codes | _of_blanks(name, table[name], codes) for name, codes in found.items() if codes <= _CODES}
    named = [] if any(coded.values()) else [(name, one.unique()) for name, one in texts if _OF_CURRENCIES.search(name)]
    return coded | {
        name: _codes_of(own.filter(~matches(own, MISSING))) for name, own in named if len(own) <= len(CODES)
    }


def _of_blanks(name: str, column: pa.ChunkedArray, codes: set[str]) -> set[str]:
    """The currency that blanks stand for, where a column names only the foreign ones."""
    if not (column.null_count and _CURRENCY_NAME.search(name)):
        return set()
    is_sparse = column.null_count > len(column) / 2 and not column[0].is_valid and _OF_CURRENCIES.fullmatch(name)
    home = stated_currencies([name]) or (home_currencies(COUNTRY.get()) if is_sparse else set())
    return {min(home)} if are_different(codes, home) else set()


def _codes_of(texts: pa.Array | pa.ChunkedArray) -> set[str]:
    return {*currencies_of({*pc.utf8_upper(texts).to_pylist()} - {None}).values()}


def _currency_notices(schema: pa.Schema, codes: Mapping[str, set[str]], units: Mapping[str, str]) -> Iterator[Notice]:
    """Notices of amounts in several currencies. Each goes by the column that is named like it, or else the nearest."""
    words = {
        name: {*_words(_CURRENCY_NAME.sub(" ", name))} - {"column", "code", "iso"} for name in codes if codes[name]
    }
    if not words:
        return
    amounts, owned, names = _amounts(schema, units, set().union(*codes.values())), defaultdict(list), schema.names
    # Beside "Original amount" and "Original currency", a plain "Amount" has been converted.
    converted = [{*_words(one)} - own for own in words.values() for one in amounts if own & {*_words(one)}]
    # An amount between two goes by the side on which the table's currencies mostly stand.
    lean = np.sign(sum((a in amounts and b in words) - (b in amounts and a in words) for a, b in pairwise(names))) / 4
    for amount in amounts:
        named = [name for name, own in words.items() if own & {*_words(amount)}]
        gaps = {name: abs(names.index(name) - names.index(amount) - lean) for name in named or words}
        for name, gap in gaps.items():
            if gap == min(gaps.values()) and (named or not words[name] or {*_words(amount)} not in converted):
                owned[name].append(amount)
    # ALL and TOP are codes of currencies too, but may be anything.
    usual = {*USUAL_CODES.split("|")}
    for name, own in codes.items():
        if owned[name] and len(own) > 1 and (own & usual or _CURRENCY_NAME.search(name)):
            yield Notice(NoticeKind.CURRENCY_BY_ROW, [name], columns=owned[name])


def _amounts(schema: pa.Schema, units: Mapping[str, str], codes: set[str]) -> list[str]:
    """The columns of numbers, but for those that are shown to hold no amounts in the currencies of their rows."""
    numbers = [one for one in schema if one.type in (pa.int64(), pa.float64())]
    amounts = [
        one for one in numbers if units.get(one.name) not in (MIXED, PERCENT, FRACTION) and _may_vary(one.name, codes)
    ]
    # Whole numbers under "Invoice" are ids, unless the table has no other amounts.
    others = [one for one in amounts if not (one.type == pa.int64() and _NUMBERED.fullmatch(one.name))]
    return [one.name for one in others or amounts]


def _may_vary(name: str, codes: set[str]) -> bool:
    """Whether a name leaves the currency open. "Units sold" and "Tax rate" do not, and "Price per unit" does."""
    words = _words(name)
    signs = {*re.findall("[$€£₹¥]", name), *({*map(str.upper, words)} & {*codes, *USUAL_CODES.split("|")})}
    return not (len({*currencies_of(signs).values()}) == 1 or _CONVERTED.search(" ".join(words)) or _is_no_money(name))


def _is_no_money(name: str) -> bool:
    # What follows these only qualifies the name, as in "Cost per day", "Due in 30 days" and "1-30 days".
    head = " ".join(_words(re.split(r"(?i)[ _](?:per|this|last|prior|previous|next)[ _]|[(/]|\d.*days", f" {name}")[0]))
    if re.search("[%#]", name) or (re.match(f"(?:{COUNT_WORDS}) ", head) and not MONEY_NAME.search(head)):
        return True
    opening = "(?:number|no|count) of|(?:n[uú]m[eé]ro|nombre) d[ei]?|anzahl|aantal|is|has"
    return bool(re.search(rf"\b(?:{_NO_MONEY})$|^(?:{opening}) ", head) or _RATE.search(head))


def _scale_notices(
    names: Sequence[str], columns: Sequence[Converted], units: Mapping[str, str], asides: Sequence[Aside]
) -> list[Notice]:
    """Notices of the scales that the file states. Beside money, a title's is for counts only if it names them."""
    texts = [one.text for one in asides if one.kind in ("above", "below") and len(one.text) < 200]
    lines = [text for text in texts if _scales_in([text])]
    said, _, excepted = " ".join(lines).casefold().partition("except")
    figures = [
        name
        for name, column in zip(names, columns, strict=True)
        if column.values.type in (pa.int64(), pa.float64())
        and not (column.is_shown_scaled or units.get(name) in (PERCENT, FRACTION))
    ]
    has_money = stated_currencies([*lines, *names]) or any(map(MONEY_NAME.search, [said, *names]))
    scaled, stated = defaultdict(list), " or ".join(_scales_in(lines))
    counts = {*filter(_is_no_money, figures)} if stated and has_money else set()
    if counts == {*figures}:
        counts = set()
    for name in figures:
        words = {*_words(name)}
        is_excepted = "per" in words & {*_words(excepted)} or (words and words <= {*_words(excepted)})
        if _IN_THOUSANDS.search(name):
            scaled["thousands"].append(name)
        elif stated and ((words and words <= {*_words(said)}) or not (name in counts or is_excepted)):
            scaled[stated].append(name)
    return [Notice(NoticeKind.STATED_SCALE, [scale], columns=own) for scale, own in scaled.items()]


def scale_doubts(grid: Grid) -> list[Notice]:
    """For a short sheet whose headings each state a scale, and not the same one."""
    if len(grid) > _MOST_HEADINGS or grid.cells.num_columns < 2 or grid.cells[1].null_count < 2:
        return []
    rows = grid.where(mask(grid.cells[1].is_null())).rows(0, _MOST_HEADINGS)
    headings = [row[0] for row in rows if row[0] and not any(row[1:])]
    stated = {own[0] for heading in headings if len(own := _scales_in([heading[:200]])) == 1}
    return [Notice(NoticeKind.MIXED_SCALES)] if len(stated) > 1 else []


def _scales_in(lines: Sequence[str]) -> list[str]:
    return [
        scale
        for scale, (words, short) in (_SCALES.items() if lines else ())
        for pair in [rf"(?<!\w)(?<!\d )(?:{_MONEY} ?(?:{short})|(?:{short}){_SPACE}{_MONEY})(?!\w| ?\d)"]
        if any(re.search(f"(?i){_SAID}(?:{words})|{pair}", line) for line in lines)
    ]


def stated_currencies(lines: Sequence[str]) -> set[str]:
    """Those that titles name by a usual code, a word or a sign, or by any code that ends them."""
    signs = re.findall(rf"(?m)[$€£₹¥]|\b(?:{USUAL_CODES}|[A-Z]{{3}}(?=\)?$))\b", text := "\n".join(lines))
    signs += [sign for word, sign in _WORDS.items() if re.search(rf"(?im)\b{word}\b", text)]
    return {*currencies_of({*signs} & (_CODES | {*"€£₹", "RMB"})).values()}


def heading_currencies(grid: Grid) -> dict[int, str]:
    """By their numbers, the rows that hold only a heading with one currency, or a caption and one."""
    if sum(not column.null_count for column in grid.cells.columns) > 2:
        return {}
    sparse, found = grid.where(grid.widths() <= min(2, grid.cells.num_columns - 1)), {}
    for number, row in zip(sparse.numbers.tolist(), sparse.rows(0, _MOST_HEADINGS), strict=False):
        first, *rest = filter(None, row)
        is_heading = kind_of(first) == Kind.TEXT and (not rest or _OF_CURRENCIES.search(first.strip(": ")))
        if is_heading and len(codes := stated_currencies([first, *rest])) == 1:
            found[number] = codes.pop()
    return found


def section_currencies(headings: Mapping[int, str], span: Sequence[int]) -> set[str]:
    """`headings` is from `heading_currencies`, and `span` has the numbers of the table's first and last rows."""
    has_sections = any(span[0] < number < span[-1] for number in headings) if len(span) else False
    return {code for number, code in headings.items() if has_sections and number < span[-1]}


def _section_doubts(
    sections: set[str], asides: Sequence[Aside], schema: pa.Schema, units: Mapping[str, str]
) -> list[Notice]:
    """A doubt if the sections are in different currencies, by their headings or the labels of their totals."""
    labels = (stated_currencies([one.text.partition(" | ")[0]]) for one in asides if one.kind == "total")
    if len({*currencies_of(sections.union(*(own for own in labels if len(own) == 1))).values()}) < 2:
        return []
    amounts = _amounts(schema, units, sections)
    return [Notice(NoticeKind.CURRENCY_BY_SECTION, columns=amounts)] if amounts else []


def _unsaid(notices: Sequence[Notice], kind: NoticeKind, names: set[str]) -> list[Notice]:
    """Drops what is said of how cells are written, for columns that have ended in another unit."""
    rest = (
        replace(one, columns=[name for name in one.columns if name not in names]) if one.kind == kind else one
        for one in notices
    )
    return [one for one in rest if one.columns or one.kind != kind]


def _wanted(name: str, unit: str, choices: Choices) -> str:
    return choices.percentages.get(name.casefold(), unit) if unit in (PERCENT, FRACTION) else unit


def _currency_name(name: str, names: Sequence[str]) -> str:
    return distinct_names([*names, f"{name} currency"])[-1]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
