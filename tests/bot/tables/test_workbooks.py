from datetime import date, datetime

import pytest

ROWS = [["item", "cost"], ["Tea", 1.5], ["Cocoa", 2], ["Milk", 4]]


def test_cells_keep_their_types(read, workbook):
    rows = [["day", "at", "ok", "x", "zip"], [date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), True, 1.234, "02134"]]
    table = read(workbook(S=rows), decimal=",")
    assert (table.rows, table.notices) == ([["2024-01-02", "2024-01-02T03:04:00", True, 1.234, "02134"]], "")


def set_on(target, **values):
    for name, value in values.items():
        setattr(target, name, value)


def two_currencies(sheet):
    sheet["B2"].number_format, sheet["B3"].number_format = '"$"#,##0.00', "#,##0.00 [$€-407]"


@pytest.mark.parametrize(
    ("edit", "notice", "costs"),
    [
        (lambda sheet: set_on(sheet.row_dimensions[3], hidden=True), "rows are included: row 3", [1.5, 2, 4]),
        (lambda sheet: set_on(sheet.column_dimensions["B"], hidden=True), "columns are included: B", [1.5, 2, 4]),
        (lambda sheet: set_on(sheet["B3"], value="#DIV/0!"), "count as missing, in 1 cell: B3", [1.5, None, 4]),
        (
            lambda sheet: set_on(sheet["B3"], value="=B2*2"),
            "no saved value count as missing, in 1 cell: B3",
            [1.5, None, 4],
        ),
        (two_currencies, "Currencies are mixed in column B ($ and €)", [1.5, 2, 4]),
    ],
)
def test_each_trap_gets_a_notice(read, workbook, edit, notice, costs):
    table = read(workbook(lambda book: edit(book["S"]), S=ROWS))
    assert (table["cost"], notice in table.notices) == (costs, True)


def test_zeros_that_only_the_format_shows_are_kept(read, workbook):
    data = workbook(lambda book: set_on(book["S"]["A2"], number_format="00000"), S=[["zip", "n"], [2134, 1]])
    assert read(data).rows == [["02134", 1]]


def test_merged_headers_and_labels_reach_every_cell_that_they_cover(read, workbook):
    def merge(book):
        for cells in "A1:A2", "B1:C1", "A3:A4", "C3:C4":
            book["S"].merge_cells(cells)

    table = read(
        workbook(
            merge, S=[["shop", "Sales", None], [None, "units", "bonus"], ["A", 1, 50], [None, 2, None], ["B", 9, 7]]
        )
    )
    assert table.names == ["shop", "Sales units", "Sales bonus"]
    assert table.rows == [["A", 1, 50], ["A", 2, None], ["B", 9, 7]]


def test_sheets_with_the_same_columns_are_also_one_table(read, workbook):
    sheets = read(workbook(Jan=ROWS[:2], Feb=[["Cost", "Item"], [3, "Tea"]], Notes=[["hello"]])).sheets
    assert [sheet.name for sheet in sheets] == ["Jan", "Feb", "Notes", "all"]
    assert sheets[-1].data.to_pydict() == {"item": ["Tea", "Tea"], "cost": [1.5, 3], "sheet": ["Jan", "Feb"]}
