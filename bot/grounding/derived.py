"""Checks a number by the reply's own arithmetic: a sum, difference or share of traced numbers that stand near it."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate, permutations

from bot.grounding.claims import Claim
from bot.grounding.printed import Pool

# With more operands, some pair would fit almost any small number by chance.
_NEAREST, _LONGEST_SUM = 4, 30


def follows_from(claim: Claim, traced: Sequence[Claim], text: str) -> bool:
    operands = [one for one in traced if not one.is_year]
    return not claim.is_year and Pool(_worked_out(claim, operands, text)).supports(claim)


def _worked_out(claim: Claim, operands: Sequence[Claim], text: str) -> Iterator[Decimal]:
    place, wants_share = claim.numeral.start, is_share(claim)
    nearest: dict[Decimal, Claim] = {}
    for operand in sorted(operands, key=lambda one: abs(one.numeral.start - place)):
        if len(nearest) < _NEAREST:
            nearest.setdefault(_value(operand), operand)
    has_decimals = int(claim.numeral.values[0].as_tuple().exponent) < 0
    for (a, first), (b, second) in permutations(nearest.items(), 2):
        if is_share(first) != is_share(second):
            continue
        if wants_share == is_share(first):
            yield from (a + b, a - b)
        elif not wants_share:
            # Percentage points.
            yield from ((a + b) * 100, (a - b) * 100)
        if b and (wants_share or has_decimals):
            yield a / b
        if b and wants_share:
            yield (a - b) / b
    column = [one for one in operands if is_share(one) == wants_share and _column(one, text) == _column(claim, text)]
    before = [one for one in reversed(column) if one.numeral.start < place]
    for run in before, column[len(before) :]:
        yield from list(accumulate(map(_value, run[:_LONGEST_SUM])))[1:]


def is_share(claim: Claim) -> bool:
    return min(claim.numeral.powers, default=0) < 0


def _value(claim: Claim) -> Decimal:
    numeral = claim.numeral
    # Of the two readings of 1,234 and of 1.234, the English one.
    value = numeral.values[-1 if claim.has_point else 0].scaleb(numeral.powers[0] if numeral.powers else 0)
    return -value if numeral.sign == "-" else value


def _column(claim: Claim, text: str) -> int:
    """Its column in a Markdown table, or 0 outside one."""
    return text.count("|", text.rfind("\n", 0, claim.numeral.start) + 1, claim.numeral.start)
