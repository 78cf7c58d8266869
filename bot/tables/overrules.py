"""Understands sentences such as "dates are day first", by which people overrule how a file was read."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from bot.tables.choices import NO_CHOICES, Choices

Choose = Callable[[re.Match[str]], Choices]

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "colon": ":"}

_ARE = r"(?: (?:is|are|should be|uses?)|:)"
_NTH = rf"{'|'.join(_ORDINALS)}|[1-9](?:st|nd|rd|th)"
_ROW = rf"(?P<row>(?:rows?|lines?) [1-9]\d{{0,5}}(?: ?(?:and|to|-) ?\d{{1,6}})?|(?:{_NTH}) (?:row|line))"
_HEADER = r"(?:headers?(?: row)?|column names)"
_DAY_FIRST = r"days?[- ]first|dd?[-/.]mm?(?:[-/.]y+)?|day[-/ ]month(?:[-/ ]year)?|dmy|european|uk|british"
_MONTH_FIRST = r"months?[- ]first|mm?[-/.]dd?(?:[-/.]y+)?|month[-/ ]day(?:[-/ ]year)?|mdy|american|us"
_DATES = rf"(?:dates?(?: format| column| here)?{_ARE}?(?: in| written)?|(?:read|treat) (?:the )?dates(?: as)?)"
_STYLE = rf"(?: (?:format|order|style))?(?:,? not (?:{_DAY_FIRST}|{_MONTH_FIRST}))?"
_MARK = r"(?P<mark>comma|point|dot|period)s?"
_ROLE = r"(?P<role>decimal|thousand)s?(?: (?:mark|separator|point)s?)?"
_SEPARATOR = rf"[\"'`]?(?P<mark>{'|'.join(_SEPARATORS)}|[,;|:^~])s?'?"
_READ = r"read (?:the )?(?:column )?(?P<name>[^\n?]{1,80}?)(?: column)?"
_HIDDEN = r"(?:the |all )?hidden (?:sheet|tab)s?(?: too| as well)?"

_TARGET = r"(?:the )?(?:sheet |tab )[^,.\n]{1,40}?|th(?:is|e) (?:file|one)|`?[\w-]+(?:\.\w+)*`?"
_BEFORE = (
    r"(?:^ *|(?<=[.?!;] )|(?<=[\n(]))[\"“`]?(?:(?:no|actually|please|note|also|oh|sorry|and|but|fyi|btw)[,:]? ){0,3}"
    rf"(?:(?:in|for|on) (?P<before>{_TARGET})[,:]? )?(?:the |these |those |all )?"
)
_AFTER = (
    rf"(?: (?:in|for|on|of) (?P<after>{_TARGET}))?(?:,? please)?[\"”`]?"
    r"(?: *$| *[.!;,:)]+(?:\s+|$)| *\n| [-–—] | (?=and |so ))(?:(?:and|so|then|now),? )*"
)
_HINT = re.compile(
    r"(?i)\bdates?\b|[- ]first\b|first row|header|column names|decimal|thousand|separator|delimiter|encoding|"
    r"keep|set aside|total row|last row|hidden|\bread "
)
"""Spares most questions the rules, and the time that it takes to compile them."""
_SMALL_TALK = re.compile(
    r"(?i)\s*(?:(?:hi|hello|hey|no|nope|oops|ok|okay|wait|sorry|thanks|thank you|"
    r"(?:that['’]s |that is |this is )?(?:wrong|not right))[.,!]+\s+){1,3}"
)
_NOTHING_MORE = ("", "thanks", "thank you", "no", "wrong", "that's wrong", "that is wrong")
_WISH = re.compile(r"(?i)\bshould be\b|\buse (?:an? )?(?:decimal|thousand)")
_MAX_OVERRULES, _ENDS = 20, 500


@dataclass(frozen=True)
class Overrule:
    choices: Choices
    target: str
    """The file, sheet, table or column that the message names, if any."""
    rest: str
    """What else the message says."""


def find_overrule(text: str, *, has_data: bool = False, follows_export: bool = False) -> Overrule | None:
    """Finds what the message says about how to read a file.

    Only a whole sentence counts, or the words that open one: "are dates day first?" is a question.
    It must open the message, unless the message `has_data`. After a question, "keep the totals" is about the result.
    So is what something "should be", after a question or where the message `follows_export`.
    """
    is_other_command = re.match(r"(?i)\s*(?!note|date|header|encoding|separator|delimiter|decimal)\w+\s*:", text)
    if is_other_command or not _HINT.search(text):
        return None
    choices, target, asked = NO_CHOICES, "", ""
    opening = _SMALL_TALK.match(text)
    text = text[opening.end() :] if opening else text
    for _ in range(_MAX_OVERRULES):
        hit = _rule_at_start(text, takes_wishes=not asked and (has_data or not follows_export))
        if not (hit := hit or (_first_rule(text) if has_data else None)):
            break
        found, said = hit
        choices, asked, text = choices.then(said), asked + text[: found.start()], text[found.end() :]
        target = found["before"] or found["after"] or target
    target = re.sub(r"(?i)^th(is|e) (file|one)$|^(the )?(sheet|tab) ", "", target).strip("`\"'“”")
    text = asked + text
    is_all = " ".join(re.findall(r"[\w']+", text.lower())) in _NOTHING_MORE
    return None if choices == NO_CHOICES else Overrule(choices, target, "" if is_all else text.strip("( \n"))


def _rule_at_start(text: str, *, takes_wishes: bool) -> tuple[re.Match[str], Choices] | None:
    hits = (_said(pattern.match(text), choose, takes_wishes=takes_wishes) for pattern, choose in _rules())
    return next(filter(None, hits), None)


def _first_rule(text: str) -> tuple[re.Match[str], Choices] | None:
    """Looks in the sentences at either end of the text, where people put such a remark."""
    spans = [(0, len(text))] if len(text) <= 2 * _ENDS else [(0, _ENDS), (len(text) - _ENDS, len(text))]
    hits = [
        hit
        for pattern, choose in _rules()
        for start, end in spans
        for found in pattern.finditer(text, start, end)
        if (hit := _said(pattern.match(text, found.start()), choose, takes_wishes=False))
    ]
    return min(hits, key=lambda hit: hit[0].start(), default=None)


def _said(
    found: re.Match[str] | None, choose: Choices | Choose, *, takes_wishes: bool
) -> tuple[re.Match[str], Choices] | None:
    if not found or (not takes_wishes and _WISH.search(found[0])):
        return None
    said = choose(found) if callable(choose) else choose
    return None if said == NO_CHOICES else (found, said)


@cache
def _rules() -> list[tuple[re.Pattern[str], Choices | Choose]]:
    rules: dict[str, Choices | Choose] = {
        rf"{_DATES} (?:{_DAY_FIRST}){_STYLE}|day[- ]first(?: dates)?": Choices(day_first=True),
        rf"{_DATES} (?:{_MONTH_FIRST}){_STYLE}|month[- ]first(?: dates)?": Choices(day_first=False),
        rf"{_HEADER}{_ARE}?(?: in| on| at)?(?: the)? {_ROW}": _header,
        rf"(?:use (?:the )?)?{_ROW} (?:is|are|as|has|holds) (?:the |a )?{_HEADER}": _header,
        r"(?:(?:there is|there's|(?:it|(?:this )?(?:file|table)) has) no|^no) header(?:s| row)?|"
        r"first row is (?:data|not (?:a|the) header)": Choices(header_rows={"": []}),
        rf"(?:(?:numbers? |it )?uses? (?:a )?)?{_ROLE}{_ARE}?(?: a| the)? {_MARK}": _decimal,
        rf"{_MARK} (?:is|are) (?:the |a )?{_ROLE}": _decimal,
        rf"(?:separator|delimiter){_ARE}(?: an?| the)? {_SEPARATOR}": _separator,
        rf"encoding{_ARE} (?P<name>mac roman|shift jis|[\w-]+)": _encoding,
        r"keep (?:the )?(?:sub)?total(?:s| rows?)|last row is (?:data|not a total)": Choices(keep_totals=True),
        r"keep (?:those rows|that row)": Choices(keep_doubted=True),
        r"set aside the (?:sub)?total(?:s| rows?)": Choices(keep_totals=False),
        rf"(?:read|include|load|use|show(?: me)?) {_HIDDEN}": Choices(hidden_sheets=True),
        rf"{_READ} as (?:(?P<text>text)|numbers|a number)": _type,
        rf"{_READ} (?:(?P<fill>filled down)|with (?:its )?blanks)": _fill,
    }
    return [(re.compile(f"(?i){_BEFORE}(?:{rule}){_AFTER}"), choose) for rule, choose in rules.items()]


def _header(found: re.Match[str]) -> Choices:
    words = found["row"].lower()
    rows = [int(number) for number in re.findall(r"\d+", words)] or [_ORDINALS.index(words.split()[0]) + 1]
    span = range(rows[0], rows[-1] + 1)
    return Choices(header_rows={"": list(span)}) if 0 < len(span) <= 10 else NO_CHOICES


def _decimal(found: re.Match[str]) -> Choices:
    return Choices(decimal="," if (found["mark"].lower() == "comma") == (found["role"].lower() == "decimal") else ".")


def _separator(found: re.Match[str]) -> Choices:
    return Choices(separator=_SEPARATORS.get(found["mark"].lower(), found["mark"]))


def _encoding(found: re.Match[str]) -> Choices:
    try:
        b"a".decode(found["name"], "replace")
    except (LookupError, UnicodeError):
        return NO_CHOICES
    return Choices(encoding=codecs.lookup(found["name"]).name)


def _type(found: re.Match[str]) -> Choices:
    return Choices(column_types={_column(found): "text" if found["text"] else "numbers"})


def _fill(found: re.Match[str]) -> Choices:
    return Choices(filled_down={_column(found): bool(found["fill"])})


def _column(found: re.Match[str]) -> str:
    return found["name"].strip("`\"“”'").casefold()
