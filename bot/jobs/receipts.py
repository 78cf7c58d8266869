"""What has been posted for a question, so that a second delivery posts only the rest."""

import asyncio

from bot.jobs.lanes import Lane
from bot.jobs.lease import Lease
from bot.store.interface import Entry, Store

_RECEIPTS = "receipts/"


class StoredReceipts:
    def __init__(self, lease: Lease, question_id: str) -> None:
        self._lease = lease
        self._collection = f"{_RECEIPTS}{lease.lane.key}/{question_id}"

    async def get(self, part: str) -> str | None:
        receipt = await self._lease.get(self._collection, part)
        if receipt is None:
            # The caller is about to post, which only the lease's holder may do.
            await self._lease.commit([])
        return receipt

    async def put(self, part: str, message_id: str) -> None:
        # The post is a fact, so it is recorded even by a worker that has lost its lease or is being cancelled.
        await asyncio.shield(self._lease.unfenced.commit([Entry(self._collection, part, message_id)]))

    async def removals(self) -> list[Entry]:
        return await _removals(self._lease, self._collection)


async def remove_stray_receipts(store: Store) -> None:
    """Removes the receipts that a former holder of a lease wrote after the job was done."""
    for collection in await store.collections(_RECEIPTS):
        lane, _, question_id = collection.removeprefix(_RECEIPTS).partition("/")
        no_job = Lane(lane).jobs(store).entry(question_id, None)
        await store.commit(await _removals(store, collection), expect=[no_job])


async def _removals(store: Store, collection: str) -> list[Entry]:
    return [Entry(collection, part, None) for part in await store.items(collection)]
