"""Which rows of a hand-made sheet are records, by its formulas, its looks and their shape."""

import pytest
from openpyxl.styles import Font

from bot.notices.kinds import Level, NoticeKind
from bot.tables.grid import Derived, Role
from bot.tables.workbook_checks.formulas import derived_cells

COSTS = [["Item", "Cost"], ["Rent", 900], ["Food", 310], ["Gas", 75]]
BILL = "Item,Qty,Price,Amount\nBolts,4,12.5,50\nNuts,3,21.1,63.3\nGlue,2,40.35,80.7\n"


def doubts(table):
    return {notice.kind for notice in table.sheets[0].notices if notice.kind.level == Level.DOUBT}


@pytest.mark.parametrize(
    ("rows", "costs"),
    [
        ([["Month", "=SUM(B2:B4)"], ["Each", "=B5/3"], ["Year", "=B5*12"]], []),
        ([["Home", "=SUM(B2:B4)"], ["Bus", 5], ["Tram", 5], ["Trips", "=SUM(B6:B7)"], ["Lot", "=B5+B8"]], [5, 5]),
        ([["Rent, less the rest", "=B2-B3-B4"]], []),
        ([["Deposit", "=B2*2"], ["Bus", 7]], [1800, 7]),
    ],
)
def test_a_row_that_a_formula_works_out_from_others_is_no_record(read, workbook, rows, costs):
    table = read(workbook(Costs=COSTS + rows))
    assert (table["Cost"], doubts(table)) == ([900, 310, 75, *costs], set())


def test_a_share_that_the_total_takes_in_is_a_doubt(read, workbook):
    data = workbook(Costs=[*COSTS, ["Reserve", "=SUM(B2:B4)*0.2"], ["Total", "=SUM(B2:B5)"]])
    assert (read(data)["Cost"], doubts(read(data))) == ([900, 310, 75, 257], {NoticeKind.SUM_KEPT})
    assert read(data, keep_totals=False)["Cost"] == [900, 310, 75]
    assert len(read(data, keep_totals=True).rows) == 5


@pytest.mark.parametrize(
    ("formula", "figures"),
    [("=MAX($B$2:B{})+1", [4, 5, 6, 7]), ("=B{}+$B$2", [4, 8, 12, 16]), ("=B{}*2", [4, 8, 16, 32])],
)
def test_a_formula_that_is_filled_down_belongs_to_records(read, workbook, formula, figures):
    rows = [["Who", "No"], ["Ann", 4], *([name, formula.format(row)] for row, name in enumerate(["Bo", "Cy", "Di"], 2))]
    assert read(workbook(List=rows))["No"] == figures


def test_a_shared_formula_holds_for_each_of_its_cells_and_another_sheet_for_none():
    xml = (
        b'<c r="B9"><f t="shared" ref="B9:C9" si="0">SUM(B2:B8)</f></c><c r="C9"><f t="shared" si="0"/></c>'
        b"<c r=\"D9\"><f>SUM('Last year'!D2:D8)</f></c>"
    )
    assert derived_cells(xml) == dict.fromkeys([(9, "B"), (9, "C")], Derived(Role.SUM, 2, 8))


def test_a_bold_name_alone_is_a_heading_and_a_plain_one_an_item(read, workbook):
    def embolden(book):
        book["Costs"]["A5"].font = Font(bold=True)

    rows = [*COSTS, ["Travel"], ["Bus", 7], ["Taxi"], ["Tram", 12]]
    assert read(workbook(embolden, Costs=rows))["Item"] == ["Rent", "Food", "Gas", "Bus", "Taxi", "Tram"]


@pytest.mark.parametrize("rows", ["FOOD, Rice,12 Tea,31 DRINK, Beer,44", "Food, Rice,12 Tea,31 , Drink, Beer,44"])
def test_headings_need_no_totals(read, rows):
    assert read("\n".join(["Item,Cost", *rows.split()]))["Item"] == ["Rice", "Tea", "Beer"]


@pytest.mark.parametrize(
    "end",
    [
        ",,Total HT,194\n,,TVA,38.8\n,,Total TTC,232.8",
        ",,Yhteensä,194\n,,ALV,46.56\n,,Maksettava,240.56",
        "Subtotal,,,194\nDiscount,,,14\nTax,,,18\nTotal,,,198\nPaid,,,100\nBalance due,,,98",
        ",,Tax,19.4\n,,Total,213.4",
        ",,,194\n,,,19.4\n,,,213.4",
    ],
)
def test_what_closes_a_bill_is_set_aside(read, end):
    table = read(BILL + end)
    assert (table["Amount"], doubts(table)) == ([50, 63.3, 80.7], set())
    assert len(table.sheets[0].set_aside) == len(end.splitlines())


def test_an_item_with_no_quantity_stays(read):
    table = read(BILL + "Labour,,,95\nTotal,,,289")
    assert (table["Amount"], doubts(table)) == ([50, 63.3, 80.7, 95], set())


@pytest.mark.parametrize("label", ["Brought forward", "Übertrag"])
def test_a_ledger_that_is_only_brought_forward_is_one_table(read, label):
    header = "Day,Text,Paid\n"
    pages = f"2025-03-01,Ana,157\n2025-03-02,Ben,297\n\n{header},{label},454\n2025-03-03,Eli,142\n2025-03-04,Fay,281"
    assert read(header + pages)["Paid"] == [157, 297, 142, 281]


def test_a_form_and_a_list_that_runs_into_another_are_doubts(read):
    form = "From,Date:,Paid\n,No.,2996\n3 High St,,\n\nBill to:,,\nR. Miller,,\n\nWork,,Amount\n\nPhotos,,250\n"
    assert NoticeKind.NOT_ONE_TABLE in doubts(read(form))
    lists = "Income,Amount\nPay,100\nGift,27\nTips,31\nExpenses,Amount\nRent,50\nGas,12"
    assert doubts(read(lists)) == {NoticeKind.ANOTHER_TABLE}


def test_percentages_may_have_a_gap(read, workbook):
    def as_percentages(book):
        for cell in book["Cards"]["B"]:
            cell.number_format = "0%"

    rows = [["Card", "Rate", "Owed"], ["a", 0.3, 70], ["b", None, 12], ["c", 0.25, 9]]
    assert read(workbook(as_percentages, Cards=rows))["Rate"] == [0.3, None, 0.25]
