"""The columns by which code joins tables."""

import ast
import re
from collections.abc import Collection, Iterator

from bot.code.effects import syntax_tree
from bot.code.queries import queries_in

_ON = re.compile(r"""(?i)\bon\s+\w+\."?([^"=]+?)"?\s*=\s*\w+\.(?:"([^"]+)"|(\w+))""")
_USING = re.compile(r"""(?i)\busing\s*\(\s*"?([^",)]+?)"?\s*\)""")
_KEEPS_ALL = re.compile(r"""(?i)['"]outer['"]|\bfull\s+(?:outer\s+)?join\b""")


def joined_by(code: str, shared: Collection[str]) -> set[frozenset[str]]:
    """The one or two names of each key. `shared` are the columns by which a `merge` that names none goes."""
    tree = syntax_tree(code)
    found = [key for node in ast.walk(tree) if isinstance(node, ast.Call) for key in _keys_of(node, shared)]
    for query in queries_in(tree):
        found += [[*filter(None, names)] for names in _ON.findall(query)] + [[one] for one in _USING.findall(query)]
    return set(map(frozenset, found))


def keeps_unmatched_rows(code: str) -> bool:
    return bool(_KEEPS_ALL.search(code))


def _keys_of(call: ast.Call, shared: Collection[str]) -> Iterator[list[str]]:
    match call:
        case ast.Call(func=ast.Attribute(attr="merge" | "join" as method), keywords=options):
            named = [name for one in options if one.arg in ("on", "left_on", "right_on") for name in _texts(one.value)]
            yield from [named] if named else ([one] for one in shared if method == "merge")
        case ast.Call(func=ast.Attribute(attr="map", value=column), args=[lookup]):
            own = [column.attr] if isinstance(column, ast.Attribute) else _texts(column)[-1:]
            for node in ast.walk(lookup):
                if isinstance(node, ast.Call) and vars(node.func).get("attr") == "set_index" and node.args:
                    yield own + _texts(node.args[0])


def _texts(node: ast.AST) -> list[str]:
    return [one.value for one in ast.walk(node) if isinstance(one, ast.Constant) and isinstance(one.value, str)]
