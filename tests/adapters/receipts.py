class KeptReceipts(dict):
    """Receipts in memory. Pass the same object to a second delivery."""

    async def get(self, part):
        return super().get(part)

    async def put(self, part, message_id):
        self[part] = message_id
