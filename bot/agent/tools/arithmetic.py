"""Works out an expression in decimal arithmetic. It walks the syntax tree, so nothing but arithmetic can run."""

import ast
import decimal
import math
import operator
from collections.abc import Callable
from decimal import Decimal

MAX_CHARACTERS = 1000
MAX_DIGITS = 300
_SHOWN_DIGITS = 15
# The exponent's limit is what refuses 9**9**9 before any work is done.
_CONTEXT = decimal.Context(prec=MAX_DIGITS, Emax=MAX_DIGITS - 1, Emin=-MAX_DIGITS, rounding=decimal.ROUND_HALF_UP)
_SPELLINGS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "\n": " "})

_OPERATORS: dict[type[ast.AST], Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    # Decimal's own // and % round towards zero, unlike Python's and a spreadsheet's.
    ast.FloorDiv: lambda a, b: Decimal(math.floor(a / b)),
    ast.Mod: lambda a, b: a - b * math.floor(a / b),
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., Decimal | float]] = {
    "abs": abs,
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "round": lambda number, places=0: number.quantize(Decimal(1).scaleb(-places)),
    "floor": math.floor,
    "ceil": math.ceil,
    "sqrt": Decimal.sqrt,
    "exp": Decimal.exp,
    "log": lambda number, base=None: number.ln() if base is None else number.ln() / base.ln(),
    "log10": Decimal.log10,
}
_CONSTANTS = {"pi": Decimal(math.pi), "e": Decimal(math.e)}
_ALLOWED = (
    "Use only numbers (with no thousands separators, units or percent signs), + - * / // % ** and brackets, "
    f"and {', '.join([*_FUNCTIONS, *_CONSTANTS])}."
)


class BadExpression(Exception):
    """An expression that cannot be worked out. Its text tells a model what to change."""


def calculate(expression: str) -> str:
    if len(expression) > MAX_CHARACTERS:
        raise BadExpression(f"The expression is longer than {MAX_CHARACTERS:,} characters.")
    text = expression.translate(_SPELLINGS).strip()
    try:
        with decimal.localcontext(_CONTEXT):
            return _shown(_value(ast.parse(text, mode="eval").body, text))
    except decimal.Overflow:
        raise BadExpression(f"The result is too large: it has more than {MAX_DIGITS} digits.") from None
    except ArithmeticError:
        raise BadExpression("The result is undefined, as for a division by zero or a negative root.") from None
    except (SyntaxError, TypeError, ValueError, RecursionError):
        raise BadExpression(_ALLOWED) from None


def _value(node: ast.expr, text: str) -> Decimal:
    result: Decimal | float
    match node:
        case ast.Constant(value=bool()):
            raise BadExpression(_ALLOWED)
        case ast.Constant(value=int(number)):
            result = number
        case ast.Constant(value=float()):
            # From the digits as they were typed, which a float may already have rounded. Offsets count bytes.
            result = Decimal(text.encode()[node.col_offset : node.end_col_offset].decode())
        case ast.Name(id=name) if name in _CONSTANTS:
            result = _CONSTANTS[name]
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_value(operand, text))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_value(left, text), _value(right, text))
        case ast.Call(ast.Name(id=name), arguments, []) if name in _FUNCTIONS:
            result = _FUNCTIONS[name](*(_value(argument, text) for argument in arguments))
        case _:
            raise BadExpression(_ALLOWED)
    if not (value := +Decimal(result)).is_finite():
        raise ArithmeticError
    return value


def _shown(value: Decimal) -> str:
    """The number as text, with its whole part in full and no exponent."""
    digits = min(max(_SHOWN_DIGITS, value.adjusted() + 5), MAX_DIGITS)
    return f"{decimal.Context(prec=digits).plus(value).normalize():f}"
