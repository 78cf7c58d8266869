"""Ranks texts by meaning, where the ranking only helps and words will do without it."""

import asyncio
import logging

from bot.models.clients import Models
from bot.retrieval.index import TextIndex

log = logging.getLogger(__name__)

EMBEDDED_CHARACTERS = 1000


async def by_meaning(models: Models, index: TextIndex, query: str) -> list[int]:
    """The indexes of the texts that fit, best first. There are none if embeddings are off, or fail."""
    if not (index.texts and (name := models.embeddings_name)):
        return []
    try:
        embeddings = await asyncio.to_thread(models.embeddings)
        if index.vectors_from != name:
            vectors = await embeddings.aembed_documents([text[:EMBEDDED_CHARACTERS] for text in index.texts])
            await asyncio.to_thread(index.add_vectors, name, vectors, embeddings)
        return index.by_meaning(await embeddings.aembed_query(query[:EMBEDDED_CHARACTERS]))
    except Exception as error:
        log.warning("A search went by words alone: the embeddings %s failed with %s", name, type(error).__name__)
        return []
