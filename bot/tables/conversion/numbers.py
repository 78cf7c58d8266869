"""Numbers as people write them: 1,234.50, 1.234,50, $12, 30% and (45)."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.choices import PERCENT, Choices, DecimalMark
from bot.tables.conversion.converted import MIXED, Converted, Habits
from bot.tables.conversion.spellings import AMOUNT, CENTS, GROUPING, RARE_CODES
from bot.tables.currencies import THREE_DECIMALS, currencies_of
from bot.tables.grid import TEXT, Mask, bytes_of, edge_bytes, mask, matches, without
from bot.tables.months import MONTHS

IDENTIFIER = r"0[0-9]+|-?[0-9]{16,}|\+[0-9][0-9 ]{8,}|0[0-9]*(?: [0-9]+)+"
"""What a number would destroy: leading zeros, more digits than a float holds, a telephone number."""
EITHER_MARK = r"[1-9][0-9]{0,2}[.,][0-9]{3}"
MONEY_NAME = re.compile(
    r"(?i)amount|amt|price|cost|total|value|revenue|sales|paid|pay|fee|salary|balance|debit|credit|gross|\bnet\b|spen[dt]|"
    r"income|budget|profit|tax|betrag|preis|umsatz|montant|prix|importe|precio|valor|kwota|bedrag|金额|金額"
)
COUNT_WORDS = "qty|quantity|units|days|hours"
CONTINENTAL_MONEY = re.compile(
    r"(?i)(?:betrag|preis|umsatz|kosten|\bgehalt|montant|prix|import[eo]|pre(?:ci|ç|zz)o|monto|ventas|sueldo|salario|"
    r"kwota|bedrag|prijs|harga|fiyat|tutar)s?(?![a-z])"
)
"""In the name of a column of money, in languages that write a thousand as 1.000."""
_WITH_WORD = re.compile(
    r"(?:(?P<before>[^\W\d_]{2,3}\.?(?= )|R(?= ?\d+[.,]\d)|R[Mp]\.?) ?)?-?\d[\d.,]*"
    r"(?(before)|(?: |(?=\D\D|g))(?P<after>[^\W\d_]{1,5}\.?|/[-=])(?:\(s\))?)"
)
_NO_UNIT = re.compile(rf"(?i:st|nd|rd|th|er|[ap]m|k|[bm]n|mio|{'|'.join(MONTHS)})|[A-Z]|AD|BCE?")
"""An ordinal, a time, a date, a grade, or a scale without which the number would be wrong."""
_SCALED = re.compile(r"-?(?P<sign>[$€£]?)-?\d[\d,]*(?P<fraction>\.\d+)? ?(?P<letter>[kKMB]|bn|)")
CODE_NAME = re.compile(r"(?i)(\b|_)(id|no|number|code|ref\w*|order|period|type|grade)\b")
_AMOUNT, _AS_ZERO = re.compile(AMOUNT), bytes.maketrans(b"123456789", b"0" * 9)
_PARTS = pa.struct({name: TEXT for name in _AMOUNT.groupindex if name != "digits"})
_EXACT, _EXACT_CENTS = 1e15, 1e13


def plain_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The column as numbers, if Arrow can cast it as it stands with nothing lost, which is the quick way."""
    for kind in pa.int64(), pa.float64():
        try:
            column[:100].cast(kind)
            # In one piece, numpy needs no copy of it, here or later.
            values = column.cast(kind).combine_chunks()
        except pa.ArrowInvalid:
            continue
        known, limit = values.drop_null().to_numpy(), _EXACT if kind == pa.int64() else _EXACT_CENTS
        # NaN fails this too.
        if not -limit < known.min(initial=0) <= known.max(initial=0) < limit:
            return None
        # A zero, a plus and a minus all sort before "1".
        is_suspect = edge_bytes(column, 0) < ord("1")
        is_code = is_suspect.any() and matches(column.filter(is_suspect), f"{IDENTIFIER}|0x.*").any()
        return None if is_code else pa.chunked_array([values])
    return None


def too_long(texts: pa.Array, values: pa.Array) -> Mask:
    """Which texts have digits, down to their cents, that their float does not."""
    is_long = mask(pc.greater_equal(pc.abs(values.cast(pa.float64(), safe=False)), _EXACT_CENTS))
    for place in np.flatnonzero(is_long):
        text, value = texts[place].as_py(), values[place].as_py()
        written = re.sub(r"\D", "", text).strip("0")
        whole = len(f"{abs(value):.0f}")
        spellings = (repr(value), f"{value:.{max(0, len(written) - whole)}f}")
        is_kept = any(written == re.sub(r"e.*|\D", "", spelling).strip("0") for spelling in spellings)
        is_long[place] = not is_kept and not re.search(r"\d[eE][-+]?\d", text)
    return is_long


def decimal_mark(texts: pa.Array) -> DecimalMark | None:
    """The mark that these cells prove, if they prove one."""
    return _proven(*_readable(_parts(texts)["digits"]))


def to_numbers(texts: pa.Array, habits: Habits) -> Converted:
    parts = _parts(texts)
    digits = parts["digits"]
    with_point, with_comma = _readable(digits)
    mark, notices = _choose_mark(parts, with_point, with_comma, habits)
    proved = Choices(decimal=None if habits.has_decimals else _proven(with_point, with_comma))
    # A cell that only one mark can explain is read with that mark, whatever the column's.
    is_comma = with_comma & (~with_point | (mark == ","))
    if matches(digits, f".*{GROUPING}.*").any():
        digits = pc.replace_substring_regex(digits, GROUPING, "")
    bare = pc.replace_substring(digits, ",", "")
    if is_comma.any():
        bare = pc.if_else(is_comma, pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", "."), bare)
    opened = _is(parts["open"], "(") | _is(parts["inner"], "(")
    is_number = (with_point | with_comma) & (opened == (_is(parts["shut"], ")") | _is(parts["end"], ")")))
    bare = without(bare, pa.array(~is_number))
    is_negative = opened | _is(parts["sign"], "-", "'-", "−", "–") | _is(parts["inner"], "-", "−")
    is_negative |= matches(parts["end"], "-|.*dr.?")
    # A card's statement marks only its credits, which go against the charges.
    if not is_negative.any() and 2 * _is(parts["end"], "").sum() >= len(texts) > 2:
        is_negative = matches(parts["end"], ".*cr.?")
    values = bare.cast(pa.float64())
    values = pc.if_else(is_negative, pc.negate(values), values)
    if not matches(bare, ".*[.e].*|[0-9]{16,}").any():
        values = values.cast(pa.int64())
    if (opened & is_number).any():
        notices.append(Notice(NoticeKind.BRACKETS))
    return _with_unit(Converted(values, tuple(notices), proved=proved), parts, is_number)


def row_currencies(cells: pa.ChunkedArray) -> pa.Array:
    """The currency that is written in each cell, if any."""
    coded = cells.combine_chunks().dictionary_encode()
    signs = _signs(_parts(coded.dictionary)).dictionary_encode()
    codes = currencies_of({*signs.dictionary.to_pylist()} - {"", PERCENT})
    return pa.array(map(codes.get, signs.dictionary.to_pylist()), TEXT).take(signs.indices).take(coded.indices)


def shared_unit(name: str, sample: Sequence[str]) -> tuple[str, str]:
    """The word that most cells have beside their number, as in 12 kg and GHC 400.00, and a pattern for it."""
    found = [one for cell in sample[:: len(sample) // 40 + 1] if (one := _WITH_WORD.fullmatch(cell))]
    words = {(one["before"] or one["after"]).rstrip(".") for one in found}
    if 2 * len(found) <= min(len(sample), 40) or len({word.casefold().removesuffix("s") for word in words}) > 1:
        return "", ""
    word = max(words)
    pattern = rf"(?i:{word.removesuffix('s') or word}s?)(?:\.|\(s\))?"
    if all(one["after"] for one in found):
        return ("", "") if _NO_UNIT.fullmatch(word) else (word, rf" ?{pattern}$")
    # Room 12 and Week 3 are names.
    is_money = MONEY_NAME.search(name) or all(CENTS.search(one[0]) for one in found)
    return (word, rf"^{pattern} ?") if is_money and len(word) <= 3 and not CODE_NAME.search(name) else ("", "")


def is_scaled(name: str, sample: Sequence[str], habits: Habits) -> bool:
    """Whether figures are cut short, as 1.2K and $3.5M are. One letter on all of them may as well be a unit."""
    found = [one for cell in sample[:: len(sample) // 40 + 1] if (one := _SCALED.fullmatch(cell))]
    letters = {one["letter"] for one in found}
    is_money = habits.has_money or MONEY_NAME.search(name) or any(one["sign"] for one in found)
    is_short = any(one["letter"] and (one["fraction"] or one["sign"]) for one in found)
    return is_short and 2 * len(found) > min(len(sample), 40) and bool(is_money or len(letters) > 1)


def unscaled(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    for letters, power in ("[kK]", 3), ("M", 6), ("B|bn", 9):
        cells = pc.replace_substring_regex(cells, rf"([0-9]) ?(?:{letters})$", rf"\1e{power}")
    return cells


def is_coded(name: str, texts: pa.Array) -> bool:
    """Whether these are names such as AMD 5600, and not amounts in a rare currency."""
    if not matches(texts, f"(?:{RARE_CODES}).*|.*(?:{RARE_CODES})").any() or MONEY_NAME.search(name):
        return False
    is_mixed = len({*_signs(_parts(texts)).unique().to_pylist()} - {"", None}) > 1
    return not (is_mixed or matches(texts, ".*[0-9][., ][0-9]{2}.*").any())


def _signs(parts: dict[str, pa.Array]) -> pa.Array:
    return pc.if_else(pc.equal(parts["before"], ""), parts["after"], parts["before"])


def _parts(texts: pa.Array) -> dict[str, pa.Array]:
    """The groups of AMOUNT. Taking a text apart is slow, so those that differ only in their digits share the work."""
    ends, text = bytes_of(texts.cast(TEXT))
    shapes = _cut(ends, text.tobytes().translate(_AS_ZERO)).dictionary_encode()
    own, places = [*map(_AMOUNT.fullmatch, shapes.dictionary.to_pylist())], shapes.indices.to_numpy()
    found = pa.array([one and one.groupdict() for one in own], _PARTS)
    parts = {name: part.take(places) for name, part in zip(found.type.names, found.flatten(), strict=True)}
    spans = np.array([_digits_span(one) if one else (0, 0) for one in own], np.int64).reshape(-1, 2)
    edges = np.append((ends[:-1, None] + spans[places]).ravel(), ends[-1])
    digits = _cut(edges, text).take(pa.array(np.arange(0, 2 * len(texts), 2), mask=mask(parts["sign"].is_null())))
    return parts | {"digits": digits}


def _digits_span(amount: re.Match[str]) -> tuple[int, int]:
    """Where the amount's digits start and end, in bytes, and without the dash of 12,-."""
    start = len(amount.string[: amount.start("digits")].encode())
    return start, start + len(amount["digits"].rstrip("-–").encode())


def _cut(ends: NDArray[np.int64], text: bytes | NDArray[np.uint8]) -> pa.Array:
    return pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(text))


def _is(part: pa.Array, *spellings: str) -> Mask:
    return mask(pc.is_in(part, pa.array(spellings)))


def _readable(digits: pa.Array) -> tuple[Mask, Mask]:
    """Which cells are numbers with a decimal point, and which with a decimal comma."""

    def pattern(group: str, mark: str, lakhs: str = "") -> str:
        whole = rf"[0-9]*|[1-9][0-9]{{0,2}}{lakhs}(?:(?:{group}|{GROUPING})[0-9]{{3}})+"
        return rf"(?:{whole})(?:{mark}[0-9]*)?(?:e[-+]?[0-9]+)?"

    # India groups in twos above the thousands.
    return matches(digits, pattern(",", r"\.", "(?:,[0-9]{2})*")), matches(digits, pattern(r"\.", ","))


def _proven(with_point: Mask, with_comma: Mask) -> DecimalMark | None:
    points, commas = np.sum(with_point & ~with_comma), np.sum(with_comma & ~with_point)
    return "." if points > commas else "," if commas > points else None


def _choose_mark(
    parts: dict[str, pa.Array], with_point: Mask, with_comma: Mask, habits: Habits
) -> tuple[DecimalMark, list[Notice]]:
    if habits.choices.decimal:
        return habits.choices.decimal, []
    proven = _proven(with_point, with_comma)
    mark = proven or ("," if habits.is_continental else ".")
    if (with_point & ~with_comma).any() and (with_comma & ~with_point).any():
        return mark, [Notice(NoticeKind.BOTH_MARKS)]
    if proven or habits.decimal == mark == "." or not (is_unsure := matches(parts["digits"], EITHER_MARK)).any():
        return mark, []
    written = "," if "," in parts["digits"][is_unsure.argmax()].as_py() else "."
    # Money has no third decimal, but for a rate such as $3.459 a gallon, so only thousands are ever proved.
    money = {*currencies_of({*_signs(parts).filter(is_unsure).unique().to_pylist()} - {""}).values()}
    if money and money <= {"$", "USD", "GBP"} and written == "," and not habits.decimal:
        return ".", []
    has_cents = money.isdisjoint({PERCENT, *THREE_DECIMALS}) and (bool(money) or habits.is_money)
    if has_cents and written != mark:
        return mark, []
    # Nor is a rate's third decimal always a zero. And what pads 1.200 with zeros would pad 850 too.
    is_padded = matches(parts["digits"].filter(is_unsure), ".*0")
    is_uneven = is_padded.any() and matches(parts["digits"], "[1-9][0-9]{2}").any()
    if written == mark and not habits.decimal and (is_uneven or (has_cents and is_padded.all())):
        mark = "," if mark == "." else "."
    kind = NoticeKind.MARK_AS_DECIMAL if written == mark else NoticeKind.MARK_AS_THOUSANDS
    other = "point" if mark == "," else "comma"
    return mark, [Notice(kind, [written, other])]


def _with_unit(converted: Converted, parts: dict[str, pa.Array], is_number: Mask) -> Converted:
    signs = _signs(parts)
    written = {*signs.filter(is_number).unique().to_pylist()}
    if PERCENT in written:
        return _as_percentages(converted, _is(signs, PERCENT) & is_number)
    if len(codes := {*currencies_of(written - {""}).values()}) != 1:
        return replace(converted, unit=MIXED if codes else "")
    return replace(
        converted, notices=(*converted.notices, Notice(NoticeKind.CURRENCY, [max(written)])), unit=codes.pop()
    )


def _as_percentages(converted: Converted, is_signed: Mask) -> Converted:
    """Makes the column percentages. Beside 30%, a bare 0.4 is a fraction, unless bare numbers pass 1."""
    values, notices = converted.values, [*converted.notices, Notice(NoticeKind.PERCENTAGES)]
    sizes = np.abs(values.cast(pa.float64(), safe=False).fill_null(0).to_numpy())
    bare = sizes[~is_signed]
    if bare.any() and bare.max() <= 1 and (sizes[is_signed] >= 5).any():
        values = values.cast(pa.float64())
        values = pc.if_else(is_signed, values, pc.round(pc.multiply(values, 100), 12))
        notices.append(Notice(NoticeKind.FRACTIONS_AS_PERCENTAGES))
    elif bare.any():
        notices.append(Notice(NoticeKind.SOME_PERCENTAGES))
    return replace(
        converted, values=values, notices=tuple(notices), unit=PERCENT, traits=np.digitize(sizes, [1e-12, 1 + 1e-12, 5])
    )


def names_an_amount(name: str) -> bool:
    """Whether its last word is one for money or a count. That of "Tax id" is not, and a value may be anything."""
    last = "".join(re.findall(r"[^\W\d_]+", name)[-1:]).casefold()
    return last != "value" and bool(MONEY_NAME.fullmatch(last) or re.fullmatch(COUNT_WORDS, last))
