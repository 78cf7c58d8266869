"""Finds what was typed into code and is only true of the day or the data that it was written for."""

import ast
import calendar
import re
from collections.abc import Collection, Iterator, Mapping

from bot.code.effects import syntax_tree
from bot.code.mentions import mentions_in
from bot.code.queries import is_query, queries_in

_MONTHS = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in calendar.month_name[1:])
_DATE = re.compile(
    r"\b(?:(?:19|20)\d\d(?:[-/]\d\d?(?:[-/]\d\d?)?|-?[QW]\d\d?|(?:0[1-9]|1[0-2])[0-3]\d)"
    r"|\d\d?[/.]\d\d?[/.](?:19|20)\d\d)(?=\b|T\d)"
)
_IN_WORDS = re.compile(rf"(?:\d\d?[ -])?(?:{_MONTHS})(?:[ -]\d\d?,?)?(?:[ -]\d{{4}})?|Q[1-4](?: \d{{4}})?")
_MAY_AS_VERB = re.compile(r"\bmay (?!\d)")
_DATE_MAKERS = {"Timestamp", "Period", "date", "datetime"}
_DATE_PARTS = {"year", "quarter", "month", "week", "day"}
_YEAR = re.compile(r"(?:19|20)\d\d")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_SQL_NUMBER = re.compile(r"(?<![\w.])(?:[1-9]\d*|0)(?:\.\d+)?(?![\w.])")
_SQL_TODAY = re.compile(r"(?i)\bcurrent_(?:date|timestamp)\b|\b(?:today|now)\(\)")
_SQL_DATE_PART = re.compile(
    r"(?i)\b(year|quarter|month|week)\b(?:['\"]?(?:,|\s+from\b|\s*\()[^()=]*\))?"
    r"\s*(?:[<>=]?=|[<>]|in\s*[(\[]|between)\s*(\d+)"
)
_NO_ROWS = {"columns", "dtypes", "shape", "str"}
_SMALL = 12
_CONSTANTS = {255, 365, 365.25, 1024, 1.96}


def typed_dates(code: str) -> list[str]:
    """The dates in the code, and the years and months that it compares dates with."""
    nodes = list(ast.walk(syntax_tree(code)))
    assigned = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    found = (date for node in nodes for date in (*_dates_in(node), *_periods_tested(node, assigned)))
    return list(dict.fromkeys(found))


def typed_months(code: str, months: Mapping[str, int], names: Collection[str]) -> dict[str, int]:
    """The `months`, or quarters, that the code's texts and keywords name. A list of them all does not age.

    `names` are those of its tables, files and columns, in which a month is no label.
    """
    own = sorted((name for name in names if months_in(name, months)), key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, own))})(?!\w)")

    def named(node: ast.AST) -> dict[str, int]:
        found = {}
        match node:
            case ast.Constant(value=str(text)) | ast.keyword(arg=str(text)):
                found = months_in(pattern.sub(" ", text) if own else text, months)
        for child in ast.iter_child_nodes(node):
            found |= named(child)
        return found if len({*found.values()}) < len({*months.values()}) else {}

    return named(syntax_tree(code))


def months_in(text: str, months: Mapping[str, int]) -> dict[str, int]:
    """`months` has the number of each name, in lower case."""
    words = re.findall(r"(?<![^\W_])[Qq][1-4](?![^\W_])|[^\W\d_]+", _MAY_AS_VERB.sub(" ", text))
    return {one: months[one.lower()] for one in words if one.lower() in months}


def typed_rows(code: str, *, only_changed: bool = False) -> list[str]:
    """Where the code changes or drops a row by its number and, unless `only_changed`, where it reads up to one."""

    def is_number(node: ast.AST | None) -> bool:
        parts = getattr(node, "elts", [node])
        return bool(parts) and all(isinstance(one, ast.Constant) and type(one.value) is int for one in parts)

    found = []
    for node in ast.walk(syntax_tree(code)):
        match node:
            case ast.Subscript(value=ast.Attribute(attr="loc" | "iloc" | "at" | "iat"), slice=picked, ctx=use):
                row = picked.elts[0] if isinstance(picked, ast.Tuple) else picked
                is_end = isinstance(row, ast.Slice) and is_number(row.upper) and not only_changed
                found += [ast.unparse(node)] if is_end or (isinstance(use, ast.Store) and is_number(row)) else []
            case ast.Call(func=ast.Attribute(attr="drop"), args=args, keywords=options):
                rows = [one.value for one in options if one.arg == "index"]
                rows += [] if any(one.arg == "axis" for one in options) else args[:1]
                rows = [one.slice if isinstance(one, ast.Subscript) else one for one in rows]
                found += [f"drop({ast.unparse(one)})" for one in rows if is_number(one)]
            case ast.keyword(arg="nrows", value=value) if is_number(value) and not only_changed:
                found.append(ast.unparse(node))
    return found


def picks_rows_by_number(code: str, variables: Collection[str]) -> bool:
    """Whether it takes rows past the first by their place in one of these tables, as the file has them."""
    as_filed = {*variables}

    def is_as_filed(node: ast.AST) -> bool:
        match node:
            case (
                ast.Attribute(value=inner)
                | ast.Subscript(value=inner, slice=ast.Constant(value=str()) | ast.List())
                | ast.Call(func=ast.Attribute(value=inner, attr="copy" | "assign" | "rename" | "astype" | "fillna"))
            ):
                return is_as_filed(inner)
        return isinstance(node, ast.Name) and node.id in as_filed

    def reaches_past_first(picked: ast.AST) -> bool:
        row = picked.elts[0] if isinstance(picked, ast.Tuple) else picked
        ends, first = ([row.upper], 1) if isinstance(row, ast.Slice) else (getattr(row, "elts", [row]), 0)
        return any(isinstance(one, ast.Constant) and type(one.value) is int and one.value > first for one in ends)

    for statement in syntax_tree(code).body:
        picks = (one for one in ast.walk(statement) if isinstance(one, ast.Subscript) and is_as_filed(one.value))
        if any(reaches_past_first(one.slice) and getattr(one.value, "attr", "") not in _NO_ROWS for one in picks):
            return True
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                (as_filed.add if is_as_filed(value) else as_filed.discard)(name)
    return False


def uses_today(code: str) -> bool:
    is_named = any(isinstance(node, ast.Name) and node.id == "today" for node in ast.walk(syntax_tree(code)))
    return is_named or any(_SQL_TODAY.search(query) for query in queries_in(syntax_tree(code)))


def reads_the_day(code: str) -> bool:
    """Whether it uses `today`, or asks the clock, as in `pd.Timestamp.now()` and `pd.to_datetime("today")`."""
    calls = (node for node in ast.walk(syntax_tree(code)) if isinstance(node, ast.Call))
    words = (vars(one).get("attr", vars(one).get("value")) for call in calls for one in (call.func, *call.args[:1]))
    return uses_today(code) or any(word in ("today", "now", "utcnow") for word in words)


def copied_numbers(code: str, printed: str, results: Collection[float], asked: str) -> list[str]:
    """The numbers in the code that an earlier cell printed, perhaps with more digits, and that nobody asked for.

    A round one may be there by chance. It counts if a column is compared with it, or it was a cell's whole result.
    """
    seen, given = (set(map(float, _NUMBER.findall(text.replace(",", "")))) for text in (printed, asked))
    queries = queries_in(syntax_tree(code))
    values = [node.value for node in ast.walk(syntax_tree(code)) if isinstance(node, ast.Constant)]
    values += [ast.literal_eval(one) for query in queries for one in _SQL_NUMBER.findall(query)]
    tested = {number for _, number, is_year in mentions_in(code).numbers if number > 1 and not is_year}

    def is_copied(number: float) -> bool:
        decimals = len(str(number).partition(".")[2])
        if _is_particular(number) or number in tested:
            return any(round(one, decimals) == number for one in seen)
        return number > _SMALL and number != 100 and any(round(one, decimals) == number for one in results)

    numbers = (one for one in dict.fromkeys(values) if isinstance(one, int | float) and not isinstance(one, bool))
    return [str(number) for number in numbers if number not in given and is_copied(number)]


def copied_texts(code: str, printed: str, asked: str, columns: Collection[str]) -> list[str]:
    """The texts that the code picks rows by, which an earlier cell printed and nobody asked for."""
    mentions, said = mentions_in(code), asked.casefold()
    picked = {node.slice for node in ast.walk(syntax_tree(code)) if isinstance(node, ast.Subscript)}
    typed = {node.value for node in ast.walk(syntax_tree(code)) if isinstance(node, ast.Assign)}
    own = (
        part.value
        for node in picked | typed
        for part in getattr(node, "elts", [node])
        if isinstance(part, ast.Constant)
    )
    texts = {*mentions.tested, *(one for one in own if isinstance(one, str))} - {*columns}
    return [
        text
        for text in sorted(texts)
        if text.strip() and text.casefold() not in said and re.search(rf"(?<!\w){re.escape(text)}(?!\w)", printed)
    ]


def _dates_in(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(value=str(text)):
            yield from [text] if _YEAR.fullmatch(text) else _DATE.findall(text)
            yield from (" ".join(found) for found in _SQL_DATE_PART.findall(text) if is_query(text))
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name in _DATE_MAKERS:
            first = next(iter([*node.args, *(keyword.value for keyword in node.keywords)]), None)
            if isinstance(first, ast.Constant) and isinstance(first.value, int):
                yield ast.unparse(node)
            elif isinstance(first, ast.Constant) and _IN_WORDS.fullmatch(str(first.value)):
                yield str(first.value)
        case ast.Constant(value=int(number)) if 1990 <= number <= 2049:
            yield str(number)
        case ast.Call(func=ast.Attribute(attr="query"), args=[ast.Constant(value=str(text)), *_]):
            yield from (" ".join(found) for found in _SQL_DATE_PART.findall(text))


def _periods_tested(node: ast.AST, assigned: Mapping[str, ast.expr]) -> Iterator[str]:
    """The months, weeks and days that the node compares something with, by number or by name."""
    match node:
        case ast.Compare(left=left, comparators=others):
            sides = [left, *others]
        case ast.Call(func=ast.Attribute(value=left, attr="isin" | "between" | "eq" | "ge" | "le"), args=others):
            sides = [left, *others]
        case _:
            return
    sides = [assigned.get(one.id, one) if isinstance(one, ast.Name) else one for one in sides]
    values = [one.value for side in sides for one in getattr(side, "elts", [side]) if isinstance(one, ast.Constant)]
    yield from (one for one in values if isinstance(one, str) and _IN_WORDS.fullmatch(one))
    for side in sides:
        match side:
            case ast.Attribute(attr=part) | ast.Subscript(slice=ast.Constant(value=str(part))):
                # `today.month == 1` is a rule of the calendar, and picks no rows.
                if part in _DATE_PARTS - {"year"} and ast.unparse(side.value) != "today":
                    yield from (f"{part} {one}" for one in values if isinstance(one, int))


def _is_particular(number: float) -> bool:
    digits = re.sub(r"\D", "", str(number)).strip("0")
    is_year = isinstance(number, int) and 1900 <= number <= 2100
    return len(digits) >= 3 and not is_year and number not in _CONSTANTS
