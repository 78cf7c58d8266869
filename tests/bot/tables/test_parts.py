"""A collection in parts, with parts of a few rows."""

import io
import random
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pyarrow as pa
import pytest

from bot.tables import parts
from bot.tables.grid import TEXT
from bot.tables.merging import Merge, Source
from bot.tables.profile import profile
from bot.tables.stored import pieces_of

KEYS = {
    "whole": lambda number: number,
    "text": lambda number: f"é{number}",
    "day": lambda number: date(2026, 1, 1) + timedelta(number),
    "time": lambda number: datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number),
    "fraction": lambda number: number / 4,
}


@pytest.fixture(autouse=True)
def short_parts(monkeypatch):
    monkeypatch.setattr(parts, "_LEAST_ROWS", 4)


def file_of(rows):
    table = pa.Table.from_pylist(rows)
    table = table.cast(pa.schema([(one.name, TEXT if one.type == pa.string() else one.type) for one in table.schema]))
    with pa.ipc.new_file(file := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    return file.getvalue()


def added(files, rows, label, key=("id",), *, is_large=False):
    """The next version's files, its profile, and what merging found."""
    sources = [Source(list(map(pa.BufferReader, files)), "")] * bool(files)
    merge = Merge([*sources, Source([pa.BufferReader(file_of(rows))], label)], key, "file", is_large=is_large)
    writer = parts.PartWriter(target := io.BytesIO(), merge.schema, is_large, merge.part_rows, 2, merge.note)
    places, measured = writer.write(merge.pieces())
    new = [files[one] if isinstance(one, int) else pa.py_buffer(target.getvalue()[slice(*one)]) for one in places]
    return new, measured, merge.report


def table_of(files):
    return pa.concat_tables(piece for file in files for piece in pieces_of(pa.BufferReader(file)))


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("kind", KEYS)
def test_parts_hold_what_pandas_makes_of_the_issues(kind, is_large):
    chance, files, issues, shared = random.Random(kind), [], [], 0
    for week in range(8):
        numbers = sorted({*range(week * 6, week * 6 + 8), chance.randrange(week * 6 + 1)})
        rows = [{"id": KEYS[kind](one), "n": chance.choice([1.5, -week / 2, None])} for one in numbers]
        rows = [row | {"extra": week} if week == 5 else row for row in rows]
        before, (files, measured, report) = files, added(files, rows, f"w{week}", is_large=is_large and week > 1)
        issues.append(pd.DataFrame(rows).assign(file=f"w{week}"))
        expected = pd.concat(issues).drop_duplicates("id", keep="last").reset_index(drop=True)
        table, shared = table_of(files), shared + sum(any(one is old for old in before) for one in files)
        pd.testing.assert_frame_equal(table.to_pandas(), expected, check_dtype=False, check_like=True)
        assert measured["rows"] == sum(report.kept) == len(expected)
        assert report.replaced_files == []
        for column, whole in zip(measured["columns"], profile(table, 2)["columns"], strict=True):
            assert all(column.get(name) == whole.get(name) for name in ("name", "type", "missing", "low", "high"))
    assert shared > 5


def test_a_key_in_another_case_and_a_blank_key_are_found_in_an_old_part():
    rows = [{"id": None, "n": 1}, *({"id": f"a{number:02}", "n": number} for number in range(12))]
    files, _, _ = added([], rows, "first")
    files, _, report = added(files, [{"id": "A11", "n": 11}, {"id": "A04", "n": 40}, {"id": None, "n": 1}], "second")
    assert (report.added, report.changed, report.repeated, len(table_of(files))) == (0, 1, 2, 13)


@pytest.mark.parametrize("is_large", [False, True])
def test_a_key_in_another_case_is_found_although_the_last_part_is_short(is_large):
    files, _, _ = added([], [{"id": f"a{number:02}", "n": number} for number in range(13)], "first", is_large=is_large)
    files, _, report = added(files, [{"id": "A11", "n": 11}, {"id": "A13", "n": 13}], "second", is_large=is_large)
    assert (report.added, report.repeated, len(table_of(files))) == (1, 1, 14)


def test_without_a_key_a_row_of_an_old_part_is_noticed():
    files, _, _ = added([], [{"who": "a", "n": number} for number in range(12)], "first", ())
    assert added(files, [{"who": "a", "n": 1}], "second", ())[2].shared == 1


def test_a_column_that_is_empty_in_the_first_part_keeps_its_fractions():
    files, _, _ = added([], [{"id": number, "n": 0.5 if number > 7 else None} for number in range(12)], "first")
    files, _, _ = added(files, [{"id": 20, "n": 3}], "second")
    assert table_of(files)["n"].drop_null().to_pylist() == [0.5] * 4 + [3]


def test_a_part_whose_rows_have_all_been_replaced_is_gone():
    files, _, _ = added([], [{"id": number} for number in range(12)], "first")
    files, measured, _ = added(files, [{"id": number} for number in range(4)], "second")
    assert (len(files), measured["head"]) == (3, [[4, "first"], [5, "first"]])


def test_the_number_of_parts_is_bounded():
    files, counts = [], []
    for week in range(4):
        files, _, _ = added(files, [{"id": week * 1000 + number} for number in range(120 * 2**week)], f"w{week}")
        counts.append(len(files))
    assert max(counts) <= parts.MOST_PARTS * 3 // 2
    assert counts[-1] < counts[-2]


def test_an_issue_that_does_not_fit_into_a_nearly_full_part_starts_the_next():
    files, _, _ = added([], [{"id": one, "n": 1} for one in range(7)], "w1")
    files, _, _ = added(files, [{"id": one, "n": 2} for one in (7, 8)], "w2")
    assert [table_of([one])["id"].to_pylist() for one in files] == [[0, 1, 2, 3], [4, 5, 6], [7, 8]]
