import json

import pytest

from bot.retrieval import search
from tests.fakes.openai import call, echo
from tests.rig import notices_of, shared, threadsheet

NOTES = b"id,note,amount\n1,The parcel was damaged,10\n2,Invoice sent twice,20\n3,,30\n4,Customer moved abroad,40\n"


async def find(chat, model, query, files=None):
    model.script(call("search_data", query=query), echo)
    return await chat.ask("Find it", files)


async def test_vectors_find_a_whole_row_that_shares_no_word(chat, model):
    answer = await find(chat, model, "invoicing", {"notes.csv": NOTES})
    assert answer.steps[0].result.rows[0] == (2, "Invoice sent twice", 20)


async def test_rows_are_embedded_at_the_first_search_and_only_then(chat, model):
    await chat.ask("", {"notes.csv": NOTES})
    assert model.embedded == []
    await find(chat, model, "parcel")
    chat.services.table_cache.clear()
    await find(chat, model, "abroad")
    assert model.embedded.count("Invoice sent twice") == 1


@pytest.mark.parametrize("cause", ["no embeddings", "too many texts"])
async def test_words_alone_answer_and_say_so(chat, model, monkeypatch, cause):
    model.embeddings_fail = cause == "no embeddings"
    if cause == "too many texts":
        monkeypatch.setattr(search, "MAX_EMBEDDED_TEXTS", 2)
    answer = await find(chat, model, "parcel", {"notes.csv": NOTES})
    assert answer.steps[0].result.rows == ((1, "The parcel was damaged", 10),)
    assert "by words alone" in notices_of(answer)[0]


async def test_search_finds_the_book_for_a_taylor_swift_fan(planner):
    books = shared("books/customer_reviews_1.csv")
    answer = await planner.ask("Recommend a book for a Taylor Swift fan.", {books.name: books.read_bytes()})
    assert "Taylor Swift: A Little Golden Book Biography" in answer.steps[0].result.rows[0]


async def test_minilm_finds_a_paraphrase_that_bm25_misses(tmp_path):
    """In a process of its own, since it downloads the model."""
    import pandas as pd

    reviews = pd.read_csv(shared("books/customer_reviews_1.csv"))
    reviews.groupby("book_name").head(1).to_csv(tmp_path / "books.csv", index=False)

    async def found(embeddings):
        question = "search for improving everyday routines"
        _, out, _ = await threadsheet("ask", "books.csv", "-q", question, "--json", cwd=tmp_path, **embeddings)
        answer = json.loads(out)
        if any("couldn't download" in notice for notice in answer["notices"]):
            pytest.skip("MiniLM cannot be downloaded here")
        return answer["steps"][0]["output"]

    assert "Atomic Habits" not in await found({})
    assert "Atomic Habits" in await found({"THREADSHEET_EMBEDDINGS": "local"})
