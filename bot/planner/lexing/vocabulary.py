"""The English of questions that the planner knows. None of it belongs to any one table."""

import calendar

from bot.planner.lexing.tokens import Kind

_MEANINGS: dict[Kind, dict[str, str]] = {
    Kind.ROWS: {"generic": "row, record, entry, observation, data point"},
    Kind.FIELDS: {"": "column, field, variable"},
    Kind.HOW: {
        "sum": "sum, total, sum total, total sum, grand total, in total, combined, altogether, add up, sum up",
        "mean": "mean, average, on average, arithmetic mean",
        "median": "median",
        "std": "standard deviation, std, stdev, std dev, spread",
        "var": "variance",
        "range": "range, range max min, difference between the highest and lowest, "
        "difference between the maximum and minimum",
    },
    Kind.COUNT: {"": "how many, number of, count, count of, total number of, total count, total count of"},
    Kind.DISTINCT: {"": "distinct, unique, different, possible, kinds of, types of"},
    Kind.REPEATED: {"": "duplicate, duplicated"},
    Kind.EXTREME: {
        "max": "highest, largest, biggest, greatest, maximum, max, top, most, peak, best",
        "min": "lowest, smallest, minimum, min, bottom, least, fewest, worst",
    },
    Kind.COMMON: {
        "max": "most common, most frequent, most often, most frequently, most commonly, commonest, mode, "
        "most repeated, most recurrent, "
        "most represented, represented most, appears most, appears the most, occurs most, occurs the most, "
        "appears most often, appears the most often, appears most frequently, appears the most frequently",
        "min": "least common, least frequent, least often, least frequently, rarest, least represented, "
        "represented least, appears least, appears the least, occurs least, occurs the least",
    },
    Kind.END: {"first": "first", "last": "last"},
    Kind.SHARE: {"": "share, percent, per cent, proportion"},
    Kind.SPREAD_OUT: {"": "distribution, distributed, breakdown, break down, frequency"},
    Kind.SUMMARY: {"": "describe, summarise, summarize, summary, overview, statistics, summary statistics, about"},
    Kind.CORRELATION: {"": "correlation, correlated, correlate, correlation coefficient, relationship, related"},
    Kind.VERSUS: {"": "vs, versus, against, compare, compared"},
    Kind.CHART: {
        "bar": "bar, bar chart, bar plot, bar graph, barchart, column chart",
        "line": "line chart, line plot, line graph, time series",
        "pie": "pie, pie chart, piechart",
        "scatter": "scatter, scatter plot, scatter chart, scatterplot",
        "histogram": "histogram",
        "any": "chart, plot, graph, draw, draw one, visualise, visualize",
    },
    Kind.BY: {"": "by, per, each, for every, grouped by, group by, broken down by, split by, based on, in terms of"},
    Kind.PERIOD: {
        **{period: period for period in ("day", "week", "month", "quarter", "year")},
        "weekday": "weekday, day of the week, day of week",
        "time": "time",
    },
    Kind.MONTH: {str(number): calendar.month_name[number] for number in range(1, 13)},
    Kind.QUARTER: {str(n): f"q{n}, {nth} quarter" for n, nth in enumerate(("first", "second", "third", "fourth"), 1)},
    Kind.COMPARE: {
        ">": ">, above, over, exceed, exceeding, exceeded",
        "<": "<, below, under",
        ">=": ">=, at least, no less than, no fewer than, greater than or equal to",
        "<=": "<=, at most, up to, no more than, less than or equal to",
        "==": "=, ==, equal, equal to, exactly",
    },
    Kind.MORE: {">": "more, greater, higher, larger, bigger, better", "<": "less, fewer, lower, smaller, worse"},
    Kind.THAN: {"": "than"},
    Kind.OR_MORE: {
        ">=": "+, or more, or higher, or above, or over, or greater",
        "<=": "or less, or fewer, or lower, or below, or under",
    },
    Kind.AFTER: {">": "after", "<": "before, prior to", ">=": "since"},
    Kind.BETWEEN: {"": "between"},
    Kind.MISSING: {"": "missing, empty, blank, null, nan"},
    Kind.NOT: {
        "": "not, non, except, excluding, exclude, not including, not counting, "
        "other than, apart from, outside, all but, but not, !=",
        "without": "no, without",
    },
    Kind.OR: {"": "or"},
    Kind.FILLER: {
        "": "a, an, the, of, in, on, for, to, with, within, from, at, as, and, -, among, across, during, overall, "
        "is, are, was, were, be, been, do, does, did, has, have, had, having, get, got, come, came, belong, "
        "what, whats, which, who, where, when, whose, how, how much, there, here, any, all, only, just, ever, "
        "that, this, these, those, it, its, they, them, their, our, my, we, me, us, i, you, "
        "can, could, would, may i, please, hi, hey, hello, thanks, ok, okay, want, need, would like, know, see, "
        "show, showing, give, tell, list, find, calculate, compute, make, create, display, provide, identify, "
        "recorded, listed, present, represented, found, observed, reported, contain, include, appear, appearing, "
        "occur, exist, correspond to, corresponding to, associated with, according to, named, called, titled, "
        "containing, associated, create one, make one, can be considered, could be considered, in a single, "
        "value, data, dataset, data set, database, table, dataframe, file, sheet, spreadsheet, pearson, "
        "now, instead, again, same, what about, how about, is it true that"
    },
}

PHRASES: dict[str, tuple[Kind, str]] = {
    phrase: (kind, meaning)
    for kind, meanings in _MEANINGS.items()
    for meaning, phrases in meanings.items()
    for phrase in phrases.split(", ")
}

# Each is read as the plainer words that it stands for, if the table explains those.
PARAPHRASES = {
    **{"daily": "by day", "weekly": "by week", "monthly": "by month", "quarterly": "by quarter"},
    **{"yearly": "by year", "annual": "by year", "over time": "by time", "over the years": "by year"},
    **{"oldest": "highest age", "youngest": "lowest age", "older": "age more", "younger": "age less"},
    **{"how old": "age", "years old": "age", "years of age": "age", "aged": "age", "rated": "rating"},
    **{"most expensive": "highest price", "least expensive": "lowest price", "cheapest": "lowest price"},
    **{"longest": "highest length", "shortest": "lowest length", "tallest": "highest height"},
    **{"heaviest": "highest weight", "lightest": "lowest weight", "priced": "price"},
    **{"hottest": "highest temperature", "warmest": "highest temperature", "coldest": "lowest temperature"},
    **{"latest": "highest date", "most recent": "highest date", "earliest": "lowest date"},
    **{"longer": "length more", "shorter": "length less", "cheaper": "price less", "more expensive": "price more"},
    **{"ranked": "rank", "highest ranked": "top rank", "lowest ranked": "bottom rank"},
    **{"changed over time": "trend", "change over time": "trend", "trend over time": "trend"},
    **{"trend": "plot by time", "how many times": "how many rows", "anyone": "any person", "someone": "a person"},
    **{"everyone": "all people", "stars": "rating", "earns the most": "highest salary", "best rated": "highest rating"},
    **{"earns the least": "lowest salary", "highest paid": "highest salary", "lowest paid": "lowest salary"},
    **{"work in": "are in", "works in": "is in", "is every": "are all", "does every": "do all"},
    **{"taller": "height more", "heavier": "weight more", "lighter": "weight less", "how tall": "height"},
    "multiple": "more than one",
    **dict.fromkeys(("weigh", "weighs", "weighing"), "with weight"),
    **{f"{side} the age of": f"with age {side}" for side in ("over", "under", "above", "below")},
    **{f"strictly {side}": side for side in ("more", "greater", "higher", "less", "lower", "above", "below")},
}

# A verb adds no condition where a word of the table's names shows that every row is about it.
VERBS = {
    verb: set(topics.split())
    for verbs, topics in {
        "sell sells sold ordered placed bought purchased": "sale revenue order",
        "earn earns earned generate generated made bring brings brought": "sale revenue profit income salary",
        "wrote": "review author",
        "spend spent pay paid": "sale expense spend spending payment cost charge fare",
        "score scored play played": "goal point score match game",
    }.items()
    for verb in verbs.split()
}

NUMBERS = {
    word: number
    for number, word in enumerate("zero one two three four five six seven eight nine ten eleven twelve".split())  # noqa: SIM905
} | {"twenty": 20}
ORDINALS = {"second": "2nd", "third": "3rd", "fourth": "4th", "fifth": "5th"}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

# Only where a table has negative numbers: elsewhere, a "negative rating" is a low one.
SIGNS = {"negative": "<", "positive": ">"}

BE = {"is", "are", "was", "were"}
HAVE = {"has", "have", "had", "having", "with"}
YES_NO_OPENERS = BE | {"do", "does", "did", "has", "have"}
FOLLOW_UP_OPENERS = ("and ", "what about ", "how about ", "now ", "only ", "just ", "same ")
