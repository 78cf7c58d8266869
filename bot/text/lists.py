"""Short lists of rows, columns and values, in words."""

from collections.abc import Sequence

from bot.text.shortening import clip

_SHOWN = 3


def listed(items: Sequence[str]) -> str:
    shown = [*items[:_SHOWN], f"{len(items) - _SHOWN:,} more"] if len(items) > _SHOWN + 1 else items
    return "".join(shown) if len(shown) < 2 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def quoted(values: Sequence[str]) -> str:
    return listed([f'"{clip(" ".join(value.split()), 40)}"' for value in values])


def rows_named(numbers: Sequence[int], count: int = 0) -> str:
    """Names the rows, as in "rows 3 to 7". With a `count`, the numbers may be only the first few and the last."""
    count = max(count, len(numbers))
    if count == 1 or not numbers:
        return f"row {listed([*map(str, numbers)])}"
    if count > 2 and numbers[-1] - numbers[0] == count - 1:
        return f"rows {numbers[0]} to {numbers[-1]}"
    shown = [*numbers[:_SHOWN], f"{count - _SHOWN:,} more"] if count > _SHOWN + 1 else numbers
    return f"rows {listed([*map(str, shown)])}"
