import pytest

from bot.notices.kinds import NoticeKind


def guarded(table):
    mixed = (notice for notice in table.sheets[0].notices if notice.kind == NoticeKind.CURRENCY_BY_ROW)
    return {notice.facts[0]: list(notice.columns) for notice in mixed}


def ledger(name):
    return f"Customer,Currency,Invoiced,{name}\nAcme,GBP,670.5,70\nBolt,EUR,680.1,83\nKato,JPY,125000,500\n"


AMOUNTS = (
    "Outstanding,VAT,Due,Refund,Actual,Jan,2024,Q1,Discount,Corporate,Base salary,Hourly rate,Unit price,Cost per day,"
    "1-30 days,Over 90 days,Sales last year,Stock value,Offen,Amount (EUR or GBP)"
)
OTHERS = (
    "Quantity,Total qty,Units sold,Order count,Number of payments,Payment ID,invoiceNo,Invoice,Year,Days overdue,Hours,"
    "FX rate,Tax rate,Discount %,Amount USD,amount_eur,Value (£),Base amount,Weight (kg),Menge,IsPaid,"
    "Número,Nombre de titres"
)


@pytest.mark.parametrize("name", AMOUNTS.split(","))
def test_numbers_beside_several_currencies_are_amounts_in_them(read, name):
    assert guarded(read(ledger(name))) == {"Currency": ["Invoiced", name]}


@pytest.mark.parametrize("name", OTHERS.split(","))
def test_counts_ids_rates_and_amounts_in_one_currency_are_not(read, name):
    assert guarded(read(ledger(name))) == {"Currency": ["Invoiced"]}


def test_an_amount_goes_by_its_own_column_of_currencies(read):
    fees = "Item,Due,Currency,Fee,Fee currency\nA,10,USD,2,GBP\nB,25,EUR,7,GBP\n"
    assert guarded(read(fees)) == {"Currency": ["Due"]}
    card = "Item,Amount,Original amount,Original currency\nA,8,10,USD\nB,21,25,EUR\n"
    assert guarded(read(card)) == {"Original currency": ["Original amount"]}


def test_an_amount_between_two_currencies_goes_by_the_side_that_the_table_uses(read):
    after = "Share,Local,,Value,,Note\nA,10.5,USD,9.25,EUR,x\nB,405.5,SEK,38.5,EUR,y\nC,7.5,USD,6.75,EUR,z\n"
    assert guarded(read(after)) == {"column_3": ["Local"]}
    before = "Share,,Value,,Local\nA,EUR,9.25,EUR,9.25\nB,EUR,4.75,GBX,405.5\nC,EUR,6.75,USD,7.5\n"
    assert guarded(read(before)) == {"column_4": ["Local"]}


async def test_an_amount_has_a_figure_for_each_currency_and_a_quantity_has_one(planner):
    data = b"Customer,Currency,Quantity,Outstanding\nAcme,GBP,2,70.25\nBolt,EUR,7,80.50\nKato,GBP,4,10.50\n"
    text = (await planner.ask("total outstanding", {"owed.csv": data})).text
    assert "| GBP | 80.75 |" in text
    assert "| EUR | 80.5" in text
    assert "**13**" in (await planner.ask("total quantity")).text


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("Item,Amount (GBP)\nHotel,120.00\nTaxi,25.00\nMeal,$33.00\nBus,12.50\n", ["| GBP | 157.5", "| $ | 33"]),
        ("Item,Amount,Currency (if not GBP)\nHotel,100,\nTaxi,250,USD\nAir,3000,\nMeal,75,\n", ["3,175", "USD | 250"]),
        ("Item,Amount,Currency\nHotel,100,\nTaxi,250,JPY\nAir,3000,\nMeal,75,\n", ["3,175", "JPY | 250"]),
    ],
)
async def test_one_foreign_amount_is_not_added_to_the_bare_ones(planner, text, figures):
    answer = (await planner.ask("total amount", {"trip.csv": text.encode()})).text
    assert all(figure in answer for figure in figures), answer


@pytest.mark.parametrize(
    "text",
    [
        "Item,Amount (GBP)\nA,120\nB,£33\nC,25\nD,14\n",
        "Item,Amount (CAD)\nA,120\nB,$33\nC,25\nD,14\n",
        "Item,Amount\nA,120\nB,$33\nC,25\nD,14\n",
        "Item,Amount\nA,€120\nB,33\nC,25\nD,14\n",
        "Item,Amount\nA,120\nB,33\nC,25\nD,14\nTotal,€192\n",
        "Costs in EUR\n\nItem,Amount\nA,120\nB,€33\nC,25\nD,14\n",
        "Item,Amount,Currency (if not GBP)\nA,120,\nB,33,GBP\nC,25,\nD,14,\n",
    ],
)
def test_one_sign_that_the_rest_would_have_too_is_ordinary(read, text):
    table = read(text)
    assert (guarded(table), sum(row[1] for row in table.rows)) == ({}, 192)


@pytest.mark.parametrize("more", [0, 2000])
def test_one_cell_formatted_in_a_foreign_currency_is_kept_apart(read, workbook, more):
    def edit(book):
        book["S"].cell(more + 3, 2).number_format = "[$€-407]#,##0.00"

    rows = [*([f"N{n}", 7] for n in range(more)), ["A", 100], ["B", 250], ["C", 3000], ["D", 75]]
    table = read(workbook(edit, S=[["Item", "Amount"], *rows]))
    assert table["Amount currency"][-4:] == [None, "EUR", None, None]
    assert (guarded(table), table.sheets[0].units) == ({"Amount currency": ["Amount"]}, {})


def scaled(table):
    notices = table.sheets[0].notices
    return {name: one.facts[0] for one in notices if one.kind == NoticeKind.STATED_SCALE for name in one.columns}


@pytest.mark.parametrize("unit", ["$000", "£000", "£'000", "($000)", "EUR 000"])
@pytest.mark.parametrize("names", ["Revenue,Cost", "2024,2023"])
def test_a_row_of_thousands_under_the_header_is_its_scale(read, unit, names):
    table = read(f"Division,{names}\n,{unit},{unit}\nN,1200,700\nS,950,610\nE,430,390\n")
    assert table.rows == [["N", 1200, 700], ["S", 950, 610], ["E", 430, 390]]
    assert scaled(table) == dict.fromkeys(table.names[1:], "thousands")


@pytest.mark.parametrize(
    ("title", "names", "wanted"),
    [
        ("Revenue (in thousands)", "Revenue,Employees", ["Revenue"]),
        ("Revenue and employees (in thousands)", "Revenue,Employees", ["Revenue", "Employees"]),
        ("Figures in thousands", "Population,Households", ["Population", "Households"]),
        ("In thousands except per share data", "Profit,Earnings per share", ["Profit"]),
    ],
)
def test_a_titles_scale_is_only_for_the_columns_that_it_can_mean(read, title, names, wanted):
    assert [*scaled(read(f"{title}\n\nDivision,{names}\nN,1200,41\nS,950,33\nE,430,12\n"))] == wanted


async def test_figures_that_a_format_only_shows_in_thousands_are_in_full(planner, workbook):
    def edit(book):
        for cell in "B4", "B5", "B6":
            book["S"][cell].number_format = "#,##0,"

    rows = [["Division", "Revenue", "Cost"], ["N", 1200400, 700], ["S", 950300, 610], ["E", 430100, 390]]
    data = workbook(edit, S=[["Figures in thousands"], [], *rows])
    text = (await planner.ask("total revenue", {"year.xlsx": data})).text
    assert "2,580,800" in text
    assert "thousands" not in text
    assert "**thousands**" in (await planner.ask("total cost")).text


def test_two_formats_of_one_currency_are_not_mixed(read, workbook):
    def edit(book):
        for row in range(2, 6):
            book["S"].cell(row, 2).number_format = "#,##0 [$₽-419]" if row == 4 else '#,##0" ₽"'

    table = read(workbook(edit, S=[["Item", "Amount"], ["A", 100], ["B", 250], ["C", 3000], ["D", 75]]))
    assert table.sheets[0].units == {"Amount": "RUB"}
