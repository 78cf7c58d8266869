"""Which of a thread's cells an answer rests on, judged from their code. In doubt, a cell stays.

Running the result cannot settle this alone: a cleaning step may change nothing this week, and much the next.
"""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from bot.messages import Cell

_EDITING_METHODS = {
    *("append", "extend", "insert", "pop", "popitem", "remove", "discard", "clear", "add", "update", "setdefault"),
    *("sort", "reverse", "fill", "shuffle", "seed", "fit", "fit_transform", "fit_predict", "set_option", "use"),
    *("setattr", "exec", "globals"),
}
_READS_WHOLE_ROWS = {"drop_duplicates", "duplicated", "dropna", "merge", "columns", "select_dtypes"}
_PEEKS = {"head", "tail", "sample", "info", "dtypes", "dtype", "columns", "shape", "unique"}
_CONVERSIONS = {"print", "display", "list", "tolist", "to_list", "to_string"}
_DEFINITIONS = ast.FunctionDef | ast.ClassDef


def needed_cells(cells: Sequence[Cell], wanted: Collection[int]) -> list[int]:
    """The places of the `wanted` cells and of those that they depend on."""
    trees = [ast.parse(cell.code) for cell in cells]
    functions = {node.name for tree in trees for node in ast.walk(tree) if isinstance(node, _DEFINITIONS)}
    names: set[str] = set()
    words: set[str] = set()
    tables: dict[str, str] = {}
    needed: list[int] = []
    for place, (cell, tree) in reversed(list(enumerate(zip(cells, trees, strict=True)))):
        # What was done to a table's variable is undone when another version takes its name.
        replaced = {name for name, table_id in cell.tables.items() if tables.get(name, table_id) != table_id}
        names -= replaced
        columns = {column for owner, column in _columns_set(tree) if owner not in replaced}
        sets_column = bool(columns & words or (columns and words & _READS_WHOLE_ROWS))
        if place in wanted or names & _bound(tree) or sets_column or _edited_names(tree, functions) - replaced:
            certain: set[str] = set()
            free = _free(tree.body, certain)
            names = (names - certain) | free
            words |= _words(tree)
            tables |= cell.tables
            needed.insert(0, place)
    return needed


def without_unread_tables(cells: Sequence[Cell]) -> list[Cell]:
    """A cell is given every table whose name occurs in it, be it only in a comment or as the name of a column."""
    read: set[tuple[str, str]] = set()
    bound: dict[str, str] = {}
    certain: set[str] = set()
    for cell in cells:
        certain -= {name for name, table_id in cell.tables.items() if bound.get(name) != table_id}
        bound |= cell.tables
        names = _free(ast.parse(cell.code).body, certain) | set(re.findall(r"original\(\W*(\w+)", cell.code))
        read |= {(name, table_id) for name, table_id in cell.tables.items() if name in names}
    return [cell.model_copy(update={"tables": dict(sorted(read & cell.tables.items()))}) for cell in cells]


def is_peek(code: str, tables: Collection[str]) -> bool:
    """The cell only looks at what a table is like, as in `print(df.dtypes)` or `df["region"].unique()`."""
    return all(isinstance(line, ast.Expr) and _peeks(line.value, tables) for line in ast.parse(code).body)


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


def _free(body: Sequence[ast.stmt], certain: set[str]) -> set[str]:
    """The names that are read before they are certain to be set. Adds the latter to `certain`."""
    free: set[str] = set()
    for line in body:
        if isinstance(line, ast.If):
            free |= _read(line.test) - certain | _free(line.body, set(certain)) | _free(line.orelse, set(certain))
        elif isinstance(line, ast.For):
            inner = _free(line.body, certain | _bound(line.target)) | _free(line.orelse, set(certain))
            free |= _read(line.iter) - certain | inner
        else:
            free |= _read(line) - certain
        if isinstance(line, ast.Assign):
            certain.update(*map(_bound, line.targets))
        elif isinstance(line, ast.Import | ast.ImportFrom):
            certain |= _bound(line)
    return free


def _read(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Load() | ast.Del()) | ast.AugAssign(target=ast.Name(id=name)):
                names.add(name)
            case ast.Constant(value=str(text)):
                # The way that `DataFrame.query` reads a variable.
                names.update(re.findall(r"@(\w+)", text))
    return names


def _bound(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.alias(name=name, asname=asname):
                names.add(asname or name.partition(".")[0])
    return names


def _words(tree: ast.AST) -> set[str]:
    """Everything that may be the name of a column."""
    words = set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=text) | ast.Constant(value=str(text)):
                words |= {text, *re.findall(r"\w+", text), *re.findall("`(.+?)`", text)}
    return words


def _columns_set(tree: ast.AST) -> set[tuple[str, str]]:
    return {column for node in ast.walk(tree) if (column := _column_set(node)) is not None}


def _column_set(node: ast.AST) -> tuple[str, str] | None:
    match node:
        case ast.Subscript(value=ast.Name(id=owner), slice=ast.Constant(value=str(column)), ctx=ast.Store()):
            return owner, column
    return None


def _edited_names(tree: ast.Module, functions: Collection[str]) -> set[str | None]:
    """Those through which it may change an object from an earlier cell, for which any other name may stand too."""
    own = {
        name
        for line in ast.walk(tree)
        if isinstance(line, ast.Assign) and isinstance(line.value, ast.Call | ast.BinOp | ast.List | ast.Dict)
        for target in line.targets
        for name in _bound(target)
    } - _free(tree.body, set())
    return set(map(_root, _edited(tree, functions))) - own


def _edited(tree: ast.Module, functions: Collection[str]) -> Iterator[ast.expr]:
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                if _column_set(node) is None:
                    yield node
            case ast.AugAssign(target=ast.Name() as target):
                yield target
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name), keywords=keywords):
                if name in _EDITING_METHODS or name in functions or any(word.arg == "inplace" for word in keywords):
                    yield node.func


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
