"""Holds a number to the unit in which a step printed it: a fraction is no percentage, and minutes are not hours."""

import re
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal

from bot.grounding.claims import Claim
from bot.grounding.printed import Pool, printed, without_shares

_PERCENT = re.compile(r"(?<![\d.])100(?!\d)|1e2|%|pct(?!_change)|per_?cent|pro[zc]ent", re.IGNORECASE)
_TIMES_100 = re.compile(r"/.*\* ?100(?:\.0)?[\s,\d)]*\Z")
_RATIO = re.compile(r"[\w)\]] ?/ ?[A-Za-z_(]|normalize ?= ?[T'\"]|pct_change|\.div\(|[=<>].*\)\.mean\(|na\(\)\.mean\(")
_COUNT = re.compile(r"\blen\(|count|\.size\b|nunique|\.shape|\)\.sum\(")
_MEASURE = re.compile(r"/|max|min|mean|avg|median|describe|head|loc\b|quantile|[\w\]]\.sum\(|normalize|value(?!_c)")
_NAMED_TIMES = {1: "seconds|secs?", 60: "minutes|mins", 3600: "hours|hrs"}
_CONVERTS = re.compile(r"(?<![\d.])(?:24|60|1440|3_?600|86_?400)(?!\d)|timedelta|\.dt\.|date_?diff|epoch", re.I)


def readings(claim: Claim, code: str, output: str, fractions: Collection[str]) -> list[Claim]:
    """The forms in which a step may have printed the claim. `fractions` names the columns that hold fractions."""
    if claim.is_share:
        is_named = any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", f"{code}\n{output}") for name in fractions)
        return _as_share(claim, code, output, is_ratio=is_named or bool(_RATIO.search(code)))
    if claim.seconds and (unit := _time_unit(code, output)):
        converted = claim.counted_in(unit)
        # A count of days or weeks may stand beside any measure of time.
        return [converted] if claim.seconds in _NAMED_TIMES else [claim, converted]
    return [claim]


def _as_share(claim: Claim, code: str, output: str, *, is_ratio: bool) -> list[Claim]:
    """The forms of a percentage: 45% may have been printed as 0.45 or 45, unless the code or a % sign says which."""
    as_fraction, plain = replace(claim, needs_scale=True, units=()), list(printed(without_shares(output)))
    if "%" in output and not Pool(plain).has_near(claim):
        return [as_fraction]
    if len(plain) == 1 and _TIMES_100.search(code) and "%" not in output and claim.numeral.powers == (-2,):
        return [replace(claim, numeral=replace(claim.numeral, powers=()))]
    if _PERCENT.search(f"{code}\n{output}"):
        return [claim]
    if _COUNT.search(code) and not _MEASURE.search(code) and not re.search(r"\d\.\d", output):
        return [] if claim.numeral.values[0] else [claim]
    return [as_fraction if is_ratio and claim.numeral.values[0] < 1 else claim]


def _time_unit(code: str, output: str) -> Decimal | None:
    """The seconds in the one unit that the code names, as a column `wait_minutes` does, unless it converts."""
    text = f"{code}\n{output}"
    named = [unit for unit, names in _NAMED_TIMES.items() if re.search(rf"(?i)(?<![a-z])(?:{names})(?![a-z])", text)]
    return Decimal(named[0]) if len(named) == 1 and not _CONVERTS.search(code) else None
