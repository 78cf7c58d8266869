"""Which formulas may go out: those that use only known pure functions and the workbook's own cells."""

import re
from collections.abc import Collection

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError

_NEWER = """CEILING.MATH CHOOSECOLS CHOOSEROWS CONCAT COVARIANCE.P COVARIANCE.S DAYS DROP FLOOR.MATH
    FORECAST.LINEAR HSTACK IFNA IFS ISOWEEKNUM MAXIFS MINIFS MODE.SNGL NORM.DIST NORM.INV NORM.S.DIST NORM.S.INV
    NUMBERVALUE PERCENTILE.EXC PERCENTILE.INC PERCENTRANK.INC QUARTILE.EXC QUARTILE.INC RANK.AVG RANK.EQ SEQUENCE SORTBY
    STDEV.P STDEV.S SWITCH TAKE TEXTAFTER TEXTBEFORE TEXTJOIN UNIQUE VAR.P VAR.S VSTACK XLOOKUP XMATCH XOR"""
PREFIXES = dict.fromkeys(_NEWER.split(), "_xlfn.") | dict.fromkeys(("FILTER", "SORT"), "_xlfn._xlws.")
"""What a file must have in front of a newer function's name, or Excel shows #NAME?."""
_PURE = {
    *PREFIXES,
    *"""ABS AGGREGATE AND AVEDEV AVERAGE AVERAGEA AVERAGEIF AVERAGEIFS CEILING CHAR CHOOSE CLEAN CODE COLUMN COLUMNS
    COMBIN CONCATENATE CORREL COS COUNT COUNTA COUNTBLANK COUNTIF COUNTIFS CUMIPMT CUMPRINC DATE DATEDIF DATEVALUE DAY
    DAYS360 DB DDB DOLLAR EDATE EFFECT EOMONTH EVEN EXACT EXP FACT FALSE FIND FIXED FLOOR FORECAST FREQUENCY FV
    GEOMEAN GROWTH HARMEAN HLOOKUP HOUR IF IFERROR INDEX INT INTERCEPT IPMT IRR ISBLANK ISERR ISERROR ISEVEN
    ISLOGICAL ISNA ISNUMBER ISODD ISTEXT KURT LARGE LEFT LEN LINEST LN LOG LOG10 LOOKUP LOWER MATCH MAX MAXA
    MEDIAN MID MIN MINA MINUTE MIRR MMULT MOD MODE MONTH MROUND N NA NETWORKDAYS NOMINAL NOT NOW NPER NPV ODD
    OFFSET OR PEARSON PERCENTILE PERCENTRANK PI PMT POWER PPMT PRODUCT PROPER PV QUARTILE QUOTIENT RANK RATE
    REPLACE REPT RIGHT ROUND ROUNDDOWN ROUNDUP ROW ROWS RSQ SEARCH SECOND SIGN SIN SKEW SLN SLOPE SMALL SQRT
    STDEV STDEVP SUBSTITUTE SUBTOTAL SUM SUMIF SUMIFS SUMPRODUCT SUMSQ SYD T TAN TEXT TIME TIMEVALUE TODAY
    TRANSPOSE TREND TRIM TRIMMEAN TRUE TRUNC UPPER VALUE VAR VARP VLOOKUP WEEKDAY WEEKNUM WORKDAY XIRR XNPV YEAR
    YEARFRAC""".split(),  # noqa: SIM905
}
_REACHES_OUT = re.compile(
    r"HYPERLINK|WEBSERVICE|IMAGE|RTD|DDE|CALL|EXEC|REGISTER(\.ID)?|STOCKHISTORY|GOOGLE\w+|IMPORT\w+|CUBE\w+|PY|COPILOT"
    r"|TRANSLATE|DETECTLANGUAGE|DUMMYFUNCTION"
)
_PREFIX = re.compile(r"_{1,2}xl\w+?\.", re.IGNORECASE)

OUTSIDE = "it reaches outside the workbook"


def fault_of(formula: str, sheets: Collection[str], bad_names: Collection[str], *, is_uploaded: bool) -> str | None:
    """Why the formula may not go out, if it may not. One that came with an upload only has to stay inside."""
    try:
        tokens = Tokenizer(f"={formula}").items
    except (TokenizerError, IndexError):
        return "it cannot be parsed"
    unknown = None
    for token in tokens:
        if token.subtype == Token.TEXT:
            continue
        is_call = token.type == Token.FUNC and token.subtype == Token.OPEN
        reference, _, name = token.value[:-1].rpartition(":") if is_call else (token.value, "", "")
        name = _PREFIX.sub("", name).upper().lstrip("@")
        is_passed = token.value.lower().startswith("_xleta.")
        if _REACHES_OUT.fullmatch(name) or is_passed or not _is_inside(reference, sheets, bad_names):
            return OUTSIDE
        if is_call and not re.fullmatch(r"[\w.]+", name):
            return OUTSIDE
        if is_call and name not in _PURE:
            unknown = f"it uses {name}, which is not a function that I know to be safe"
    return None if is_uploaded else unknown


def _is_inside(reference: str, sheets: Collection[str], bad_names: Collection[str]) -> bool:
    named = re.findall(r"'((?:[^']|'')*)'!|([^'!:]*)!", reference.replace("#REF!", "").replace("#DIV/0!", ""))
    own = {sheet.casefold() for sheet in sheets}
    is_own = all(
        one in own for quoted, bare in named for one in (quoted.replace("''", "'") or bare).casefold().split(":")
    )
    rest = re.sub(r"'(?:[^']|'')*'!", "", reference)
    is_error = rest in ("#NUM!", "#VALUE!", "#NULL!")
    return (
        (is_own or is_error)
        and not re.search(r"^\[\d+\]|[|\\]", rest)
        and rest.rpartition("!")[2].casefold() not in bad_names
    )


def with_prefixes(formula: str) -> str:
    """The formula with each newer function spelt as a file must spell it."""
    return re.sub(
        r"""("(?:[^"]|"")*"|'[^']*')|(?<![\w.])([A-Za-z][\w.]*)(?=\()""",
        lambda found: found[1] or PREFIXES.get(found[2].upper(), "") + found[2],
        formula,
    )


def normalised(text: str) -> str:
    """What a formula and a table's text are compared by: no case, spaces, braces or prefixes, and no `=` in front."""
    return re.sub(r"[\s{}]", "", _PREFIX.sub("", text)).lstrip("=").casefold()
