"""Tells a cell that only looks at a table from one that works something out."""

import ast
from collections.abc import Collection

from bot.code.effects import syntax_tree

_PEEKS = {"head", "tail", "sample", "info", "dtypes", "dtype", "columns", "shape", "unique"}
_CONVERSIONS = {"print", "display", "list", "tolist", "to_list", "to_string"}


def is_peek(code: str, tables: Collection[str]) -> bool:
    """Whether the cell only looks at a table, as `print(df.dtypes)` and `df["region"].unique()` do."""
    return all(isinstance(line, ast.Expr) and _peeks(line.value, tables) for line in syntax_tree(code).body)


def _peeks(node: ast.expr, tables: Collection[str]) -> bool:
    match node:
        case ast.Constant():
            return True
        case ast.Tuple(elts=parts):
            return all(_peeks(part, tables) for part in parts)
        case ast.Call(func=ast.Name(id=name), args=parts) if name in _CONVERSIONS:
            return all(_peeks(part, tables) for part in parts)
        case ast.Call(func=ast.Attribute(value=inner, attr=name)) if name in _CONVERSIONS:
            return _peeks(inner, tables)
        case ast.Call(func=inner):
            return _peeks(inner, tables)
        case ast.Attribute(value=ast.Subscript(value=ast.Name(id=table), slice=ast.Constant() | ast.List()), attr=name):
            return table in tables and name in _PEEKS
        case ast.Attribute(value=ast.Name(id=table) | ast.Attribute(value=ast.Name(id=table)), attr=name):
            return table in tables and name in _PEEKS
    return False
