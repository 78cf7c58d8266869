"""Finds what was typed into code and is only true of the day or the data that it was written for."""

import ast
import re
from collections.abc import Iterator

from bot.code.effects import syntax_tree
from bot.code.queries import is_query, queries_in

_PERIOD = r"(?:day|week|weekend|fortnight|month|quarter|year|(?:mon|tues|wednes|thurs|fri|satur|sun)day)s?"
_RELATIVE = re.compile(
    rf"\b(?:(?:last|past|previous|prior|this|current|next)\s+"
    rf"(?:(?!by |per |for |in )\w+\s+){{0,2}}?{_PERIOD}\b(?!\s+(?:of|in)\s+\w*\s*\d{{4}})"
    rf"|{_PERIOD}\s+ago|{_PERIOD}[ -]to[ -]date|today|yesterday|tomorrow|[ymqw]td)\b",
    re.IGNORECASE,
)
_DATE = re.compile(r"\b(?:(?:19|20)\d\d(?:[-/]\d\d?(?:[-/]\d\d?)?|-?[QW]\d\d?)|\d\d?[/.]\d\d?[/.](?:19|20)\d\d)\b")
_DATE_MAKERS = {"Timestamp", "Period", "date", "datetime"}
_DATE_PARTS = {"year", "quarter", "month", "week"}
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_SQL_NUMBER = re.compile(r"(?<![\w.])(?:[1-9]\d*|0)(?:\.\d+)?(?![\w.])")
_SQL_TODAY = re.compile(r"(?i)\bcurrent_(?:date|timestamp)\b|\b(?:today|now)\(\)")
_SQL_DATE_PART = re.compile(r"(?i)\b(year|quarter|month|week)\b[^()=]*(?:\([^()]*)?\)\s*=\s*(\d+)")
_CONSTANTS = {255, 365, 365.25, 1024, 1.96}


def relative_phrase(question: str) -> str | None:
    """The question's first phrase for a time that moves with the day, such as "last week"."""
    found = _RELATIVE.search(question)
    return found[0] if found else None


def typed_dates(code: str, asked: str) -> list[str]:
    """The dates in the code, apart from those whose year or text someone asked for."""
    dates = (date for node in ast.walk(syntax_tree(code)) for date in _dates_in(node))
    return [date for date in dict.fromkeys(dates) if not any(year in asked for year in re.findall(r"\d{4}", date))]


def uses_today(code: str) -> bool:
    is_named = any(isinstance(node, ast.Name) and node.id == "today" for node in ast.walk(syntax_tree(code)))
    return is_named or any(_SQL_TODAY.search(query) for query in queries_in(syntax_tree(code)))


def copied_numbers(code: str, printed: str, asked: str) -> list[str]:
    """The numbers in the code that an earlier cell printed and nobody asked for. Round ones may be chance."""
    seen, given = (set(map(float, _NUMBER.findall(text.replace(",", "")))) for text in (printed, asked))
    values = (node.value for node in ast.walk(syntax_tree(code)) if isinstance(node, ast.Constant))
    in_queries = (
        ast.literal_eval(one) for query in queries_in(syntax_tree(code)) for one in _SQL_NUMBER.findall(query)
    )
    numbers = [value for value in (*values, *in_queries) if isinstance(value, int | float) and _is_particular(value)]
    return [str(number) for number in dict.fromkeys(numbers) if number in seen - given]


def _dates_in(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(value=str(text)):
            yield from _DATE.findall(text)
            yield from (" ".join(found) for found in _SQL_DATE_PART.findall(text) if is_query(text))
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name in _DATE_MAKERS:
            first = next(iter([*node.args, *(keyword.value for keyword in node.keywords)]), None)
            if isinstance(first, ast.Constant) and isinstance(first.value, int):
                yield ast.unparse(node)
        case ast.Compare(left=ast.Attribute(attr=part), comparators=[ast.Constant(value=int(number))]):
            if part in _DATE_PARTS:
                yield f"{part} {number}"


def _is_particular(number: float) -> bool:
    digits = re.sub(r"\D", "", str(number)).strip("0")
    is_year = isinstance(number, int) and 1900 <= number <= 2100
    return len(digits) >= 3 and not is_year and number not in _CONSTANTS
