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
    if claim.seconds:
        lengths = Pool(_value(one) * one.seconds for one in operands if one.seconds not in (0, claim.seconds))
        if lengths.supports(claim.counted_in(1)):
            return True
    return not claim.is_year and Pool(_worked_out(claim, operands, text)).supports(claim)


def _worked_out(claim: Claim, operands: Sequence[Claim], text: str) -> Iterator[Decimal]:
    place, wants_share = claim.numeral.start, claim.is_share
    nearest: dict[Decimal, Claim] = {}
    for operand in sorted(operands, key=lambda one: abs(one.numeral.start - place)):
        if len(nearest) < _NEAREST:
            nearest.setdefault(_value(operand), operand)
    has_decimals = int(claim.numeral.values[0].as_tuple().exponent) < 0
    for (a, first), (b, second) in permutations(nearest.items(), 2):
        if first.is_share != second.is_share:
            continue
        if wants_share == first.is_share:
            yield from (a + b, a - b)
        elif not wants_share:
            # Percentage points.
            yield from ((a + b) * 100, (a - b) * 100)
        if b and (wants_share or has_decimals):
            yield a / b
        if b and wants_share:
            yield (a - b) / b
    column = [one for one in operands if one.is_share == wants_share and _column(one, text) == _column(claim, text)]
    if wants_share:
        yield from _shares_of_a_whole(claim, operands, text)
    before = [one for one in reversed(column) if one.numeral.start < place]
    for run in before, column[len(before) :]:
        yield from list(accumulate(map(_value, run[:_LONGEST_SUM])))[1:]


def _shares_of_a_whole(claim: Claim, operands: Sequence[Claim], text: str) -> Iterator[Decimal]:
    """What the share before it leaves, or its line's part of a list or a column, which may have its total in it."""
    start = claim.numeral.start
    line = [one for one in operands if text.rfind("\n", 0, start) < one.numeral.start < start]
    yield from (1 - _value(one) for one in line[-1:] if one.is_share)
    for part in (one for one in line[-2:] if not one.is_share):
        place = _place(part, text)
        column = [_value(one) for one in operands if not one.is_share and _place(one, text) == place]
        wholes = {sum(column), max(column)} if len(column) > 2 else set()
        yield from (_value(part) / whole for whole in wholes if whole and whole != _value(part))


def _place(claim: Claim, text: str) -> tuple[str, int]:
    """The sign that starts its line, and its column."""
    first = text[text.rfind("\n", 0, claim.numeral.start) + 1]
    return first if first in "|-•" else "", _column(claim, text)


def _value(claim: Claim) -> Decimal:
    numeral = claim.numeral
    # Of the two readings of 1,234 and of 1.234, the English one.
    value = numeral.values[-1 if claim.has_point else 0].scaleb(numeral.powers[0] if numeral.powers else 0)
    return -value if numeral.sign == "-" else value


def _column(claim: Claim, text: str) -> int:
    """Its column in a Markdown table, or 0 outside one."""
    return text.count("|", text.rfind("\n", 0, claim.numeral.start) + 1, claim.numeral.start)
