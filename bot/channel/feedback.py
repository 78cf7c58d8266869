"""People's verdicts on answers."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

from bot.channel.audit import AuditRecord
from bot.channel.channel import Channel
from bot.channel.thread import PastTurn, all_turns, askers_collection, turn_records
from bot.messages import Place
from bot.store.interface import Entry
from bot.telemetry import metrics


def disliked_pins(channel: Channel) -> str:
    """The collection that lists each pin whose run got a thumbs down, until it is confirmed or replaced."""
    return f"{channel.prefix}disliked-pins"


async def record_feedback(channel: Channel, place: Place, question_id: str, who: str, *, is_good: bool) -> None:
    """Counts a person's verdict on an answer once, however often they press. A change of mind counts anew."""
    verdict, records = "good" if is_good else "bad", turn_records(channel, place)
    record = AuditRecord(
        id=hashlib.sha256(f"{channel.key} {question_id} {who}".encode()).hexdigest()[:16],
        at=time.time(),
        **place.model_dump(),
        post=question_id,
        who=who,
        action="feedback",
        status=verdict,
    )
    while True:
        past, as_read = await records.read(question_id)
        if past and past.verdicts.get(who) is is_good:
            return
        writes = [record.entry()]
        if past:
            faulted_at = past.faulted_at | ({} if is_good else {who: record.at})
            judged = past.model_copy(update={"verdicts": {**past.verdicts, who: is_good}, "faulted_at": faulted_at})
            writes += [Entry(disliked_pins(channel), past.answer.title.casefold(), "1")] * (
                bool(past.answer.title) and not (is_good or place.visitor)
            )
            writes.append(records.entry(question_id, judged))
        # A turn that was removed meanwhile must not come back.
        if await channel.store.commit(writes, expect=[as_read]):
            break
    metrics.FEEDBACK.labels(verdict).inc()
    if past and not is_good:
        # They are now asked what was wrong, so their next post in the thread is for the bot.
        asker = Entry(askers_collection(place), who, "0")
        await channel.store.commit([asker], expect=[asker._replace(value=None), writes[-1]])


@dataclass(frozen=True)
class Judged:
    """An answer that someone has marked as good or bad, with its thread."""

    turn: PastTurn
    thread: Sequence[PastTurn]

    @property
    def is_good(self) -> bool:
        return all(self.turn.verdicts.values())

    @property
    def replies(self) -> list[PastTurn]:
        """What those who marked it as bad said next. Each is a turn, so hiding and deleting reach it."""
        own, verdicts = self.turn.question.id, self.turn.verdicts
        return [one for one in self.thread if one.corrects == own and verdicts.get(one.question.author.id) is False]

    @property
    def retries(self) -> list[PastTurn]:
        """The replies that had the question answered again. One that is itself a question got its own answer."""
        again = [one for one in self.replies if not one.is_command and one.answer.status == "answered"]
        return [one for one in again if not one.question.text.rstrip().endswith(("?", "\uff1f", "\u061f"))]

    @property
    def correction(self) -> PastTurn | None:
        """The answer that took a bad one's place, and that nobody has marked as bad in its turn."""
        if not (again := self.retries):
            return None
        return again[-1] if (last := Judged(again[-1], self.thread)).is_good else last.correction


async def judged_answers(channel: Channel) -> list[Judged]:
    """The channel's own, newest first. Whatever a visitor asked is left out."""
    threads: dict[str, list[PastTurn]] = {}
    for turn in sorted(await all_turns(channel), key=lambda turn: turn.number):
        if not turn.visitor:
            threads.setdefault(turn.question.place.thread_key, []).append(turn)
    judged = [Judged(turn, thread) for thread in threads.values() for turn in thread if turn.verdicts]
    return sorted(judged, key=lambda one: -one.turn.question.asked_at)
