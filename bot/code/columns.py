"""What code does with a column's values."""

import ast
import re
from collections.abc import Collection, Iterator

from bot.code.effects import syntax_tree
from bot.code.mentions import may_use_column
from bot.code.queries import is_query, words_in

_COUNTS = {"count", "nunique", "size", "isna", "notna", "isnull", "notnull", "duplicated"}
_PIVOTED = "*"
"""Stands for the columns that a pivot makes, which are named after values."""
_SQL_COUNT = re.compile(r"(?i)\bcount\s*\([^()]*\)")
_SELECTED = re.compile(r"""(?is)((?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|[^(),])+?)\s+as\s+(?:"([^"]+)"|(\w+))""")


def columns_made_from(code: str, columns: Collection[str], new: Collection[str]) -> set[str]:
    """The names to which the code gives something worked out from these columns' values, other than a count.

    Those of its `new` columns that it does not define by name, as in a loop, may hold anything that it uses.
    """
    definitions = [pair for node in ast.walk(syntax_tree(code)) for pair in _definitions(node)]
    unnamed, found = {*new} - {name for name, _ in definitions}, set[str]()
    if pivoted := [words for name, words in definitions if name == _PIVOTED]:
        definitions += [(name, words) for name in unnamed for words in pivoted]
    elif code.strip() and any(may_use_column(code, column) for column in columns):
        found = unnamed
    while more := {name for name, words in definitions if words & {*columns, *found}} - found:
        found |= more
    return found


def _definitions(node: ast.AST) -> Iterator[tuple[str, set[str]]]:
    """Each name that the node gives a value, with the names that the value is made of."""
    match node:
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            yield name, _names_in(value)
        case ast.Call(func=ast.Attribute(attr="pivot" | "pivot_table" | "crosstab"), keywords=keywords):
            yield from ((_PIVOTED, _names_in(one.value)) for one in keywords if one.arg == "values")
        case ast.FunctionDef(name=name):
            yield name, _names_in(node)
        case ast.For(target=target, iter=value) | ast.Assign(targets=[ast.Tuple() as target], value=value):
            yield from ((name, _names_in(value)) for name in _names_in(target))
        case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend"), args=[value]):
            yield name, _names_in(value)
        case ast.Call(
            func=ast.Attribute(value=value, attr="reset_index"),
            keywords=[ast.keyword(arg="name", value=ast.Constant(value=str(name)))],
        ):
            yield name, _names_in(value)
        case ast.Call(func=ast.Attribute(attr="assign" | "agg" | "aggregate") | ast.Name(id="dict"), keywords=keywords):
            yield from ((keyword.arg, _names_in(keyword.value)) for keyword in keywords if keyword.arg)
        case ast.Assign(targets=[ast.Subscript() as target], value=value) | ast.AugAssign(target=target, value=value):
            picked = target.slice if isinstance(target, ast.Subscript) else target
            last = picked.elts[-1] if isinstance(picked, ast.Tuple) else picked
            yield from ((name, _names_in(value) | _names_in(picked)) for name in _names_in(last))
        case ast.Dict(keys=keys, values=values):
            for key, value in zip(keys, values, strict=True):
                if isinstance(key, ast.Constant):
                    old = str(key.value)
                    yield (str(value.value), {old}) if isinstance(value, ast.Constant) else (old, _names_in(value))
        case ast.Constant(value=str(text)) if is_query(text):
            for made_of, quoted, name in _SELECTED.findall(_SQL_COUNT.sub("0", text)):
                yield quoted or name, words_in(made_of) | words_in(made_of.lower())


def _names_in(node: ast.AST) -> set[str]:
    """The names that a value is made of. A column picked from a variable stands for itself, not for the variable."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name)) if name == "groupby" or name in _COUNTS:
            return set()
        case ast.Call(args=[ast.Constant(value=name)]) | ast.Tuple(elts=[_, ast.Constant(value=name)]) if (
            name in _COUNTS
        ):
            return set()
        case ast.Call(func=ast.Attribute(value=owner, attr=name), args=args, keywords=keywords):
            return {name}.union(*map(_names_in, [owner, *args, *keywords]))
        case ast.Attribute(value=ast.Name(), attr=name) if name not in ("str", "dt", "values", "loc", "iloc"):
            return {name}
        case ast.Subscript(value=ast.Name(), slice=ast.Constant(value=str(name))) | ast.Name(id=name):
            return {name}
        case ast.Constant(value=str(text)):
            return {text, *words_in(text)}
    own = {node.attr} if isinstance(node, ast.Attribute) else set()
    return own.union(*map(_names_in, ast.iter_child_nodes(node)))
