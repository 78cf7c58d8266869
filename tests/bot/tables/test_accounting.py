"""No cell is lost, no row counts twice, and what cannot be settled is a doubt."""

import random
import re
import zipfile
from collections import Counter
from datetime import date, timedelta
from io import BytesIO

import pytest

from bot.notices.kinds import Level, NoticeKind
from bot.tables.choices import Choices
from bot.tables.reader import read_file
from bot.tables.sheet import COUNTRY
from tests.bot.tables.test_large import in_pieces  # noqa: F401

REGIONS = ["North", "South", "East", "West"]


def doubts(sheet):
    return {notice.kind for notice in sheet.notices if notice.kind.level == Level.DOUBT}


def report(dice, size):
    """A sheet with some of titles, sections, totals, notes and a second table, and the amounts that are data."""
    rows, amounts = [["Sales report"], []][: dice.choice([0, 1, 2])], []
    rows.append(["region", "item", "units", "amount"])
    style, by_region = dice.choice(["plain", "sections", "subtotals", "closing"]), {}
    for region in REGIONS:
        own = [(dice.randint(1, 40), dice.randint(100, 99_999)) for _ in range(dice.randint(size, 2 * size))]
        by_region[region] = [sum(one[0] for one in own), sum(one[1] for one in own) / 100]
        rows += [[region]] if style == "sections" else []
        name = "" if style == "sections" else region
        rows += [[name, f"item {dice.randrange(999)}", units, cents / 100] for units, cents in own]
        rows += [[f"Total {region}", "", *by_region[region]]] if style in ("sections", "subtotals") else []
        amounts += [cents / 100 for _, cents in own]
    label = dice.choice(["Total", "Jumla", "ჯამი"])
    rows += [[region, label, *sums] for region, sums in by_region.items()] if style == "closing" else []
    if dice.random() < 0.5:
        rows.append([label, "", sum(one[0] for one in by_region.values()), round(sum(amounts), 2)])
    rows += dice.choice([[], [[], ["Source: the till"]], [[], ["name", "age"], ["Al", 31], ["Jo", 47], ["Ed", 52]]])
    return rows, amounts


def saved(rows, separator=","):
    def cell(value):
        return str(value).replace(".", ",") if separator == ";" and isinstance(value, float) else str(value)

    return "\n".join(separator.join(map(cell, row)) for row in rows).encode()


def held(sheets):
    """Every text that the tables, their names and what they set aside hold."""
    cells = Counter()
    for sheet in sheets:
        cells.update(sheet.data.column_names)
        cells.update(one for column in sheet.data.columns for one in column.to_pylist())
        texts = sheet.set_aside["text"].to_pylist() if sheet.set_aside else []
        cells.update(float(one) if re.fullmatch(r"[\d.]+", one) else one for text in texts for one in text.split(" | "))
    return cells


@pytest.mark.parametrize("seed", range(40))
def test_a_generated_sheet_gives_back_its_data_in_any_form(seed, workbook):
    dice = random.Random(seed)
    rows, amounts = report(dice, dice.choice([2, 3, 10]))
    beside = [
        [*row, *[""] * (5 - len(row)), *side]
        for row, side in zip(rows[4:], [["kind", "rate"], ["a", 3], ["b", 8], ["c", 4]], strict=False)
    ]
    with_side = [*rows[:4], *beside, *rows[4 + len(beside) :]] if len(rows[4]) == 4 else rows
    for data in saved(rows), saved(rows, ";"), saved(rows, "\t"), workbook(S=with_side):
        sheet = read_file(data)[0]
        assert sheet.data["amount"].to_pylist() == amounts
        assert not doubts(sheet)


@pytest.mark.parametrize("seed", range(12))
def test_a_generated_sheet_is_the_same_in_pieces(seed, in_pieces):  # noqa: F811
    rows, amounts = report(random.Random(seed), 500)
    [whole, *others], (large, table) = read_file(saved(rows)), in_pieces(saved(rows))
    assert table["amount"].to_pylist() == amounts
    assert table.equals(whole.data)
    assert [one.data for one in large.others] == [one.data for one in others]
    assert held([large.sheet]).keys() - {*table.column_names} <= held([whole]).keys()
    assert len(large.sheet.set_aside or ()) == len(whole.set_aside or ())
    assert not doubts(large.sheet)


@pytest.mark.parametrize("seed", range(8))
def test_a_table_beside_a_long_one_is_the_same_in_pieces(seed, in_pieces):  # noqa: F811
    dice = random.Random(seed)
    rows, amounts = report(dice, 500)
    starts = [n for n in range(len(rows) - 20) if all(len(row) == 4 and row[1] for row in rows[n : n + 4])]
    start = starts[[0, 3, 200, -200][seed % 4]]
    for place, side in enumerate([["kind", "rate"], ["a", 3], ["b", 8], ["c", 4]], start):
        rows[place] += ["", *side]
    data = saved([[*row, *[""] * (7 - len(row))] for row in rows])
    [whole, *others], (large, table) = read_file(data), in_pieces(data)
    assert table["amount"].to_pylist() == amounts
    assert table.equals(whole.data)
    assert sorted(str(one.data) for one in large.others) == sorted(str(one.data) for one in others)
    assert {"kind": ["a", "b", "c"], "rate": [3, 8, 4]} in [one.data.to_pydict() for one in large.others]
    assert not doubts(large.sheet)


def test_two_long_tables_side_by_side_are_a_doubt_in_pieces(in_pieces):  # noqa: F811
    rows = [[f"a{n}", n * 37 % 991, "", f"b{n}", n * 41 % 997] for n in range(4000)]
    large, _ = in_pieces(saved([["sale", "paid", "", "cost", "paid"], *rows]))
    assert doubts(large.sheet) == {NoticeKind.ANOTHER_TABLE}


@pytest.mark.parametrize("seed", range(60))
def test_each_filled_cell_of_a_damaged_sheet_is_in_a_table_or_set_aside(seed, workbook):
    dice = random.Random(seed)
    rows, _ = report(dice, 3)
    for number in range(dice.randint(1, 5)):
        stray = [dice.choice(["", "", f"note{number}", dice.randint(1, 999)]) for _ in range(dice.randint(0, 7))]
        rows.insert(dice.randint(3, len(rows)), stray)
    sheets = read_file(workbook(S=rows))
    cells, names = held(sheets), " ".join(name for sheet in sheets for name in sheet.data.column_names).split()
    for cell, count in Counter(cell for row in rows for cell in row if cell != "").items():
        spelt = f"{cell:.10g}" if isinstance(cell, int | float) else None
        assert cells[cell] + cells[spelt or ""] >= count or {*(spelt or cell).split()} <= {*names}, cell


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("a,10\nb,20\nc,30", [10, 20, 30]),
        ("Revenue,1000\nCosts,600\nNet profit,400", [1000, 600]),
        ("Liikevaihto,91250.75\nOstot,30417.2\nPalkat,28113.4\nTulos,32720.15", [91250.75, 30417.2, 28113.4]),
        ("Saldo początkowe,5012.5\nSklep,-41.2\nPensja,700\nCzynsz,-203.8\nSaldo końcowe,5467.5", [-41.2, 700, -203.8]),
        ("a,13\nb,47\nc,29\nd,81\ne,5\nf,22\nKeskiarvo,32.8333\nSuurin,81", [13, 47, 29, 81, 5, 22]),
        ("Rent,1000\nFood,500\nSavings,500", [1000, 500, 500]),
    ],
)
def test_arithmetic_decides_in_any_language(read, rows, kept):
    table = read(f"item,amount\n{rows}\n")
    assert table["amount"] == kept
    assert not doubts(table.sheets[0])


def test_the_world_is_set_aside_in_each_year(read):
    parts = {year: [year % 97 + 311, year % 89 + 742, year % 13 + 128] for year in (2021, 2022, 2023)}
    names = ["Asia", "Africa", "Europe", "Welt"]
    rows = [[name, year, n] for year, own in parts.items() for name, n in zip(names, [*own, sum(own)], strict=True)]
    assert set(read(saved([["place", "year", "n"], *sorted(rows)]))["place"]) == {*names[:3]}


@pytest.mark.parametrize(("years", "order"), [(2000, sorted), (2000, list), (13_000, sorted)])
def test_the_world_is_set_aside_in_a_long_table(read, in_pieces, years, order):  # noqa: F811
    dice, names = random.Random(4), ["Asia", "Africa", "Europe", "Welt"]
    parts = {day: [dice.randint(100, 9999) for _ in range(3)] for day in range(years)}
    rows = [[name, day, n] for day, own in parts.items() for name, n in zip(names, [*own, sum(own)], strict=True)]
    data = saved([["place", "day", "n"], *order(rows)])
    large, table = in_pieces(data, memory=32 * len(data))
    assert read(data)["n"] == table["n"].to_pylist() == [n for name, _, n in order(rows) if name != "Welt"]
    assert not doubts(large.sheet)


@pytest.mark.parametrize("layout", ["total first", "filler", "side table first"])
def test_what_spans_pieces_is_judged_as_in_a_whole_file(in_pieces, layout):  # noqa: F811
    rows = [[f"item {n}", "sold", n * 37 % 991 + 1] for n in range(3000)]
    header, side = ["item", "kind", "amount"], [["a", 3], ["b", 8], ["c", 4], *[["", ""]] * 3000]
    data = saved(
        {
            "total first": [header, ["Total", "", sum(row[2] for row in rows)], *rows],
            "filler": [header, *rows, *[["", "", 0]] * 20_000],
            "side table first": [
                ["code", "rate", "", *header],
                *([*a, "", *b] for a, b in zip(side, rows, strict=False)),
            ],
        }[layout]
    )
    large, table = in_pieces(data)
    assert table["amount"].to_pylist() == read_file(data)[0].data["amount"].to_pylist() == [row[2] for row in rows]
    assert not doubts(large.sheet)


def test_the_only_accent_may_be_the_last_byte(read):
    assert read(b"n,town\n1,Leeds\n2,Caf\xe9")["town"] == ["Leeds", "Café"]


def test_closing_totals_by_group_are_found_after_many_rows(read):
    rows = [[REGIONS[n % 4], "sale", n * 37 % 991 + 1] for n in range(60_000)]
    closing = [[region, "sale", sum(row[2] for row in rows if row[0] == region)] for region in REGIONS]
    assert read(saved([["region", "kind", "amount"], *rows, *closing])).table.num_rows == 60_000


def test_a_payment_that_settles_the_rows_above_it_stays(read):
    rows = [[date(2024, 1, 1) + timedelta(n), "shop", one] for n, one in enumerate([12.31, 40.17, 7.05, 59.53])]
    assert len(read(saved([["day", "what", "amount"], *rows])).rows) == 4


def test_a_station_named_total_stays_among_its_neighbours(read):
    dice = random.Random(0)
    rows = [[f"Shop {n}", "fuel", round(52 + dice.random() / 99, 6), round(4 + dice.random(), 6)] for n in range(300)]
    rows[150][0] = "Total"
    assert len(read(saved([["name", "kind", "lat", "lon"], *rows])).rows) == 300


def test_unticked_boxes_are_no_records(read, workbook):
    tasks = [[f"Task {n}", "Al", n % 2 == 0] for n in range(6)]
    assert (
        read(workbook(S=[["task", "who", "done"], *tasks, *[[None, None, False]] * 993]))["done"] == [True, False] * 3
    )


@pytest.mark.parametrize(
    ("text", "kind", "way_out"),
    [
        ("a,b,n\nx,tea,12\ny,163\nz,jam,5\nw,oil,61\nv,tea,9\n", NoticeKind.ROW_SLIPPED, None),
        ("a,b,n\nAnn,,\nBo,yes,2\nCy,no,7\nDi,,\nEd,no,4\n", NoticeKind.HEADINGS_UNSURE, {"keep_totals": True}),
        ("a,n,m\nx,1,2\ny 31 47\nz,5,9\nw,6,8\n", NoticeKind.ROW_IN_ONE_CELL, None),
        (
            "a,n\nx,1\ny,5\nz,9\nw,2\nv,7\nu,12 or so\nt,3.5\n",
            NoticeKind.FIGURES_LOST,
            {"column_types": {"n": "numbers"}},
        ),
        ("a,n\n" + "x,4\ny,9\n" * 4 + "z,ask\nw,soon\n", NoticeKind.MOSTLY_NUMBERS, {"column_types": {"n": "numbers"}}),
        ("Ann,Leeds\nBob,York\nCy,Leeds\nDi,Hull\nEd,Bath\n", NoticeKind.HEADER_LIKE_DATA, {"header_rows": {"": []}}),
        ("a,b,n\nx,u,15\ny,v,27\nz,w,31\nTotal,,90\n", NoticeKind.TOTAL_DIFFERS, {"keep_totals": False}),
        ("a,n\nx,15\ny,27\nz,31\nTotal,90\n", NoticeKind.TOTAL_KEPT, {"keep_totals": False}),
        ("a,n\nx,500\ny,300\nz,200\nw,1000\n", NoticeKind.SUM_KEPT, {"keep_totals": True}),
        ("a,qty\n" + "x,4\ny,9\n" * 4 + "z,1 box\n", NoticeKind.FIGURES_LOST, {"column_types": {"qty": "numbers"}}),
        ("a,Saldo,\n" + "".join(f"x,{n * 7 % 11},{n}\n" for n in range(40)), NoticeKind.HEADER_TOO_SHORT, None),
        ("a,size,b,n\nx,A4,u,5\ny,A5,v,9\n,,w,2\nz,size,t,7\nv,A3,s,8\n", NoticeKind.ANOTHER_TABLE, None),
        ("day,shop,n\n" + "2024-01-02,N,15\n2024-01-03,S,27\n" * 2 + "\nN,30\nS,54\n", NoticeKind.ANOTHER_TABLE, None),
        ("from,to\nAl,Jo\nLeeds,York\nUK,Wales\nItem,Price\nTea,4\nJam,9\nOil,7\n", NoticeKind.ANOTHER_TABLE, None),
        (
            "a,use,n\nx,for the,\n,roof and,\n,walls,5\ny,to dig,\n,a deep,\n,hole,9\nz,all,2\n",
            NoticeKind.RECORDS_SPREAD,
            None,
        ),
        ("a,amount,currency\nx,5,USD\ny,9,EUR\n", NoticeKind.CURRENCY_BY_ROW, None),
        ("a;Bedrag;Af Bij\nx;5;Af\ny;9;Bij\n", NoticeKind.SIDE_BY_ROW, {"column_types": {"bedrag": "numbers"}}),
        ("a,b,n\nx,u,15\ny,v,27\n\nMay\na,b,n ($)\nz,w,31\nv,u,8\n", NoticeKind.TABLE_IN_PARTS, {"keep_doubted": True}),
        ("a;n;\nx;15;\ny;;27\nz;31;\nw;8;\n", NoticeKind.HEADER_TOO_SHORT, {"header_rows": {"": [1]}}),
        ("a,n\nBudget,500\n\nx,15\ny,27\nz,31\n", NoticeKind.UNDER_TOTAL, {"keep_doubted": True}),
        ("a,b,c,n\nx,u,1,15\ny,v,4,27\nz,w,2,31\nBudget,,,901\n", NoticeKind.UNDER_TOTAL, {"keep_totals": False}),
        ("item,cost\nx,15\ny,27\nz,31\nStaff,Hours\nAl,12\nJo,7\n", NoticeKind.ANOTHER_TABLE, None),
        ("a,stock\n" + "x,4\ny,19\n" * 4 + "z,2(!)\n", NoticeKind.MOSTLY_NUMBERS, None),
    ],
)
def test_what_cannot_be_settled_is_a_doubt_with_a_way_out(read, text, kind, way_out):
    assert doubts(read(text).sheets[0]) == {kind}
    assert not way_out or not doubts(read(text, **way_out).sheets[0])


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("who,amount\nAl,10\nSmith, Jo,20\nEd,40\n", [10, 20, 40]),
        ("who,amount,day\nAl,10,2024-01-02\nJo,5,000,2024-01-03\nEd,40,2024-01-04\n", [10, 5000, 40]),
        ("id,amount\n1,10\n2,1,200\n3,31\n4,2,500\n5,3,100\n", [10, 1200, 31, 2500, 3100]),
        ("shop,amount\nN,10.5\nS,22\nN,31\nS,7\nN,12\nS,90\nN,53.5\nS,119\n", [10.5, 22, 31, 7, 12, 90]),
        ("who,units,amount\nAl,1,10\nJo,2,25\nwho,amount,units\nEd,40,7\n", [10, 25, 40]),
        ('who,amount\nAl,10\n"Jo,25\nEd,40\nMo,7\nBo",3\nCy,90\n', [10, 25, 40, 7, 3, 90]),
    ],
)
def test_the_reading_that_fits_is_taken(read, text, amounts):
    table = read(text)
    assert table["amount"] == amounts
    assert not doubts(table.sheets[0])


def zipped(**files):
    with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(f"{name}.csv", text)
    return packed.getvalue()


def test_a_stack_comes_first_only_for_a_series(read):
    one, other = "item,n\na,10\nb,25\n", "item,n\na,7000\n"
    assert read(zipped(sales=one, budget=other))["n"] == [10, 25]
    assert read(zipped(sales_jan=one, sales_feb=other)).table.num_rows == 3


@pytest.mark.parametrize(
    ("name", "rows", "total", "lacking"),
    [
        ("Dec", [["who", "kind", "n", "note"], ["c", "x", 300, "late"]], 321, ["note"]),
        ("Dec", [["vendor", "kind", "n"], ["c", "x", 300]], 321, ["who", "vendor"]),
        ("Nov (2)", [["who", "kind", "n"], ["b", "x", 20]], 21, []),
        ("Budget", [["who", "kind", "n", "note"], ["c", "x", 300, "late"]], 21, []),
    ],
)
def test_a_months_sheet_with_another_column_is_stacked_and_a_copy_is_not(read, workbook, name, rows, total, lacking):
    header = ["who", "kind", "n"]
    stack = read(workbook(Oct=[header, ["a", "x", 1]], Nov=[header, ["b", "x", 20]], **{name: rows})).sheets[-1]
    assert sum(stack.data["n"].to_pylist()) == total
    assert [one.columns[0] for one in stack.notices if one.kind == NoticeKind.COLUMN_DROPPED] == lacking


def test_a_stack_keeps_two_columns_whose_names_differ_only_in_case(read):
    stack = read(zipped(s_jan="k,n,N\na,1,20\nb,2,30\n", s_feb="k,n,N\nc,5,70\nd,9,11\n"))
    assert (stack["n"], stack["N"]) == ([1, 2, 5, 9], [20, 30, 70, 11])


def test_a_sheet_of_totals_is_left_out_of_the_stack(read, workbook):
    months = {"Jan": [120, 240], "Feb": [130, 240], "Gesamtjahr": [250, 480]}
    sheets = read(
        workbook(**{name: [["item", "n"], ["a", own[0]], ["b", own[1]]] for name, own in months.items()})
    ).sheets
    assert sum(sheets[-1].data["n"].to_pylist()) == 730


def test_a_rare_code_is_money_only_where_it_looks_so(read):
    table = read("chip,paid\nAMD 5600,KES 500\nAMD 7700,KES 80\n")
    assert table.rows == [["AMD 5600", 500], ["AMD 7700", 80]]
    assert table.sheets[0].units == {"paid": "KES"}


def test_summer_time_moves_no_row_to_another_day(read):
    table = read("at,n\n2024-03-01T00:30:00+01:00,1\n2024-04-01T00:30:00+02:00,5\n")
    assert table["at"] == ["2024-03-01T00:30:00", "2024-04-01T00:30:00"]


def test_the_dialect_is_evidence_for_dates(read):
    assert read("Tag;Betrag\n01/02/2024;1,5\n01/03/2024;2,25\n01/04/2024;7,5\n")["Tag"][2] == "2024-04-01"


@pytest.mark.parametrize(
    ("country", "encoding", "towns"),
    [
        ("PL", "cp1250", ["Łódź", "Kraków"]),
        ("TR", "cp1254", ["İstanbul", "Muğla"]),
        ("PL", "utf-8", ["<meta charset=koi8-r>", "é"]),
    ],
)
def test_the_country_is_the_hint_for_an_encoding(read, country, encoding, towns):
    before = COUNTRY.set(country)
    try:
        assert read(f"town,n\n{towns[0]},1\n{towns[1]},5\n".encode(encoding))["town"] == towns
    finally:
        COUNTRY.reset(before)


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Ann Lee,Paris\nBo Chan,Rome\nCy Dorn,Oslo\nDi Eck,Bern\n", {NoticeKind.HEADER_LIKE_DATA}),
        ("apple\nbanana\ncherry\nplum\n", {NoticeKind.HEADER_LIKE_DATA}),
        ("New York\nParis\nRome\nCopenhagen\n", {NoticeKind.HEADER_LIKE_DATA}),
        ("Ann,Paris\nBo,Rome\nCy,Oslo\nDi,Bern\n", {NoticeKind.HEADER_LIKE_DATA}),
        ("Sales team\nWeb team\nData team\nOps team\n", {NoticeKind.HEADER_LIKE_DATA}),
        ("fruit\napple\nbanana\ncherry\nplum\n", {NoticeKind.HEADER_ASSUMED}),
        ("Cities\nParis\nRome\nOslo\n", {NoticeKind.HEADER_ASSUMED}),
        ("Hedelmä\nAnanas\nBanaani\nKiivi\nLuumu\nMango\nOmena\n", {NoticeKind.HEADER_ASSUMED}),
        ("hedelmä\nOmena\nKiivi\nLuumu\n", set()),
        ("Employee,Office\nBo Chan,Rome\nCy Dorn,Oslo\nDi Eck,Bern\n", set()),
        ("Full Name,Office\nBo Chan,Rome\nCy Dorn,Oslo\nDi Eck,Bern\n", set()),
    ],
)
def test_a_first_row_of_text_that_is_written_like_the_others_is_not_taken_in_silence(read, text, kinds):
    assert {notice.kind for notice in read(text).sheets[0].notices} == kinds


@pytest.mark.parametrize(
    ("rows", "kind", "left"),
    [
        ("Jan,120 Feb,135 Mar,141 Q1,396 Apr,129 May,150 Jun,161 Q2,440 Jul,99 Aug,170", NoticeKind.SUM_KEPT, 8),
        ("Rent,1210 Gas,45 Water,32 Power,81 Total,158", NoticeKind.SUM_KEPT, 4),
        ("N,1130 S,970 E,3010 Total,5110 Target,4800", NoticeKind.UNDER_TOTAL, 3),
        ("A,1130 B,2740 C,3910 Total,7780 Target,9000 Gap,1220", NoticeKind.UNDER_TOTAL, 3),
        ("A,113.20 B,274.10 C,391.55 ,790.00", NoticeKind.SUM_KEPT, 3),
        ("A,71 B,84 C,66 D,93 E,58 Class-average,74.4 Pass,60", NoticeKind.STATISTIC_KEPT, 5),
    ],
)
def test_a_row_that_may_be_no_data_is_a_doubt_with_a_way_out(read, rows, kind, left):
    text = "\n".join(["item,amount", *rows.split()])
    assert doubts(read(text).sheets[0]) == {kind}
    assert len(read(text, keep_totals=False).table) == left


@pytest.mark.parametrize("names", [("$", "€"), ("Euro", "US Dollar"), ("USD", "Euro")])
def test_a_column_of_currencies_is_known_without_codes(read, names):
    text = "item,amount,currency\nA,10,{0}\nB,20,{1}\nC,35,{0}\n"
    assert doubts(read(text.format(*names)).sheets[0]) == {NoticeKind.CURRENCY_BY_ROW}
    assert not doubts(read(text.format(names[0], names[0])).sheets[0])


def test_a_long_table_has_its_profit_set_aside(read):
    dice = random.Random(1)
    income, costs = ([dice.randint(100, most) for _ in range(26_000)] for most in (99_999, 79_999))
    lines = ["line,amount", *(f"sale,{one}" for one in income), f"Total income,{sum(income)}"]
    lines += [*(f"cost,{one}" for one in costs), f"Total costs,{sum(costs)}", f"Net profit,{sum(income) - sum(costs)}"]
    assert read("\n".join(lines))["amount"] == income + costs


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("loose", "count", "size", "levels"),
    [(0, 20, 400, 1), (26_000, 1, 40, 1), (900, 300, 3, 1), (700, 3, 3000, 1), (50, 40, 20, 2)],
)
def test_unmarked_subtotals_are_a_doubt_anywhere_and_at_any_length(read, in_pieces, step, loose, count, size, levels):  # noqa: F811
    dice = random.Random(2)

    def figures(count):
        return [(dice.randint(100, 99_999), True) for _ in range(count)]

    def group(level):
        rows = (
            [row for _ in range(4) for row in group(level - 1)] if level > 1 else figures(size + dice.randrange(size))
        )
        return [*rows, (sum(amount for amount, is_data in rows if is_data), False)]

    rows = [*figures(loose), *(row for _ in range(count) for row in group(levels)), *figures(loose + 2)][::step]
    data = saved([["line", "amount"], *([f"r{n}", amount] for n, (amount, _) in enumerate(rows))])
    amounts, memory = [amount for amount, is_data in rows if is_data], 64 * len(data) // 2
    assert doubts(read(data).sheets[0]) == doubts(in_pieces(data, memory=memory)[0].sheet) == {NoticeKind.SUM_KEPT}
    assert read(data, keep_totals=False)["amount"] == amounts
    assert in_pieces(data, Choices(keep_totals=False), memory)[1]["amount"].to_pylist() == amounts


def test_a_tax_that_follows_its_amount_bears_out_no_chance_sum(read):
    dice = random.Random(3)
    amounts = [dice.randint(100, 299_999) for _ in range(3000)]
    amounts[898:901] = 31_207, 54_118, 85_325
    rows = [[f"r{n}", amount, amount * 0.25] for n, amount in enumerate(amounts)]
    assert not doubts(read(saved([["line", "net", "tax"], *rows])).sheets[0])


def test_one_small_subtotal_among_many_rows_is_a_doubt(read):
    dice = random.Random(3)
    rows = [[f"r{n}", dice.randint(100, 999_999), dice.randint(100, 999_999)] for n in range(51_000)]
    rows[30_000:30_003] = ["a", 1234, 50_871], ["b", 77_001, 3306], ["c", 78_235, 54_177]
    assert doubts(read(saved([["line", "sold", "cost"], *rows])).sheets[0]) == {NoticeKind.SUM_KEPT}


@pytest.mark.parametrize(
    "text",
    [
        "channel,spend\nTV,101\nRadio,303\nPrint,150\nWeb,250\nSocial media,201\n",
        "rating,votes\nTop,10\nGood,30\nFair,15\nPoor,25\nBelow average,20\n",
        "item,amount,currency\nA,10,USD\nB,20,-\nC,35,USD\n",
        "item,amount,card type\nA,10,Debit\nB,20,Credit\nC,35,Debit\n",
        "item,amount,D/C\nA,-10,D\nB,20,C\nC,-35,D\n",
        "currency pair,profit\nEUR/USD,11.5\nGBP/USD,-7.25\nEUR/USD,3.1\n",
    ],
)
def test_a_word_within_a_name_decides_nothing(read, text):
    assert len(read(text).table) == text.count("\n") - 1
    assert not doubts(read(text).sheets[0])


def sales(*figures):
    return [["item", "sales"], *([f"item {n}", figure] for n, figure in enumerate(figures))]


@pytest.mark.parametrize(
    ("sheets", "total"),
    [
        ({"Overview": sales(1200, 800), "Jan": sales(700, 400, 100), "Feb": sales(300, 500)}, 2000),
        (
            {"Year": sales(773, 1735), "Jan": sales(123, 457), "Feb": sales(221, 159), "Q1": sales(344, 616)}
            | {"Apr": sales(331, 712), "May": sales(98, 407), "Q2": sales(429, 1119)},
            2508,
        ),
        ({"A": sales(10, 20), "B": sales(20, 40), "C": sales(30, 60), "D": sales(5, 5)}, 190),
        ({"Plan": sales(1203, 457), "Actual": sales(1100, 560)}, 3320),
        ({"Overview": sales(346.5, 1612.25), "Data": sales(123.5, 1456.25, 223, 156)}, None),
    ],
)
def test_no_stack_counts_a_sheet_of_sums_again(read, workbook, sheets, total):
    stacks = [sum(one.data["sales"].to_pylist()) for one in read(workbook(**sheets)).sheets if one.parts]
    assert stacks == ([total] if total else [])


@pytest.mark.parametrize(
    ("scale", "titles"),
    [
        ("thousands", "Chiffres en k€|(000's omitted)|£'000|Amounts in T€|in $K|w tys. zł|Belopp i tkr|Em R$ mil"),
        ("thousands", "Cifras en miles|in thousand USD|in € thousands|SEK thousand|Values in 000s|TEUR"),
        ("millions", "en M€|EUR million|EURm|MSEK|in US$ millions|Revenue ($M)|単位：百万円"),
        ("thousands", "en k €"),
        (None, "Plan B $ costs|T & M £ billing"),
        ("crores", "(₹ in crore)"),
        ("tens of thousands", "单位：万元"),
        (None, "Target $5M|Grants over $50K|Form 10-K|Budget 2000s|Over 5 million USD|Distance in miles|Price in €/t"),
    ],
)
def test_a_title_states_its_scale_in_many_ways(read, scale, titles):
    for title in titles.split("|"):
        notices = read(f"{title}\n\nsegment;revenue\nA;1200\nB;3400\nC;910\n").sheets[0].notices
        assert [one.facts[0] for one in notices if one.kind == NoticeKind.STATED_SCALE] == [scale] * bool(scale), title


@pytest.mark.parametrize(("last", "is_doubt"), [(35, True), (0.35, False), (12_000, False)])
def test_a_plain_number_among_a_workbooks_percentages_is_a_doubt(read, workbook, last, is_doubt):
    def edit(book):
        for cell in "B2", "B3", "B4":
            book["S"][cell].number_format = "0%"

    data = workbook(edit, S=sales(0.3, 1.25, 0.4, last))
    assert doubts(read(data).sheets[0]) == ({NoticeKind.SOME_PERCENTAGES} if is_doubt else set())
    assert not doubts(read(data, column_types={"sales": "numbers"}).sheets[0])


def test_a_column_of_currency_signs_is_a_doubt_under_any_name(read):
    assert doubts(read("item,amount,unit\na,120.5,$\nb,300,€\nc,45,$\n").sheets[0]) == {NoticeKind.CURRENCY_BY_ROW}


def test_a_variance_is_set_aside_and_not_the_actual_figures(read):
    table = read("line,Jan,Feb,Mar\nBudget,1200,1300,1250\nActual,1135,1422,1207\nVariance,-65,122,-43\n")
    assert table["line"] == ["Budget", "Actual"]


def test_a_rounded_sum_in_one_column_is_a_doubt(read):
    table = read("region,people\nAsia,4641\nAfrica,1341\nEurope,748\nAmericas,1023\nWorld,7752\n")
    assert doubts(table.sheets[0]) == {NoticeKind.SUM_KEPT}


def test_a_templates_numbered_lines_are_no_records(read):
    records = "no,name,amount\n1,Al,12.5\n2,,\n3,Bo,7\n4,Cy,31\n5,Di,2\n"
    assert read(records + "".join(f"{n},,\n" for n in range(6, 21)))["no"] == [1, 2, 3, 4, 5]


def test_a_row_that_comes_again_after_a_zero_is_no_result(read):
    assert len(read("item,net,fee\ntea,4042.21,1.30\ngift,0.00,377.84\ntea,4042.21,1.30\njug,0.03,16.33\n").rows) == 4


@pytest.mark.parametrize("count", [3, 10, 25, 40])
def test_a_whole_that_stands_first_is_set_aside_and_not_its_last_part(read, count):
    parts = random.Random(count).sample(range(1000, 90_000), count)
    rows = "".join(f"{'Fund balance' if n == 1 else 'place'} {n},{part}\n" for n, part in enumerate(parts))
    assert read(f"area,people\nEngland,{sum(parts)}\n{rows}")["people"] == parts


@pytest.mark.parametrize(
    ("first", "second", "kinds"),
    [
        (sales("30%", "25%"), sales(0.4, 0.2), {NoticeKind.SOME_PERCENTAGES}),
        (sales("30%", "25%"), sales(40, 20), set()),
        ([["In GBP"], [], *sales(31, 25)], [["In USD"], [], *sales(44, 21)], {NoticeKind.CURRENCY_BY_ROW}),
        ([["In $"], [], *sales(31, 25)], [["In USD"], [], *sales(44, 21)], set()),
        ([["In thousands"], [], *sales(31, 25)], [["In millions"], [], *sales(4, 2)], {NoticeKind.MIXED_SCALES}),
    ],
)
def test_a_stack_of_sheets_in_different_units_is_a_doubt(read, workbook, first, second, kinds):
    assert doubts(read(workbook(A=first, B=second)).sheets[-1]) == kinds


def test_one_margin_among_amounts_makes_no_column_of_percentages(read, workbook):
    data = workbook(lambda book: setattr(book["S"]["B4"], "number_format", "0%"), S=sales(120_400, 341, 0.31))
    assert not read(data).sheets[0].units


@pytest.mark.parametrize(
    ("first", "second", "is_mixed"),
    [
        ("EUR,,", "USD,,", True),
        ("Paid in euros,,", "Paid in £,,", True),
        ("Currency:,KES,", "Currency:,UGX,", True),
        ("Rent in $,,", "Fees in USD,,", False),
        ("Sold by the pound,,", "Dollar menu,,", False),
    ],
)
def test_sections_in_different_currencies_are_a_doubt(read, in_pieces, first, second, is_mixed):  # noqa: F811
    rows = "".join(f"2024-01-{n % 28 + 1:02},item {n % 9},{n * 7919 % 1000}.25\n" for n in range(3000))
    text = f"date,item,amount\n{first}\n{rows}{second}\n{rows}"
    for sheet in read(text).sheets[0], in_pieces(text.encode())[0].sheet:
        assert (NoticeKind.CURRENCY_BY_SECTION in doubts(sheet)) == is_mixed


@pytest.mark.parametrize(
    ("opening", "code", "closing"),
    [
        ("HDR,ACME,2024-01-31", "DTL,", "TRL,8"),
        ("H,ACME,PAYROLL,V1", "D,", "T,8,,1350"),
        ("HDR,20240131,ACME\ndate,name,amount", "", "TRL,8,1350"),
        ("HDR,20240131,ACME\nsite,date,name,amount", "Leeds,", "TRL,8,1350"),
    ],
)
def test_the_records_that_open_and_close_a_batch_are_no_names_and_no_data(read, opening, code, closing):
    rows = "".join(f"{code}2024-01-0{n},C{n}x,{n * 37.5}\n" for n in range(1, 9))
    table = read(f"{opening}\n{rows}{closing}\n")
    assert table[table.names[-1]] == [n * 37.5 for n in range(1, 9)]
    assert "ACME" not in table.names
    assert len(table.sheets[0].set_aside) == 2


def test_a_code_among_other_codes_closes_no_batch(read):
    assert read("ticker,price\nAAA,1.5\nBBB,2.7\nTRL,9.1\n")["ticker"] == ["AAA", "BBB", "TRL"]


STATEMENT = "item,amount\nGelir,98513\nMaaş,41207\n{}Kira,12000\nMalzeme,23750\nKâr,21556\n"


@pytest.mark.parametrize(
    ("text", "kind", "way_out"),
    [
        ("01,20240131,ACME\n02,2024-01-02,1.5\n02,2024-01-03,7.5\n", NoticeKind.HEADER_LIKE_DATA, None),
        ("item,price,units\napple,1,50,3\npear,2,25,4\nfig,10,99,7\n", NoticeKind.HEADER_TOO_SHORT, None),
        ("item,net,tax\nfig,1,50,0,30\nfig,2,25,0,45\njam,9,99,2,00\n", NoticeKind.HEADER_TOO_SHORT, None),
        (STATEMENT.format(""), NoticeKind.TOTAL_OR_INCOME, True),
        (STATEMENT.format("Brüt kâr,57306\n"), NoticeKind.TOTAL_OR_INCOME, True),
        (STATEMENT.format("").replace("Kâr", "Total spent,76957\nSavings"), NoticeKind.TOTAL_OR_INCOME, True),
        ("item,amount\nWages,41207\nof which overtime,3120\nRent,12050\n", NoticeKind.PART_KEPT, False),
    ],
)
def test_what_can_be_read_in_two_ways_is_a_doubt(read, text, kind, way_out):
    assert kind in doubts(read(text).sheets[0])
    said = {"header_rows": {"": [1]}} if way_out is None else {"keep_totals": way_out}
    assert not doubts(read(text, **said).sheets[0])


@pytest.mark.parametrize(
    "text",
    [
        "region,q1,q2,\nN,12,31,43\nS,44,17,61\nE,9,27,36\n",
        "name,amount\nDont Stop,12\nHello,31\nDavon Smith,7\n",
        'id,tags,amount\n1,",a,b",3\n2,",c,d",7\n3,",e",9\n',
        "HDR,SDR\n412.5,100\n388.1,98\n401.7,102\n",
    ],
)
def test_what_only_looks_like_such_a_case_has_no_notice(read, text):
    table = read(text)
    assert (len(table.rows), table.notices) == (3, "")


@pytest.mark.parametrize("names", [("2021", "2022", "2023", "2021-23"), ("March", "April", "June", "March-Jun")])
def test_a_total_that_is_named_for_its_span_leaves_the_first_row(read, names):
    assert read("when,v\n{},1203\n{},1377\n{},1411\n{},3991\n".format(*names))["v"] == [1203, 1377, 1411]


@pytest.mark.parametrize(("euro", "dollar", "kind"), [("", "", "CURRENCY_BY_SECTION"), ("€", "$", "CURRENCY_BY_ROW")])
def test_totals_in_different_currencies_are_one_doubt(read, euro, dollar, kind):
    text = (
        "item,amount\nA,{0}1200.25\nB,{0}310.25\nTotal EUR,{0}1510.5\nC,{1}450.5\nD,{1}975.25\nTotal USD,{1}1425.75\n"
    )
    assert doubts(read(text.format(euro, dollar)).sheets[0]) == {NoticeKind[kind]}


def test_the_parts_under_a_total_are_its_rows(read):
    table = read("item,amount\nTotal,44327\nof which wages,41207\nof which overtime,3120\n")
    assert (table["amount"], doubts(table.sheets[0])) == ([41207, 3120], set())


@pytest.mark.parametrize("end", ["Equity,3030\n", "Oma pääoma,3030\nTotal liabilities and capital,7050\n"])
def test_equity_is_an_item_of_a_balance_sheet(read, end):
    assets = "item,amount\nCash,1350\nReceivables,3100\nStock,2600\nTotal assets,7050\n"
    table = read(f"{assets}Payables,1720\nLoans,2300\nTotal liabilities,4020\n{end}")
    assert table["amount"] == [1350, 3100, 2600, 1720, 2300, 3030]


def test_the_equity_under_net_assets_is_kept_and_its_total_is_a_doubt(read):
    table = read(
        "item,amount\nCash,1350\nStock,2617\nTotal assets,3967\nLoans,1300\nPayables,422\nTotal liabilities,1722\n"
        "Net assets,2245\nShare capital,1000\nRetained earnings,1245\nTotal equity,2245\n"
    )
    assert 1245 in table["amount"]
    assert doubts(table.sheets[0]) == {NoticeKind.SUM_KEPT}


@pytest.mark.parametrize(
    ("cells", "total", "is_off"),
    [("{}.25", "400431.50", True), ("{}", "400431", True), ("{}00", "40031900", False), ("{}.25", "400000", False)],
)
def test_a_total_may_be_off_only_by_the_rounding_that_its_figures_show(read, cells, total, is_off):
    rows = "".join(f"item {n},{cells.format(n)}\n" for n in (120_311, 99_174, 180_786, 47))
    assert (NoticeKind.TOTAL_DIFFERS in doubts(read(f"item,amount\n{rows}Total,{total}\n").sheets[0])) == is_off


def test_a_total_may_have_fewer_decimals_than_its_rows(read):
    assert not doubts(read("item,amount\na,12.3141\nb,31.2077\nc,11.2042\nTotal,54.7\n").sheets[0])


def test_a_total_of_zero_under_rows_that_cancel_out_is_set_aside(read):
    assert read("item,amount\na,12.5\nb,18.7\nc,-31.2\nTotal,0\n")["item"] == ["a", "b", "c"]


def test_shares_under_the_total_are_no_record(read):
    assert read("region,a,b\nN,120,311\nS,441,170\nTotal,561,481\n% of total,53.8,46.2\n")["a"] == [120, 441]


def test_a_bold_total_in_markdown_is_set_aside(read):
    assert read("| i | v |\n|---|---|\n| a | 1203 |\n| b | 1377 |\n| **Total** | **2580** |\n")["v"] == [1203, 1377]


def test_text_that_is_cut_in_its_last_character_has_a_notice(read):
    [sheet] = read("id,name\n1,Zoë\n2,José".encode()[:-1]).sheets
    assert [notice.kind for notice in sheet.notices] == [NoticeKind.BAD_BYTES]


@pytest.mark.parametrize("between", ["", "South,c,7\n"])
def test_ditto_marks_lose_no_row(read, between):
    table = read(f'region,item,amount\nNorth,a,12\nEast,e,5\n",b,31\n{between}",d,9\n')
    assert table["amount"] == [12, 5, 31, *([7] if between else []), 9]


def test_a_total_among_json_records_is_set_aside(read):
    assert read('[{"a": "x", "v": 1203}, {"a": "y", "v": 35}, {"a": "Total", "v": 1238}]')["v"] == [1203, 35]


ORDERS = "id,region,units,amount\n1,North,3,120.50\n2,South,4,135.25\n3,West,5,171.75\n4,East,2,98.10\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("period,sales\nJan,120\nFeb,135\nYTD,255\nMar,171\nYTD,426\nApr,98\nYTD,524\n", NoticeKind.SUM_KEPT),
        ("rep,sales\nA,120\nB,135\nC,171\nD,98\n,131\n", NoticeKind.SUM_KEPT),
        ("rep,sales\nA,120\nB,135\nC,171\nD,98\n,57\n", None),
        ("item,amount\nSales (in thousands),\nA,120\nB,135\nCosts (in millions),\nC,1.7\n", NoticeKind.MIXED_SCALES),
        ("id,name,amount,\n1,A,120,50\n2,B,135,25\n3,C,171,75\n4,D,98,10\n", NoticeKind.HEADER_TOO_SHORT),
        ("item,qty\nOpening stock,512\nBought,130\nSold,271\nReturns,14\nClosing stock,385\n", NoticeKind.BALANCE_KEPT),
        (ORDERS + "5,Nor", NoticeKind.LAST_ROW_CUT),
        (ORDERS + "5,North\n", None),
        (ORDERS + "Exported by the till, Monday", None),
    ],
)
def test_running_totals_mixed_scales_and_cut_values_are_doubts(text, expected):
    [sheet] = read_file(text.encode())
    assert doubts(sheet) == {expected} - {None}


@pytest.mark.parametrize(
    "rows",
    [
        "Basic,9.99 Plus,19.99 Pro,29.98",
        "Basic,499 Plus,999 Pro,1498",
        "Basic,4.49,44.9 Plus,7.99,79.9 Pro,12.48,119",
        "Excellent,40 Good,55 Poor,12 Average,36",
        "A,12,30 B,15, C,45,250 D,20,",
        "A,1,2 B,3,5 C,'-1,4 D,7,9",
    ],
)
def test_records_that_only_happen_to_look_odd_stay_with_no_doubt(read, rows):
    table = read("\n".join(["item,amount" + ",more" * (rows.split()[0].count(",") - 1), *rows.split()]))
    assert table["amount"] == [float(row.split(",")[1].lstrip("'")) for row in rows.split()]
    assert not doubts(table.sheets[0])


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        ("A,2,310 B,5,420 C,1,275 D,3,190 Jumla,,1050", NoticeKind.SUM_KEPT),
        ("Jumla,,1350 A,2,310 B,5,420 C,1,275 D,3,190", NoticeKind.SUM_KEPT),
        ("A,2,310 B,5,420 C,1,275 D,3,190 ,,2300", NoticeKind.SUM_KEPT),
        ("A,210,310 B,530,420 C,140,275 D,380,190 Jumla,1150,1090", NoticeKind.SUM_KEPT),
        ("A,0.6,310 B,0.7,420 C,0.5,275 D,0.4,190 Total,0.55,1500", NoticeKind.TOTAL_KEPT),
    ],
)
def test_a_row_as_large_as_a_total_that_no_sum_explains_is_a_doubt(read, rows, kind):
    text = "\n".join(["item,first,second", *rows.split()])
    assert kind in doubts(read(text).sheets[0])
    assert read(text, keep_totals=False)["second"] == [310, 420, 275, 190]


@pytest.mark.parametrize(
    "rows",
    ["Ann,450,ok Bob,1,250 Cy,300, Di,220,late", "Ann,450 Bob,1,250 Cy,300 Di,220", "Ann,45.5, Bob,1,250.75 Cy,300,"],
)
def test_a_number_that_its_comma_has_cut_into_the_next_column_is_a_doubt(read, rows):
    assert doubts(read("\n".join(["name,amount,note", *rows.split()])).sheets[0]) == {NoticeKind.NUMBER_CUT}


def test_earnings_per_share_under_the_profit_are_set_aside(read):
    table = read("line,2024\nRevenue,5200\nCosts,-3140\nTax,-315\nNet profit,1745\nEarnings per share,2.10\n")
    assert table["2024"] == [5200, -3140, -315]
    assert table.sheets[0].set_aside["2024"].to_pylist() == [1745, 2.1]
    assert not doubts(table.sheets[0])


def test_one_letter_on_every_figure_is_a_scale_under_a_title_with_a_currency(read):
    rows = "land,size\nA,3.9M\nB,10.7M\nC,0.5M\n"
    assert read(f"All values are in USD\n\n{rows}")["size"] == [3_900_000, 10_700_000, 500_000]
    assert read(rows)["size"] == ["3.9M", "10.7M", "0.5M"]


def test_a_total_with_a_cell_too_many_is_no_damaged_record(read):
    table = read("channel,visits,orders\n,180,12,Grand total\nMail,100,7\nSearch,50,4\nSocial,30,1\n")
    assert table["visits"] == [100, 50, 30]
    assert not doubts(table.sheets[0])


def test_an_order_line_at_its_neighbours_price_is_no_subtotal_of_theirs(read):
    dice = random.Random(5)
    lines = [(dice.randint(1, 900), dice.randint(1000, 99_999)) for _ in range(600)]
    lines[300:303] = (213, 73_259), (407, 73_259), (620, 73_259)
    rows = [[f"r{n}", units, price, units * price] for n, (units, price) in enumerate(lines)]
    assert not doubts(read(saved([["line", "units", "price", "amount"], *rows])).sheets[0])
