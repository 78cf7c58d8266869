"""Tells the numbers that a cell computed from those that were only typed into it, by following literals to its output.

This catches a model that writes down what it believes. It is no defence against code that is built to deceive.
"""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from bot.code.effects import syntax_tree
from bot.code.flow import Flow, Literal, combined
from bot.code.queries import flow_of, query_of, text_of, words_in

# These show their arguments, or hand them on as they are.
_SHOWING = re.compile(r"p?print|display|write|(?:set_|sup)?(?:title|[xy]?label)|text|annotate|barh?|plot|pie|scatter")
_PASSING = re.compile(
    r"format|join|append|extend|max|min|assign|DataFrame|Series|dict|list|concat|zip|enumerate|apply|map|pipe"
)
_FORMATTING = re.compile(r"round|to_(?:string|markdown|csv|excel)|savefig|range|[lr]just|center|zfill")
_PARSING = re.compile(r"StringIO|loads|read_\w+")
_OPENING = re.compile(r"open|read_\w+|load_workbook|ExcelFile")
_CAPTION = re.compile(r"(?is)(?!.*(?:\bselect\b|[=<>]=)).*[^\W\d]")
_DATES = re.compile(r"[Tt]imedelta|DateOffset|Timestamp|Period|to_datetime|date(?:time)?")


@dataclass(frozen=True)
class Origins:
    shown: Flow
    """All that the cell prints, returns or writes on a chart."""
    settings: frozenset[Literal]
    """The thresholds, dates, counts and factors that it applies to data."""
    reads_data: bool


def origins(code: str, tables: Iterable[str], earlier: Sequence[str] = (), *, opens_uploads: bool = False) -> Origins:
    """Traces where the code's output comes from. `earlier` are the cells that made its variables, oldest first."""
    reader = _Reader([*tables, "today", "original", "guide"], opens_uploads)
    for cell in (*earlier, code):
        reader.read(syntax_tree(cell))
    return Origins(reader.shown, frozenset(reader.settings), reader.reads_data)


def without_comments(code: str) -> str:
    return re.sub(r"(?m)(?:^|\s)# .*", "", code)


def captions_in(code: str, tables: Iterable[str]) -> list[str]:
    """The words that a cell only shows, and the names that it gives. Neither narrows the data."""
    origin = origins(code, tables)
    said = [one for one in origin.shown.typed - origin.settings if isinstance(one, str) and _CAPTION.match(one)]
    stored = (node for node in ast.walk(syntax_tree(code)) if isinstance(node, ast.Name))
    return [*said, *{node.id for node in stored if isinstance(node.ctx, ast.Store) and "_" in node.id}]


def literals_in(code: str) -> list[Literal]:
    values = (node.value for node in ast.walk(syntax_tree(code)) if isinstance(node, ast.Constant))
    return [value for value in values if isinstance(value, int | float | str)]


class _Reader:
    def __init__(self, data: Iterable[str], opens_uploads: bool) -> None:
        self._opens_uploads = opens_uploads
        self._names = dict.fromkeys(data, Flow(is_data=True))
        self._texts: dict[str, str | None] = {}
        """The text that each variable was last given, if it was written out. It may be a query."""
        self._returned = Flow()
        self.shown = Flow()
        self.settings: set[Literal] = set()
        self.reads_data = False

    def read(self, cell: ast.Module) -> None:
        self.shown, self.settings, self.reads_data, last = Flow(), set(), False, Flow()
        for statement in cell.body:
            last = self._run(statement, is_certain=True)
        self.shown |= last

    def _run(self, node: ast.AST, *, is_certain: bool = False) -> Flow:
        """Returns the value of a bare expression."""
        match node:
            case ast.Expr(value):
                return self._flow(value)
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value, replaces=is_certain)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, value, replaces=is_certain)
            case ast.AugAssign(target, _, value) if self.reads_data and not is_certain:
                # A tally: the data decides how often it grows.
                self._bind(target, self._selects(self._flow(value)) | Flow(is_data=True), replaces=True)
            case ast.AugAssign(target, op, value):
                self._bind(target, self._flow(ast.BinOp(target, op, value)), replaces=is_certain)
            case ast.For(target, values, body):
                self._bind(target, self._flow(values), replaces=True)
                self._run_all(body)
            case ast.FunctionDef(name, _, body):
                outer, self._returned = (dict(self._names), self._returned), Flow()
                self._run_all(body)
                self._names, self._returned = outer[0] | {name: self._returned}, outer[1]
            case ast.Return(ast.expr() as value):
                self._returned |= self._flow(value)
            case ast.expr():
                self._flow(node)
            case _:
                self._run_all(ast.iter_child_nodes(node))
        return Flow()

    def _run_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self._run(node)

    def _assign(self, target: ast.expr, value: ast.expr, *, replaces: bool) -> None:
        if isinstance(target, ast.Name):
            self._texts[target.id] = text_of(value)
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and len(target.elts) == len(value.elts):
            for one, flow in zip(target.elts, list(map(self._flow, value.elts)), strict=True):
                self._bind(one, flow, replaces=replaces)
        else:
            self._bind(target, self._flow(value), replaces=replaces)

    def _bind(self, target: ast.expr, flow: Flow, *, replaces: bool = False) -> None:
        match target:
            case ast.Name(name):
                self._names[name] = flow if replaces else self._names.get(name, Flow()) | flow
            case ast.Tuple(targets) | ast.List(targets):
                for one in targets:
                    self._bind(one, flow, replaces=replaces)
            case ast.Subscript(owner) | ast.Attribute(owner) | ast.Starred(owner):
                self._bind(owner, flow)

    def _flow(self, node: ast.AST) -> Flow:
        match node:
            case ast.Constant(int() | float() | str() as value) if not isinstance(value, bool):
                return Flow(typed=frozenset([value]), value=None if isinstance(value, str) else value)
            case ast.Name(name):
                flow = self._names.get(name, Flow())
                self.reads_data |= flow.is_data
                return flow
            case ast.NamedExpr(target, value):
                self._assign(target, value, replaces=False)
                return self._flow(target)
            case ast.FormattedValue(value):
                return self._flow(value)
            case ast.Subscript(value, index):
                chosen = self._flow(index)
                return self._flow(value) | self._selects(replace(chosen, typed=chosen.typed - {0, 1}))
            case ast.Compare(left, _, others):
                sides = [self._flow(side) for side in (left, *others)]
                return Flow() if all(side.value is not None for side in sides) else self._selects(reduce(or_, sides))
            case ast.IfExp(test, body, orelse):
                return self._selects(self._flow(test)) | self._all([body, orelse])
            case ast.comprehension(target, values, tests):
                self._bind(target, flow := self._flow(values), replaces=True)
                return Flow(flow.is_data) | self._selects(self._all(tests))
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
                return self._all([*node.generators, *parts])
            case ast.BinOp(left, op, right):
                sides = [self._flow(left), self._flow(right)]
                if isinstance(op, ast.Mult | ast.Div) and any(side.is_data for side in sides):
                    self.settings |= {side.value for side in sides if side.value is not None}
                    self.settings.update(*(side.worked_on.operands for side in sides if not side.is_data))
                if isinstance(op, ast.Sub) and sides[0].is_data and sides[1].value is not None:
                    self.settings.add(sides[1].value)
                return combined(sides[0], op, sides[1])
            case ast.Call() if query := query_of(node):
                return self._query(query)
            case ast.Call():
                return self._call(node)
        return self._all(ast.iter_child_nodes(node))

    def _all(self, nodes: Iterable[ast.AST]) -> Flow:
        return reduce(or_, map(self._flow, nodes), Flow())

    def _selects(self, flow: Flow) -> Flow:
        self.settings |= flow.typed | flow.results
        return Flow(flow.is_data)

    def _query(self, query: ast.expr) -> Flow:
        given = self._flow(query)
        written = self._texts.get(query.id) if isinstance(query, ast.Name) else text_of(query)
        text = written or " ".join(one for one in given.typed if isinstance(one, str))
        tables = {name: self._names[name] for name in words_in(text) & self._names.keys()}
        data = frozenset(name for name, flow in tables.items() if flow.is_data)
        # A query that is put together from pieces cannot be parsed, so each of its numbers counts as typed.
        flow, settings = flow_of(written, data) if written else (Flow(bool(data), frozenset(text.split())), ())
        self.settings.update(settings)
        self.reads_data |= flow.is_data
        filled_in = frozenset(one for one in given.typed if not isinstance(one, str))
        return (
            reduce(or_, tables.values(), flow | Flow(typed=filled_in)) if flow.is_data else flow | Flow(typed=filled_in)
        )

    def _call(self, call: ast.Call) -> Flow:
        name = call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")
        owner, arguments = self._flow(call.func), list(map(self._flow, call.args))
        options = {keyword.arg: self._flow(keyword.value) for keyword in call.keywords}
        if _SHOWING.fullmatch(name):
            said = arguments[2:] if name == "text" else arguments[:1] if name == "annotate" else arguments
            worded = [options.get(option, Flow()) for option in ("title", "label", "height", "x", "y")]
            self.shown = reduce(or_, [owner, *said, *worded], self.shown)
            return Flow()
        given = reduce(or_, [*arguments, *options.values()], Flow())
        if name == "round" and arguments and ast.unparse(call.func) in ("round", "np.round"):
            return arguments[0]
        if _FORMATTING.fullmatch(name):
            return owner | Flow(given.is_data)
        if name in ("append", "extend", "fit", "update") and isinstance(call.func, ast.Attribute):
            self._bind(call.func.value, given)
        if _PASSING.fullmatch(name):
            return owner | given
        if owner.is_data or given.is_data or _DATES.fullmatch(name):
            return owner | self._selects(given)
        # Text that was typed into a StringIO has operands, and a file's name has none.
        if self._opens_uploads and _OPENING.fullmatch(name) and not given.operands:
            self.reads_data = True
            return Flow(is_data=True)
        if _PARSING.fullmatch(name):
            # A table that is typed in as one text, often the sample rows.
            return replace(given, operands=given.operands | given.typed)
        return (owner | given).worked_on
