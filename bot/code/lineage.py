"""Which tables a variable was made from, judged from the thread's code."""

import ast
from collections.abc import Iterator, Sequence

from bot.messages import Cell


def made_from(variable: str, cells: Sequence[Cell]) -> list[str]:
    """Table ids. Goes backwards through the statements that set or may change whatever is wanted."""
    wanted = {variable}
    for statement in reversed([statement for cell in cells for statement in ast.parse(cell.code).body]):
        if wanted & set(_changed(statement)):
            if isinstance(statement, ast.Assign):
                wanted -= {target.id for target in statement.targets if isinstance(target, ast.Name)}
            wanted |= set(_read(statement))
    tables = {name: table_id for cell in cells for name, table_id in cell.tables.items()}
    return list(dict.fromkeys(table_id for name, table_id in tables.items() if name in wanted))


def _changed(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name):
                yield name
            case ast.Subscript(value=target, ctx=ast.Store()) | ast.Attribute(value=target, ctx=ast.Store()):
                yield from _read(target)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(id=name), "append" | "extend" | "insert" | "update"))):
                yield name


def _read(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Load()) | ast.Call(ast.Name("original"), [ast.Constant(str(name))]):
                yield name
