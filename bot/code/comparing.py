"""Whether code only compares several issues of an export, and so still holds when each moves on by one.

Code that adds them up would leave out the oldest. The ways to add are endless, so only known ways to compare count.
"""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from bot.code.effects import syntax_tree
from bot.code.queries import is_query, text_of, words_in

_COMPARE = re.compile(
    r"sub(tract)?|(true)?div(ide)?|diff|pct_change|isin|eq|ne|[gl][te]|equals|compare|corr|(symmetric_)?difference"
    r"|intersection|issubset|setdiff1d|(is|all)close"
)
_PAIR = re.compile(r"merge|join|map|reindex|align|assign|DataFrame|zip|where|get")
_SHOW = re.compile(
    r"print|display|format|Series|dict|list|tuple|enumerate|items|keys|values|int|float|str|abs|round|astype|copy|len"
    r"|fillna|dropna|rename\w*|\w*_index|sort\w*|head|tail|n(larg|small)est|to_\w+|tolist|plot|barh?|line|scatter|hist"
    r"|text|annotate|legend|sql|set_\w+|\w*title|[xy]\w+|append"
)
_SPLIT = re.compile(r"groupby|pivot\w*|crosstab")
_REDUCE = re.compile(r"(cum)?(sum|prod|max|min)|mean|median|agg\w*|count|size|nunique|value_counts|describe")
_ADDS_IN_SQL = re.compile(r"(?i)\+|\b(?:greatest|least|list_\w+)\s*\(")


class _Layout(IntEnum):
    """How a value holds what it has from several issues."""

    COMPARED = 0
    BESIDE = 1
    """In columns of their own, or one at a time in a loop."""
    LISTED = 2
    """In rows or items of their own, which a sum would add up."""


@dataclass(frozen=True)
class _Value:
    issues: frozenset[int] = frozenset()
    layout: _Layout = _Layout.COMPARED
    labels: frozenset[str] = frozenset()
    """The columns that code gave it, which may say what issue a row is from."""

    @property
    def is_mixed(self) -> bool:
        return len(self.issues) > 1


class _MayAdd(Exception):
    pass


def only_compares(cells: Iterable[tuple[str, Mapping[str, int]]]) -> bool:
    """Whether the cells never add issues up. Each comes with its names for issues, and a number for each issue."""
    reader, given = _Reader(), dict[str, int]()
    try:
        for code, issues in cells:
            new = {name: _Value(frozenset([one])) for name, one in issues.items() if given.get(name) != one}
            given |= issues
            reader.given |= new
            reader.variables |= new
            reader.value(syntax_tree(code))
    except (_MayAdd, RecursionError):
        return False
    return True


def _together(values: Sequence[_Value], layout: _Layout | None = None) -> _Value:
    """The value that these make together. Those that each have all of the issues stay as they are laid out."""
    issues = frozenset[int]().union(*(one.issues for one in values))
    own = max((one.layout for one in values if one.is_mixed), default=_Layout.COMPARED)
    if len(issues) > 1 and not all(one.is_mixed for one in values if one.issues):
        if layout is None and not any(one.is_mixed for one in values):
            raise _MayAdd
        own = max(own, layout or own)
    return _Value(issues, own, frozenset[str]().union(*(one.labels for one in values)))


def _compared(values: Sequence[_Value]) -> _Value:
    return replace(_together(values, _Layout.BESIDE), layout=_Layout.COMPARED)


def _beside(value: _Value) -> _Value:
    return replace(value, layout=min(value.layout, _Layout.BESIDE))


def _listed(value: _Value) -> _Value:
    return replace(value, layout=_Layout.LISTED) if value.layout else value


def _added(values: Sequence[_Value]) -> _Value:
    """The sum of the values. Raises _MayAdd if it adds up issues, but differences may be added to anything."""
    own = [one for one in values if one.issues and (one.layout or not one.is_mixed)]
    if own[1:] and _together(own).is_mixed:
        raise _MayAdd
    return _together(values)


class _Reader:
    def __init__(self) -> None:
        self.given: dict[str, _Value] = {}
        self.variables: dict[str, _Value] = {}
        self._functions: dict[str, ast.FunctionDef | ast.Lambda] = {}

    def value(self, node: ast.AST) -> _Value:
        """Reads a statement or an expression. Raises _MayAdd."""
        match node:
            case ast.Name(id=name):
                return self.variables.get(name, _Value())
            case ast.Constant() | ast.JoinedStr() if (text := text_of(node)) and is_query(text):
                return self._query(text, self._parts(node))
            case ast.Constant(value=str(text)):
                return self.given.get(text, _Value())
            case ast.FunctionDef(name=name) as function:
                self._functions[name] = function
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as short):
                self._functions[name] = short
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple() as values):
                for target, value in zip(targets, self._parts(values)[:-1], strict=False):
                    self._set(target, value)
            case ast.Assign(targets=targets, value=source):
                for target in targets:
                    self._set(target, self.value(source))
            case ast.AnnAssign(target=target, value=ast.expr() as source) | ast.NamedExpr(target=target, value=source):
                self._set(target, self.value(source))
                return self.value(target)
            case ast.AugAssign(target=target, op=op, value=source):
                self._set(target, self.value(ast.BinOp(target, op, source)))
            case ast.For(target=target, iter=source) | ast.comprehension(target=target, iter=source):
                self._set(target, _beside(self.value(source)))
                # The second round may add to the first.
                for _ in range(2):
                    self._parts(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                for loop in node.generators:
                    self.value(loop)
                return _listed(_together(self._parts(node), _Layout.LISTED))
            case ast.BinOp(op=ast.Sub() | ast.Div() | ast.FloorDiv() | ast.BitAnd() | ast.BitXor()) | ast.Compare():
                return _compared(self._parts(node))
            case ast.BinOp(op=ast.Add() | ast.BitOr()) if not _is_text(node):
                return _added(self._parts(node))
            case ast.Subscript(value=owner, slice=picked):
                own, key = self.value(owner), self.value(picked)
                return own if own.issues else key
            case ast.Call():
                return self._call(node)
            case ast.expr() | ast.Return() | ast.keyword():
                return _together(self._parts(node), _Layout.LISTED)
            case _:
                self._parts(node)
        return _Value()

    def _parts(self, node: ast.AST) -> list[_Value]:
        return [self.value(one) for one in ast.iter_child_nodes(node)]

    def _set(self, target: ast.expr, value: _Value) -> None:
        match target:
            case ast.Name(id=name):
                self.variables[name] = value
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                for one in targets:
                    self._set(one, _beside(value))
            case ast.Subscript(value=owner) | ast.Attribute(value=owner):
                own, key = self.value(owner), getattr(getattr(target, "slice", None), "value", None)
                both = _together([own, value], _Layout.BESIDE)
                both = replace(both, labels=both.labels | {key}) if isinstance(key, str) and not value.issues else both
                self._set(owner, both)

    def _call(self, call: ast.Call) -> _Value:
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        owner = call.func.value if isinstance(call.func, ast.Attribute) else None
        first = self.value(owner) if owner else _Value()
        arguments = [*call.args, *(one.value for one in call.keywords)]
        if name == "DataFrame" and arguments and isinstance(arguments[0], ast.Dict):
            arguments[:1] = arguments[0].values
        values = [first, *(self._apply(one, [first]) or self.value(one) for one in arguments)]
        if not owner and (result := self._apply(call.func, values[1:])):
            return result
        options = {one.arg: ast.unparse(one.value).strip("'") for one in call.keywords}
        is_across = options.get("axis") in ("1", "columns")
        if _COMPARE.fullmatch(name):
            return _compared(values)
        if name == "assign":
            values.append(_Value(labels=frozenset(filter(None, options))))
        is_stack = options.get("how") == "outer" and not (call.args[2:] or {*options} - {"how"})
        if _PAIR.fullmatch(name) and not is_stack:
            return _together(values, _Layout.BESIDE)
        if name == "concat" and is_across:
            return _beside(_together(values, _Layout.BESIDE))
        if name == "concat":
            own = _together(values, _Layout.LISTED)
            if "keys" in options or any(isinstance(one, ast.Dict) for one in arguments):
                return replace(own, labels=own.labels | {"0", *re.findall(r"\w+", options.get("names", ""))[:1]})
            if own.layout and not own.labels:
                raise _MayAdd
            return own
        if _SHOW.fullmatch(name):
            own = _together(values, _Layout.LISTED)
            if name == "append" and owner:
                self._set(owner, _listed(own))
            if name == "len" and own.layout == _Layout.LISTED:
                raise _MayAdd
            return _listed(own) if name in ("Series", "list", "values") else own
        own = _together(values)
        words = {word for one in arguments for word in re.findall(r"\w+", ast.unparse(one))}
        if name in ("unstack", "transpose") or (_SPLIT.fullmatch(name) and words & own.labels):
            return _beside(own)
        if own.layout == _Layout.LISTED or (own.layout and (is_across or name in ("melt", "stack"))):
            raise _MayAdd
        return _listed(_added(values)) if _REDUCE.fullmatch(name) else _added(values)

    def _apply(self, node: ast.expr, values: Sequence[_Value]) -> _Value | None:
        """What the thread's own function gives for these arguments. None if the node is no such function."""
        function = node if isinstance(node, ast.Lambda) else self._functions.get(getattr(node, "id", ""))
        if not function:
            return None
        outer = self.variables
        self.variables = outer | {one.arg: value for one, value in zip(function.args.args, values, strict=False)}
        self.variables |= {rest.arg: _together(values, _Layout.LISTED)} if (rest := function.args.vararg) else {}
        if isinstance(function, ast.Lambda):
            results = [self.value(function.body)]
        else:
            self.value(ast.Module(function.body, []))
            results = [self.value(one) for one in ast.walk(function) if isinstance(one, ast.Return)]
        self.variables = outer
        return _together(results, _Layout.LISTED)

    def _query(self, text: str, gaps: Sequence[_Value]) -> _Value:
        named = [self.variables[name] for name in words_in(text) & self.variables.keys()]
        own = _together([*named, *(one for one in gaps if one.is_mixed)], _Layout.BESIDE)
        is_union = own.is_mixed and re.search(r"(?i)\bunion\b", text)
        is_labelled = not re.search(r"(?i)\bselect\s+[^'\s]", text)
        if own.layout == _Layout.LISTED or (own.layout and _ADDS_IN_SQL.search(text)) or (is_union and not is_labelled):
            raise _MayAdd
        return _listed(own) if is_union else own


def _is_text(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_text(node.left) or _is_text(node.right)
    return text_of(node) is not None
