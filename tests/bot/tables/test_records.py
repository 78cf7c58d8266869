"""Which rows of a hand-made sheet are records, by its formulas, its looks and their shape."""

import collections
import random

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


def test_a_figure_that_a_formula_multiplies_by_is_a_doubt_and_one_that_it_subtracts_from_is_none(read, workbook):
    batch = [*COSTS, ["Each", "=SUM(B2:B4)"], ["Made", 30], ["Batch", "=B5*B6"]]
    profit = [COSTS[0], ["Sales", 9120], *COSTS[1:], ["Costs", "=SUM(B3:B5)"], ["Left", "=B2-B6"]]
    assert [doubts(read(workbook(Costs=rows))) for rows in (batch, profit)] == [{NoticeKind.UNDER_TOTAL}, set()]


def test_a_dash_in_one_column_does_not_excuse_the_total_of_another(read):
    rows = "A,864,29\nB,2780,-\nC,3191,112\nD,5259,170\nE,1045,35\nTotal,12094,346\n"
    assert doubts(read(f"Card,Owed,Due\n{rows}")) == {NoticeKind.TOTAL_DIFFERS}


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
        ",,Jumla,194\n,,ALV,46.56\n,,Maksettava,240.56",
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


def test_default_names_over_a_header_are_set_aside(read):
    assert read("Columna1,Columna2\nMes,Gasto\nEnero,10\nAbril,35\n").names == ["Mes", "Gasto"]
    assert read("Column1,Column2\nTea,4\nMilk,9\nJam,2\n").names == ["Column1", "Column2"]


def test_rows_that_describe_a_series_of_months_are_no_records(read):
    months = "".join(f"2024-{n:02};{n * 7 % 11 + 90}.5\n" for n in range(1, 13))
    table = read(f"Label;Output\nSeries;010203\nUpdated;03/05/2024 08:45\n{months}")
    assert (table.names, table["Output"][:2], len(table.rows)) == (["Label", "Output"], [97.5, 93.5], 12)


def test_a_row_with_only_a_zero_is_no_record_under_a_merged_label(read, workbook):
    rows = [["Group", "Part", "Qty", "Cost"], ["Frame", "Base", 1, 25], [None, "Plate", 4, 2], [None, None, None, 0]]
    rows += [["Drive", "Motor", 2, 90], [None, "Gift", 1, 0]]
    table = read(workbook(lambda book: [book["A"].merge_cells(one) for one in ("A2:A4", "A5:A6")], A=rows))
    assert (table["Group"], table["Cost"]) == (["Frame", "Frame", "Drive", "Drive"], [25, 2, 90, 0])


def test_a_list_of_amounts_with_one_name_is_a_table_of_its_own(read):
    table = read(",Rooms\nWood,140\nWork,655\nDoors,28\n,\n,Paint\nTins,20\nWork,176\nTape,9\n")
    assert [sheet.data.column(1).to_pylist() for sheet in table.sheets] == [[140, 655, 28], [20, 176, 9]]


def test_a_second_row_of_names_over_text_is_part_of_the_header(read):
    table = read("Pupil,,Monday,Tuesday\nLast,First,,\nLee,Ann,X,A\nOkoro,Sam,X,X\nDiaz,Eva,A,X\n")
    assert (table.names[:2], len(table.rows)) == (["Pupil Last", "Pupil First"], 3)


def test_sections_with_their_sums_in_another_column_are_set_aside(read):
    rows = "Plan,,367\nTalks,90,\nDrafts,277,\nBuild,,1204\nWood,415,\nNails,39,\nWork,750,\nTotal,,1571\n"
    table = read(f"Item,Cost,Stage\n{rows}")
    assert (table["Cost"], doubts(table)) == ([90, 277, 415, 39, 750], set())


def test_a_journal_keeps_the_credits_that_equal_its_debits(read):
    rows = "2024-01-05,Rent,90,\n,Power,277,\n,Bank,,367\n2024-01-19,Wood,415,\n,Nails,39,\n,Bank,,454\n"
    assert len(read(f"Date,Account,Debit,Credit\n{rows}").rows) == 6


def test_a_block_that_says_a_total_again_is_a_doubt(read):
    rows = "Fees,410\nGifts,275\nFair,38\nTotal,723\nRepresented by:,\nBank,700\nCash,23\nTotal,723\n"
    assert doubts(read(f"Item,Amount\n{rows}")) == {NoticeKind.UNDER_TOTAL}


def test_a_closing_balance_in_spaced_letters_bears_out_the_opening_one(read):
    rows = "2024-01-31,Saldo Anterior,20.72\n2024-02-01,Pix,110.5\n2024-02-09,Loja,-30.1\n2024-02-28,S A L D O,101.12\n"
    table = read(f"Data,Texto,Valor\n{rows}")
    assert (table["Valor"], doubts(table)) == ([110.5, -30.1], set())


@pytest.mark.parametrize(
    "rows",
    [
        "Ann,50\nRaj,125\nMia,25\nTom,75\nSue,200\nRaised,475\nGoal,1000",
        "Doanh thu,14350\nGia von,5200\nLai gop,9150\nChi phi,2450\nLai rong,6700",
        "Ann,412\nRaj,338\nMia,250\nTotal,1000\nLast year,910\nDifference,90",
        "Ann,150\nRaj,200\n,350\nMia,100\n,100\nTom,50",
        "Possible,100\nAnn,77\nRaj,81\nMia,64\nTom,91\nClass average,78.25",
    ],
)
def test_a_closing_row_that_arithmetic_cannot_prove_is_a_doubt(read, rows):
    assert doubts(read(f"Name,Figure\n{rows}"))


def test_profits_are_found_where_they_are_half_of_a_statement(read):
    table = read("Item,Jan\nRevenue,12010\nGoods,5100\nGross profit,6910\nWages,4000\nEBITDA,2910\nNet margin,0.24")
    assert table["Item"][:3] == ["Revenue", "Goods", "Wages"]


def test_a_weekly_sum_that_lacks_several_cells_needs_few_digits(read):
    days = "".join(f"2026-03-1{day},09:00,17:00,{hours}\n" for day, hours in [(3, 8), (4, 8.5), (5, 7)])
    table = read(f"Date,In,Out,Hours\n{days}Week 11,,,23.5\n{days.replace('-03-', '-04-')}Week 16,,,23.5")
    assert (table["Hours"], doubts(table)) == ([8, 8.5, 7] * 2, set())


def test_rows_with_nothing_in_one_column_are_no_group(read):
    rows = "Ann,27081,25.4\nRaj,23095,21.6\nMia,31882,29.9\nTom,24649,23.1\nTogether,106707,100"
    table = read(f"Who,Sold,Share\n{rows}\nPlan,93991,\nLag,13.5,")
    assert "Lag" in table["Who"]


def test_lists_of_small_and_round_figures_lose_no_row_to_chance(read):
    dice = random.Random(3)
    kinds = [[1, 1, 2, 2, 3, 5, 10, 20, 24], [0, 1], [50, 100, 150, 200, 300], [-200, -49.99, 12.5, 50, 100], [4.5, 12]]
    for _ in range(400):
        columns, count = dice.sample(kinds, dice.randint(2, 3)), dice.randint(7, 24)
        rows = [[chr(65 + row), *map(str, map(dice.choice, columns))] for row in range(count)]
        table = read("\n".join(map(",".join, [["Who", *"xyz"[: len(columns)]], *rows])))
        sums = [sum(float(row[place]) for row in rows[:-1]) == float(rows[-1][place]) != 0 for place in (1, 2)]
        assert len(table.rows) == count or any(sums), rows


def test_notes_that_outnumber_the_rows_leave_the_separator_as_it_is(read):
    rows = "".join(f'"State {n}";"{n}731";"{n}958"\n' for n in range(1, 28))
    notes = "".join(f'"{n} - The figure for this year was revised, after a census."\n' for n in range(130))
    table = read(f'"Table 7"\n"State";"2014";"2015"\n{rows}"Source: the census"\n\n{notes}')
    assert table["2015"] == [*range(1958, 28_000, 1000)]


def test_a_series_code_above_the_name_of_its_periods_is_no_record(read):
    rows = "".join(f"2021-{month:02};{80 + month}.5;A\n" for month in range(1, 13))
    assert read(f"Label;Index;Codes\nSeries;010537238\nPeriod\n{rows}")["Index"][:2] == [81.5, 82.5]


@pytest.mark.parametrize("end", ["\nLabour,,,560\nTotal,,,754", ",2,,"])
def test_last_records_with_few_cells_are_no_doubt_if_a_total_has_them_or_their_figures_are_small(read, end):
    table = read("Item,Qty,Size,Amount\nBolts,4,M6,50\nNuts,3,M8,63\nGlue,2,1 l,70\nTape,1,5 m,11\n" + end)
    assert (len(table.rows), doubts(table)) == (5, set())


def test_a_total_takes_in_a_record_that_has_the_word_in_its_remark(read):
    table = read("Item,Cost,Remark\nSwitch,16200,\nRouter,79000,\nCable,3681,\nPlugs,147,Total: 210\nTotal,99028,")
    assert (table["Cost"], doubts(table)) == ([16200, 79000, 3681, 147], set())


def test_a_summary_under_the_title_is_not_the_main_table(read):
    log = "".join(f"2014-04-{day},Sam,Drafts,{day}.5\n" for day in range(13, 22))
    table = read(f"Hours,,,\n\n,,In all,\n,Sam,3.5,\n,Jo,7.5,\n,Al,1,\n\nDate,Who,What,Hours\n{log}")
    assert table.names == ["Date", "Who", "What", "Hours"]


def test_formulas_left_in_the_months_to_come_do_not_make_a_total_of_typed_figures(read, workbook):
    rows = [["Item", "Jan", "Feb", "Mar"], ["Food", 210], ["Bus", 35], ["Gas", 104, "=SUM(C2:C3)", "=SUM(D2:D3)"]]
    assert read(workbook(Costs=[*rows, ["Rent", 400, 400, 400]]))["Jan"] == [210, 35, 104, 400]


def test_a_second_row_of_names_over_only_the_last_columns_is_part_of_the_header(read):
    rows = "".join(f"2023-12-{day},Mill,Supply,{day},{day}2.77,\n" for day in range(13, 19))
    table = read(f"Date,Who,Type,No,Debit,Credit\n,,,,Inwards,Outwards\n{rows}")
    assert (table.names[-2:], len(table.rows)) == (["Debit Inwards", "Credit Outwards"], 6)


def sales_by(stores, months):
    """The rows of each store, month and product, then those of all stores together, and the sum of the first."""
    dice = random.Random(0)
    rows = [
        [month, f"S{n}", what, dice.randint(999, 2999)] for month in months for n in range(stores) for what in "xyz"
    ]
    sums = collections.Counter()
    for month, _, what, sales in rows:
        sums[month, what] += sales
    return rows, [[month, "Chain", what, sales] for (month, what), sales in sums.items()], sums.total()


@pytest.mark.parametrize("stores", [3, 6000])
@pytest.mark.parametrize("is_by_month", [True, False])
def test_a_name_that_adds_up_the_others_of_its_month_and_product_is_a_total(read, stores, is_by_month):
    rows, wholes, total = sales_by(stores, ["Jan", "Feb", "Mar"])
    rows = sorted([*rows, *wholes], key=lambda row: is_by_month and row[0])
    table = read("Month,Store,Product,Sales\n" + "\n".join(",".join(map(str, row)) for row in rows))
    assert (sum(table["Sales"]), doubts(table)) == (total, set())


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("Jan,120 Feb,135 Mar,151 Q1,406 Apr,140 May,162 Jun,171 Q2,473 H1,879 Jul,155 Aug,149", 1183),
        ("Jan,120 Feb,135 Mar,151 Apr,140 YTD,546 Target,600 Variance,-54", 546),
        ("Jan,120 Feb,135 Mar,150 Q1,405 Apr,110 May,160 Jun,171 Q2,441 H1,846 Jul,133 YTD,979", 979),
        ("Total,8045 Home,1425 About,1128 Shop,340 Blog,216", 3109),
        ("China,11397 Germany,666 India,2830 World,37150", 14893),
        ("Staff,1230 IT,5410 Plant,3320 Sales,2210 Jumla,11000", 12170),
    ],
)
def test_setting_aside_the_totals_in_doubt_takes_what_follows_from_them(read, rows, total):
    text = "\n".join(["Name,Sales", *rows.split()])
    assert doubts(read(text))
    assert sum(read(text, keep_totals=False)["Sales"]) == total


def test_labelled_rows_among_the_closing_totals_are_totals(read):
    rows = "Brand,1203\nGeneric,441\nVideo,249\nTotal: Campaigns,1893\nTotal: Account,1993\nTotal: Search,1644"
    assert read(f"Campaign,Clicks\n{rows}")["Clicks"] == [1203, 441, 249]


def test_a_row_between_its_only_two_parts_stays(read):
    assert read("Product,Revenue\nA,491\nB,888\nC,397")["Revenue"] == [491, 888, 397]


@pytest.mark.parametrize(
    ("row", "doubt"),
    [(["Reserve", "=SUM(B2:B4)*10%"], NoticeKind.SUM_KEPT), (["Total", "=SUM(B2:B3)"], NoticeKind.TOTAL_DIFFERS)],
)
def test_a_share_on_top_and_a_sum_that_misses_a_row_are_doubts(read, workbook, row, doubt):
    assert doubts(read(workbook(Costs=[*COSTS, row]))) == {doubt}


def test_a_pivot_tables_rows_get_the_name_of_their_group(read):
    rows = "East,Chairs,1210\n,Desks,2400\nEast Total,,3610\nWest,Chairs,915\n,Desks,2100\nWest Total,,3015"
    assert read(f"Region,Product,Sales\n{rows}")["Region"] == ["East", "East", "West", "West"]
    assert read(f"Region,Product,Sales\n{rows}", filled_down={"region": False})["Region"] == [
        "East",
        None,
        "West",
        None,
    ]


async def test_blanks_that_may_repeat_a_name_give_no_figure_until_someone_says(open_chat):
    chat = await open_chat()
    file = {"owed.csv": b"Customer,Invoice,Amount\nAcme,I1,120\n,I2,340\n,I3,75\nBolt,I4,910\n,I5,66"}
    assert 'Say "read Customer filled down"' in (await chat.ask("total amount for Acme", files=file)).text
    await chat.ask("read Customer filled down")
    assert "535" in (await chat.ask("total amount for Acme")).text


def test_a_remark_under_the_total_of_a_narrow_table_is_a_note(read):
    table = read("Task,Hours\nDesign,3\nBuild,8\nTest,8\nDraw,4\n\nTotal,23\n\nTime left,2 to 3 hours")
    assert (table["Hours"], doubts(table)) == ([3, 8, 8, 4], set())


def test_a_result_may_be_its_only_total_with_a_minus(read):
    rows = "Sales,6296\nFees,935\nTotal income,7231\nWear,624\nInterest,479\nTotal other costs,1103"
    table = read(f"Account,Sum\n{rows}\nNet other income,-1103\nNet income,6128")
    assert table["Sum"] == [6296, 935, 624, 479]


def test_a_last_row_of_zeros_is_no_stale_total(read):
    assert not doubts(read("Area,Calls\nNorth,190\nEast,9\nSouth,232\nWest,81\nAbroad,0"))


@pytest.mark.parametrize("row", [["Last payment", "=1500-B2-B3-B4"], ["Apr", "=AVERAGE(B3:B4)"]])
def test_a_remainder_and_a_forecast_stay_with_a_doubt(read, workbook, row):
    table = read(workbook(Costs=[*COSTS, row]))
    assert len(table.rows) == 4
    assert doubts(table)


def test_a_last_person_called_max_stays(read):
    assert read("Name,Pay\nAnn,42000\nBob,38000\nCy,51000\nDi,45000\nMax,51000")["Name"][-1] == "Max"


@pytest.mark.parametrize("unused", [",,0,NO\n", ",,,NO\n" * 3, ",Must,0,\nTotal,,533,\n"])
def test_a_last_row_with_only_defaults_is_no_record(read, unused):
    table = read(f"Item,Need,Cost,Paid\nHall,Must,410,YES\nTea,Must,35,NO\nCups,Must,88,NO\n{unused}")
    assert (table["Cost"], doubts(table)) == ([410, 35, 88], set())


async def test_a_statement_with_no_signs_gives_a_figure_for_each_side_without_its_turnover(open_chat):
    rows = ["Opening balance,1374.04,C", "Shop,15.31,D", "Fuel,73.7,D", "Pay,2863.63,C", "Cafe,9.87,D"]
    rows += ["Turnover,98.88,D", "Turnover,2863.63,C", "Closing balance,4138.79,C"]
    text = "Date,Details,Amount,D/C\n" + "".join(f"2024-03-0{day},{row}\n" for day, row in enumerate(rows, 1))
    chat = await open_chat()
    await chat.ask("set aside the totals", files={"bank.csv": text.encode()})
    answer = (await chat.ask("total amount")).text
    assert "Money in and money out" in answer
    assert "98.88" in answer
    assert "2,863.63" in answer
    assert "a sum mixes them" in (await chat.ask("total amount by details")).text
