"""Short lists of rows, columns and values, for notices."""

from collections.abc import Sequence

from bot.text.shortening import clip

_SHOWN = 3


def listed(items: Sequence[str]) -> str:
    shown = [*items[:_SHOWN], f"{len(items) - _SHOWN:,} more"] if len(items) > _SHOWN + 1 else items
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def quoted(values: Sequence[str]) -> str:
    return listed([f'"{clip(" ".join(value.split()), 40)}"' for value in values])


def rows_named(numbers: Sequence[int]) -> str:
    if len(numbers) == 1:
        return f"row {numbers[0]}"
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"rows {numbers[0]} to {numbers[-1]}"
    return f"rows {listed([str(number) for number in numbers])}"
