"""What a cell's statements do to variables. Every part of the bot that asks "does this change it?" asks here."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from bot.code.queries import fills_in_a_table, query_of, text_of, words_in

ANY_NAME = "*"
"""Stands for a variable that the code picks as it runs, as `globals()[name]` does."""
ARGUMENTS = "()"
"""In a function's edits, stands for whatever a caller passes to it."""

_EDITS_AND_RETURNS = re.compile(r"pop\w*|setdefault|(partial_)?fit\w*|setattr|exec|globals")
_EDITS = re.compile(
    r"append\w*|extend|insert|remove|discard|clear|add|subtract|\w*update|sort|reverse|fill\w*|put\w*|resize|shuffle"
    r"|heap\w+|seed|set_\w+|use"
)
"""These count where their value is thrown away: `seen.add(x)` is an edit, and `total = a.add(b)` is none."""
_HANDS_ON = {"zip", "enumerate", "items", "values", "get", "list", "tuple", "dict", "sorted", "reversed"}
_LISTS_FOLDER = {"listdir", "scandir", "iterdir", "walk"}
_PICKS_BY_NAME = {"globals", "locals", "vars", "eval", "exec", "original"}


@dataclass
class Effects:
    reads: set[str] = field(default_factory=set)
    """The variables that it uses as it finds them."""
    sets: set[str] = field(default_factory=set)
    """Those to which it may give a new value."""
    replaces: set[str] = field(default_factory=set)
    """Those to which it certainly does."""
    imports: set[str] = field(default_factory=set)
    """Those of the set names that stand for a library."""
    edits: set[str] = field(default_factory=set)
    """Those whose value it may change in place, as `df["x"] = 0` does."""
    shares: set[tuple[str, str, bool]] = field(default_factory=set)
    """A variable, another whose very object it may now hold, and whether that is only a part, such as `other[0]`."""
    texts: set[str] = field(default_factory=set)
    """What may name a file. `*` stands for a part that is filled in, and a listing of the folder counts as `*.*`."""
    functions: dict[str, "Effects"] = field(default_factory=dict)
    """What each function that it defines will do when it is used."""


@lru_cache(maxsize=1024)
def syntax_tree(code: str) -> ast.Module:
    """The cell's parsed code. It is shared between callers, so it must not be changed."""
    return ast.parse(code)


@lru_cache(maxsize=1024)
def effects_of(code: str) -> tuple[Effects, ...]:
    """The effects of each of the cell's top-level statements."""
    try:
        return tuple(_effects([statement]) for statement in syntax_tree(code).body)
    except (SyntaxError, ValueError):
        return ()
    except (RecursionError, MemoryError):
        # It is nested too deeply to follow.
        return (Effects(reads={ANY_NAME}, edits={ANY_NAME}),)


def assigned_names(code: str) -> set[str]:
    return {name for effects in effects_of(code) for name in effects.sets}


@lru_cache(maxsize=1024)
def definitions_in(code: str) -> list[tuple[str, str]]:
    """Each variable or function that the cell defines, with its statement, in the order written."""
    statements = zip(effects_of(code), syntax_tree(code).body, strict=False)
    return [
        (name, ast.get_source_segment(code, statement) or "")
        for effects, statement in statements
        for name in sorted(effects.sets - effects.imports)
    ]


def as_uploaded(variable: str) -> str:
    """The name under which `original("df")` counts as read: no code can change that table."""
    return f"original:{variable}"


def _effects(nodes: Iterable[ast.AST], parameters: Iterable[str] = ()) -> Effects:
    found = Effects(replaces=set(parameters))
    for node in nodes:
        _visit(node, found, found.replaces)
    return found


def _visit(node: ast.AST, found: Effects, known: set[str]) -> None:
    """Adds a node's effects to `found`. `known` has the names that are certainly set by now, and gains more."""
    children: Iterable[ast.AST | None] = ast.iter_child_nodes(node)
    match node:
        case ast.Name(name, ast.Load()):
            found.reads |= {name} - known
        case ast.Name(name):
            found.sets.add(name)
            known.add(name)
        case ast.alias(name, None) | ast.alias(_, str(name)):
            found.imports.add(name := name.partition(".")[0])
            children = [ast.Name(name, ast.Store())]
        case ast.JoinedStr(parts):
            found.texts.add("".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts))
        case ast.BinOp(_, ast.Add(), ast.Constant(str(ending))):
            found.texts.add(f"*{ending}")
        case ast.Constant(str(text)):
            found.texts.add(text)
            # This is how `DataFrame.query` reads a variable.
            found.reads |= set(re.findall(r"@(\w+)", text)) - known
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            found.functions[name] = _when_called(node.args, node.body)
            children = [*node.decorator_list, *node.args.defaults, *node.args.kw_defaults, ast.Name(name, ast.Store())]
        case ast.Assign([ast.Name(name) as target], ast.Lambda(arguments, body)):
            found.functions[name] = _when_called(arguments, [body])
            children = [*arguments.defaults, target]
        case ast.ClassDef(name):
            found.functions[name] = members = _effects(node.body)
            for method in members.functions.values():
                members.reads |= method.reads
                members.edits |= method.edits
            found.reads |= members.reads - known
            children = [*node.bases, ast.Name(name, ast.Store())]
        case ast.Lambda(arguments, body):
            _include(_when_called(arguments, [body]), found, known)
            children = arguments.defaults
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            _include(_outside_view(_effects([*node.generators, *map(ast.Expr, results)])), found, known)
            children = []
        case ast.Assign(targets, value):
            _share(targets, value, found)
            children = [value, *targets]
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
            _share([target], value, found)
            children = [value, target]
        case ast.comprehension(target, value, tests):
            _share([target], value, found)
            children = [value, target, *tests]
        case ast.For(target, value, body, otherwise):
            _share([target], value, found)
            children, known = [value, target, *body, *otherwise], set(known)
        case ast.If(test, body, otherwise):
            children, known = [test, ast.Module(body, []), ast.Module(otherwise, [])], set(known)
        case ast.Module() | ast.While() | ast.Try() | ast.ExceptHandler() | ast.match_case() | ast.BoolOp():
            known = set(known)
        case ast.Global(names):
            found.reads.update(names)
            found.edits.update(names)
        case ast.AugAssign(target):
            found.reads |= {_root(target)} - known
            found.edits.add(_root(target))
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
            found.edits.add(_root(node))
        case ast.Call(ast.Name("original"), [ast.Constant(str(name))]):
            found.reads.add(as_uploaded(name))
        case ast.Call() if query := query_of(node):
            written = text_of(query)
            found.reads |= {ANY_NAME} if written is None or fills_in_a_table(written) else words_in(written) - known
        case ast.Expr(ast.Call() as call) if _EDITS.fullmatch(_called(call)):
            _edit_by_call(call, found)
        case ast.Call(function, _, options):
            if isinstance(function, ast.Name) and function.id in _PICKS_BY_NAME:
                found.reads.add(ANY_NAME)
            if _called(node) in _LISTS_FOLDER or (_called(node) == "glob" and "'*'" in ast.unparse(node)):
                found.texts.add("*.*")
            if _EDITS_AND_RETURNS.fullmatch(_called(node)) or any(option.arg == "inplace" for option in options):
                _edit_by_call(node, found)
    for child in filter(None, children):
        _visit(child, found, known)


def _edit_by_call(call: ast.Call, found: Effects) -> None:
    """Notes a call that edits its owner, and may change or keep its arguments, as `frames.append(df)` does."""
    found.edits.add(_root(call.func))
    if not _called(call).startswith(("fit", "partial_fit", "update")):
        _share([call.func], ast.Tuple(call.args), found)


def _when_called(arguments: ast.arguments, body: Iterable[ast.AST]) -> Effects:
    parameters = {node.arg for node in ast.walk(arguments) if isinstance(node, ast.arg)}
    inside = _effects(body, parameters)
    for nested in inside.functions.values():
        _include(nested, inside, inside.sets | parameters)
    outside = _outside_view(inside)
    if outside.edits & parameters:
        outside.edits = outside.edits - parameters | {ARGUMENTS}
    return outside


def _outside_view(inside: Effects) -> Effects:
    """The effects of a function's or a comprehension's body, without its local variables."""
    edits = inside.edits | {other for name, other, _ in inside.shares if name in inside.edits}
    return Effects(reads=inside.reads, edits=edits - (inside.sets - inside.reads), texts=inside.texts)


def _include(part: Effects, found: Effects, known: set[str]) -> None:
    found.reads |= part.reads - known
    found.edits |= part.edits
    found.texts |= part.texts


def _share(targets: Iterable[ast.expr], value: ast.expr, found: Effects) -> None:
    names = [_root(one) for target in targets for one in getattr(target, "elts", [target])]
    found.shares |= {(name, other, is_part) for name in names for other, is_part in _held(value)}


def _held(value: ast.AST) -> set[tuple[str, bool]]:
    """The variables whose objects, or parts of them, the value may be or contain."""
    match value:
        case ast.Name(name):
            return {(name, False)}
        case ast.Subscript(owner) | ast.Attribute(owner):
            return {(name, True) for name, _ in _held(owner)}
        case ast.Call(function, arguments) if _called(value) in _HANDS_ON:
            parts: Iterable[ast.AST] = [function] if isinstance(function, ast.Attribute) else arguments
        case ast.comprehension(_, source):
            parts = [source]
        case ast.Call() | ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.JoinedStr() | ast.Lambda():
            parts = []
        case _:
            parts = ast.iter_child_nodes(value)
    return {held for part in parts for held in _held(part)}


def _called(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def _root(node: ast.expr) -> str:
    """The variable through which an expression such as `df.loc[0].x` reaches its object."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ANY_NAME
