"""What a column's name says about it, and which columns a phrase may name."""

import re
from dataclasses import dataclass

from bot.planner.words import UNITS, Phrase, is_plural, name_words, stems


def _stems(text: str) -> frozenset[str]:
    return frozenset(stems(tuple(text.split())))


# Adding up a level means nothing. Adding up an amount does, and a quantity is an amount that counts things.
LEVELS = _stems(
    "age average mean median min max minimum maximum per percent % price rank position rate rating ratio share index "
    "level score grade temperature year month day discount margin latitude longitude lat lon height weight speed "
    "cumulative running balance density humidity pressure id code"
)
QUANTITIES = _stems("unit quantity count number n population frequency headcount copy volume death case")
STOCKS = _stems("population headcount stock inventory follower subscriber member resident inhabitant")
MONEY = _stems("amount revenue sale turnover profit expense spend spending payment earning")
AMOUNTS = QUANTITIES | MONEY | {"total", "sum"}
CLASSES = _stems("category type kind class segment group status")
IDS = _stems("id number no code key")
LABELS = _stems("name title")
REMARKS = _stems("comment note review description text message")
MERITS = _stems("rating revenue profit sale")
SCALE_WORDS = _stems("score rating level index amount figure")
PEOPLE = _stems("person player author customer client employee user student member owner rep salesperson")
SYNONYMS = [_stems(same) for same in ("match game", "movie film", "employee staff worker", "customer client")]
# What the person in each row is called, where a column's name has one of these words.
ROLES = {"patient": _stems("diagnosis symptom"), "student": _stems("gpa exam"), "applicant": _stems("application")}
# These may end a name without changing what it is the name of.
_TAILS = _stems("index score level amount count status type category usd eur gbp kg km cm mm m") | IDS | LABELS
_JOINTS = {"of", "the", "in", "at", "from", "for", "to", "with", "since", "per"}


@dataclass(frozen=True)
class Name:
    column: str
    words: Phrase
    stems: Phrase
    core: Phrase
    """The stems without a unit in brackets, or the "is" of `is_active`."""

    @classmethod
    def of(cls, column: str) -> "Name":
        said = name_words(column)
        core = stems(name_words(re.sub(r"(?<=\w)\s*[(\[].*?[)\]]", " ", column)))
        return cls(column, said, stems(said), core[1:] if core[1:] and core[0] in ("is", "has") else core)

    @property
    def is_id(self) -> bool:
        return bool(self.core) and self.core[-1] in (IDS if len(self.core) > 1 else {"id"})

    @property
    def is_position(self) -> bool:
        """Whether the column is a rank, whose best value is its lowest."""
        return bool({"rank", "ranking", "position", "place"} & set(self.stems))

    @property
    def is_person(self) -> bool:
        return bool(self.core) and set(self.core) <= PEOPLE | {"name", "full"}

    @property
    def is_level(self) -> bool:
        return self.is_id or self.is_position or bool(LEVELS & set(self.stems))

    @property
    def is_money(self) -> bool:
        return not self.is_level and bool(MONEY & set(self.stems))

    @property
    def is_amount(self) -> bool:
        return not self.is_level and (bool(AMOUNTS & set(self.stems)) or any(map(is_plural, self.words)))


def loosely_named(phrase: Phrase, names: list[Name]) -> list[Name]:
    """The closest fits for a phrase that spells no name in full. More than one means that it is ambiguous."""
    said = stems(phrase)
    bag = sorted(word for word in said if word not in ("of", "the"))
    whole = [name for name in names if sorted(word for word in name.core if word not in ("of", "the")) == bag]
    tailed = [name for name in names if name.core[:-1] == said and name.core[-1] in _TAILS]
    initials = "".join(word[0] for word in phrase)
    short = [name for name in names if len(phrase) > 2 and name.words == (initials,)]
    holding = [name for name in names if _holds(_head(name), said)] or [n for n in names if _holds(n.core, said)]
    is_unit = said[1:] or said[0] in UNITS or is_plural(phrase[-1])
    units = [name for name in names if is_unit and name.stems == name.core + said]
    # "Income" is a kind of `monthly income`, but "tax" is not a kind of `tax rate`.
    is_fair = len(holding) > 1 or any(_head(name)[-len(said) :] == said for name in holding)
    return whole or tailed or short or (holding if is_fair else []) or units


def _holds(whole: Phrase, part: Phrase) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole)))


def _head(name: Name) -> Phrase:
    """The words that say what a column is: `distance from home` is a distance, but `number of rooms` is of rooms."""
    joint = next((at for at, word in enumerate(name.core) if at and word in _JOINTS), None)
    return name.core if name.core[:1] == ("number",) else name.core[:joint]
