import io
import math
import random
from datetime import date, timedelta

import pyarrow as pa
import pytest
import xlsxwriter

from bot.tables.grid import _spelled, grid_of_values, mask
from bot.tables.reader import read_file
from bot.tables.workbook_checks import xlsx


@pytest.mark.parametrize("odd", [False, None])
def test_a_mask_has_the_flags_of_any_slice(odd):
    flags = [n % 3 == 0 or odd for n in range(20)]
    for column in pa.array(flags), pa.chunked_array([flags[:5], [], flags[5:]], pa.bool_()):
        for start in range(21):
            assert mask(column[start : start + 11]).tolist() == [*map(bool, flags[start : start + 11])]


@pytest.mark.parametrize("seed", range(5))
def test_a_column_is_spelled_as_each_of_its_cells_would_be(seed):
    chance = random.Random(seed)
    odd = [
        "word",
        None,
        True,
        7,
        -0.0,
        1e-4,
        1e10,
        1e15,
        math.inf,
        math.nan,
        date(2031, 1, 2),
        timedelta(hours=30),
        [1],
    ]
    numbers = [round(chance.uniform(-9, 9) * 10 ** chance.randint(-8, 17), chance.randint(0, 20)) for _ in range(3000)]
    chance.shuffle(column := [*numbers, *odd])
    grid = grid_of_values([column, [2.0, "x"] * (len(column) // 2) + [None]])
    assert grid.cells[0].to_pylist() == list(map(_spelled, column))
    assert grid.stored_decimals == grid.stored_durations == {"0"}


@pytest.mark.parametrize("piece", [7, 100, 1001])
def test_a_sheets_traps_are_found_wherever_its_xml_is_cut(monkeypatch, piece):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet, padded = book.add_worksheet(), book.add_format({"num_format": "00000"})
        sheet.write_row(0, 0, ["zip", "amount", "secret"])
        sheet.set_column(2, 2, options={"hidden": True})
        for row in range(1, 60):
            sheet.write(row, 0, row, padded)
            sheet.write_row(row, 1, [row * 1.5, "x"])
        sheet.set_row(40, options={"hidden": True})
        sheet.write_formula(50, 1, "=1/0", value="#DIV/0!")
    [whole] = read_file(saved.getvalue())
    monkeypatch.setattr(xlsx, "_PIECE", piece)
    [cut] = read_file(saved.getvalue())
    assert len(whole.notices) >= 3
    assert cut.notices == whole.notices
    assert cut.data["zip"][0].as_py() == "00001"
