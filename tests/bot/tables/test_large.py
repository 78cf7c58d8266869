"""A file that is read in pieces must come out as it does when it is read whole."""

import gzip
import io
import random
import zipfile
from contextvars import copy_context
from datetime import date, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bot.notices.kinds import NoticeKind
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.large.reading import Request, read_large
from bot.tables.layout.sums import Figures, numbers_of
from bot.tables.profile import profile
from bot.tables.reader import read_file
from bot.tables.sheet import COUNTRY, Unreadable
from bot.tables.stored import parquet_writer
from tests.rig import notices_of

ROWS = 6000
MEMORY = 64 * 30_000
"""It makes pieces of some 30,000 bytes."""


@pytest.fixture
def in_pieces(tmp_path):
    def in_pieces(data, said=NO_CHOICES, memory=MEMORY):
        (tmp_path / "upload").write_bytes(data)
        with (tmp_path / "upload").open("rb") as file, (tmp_path / "table").open("w+b") as target:
            large = read_large(file, target, Request(said, {}, 5, memory), at_any_size=True)
        return large, pq.read_table(tmp_path / "table") if large.profile else large.sheet.data

    return in_pieces


def text_of(cell, *, above="", below="", separator=",", **late):
    """Three columns. `cell` writes the middle one, but for the rows that `late` names, as `r5000="x"` does."""
    chance = random.Random(1)
    rows = [
        separator.join([chance.choice("NESW") + "x" * 9, late.get(f"r{n}", cell(n, chance)), str(n % 7 + 1)])
        for n in range(ROWS)
    ]
    return above + "\n".join([separator.join(["region", "value", "units"]), *rows, below])


def cents(_, chance):
    return f"{chance.randrange(100, 99999) / 100:.2f}"


def whole(_, chance):
    return str(chance.randrange(1, 5000))


def early_day(_, chance):
    return f"{chance.randint(1, 12):02}/{chance.randint(1, 12):02}/2024"


def iso_day(n, _):
    return str(date(2020, 1, 1) + timedelta(n // 9))


FILES = {
    "plain": text_of(cents),
    "late rows with another separator": text_of(cents, below="Nx;12.50;3\nSx;7.25;1\n"),
    "closing sums in and out": text_of(lambda n, _: f"{n % 2 * 200 - 99}.25", below="Inn,303750,\nUt,-297750,\n"),
    "round thousands of money": text_of(lambda n, _: f"{n % 97 + 1}.500").replace("value", "precio"),
    "a late fraction": text_of(whole, r5900="2.5"),
    "a late slip and marker": text_of(cents, r5000="oops", r5500="N/A", r5501="oops"),
    "a late leading zero": text_of(whole, r5900="00123"),
    "a late long number": text_of(cents, r5900="12345678901234567.89"),
    "a late currency": text_of(lambda n, chance: ("$" if n < 5000 else "€") + cents(n, chance)),
    "a late proof of the day first": text_of(early_day, r5900="25/12/2024"),
    "an early proof of the day first": text_of(early_day, r3="25/12/2024"),
    "no proof of the order": text_of(early_day),
    "a date that is none": text_of(early_day, r3="25/12/2024", r4000="31/02/2024"),
    "a late proof of thousands": text_of(
        lambda n, chance: f"{chance.randint(1, 9)}.{n % 1000:03}", separator="\t", r5900="1.234,50"
    ),
    "round amounts in thousands": text_of(lambda n, _: f"${n % 90 + 1}.500"),
    "a late third decimal": text_of(lambda n, _: f"${n % 9 + 1}.500", r5900="$3.459"),
    "a late thousand": text_of(lambda n, _: str(100 + n % 900), r5900="1.200"),
    "a late time of day": text_of(iso_day, r5900="2024-01-01 10:30:00"),
    "a late change of offset": text_of(lambda n, _: f"2024-03-30 10:{n % 60:02}:00+0{1 + (n > 4000)}:00"),
    "values only late": text_of(lambda n, chance: iso_day(n, chance) if n > 4000 else ""),
    "padded ids": text_of(lambda n, _: f"{n:04}"),
    "a late null in text": text_of(lambda n, _: f"item {n}", r5900="NULL"),
    "durations": text_of(lambda n, _: f"{n % 20}:{n % 60:02}", r2="37:30"),
    "booleans": text_of(lambda n, _: "true" if n % 3 else "false", r5900="n/a"),
    "lines within cells": text_of(lambda n, _: f'"line one\nline {n}, with ""quotes""\nend"'),
    "a late long row": text_of(cents, r5900="1.5,7"),
    "titles and notes": text_of(cents, above="Sales report\nin euros\n\n", below="\nSource: the till\n"),
    "a section of notes": text_of(cents, below="\nNotes:\nNot ordered\nW,2.5,1\n"),
    "a repeated header": text_of(cents, r4000="1.5,1\nregion,value,units\nW,2.5"),
    "a grand total": text_of(
        lambda n, _: str(n), below=f"Total,{sum(range(ROWS))},{sum(n % 7 + 1 for n in range(ROWS))}"
    ),
    "an unlabelled total": text_of(
        lambda n, _: str(n), below=f",{sum(range(ROWS))},{sum(n % 7 + 1 for n in range(ROWS))}"
    ),
    "closing statistics": text_of(lambda n, _: str(n), below=f"Mean,{(ROWS - 1) / 2},4\nMax,{ROWS - 1},7"),
    "inch marks beside cells of two lines": text_of(lambda n, _: f'{n} 12"' if n % 3 else f'"one\ntwo {n}"'),
    "a header in another order": text_of(cents, r3000="1.5,1\nregion,units,value\nW,2"),
    "late fractions among percentages": text_of(lambda n, _: f"{n % 90}%", r5900="0.4"),
    "carriage returns": text_of(cents).replace("\n", "\r"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_table_and_its_notices_are_those_of_the_whole_file(in_pieces, name):
    [expected], (large, table) = read_file(data := FILES[name].encode()), in_pieces(data)
    assert table.schema.types == expected.data.schema.types
    assert table.equals(expected.data)
    assert sorted(notices_of(large.sheet)) == sorted(notices_of(expected))


@pytest.mark.parametrize("seed", range(6))
def test_random_oddities_are_read_as_in_the_whole_file(in_pieces, seed):
    chance = random.Random(seed)
    odd = ["", "N/A", "-", "x", "(5)", "1e3", "007", "5%", '"1,234.5"', "13/01/2024", "2024-01-01", "#REF!", "3.25"]
    late = {f"r{chance.randrange(200, ROWS - 200)}": chance.choice(odd) for _ in range(4)}
    data = text_of(chance.choice([cents, whole, early_day, iso_day]), **late).encode()
    [expected], (large, table) = read_file(data), in_pieces(data)
    assert table.equals(expected.data)
    assert sorted(notices_of(large.sheet)) == sorted(notices_of(expected))


@pytest.mark.parametrize("label", ["", "Total"])
@pytest.mark.parametrize("size", [20, 700, ROWS])
def test_subtotals_above_groups_that_end_in_a_later_piece_are_set_aside(in_pieces, label, size):
    chance, lines = random.Random(2), ["region,item,amount,units"]
    for group in range(ROWS // size):
        rows = [(chance.randint(100, 9999), chance.randint(1, 50)) for _ in range(size)]
        lines.append(f"R{group},{label},{sum(row[0] for row in rows)},{sum(row[1] for row in rows)}")
        lines += [f"R{group},item {n},{amount},{units}" for n, (amount, units) in enumerate(rows)]
    large, table = in_pieces("\n".join(lines).encode())
    assert len(table) == ROWS // size * size
    assert notices_of(large.sheet)[0].startswith("I set aside row")


def test_rows_that_only_lack_a_name_stay(in_pieces):
    data = "region,item,amount\n" + "".join(f"R,{'tea' if n % 500 != 497 else ''},{n % 4 + 1}\n" for n in range(ROWS))
    assert len(in_pieces(data.encode())[1]) == ROWS


def test_a_heading_names_its_rows_in_later_pieces(in_pieces):
    rows = (f",item {n},{n % 89}.5,{n % 7}" if n % 2000 else f"Section {n},,," for n in range(ROWS))
    _, table = in_pieces("\n".join(["group,item,amount,units", *rows]).encode())
    assert table["group"].to_pylist() == [f"Section {n // 2000 * 2000}" for n in range(ROWS) if n % 2000]


def test_numbers_that_give_way_to_words_stay_text(in_pieces):
    data = text_of(lambda n, chance: whole(n, chance) if n < 3000 else f"word{chr(97 + n % 3)}").encode()
    large, table = in_pieces(data)
    assert table.equals(read_file(data)[0].data)
    assert "not all of it is numbers (3,000 cells" in notices_of(large.sheet)[0]


def test_subtotals_across_pieces_are_set_aside(in_pieces):
    lines = ["group,item,amount"]
    for group in range(4):
        amounts = range(group + 10, group + 3010)
        lines += [*(f"group {group},item {n},{n}" for n in amounts), f"Total group {group},,{sum(amounts)}"]
    [expected], (large, table) = read_file(data := "\n".join(lines).encode()), in_pieces(data)
    assert len(table) == 12_000
    assert large.sheet.notices == expected.notices


def _zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("orders.csv", data)
    return packed.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: _zipped(text.encode()),
        lambda text: text.encode("cp1252"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
    ],
)
def test_archives_and_encodings_are_read_in_pieces(in_pieces, saved):
    data = saved(text_of(lambda n, _: "Österreich Besançon" if n > 3000 else "plain words"))
    [expected], (large, table) = read_file(data), in_pieces(data)
    assert table.equals(expected.data)
    assert large.sheet.notices == expected.notices
    assert large.sheet.name == expected.name


def test_the_teams_country_decides_an_encoding_that_shows_only_in_a_late_piece(in_pieces):
    data = text_of(lambda n, _: "plain words", r5000="Łeba").encode("cp1250")
    (context := copy_context()).run(COUNTRY.set, "PL")
    assert context.run(in_pieces, data)[1]["value"][5000].as_py() == "Łeba"
    assert in_pieces(data)[1]["value"][5000].as_py() == "£eba"


def test_what_people_said_about_the_file_holds(in_pieces):
    said = Choices(day_first=True, column_types={"units": "text"})
    [expected] = read_file(data := FILES["no proof of the order"].encode(), said)
    assert in_pieces(data, said)[1].equals(expected.data)


def test_the_profile_is_that_of_the_whole_table(in_pieces):
    rows = [f"{n},{iso_day(n, None)},{'NESW'[n % 4]},{'' if n % 50 == 0 else n * 1.5}" for n in range(ROWS)]
    data = "\n".join(["order_id,day,region,amount", *rows, rows[7], f"9999{rows[8][1:]}"]).encode()
    expected, found = profile(read_file(data)[0].data, 5), in_pieces(data, memory=MEMORY // 8)[0].profile
    assert found["duplicates"] == {"identical": 1, "apart_from_id": 1, "id_column": "order_id", "is_lower_bound": False}
    assert found["rows"] == expected["rows"]
    assert found["head"] == expected["head"]
    for own, theirs in zip(found["columns"], expected["columns"], strict=True):
        assert all(own.get(name) == theirs.get(name) for name in ("name", "type", "missing", "low", "high"))
        assert sorted(own.get("examples", ())) == sorted(theirs.get("examples", ()))


def test_parquet_keeps_its_decimals_and_takes_nan_for_missing(in_pieces):
    columns = {"amount": [Decimal("12345678901234567.89")] * ROWS, "rate": [float("nan"), 1.5] * (ROWS // 2)}
    pq.write_table(pa.table(columns), written := io.BytesIO())
    large, table = in_pieces(written.getvalue())
    assert table["amount"][0].as_py() == Decimal("12345678901234567.89")
    assert large.profile["columns"][1]["missing"] == ROWS // 2


def test_an_archive_that_is_cut_short_is_refused(in_pieces):
    with pytest.raises(Unreadable, match="cut short"):
        in_pieces(gzip.compress(FILES["plain"].encode())[:-2000])


def test_parquet_is_large_by_what_its_rows_take_in_memory(tmp_path):
    pq.write_table(pa.table({"remark": ["The same long remark. " * 10] * ROWS}), tmp_path / "upload")
    with (tmp_path / "upload").open("rb") as file, (tmp_path / "table").open("w+b") as target:
        assert read_large(file, target, Request(NO_CHOICES, {}, 5, MEMORY)).profile["rows"] == ROWS
        assert read_large(file, target, Request(NO_CHOICES, {}, 5, 2 * MEMORY)) is None


def test_whole_numbers_of_any_size_come_back_from_the_stored_file(tmp_path):
    chance = random.Random(0)
    columns = {f"n.{bits}": [chance.randrange(-(2**bits), 2**bits) for _ in range(300)] for bits in range(64)}
    table = pa.table(columns | {"ends": [-(2**63), 2**63 - 1, None] * 100, "day": [date.min, date.max, None] * 100})
    with (path := tmp_path / "table").open("wb") as file, parquet_writer(file, table.schema) as writer:
        writer.write_table(table)
    assert pa.table(duckdb.read_parquet(str(path))).equals(table)


@pytest.mark.parametrize(("summed", "is_searched"), [("revenue units", False), ("revenue units cost", True)])
def test_a_long_table_is_searched_only_for_a_row_that_shares_enough_digits_with_its_neighbours(summed, is_searched):
    chance, limits = random.Random(0), {"revenue": 10**5, "units": 20, "cost": 10**7}
    figures = {name: [chance.randrange(1, limit) for _ in range(60_000)] for name, limit in limits.items()}
    for name in summed.split():
        figures[name][30_000] = sum(figures[name][29_997:30_000])
    table = pa.table(figures)
    assert Figures(numbers_of(table[:500].columns)[1]).may_have_neighbours(table.columns) == is_searched
    assert Figures(numbers_of(table.columns)[1]).of_neighbours(np.zeros(len(table), bool)) == [30_000] * is_searched


def test_a_name_is_filled_down_across_pieces(in_pieces):
    rows = "".join(f"{'' if n % 700 else f'Shop {n}'},item,{n % 7 + 1}\n" for n in range(ROWS))
    data = f"shop,what,units\n{rows}".encode()
    assert NoticeKind.NAMED_ONCE in {notice.kind for notice in in_pieces(data)[0].sheet.notices}
    _, table = in_pieces(data, Choices(filled_down={"shop": True}))
    assert table["shop"].to_pylist() == [f"Shop {n - n % 700}" for n in range(ROWS)]


@pytest.mark.parametrize("size", [30, 900])
def test_a_name_on_its_groups_first_row_is_filled_down_across_pieces(in_pieces, size):
    chance, lines = random.Random(4), ["region,item,amount"]
    for group in range(1800 // size):
        amounts = [chance.randint(100, 9999) for _ in range(size)]
        lines += [f"{'' if n else f'R{group}'},item {n},{amount}" for n, amount in enumerate(amounts)]
        lines.append(f"R{group} total,,{sum(amounts)}")
    [expected], (large, table) = read_file(data := "\n".join(lines).encode()), in_pieces(data, memory=MEMORY // 2)
    assert table["region"].to_pylist() == [f"R{n // size}" for n in range(1800)]
    assert table.equals(expected.data)
    assert large.sheet.notices == expected.notices
