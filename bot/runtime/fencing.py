"""Takes a turn behind a fence. If a removal overtakes it, it is ended, and what it made is taken back."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.channel.cut_off import cut_off, wiped_at
from bot.channel.fence import Fence, Marks, Overtaken, Removal
from bot.channel.guides import read_guides
from bot.channel.notes import read_notes
from bot.channel.storing import discard_files
from bot.channel.tables import DELETED, upload_index
from bot.channel.unread import unread_records
from bot.errors import StoreUnavailable
from bot.messages import Answer, Place, Question
from bot.runtime.live_sandboxes import check_sandbox, leave_sandbox
from bot.runtime.quotations import phrases_of, recorded_phrases, repeats
from bot.runtime.services import Services
from bot.runtime.turn_state import Turn

WATCH_SECONDS = 0.25
"""How often a running turn looks for a removal."""


@dataclass
class Fenced:
    services: Services
    """Their store is the fence."""
    fence: Fence
    cut_off: float
    """The channel's, when the turn began."""
    turn: Turn | None = None

    def watch(self, turn: Turn, *, only_removes: bool) -> None:
        """Watches this turn. One that starts again still accounts for what it did the first time."""
        if self.turn:
            turn.spent.extend(self.turn.spent)
            turn.changes.extend(self.turn.changes)
        self.turn, self.fence.only_removes = turn, only_removes

    async def require_no_quotation(self, answer: Answer) -> None:
        """Raises Overtaken if the answer repeats something of its prompt that has been removed since."""
        if not ((turn := self.turn) and turn.spent):
            return
        channel = turn.channel
        if await cut_off(channel.store, channel.key) == self.cut_off:
            return
        tables = await channel.tables.all()
        standing = [*await read_notes(channel), *await read_guides(channel)]
        kept = "\n".join(vars(one)["text"] for one in standing)
        phrases = recorded_phrases(table for table in turn.scope.values() if table.id not in tables.by_id)
        phrases |= phrases_of(text for text in turn.told if text not in kept)
        if phrases and repeats(turn.question, answer, phrases - phrases_of([kept]) - recorded_phrases(tables)):
            raise Overtaken

    def is_hit(self, removal: Removal) -> bool:
        """Whether the removal touches the turn. Hiding in any table in scope does, as the prompt may describe it."""
        if not (turn := self.turn):
            return False
        ids = {*turn.kept.values(), *turn.channel.opened, *(one for step in turn.steps for one in step.tables)}
        shown = (table.data.arrow for table in (*turn.scope.values(), *turn.uploads))
        return not (removal.tables.isdisjoint(ids) and removal.replaced.isdisjoint(shown))


async def behind_fence(services: Services, question: Question, take: Callable[[Fenced], Awaitable[Answer]]) -> Answer:
    """Calls `take`, which a removal may end. It is called again if that was its own doing, or for a schedule."""
    place, earlier = question.place, None
    while True:
        # First, so that nothing of the channel is read before the stamp.
        marks = await Marks.read(services.store, place.channel_key)
        if cancelled := await _cancelled(services, question):
            await unread_records(services.store, place.channel_key).delete(*(file.id for file in question.files))
            return _withdrawn(earlier) if earlier else cancelled
        if idle := services.sandbox_fences.pop(place.thread_key, None):
            await check_sandbox(services, idle, marks)
        fence = Fence(services.store, place, marks.stamp, post_id=question.post_id)
        fenced = Fenced(
            replace(services, store=fence), fence, await cut_off(services.store, place.channel_key), earlier
        )
        fence.is_hit = fenced.is_hit
        try:
            answer = await _until_overtaken(fence, take(fenced))
        except BaseException:
            # No stored turn would tell a removal of what is in it.
            services.sandboxes.discard(place.thread_key)
            raise
        if answer:
            leave_sandbox(services, fence)
            return answer
        await _take_back(services, place, earlier := fenced.turn)
        if not (fence.has_overtaken_itself or question.is_scheduled):
            return _withdrawn(earlier)


async def _cancelled(services: Services, question: Question) -> Answer | None:
    """The answer to a message that was deleted, or whose channel was wiped, while it waited."""
    key = question.place.channel_key
    is_deleted = bool(await services.store.get(DELETED, upload_index(key, question.post_id)))
    if not is_deleted and question.asked_at >= await wiped_at(services.store, key):
        return None
    text = (
        "This channel's data was removed while this message waited, so I have not read it. Send it again to go ahead."
    )
    return Answer(status="stopped", text=text, is_silent=is_deleted or question.is_scheduled)


async def _until_overtaken(fence: Fence, taking: Awaitable[Answer]) -> Answer | None:
    async def watch() -> None:
        while not fence.is_overtaken:
            await asyncio.sleep(WATCH_SECONDS)
            with suppress(StoreUnavailable):
                await fence.catch_up()

    work, watching = asyncio.ensure_future(taking), asyncio.create_task(watch())
    try:
        await asyncio.wait([work, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        work.cancel()
        watching.cancel()
        await asyncio.wait([work])
    return None if work.cancelled() or isinstance(work.exception(), Overtaken) else work.result()


async def _take_back(services: Services, place: Place, turn: Turn | None) -> None:
    services.sandboxes.discard(place.thread_key)
    if turn:
        await discard_files(services.channel(place.channel_key), turn.channel.files.written)
    services.table_cache.forget(place.channel_key)


def _withdrawn(turn: Turn | None) -> Answer:
    """Keeps only what the audit record and the budgets must account for."""
    answer = Answer(status="failed", text=str(Overtaken()))
    if not turn:
        return answer
    changes = (*(f"added table {table.key}" for table in turn.uploads), *turn.changes)
    seconds = time.perf_counter() - turn.started
    return answer.model_copy(
        update={"action": turn.action, "changes": changes, "usage": turn.usage, "seconds": seconds}
    )
