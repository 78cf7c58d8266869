"""A query in words, so that people can check how their question was read. Plain text, not Markdown."""

import calendar

from bot.planner.query import (
    Aggregate,
    Comparison,
    Contest,
    Correlation,
    Distinct,
    Distribution,
    Filter,
    Filters,
    Gaps,
    Goal,
    Key,
    Measure,
    Query,
    Rank,
    Rows,
    Search,
    Share,
    Side,
    Span,
)
from bot.planner.words import name_words
from bot.text.shortening import capitalised, clip

_HOWS = {
    "sum": "total",
    "mean": "mean",
    "median": "median",
    "std": "sample standard deviation of",
    "var": "sample variance of",
    "range": "range of",
    "min": "lowest",
    "max": "highest",
}
_TESTS = {"==": "is", "in": "is", ">": "is above", ">=": "is at least", "<": "is below", "<=": "is at most"}
_TIME_TESTS = {">": "is after", ">=": "is in or after", "<": "is before", "<=": "is in or before"}


def read_as(query: Query) -> str:
    text = _goal(query.goal) + (", among rows" if isinstance(query.goal, Share) and query.filters else "")
    if query.claim:
        text = f"whether {_listed(query.claim)} is {text}"
    return text + where(query.filters)


def title(query: Query) -> str:
    """The chart's title. It has no dates that move, since a pinned cell draws its chart again on later days."""
    text = _goal(query.goal).removeprefix("the ")
    if isinstance(query.goal, Correlation) and query.chart:
        text = f"{query.goal.y} against {query.goal.x}"
    narrowed = ", ".join(_short(condition) for condition in _with_years(query.filters))
    return clip(capitalised(text) + (f" ({narrowed})" if narrowed else ""), 120)


def heading(goal: Aggregate) -> str:
    return f"% of {measure(goal.measure).removeprefix('number of ')}" if goal.as_share else measure(goal.measure)


def measure(measured: Measure) -> str:
    if measured.column is None:
        return "number of rows"
    if measured.how == "nunique":
        return f"number of different {measured.column} values"
    how = _HOWS[measured.how]
    return measured.column if name_words(measured.column)[:1] == (how,) else f"{how} {measured.column}"


def side(one: Side) -> str:
    return measure(one.measure) + (f" ({', '.join(map(_short, one.filters))})" if one.filters else "")


def test(goal: Comparison) -> str:
    return _TESTS[goal.operator] + ("" if isinstance(goal.right, Side) else f" {goal.right:,}")


def key_name(key: Key) -> str:
    return key.period or key.column


def where(filters: Filters) -> str:
    return f" where {' and '.join(map(_condition, _with_years(filters)))}" if filters else ""


def _with_years(filters: Filters) -> list[Filter]:
    """Merges the conditions on a month and its year, which read best as one."""
    named = {one.subject: one for one in filters if one.test == "in" and not one.negated}
    merged = list(filters)
    for (column, part), one in named.items():
        if part in ("month", "quarter") and (year := named.get((column, "year"))) in merged and year:
            merged[merged.index(one)] = Filter(column, "in", (f"{_listed(one)} {_listed(year)}",), "year")
            merged.remove(year)
    return merged


def _condition(one: Filter) -> str:
    verb = "is not" if one.negated else "is"
    match one.test, one.value:
        case "missing", _:
            return f"{one.column} {verb} missing"
        case "mentions", text:
            return f"{one.column} {'does not mention' if one.negated else 'mentions'} “{text}”"
        case "between", Span(first, last):
            return f"{one.column} is {first if first == last else f'from {first} to {last}'}"
        case "between", (low, high):
            return f"{one.column} is from {low} to {high}"
        case "in", _:
            preposition = "" if not one.part else "on a " if one.part == "weekday" else "in "
            return f"{one.column} {verb} {preposition}{_listed(one)}"
        case operator, Span(first, last):
            day = last if operator in (">", "<=") else first
            return f"{one.column} {_TIME_TESTS[operator].replace(' in ', ' on ')} {day}"
        case operator, Measure(how):
            return f"{one.column} {_TESTS[operator]} its {how}"
    return f"{one.column} {(_TIME_TESTS if one.part else _TESTS)[one.test]} {one.value}"


def _short(one: Filter) -> str:
    if isinstance(one.value, Span) and one.value.period:
        moving = f"{'last' if one.value.ago else 'this'} {one.value.period}"
        moving = {"last day": "yesterday", "this day": "today"}.get(moving, moving)
        return moving if one.test == "between" else f"{one.column} {_TIME_TESTS[one.test]} {moving}"
    speaks_for_itself = one.part or all(isinstance(value, str) and len(value) > 3 for value in one.values)
    return _listed(one) if one.test == "in" and speaks_for_itself and not one.negated else _condition(one)


def _listed(one: Filter) -> str:
    def shown(value: str | float) -> str:
        return calendar.month_name[int(value)] if one.part == "month" else f"{'Q' * (one.part == 'quarter')}{value}"

    return " or ".join(dict.fromkeys(shown(value).strip() for value in one.values))


def _goal(goal: Goal) -> str:
    match goal:
        case Aggregate(_, Key() as key, Rank(count=count) as rank) if count > 1:
            return f"the {heading(goal)} by {key_name(key)} ({_cut(rank)})"
        case Contest(column, _, key, Rank(count=count) as rank) if count > 1:
            return f"the {column} by {key_name(key)} ({_cut(rank)})"
        case Aggregate(Measure("count"), Key() as key, Rank() as rank):
            return f"the {key_name(key)} with the {_nth(rank)}{'most' if rank.highest else 'fewest'} rows"
        case Aggregate(_, Key() as key, Rank() as rank):
            return f"the {key_name(key)} with the {_end(rank)} {heading(goal).removeprefix(f'{_end(rank)} ')}"
        case Aggregate(by=key):
            return f"the {heading(goal)}" + (f" by {key_name(key)}" if key else "")
        case Contest(column, _, key, rank):
            return f"the {key_name(key)} with the {_end(rank)} {column}"
        case Rows():
            return _rows(goal)
        case Distinct(column):
            return f"the values of {column}"
        case Share(_, part, asks_if_all=True):
            return f"whether all rows are ones{where(part)}"
        case Share(measured, part):
            return f"the percentage of {'rows' if measured.column is None else f'the {measure(measured)}'}{where(part)}"
        case Comparison(Side(Measure("count"), ()), ">", 0):
            return "whether there are any rows"
        case Comparison(left, _, right):
            return f"whether the {side(left)} {test(goal)}" + (f" the {side(right)}" if isinstance(right, Side) else "")
        case Correlation(x, y):
            return f"the Pearson correlation of {x} and {y}"
        case Distribution(column):
            return f"the distribution of {column}"
        case Gaps():
            return "the number of missing values in each column"
        case Search(text):
            return f"a search of the text for “{text}”"
    return "a description of the table"


def _rows(goal: Rows) -> str:
    shown = [column for column in goal.columns if column != goal.order]
    of = f"the {' and '.join(shown)} of " if shown else ""
    if not goal.rank:
        return f"{of}the rows"
    if goal.columns == (goal.order,):
        top = f"{_end(goal.rank)} {goal.order}"
        return f"the {goal.rank.count} {top} values" if goal.rank.count > 1 else f"the {top}"
    rows = f"{goal.rank.count} rows" if goal.rank.count > 1 else "row"
    if goal.order:
        return f"{of}the {rows} with the {_end(goal.rank)} {goal.order}"
    return f"{of}the {'first' if goal.rank.highest else 'last'} {rows}"


def _cut(rank: Rank) -> str:
    return f"{'top' if rank.highest else 'bottom'} {rank.count}"


def _end(rank: Rank) -> str:
    return _nth(rank) + ("highest" if rank.highest else "lowest")


def _nth(rank: Rank) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 10 < rank.place % 100 < 14 else rank.place % 10, "th")
    return f"{rank.place}{ending} " if rank.place > 1 else ""
