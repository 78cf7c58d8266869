"""The signs and codes with which amounts of money are written."""

import re
from collections.abc import Collection

from babel.core import get_global

CODES = frozenset(
    code
    for currencies in get_global("territory_currencies").values()
    for code, _, end, is_tender in currencies
    if is_tender and (not end or tuple(end) > (2015,))
)
"""Those of ISO 4217 that are money, or lately were."""
THREE_DECIMALS = frozenset(code for code, (digits, *_) in get_global("currency_fractions").items() if digits > 2)
USUAL_CODES = (
    "USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW|RUB|TRY|AED|ILS"
)
"""Any other may as well be a word or a maker, as in TOP 10 and AMD 5600."""
_SIGNS = {
    **{"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "원": "KRW", "₽": "RUB", "руб": "RUB", "₺": "TRY", "₪": "ILS"},
    **{"₫": "VND", "฿": "THB", "₱": "PHP", "₦": "NGN", "₴": "UAH", "元": "CNY", "RMB": "CNY", "円": "JPY", "￥": "¥"},
    **{"zł": "PLN", "Kč": "CZK", "Ft": "HUF", "lei": "RON", "US$": "USD", "A$": "AUD", "AU$": "AUD", "C$": "CAD"},
    **{"CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "R$": "BRL", "MX$": "MXN", "NT$": "TWD"},
}
_SHARED = {"$": {"USD"}, "¥": {"JPY", "CNY"}, "kr": {"SEK", "NOK", "DKK", "ISK"}, "Rs": {"INR"}, "Fr": {"CHF"}}
_DOLLAR = re.compile(r"\$|..D|MXN|ARS|CLP|COP|BRL")


def home_currencies(country: str) -> set[str]:
    """What a team there means by a bare amount. With no country, it is the dollar or the pound."""
    known = get_global("territory_currencies").get(country.upper(), ())
    return {code for code, _, end, is_tender in known if is_tender and not end} or {"USD", "GBP"}


def are_different(signs: Collection[str], others: Collection[str]) -> bool:
    """Whether no currency can be meant by both. Any dollar or peso may be written as $."""
    own, other = (
        {meant for code in currencies_of(side).values() for meant in (code, *_SHARED.get(code, ()))}
        for side in (signs, others)
    )
    is_dollar = "$" in own | other and all(any(map(_DOLLAR.fullmatch, side)) for side in (own, other))
    return bool(own and other) and own.isdisjoint(other) and not is_dollar


def currencies_of(signs: Collection[str]) -> dict[str, str]:
    """The ISO code for each sign. One that countries share, such as $, stays unless a code here says which."""
    named = {sign: _SIGNS.get(sign.rstrip("."), sign.rstrip(".")) for sign in signs}
    meant = {sign: codes & {*named.values()} for sign, codes in _SHARED.items()}
    return {sign: min(meant[name]) if len(meant.get(name, ())) == 1 else name for sign, name in named.items()}
