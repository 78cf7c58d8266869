"""Numbers as a pin's run shows them: with separators, up to two decimals unless more are needed, and no digit added."""

import math
from collections.abc import Sequence

from bot.record import Value


def figures(values: Sequence[Value], *, is_label: bool = False) -> list[str]:
    """A column's values, whose numbers all get the same decimals. A label, such as a year, gets no separator."""
    numbers = [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
    form = f"z{'' if is_label else ','}.{_decimals(numbers)}f"

    def show(value: Value) -> str:
        if isinstance(value, int) and not isinstance(value, bool) and form.endswith(".0f"):
            return format(value, "" if is_label else ",")
        return format(value, form) if isinstance(value, int | float) and value is not bool(value) else str(value)

    return ["" if value is None else show(value) for value in values]


def figure(value: Value) -> str:
    return figures([value])[0]


def _decimals(numbers: Sequence[float]) -> int:
    """How many to show. Numbers that were rounded to one decimal get no second, which would be a digit made up."""
    own = (len(f"{number:.15g}".partition(".")[2]) if abs(number) >= 1e-4 or not number else 15 for number in numbers)
    return min(_most_decimals(numbers), max(own, default=0))


def _most_decimals(numbers: Sequence[float]) -> int:
    """None for whole numbers, else two, or enough for three digits where all are below 1."""
    sizes = [
        abs(number)
        for number in numbers
        if math.isfinite(number) and abs(number - round(number)) > 1e-9 * min(1, abs(number))
    ]
    if not sizes:
        return 0
    if max(map(abs, numbers)) >= 1 or all(abs(round(size, 2) - size) < 1e-12 for size in sizes):
        # A number that is not nothing must not read as 0.00.
        return 2 if min(sizes) >= 0.005 or max(map(abs, numbers)) >= 100 else 4
    return min(12, 2 - math.floor(math.log10(max(sizes))))
