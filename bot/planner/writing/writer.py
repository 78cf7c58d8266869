"""From a query to pandas code. Names and values enter the code only through `repr`: it may run without a jail."""

import calendar

from bot.planner import reading
from bot.planner.query import (
    Aggregate,
    Comparison,
    Contest,
    Correlation,
    Distinct,
    Distribution,
    Goal,
    Key,
    Measure,
    Query,
    Rank,
    Rows,
    Share,
    Side,
)
from bot.planner.schema import Schema
from bot.planner.writing.drawing import draw
from bot.planner.writing.filters import FREQUENCIES, picked

SHOWN_ROWS, SAVED_ROWS = 30, 10_000


def write(query: Query, variable: str, schema: Schema) -> str:
    """The pandas code for the query. Its last expression is the result."""
    rows = "rows" if query.filters else variable
    lines = [f"rows = {picked(variable, query.filters)}"] if query.filters else []
    if variants := {name: own for name in _told_apart(query.goal) if (own := schema.contents.variants(name))}:
        lines, rows = [*lines, f"rows = {rows}.replace({variants!r})"], "rows"
    *steps, result = _work(query.goal, rows, schema)
    after = draw(query, rows, schema) if query.chart else []
    if _may_be_long(query.goal, schema):
        index = "" if isinstance(query.goal, Aggregate | Contest) else ", index=False"
        after += [f"if len(result) > {SHOWN_ROWS}:", f"    result.head({SAVED_ROWS}).to_csv('result.csv'{index})"]
    if not after:
        return "\n".join([*lines, *steps, result])
    return "\n".join([*lines, *steps, f"result = {result}", *after, "result"])


def _told_apart(goal: Goal) -> list[str]:
    """The columns whose different values are grouped, listed or counted. Their spellings are one, as in a filter."""
    match goal:
        case Aggregate(measure, by):
            counted = [measure.column] if measure.how == "nunique" and measure.column else []
            return [by.column, *counted] if by else counted
        case Contest(by=Key(column)) | Distinct(column):
            return [column]
    return []


def _work(goal: Goal, rows: str, schema: Schema) -> list[str]:
    """Statements, then the expression of the result."""
    match goal:
        case Aggregate(Measure("range", str(column)), None):
            ends = f"low, high = {rows}[{column!r}].min(), {rows}[{column!r}].max()"
            width = "'days': (high - low).days" if schema.is_date(column) else "'range': high - low"
            return [ends, f"pd.DataFrame([{{'lowest': low, 'highest': high, {width}}}])"]
        case Aggregate(by=Key() as key):
            return _grouped(goal, key, rows, schema)
        case Aggregate(measure):
            return [_measured(measure, rows)]
        case Contest():
            return _contested(goal, rows)
        case Rows():
            return [_rows(goal, rows)]
        case Distinct(column):
            return [f"{rows}[{column!r}].dropna().drop_duplicates().sort_values(ignore_index=True)"]
        case Share(measure, part):
            whole, share = (
                f"{frame}[{measure.column!r}].{measure.how}()" if measure.column else f"len({frame})"
                for frame in (rows, "part")
            )
            return [f"part = {picked(rows, part)}", f"whole = {whole}", f"100 * {share} / whole if whole else np.nan"]
        case Comparison():
            return _compared(goal, rows)
        case Correlation(x, y):
            return [f"{rows}[{x!r}].corr({rows}[{y!r}])"]
        case Distribution(column):
            return [f"{rows}[{column!r}].describe().drop('count').rename_axis('statistic')"]
    return [f"{rows}.isna().sum().rename('missing values').rename_axis('column').loc[lambda count: count > 0]"]


def _measured(measure: Measure, rows: str, *, grouped: bool = False) -> str:
    if measure.column is None:
        return f"{rows}.size()" if grouped else f"len({rows})"
    column = f"{rows}[{measure.column!r}]"
    if measure.how == "range":
        return f"({column}.max() - {column}.min())"
    # The sum of no values is missing, not zero.
    return f"{column}.sum(min_count=1)" if measure.how == "sum" else f"{column}.{measure.how}()"


def _groups(key: Key, rows: str, *, with_blanks: bool = False) -> str:
    by = repr(key.column)
    if key.period:
        part = "day_name()" if key.period == "weekday" else f"to_period({FREQUENCIES[key.period]!r})"
        by = f"{rows}[{by}].dt.{part}.rename({key.period!r})"
    return f"groups = {rows}.groupby({by}{', dropna=False' if with_blanks else ''})"


def _grouped(goal: Aggregate, key: Key, rows: str, schema: Schema) -> list[str]:
    # Rows without a key are shown as a group, so that the parts add up, but they cannot win a ranking.
    lines = [_groups(key, rows, with_blanks=not (goal.rank or key.period))]
    figures = f"{_measured(goal.measure, 'groups', grouped=True)}.rename({reading.heading(goal)!r})"
    if goal.as_share:
        lines, figures = [*lines, f"parts = {figures}"], "(100 * parts / parts.sum())"
    if goal.rank and goal.rank.place > 1:
        return [*lines, f"figures = {figures}", f"figures[{_in_place('figures', goal.rank)}]"]
    if goal.rank:
        return [*lines, f"{figures}.dropna().{_best(goal.rank)}({goal.rank.count}, keep='all')"]
    if key.period == "weekday" or schema.calendar_order(key.column):
        lines.append(f"order = {schema.calendar_order(key.column) or list(calendar.day_name)!r}")
        return [*lines, f"{figures}.sort_index(key=lambda names: pd.Index(order).get_indexer(names))"]
    return [*lines, f"{figures}.sort_values(ascending=False)" if schema.is_text(key.column) else figures]


def _contested(goal: Contest, rows: str) -> list[str]:
    headings = {reading.measure(Measure(how, goal.column)): how for how in goal.hows}
    order = f"ascending={not goal.rank.highest}"
    return [
        _groups(goal.by, rows),
        f"figures = groups[{goal.column!r}].agg({list(goal.hows)!r}).dropna().set_axis({list(headings)!r}, axis=1)",
        f"leading = ({_in_place('figures', goal.rank)}).any(axis=1)",
        f"figures[leading].sort_values({next(iter(headings))!r}, {order})",
    ]


def _rows(goal: Rows, rows: str) -> str:
    if goal.rank and goal.rank.place > 1:
        rows += f"[{_in_place(f'{rows}[{goal.order!r}]', goal.rank)}]"
    elif goal.rank and goal.order:
        # Ties matter only where they would leave out some row's name.
        ties = "" if goal.columns == (goal.order,) else ", keep='all'"
        rows += f".dropna(subset={goal.order!r}).{_best(goal.rank)}({goal.rank.count}, {goal.order!r}{ties})"
    elif goal.rank:
        rows += f".{'head' if goal.rank.highest else 'tail'}({goal.rank.count})"
    return f"{rows}[{list(goal.columns)!r}]" if goal.columns else rows


def _compared(goal: Comparison, rows: str) -> list[str]:
    sides = {"left": goal.left} | ({"right": goal.right} if isinstance(goal.right, Side) else {})
    against = "right" if isinstance(goal.right, Side) else repr(goal.right)
    headings = [*map(reading.side, sides.values()), f"{'the first ' * (len(sides) - 1)}{reading.test(goal)}"]
    return [
        *(f"{name} = {_measured(side.measure, picked(rows, side.filters))}" for name, side in sides.items()),
        f"pd.DataFrame([[{', '.join(sides)}, left {goal.operator} {against}]], columns={headings!r})",
    ]


def _in_place(figures: str, rank: Rank) -> str:
    """Code that tests a figure's rank. The second highest is the next below the first, however many share that."""
    method, test = ("dense", f"== {rank.place}") if rank.place > 1 else ("min", f"<= {rank.count}")
    return f"{figures}.rank(method={method!r}, ascending={not rank.highest}) {test}"


def _best(rank: Rank) -> str:
    return "nlargest" if rank.highest else "nsmallest"


def _may_be_long(goal: Goal, schema: Schema) -> bool:
    match goal:
        case Aggregate(by=Key(column, None)) | Contest(by=Key(column, None)) | Distinct(column):
            return schema.contents.distinct(column) > SHOWN_ROWS
        case Aggregate(by=Key(period=period), rank=None):
            return period != "weekday"
        case Rows(rank=rank):
            return not rank or rank.count > SHOWN_ROWS or bool(goal.order and goal.columns != (goal.order,))
    return False
