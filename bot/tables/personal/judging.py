"""Judges which of a table's columns look personal, from their names and a spread of their values.

One value proves nothing: random digits pass as a phone number two times in five. So most of a column must pass. Under a
name that says what it holds, the right shape is enough; under any other, a validator must accept the values.
The validators are imported only for values of the right shape.
"""

import importlib
import ipaddress
import re
from collections.abc import Callable, Sequence

import pyarrow as pa

from bot.tables.personal import headers
from bot.tables.personal.headers import ACCOUNT, ADDRESS, BIRTH, EMAIL, IP, NAME, NUMBER, PHONE

_SPREAD, _MOST, _LONGEST = 60, 0.8, 200
_FEWEST_NUMBERS = 5
"""One random number in ten passes a check digit, so a few that do say nothing."""
_SCHEMES_BY_LENGTH = {
    9: ("nl.bsn", "ca.sin", "es.dni", "es.nie"),
    10: ("gb.nhs", "at.vnr", "se.personnummer"),
    11: ("br.cpf", "pl.pesel", "de.idnr", "be.nn", "no.fodselsnummer", "tr.tckimlik"),
    12: ("in_.aadhaar", "se.personnummer"),
    13: ("ch.ssn", "za.idnr", "kr.rrn"),
    15: ("fr.nir",),
    16: ("it.codicefiscale",),
    18: ("cn.ric", "mx.curp"),
}
_FIRM = re.compile(
    r"(?i)\b(inc|ltd|llc|llp|plc|gmbh|ag|bv|corp|corporation|co|company|group|holdings|industries|bank|university)\b"
)
_CARD_LAYOUT = re.compile(r"\d{15,16}|\d{4}([ .-]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{5}")
_DIALLED = re.compile(
    r"\(?0[1-9]\d{1,3}\)?[ /-]?\d{3,4}[ -]?\d{3,4}|0[1-9]([ .])\d\d(\1\d\d){3}|0[1-9][ -]\d{8}|"
    r"\(0[1-9]\) ?\d{4}[ -]?\d{4}|0[1-9]\d \d{3} \d\d \d\d"
)
"""A phone number as most countries write it at home. No amount starts with a zero."""
_LAID_OUT = {
    "br.cpf": re.compile(r"\d{3}\.\d{3}\.\d{3}-\d\d"),
    "es.dni": re.compile(r"\d{8}-?[A-Z]"),
    "it.codicefiscale": re.compile(r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"),
    "us.ssn": re.compile(r"\d{3}-\d\d-\d{4}"),
}
_PARTICLES = {"de", "del", "della", "di", "da", "dos", "du", "la", "le", "van", "von", "der", "den", "bin", "al", "y"}


def personal_kinds(table: pa.Table) -> list[str]:
    """For each column, what it holds if it looks personal, or else "". The cost does not grow with the rows."""
    names = table.column_names
    is_about_people = headers.is_about_people(names)
    return [
        _kind(name, _spread(column), names, is_about_people=is_about_people)
        for name, column in zip(names, table.columns, strict=True)
    ]


def is_identifying_number(text: str) -> bool:
    """Whether its shape alone shows it to be a phone, card, bank or insurance number."""
    starts_like_one = re.match(r"[+(\d]|[A-Za-z]{2} ?\d\d|[A-Z]{6}\d\d", text)
    if len(text) < 9 or not starts_like_one or re.fullmatch(r"\+\d+\.\d+", text):
        return False
    text = re.sub(r"^00(?=[1-9]\d{0,2} )", "+", " ".join(text.split()))
    is_card = _CARD_LAYOUT.fullmatch(text) and _is_card(text)
    return bool(is_card or _DIALLED.fullmatch(text) or _is_phone(text) or _is_iban(text) or _is_insurance_number(text))


def _spread(column: pa.ChunkedArray) -> list[str]:
    """Different values from all over the column, as text."""
    if pa.types.is_boolean(column.type) or pa.types.is_duration(column.type) or pa.types.is_nested(column.type):
        return []
    if column.null_count > len(column) * _MOST:
        column = column.drop_null()
    places = pa.array(range(0, len(column), max(1, len(column) // (5 * _SPREAD))), pa.int64())
    try:
        texts = column.take(places).drop_null().cast(pa.large_string()).unique().to_pylist()
    except pa.ArrowException:
        return []
    return [text[:_LONGEST].strip() for text in texts[:: max(1, len(texts) // _SPREAD)]]


def _kind(name: str, values: Sequence[str], names: Sequence[str], *, is_about_people: bool) -> str:
    for kind in headers.kinds_named(name):
        fewest = headers.fewest_bare_digits(name, kind) if kind in (PHONE, ACCOUNT, NUMBER) else 0
        are_amounts = all(one.isdigit() for one in values) and not _mostly(re.compile(f".{{{fewest}}}").match, values)
        if not are_amounts and _mostly(_SHAPES[kind], values, share=0.5):
            return kind
    if headers.may_name_people(name, is_about_people=is_about_people) and _mostly(_is_full_name, values):
        return NAME
    if headers.names_each_person(name, names) and _mostly(_is_name, values):
        return NAME
    for kind, is_valid in _VALIDATORS:
        if _mostly(is_valid, values):
            return kind
    if len(values) < _FEWEST_NUMBERS:
        return ""
    if _mostly(_is_card, values):
        return ACCOUNT
    schemes = _SCHEMES_BY_LENGTH.get(len(_compact(values[0])), ()) if _is_code(values[0]) else ()
    return NUMBER if any(_mostly(_scheme(one), values, share=0.9) for one in schemes) else ""


def _mostly(passes: Callable[[str], object], values: Sequence[str], share: float = _MOST) -> bool:
    spare = len(values) - share * len(values)
    for value in values:
        spare -= not passes(value)
        if spare < -1e-9:
            return False
    return bool(values)


def _compact(value: str) -> str:
    return re.sub(r"[ ./-]", "", value)


def _scheme(name: str) -> Callable[[str], bool]:
    return lambda value: bool(importlib.import_module(f"stdnum.{name}").is_valid(value))


def _is_code(value: str) -> bool:
    """Letters and at least five digits, and neither an amount nor a day."""
    is_other = re.fullmatch(r"-\d+|-?\d+\.\d+|\d{4}-\d\d-\d\d.*", value)
    return not is_other and bool(re.fullmatch(r"[\w ./*-]{6,40}", value)) and sum(map(str.isdigit, value)) >= 5


def _is_name(value: str) -> bool:
    return bool(re.fullmatch(r"[^\d@/:=]{1,80}", value)) and len(value.split()) <= 8 and not _FIRM.search(value)


def _is_full_name(value: str) -> bool:
    words = [word for word in re.findall(r"[^\W_]\S*", value) if word not in _PARTICLES]
    return _is_name(value) and "&" not in value and len(words) > 1 and not any(word[0].islower() for word in words)


def _is_email(value: str) -> bool:
    if not _SHAPES[EMAIL](value):
        return False
    from email_validator import EmailNotValidError, validate_email

    try:
        return bool(validate_email(value, check_deliverability=False, test_environment=True, allow_display_name=True))
    except EmailNotValidError:
        return False


def _is_phone(value: str) -> bool:
    """Whether it is a phone number with its calling code, or one written as North America writes it."""
    if not re.fullmatch(r"\+\d[\d ()./-]{6,22}|\(?\d{3}[) .-]+\d{3}[ .-]\d{4}", value):
        return False
    import phonenumbers

    try:
        number = phonenumbers.parse(value, "US")
    except phonenumbers.NumberParseException:
        return False
    return phonenumbers.is_possible_number(number) if value[0] == "+" else phonenumbers.is_valid_number(number)


def _is_ip(value: str) -> bool:
    try:
        return bool(ipaddress.ip_address(value))
    except ValueError:
        return False


def _is_card(value: str) -> bool:
    return bool(re.fullmatch(r"[2-6]\d{13,18}", digits := _compact(value))) and _scheme("luhn")(digits)


def _is_iban(value: str) -> bool:
    return bool(re.fullmatch(r"(?i)[A-Z]{2}\d\d[A-Z\d -]{11,38}", value)) and _scheme("iban")(value)


def _is_insurance_number(value: str) -> bool:
    """Whether its layout shows it to be an insurance number. A UK one has no check digit."""
    if scheme := next((name for name, layout in _LAID_OUT.items() if layout.fullmatch(value)), None):
        return _scheme(scheme)(value)
    return bool(re.fullmatch(r"[A-Z]{2}( ?\d\d){3} ?[A-D]", value))


_SHAPES: dict[str, Callable[[str], object]] = {
    EMAIL: re.compile(r"[^@]+@[^@\s]+").match,
    PHONE: re.compile(r"(?!\d{4}-\d\d-\d\d|-?\d+\.\d+$)[+(]*(\d[ ()./-]*){7,15}(\D.*)?$").match,
    BIRTH: re.compile(r"(?=.*\d)(.*\w[ ./年-]+\w+[ ,./月-]+\d|\d{8}$)").match,
    ACCOUNT: lambda value: _is_code(value) and len(value) >= 8,
    NUMBER: _is_code,
    IP: _is_ip,
    ADDRESS: re.compile(r"(?!.*://)(?=.*\d)(?=.*[^\W\d_]{2})(.*\s|.*[^\0-\u2fff])").match,
    NAME: _is_name,
}
_VALIDATORS = (
    (EMAIL, _is_email),
    (PHONE, _is_phone),
    (ACCOUNT, _is_iban),
    (NUMBER, _is_insurance_number),
    (IP, _is_ip),
)
