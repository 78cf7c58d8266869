"""A pin's schedule, and the index by which any worker finds the ones that are due."""

import hashlib
import re
from collections.abc import Awaitable, Callable, Collection, Iterable

from bot.channel.channel import Channel
from bot.messages import Author, Membership, Place, Question
from bot.pins.alerts import Alert, alerts_on, check_of
from bot.pins.pin import key_of
from bot.pins.timetable import Timetable
from bot.record import Record
from bot.runtime.services import Services
from bot.store.interface import Entry, Store
from bot.store.records import Records


class Schedule(Record):
    pin: str
    """The pin's name or, for a report or a deck, the command that makes it."""
    is_report: bool = False
    timetable: Timetable
    author: Author
    place: Place
    is_direct: bool = False
    is_posted: bool
    """False where it was made in a place that nothing can be posted to later."""
    has_commentary: bool = False
    to: Membership | None = None
    """The other channel that it posts in, as that was when it was set."""
    failures: int = 0
    """In a row. While there are any, it is not run before `rests_until`."""
    rests_until: float = 0
    is_refused: bool = False
    """The channel refused its last post."""
    is_stopped: bool = False
    """Its channel has been closed."""

    @property
    def name(self) -> str:
        return f"{self.pin} to #{self.to.name}" if self.to else self.pin

    @property
    def key(self) -> str:
        """The pin's key and, after a line break that no name has, that of any other channel which gets the post."""
        return key_of(self.pin) + (f"\n{self.to.place.channel_key}" if self.to else "")

    @property
    def command(self) -> str:
        return (self.pin if self.is_report else f"run: {self.pin}") + " with commentary" * self.has_commentary


def without_commentary(text: str) -> tuple[str, bool]:
    """The text without the words "with commentary", and whether it had them."""
    rest, count = re.subn(r"(?i)[ ,]{1,3}with (?:a )?commentary\b[.!]?", "", text)
    return rest, count > 0


class Due(Record):
    """An entry of the index. The schedule itself belongs to its channel, and may be gone."""

    channel_key: str
    pin_key: str
    at: float


def schedule_records(channel: Channel) -> Records[Schedule]:
    """The channel's schedules, keyed like the pins."""
    return channel.records("schedules", Schedule)


def schedule_entries(channel: Channel, schedule: Schedule, now: float) -> list[Entry]:
    key = schedule.key
    due = Due(channel_key=channel.key, pin_key=key, at=schedule.timetable.next_after(now))
    return [
        schedule_records(channel).entry(key, schedule),
        _index(channel.store).entry(_index_key(channel, key), due if schedule.is_posted else None),
    ]


def schedule_removals(channel: Channel, pin_key: str) -> list[Entry]:
    return [
        schedule_records(channel).entry(pin_key, None),
        _index(channel.store).entry(_index_key(channel, pin_key), None),
    ]


async def removals_with_pin(channel: Channel, pin_key: str) -> list[Entry]:
    """The writes that remove a pin's schedules, for whichever channel."""
    keys = [key for key, one in (await schedule_records(channel).all()).items() if key_of(one.pin) == pin_key]
    return [entry for key in keys for entry in schedule_removals(channel, key)]


def only_checks(schedule: Schedule, alerts: Iterable[Alert]) -> bool:
    """Whether the schedule is hourly and its owner has an alert. They want the pin checked, not posted, so often."""
    return schedule.timetable.is_hourly and any(alert.author.id == schedule.author.id for alert in alerts)


async def post_due(
    services: Services, ask: Callable[[Question], Awaitable[object]], now: float, *, but_on: Collection[str] = ()
) -> None:
    """Asks each due schedule's question, and checks its alerts. Any number of workers may call this, or die in it.

    Times that were missed come to one late post, since each would show the same data. `but_on` names the platforms
    whose schedules must wait.
    """
    index = _index(services.store)
    for key, text in (await services.store.items(index.collection)).items():
        if (due := Due.model_validate_json(text)).at > now or due.channel_key.partition(":")[0] in but_on:
            continue
        following, channel = None, services.channel(due.channel_key)
        if (schedule := await schedule_records(channel).get(due.pin_key)) and not schedule.is_stopped:
            occasion = f"schedule-{key}-{due.at:.0f}"
            alerts = [one for one in await alerts_on(channel, due.pin_key) if one.is_posted]
            if not only_checks(schedule, alerts) and schedule.rests_until <= now:
                await ask(_question(schedule, occasion, now).model_copy(update={"schedule": due.pin_key}))
            for alert in alerts:
                await ask(check_of(alert, occasion, now))
            following = due.model_copy(update={"at": schedule.timetable.next_after(now)})
        await services.store.commit([index.entry(key, following)], expect=[Entry(index.collection, key, text)])


def _question(schedule: Schedule, question_id: str, now: float) -> Question:
    return Question(
        id=question_id,
        place=schedule.place.model_copy(update={"thread": question_id}),
        author=schedule.author,
        text=schedule.command,
        asked_at=now,
        is_direct=schedule.is_direct,
        is_scheduled=True,
        posts_to=schedule.to.place if schedule.to else None,
    )


def _index(store: Store) -> Records[Due]:
    return Records(store, "schedules/due", Due)


def _index_key(channel: Channel, pin_key: str) -> str:
    return hashlib.sha256(f"{channel.key} {pin_key}".encode()).hexdigest()[:16]
