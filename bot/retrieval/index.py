"""An index of texts, such as a table's rows: BM25, and FAISS where there are vectors."""

import io
import logging
import warnings
from collections.abc import Callable, Iterable, Sequence

import bm25s
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from langchain_core.embeddings import Embeddings

with warnings.catch_warnings():
    # The package announces its retirement on import. This is the only file that uses it.
    warnings.simplefilter("ignore", DeprecationWarning)
    from langchain_community.document_loaders.dataframe import DataFrameLoader
    from langchain_community.vectorstores.faiss import FAISS

# On import, bm25s turns its own debug messages on.
logging.getLogger("bm25s").setLevel(logging.WARNING)

MAX_TEXTS = 200_000
_CANDIDATES = 30
_FUSION_DAMPING = 60


class TextIndex:
    def __init__(self, texts: list[str], split: Callable[[list[str]], list[list[str]]]) -> None:
        self.texts, self._split = texts, split
        self._words = bm25s.BM25()
        self._has_words = any(words := split(texts))
        if self._has_words:
            self._words.index(words, show_progress=False)
        self._meanings: FAISS | None = None
        self.vectors_from: str | None = None
        """The name of the embedding model."""

    def add_vectors(self, model: str, vectors: Iterable[list[float]], embeddings: Embeddings) -> None:
        documents = DataFrameLoader(pd.DataFrame({"text": self.texts}).reset_index(), "text").load()
        pairs = [(document.page_content, vector) for document, vector in zip(documents, vectors, strict=True)]
        self._meanings = FAISS.from_embeddings(pairs, embeddings, [d.metadata for d in documents], normalize_L2=True)
        self.vectors_from = model

    def by_words(self, query: str) -> list[int]:
        """The indexes of the texts that fit, best first."""
        if not self._has_words or not (words := self._split([query])[0]):
            return []
        scores = self._words.get_scores(words)
        return [int(index) for index in np.argsort(-scores, kind="stable")[:_CANDIDATES] if scores[index] > 0]

    def by_meaning(self, vector: list[float] | None) -> list[int]:
        found = self._meanings.similarity_search_by_vector(vector, k=_CANDIDATES) if vector and self._meanings else []
        return [document.metadata["index"] for document in found]


class RowIndex(TextIndex):
    """Each distinct text of a table's rows."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        columns = [column for column in table.columns if pa.types.is_large_string(column.type)]
        blank = pa.scalar(" ", pa.large_string())
        joined = pc.binary_join_element_wise(*columns, blank, null_handling="replace").to_pandas()
        distinct = joined[joined.str.strip() != ""].drop_duplicates()
        self.is_partial, self._rows = len(distinct) > MAX_TEXTS, distinct.index[:MAX_TEXTS]
        super().__init__(distinct[:MAX_TEXTS].tolist(), _words)

    def load_vectors(self, model: str, saved: bytes, embeddings: Embeddings) -> None:
        self.add_vectors(model, np.load(io.BytesIO(saved), allow_pickle=False), embeddings)

    def search(self, query: str, vector: list[float] | None, count: int) -> list[int]:
        """Row numbers, best first."""
        return [int(self._rows[index]) for index in fuse([self.by_words(query), self.by_meaning(vector)])[:count]]


def _words(texts: list[str]) -> list[list[str]]:
    # Chinese and Japanese have no spaces, so each of their characters counts as a word.
    pattern = r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]{2,}"
    words: list[list[str]] = bm25s.tokenize(
        texts, stopwords="en", token_pattern=pattern, return_ids=False, show_progress=False
    )
    return words


def fuse(rankings: Sequence[Sequence[int]]) -> list[int]:
    """Reciprocal rank fusion, which needs no common scale for the two kinds of score."""
    scores: dict[int, float] = {}
    for ranking in rankings:
        for rank, row in enumerate(ranking):
            scores[row] = scores.get(row, 0) + 1 / (_FUSION_DAMPING + rank)
    return sorted(scores, key=lambda row: -scores[row])
