"""Local embeddings: MiniLM through fastembed. It is the one thing that is downloaded at run time."""

from pathlib import Path

from langchain_core.embeddings import Embeddings

from bot.errors import ThreadsheetError

MODEL = "Xenova/all-MiniLM-L6-v2"


class MiniLM(Embeddings):
    def __init__(self, cache: Path) -> None:
        try:
            from fastembed import TextEmbedding
            from fastembed.common.model_description import ModelSource, PoolingType
        except ImportError:
            raise ThreadsheetError("THREADSHEET_EMBEDDINGS=local needs Threadsheet's `local` extra.") from None
        if all(known["model"] != MODEL for known in TextEmbedding.list_supported_models()):
            TextEmbedding.add_custom_model(
                MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), dim=384, model_file="onnx/model_quantized.onnx"
            )
        try:
            self._model = TextEmbedding(MODEL, cache_dir=str(cache))
        except Exception as error:
            raise ThreadsheetError(f"I couldn't download {MODEL} from huggingface.co.") from error

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        # A batch is padded to its longest text, so like lengths go together.
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        vectors = dict(zip(order, self._model.embed([texts[index] for index in order], batch_size=16), strict=True))
        return [vectors[index].tolist() for index in range(len(texts))]

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]
