"""Rewrites formulas so that numbers which differ only by rounding count as equal, as a spreadsheet program may have it.

A result that changes with that is not stored.
"""

import math
import re

from openpyxl.formula.tokenizer import Token, Tokenizer

from bot.finishing.workbooks.package import Element

_SIGNS = {"=": "+", ">=": "+", "<=": "+", "<>": "-", ">": "-", "<": "-"}
"""Whether a tie makes the comparison true or false."""


def with_ties(formula: str, result: Element) -> str:
    """A formula that compares nothing becomes its result, if that is all but a round number."""
    plain, tied = _tied(Tokenizer(f"={formula}").items) if re.search(r"(?i)[-<=>]|IFS?\(", formula) else ("", "")
    number = _number(result) if result.find("{*}f").get("t") != "array" else None
    is_nearly_round = number and 0 < abs(number - round(number, 6)) <= 1e-8 + 1e-14 * abs(number)
    if is_nearly_round and not {*"<=>"} & {*formula}:
        return f"{number:z.6f}"
    return tied if tied != plain else formula


def agree(one: Element, other: Element) -> bool:
    if (first := _number(one)) is not None and (second := _number(other)) is not None:
        return bool(first) == bool(second) and math.isclose(first, second, rel_tol=1e-7, abs_tol=1e-7)
    return (one.get("t"), one.findtext("{*}v")) == (other.get("t"), other.findtext("{*}v"))


def _number(cell: Element) -> float | None:
    return float(text) if cell.get("t", "n") == "n" and (text := cell.findtext("{*}v")) else None


def _tied(tokens: list[Token], *, may_be_criterion: bool = False) -> tuple[str, str]:
    """Takes one expression off the tokens, and gives it as it is and with ties."""
    plain = tied = ""
    operators = set[str]()
    while tokens and tokens[0].type != Token.SEP and tokens[0].subtype != Token.CLOSE:
        token = tokens.pop(0)
        if token.type == Token.OP_IN and token.value in _SIGNS:
            right, right_tied = _tied(tokens)
            tied = _snapped(plain, tied, operators)
            # Squares, since the calculator has no ABS of a range.
            gap = f"(({plain})-({right}))^2"
            near = f"IFERROR(({gap}>0)*({gap}<10^-12+({plain})^2/10^24),0)"
            test = f"(({tied}{token.value}{right_tied}){_SIGNS[token.value]}{near}>0)"
            is_text = any(side.strip().startswith('"') for side in (plain, right))
            return plain + token.value + right, tied + token.value + right_tied if is_text else test
        operators |= {token.value} if token.type == Token.OP_IN else set()
        plain, tied = plain + token.value, tied + token.value
        has_criteria = bool(re.search(r"(?i)[TMENX]IFS?\($", token.value))
        while token.subtype == Token.OPEN or token.type == Token.SEP:
            inner, inner_tied = _tied(tokens, may_be_criterion=has_criteria)
            token = tokens.pop(0)
            plain, tied = plain + inner + token.value, tied + inner_tied + token.value
    if may_be_criterion and operators and (found := re.fullmatch(r'(\s*"[<=>]+"\s*&|)([^"&]*[-+*/(][^"&]*)', tied)):
        return plain, f"{found[1]}IFERROR(ROUND({found[2]},9),{found[2]})"
    return plain, _snapped(plain, tied, operators)


def _snapped(plain: str, tied: str, operators: set[str]) -> str:
    """Wraps a difference so that what rounding leaves of it is 0."""
    return f"(({tied})*(({plain})^2>10^-12)+0)" if "-" in operators and "&" not in operators else tied
