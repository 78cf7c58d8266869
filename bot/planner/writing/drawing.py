"""The lines of a cell that draw its result."""

from bot.planner import reading
from bot.planner.query import Aggregate, Contest, Correlation, Distribution, Key, Query, Rows
from bot.planner.schema import Schema

MOST_BARS = 30
MOST_SLICES = 12


def draw(query: Query, rows: str, schema: Schema) -> list[str]:
    lines = [*_marks(query, rows, schema), f"ax.set_title({reading.title(query)!r}, wrap=True)"]
    drawn = f"{rows}[{query.goal.column!r}].count()" if isinstance(query.goal, Distribution) else "len(result)"
    drawn = f"len({rows})" if isinstance(query.goal, Correlation) else drawn
    return [f"if {drawn}:", *(f"    {line}" for line in lines)]


def _marks(query: Query, rows: str, schema: Schema) -> list[str]:
    match query.goal, query.chart:
        case Correlation(x, y), _:
            return [f"ax = {rows}.plot.scatter({x!r}, {y!r}, s=14, alpha=0.6)"]
        case Distribution(column), _:
            return [f"ax = {rows}[{column!r}].plot.hist(bins=20, xlabel={column!r}, ylabel='rows')"]
        case _, "pie":
            return [
                f"slices = result.fillna(0).rename(str).nlargest({MOST_SLICES})",
                f"if len(result) > {MOST_SLICES}:",
                "    slices['all others'] = result.sum() - slices.sum()",
                "ax = slices.plot.pie(autopct='%.1f%%', ylabel='')",
            ]
        case _, "line":
            return ["ax = result.plot.line(marker='.', ylabel=result.name)"]
        case Aggregate(by=Key(column, period), rank=None), _ if period or not schema.is_text(column):
            return ["ax = result.plot.bar(ylabel=result.name)", f"ax.locator_params(axis='x', nbins={MOST_BARS})"]
        case Rows(columns=(label, column)), _:
            return _bars(f"result.set_index({label!r})[{column!r}]", repr(column))
        case Contest(column), _:
            return _bars("result", repr(column))
    return _bars("result", "result.name")


def _bars(figures: str, label: str) -> list[str]:
    return [f"ax = {figures}.head({MOST_BARS}).plot.barh(xlabel={label})", "ax.invert_yaxis()"]
