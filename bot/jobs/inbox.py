"""Questions that have been accepted and not yet answered. Each post gets in once, however often it is delivered."""

import time
from collections.abc import Callable

from bot.messages import Place, Question
from bot.store.interface import Entry, Store
from bot.store.records import Records
from bot.thread import askers_collection

_WAITING = "inbox/"


class Inbox:
    def __init__(self, store: Store, wake: Callable[[str], None]) -> None:
        self._store = store
        self._wake = wake

    async def accept(self, question: Question) -> bool:
        """Stores the question, and says whether it is new. A copy of a waiting one adds its files to it."""
        place = question.place
        waiting = waiting_in(self._store, place.thread_key)
        seen = Entry(f"seen/{place.channel_key}", question.id, None)
        writes = [
            seen._replace(value=str(time.time())),
            waiting.entry(question.id, question),
            Entry(askers_collection(place), question.author.id, str(question.asked_at)),
        ]
        is_new = await self._store.commit(writes, expect=[seen])
        if not is_new and (first := await waiting.get(question.id)) and first.may_gain_files:
            merged = first.model_copy(update={"files": question.files, "may_gain_files": question.may_gain_files})
            await self._store.commit([waiting.entry(first.id, merged)], expect=[waiting.entry(first.id, first)])
        self._wake(place.thread_key)
        return is_new

    async def askers(self, place: Place) -> dict[str, float]:
        """Who has asked the bot something in this thread, and when they last did."""
        return {who: float(when) for who, when in (await self._store.items(askers_collection(place))).items()}


def waiting_in(store: Store, thread_key: str) -> Records[Question]:
    return Records(store, _WAITING + thread_key, Question)


async def waiting_threads(store: Store) -> list[str]:
    return [name.removeprefix(_WAITING) for name in await store.collections(_WAITING)]
