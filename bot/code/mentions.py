"""The columns and the values that code names."""

import ast
import builtins
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from bot.code.effects import Effects, effects_of, syntax_tree
from bot.code.queries import is_query, queries_in, texts_in, words_in

_CAPTIONING = re.compile(r"print|(set_|sup)?(title|[xy]label)|(set_)?label|legend|name|to_frame|rename_axis")
_EXPRESSIONS = {"query", "eval"}
_TESTS = {"isin", "eq", "ne", "contains", "startswith", "endswith", "get_group"}
_BY_EQUALITY = {
    *("groupby", "value_counts", "nunique", "unique", "count", "crosstab", "merge", "drop_duplicates", "duplicated"),
    *("isna", "notna", "dropna", "drop", "rename_axis"),
}
_MODULES = {"pd", "np", "plt", "today"}
_ACCESSORS = {"dt", "str", "cat", "index", "plot"}
_FRAME_ATTRIBUTES = {*_ACCESSORS, "columns", "values", "shape", "size", "empty", "loc", "iloc", "at", "T"}
_ANY_COLUMN = re.compile(
    r"\b(?:i?loc|iat|columns|select_dtypes|numeric_only|axis|melt|stack|filter|describe|drop|dropna\(|\w*duplicate[ds]"
    r"|set_index|pivot\w*|iter\w+|apply|sql|for|merge|join|to_csv|to_excel)(?!\w)"
    r"|(?:\bdf|\))\.(?:sum|mean|median|min|max|std|count|isna|corr|agg)\("
)
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")


@dataclass
class Mentions:
    names: set[tuple[str | None, str]] = field(default_factory=set)
    """What may be a column, each with the variable that it is taken from directly, if any."""
    texts: set[str] = field(default_factory=set)
    """What may be a value."""
    tested: set[str] = field(default_factory=set)
    """The texts that something is compared with."""
    numbers: set[tuple[str, int, bool]] = field(default_factory=set)
    """A column, a whole number that it is compared with, and whether it is the column's year that is compared."""

    def columns_of(self, variables: Collection[str], others: Collection[str]) -> set[str]:
        """The columns named of the table in `variables`, where `others` are known to hold other tables."""
        return {name for owner, name in self.names if owner in variables or owner not in others}


def mentions_in(code: str) -> Mentions:
    found = Mentions()
    for query in queries_in(syntax_tree(code)):
        _add_query(query, found)
    for node in _without_captions(syntax_tree(code), found):
        match node:
            case ast.Constant(value=str(text)):
                found.names.add((None, text))
                found.texts.add(text)
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn()], comparators=[right]):
                _add_test(left, right, found)
            case ast.Call(func=ast.Attribute(value=left, attr=method), args=[right, *_]) if method in _TESTS:
                _add_test(left, right, found)
            case ast.Call(func=ast.Attribute(attr=method), args=[expression, *_]) if method in _EXPRESSIONS:
                _add_expression(expression, found)
    return found


def may_use_column(code: str, column: str) -> bool:
    """Whether the code may use the column. It cannot if it picks its columns by name, and this is not among them."""
    is_named = re.search(rf"(?<!\w)(?:{re.escape(column)}|{re.escape(repr(column)[1:-1])})(?!\w)", code)
    is_picking = re.search(r"""\[\[?['"]|\bdf\.\w+\.""", code) and not _ANY_COLUMN.search(code)
    return bool(is_named) or not (is_picking or _only_picks(code))


def _only_picks(code: str) -> bool:
    """Whether each use of a table, under whatever name, is its length or ends in one column, as `sales.price` does."""
    effects = effects_of(code)
    names = {name for one in effects for name in one.reads - one.imports} - _MODULES - {*dir(builtins)}
    names -= {name for one in effects for name in one.sets if not _is_read_first(name, effects)}
    table = rf"(?<![.\w])(?:{'|'.join(map(re.escape, names))})\b"
    rows, column = r"(?:\[[^][]*\]|\.groupby\([^()]*\))*", rf"\.(?!(?:{'|'.join(_FRAME_ATTRIBUTES)})\b)\w+\b(?!\()"
    # A filter's own columns go first.
    for pattern in table + column, rf"{table}{rows}{column}|\blen\({table}{rows}\)":
        code = re.sub(pattern, "_", code)
    return bool(names) and not re.search(rf"{table}|\b(?:sql|original|open|eval|exec|globals|read_\w+)\(", code)


def _is_read_first(name: str, effects: Sequence[Effects]) -> bool:
    return name in next(one for one in effects if name in one.reads | one.sets).reads


def reads_values(code: str, column: str) -> bool:
    """Whether the code needs the column's values. Tokens serve as well to list, count, group or join by it."""
    nodes, blind = list(_without_captions(syntax_tree(code), Mentions())), list[ast.AST]()
    for node in nodes:
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr=name), args=args, keywords=more) if name in _BY_EQUALITY:
                for one in owner, *args, *(keyword.value for keyword in more):
                    blind += one.elts if isinstance(one, ast.List) else [one]
            case ast.Subscript(slice=ast.List(elts=names) | ast.Tuple(elts=[_, ast.List(elts=names)])):
                blind += names
    name = rf'(?:\w+\.)?"?{re.escape(column)}"?'
    listed = rf"(?i)(?:select|distinct|group by|,)\s*{name}(?=\s*(?:[,;]|$|(?:from|as|order|having|limit)\b))"
    counted = rf"count\(\s*(?:distinct\s+)?{name}\s*\)"

    def reads(node: ast.AST) -> bool:
        match node:
            case ast.Attribute(attr=text) | ast.Subscript(slice=ast.Constant(value=str(text))):
                return text == column
            case ast.Constant(value=str(text)):
                text = re.sub(f"{listed}|{counted}", "", text) if is_query(text) else text
                return bool(re.search(rf"(?i)(?<!\w){re.escape(column)}(?!\w)", text))
        return False

    return any(reads(node) for node in nodes if node not in blind)


def _without_captions(node: ast.AST, found: Mentions) -> Iterator[ast.AST]:
    """Walks the code, past the texts that only label something. Notes each column that is picked on the way."""
    yield node
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Subscript(value=value, slice=ast.Constant(value=str()), ctx=ast.Store()):
            children = [value]
        case ast.Subscript(value=ast.Name(id=owner), slice=ast.Constant(value=str(name))):
            found.names.add((owner, name))
            found.texts.add(name)
            children = []
        case ast.Attribute(value=value, attr=name, ctx=ast.Load()) if _may_be_column(value, name):
            found.names.add((value.id if isinstance(value, ast.Name) else None, name))
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name) as function, args=args, keywords=keywords):
            is_caption = name == "rename" or _CAPTIONING.fullmatch(name)
            receiver = [function.value] if isinstance(function, ast.Attribute) else []
            children = [*receiver, *(arg for arg in args if not (is_caption and isinstance(arg, ast.Constant)))]
            children += keywords
        case ast.keyword(arg=str(name), value=ast.Constant()) if _CAPTIONING.fullmatch(name):
            children = []
        case ast.JoinedStr(values=parts):
            children = [part for part in parts if isinstance(part, ast.FormattedValue)]
    for child in children:
        yield from _without_captions(child, found)


def _may_be_column(owner: ast.expr, name: str) -> bool:
    match owner:
        case ast.Name(id=module) if module in _MODULES:
            return False
        case ast.Attribute(attr=accessor) if accessor in _ACCESSORS:
            return False
    return name not in _FRAME_ATTRIBUTES


def _add_test(left: ast.expr, right: ast.expr, found: Mentions) -> None:
    listed = right.elts if isinstance(right, ast.List | ast.Tuple | ast.Set) else [right]
    values = [node.value for node in listed if isinstance(node, ast.Constant)]
    found.tested |= {value for value in values if isinstance(value, str)}
    match left:
        case ast.Attribute(value=ast.Attribute(value=dates, attr="dt"), attr="year"):
            left, is_year = dates, True
        case _:
            is_year = False
    match left:
        case ast.Attribute(attr=column) | ast.Subscript(slice=ast.Constant(value=str(column))):
            whole = [int(value) for value in values if isinstance(value, int | float) and float(value).is_integer()]
            found.numbers |= {(column, number, is_year) for number in whole}


def _add_query(query: str, found: Mentions) -> None:
    found.names |= {(None, word) for word in words_in(query)}
    found.tested |= (texts := {text.strip("%") for text in texts_in(query)})
    found.texts |= texts
    compared = re.findall(r'(?i)(year\s*\(\s*)?"?(\w+)"?\s*\)?\s*=\s*(\d+)(?![.\w])', query)
    found.numbers |= {(column, int(number), bool(year)) for year, column, number in compared}


def _add_expression(expression: ast.expr, found: Mentions) -> None:
    for node in ast.walk(expression):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            quoted = {one or other for one, other in _QUOTED.findall(node.value)}
            found.texts |= quoted
            found.tested |= quoted
            words = re.findall(r"`(.+?)`|(?<![@.\w])(\w+)", _QUOTED.sub("", node.value))
            found.names |= {(None, one or other) for one, other in words}
            compared = re.findall(r"(\w+)`?\s*[=!]=\s*(\d+)(?![.\w])", node.value)
            found.numbers |= {(column, int(number), False) for column, number in compared}
