"""Questions that suit a table. Each is one that the planner can answer."""

from collections.abc import Iterator
from itertools import islice

from bot.agent.planner.parser import parse
from bot.agent.planner.query import Declined
from bot.agent.planner.schema import Schema
from bot.agent.planner.words import name_words

_MOST_GROUPS = 100


def suggest(schema: Schema, count: int = 3) -> list[str]:
    return list(islice((question for question in _candidates(schema) if _is_readable(question, schema)), count))


def _candidates(schema: Schema) -> Iterator[str]:
    table = schema.table
    numbers = [c for c in table.columns if schema.is_number(c.name) and not {"id", "year"} & set(name_words(c.name))]
    # A column that counts 0, 1, 2 or 1, 2, 3 only numbers the rows.
    starts = {c.name: [row[place] for row in table.head[:3]] for place, c in enumerate(table.columns)}
    numbers = [c for c in numbers if starts[c.name] not in ([0, 1, 2], [1, 2, 3])]
    numbers.sort(key=lambda c: (not schema.adds_up(c.name), c.missing > table.rows / 2, c is not table.columns[-1]))
    groups = [name for name, count in schema.distinct.items() if 1 < count <= min(_MOST_GROUPS, table.rows - 1)]
    if numbers:
        number = numbers[0].name
        measure = f"{'total' if schema.adds_up(number) else 'average'} {number}"
        if groups:
            yield f"Bar chart of {measure} by {groups[0]}"
        if len(schema.dates) == 1:
            yield f"Plot {measure} by month"
        if groups:
            yield f"Which {groups[min(1, len(groups) - 1)]} has the highest {measure}?"
        yield f"Histogram of {number}"
        yield f"What is the median {number}?"
    for name in groups[:2]:
        yield f"What is the most common {name}?"
    yield "How many rows are there?"
    yield "What is this data?"


def _is_readable(question: str, schema: Schema) -> bool:
    try:
        parse(question, schema)
    except Declined:
        return False
    return True
