"""An alert: a line that a pin's result may cross, and the index by which any worker finds those to check."""

import hashlib
import re
import uuid
from collections.abc import Awaitable, Callable
from typing import Literal

from bot.channel.channel import Channel
from bot.channel.scope import Versions
from bot.channel.tables import REVISION, revisions_of
from bot.errors import ThreadsheetError
from bot.messages import Author, Check, Place, Question
from bot.pins.matching import DoesNotFit, choose_tables, exports_read
from bot.pins.pin import Pin, key_of, pin_records
from bot.record import Record
from bot.runtime.services import Services
from bot.store.interface import Entry
from bot.store.records import Records

_WATCHED = "alerts/watched"
"""By channel, the revision of its tables that its alerts were last held against."""
_SIDES = {"above": "above|over|exceeds|more than|greater than|>", "below": "below|under|less than|<"}
_LINE = re.compile(
    r"(?:(?:if|when) )?(?:it )?(?:(?:is|goes|rises|falls|drops) )?"
    rf"(?:(?:(?P<above>{_SIDES['above']})|{_SIDES['below']}) ?(?P<sign>[-−]?)[$€£]?"
    r"(?P<number>[1-9]\d{0,2}(?:,\d{3}){1,5}(?:\.\d{1,9})?|\d{1,18}(?:\.\d{1,9})?|\.\d{1,9}) ?(?P<scale>k|m)?"
    r"|(?:on )?any rows?)"
)
FORMS = "Say `alert: PIN above 500`, `alert: PIN below 0.25` or `alert: PIN on any row`."


class Line(Record):
    side: Literal["above", "below", "on any row"]
    value: float = 0

    def is_crossed_by(self, number: float) -> bool:
        """A sum of cents that comes to the line may miss it in its last binary digit."""
        number = float(f"{number:.15g}")
        return number < self.value if self.side == "below" else number > self.value

    def __str__(self) -> str:
        number = f"{self.value:,.9f}".rstrip("0").removesuffix(".")
        return self.side if self.side == "on any row" else f"{self.side} {number}"


def read_line(text: str) -> Line:
    """Every character must be understood: "1,5" is not 15, and "5%" may be 5 or 0.05."""
    if not (found := _LINE.fullmatch(" ".join(text.lower().split()).rstrip(".!"))):
        raise ThreadsheetError(f"{FORMS} Write the number as the pin shows it, with no unit.")
    if not found["number"]:
        return Line(side="on any row")
    exponent = {"k": 3, "m": 6}.get(found["scale"], 0)
    value = float(f"{'-' if found['sign'] else ''}{found['number'].replace(',', '')}e{exponent}")
    return Line(side="above" if found["above"] else "below", value=value)


class State(Record):
    """What the channel has last been told."""

    is_crossed: bool = False
    is_blind: bool = False
    """The last check could not be made. `is_crossed` is then that of the one before."""
    doubts: frozenset[str] = frozenset()
    """The subjects of the warnings that came with the last result that was not past the line."""

    def is_news_after(self, told: "State") -> bool:
        """A warning that has gone is no news, and is told again if it comes back."""
        return (self.is_crossed, self.is_blind) != (told.is_crossed, told.is_blind) or not self.doubts <= told.doubts


class Alert(Record):
    pin: str
    line: Line
    author: Author
    place: Place
    is_direct: bool
    is_posted: bool
    """False where it was set in a place that nothing can be posted to later."""
    state: State = State()
    changed_by: str = ""
    before: State = State()
    """The check that last changed the state, and what it found. Taken again after a crash, it starts from there."""
    tables: str = ""
    """A fingerprint of what the last check had to run on."""
    down: tuple[str, ...] = ()
    """The feeds that it could not fetch."""

    @property
    def key(self) -> str:
        return alert_key(self.pin, self.line, self.author)

    @property
    def command(self) -> str:
        return f"alert: {self.pin} {self.line}"


def alert_key(pin: str, line: Line, author: Author) -> str:
    """Each person has one alert of each kind on a pin."""
    return f"{author.id} {line.side} {key_of(pin)}"


def alert_records(channel: Channel) -> Records[Alert]:
    return channel.records("alerts", Alert)


async def alerts_on(channel: Channel, pin_key: str) -> list[Alert]:
    return [alert for alert in (await alert_records(channel).all()).values() if key_of(alert.pin) == pin_key]


def alert_entries(channel: Channel, alert: Alert) -> list[Entry]:
    """A version may have come since it was checked."""
    return [alert_records(channel).entry(alert.key, alert), *([looking_again(channel)] if alert.is_posted else [])]


def looking_again(channel: Channel) -> Entry:
    """Gives the index a revision that no table ever has, so that the channel's alerts are held against its tables."""
    return Entry(_WATCHED, channel.key, uuid.uuid4().hex)


def tables_fingerprint(pin: Pin, stored: Versions) -> str:
    """It also changes with a new table that the pin cannot run on, with a hidden column, and with the pin's code."""
    try:
        choice = choose_tables(pin, stored)
        parts = [*(table.id + table.data.arrow for table in choice.tables), *(one.contents for one in choice.notices)]
    except DoesNotFit as error:
        parts = [str(error)]
    behind = sorted(exports_read(pin, stored) - pin.series.keys())
    parts += [table.id for export in behind for table in stored.by_export.get(export, ())]
    return digest_of(*parts, *(cell.code for cell in pin.cells))


def check_of(alert: Alert, occasion: str, now: float, *, is_for_a_version: bool = False) -> Question:
    """Every worker comes to the same id for one occasion, and the inbox takes an id once."""
    question_id = f"{occasion}-{digest_of(alert.key)}"
    return Question(
        id=question_id,
        place=alert.place.model_copy(update={"thread": question_id}),
        author=alert.author,
        text=alert.command,
        asked_at=now,
        is_direct=alert.is_direct,
        is_scheduled=True,
        check=Check(alert=alert.key, is_for_a_version=is_for_a_version),
    )


async def check_new_versions(services: Services, ask: Callable[[Question], Awaitable[object]], now: float) -> None:
    """Asks for a check of each alert whose tables have changed. Any number of workers may call this, or die in it."""
    store = services.store
    for key, seen in (await store.items(_WATCHED)).items():
        if (revision := await store.get(revisions_of(key), REVISION) or "none") == seen:
            continue
        channel = services.channel(key)
        alerts = [alert for alert in (await alert_records(channel).all()).values() if alert.is_posted]
        pins, stored = await pin_records(channel).all(), await channel.tables.current()
        for alert in alerts:
            if (pin := pins.get(key_of(alert.pin))) and tables_fingerprint(pin, stored) != alert.tables:
                await ask(check_of(alert, f"version-{digest_of(revision, seen)}", now, is_for_a_version=True))
        await store.commit([Entry(_WATCHED, key, revision if alerts else None)], expect=[Entry(_WATCHED, key, seen)])


def digest_of(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
