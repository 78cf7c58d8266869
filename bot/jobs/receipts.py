from bot.messages import Question
from bot.store.interface import Entry, Store


class StoredReceipts:
    def __init__(self, store: Store, question: Question) -> None:
        self._store = store
        self._collection = f"receipts/{question.place.channel_key}/{question.id}"

    async def get(self, part: str) -> str | None:
        return await self._store.get(self._collection, part)

    async def put(self, part: str, message_id: str) -> None:
        await self._store.commit([Entry(self._collection, part, message_id)])

    async def removals(self) -> list[Entry]:
        return [Entry(self._collection, part, None) for part in await self._store.items(self._collection)]
