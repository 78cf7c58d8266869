"""From a query to pandas code. Names and values enter the code only through `repr`: it may run without a jail."""

from bot.agent.planner import reading
from bot.agent.planner.query import (
    Aggregate,
    Comparison,
    Correlation,
    Distinct,
    Filter,
    Histogram,
    Key,
    Measure,
    Query,
    TopRows,
)

SHOWN_ROWS = 30
_BARS = 30
_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}


def write(query: Query, variable: str) -> str:
    """The last expression is the result."""
    conditions = " & ".join(_mask(condition, variable) for condition in query.filters)
    lines = [f"rows = {variable}[{conditions}]" if conditions else f"rows = {variable}"]
    match query.goal:
        case Aggregate(measure=measure, by=None):
            return "\n".join([*lines, _measured(measure, "rows")])
        case Aggregate(by=Key() as key) as goal:
            lines += _grouped(goal, key)
        case TopRows(column, rank, label):
            chosen = f"rows.dropna(subset=[{column!r}]).{_pick(rank.highest)}({rank.count}, {column!r}, keep='all')"
            shown = f".set_index({label!r})[{column!r}]" if label else ".reset_index(drop=True)"
            lines.append(f"result = {chosen}{shown}")
        case Distinct(column):
            lines.append(f"result = rows[{column!r}].dropna().drop_duplicates().sort_values(ignore_index=True)")
        case Comparison() as goal:
            lines += _compared(goal)
        case Correlation(x, y):
            lines.append(f"result = rows[{x!r}].astype(float).corr(rows[{y!r}].astype(float))")
        case Histogram(column):
            lines.append(f"result = rows[{column!r}].describe()")
    if query.chart:
        lines += ["if len(rows):", *(f"    {line}" for line in _chart(query))]
    if isinstance(query.goal, Aggregate | TopRows | Distinct):
        index = isinstance(query.goal, Aggregate) or bool(getattr(query.goal, "label", None))
        lines += [f"if len(result) > {SHOWN_ROWS}:", f"    result.to_csv('result.csv', index={index})"]
    return "\n".join([*lines, "result"])


def _mask(condition: Filter, frame: str) -> str:
    column = f"{frame}[{condition.column!r}]" + (f".dt.{condition.part}" if condition.part else "")
    if isinstance(condition.value, tuple):
        return f"{'~' if condition.operator == 'not in' else ''}{column}.isin({list(condition.value)!r})"
    return f"({column} {condition.operator} {condition.value!r})"


def _measured(measure: Measure, rows: str, *, grouped: bool = False) -> str:
    if measure.column is None:
        return f"{rows}.size()" if grouped else f"len({rows})"
    column = f"{rows}[{measure.column!r}]"
    if measure.how == "range":
        return f"({column}.max() - {column}.min())"
    # The sum of no values is missing, not zero.
    return f"{column}.sum(min_count=1)" if measure.how == "sum" else f"{column}.{measure.how}()"


def _grouped(goal: Aggregate, key: Key) -> list[str]:
    by = f"rows[{key.column!r}].dt.to_period({_PERIODS[key.period]!r})" if key.period else repr(key.column)
    # Rows without a key are shown as a group, so that the parts add up, but they cannot win a ranking.
    lines = [
        f"groups = rows.groupby({by}, dropna={bool(goal.rank or key.period)})",
        f"result = {_measured(goal.measure, 'groups', grouped=True)}.rename({reading.heading(goal)!r})",
    ]
    if goal.as_share:
        lines.append("result = 100 * result / result.sum()")
    if goal.rank:
        lines.append(f"result = result.dropna().{_pick(goal.rank.highest)}({goal.rank.count}, keep='all')")
    elif not key.period:
        lines += [
            "if pd.api.types.is_string_dtype(result.index.dtype):",
            "    result = result.sort_values(ascending=False)",
        ]
    return lines


def _compared(goal: Comparison) -> list[str]:
    def side(condition: Filter | None) -> str:
        return _measured(goal.measure, f"rows[{_mask(condition, 'rows')}]" if condition else "rows")

    return [
        f"left = {side(goal.left)}",
        f"right = {side(goal.right) if isinstance(goal.right, Filter) else repr(goal.right)}",
        f"result = pd.DataFrame({{'left': [left], 'right': [right], 'holds': [left {goal.operator} right]}})",
    ]


def _pick(highest: bool) -> str:
    return "nlargest" if highest else "nsmallest"


def _chart(query: Query) -> list[str]:
    title = reading.title(query)
    match query.goal, query.chart:
        case Correlation(x, y), _:
            drawing = [f"ax.scatter(rows[{x!r}], rows[{y!r}], s=14, alpha=0.6)", f"ax.set(xlabel={x!r}, ylabel={y!r})"]
        case Histogram(column), _:
            drawing = [f"ax.hist(rows[{column!r}].dropna(), bins=20)", f"ax.set(xlabel={column!r}, ylabel='rows')"]
        case _, "pie":
            drawing = ["ax.pie(result.fillna(0), labels=result.index.map(str), autopct='%.1f%%')"]
        case _, "line":
            drawing = ["result.plot(ax=ax, marker='.', ylabel=result.name)"]
        case _:
            drawing = [
                f"bars = result.head({_BARS})",
                "bars.rename(lambda label: str(label)[:40]).plot.barh(ax=ax, xlabel=result.name).invert_yaxis()",
            ]
            return [
                "fig, ax = plt.subplots()",
                *drawing,
                f"ax.set_title({title!r} + (' (first {_BARS})' if len(result) > {_BARS} else ''))",
            ]
    return ["fig, ax = plt.subplots()", *drawing, f"ax.set_title({title!r})"]
