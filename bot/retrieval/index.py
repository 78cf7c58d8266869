"""An index of one table's rows by their text: BM25, and FAISS where there are vectors."""

import logging
import warnings
from collections.abc import Sequence

import bm25s
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray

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


class RowIndex:
    def __init__(self, table: pa.Table) -> None:
        self.table = table
        columns = [column for column in table.columns if pa.types.is_large_string(column.type)]
        blank = pa.scalar(" ", pa.large_string())
        joined = pc.binary_join_element_wise(*columns, blank, null_handling="replace").to_pandas()
        distinct = joined[joined.str.strip() != ""].drop_duplicates()
        self.is_partial = len(distinct) > MAX_TEXTS
        self._frame = pd.DataFrame({"text": distinct[:MAX_TEXTS]}).rename_axis("row").reset_index()
        self.texts: list[str] = self._frame["text"].tolist()
        self._words = bm25s.BM25()
        self._has_words = any(words := _words(self.texts))
        if self._has_words:
            self._words.index(words, show_progress=False)
        self._meanings: FAISS | None = None
        self.vectors_from: str | None = None
        """The name of the embedding model."""

    def add_vectors(self, model: str, vectors: NDArray[np.float32], embeddings: Embeddings) -> None:
        documents = DataFrameLoader(self._frame, "text").load()
        self._meanings = FAISS.from_embeddings(
            [(document.page_content, vector) for document, vector in zip(documents, vectors, strict=True)],
            embeddings,
            [document.metadata for document in documents],
            normalize_L2=True,
        )
        self.vectors_from = model

    def search(self, query: str, vector: list[float] | None, count: int) -> list[int]:
        """Row numbers, best first."""
        rankings = [self._by_words(query)]
        if vector and self._meanings:
            found = self._meanings.similarity_search_by_vector(vector, k=_CANDIDATES)
            rankings.append([document.metadata["row"] for document in found])
        return _fuse(rankings)[:count]

    def _by_words(self, query: str) -> list[int]:
        if not self._has_words or not (words := _words([query])[0]):
            return []
        scores = self._words.get_scores(words)
        best = np.argsort(-scores, kind="stable")[:_CANDIDATES]
        return [int(self._frame["row"].iloc[place]) for place in best if scores[place] > 0]


def _words(texts: list[str]) -> list[list[str]]:
    # Chinese and Japanese have no spaces, so each of their characters counts as a word.
    pattern = r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]{2,}"
    words: list[list[str]] = bm25s.tokenize(
        texts, stopwords="en", token_pattern=pattern, return_ids=False, show_progress=False
    )
    return words


def _fuse(rankings: Sequence[Sequence[int]]) -> list[int]:
    """Reciprocal rank fusion, which needs no common scale for the two kinds of score."""
    scores: dict[int, float] = {}
    for ranking in rankings:
        for rank, row in enumerate(ranking):
            scores[row] = scores.get(row, 0) + 1 / (_FUSION_DAMPING + rank)
    return sorted(scores, key=lambda row: -scores[row])
