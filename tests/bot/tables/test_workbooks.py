import io
import re
import shutil
import subprocess
import zipfile
from datetime import date, datetime, timedelta

import pytest
import xlsxwriter
import xlwt

from bot.tables.choices import NO_CHOICES
from bot.tables.reader import read_cells
from bot.tables.workbook_checks.unsaved import PROVEN

ROWS = [["item", "cost"], ["Tea", 1.5], ["Cocoa", 2], ["Milk", 4]]


def test_cells_keep_their_types(read, workbook):
    rows = [["day", "at", "ok", "x", "zip"], [date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), True, 1.234, "02134"]]
    table = read(workbook(S=rows), decimal=",")
    assert table.rows == [["2024-01-02", "2024-01-02T03:04:00", True, 1.234, "02134"]]
    assert table.notices == ""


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
            lambda sheet: set_on(sheet["B3"], value="=FLOOR(B2,0.1)"),
            "no saved value count as missing, in 1 cell: B3",
            [1.5, None, 4],
        ),
        (two_currencies, 'Currencies are mixed in "cost"', [1.5, 2, 4]),
    ],
)
def test_each_trap_gets_a_notice(read, workbook, edit, notice, costs):
    table = read(workbook(lambda book: edit(book["S"]), S=ROWS))
    assert table["cost"] == costs
    assert notice in table.notices


def test_an_xls_workbook_has_its_traps_named(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for column, name in enumerate(["zip", "cost"]):
        sheet.write(0, column, name)
    for row in 1, 2, 3:
        sheet.write(row, 0, 2130 + row, xlwt.easyxf(num_format_str="00000"))
    sheet.write(1, 1, 1.5, xlwt.easyxf(num_format_str='"$"0.00'))
    sheet.row(2).set_cell_error(1, "#DIV/0!")
    sheet.write(3, 1, 4, xlwt.easyxf(num_format_str="0.00 [$€-407]"))
    sheet.row(3).hidden = sheet.col(1).hidden = True
    book.save(saved := io.BytesIO())
    table = read(saved.getvalue())
    assert table.rows == [["02131", 1.5], ["02132", None], ["02133", 4]]
    for notice in "included: row 4.", "columns are included: B.", "in 1 cell: B3.", "mixed in column B ($ and €)":
        assert notice in table.notices


def open_document(cost, row="", column=""):
    """As LibreOffice saves it, with `cost` in B4 under a run of blank rows."""

    def line(item, cell, attributes=""):
        return f"<table:table-row {attributes}>{text(item)}{cell}</table:table-row>"

    def text(words):
        return f'<table:table-cell office:value-type="string"><text:p>{words}</text:p></table:table-cell>'

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    content = f"""<office:document-content {spaces}
        xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0">
        <office:body><office:spreadsheet><table:table table:name="R&amp;D">
        <table:table-column/><table:table-column table:number-columns-repeated="9" {column}/>
        {line("item", text("cost"))}
        <table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>
        {line("Tea", cost, row)}{line("Milk", money("USD"))}
        </table:table></office:spreadsheet></office:body></office:document-content>"""
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    return saved.getvalue()


def money(currency):
    return (
        f'<table:table-cell office:value-type="currency" office:currency="{currency}" office:value="4">'
        "<text:p>4</text:p></table:table-cell>"
    )


ERROR_CELL = (
    '<table:table-cell table:formula="of:=1/0" office:value-type="string" office:string-value="" '
    'calcext:value-type="error"><text:p>#DIV/0!</text:p></table:table-cell>'
)


@pytest.mark.parametrize(
    ("parts", "notice", "cost"),
    [
        ({"cost": money("USD"), "row": 'table:visibility="filter"'}, "rows are included: row 4.", 4),
        ({"cost": money("USD"), "column": 'table:visibility="collapse"'}, "columns are included: B.", 4),
        ({"cost": ERROR_CELL}, "#DIV/0! count as missing, in 1 cell: B4.", None),
        ({"cost": '<table:table-cell table:formula="of:=2" table:style-name="a"/>'}, "no saved value", None),
        ({"cost": money("EUR")}, "mixed in column B (EUR and USD)", 4),
    ],
)
def test_an_ods_workbook_has_its_traps_named(read, parts, notice, cost):
    table = read(open_document(**parts))
    assert table["cost"] == [cost, 4]
    assert len(table.sheets[0].notices) == 1
    assert notice in table.notices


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


def test_a_sheet_of_notes_is_not_the_first_table(read, workbook):
    sheets = read(workbook(About=[["Costs"], ["Kept by the shop"]], Costs=ROWS)).sheets
    assert [sheet.name for sheet in sheets] == ["Costs", "About"]


def test_sheets_with_the_same_columns_are_also_one_table(read, workbook):
    sheets = read(workbook(Jan=ROWS[:2], Feb=[["Cost", "Item"], [3, "Tea"]], Notes=[["hello"]])).sheets
    assert [sheet.name for sheet in sheets] == ["Jan", "Feb", "Notes", "all"]
    assert sheets[-1].data.to_pydict() == {"item": ["Tea", "Tea"], "cost": [1.5, 3], "sheet": ["Jan", "Feb"]}


@pytest.mark.parametrize("corner", ["Z1048576", "XFD1048576", "XFD2"])
def test_a_space_in_a_far_corner_is_no_part_of_the_sheet(read, workbook, corner):
    data = workbook(lambda book: set_on(book["S"][corner], value=" "), S=ROWS)
    assert read(data).rows == ROWS[1:]
    assert read_cells(data, NO_CHOICES, "S").data.shape < (10, 30)


def test_a_far_note_keeps_its_row_number(read, workbook):
    table = read(workbook(lambda book: set_on(book["S"]["A900000"], value="Source: the till"), S=ROWS))
    assert table.rows == ROWS[1:]
    assert 'row 900000 below the table ("Source: the till")' in table.notices


def test_a_stored_duration_is_one_whatever_its_name(read, workbook):
    table = read(workbook(S=[["who", "x"], ["Al", timedelta(hours=7, minutes=30)], ["Jo", timedelta(hours=2)]]))
    assert table.table.to_pandas()["x"].sum() == timedelta(hours=9, minutes=30)


FORMULAS = [
    *("B2*2+B3/4-B4^2", "SUM(B2:B4)", "AVERAGE(B2:B4)", "MIN(B2:B4)", "MAX(B2:B4)", "COUNT(A1:B4)", "COUNTA(A1:B4)"),
    *("PRODUCT(B2:B4)", "ABS(-B2)", "ROUND(2.675,2)", "ROUND(-B2,0)", 'SUMIF(B2:B4,">1.5")', 'COUNTIF(B2:B4,"<4")'),
    *('SUMIFS(B2:B4,A2:A4,"T*")', 'COUNTIFS(A2:A4,"tea",B2:B4,">0")', "IF(B2>=B3,1,B4)", "IFERROR(B2/0,7)"),
    *('VLOOKUP("Milk",A2:B4,2,FALSE)', 'IF(A2="tea",3,5)', "SUM(A2:B4)*10%"),
]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_formulas_with_no_saved_result_come_out_as_in_libreoffice(read, workbook, tmp_path):
    assert {name for formula in FORMULAS for name in re.findall(r"([A-Z]+)\(", formula)} == PROVEN
    rows = [
        ["item", "cost"],
        ["Tea", 1.5],
        ["Cocoa", 2],
        ["Milk", 4],
        *([f"f{n}", f"={one}"] for n, one in enumerate(FORMULAS)),
    ]
    (tmp_path / "own.xlsx").write_bytes(data := workbook(S=rows))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "csv", "own.xlsx"], cwd=tmp_path, check=True)
    theirs = read((tmp_path / "own.csv").read_text(), keep_totals=True)["cost"]
    assert read(data, keep_totals=True)["cost"] == pytest.approx(theirs)


def test_zeros_that_stand_for_results_are_worked_out(read):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["item", "units", "cost"], ["Tea", 4, "=B2*3"], ["Milk", 9, "=B3*3"]]):
            sheet.write_row(number, 0, row)
    assert read(saved.getvalue())["cost"] == [12, 27]
