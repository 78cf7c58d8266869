"""`OpenAIEmbeddings` that sends stand-ins in place of identifiers."""

from typing import Any

from langchain_openai import OpenAIEmbeddings

from bot.models.stand_ins import current_stand_ins


class EmbeddingsClient(OpenAIEmbeddings):
    uses_stand_ins: bool = True

    async def aembed_documents(self, texts: list[str], *arguments: Any, **options: Any) -> list[list[float]]:
        """Embeds the texts, with stand-ins where those are on. A query comes this way too."""
        texts = await current_stand_ins().conceal(texts) if self.uses_stand_ins else texts
        return await super().aembed_documents(texts, *arguments, **options)
