"""Tells a document that explains data, such as a dictionary, from one that holds data."""

import re
from collections.abc import Sequence

from bot.tables.conversion.spellings import is_value

Rows = Sequence[Sequence[str]]

_TITLE = re.compile(
    r"(?i)\b(dictionary|glossary|definitions|code ?book|handbook|manual|guide|read ?me"
    r"|\w*wörterbuch|glossar|definitionen|\w*handbuch|diccionario|glosario|definiciones|dictionnaire|glossaire)\b"
)
_TERM = re.compile(
    r"(?i)(column|field|term|variable|attribute|metric|measure|kpi|spalte|feld|begriff|kennzahl"
    r"|columna|campo|término|métrica|colonne|champ|terme)[sn]?( ?name)?"
)
_MEANING = re.compile(r"(?i)mean|descri|defini|expla|bedeutung|beschreibung|erklärung|signific")
_OF_A_COLUMN = re.compile(r"(?i)^(#|no\.?|nr\.?|)$|example|sample|length|size|width|position|default|beispiel|ejemplo")
_TITLE_LINES, _TITLE_LENGTH = 2, 80


def is_guide(lines: Sequence[str], tables: Sequence[Rows]) -> bool:
    """Whether a document is a guide. Numbers in a table make it data, unless the `lines` outside say otherwise."""
    data = [rows for rows in tables if not _is_glossary(rows)]
    if sum(map(len, lines)) + _size(tables) < 2 * _size(data):
        return False
    has_values = any(is_value(cell) for rows in data for row in rows for cell in row)
    return not has_values or len(data) < len(tables) or has_guide_title(lines)


def has_guide_title(lines: Sequence[str]) -> bool:
    return any(len(line) <= _TITLE_LENGTH and _TITLE.search(line) for line in lines[:_TITLE_LINES])


def _is_glossary(rows: Rows) -> bool:
    """Whether the table has terms and their meanings, and no column of amounts."""
    header, body = rows[0], rows[1:]
    if not (any(_TERM.fullmatch(name.strip()) for name in header) and any(map(_MEANING.search, header))):
        return False
    others = [place for place, name in enumerate(header) if not _OF_A_COLUMN.search(name)]
    return all(2 * sum(any(map(is_value, row[place : place + 1])) for row in body) <= len(body) for place in others)


def _size(tables: Sequence[Rows]) -> int:
    return sum(len(cell) for rows in tables for row in rows for cell in row)
