"""Who asked, what ran on which table, and who changed or removed what.

It outlives a channel's wipe, so it holds names, ids and digests, and no question, answer or code.
"""

import hashlib
import time
import uuid
from collections.abc import AsyncIterator
from datetime import UTC, date, datetime

from bot.messages import Answer, Place, Question, Step
from bot.record import Record
from bot.store.interface import Entry, Store
from bot.store.records import Records

AUDIT = "audit/"


class Ran(Record):
    tool: str
    ok: bool
    tables: tuple[str, ...]
    """Ids of table versions."""
    sha256: str
    """Of the step's input. The thread's own record has the input, until it is forgotten."""


class AuditRecord(Record):
    id: str
    """For a turn, the turn id of the logs."""
    at: float
    platform: str
    workspace: str
    channel: str
    thread: str = ""
    visitor: str = ""
    """The direct message or the agent that asked about the channel."""
    post: str = ""
    who: str
    action: str
    """`question`, `upload`, a command's word, `feedback`, or `change` for one that no message asked for."""
    is_scheduled: bool = False
    status: str = ""
    ran: tuple[Ran, ...] = ()
    sources: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    tokens: int = 0

    def entry(self) -> Entry:
        return Entry(f"{AUDIT}{day_of(self.at)}", self.id, self.model_dump_json())


def of_turn(question: Question, action: str, answer: Answer) -> AuditRecord:
    return AuditRecord(
        id=question.turn_id,
        at=time.time(),
        **question.place.model_dump(),
        post=question.id,
        who=question.author.id,
        action=action,
        is_scheduled=question.is_scheduled,
        status=answer.status,
        ran=tuple(map(_ran, answer.steps)),
        sources=answer.sources,
        changes=answer.changes,
        tokens=answer.usage.input_tokens + answer.usage.output_tokens,
    )


async def record_change(store: Store, channel_key: str, who: str, *changes: str) -> None:
    """Audits a change outside any turn: an upload deleted on its platform, or the end of the retention period."""
    place = Place.of_channel(channel_key)
    record = AuditRecord(
        id=uuid.uuid4().hex[:16],
        at=time.time(),
        platform=place.platform,
        workspace=place.workspace,
        channel=place.channel,
        who=who,
        action="change",
        changes=changes,
    )
    await store.commit([record.entry()])


async def read_audit(store: Store, since: date = date.min) -> AsyncIterator[AuditRecord]:
    """Oldest first."""
    for collection in sorted(await store.collections(AUDIT)):
        if collection >= f"{AUDIT}{since}":
            records = await Records(store, collection, AuditRecord).all()
            for record in sorted(records.values(), key=lambda record: record.at):
                yield record


def day_of(timestamp: float) -> date:
    return datetime.fromtimestamp(timestamp, UTC).date()


def _ran(step: Step) -> Ran:
    digest = hashlib.sha256(step.input.encode(errors="replace")).hexdigest()
    return Ran(tool=step.tool, ok=step.ok, tables=step.tables, sha256=digest)
