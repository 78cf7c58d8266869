"""The English that the planner knows. None of it belongs to any one table."""

import calendar
from enum import Enum, auto


class Kind(Enum):
    COLUMN = auto()
    VALUE = auto()
    NUMBER = auto()
    ROWS = auto()
    HOW = auto()
    COUNT = auto()
    DISTINCT = auto()
    EXTREME = auto()
    COMMON = auto()
    SHARE = auto()
    SPREAD_OUT = auto()
    CORRELATION = auto()
    CHART = auto()
    BY = auto()
    PERIOD = auto()
    MONTH = auto()
    COMPARE = auto()
    BETWEEN = auto()
    NOT = auto()
    OR = auto()
    ANY = auto()
    FILLER = auto()


_MEANINGS: dict[Kind, dict[str, str]] = {
    Kind.ROWS: {"": "row, record, entry, line, observation, data point"},
    Kind.HOW: {
        "sum": "sum, total, sum total, combined, how much",
        "mean": "mean, average, avg, on average",
        "median": "median",
        "std": "standard deviation, std, stdev, spread",
        "var": "variance",
        "range": "range",
    },
    Kind.COUNT: {"": "how many, number of, count, count of, total number of, total count of"},
    Kind.DISTINCT: {"": "distinct, unique, different"},
    Kind.EXTREME: {
        "max": "highest, largest, biggest, greatest, maximum, max, top, most",
        "min": "lowest, smallest, minimum, min, bottom, least, fewest",
    },
    Kind.COMMON: {
        "max": "most common, most frequent, most often, most frequently, commonest, mode",
        "min": "least common, least frequent, least often, rarest",
    },
    Kind.SHARE: {"": "share, percentage, percent, proportion"},
    Kind.SPREAD_OUT: {"": "distribution, breakdown, frequency"},
    Kind.CORRELATION: {
        "": "correlation, correlated, correlate, correlation coefficient, relationship, vs, versus, against"
    },
    Kind.CHART: {
        "bar": "bar, bar chart, bar plot, bar graph, column chart",
        "line": "line chart, line plot, line graph",
        "pie": "pie, pie chart",
        "scatter": "scatter, scatter plot, scatter chart, scatterplot",
        "histogram": "histogram",
        "any": "chart, plot, graph, draw, visualise, visualize",
    },
    Kind.BY: {"": "by, per, each, for each, in each, for every, grouped by, broken down by, split by"},
    Kind.PERIOD: {
        "day": "day",
        "week": "week",
        "month": "month",
        "quarter": "quarter",
        "year": "year",
    },
    Kind.MONTH: {str(number): calendar.month_name[number] for number in range(1, 13)},
    Kind.COMPARE: {
        ">": ">, above, over, more than, greater than, higher than, larger than, bigger than, exceed, exceeding, after",
        "<": "<, below, under, less than, fewer than, lower than, smaller than, before",
        ">=": ">=, at least, since, greater than or equal to",
        "<=": "<=, at most, up to, less than or equal to",
        "==": "=, ==, equal, equal to, exactly",
    },
    Kind.BETWEEN: {"": "between"},
    Kind.NOT: {"": "not, except, excluding, other than, !="},
    Kind.OR: {"": "or"},
    Kind.ANY: {"": "any, anyone"},
    Kind.FILLER: {
        "": "a, an, the, of, in, on, for, to, with, from, at, as, and, is, are, was, were, be, do, does, did, has, "
        "have, had, what, whats, which, who, where, whose, there, that, this, it, its, their, our, we, me, i, you, "
        "can, could, please, "
        "show, showing, give, tell, list, find, get, calculate, compute, make, create, all, among, across, "
        "during, overall, value, column, data, dataset, table, dataframe, file, sheet, spreadsheet, s, now, instead, "
        "what about, how about, only, just"
    },
}

PHRASES: dict[str, tuple[Kind, str]] = {
    phrase: (kind, meaning)
    for kind, meanings in _MEANINGS.items()
    for meaning, phrases in meanings.items()
    for phrase in phrases.split(", ")
}

# Each of these stands for two tokens: "monthly" is "by month".
GROUPINGS = {"daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter", "yearly": "year"} | {
    "annual": "year",
    "over time": "",
}

NUMBERS = dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True)) | {"zero": 0}  # noqa: SIM905

# A column with one of these in its name measures a level, so adding its values up means nothing.
LEVELS = {"age", "average", "avg", "id", "index", "level", "mean", "median", "pct", "per", "percent", "percentage"} | {
    "price", "rank", "rate", "rating", "ratio", "share", "temp", "temperature", "year", "discount", "margin",
}  # fmt: skip

YES_NO_OPENERS = {"is", "are", "was", "were", "do", "does", "did", "has", "have"}
FOLLOW_UP_OPENERS = ("and ", "what about ", "how about ", "now ", "only ", "just ")
FOLLOW_UP_WORDS = {"that", "this", "it", "instead"}
