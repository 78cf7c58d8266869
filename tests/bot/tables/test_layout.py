import pytest
from openpyxl.styles import Font

from bot.notices.kinds import NoticeKind

BODY = [["Tea", 1, 2.5], ["Cocoa", 20, 3.5], ["Milk", 7, 1.0]]
CSV = "item,units,price\nTea,1,2.5\nCocoa,20,3.5\nMilk,7,1\n"


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        (f"Sales report\n\n{CSV}", 'row 1 above the table ("Sales report")'),
        (f"Sales, by item,,\nPrinted:,2024-01-31,\n,,\n{CSV}", "rows 1 and 2 above"),
        (f"# made by hand\n{CSV}".replace("Cocoa", "# checked\nCocoa"), "comments in row 4"),
        (f"{CSV}\nSource: the till\n", 'row 6 below the table ("Source: the till")'),
        (CSV.replace("Tea", "----,-----,-----\nTea"), "row 2, which holds only dashes"),
        (f"{CSV}* before tax,,\n", "row 5 below"),
        (f"{CSV}\nNOTES:\nIf the tea is sold out\nGreen tea,2,4.5\n", 'rows 6 to 8 below the table ("NOTES:")'),
        (f"% made by hand\n% on Monday, at noon, by me\n{CSV}", "rows 1 and 2 above"),
        (f"{CSV}Total,28,7\n", "row 5 as a total"),
        (f"{CSV}Total,28,2.33\n", "row 5 as a total"),
        (f"{CSV}Total,28,7\nAverage,9.33,2.33\n", "row 6 as an average"),
        (f"{CSV},28,\n", "row 5 as a total"),
        (f"{CSV}Jumla,28,7\n", "row 5 as a total"),
        (CSV.replace("Milk", "Subtotal,21,\nMilk") + "Subtotal,7,\nGrand total,28,\n", "rows 4, 6 and 7 as subtotals"),
        (CSV.replace("Tea", "Total,28,7\nTea"), "row 2 as a total"),
        (CSV.replace("Milk", "item,units,price\nMilk"), "row 4, where the header is repeated"),
    ],
)
def test_rows_that_are_not_data_are_set_aside_and_named(read, text, notice):
    table = read(text)
    assert table.names == ["item", "units", "price"]
    assert table.rows == BODY
    assert notice in table.notices


@pytest.mark.parametrize(
    "text", [CSV, CSV.replace("\n", "\n\n"), CSV.replace("\n", ",,\n"), "," + CSV.replace("\n", "\n,")]
)
def test_empty_rows_and_columns_are_nothing_to_mention(read, text):
    table = read(text)
    assert table.rows == BODY
    assert table.notices == ""


def test_a_firm_named_total_is_not_a_total_row(read):
    assert read("firm,sites\nShell,1\nBP,2\nTotal,9\n")["firm"] == ["Shell", "BP", "Total"]
    assert read("firm,sites\nShell,4\nTotal,4\nBP,2\n")["firm"] == ["Shell", "Total", "BP"]


def test_a_rating_called_average_stays(read):
    assert read("rating,n\nGood,5\nPoor,1\nAverage,9\n")["n"] == [5, 1, 9]


def test_the_total_of_one_row_is_set_aside(read):
    assert read("item,n\nTea,4\nTotal,4\n").rows == [["Tea", 4]]


def test_a_ledgers_empty_accounts_do_not_hide_its_subtotals(read):
    accounts = {"Bank": [5, 6], "Cash": [], "Loan": [], "Rent": [2, 7], "Tax": []}
    text = "account,entry,amount\n" + "".join(
        f"{name},,\n" + "".join(f",paid,{n}\n" for n in entries) + f"Total {name},,{sum(entries)}\n"
        for name, entries in accounts.items()
    )
    table = read(text)
    assert [n for n in table["amount"] if n is not None] == [5, 6, 2, 7]
    assert "I kept" not in table.notices


def test_subtotals_of_zero_go_with_the_one_that_adds_up(read):
    rows = "A,buy,-35\nA,card,35\nA Total,,0\nB,buy,-9\nB,card,9\nB Total,,0\nC,buy,-14\nC,fee,-3\nC Total,,-17\n"
    assert read(f"shop,kind,amount\n{rows}")["amount"] == [-35, 35, -9, 9, -14, -3]


def test_a_banks_details_may_outnumber_the_items_above_them(read):
    item = "part,size,qty,price,freight,fee,due\nBoard,66*66,5,1.5,16,2,25.5\n"
    assert read(f"{item}Bank details\nAccount,Acme Ltd\nBank,First\nAddress,High Street\n")["due"] == [25.5]


def test_dated_records_with_many_optional_fields_are_one_table(read):
    extras = ["A-1,B-1,,", "A-2,B-2,,", "11,21,x,", "12,22,,y", *[",,,"] * 5]
    rows = "".join(f"2024-01-1{n},{n * n + 7},{own}\n" for n, own in enumerate(extras))
    assert NoticeKind.NOT_ONE_TABLE not in {
        one.kind for one in read(f"day,paid,ref,zip,note,tag\n{rows}").sheets[0].notices
    }


def test_a_last_row_that_happens_to_be_the_sum_stays(read):
    assert read("item,n\na,1\nb,2\nc,3\nd,6\n")["n"] == [1, 2, 3, 6]


def test_a_common_word_total_that_once_meets_a_sum_removes_nothing(read):
    rows = ["rent,5", "food,4", "total recall,9", "fuel,3", "total war,70", "gas,8", "total gym,60", "tax,2"]
    assert len(read("item,n\n" + "\n".join(rows)).rows) == 8


def test_totals_can_be_kept(read):
    assert read(f"{CSV}Total,28,7\n", keep_totals=True)["item"][-1] == "Total"


def test_without_its_total_a_column_of_years_is_numbers(read):
    assert read("year,n\n2020,1\n2021,2\nTotal,3\n")["year"] == [2020, 2021]


def test_a_last_row_with_only_a_name_is_data(read):
    assert read(f"{CSV}Sugar,,\n").rows[-1] == ["Sugar", None, None]


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("Tea,1\nCocoa,2\n", ["column_1", "column_2"], ["Tea", 1]),
        ("DE,Germany\nFR,France\nIT,Italy\n", ["column_1", "column_2"], ["DE", "Germany"]),
        ("10 Feb 18,Shop,20.59\n", ["column_1", "column_2", "column_3"], ["2018-02-10", "Shop", 20.59]),
        ("SKU,UOM\nABC,EA\nDEF,BOX\n", ["SKU", "UOM"], ["ABC", "EA"]),
        ("REF,UOM\nABC,each\nDEF,each\nGHI,each\n", ["REF", "UOM"], ["ABC", "each"]),
        ("fruit,colour\napple,red\npear,green\n", ["fruit", "colour"], ["apple", "red"]),
        (
            "note_01,note_02\n" + "".join(f"a long text {n}0,other text {n}1\n" for n in range(5)),
            ["note_01", "note_02"],
            ["a long text 00", "other text 01"],
        ),
        ("place,2022,2023\nOslo,5,6\nBern,7,8\n", ["place", "2022", "2023"], ["Oslo", 5, 6]),
        ("firm,founded\nA,1999\nB,1750\nC,1600\n", ["firm", "founded"], ["A", 1999]),
        ("a,b,c,d\nx,1,2,3\ny,5,9,2\n", ["a", "b", "c", "d"], ["x", 1, 2, 3]),
        ("who,mark\nBob,absent\nAl,3\nJo,4\nEd,5\nMo,6\n", ["who", "mark"], ["Bob", None]),
        ("id,id,,id_2\n1,2,3,4\n", ["id", "id_3", "column_3", "id_2"], [1, 2, 3, 4]),
        (",n\na,1\nb,2\n", ["column_1", "n"], ["a", 1]),
        ("x,y\nr1,1,2\nr2,3,4\n", ["column_1", "x", "y"], ["r1", 1, 2]),
        ("who,mass\n,kg\nAl,70\nJo,60\nEd,80\n", ["who", "mass kg"], ["Al", 70]),
        (
            "shop,2023,,2024,\n,H1,H2,H1,H2\nA,1,2,3,4\nB,5,6,7,9\n",
            ["shop", "2023 H1", "2023 H2", "2024 H1", "2024 H2"],
            ["A", 1, 2, 3, 4],
        ),
        ("a,b,c\n1,2\n3,4,5\n6,7,8\n", ["a", "b", "c"], [1, 2, None]),
    ],
)
def test_the_header_is_found(read, text, names, first):
    table = read(text)
    assert table.names == names
    assert table.rows[0] == first


@pytest.mark.parametrize("title", ["", "Sales,,\n\n"])
def test_a_header_alone_is_a_table_with_no_rows(read, title):
    table = read(f"{title}item,units,price\n")
    assert table.names == ["item", "units", "price"]
    assert table.rows == []


def test_the_header_can_be_named_by_its_row_counting_blank_ones(read):
    assert read(f"\n{CSV}", header_rows={"": [3]}).names == ["Tea", "1", "2.5"]
    assert len(read(CSV, header_rows={"": []}).rows) == 4
    assert "nothing in row 9" in read(CSV, header_rows={"": [9]}).notices


@pytest.mark.parametrize(
    "text",
    [
        f"{CSV}\nStaff\nname,age\nAl,30\nJo,41\n",
        "item,units,price,,name,age\nTea,1,2.5,,Al,30\nCocoa,20,3.5,,Jo,41\nMilk,7,1,,,\n",
    ],
)
def test_several_tables_on_a_sheet_are_read_apart(read, text):
    table = read(text)
    assert table.rows == BODY
    assert table.sheets[1].data.to_pydict() == {"name": ["Al", "Jo"], "age": [30, 41]}


def sections(first, second, end=""):
    header = "item,units,cost\n"
    return f"{first}\n{header}Tea,1,15\nJam,4,27\nOil,2,8\n\n{second}\n{header}Pen,3,31\nInk,9,118\nPad,5,6\n{end}"


@pytest.mark.parametrize(
    ("first", "second", "end"),
    [("Phase 1", "Phase 2", ""), ("January", "February", "\nTotal,,205\n"), ("Kitchen", "Office", "\nTotal,,205\n")],
)
def test_sections_that_repeat_the_header_are_one_table(read, first, second, end):
    table = read(sections(first, second, end))
    assert table["cost"] == [15, 27, 8, 31, 118, 6]
    assert table["section"] == [first] * 3 + [second] * 3


@pytest.mark.parametrize("titles", [("Sales", "Budget"), ("Budget", "Budget revised")])
def test_sections_that_may_not_be_added_up_are_stacked_last(read, titles):
    tables = read(sections(*titles)).sheets
    assert [(one.name, len(one.data)) for one in tables] == [(None, 3), (None, 3), ("all", 6)]


def test_a_bold_heading_is_no_record_for_the_zeros_beside_it(read, workbook):
    def embolden(book):
        book["Parts"]["A2"].font = book["Parts"]["A5"].font = Font(bold=True)

    rows = [["Circuit"], ["Board", 3, 28], ["Wire", 2, 9], ["Metal", None, 0], ["Rod", 12, 39], ["Gift", None, 0]]
    table = read(workbook(embolden, Parts=[["item", "units", "cost"], *rows]))
    assert table["item"] == ["Board", "Wire", "Rod", "Gift"]


@pytest.mark.parametrize("caption", ["Total cost:", ",Spent"])
def test_a_captioned_figure_beside_the_header_is_set_aside(read, caption):
    table = read(f"item,units,cost,{caption},50.5\nTea,1,15.5\nJam,4,27\nOil,2,8\n")
    assert table.names == ["item", "units", "cost"]
    assert table.sheets[0].set_aside["text"].to_pylist() == [f"{caption.strip(',')} | 50.5"]


def test_a_year_with_no_figures_yet_stays_a_column(read):
    assert read("item,cost,notes,2031\nTea,15\nJam,27\nOil,8\n").names == ["item", "cost", "notes", "2031"]


def test_a_spacer_column_does_not_split_a_table(read):
    assert read("a,b,,c,d\nx,1,,2,3\ny,4,,5,7\n").rows == [["x", 1, 2, 3], ["y", 4, 5, 7]]
    assert len(read("who,age,,room,pay\nAl,31,,Hall,250\nJo,47,,Loft,310\n").names) == 4
    days = "".join(f"2024-01-0{day},{day}:30,,Al,Room,{day * 3}\n" for day in (1, 2, 4))
    assert len(read(f"day,from,,who,where,hours\n{days},,,,Total,21\n").names) == 5


def test_account_details_above_a_statement_are_not_the_first_table(read):
    assert read(f"Account,Balance\n12345,99.5\n\n{CSV}").rows == BODY


@pytest.mark.parametrize("above", [",28,7\n", "Export,made on Saturday,at noon,February 11 2017\n"])
def test_figures_or_a_dated_title_over_the_header_are_set_aside(read, above):
    table = read(above + CSV)
    assert table.names == ["item", "units", "price"]
    assert table.rows == BODY


def test_a_table_of_text_is_found_under_wide_notes(read):
    notes = "Audit fields\nPart 1:,Cases,All trusts,* too few\nPart 2:,Results,Some trusts,* too few\n\n"
    table = read(notes + "Field name,Format\nTrust,Text\nCases,Whole\nRate,Fraction\nRegion,Text\n")
    assert table.names == ["Field name", "Format"]
    assert len(table.rows) == 4


@pytest.mark.parametrize(
    "text",
    [
        "Home,Home\nHelp,Help\nTour,Rundgang\n",
        "SALE-AbaukE\nSALE-pVnkBD\nSALE-fwoeYg\n",
        "quiet,print nothing at all while it runs\nforce,write the file even if it exists\nfast,skip checks\n",
    ],
)
def test_a_first_row_of_text_like_the_others_is_data(read, text):
    assert len(read(text).rows) == 3


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("a,0,0\nb,0,0\n", "0,0"),
        ("a,5,7\nb,*,*\nc,6,9\nd,8,5\ne,7,6\n", "29,31"),
        ("lost,30,40\nof which late,10,15\nof which void,20,25\nwon,70,90\nof which early,5,8\n", "100,130"),
    ],
)
def test_a_total_of_zeros_or_of_withheld_or_nested_figures_is_set_aside(read, rows, total):
    table = read(f"case,x,y\n{rows}Total,{total}\n")
    assert len(table.rows) == rows.count("\n")
    assert "as a total" in table.notices


def test_the_largest_firm_may_be_named_total(read):
    assert read("firm,x,y\na,1,2\nb,2,2\nc,3,1\nd,4,4\ne,5,3\nTotal,40,50\n")["firm"][-1] == "Total"


def test_balances_that_add_up_are_set_aside_and_others_are_a_doubt(read):
    assert read("text,amount\nOpening balance,10\nTea,-2\nClosing balance,8\n")["amount"] == [-2]
    table = read("text,amount\nOpening balance,10\nTea,-2\nClosing balance,5\n")
    assert table["amount"] == [10, -2, 5]
    assert "balance in rows 2 and 4" in table.notices


def test_an_empty_column_does_not_cut_the_end_off_a_wide_table(read):
    rows = "".join(f"{name},1,2,3,4,,law,5\n" for name in "xyz")
    assert [sheet.data.shape for sheet in read(f"name,a,b,c,d,,field,e\n{rows}").sheets] == [(3, 7)]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("id,Smoke?,Drink?\n,Response,Response", ["id", "Smoke? Response", "Drink? Response"]),
        ("id,town,week\nid,town,one", ["id", "town", "week one"]),
    ],
)
def test_a_second_header_row_over_text_is_joined(read, header, names):
    table = read(f"{header}\n7,Yes,No\n8,No,No\n9,No,Yes\n")
    assert table.names == names
    assert table["id"] == [7, 8, 9]


def test_a_year_may_name_a_column_of_text(read):
    assert read("district,2018\nAK-1,R+15\nAL-1,D+28\nAL-2,R+30\n").names == ["district", "2018"]


def test_a_signature_under_a_narrow_table_is_a_note(read):
    table = read("day,firm,paid\n2024-01-02,Acme,4\n2024-01-03,Bolt,5\n2024-01-04,Cog,6\nPrepared by,Accounts,\n")
    assert table["paid"] == [4, 5, 6]
    assert "row 5 below" in table.notices


@pytest.mark.parametrize("title", ["Sales report\n", "Sales report\n\n", "Sales report,,\nMarch,,\n"])
def test_a_title_over_one_row_leaves_its_numbers_numbers(read, title):
    table = read(f"{title}item,units,price\nTea,1,2.5\n")
    assert table.names == ["item", "units", "price"]
    assert table.rows == BODY[:1]


def test_a_title_at_both_edges_is_not_part_of_the_header(read):
    assert read("March,,,Cash basis\nday,who,n,paid\n2024-03-04,Al,1,2\n2024-03-05,Jo,3,9\n").names[-1] == "paid"


def test_rows_that_describe_a_series_are_not_its_header(read):
    about = "Unit,t,t\nKind,Flow,Flow\nPeriod,Month,Month\nCount,3,3\nCode,A1,B2\n"
    table = read(f",Apples,Pears\n{about}2024-01-01,5,6\n2024-02-01,7,9\n2024-03-01,4,4\n")
    assert table.names[1:] == ["Apples", "Pears"]
    assert table["Pears"] == [6, 9, 4]


def test_a_list_of_choices_beside_a_table_is_a_table_of_its_own(read):
    table = read("item,n,,Choices\nTea,1,,Tea\nMilk,5,,Milk\nTea,2,,\nTea,9,,\n")
    assert table.names == ["item", "n"]
    assert table.sheets[1].data.to_pydict() == {"Choices": ["Tea", "Milk"]}


@pytest.mark.parametrize("total", ["", ",Total,,,42\n"])
@pytest.mark.parametrize("zero", ["0", "$0.00", "£ -"])
@pytest.mark.parametrize("mark", ["", "."])
def test_a_templates_numbered_lines_are_no_records(read, mark, zero, total):
    lines = ["Pen,3,2,6", "Pad,4,3.5,14", "Ink,1,22,22", *[f",,,{zero}"] * 8]
    text = "".join(f"{number}{mark},{line}\n" for number, line in enumerate(lines, 1))
    assert read(f"No,Item,Qty,Price,Amount\n{text}{total}")["Amount"] == [6, 14, 22]


@pytest.mark.parametrize("box", ["☐", "□", "[ ]", "FALSE"])
@pytest.mark.parametrize("is_numbered", [False, True])
def test_a_templates_unticked_boxes_are_no_records(read, box, is_numbered):
    lines = ["Venue,500", "Cake,120", "Band,800", *[","] * 6]
    text = "".join(f"{box},{f'{number},' * is_numbered}{line}\n" for number, line in enumerate(lines, 1))
    assert read(f"Done,{'No,' * is_numbered}Task,Cost\n{text}")["Cost"] == [500, 120, 800]


LOANS = "Small,88,46,32,25,21\nMedium,440,230,160,125,105\nLarge,880,460,320,250,210\n"
POSTAGE = "Near,3.5,4.25,6.1,8.4,11.2\nFar,5.5,7.75,9.9,14.3,19.6\nAbroad,9.5,12.25,18.1,27.4,41.2\n"


@pytest.mark.parametrize(
    ("text", "is_doubted"),
    [
        (f"Loan,12,24,36,48,60\n{LOANS}", True),
        (f"Loan,6,12,24,36,60\n{LOANS}", True),
        (f"Kilos,1,2,5,10,20\n{POSTAGE}", True),
        (LOANS, False),
        (POSTAGE, False),
    ],
)
def test_numbers_that_may_be_a_header_are_a_doubt(read, text, is_doubted):
    assert ("its numbers may name the columns" in read(text).notices) == is_doubted
    assert "may name the columns" not in read(text, header_rows={"": []}).notices


@pytest.mark.parametrize("prompt", ["Select...", "-- Please choose --", "<Enter item name>"])
def test_a_templates_rows_that_only_prompt_are_set_aside(read, prompt):
    used = f"Item,Qty,Price,VAT,Amount\nTea,1,10.5,0.2,10.5\n{prompt},2,4,0.2,8\nSelect Foods,3,7,0.2,21\n"
    assert read(used + f"{prompt},,,0.2,0\n" * 5)["Amount"] == [10.5, 8, 21]


def test_a_section_of_banknotes_is_no_section_of_notes(read):
    table = read("kind,count\nCoins\nPenny,13\nDime,7\nQuarter,41\n\nNotes\nFive,9\nTen,4\n")
    assert [count for count in table["count"] if count] == [13, 7, 41, 9, 4]


def test_the_numbered_lines_of_an_indented_bill_are_unused_rows(read):
    lines = ["no,item,units,amount", "1,Tea,3,71", "2,Milk,5,118", "3,Jam,2,46", "4,,,", "5,,,", ",,Total,235"]
    table = read("".join(f",,{line}\n" for line in [*lines, ",,VAT,47"]))
    assert table["item"] == ["Tea", "Milk", "Jam"]


def test_a_row_that_numbers_the_columns_is_no_record_and_nor_is_a_closing_rule(read):
    assert read(CSV.replace("Tea", "1,2,3\nTea") + "====,====,====\n").rows == BODY
    assert read("a,b,c\n1,2,3\n7,5,9\n4,4,1\n6,2,8\n")["a"] == [1, 7, 4, 6]


def test_names_with_nothing_beside_them_are_records_if_the_list_ends_in_one(read):
    table = read("guest,reply,seats\nAnn,,\nBo,yes,2\nCy,,\nDi,yes,5\nEd,,\n")
    assert table["guest"] == ["Ann", "Bo", "Cy", "Di", "Ed"]
