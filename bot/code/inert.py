"""Which of a thread's cells can certainly be left out when others are run again.

Running the code cannot settle this: a cleaning step may change nothing this week, and much the next. Neither can a
list of the calls that change something, which is never complete. So only calls that are known to be harmless count.
"""

import ast
from collections.abc import Collection, Sequence

from bot.code.effects import ANY_NAME, effects_of, syntax_tree

_HARMLESS = frozenset(
    """abs all any bool dict display enumerate float format int isinstance len list max min original print range repr
    reversed round set sorted sql str sum tuple zip
    DataFrame DateOffset Grouper Period Series Timedelta Timestamp concat crosstab cut isna merge notna pivot_table
    qcut to_datetime to_numeric where
    agg assign astype between clip contains copy corr count cumsum day_name describe diff div drop drop_duplicates
    dropna duplicated endswith eq fillna first get groupby head idxmax idxmin info isin isnull items join keys last
    lower mean median melt month_name mul nlargest normalize notnull nsmallest nunique pct_change pivot quantile query
    rank reindex rename rename_axis replace resample reset_index rolling select_dtypes set_index shift size
    sort_index sort_values split startswith std strftime strip tail to_dict to_frame to_list to_markdown to_period
    to_string to_timestamp tolist unique unstack upper value_counts values casefold
    bar barh figure grid hist legend line pie plot scatter set_title set_xlabel set_ylabel show subplots tight_layout
    title xlabel xticks ylabel yticks""".split()  # noqa: SIM905
)
_WRITE_INTO = {"inplace", "out", "buf", "file", "ax", None}
_MAKE_LIVE_OBJECTS = ast.FunctionDef | ast.ClassDef | ast.Lambda | ast.GeneratorExp | ast.Import | ast.ImportFrom
_LAZY = {"zip", "enumerate", "reversed", "items"}


def cells_to_keep(codes: Sequence[str], wanted: Collection[int]) -> list[int]:
    """The places of the `wanted` cells, and of each earlier one that could bear on them."""
    live, inert = set[str](), []
    for code in codes:
        reads, sets = _reads(code), {name for effects in effects_of(code) for name in effects.sets}
        inert.append(_is_inert(code) and live.isdisjoint(reads) and ANY_NAME not in reads)
        # Merely using an iterator, a function or an object of the thread's own may change something.
        if not inert[-1] or any(isinstance(one, _MAKE_LIVE_OBJECTS) or _called(one) in _LAZY for one in _nodes(code)):
            live |= sets - {"df", "pd", "np", "plt"}
    kept, read_later = [], set[str]()
    for place in reversed(range(max(wanted) + 1)):
        sets = {name for effects in effects_of(codes[place]) for name in effects.sets}
        if place in wanted or not inert[place] or sets & read_later or (sets and ANY_NAME in read_later):
            kept.append(place)
            replaced = {name for effects in effects_of(codes[place]) for name in effects.replaces}
            read_later = read_later - replaced | _reads(codes[place]) | _deferred_reads(codes)
    return kept[::-1]


def _reads(code: str) -> set[str]:
    """The variables that the cell uses as it finds them."""
    reads, replaced = set[str](), set[str]()
    for effects in effects_of(code):
        reads |= effects.reads - replaced
        replaced |= effects.replaces
    return reads


def _deferred_reads(codes: Sequence[str]) -> set[str]:
    """What the thread's functions, lambdas and generators read, which they may do at any later time."""
    deferring = (node for code in codes for node in _nodes(code) if isinstance(node, _MAKE_LIVE_OBJECTS))
    return {name.id for node in deferring for name in ast.walk(node) if isinstance(name, ast.Name)}


def _is_inert(code: str) -> bool:
    """Whether all that the cell can do is print, draw, and give variables new values."""
    for node in _nodes(code):
        match node:
            case ast.Call(keywords=options):
                if _called(node) not in _HARMLESS or any(option.arg in _WRITE_INTO for option in options):
                    return False
                # A ufunc takes the array that it writes into as a further argument.
                if ast.unparse(node.func).startswith("np.") and _called(node) != "where" and node.args[1:]:
                    return False
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                return False
            case ast.AugAssign() | ast.Global() | ast.With() | ast.Delete() | ast.ClassDef():
                return False
            case ast.Attribute(attr="random"):
                return False
    return True


def _nodes(code: str) -> list[ast.AST]:
    return list(ast.walk(syntax_tree(code)))


def _called(node: ast.AST) -> str:
    match node:
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
            return name
    return ""
