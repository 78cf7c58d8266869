import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.notices.kinds import NoticeKind

MAY_COUNT_TWICE = "a sum may count twice"


@pytest.mark.parametrize(
    "text",
    [
        "place,sales\nNorth,70\nLeeds,30\nYork,40\nSouth,26\nBath,15\nPoole,11\nGrand Total,96",
        "place,sales\nLeeds,30\nYork,40\nNorth,70\nBath,15\nPoole,11\nSouth,26\nGrand Total,96",
        "place,sales\nUK,96\nNorth,70\nLeeds,30\nYork,40\nSouth,26\nBath,15\nPoole,11\nGrand Total,96",
        "place,sales\n,96,Grand total\nLeeds,30\nYork,40\nBath,15\nPoole,11",
        "place,sales\nNorth total,70\nLeeds,30\nYork,40\nSouth total,26\nBath,15\nPoole,11",
        "area,place,sales\nN,Leeds,30\nN,York,40\nN,,70\nS,Bath,15\nS,Poole,11\nS,,26\n,,96",
        "area,place,sales\nN,Leeds,30\nS,Bath,15\nN,York,40\nS,Poole,11\nN,Total,70\nS,Total,26",
        "area,place,sales\nN,Leeds,30\nS,Bath,15\nN,York,40\nS,Poole,11\n--,Total: N,70\n--,Total: Account,500",
        "sales,place\n30,Leeds\n40,York\n15,Bath\n11,Poole\n96,Total",
    ],
)
def test_totals_are_set_aside_wherever_they_stand(read, text):
    table = read(text)
    assert sorted(table["sales"]) == [11, 15, 30, 40]
    assert "I kept" not in table.notices


def test_a_total_of_more_than_the_table_says_so(read):
    notices = read("ad,kind,cost\nSpring,Video,30.5\nAutumn,Search,19.5\nTotal: Account,,80").notices
    assert 'The total in row 4 is not what "cost" adds up to' in notices


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("place,n\nWorld,9127\nAsia,4513\nAfrica,3871\nEurope,743", "row 2"),
        ("place,n\nAfrica,3871\nAsia,4513\nEarth,9127\nEurope,743", "row 4"),
        ("place,n\nNorth,713\nLeeds,301\nYork,412\nSouth,268\nBath,157\nPoole,111", "rows 2 and 5"),
        ("place,n\nOslo,911.4\nLeeds,301.17\nYork,412.02\nBoth,713.19\nBath,157.5\nRome,88.03", "row 5"),
    ],
)
def test_arithmetic_beyond_chance_needs_no_label(read, text, rows):
    assert f"I set aside {rows} as" in read(text).notices


def test_small_numbers_that_add_up_are_data(read):
    table = read("item,n\na,1\nb,2\nc,3\n")
    assert table["n"] == [1, 2, 3]
    assert table.notices == ""


def test_a_profit_among_a_statements_totals_is_set_aside(read):
    table = read(
        "account,amount\nIncome,\nSales,910.5\nFees,85\nTotal Income,995.5\n"
        "Costs,\nRent,400\nPower,61.25\nTotal Costs,461.25\nNet Income,534.25\n"
    )
    assert table["account"] == ["Sales", "Fees", "Rent", "Power"]
    assert "I kept" not in table.notices


def test_each_profit_of_a_long_statement_is_set_aside(read):
    costs = "".join(f"a{n},{n}1.5\nb{n},{n}7\nSubtotal,{20 * n + 8.5}\n" for n in range(1, 7))
    table = read(
        "account,amount\nSales,910.5\nFees,85\nTotal Income,995.5\nParts,11\nFreight,22.25\nTotal Parts,33.25\n"
        f"Gross Profit,962.25\n{costs}Total Costs,471\nOperating Profit,491.25\nTotal Tax,0\nNet Profit,491.25\n"
    )
    assert len(table.rows) == 16
    assert "I kept" not in table.notices


def test_rows_that_lack_a_name_and_repeat_a_neighbour_are_data(read):
    rows = [f"e{n},{100 + n},7,{'' if n in (6, 7, 9) else 'metal'}" for n in range(10)]
    assert len(read("name,number,period,kind\n" + "\n".join(rows)).rows) == 10


def test_closing_statistics_do_not_turn_numbers_into_text(read):
    table = read("run,mass\n1,2.5\n2,4\n3,9.5\n4,4\nMean,5\nMax,9.5\nMin,2.5\n")
    assert table.rows == [[1, 2.5], [2, 4], [3, 9.5], [4, 4]]
    assert "rows 6 to 8 as statistics" in table.notices


def test_people_named_max_and_min_stay(read):
    assert len(read("who,score\nAl,4\nJo,9\nEd,6\nMax,5\nMin,7\n").rows) == 5


def test_a_heading_with_a_column_of_its_own_names_each_row_under_it(read):
    table = read(
        ",date,amount\nBank,,\n,2024-01-02,51\n,2024-01-03,60\nTotal for Bank,,111\n"
        "Rent,,\n,2024-01-04,22\n,2024-01-05,7\nTotal for Rent,,29\n"
    )
    assert table["column_1"] == ["Bank", "Bank", "Rent", "Rent"]


def test_a_group_that_is_named_only_on_its_first_row_gets_a_notice(read):
    table = read("team,item,n\nSales,Pay,51\n,Rent,60\nTotal Sales,,111\nLegal,Pay,22\n,Rent,7\nTotal Legal,,29\n")
    assert table["n"] == [51, 60, 22, 7]
    assert 'Only the first row of each group has its "team"' in table.notices


def test_a_total_of_durations_is_set_aside(read):
    assert read("who,week\nAl,37:30\nJo,40:15\nTotal,77:45\n")["who"] == ["Al", "Jo"]


def test_subtotals_are_found_in_a_table_too_long_to_search_row_by_row(read):
    groups = [[(n * 37 + group) % 991 for n in range(20_000)] for group in range(3)]
    text = "".join("".join(f"x,y,{n}\n" for n in group) + f"x,,{sum(group)}\n" for group in groups)
    assert sum(read(f"a,b,n\n{text}")["n"]) == sum(map(sum, groups))


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from(["above", "below"]), st.sampled_from(["label", "gap", "pivot"]))
def test_a_random_report_adds_up_to_its_own_rows(read, seed, side, sign):
    dice = random.Random(seed)
    lines, cents = [], []
    for group in range(dice.randint(2, 6)):
        own = [dice.randint(100, 10**6) for _ in range(dice.randint(1 if group else 2, 6))]
        rows = [f"g{group},item {n},{amount / 100}" for n, amount in enumerate(own)]
        total = f"g{group},{ {'label': 'Subtotal', 'gap': '', 'pivot': 'Everything'}[sign] },{sum(own) / 100}"
        lines += [total, *rows] if side == "above" else [*rows, total]
        cents += own
    table = read("\n".join(["group,item,amount", *lines, f"Grand Total,,{sum(cents) / 100}"]))
    assert table["amount"] == [amount / 100 for amount in cents]


def test_random_lists_lose_no_row_and_seldom_get_a_warning(read):
    dice, warned = random.Random(0), 0
    for _ in range(100):
        rows = [
            f"{dice.choice(['Al', 'Jo', 'Ed', 'Mo', 'Bo', ''])},x,{dice.randint(1, 9)},{dice.randint(1, 300)}"
            for _ in range(dice.choice([5, 12, 40, 200]))
        ]
        table = read("who,what,units,paid\n" + "\n".join(rows))
        assert len(table.rows) == len(rows)
        warned += MAY_COUNT_TWICE in table.notices
    assert warned <= 2


def rows_of(table, kind):
    return [row for notice in table.sheets[0].notices if notice.kind == kind for row in notice.rows]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Rep,Sales\nAna,1734\nBen,473\nCara,652\nTeam,2859\nTarget,15000", [6]),
        ("Poste,Prix\nEnduit,22\nPose,472\nTotal HT,494\nAcompte,100", [5]),
        ("Item,Cost\nPlaster,22\nFitting,472\nSubtotal,494\nVAT,98.8\nTotal,592.8", [5]),
        ("Item,Cost\nPlaster,22\nFitting,472\nSubtotal,494\nALV 24%,118.56\nTotal,612.56", [5]),
        ("Assets,Now\nCash,120\nStock,345\nTotal current,465\nPlant,900\nTotal assets,1365", []),
        ("Line,Year\nDues,1200\nFair,340\nTotal in,1540\nHall,600\nTea,85\nTotal out,685\nIn the bank,2917", [8]),
        ("Name,Score,Hours\nAl,71,3\nBo,84,5\nCy,66,4\nDi,93,8\n\nPass mark,60,\nStudents,4,", [7, 8]),
        ("Day,Text,Paid\n,Vortrag,1200\n2025-03-01,Ana,157\n2025-03-02,Ben,297\n2025-03-03,Eli,142", [2]),
        ("Day,Text,Paid\n2025-03-01,Ana,157\n,Cy,1200\n2025-03-02,Ben,297\n2025-03-03,Eli,142", []),
        ("area,place,n\nNorth,Leeds,301\nNorth,York,412\nNorth total,,713\nSouth,Bath,157", []),
        ("Part,Cost\nBudget,500\nBoard,25.99\nChips,10\nWire,11.99\nTotal,47.98", [2]),
        ("Who,Ill\nTotal,761\nSex,\nMen,358\nWomen,403\nAge,\nYoung,306\nOld,455", [7, 8]),
    ],
)
def test_rows_in_no_total_are_a_doubt_whatever_its_label(read, text, rows):
    assert rows_of(read(text), NoticeKind.UNDER_TOTAL) == rows


@pytest.mark.parametrize(
    "rows", ["Basic,5,2 Plus,10,3 Pro,15,5 Team,30,10", "A,100,1 B,200,2 C,300,3 D,400,4 E,500,5 F,1500,15"]
)
def test_small_or_round_figures_with_a_name_of_their_own_stay(read, rows):
    assert len(read("\n".join(["plan,price,seats", *rows.split()])).rows) == len(rows.split())


LEDGER = (
    "Data,Cliente,Importo\n2025-03-01,Ana,157\n2025-03-02,Ben,297\n,{0},{2}\n\n"
    "Data,Cliente,Importo\n,{1},{2}\n2025-03-03,Eli,142\n2025-03-04,Fay,281\n,Totale,877\n"
)


@pytest.mark.parametrize("labels", [("A riportare", "Riporto"), ("Carried forward", "Brought forward")])
def test_a_ledger_that_is_carried_forward_is_one_table(read, labels):
    table = read(LEDGER.format(*labels, 454))
    assert len(table.sheets) == 1
    assert table["Importo"] == [157, 297, 142, 281]
    assert "I kept" not in table.notices


def test_a_figure_that_is_carried_forward_and_is_no_sum_is_a_doubt(read):
    assert rows_of(read(LEDGER.format("A riportare", "Riporto", 999)), NoticeKind.SUM_KEPT) == [4, 7]


def test_headings_of_sections_that_totals_close_need_no_name_in_them(read):
    table = read(
        "Pozycja,Plan\nBiuro,\nCzynsz,628\nGaz,\nWoda,275\nRazem,903\nFlota,\nPaliwo,240\nOC,126\nRazem,366\nOgółem,1269"
    )
    assert table["Pozycja"] == ["Czynsz", "Gaz", "Woda", "Paliwo", "OC"]
    assert read("item,n\nTea,\nRice,628\nSalt,275\nTotal,903")["item"] == ["Tea", "Rice", "Salt"]


def test_a_name_that_reads_like_a_balance_needs_another_sign(read):
    shops = "vendor,spend\nShell,120\nBP,75\nNew Balance,310\n"
    assert read(shops).notices == ""
    table = read(f"{shops}Total,505\n")
    assert table["spend"] == [120, 75, 310]
    assert "I kept" not in table.notices
    assert read(shops.replace("310", "195"))["spend"] == [120, 75]
    assert rows_of(read(shops.replace("Shell", "Previous balance")), NoticeKind.BALANCE_KEPT) == [2, 4]


def test_a_total_among_many_rates_agrees_by_its_counts(read):
    rows = [("Avon", 22101, 80.6), ("Kent", 3327, 73.6), ("Fife", 23944, 62.6), ("Bute", 13181, 77.1)]
    lines = [f",{name},{count}{f',{rate}' * 5}\n" for name, count, rate in rows]
    table = read(f"notes,area,cases,a,b,c,d,e\n{''.join(lines)}Total,,62553{',21.5' * 5}\n")
    assert table["cases"] == [22101, 3327, 23944, 13181]
    assert "adds up to" not in table.notices


def test_a_whole_is_set_aside_though_some_of_its_lines_are_rates(read):
    chance, states, lines = random.Random(0), [f"State {letter}" for letter in "ABCDEFGHIJKL"], []
    for line in ("Output", "Income", "Spending", "Savings", "Price index", "Income a head"):
        figures = [chance.randint(10_000, 99_999) for _ in states]
        whole = sum(figures) // (len(states) if " " in line else 1)
        lines += [f"{area},{line},{one}\n" for area, one in zip(["Union", *states], [whole, *figures], strict=True)]
    assert {*read("area,line,value\n" + "".join(lines))["area"]} == {*states}


def test_a_stale_nameless_total_is_a_doubt_where_names_stand_in_two_columns(read):
    text = "head,part,cost\nWages,,64000\nHosting,Servers,7300\n,Domains,7140\n,Backups,620\nLegal,,3500\nFairs,,8800\n"
    assert NoticeKind.SUM_KEPT in {notice.kind for notice in read(f"{text},,84360\n").sheets[0].notices}


@pytest.mark.parametrize("out", ["-571.35", "571.35"])
def test_the_sums_of_what_came_in_and_went_out_are_set_aside_in_any_language(read, out):
    amounts = [412.17, -88.4, 903.55, -270.05, 61.3, -212.9]
    rows = "".join(f"{name},{amount}\n" for name, amount in zip("abcdef", amounts, strict=True))
    assert read(f"who,amount\n{rows}Inn,1377.02\nUt,{out}\n")["amount"] == amounts


@pytest.mark.parametrize(("whole", "more"), [("Verden", 0), ("World", -700)])
def test_a_whole_that_is_sorted_in_among_its_regions_and_their_parts_is_a_doubt(read, whole, more):
    parts = random.Random(3).sample(range(1000, 9999), 12)
    figures = [*parts[:3], sum(parts[::2]), *parts[3:7], sum(parts[1::2]), *parts[7:]]
    lines = [f"{chr(97 + n)},{figure}\n" for n, figure in enumerate(figures)]
    lines.insert(12, f"{whole},{sum(parts) + more}\n")
    kinds = {notice.kind for notice in read("land,people\n" + "".join(lines)).sheets[0].notices}
    assert kinds & {NoticeKind.SUM_KEPT, NoticeKind.TOTAL_KEPT}


@pytest.mark.parametrize("run", [(1, 1, 2), (1.116, 2.232, 3.348)])
def test_a_small_multiple_of_its_neighbours_is_a_record(read, run):
    figures = [0.8421, 1.9259, 1.4737, *run, 1.2308, 1.7143, 0.6153]
    table = read("name,rate\n" + "".join(f"{name},{one}\n" for name, one in zip("abcdefghi", figures, strict=True)))
    assert table["rate"] == figures
    assert not table.notices


def test_first_and_last_entries_that_share_a_word_and_lack_a_payee_are_a_doubt(read):
    rows = ["01,,Likutis pradžiai,158.02", "02,Elena,Nuoma,320", "03,Petras,Kava,-21.22", "04,Ona,Bilietas,-6"]
    rows += ["05,Jonas,Knyga,-14.5", "30,,Likutis pabaigai,1410.95"]
    table = read("day,payee,text,amount\n" + "".join(f"2025-09-{row}\n" for row in rows))
    assert NoticeKind.SUM_KEPT in {notice.kind for notice in table.sheets[0].notices}


def test_two_records_after_a_blank_row_that_are_as_full_as_others_are_no_doubt(read):
    text = "part,kind,n,price\nA,,1,\nB,x,3,\nC,y,4,7.5\nD,z,5,\nE,,2,\nF,w,9,2.1\nG,,1,\nJ,u,4,\n,,,\nH,,1,\nI,,2,\n"
    assert NoticeKind.UNDER_TOTAL not in {notice.kind for notice in read(text).sheets[0].notices}
