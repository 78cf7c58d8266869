"""An alert: a line that a pin's result may cross, and the index by which any worker finds those to check."""

import re
import uuid
from collections.abc import Awaitable, Callable, Iterable
from typing import Literal

from bot.channel.baselines import baseline_records
from bot.channel.channel import Channel
from bot.channel.scope import Versions
from bot.channel.tables import REVISION, revisions_of
from bot.channel.unread import UnreadFile, newer_than, unread_files
from bot.errors import ThreadsheetError
from bot.following.successors import uncollected, why_none_follows
from bot.messages import Author, Check, Place, Question
from bot.pins.matching import DoesNotFit, choose_tables, exports_read
from bot.pins.pin import Pin, digest_of, key_of, pin_records
from bot.record import Record
from bot.runtime.services import Services
from bot.store.interface import Entry
from bot.store.records import Records

_WATCHED = "alerts/watched"
"""By channel, the revision of its tables that its alerts were last held against."""
_RETRIES = "alerts/retries"
"""By channel, when to try again with the alerts whose posts it refused."""
_SIDES = {"above": "above|over|exceeds|more than|greater than|>", "below": "below|under|less than|<"}
_LINE = re.compile(
    r"(?:(?:if|when) )?(?:it )?(?:(?:is|goes|rises|falls|drops) )?"
    rf"(?:(?:(?P<above>{_SIDES['above']})|{_SIDES['below']}) ?(?P<sign>[-−]?)[$€£]?"
    r"(?P<number>[1-9]\d{0,2}(?:,\d{3}){1,5}(?:\.\d{1,9})?|\d{1,18}(?:\.\d{1,9})?|\.\d{1,9}) ?(?P<scale>k|m)?"
    r"|(?:on |has )?(?P<rows>any|no) rows?|changes by (?:more than )?(?P<share>\d{1,6}(?:\.\d{1,4})?) ?%)"
    r"(?: in (?P<column>.{1,100}))?"
)
FORMS = (
    "Say `alert: PIN above 500`, `below 0.25`, `changes by 10%`, `on any row` or `on no rows`. "
    "Add `in COLUMN` where the result has several."
)


class Line(Record):
    side: Literal["above", "below", "changes by", "on any row", "on no rows"]
    value: float = 0
    column: str = ""
    """In lower case, the column or the printed line that is meant."""

    @property
    def counts_rows(self) -> bool:
        return self.side in ("on any row", "on no rows")

    def is_crossed_by(self, number: float) -> bool:
        """Whether the number is past the line. It is rounded first, since a sum of cents may be off by a last bit."""
        number = float(f"{number:.15g}")
        return number < self.value if self.side == "below" else number > self.value

    def __str__(self) -> str:
        number = f"{self.value:,.9f}".rstrip("0").removesuffix(".")
        words = self.side if self.counts_rows else f"{self.side} {number}{'%' * (self.side == 'changes by')}"
        return f"{words} in {self.column}" if self.column else words


def read_line(text: str) -> Line:
    """Reads an alert's line. Every character must be understood: "1,5" is not 15, and "5%" may be 5 or 0.05."""
    if not (found := _LINE.fullmatch(" ".join(text.lower().split()).rstrip(".!"))):
        raise ThreadsheetError(f"{FORMS} Write the number as the pin shows it, with no unit.")
    column = (found["column"] or "").strip('`"“”')
    if found["rows"]:
        return Line(side="on any row" if found["rows"] == "any" else "on no rows")
    if found["share"]:
        return Line(side="changes by", value=float(found["share"]), column=column)
    exponent = {"k": 3, "m": 6}.get(found["scale"], 0)
    value = float(f"{'-' if found['sign'] else ''}{found['number'].replace(',', '')}e{exponent}")
    return Line(side="above" if found["above"] else "below", value=value, column=column)


class State(Record):
    """What the channel has last been told."""

    is_crossed: bool = False
    is_blind: bool = False
    """The last check could not be made. `is_crossed` is then that of the one before."""
    doubts: frozenset[str] = frozenset()
    """The subjects of the warnings that came with the last result."""
    rows: frozenset[str] | None = None
    """A digest for each row that is past the line. None where that is not known."""
    total_rows: int = 0
    is_unsure: bool = False
    """A post was withdrawn after a try that may have reached the channel."""


class Alert(Record):
    pin: str
    line: Line
    author: Author
    place: Place
    is_direct: bool
    is_posted: bool
    """False where it was set in a place that nothing can be posted to later."""
    state: State = State()
    sizes: tuple[int, ...] = ()
    lost_cells: int = 0
    """The rows of each input at the last check that gave a result, and its cells that could not be read."""
    is_refused: bool = False
    """The channel has refused its post, and its owner has been told."""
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
    """Each person has one alert of each kind on a column of a pin."""
    return f"{author.id} {line.side}{f' in {line.column}' if line.column else ''} {key_of(pin)}"


def alert_records(channel: Channel) -> Records[Alert]:
    return channel.records("alerts", Alert)


async def alerts_on(channel: Channel, pin_key: str) -> list[Alert]:
    return [alert for alert in (await alert_records(channel).all()).values() if key_of(alert.pin) == pin_key]


def alert_entries(channel: Channel, alert: Alert) -> list[Entry]:
    """The writes that store the alert and have it looked at again, as a version may have come since its check."""
    return [alert_records(channel).entry(alert.key, alert), *([looking_again(channel)] if alert.is_posted else [])]


def looking_again(channel: Channel) -> Entry:
    """Gives the index a revision that no table ever has, so that the channel's alerts are held against its tables."""
    return Entry(_WATCHED, channel.key, uuid.uuid4().hex)


async def checking_again(channel: Channel, pin_key: str) -> list[Entry]:
    """The writes after which the pin's alerts that cannot be checked are tried again, although no table has changed."""
    blind = [one.model_copy(update={"tables": ""}) for one in await alerts_on(channel, pin_key) if one.state.is_blind]
    return [entry for alert in blind for entry in alert_entries(channel, alert)]


def looking_later(channel: Channel, at: float) -> Entry:
    return Entry(_RETRIES, channel.key, repr(at))


def tables_fingerprint(pin: Pin, stored: Versions, unread: Iterable[UnreadFile] = ()) -> str:
    """A digest of the pin's tables and code. It also changes with a hidden column, or a file that does not fit."""
    try:
        choice = choose_tables(pin, stored)
        parts = [*(table.id + table.data.arrow for table in choice.tables), *(one.contents for one in choice.notices)]
    except DoesNotFit as error:
        parts = [str(error)]
    exports = exports_read(pin, stored)
    behind = sorted(exports - pin.series.keys())
    parts += [table.id + table.data.unhidden for export in behind for table in stored.by_export.get(export, ())]
    parts += [table.id for export in behind for table in uncollected(export, stored)]
    parts += [why_none_follows(table, stored) for export in behind for table in stored.by_export.get(export, [])[-1:]]
    parts += [file.id for file in newer_than(exports, unread, stored)]
    return digest_of(*parts, *(cell.code for cell in pin.cells))


def check_of(alert: Alert, occasion: str, now: float, *, is_for_a_version: bool = False) -> Question:
    """The question that checks the alert. Each worker gives one occasion the same id, which the inbox takes once."""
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
    for key, at in (await store.items(_RETRIES)).items():
        if float(at) <= now:
            await store.commit(
                [Entry(_RETRIES, key, None), looking_again(services.channel(key))], expect=[Entry(_RETRIES, key, at)]
            )
    for key, seen in (await store.items(_WATCHED)).items():
        unread = await unread_files(channel := services.channel(key))
        revision = await store.get(revisions_of(key), REVISION) or "none"
        if (revision := digest_of(revision, *(one.id + one.state for one in unread)) if unread else revision) == seen:
            continue
        lost = [file for file in unread if file.state != "waiting"]
        alerts = [alert for alert in (await alert_records(channel).all()).values() if alert.is_posted]
        pins, stored = await pin_records(channel).all(), await channel.tables.current()
        baselines = await store.items(baseline_records(channel).collection)
        for alert in alerts:
            starts_anew = alert.line.side == "changes by" and alert.key not in baselines and not alert.state.is_blind
            if (pin := pins.get(key_of(alert.pin))) and (
                starts_anew or tables_fingerprint(pin, stored, lost) != alert.tables
            ):
                await ask(check_of(alert, f"version-{digest_of(revision, seen)}", now, is_for_a_version=True))
        await store.commit([Entry(_WATCHED, key, revision if alerts else None)], expect=[Entry(_WATCHED, key, seen)])
