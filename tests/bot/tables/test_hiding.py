from datetime import date, datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from bot.tables.hiding.finding import Sought
from bot.tables.hiding.tokens import Replacing, hide_in_file, token_of

KEY = b"k" * 32


def masked(folder, columns, hidden, sought=(), batch=2):
    table = pa.table(columns)
    with pa.ipc.new_file(str(folder / "in"), table.schema) as writer:
        writer.write_table(table, max_chunksize=batch)
    values = Sought([pa.array(sought, pa.string())])
    hide_in_file([folder / "in"], folder / "out", Replacing(KEY, hidden, values, {name: name for name in columns}))
    return pa.ipc.open_file(pa.BufferReader((folder / "out").read_bytes())).read_all().to_pydict()


@examples(max_examples=40)
@given(st.lists(st.none() | st.text(max_size=3), max_size=12))
def test_equal_values_and_only_those_get_equal_tokens(tmp_path_factory, values):
    tokens = masked(tmp_path_factory.mktemp("mask"), {"a": pa.array(values, pa.string())}, ["a"])["a"]
    assert [tokens.index(token) for token in tokens] == [values.index(value) for value in values]
    assert [token is None for token in tokens] == [value is None for value in values]
    assert not set(tokens) & set(values) - {None}


@pytest.mark.parametrize(
    ("one", "other"),
    [(7, "7"), (7.0, 7), (447700900123.0, "447700900123"), (date(1985, 3, 4), datetime(1985, 3, 4))],
)
def test_a_value_has_one_token_whatever_type_its_file_gave_it(tmp_path, one, other):
    table = masked(tmp_path, {"a": [one], "b": [other]}, ["a", "b"])
    assert table["a"] == table["b"]


def test_a_token_depends_on_the_key():
    assert token_of("Ada", KEY) != token_of("Ada", b"j" * 32)


def test_a_token_that_comes_back_stays_as_it_is(tmp_path):
    assert masked(tmp_path, {"a": [token_of("Ada", KEY)]}, ["a"])["a"] == [token_of("Ada", KEY)]


def test_cells_of_other_columns_that_quote_a_value_become_tokens(tmp_path):
    notes = ["Ada Quill", "ask ADA  QUILL, today", "Ada", "Will", "Will call", None, "请找张伟谈"]
    table = masked(tmp_path, {"notes": notes}, [], ["Ada Quill", "Will", "张伟"])
    kept = [note for note, cell in zip(notes, table["notes"], strict=True) if note == cell]
    assert kept == ["Ada", "Will call", None]
    assert table["notes"][0] == token_of("Ada Quill", KEY)


def test_words_of_neighbouring_cells_do_not_make_a_value():
    assert Sought([pa.array(["Ada Quill"])]).quoted_by(["ask Ada", "Quill pens"]) == [False, False]


def test_small_numbers_are_sought_only_eagerly():
    assert Sought([pa.array([52000])]).quoted_by(["52000"]) == [False]
    assert Sought([pa.array([52000])], is_eager=True).quoted_by(["It is 52,000.", "152000"]) == [True, False]
