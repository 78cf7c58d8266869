"""What becomes of a schedule or an alert when its post is delivered, refused or withdrawn."""

import time
from collections.abc import Mapping

from bot.channel.baselines import Baseline, baseline_records
from bot.channel.channel import Channel
from bot.channel.storing import discard_files, files_of
from bot.channel.thread import turn_records
from bot.errors import Undeliverable
from bot.messages import Answer, Question
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import sentences
from bot.pins.alerts import Alert, alert_records, looking_later
from bot.pins.schedules import Schedule, schedule_records
from bot.text import markdown

_HOUR = 3600
_LONGEST_REST_HOURS, _FAILURES_TO_TELL = 24, 3


async def as_posted(channel: Channel, question: Question, answer: Answer) -> Answer:
    """The answer as a schedule posts it. A failure is told once, to its owner, and is then silent until it works."""
    if answer.status == "answered" or question.check or not (schedule := await _schedule_of(channel, question)):
        return answer
    if schedule.failures and not schedule.is_refused:
        return answer.model_copy(update={"is_silent": True})
    return answer.model_copy(
        update={"mentions_asker": True, "notices": (*answer.notices, Notice(NoticeKind.SCHEDULE_FAILED))}
    )


async def note_delivered(channel: Channel, question: Question, answer: Answer) -> str:
    """Records a delivery, even a silent one. Returns what to tell its owner in a direct message, if anything."""
    if question.check:
        await _change_alert(channel, question, answer, answer.told)
    elif schedule := await _schedule_of(channel, question):
        failures = 0 if answer.status == "answered" else schedule.failures + 1
        await _count(
            channel, question, schedule, failures=failures, is_refused=schedule.is_refused and answer.is_silent
        )
        if failures == _FAILURES_TO_TELL:
            return f"Your schedule “{schedule.command}” keeps failing. Say that in its channel to see why."
    return ""


async def note_refused(channel: Channel, question: Question, answer: Answer, refusal: Undeliverable) -> str:
    """Counts the post as never made. Returns what its owner should be told in a direct message, if anything."""
    await _unsay(channel, question, answer)
    if question.check and (alert := await _change_alert(channel, question, answer, {"is_refused": True, "tables": ""})):
        await channel.store.commit([looking_later(channel, max(time.time(), question.asked_at) + _HOUR)])
        told = f"Your alert “{alert.command}” has news, but I can't post it. {refusal} I will try again every hour."
        return "" if alert.is_refused else told
    if question.check or not (schedule := await _schedule_of(channel, question)):
        return ""
    await _count(
        channel, question, schedule, failures=schedule.failures + 1, is_refused=True, is_stopped=refusal.is_closed
    )
    then = "It has stopped. Schedule it again when the channel is open." if refusal.is_closed else "I will keep trying."
    is_news = refusal.is_closed or not schedule.is_refused
    return f"I can't post your schedule “{schedule.command}”. {refusal} {then}" if is_news else ""


def is_stale(question: Question, answer: Answer | None, later: Question) -> bool:
    """Whether a scheduled question that has posted nothing should give way to a later one.

    An alert that the line was crossed is never withdrawn. An all-clear may be false by now.
    """
    if question.check and later.check:
        state = answer.told.get("state") if answer else None
        is_alarm = isinstance(state, dict) and state["is_crossed"] and not state["is_blind"]
        is_alarm = is_alarm or bool(answer and "baseline" in answer.told)
        fetches_as_much = answer or question.check.is_for_a_version or not later.check.is_for_a_version
        return question.check.alert == later.check.alert and not is_alarm and bool(fetches_as_much)
    return bool(question.schedule) and (question.schedule, question.check) == (later.schedule, later.check)


async def withdraw(channel: Channel, question: Question, answer: Answer) -> None:
    """Takes back an unposted answer. The platform may have it all the same, so an alert next says where it stands."""
    await _unsay(channel, question, answer)
    if question.check and answer.told and (alert := await alert_records(channel).get(question.check.alert)):
        state = alert.state.model_copy(update={"is_unsure": True}).model_dump(mode="json")
        await _change_alert(channel, question, answer, {"state": state})


async def _unsay(channel: Channel, question: Question, answer: Answer) -> None:
    """Removes the post's turn, so that the next post is not compared with one that nobody saw."""
    await turn_records(channel, question.place).delete(question.id)
    await discard_files(channel, files_of(answer))


async def _change_alert(
    channel: Channel, question: Question, answer: Answer, fields: Mapping[str, object]
) -> Alert | None:
    """Sets the alert's fields, unless it was removed or set anew since its check. Returns it as it was."""
    records, fields = alert_records(channel), dict(fields)
    moved = [Baseline.model_validate(fields.pop("baseline"))] if "baseline" in fields else []
    while question.check and answer.told:
        alert, as_read = await records.read(question.check.alert)
        if not alert or alert.line.model_dump(mode="json") != answer.told["line"]:
            break
        changed = Alert.model_validate({**alert.model_dump(mode="json"), **fields})
        writes = [records.entry(as_read.key, changed)]
        # A removal since the check has taken the post's turn with its tables.
        if moved and await turn_records(channel, question.place).get(question.id):
            writes += [baseline_records(channel).entry(as_read.key, *moved)]
        if await channel.store.commit(writes, expect=[as_read]):
            return alert
    return None


async def _schedule_of(channel: Channel, question: Question) -> Schedule | None:
    return await schedule_records(channel).get(question.schedule) if question.schedule else None


async def _count(channel: Channel, question: Question, schedule: Schedule, *, failures: int, **fields: bool) -> None:
    """Stores the schedule's count of failures. After each it rests twice as long, up to a day."""
    rest = min(2 ** min(failures - 1, 9), _LONGEST_REST_HOURS) * _HOUR - _HOUR / 2 if failures else 0
    changed = schedule.model_copy(
        update={"failures": failures, "rests_until": rest and question.asked_at + rest, **fields}
    )
    records = schedule_records(channel)
    now, as_read = await records.read(question.schedule)
    if now == schedule != changed:
        await channel.store.commit([records.entry(question.schedule, changed)], expect=[as_read])


def crossing(question: Question) -> Question:
    """A schedule's question, as the platform must see it to post in the other channel."""
    assert question.posts_to
    place = question.posts_to.model_copy(update={"thread": question.place.thread})
    return question.model_copy(update={"place": place, "is_direct": False})


def only_the_post(answer: Answer) -> Answer:
    """What another channel gets: the words, charts, files, warnings and sources, and nothing behind a button."""
    warnings = sentences([notice for notice in answer.notices if notice.is_pressing])
    lines = [*warnings, *(f"Source: {source}" for source in answer.sources)]
    text = "\n\n".join([answer.text, *map(markdown.escape, lines)])
    return Answer(text=text, charts=answer.charts, files=answer.files, is_silent=answer.is_silent)
