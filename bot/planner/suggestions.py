"""Questions that suit a table. Each is one that the planner can answer."""

from collections.abc import Iterator, Sequence
from itertools import islice

from bot.planner.definitions import Definition, check_definitions
from bot.planner.grammar.parser import parse
from bot.planner.query import Declined
from bot.planner.schema import Schema

_MOST_GROUPS, _BEST_GROUPS, _FEW_ROWS = 100, range(3, 13), 30


def suggest(schema: Schema, count: int = 3, *, definitions: Sequence[Definition] = ()) -> list[str]:
    return list(islice((text for text in candidates(schema) if _is_readable(text, schema, definitions)), count))


def candidates(schema: Schema) -> Iterator[str]:
    number, groups = next(iter(measures(schema)), None), _groups(schema)
    is_summary = schema.table.rows <= _FEW_ROWS and bool(groups) and schema.names_rows(groups[0])
    figure = "total" if number and (is_summary or schema.adds_up(number)) else "average"
    measure = f"{figure} {number}" if number else "number of rows"
    if groups:
        yield f"Bar chart of {measure} by {groups[0]}"
    if (len(schema.dates) == 1 or schema.years) and not personal(schema).intersection(schema.dates):
        yield f"Plot {measure} over time"
    if number:
        if groups:
            yield f"Which {groups[-1]} has the highest {measure}?"
        if is_summary:
            yield f"Which {groups[0]} has the lowest {measure}?"
        else:
            yield f"Histogram of {number}"
        yield f"What is the median {number}?"
    for name in () if is_summary else groups:
        yield f"What is the most common {name}?"
    yield "How many rows are there?"
    yield "What is this data?"


def measures(schema: Schema) -> list[str]:
    """The columns of figures, best first: money before counts, amounts before levels, and sizes before shares."""
    table, appeal = schema.table, {}
    for place, column in enumerate(table.columns):
        name, (low, high) = column.name, schema.bounds(column.name)
        numbers_rows = [row[place] for row in table.head[:3]] in ([0, 1, 2], [1, 2, 3])
        if low < high and schema.is_measure(name) and not (numbers_rows or schema.flag(name)):
            merits = (column.missing <= table.rows / 2, schema.names[name].is_money, schema.adds_up(name))
            is_code = column.type == "integer" and high - low < 10
            is_plain = "%" not in name and low >= 0
            is_last = column is table.columns[-1]
            appeal[name] = (*merits, not any(map(str.isdigit, name)), not is_code, is_plain, is_last)
    return sorted(appeal, key=appeal.__getitem__, reverse=True)


def _groups(schema: Schema) -> list[str]:
    """The two text columns that best split the rows."""
    private = personal(schema)
    sizes = {name: len(texts) for name, texts in schema.contents.texts.items() if name not in private}
    most = min(_MOST_GROUPS, schema.table.rows - 1)
    fitting = [name for name, size in sizes.items() if 1 < size <= most and not schema.is_prose(name)]
    if not fitting and schema.table.rows <= _FEW_ROWS:
        # A summary has one row for each of its labels.
        fitting = [name for name in sizes if schema.names_rows(name) and not schema.is_prose(name)][:1]
    fitting.sort(key=lambda name: (schema.names[name].is_id, bool(schema.columns[name].missing)))
    return sorted(fitting, key=lambda name: sizes[name] not in _BEST_GROUPS)[:2]


def personal(schema: Schema) -> set[str]:
    """The columns that no suggestion uses. One of numbers has no range on record, and so is never the main number."""
    return {name for name, column in schema.columns.items() if column.personal or column.has_tokens}


def _is_readable(question: str, schema: Schema, definitions: Sequence[Definition]) -> bool:
    try:
        check_definitions(definitions, question, parse(question, schema, schema.table.origin.day))
    except Declined:
        return False
    return True
