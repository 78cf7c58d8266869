"""What is known of a value in a cell, without running it: whether data is behind it, and which literals."""

import ast
import contextlib
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

Literal = int | float | str

_ARITHMETIC: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}


@dataclass(frozen=True)
class Flow:
    is_data: bool = False
    typed: frozenset[Literal] = frozenset()
    """Literals that may be in it, unchanged."""
    operands: frozenset[Literal] = frozenset()
    """Literals from which a part of it was worked out with no data."""
    results: frozenset[float] = frozenset()
    """What came of those, where it was plain arithmetic."""
    value: float | None = None

    def __or__(self, other: "Flow") -> "Flow":
        is_data = self.is_data or other.is_data
        return Flow(is_data, self.typed | other.typed, self.operands | other.operands, self.results | other.results)

    @property
    def numbers(self) -> frozenset[Literal]:
        return frozenset(one for one in self.typed if not isinstance(one, str) or re.fullmatch(r"[-\d.,]+", one))

    @property
    def worked_on(self) -> "Flow":
        return replace(self, operands=self.operands | self.numbers)


def combined(left: Flow, op: ast.operator, right: Flow) -> Flow:
    both = left | right
    if any(side.typed - side.numbers and not side.is_data for side in (left, right)):
        # Text is being joined, filled in or repeated.
        return replace(both, typed=both.typed - both.numbers) if isinstance(op, ast.Mult) else both
    if both.is_data:
        # A factor is gone from the result. What was added shows, if the data came to nothing.
        kept = [side for side in (left, right) if side.is_data or isinstance(op, ast.Add)]
        return Flow(True, frozenset().union(*(side.typed for side in kept)))
    if left.value is not None and right.value is not None and type(op) in _ARITHMETIC:
        with contextlib.suppress(ArithmeticError):
            value = _ARITHMETIC[type(op)](float(left.value), float(right.value))
            return Flow(operands=both.worked_on.operands, results=frozenset([value]), value=value)
    return both.worked_on
