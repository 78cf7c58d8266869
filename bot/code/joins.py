"""The columns by which code joins tables."""

import ast
import re
from collections.abc import Collection, Iterator

from bot.code.effects import syntax_tree
from bot.code.queries import queries_in

_ON = re.compile(r"""(?i)\bon\s+\w+\."?([^"=]+?)"?\s*=\s*\w+\.(?:"([^"]+)"|(\w+))""")
_USING = re.compile(r"""(?i)\busing\s*\(\s*"?([^",)]+?)"?\s*\)""")
_KEEPS_ALL = re.compile(r"""(?i)['"]outer['"]|\bfull\s+(?:outer\s+)?join\b""")
_LEFT = re.compile(r"""(?i)['"]left['"]|\bleft\s+(?:outer\s+)?join\b|\.(?:map|join)\(""")
_MINDS_BLANKS = re.compile(r"(?i)fillna|fill_value|coalesce|is\s*(?:na|null)\b|ifnull|indicator")


def joined_by(code: str, shared: Collection[str]) -> set[frozenset[str]]:
    """The one or two names of each key. `shared` are the columns by which a `merge` that names none goes."""
    tree = syntax_tree(code)
    found = [key for node in ast.walk(tree) if isinstance(node, ast.Call) for key in _keys_of(node, shared)]
    for query in queries_in(tree):
        found += [[*filter(None, names)] for names in _ON.findall(query)] + [[one] for one in _USING.findall(query)]
    return set(map(frozenset, found))


def keeps_unmatched_rows(code: str) -> bool:
    return bool(_KEEPS_ALL.search(code) or (_LEFT.search(code) and minds_blanks(code)))


def minds_blanks(code: str) -> bool:
    return bool(_MINDS_BLANKS.search(code))


def mapped_by(code: str) -> Iterator[tuple[str, set[str]]]:
    """Each column that the code maps by a typed dictionary, with no value for the rest, and that dictionary's keys."""
    nodes = list(ast.walk(syntax_tree(code)))
    typed = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    filled = [node.value for node in nodes if isinstance(node, ast.Attribute) and _MINDS_BLANKS.search(node.attr)]
    for node in nodes:
        match node:
            case ast.Call(func=ast.Attribute(attr="map", value=ast.Attribute() | ast.Subscript() as own), args=[by]):
                keys = vars(typed.get(ast.unparse(by), by)).get("keys", ())
                if (texts := {text for key in keys if key for text in _texts(key)}) and node not in filled:
                    yield from ((name, texts) for name in _column_of(own))


def _column_of(node: ast.expr) -> list[str]:
    return [node.attr] if isinstance(node, ast.Attribute) else _texts(node)[-1:]


def _keys_of(call: ast.Call, shared: Collection[str]) -> Iterator[list[str]]:
    match call:
        case ast.Call(func=ast.Attribute(attr="merge" | "join" as method), keywords=options):
            named = [name for one in options if one.arg in ("on", "left_on", "right_on") for name in _texts(one.value)]
            yield from [named] if named else ([one] for one in shared if method == "merge")
        case ast.Call(func=ast.Attribute(attr="map", value=column), args=[lookup]):
            for node in ast.walk(lookup):
                if isinstance(node, ast.Call) and vars(node.func).get("attr") == "set_index" and node.args:
                    yield _column_of(column) + _texts(node.args[0])


def _texts(node: ast.AST) -> list[str]:
    return [one.value for one in ast.walk(node) if isinstance(one, ast.Constant) and isinstance(one.value, str)]
