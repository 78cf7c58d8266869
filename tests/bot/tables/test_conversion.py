import pandas as pd
import pytest

from bot.notices.kinds import NoticeKind


def column(read, *cells, name="value", **choices):
    """Beside a column of names, so that the dialect is not in doubt."""
    return read(f"who\t{name}\n" + "".join(f"p{n}\t{cell}\n" for n, cell in enumerate(cells)), **choices)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2,25", "3"], [1.5, 2.25, 3]),
        (["1.234,50", "999,00"], [1234.5, 999]),
        (["1,234.50", "12"], [1234.5, 12]),
        (["1 234,5", "1\u202f000\u202f000"], [1234.5, 1_000_000]),
        (["1'234.50", "12,34,567"], [1234.5, 1_234_567]),
        (["$1,200", "-$5.50", "$-2", "$ (3.00)", "$ -"], [1200, -5.5, -2, -3, None]),
        (["12,50 €", "1.000,00 €"], [12.5, 1000]),
        (["(45)", "45-", "−45", "45 DR", "45 CR"], [-45, -45, -45, -45, 45]),
        (["CHF 12.-", "CHF 3.50"], [12, 3.5]),
        (["1.200,- €", "-5,–"], [1200, -5]),
        (["45.00 Dr", "45.00 Cr"], [-45, 45]),
        (["45.00", "20.25 CR", "7.00"], [45, -20.25, 7]),
        (["45.00 Cr", "0.00", "7.00 Cr"], [45, 0, 7]),
        (["１２", "１，２００", "－３", "4"], [12, 1200, -3, 4]),
        (["30%", "-1.5 %"], [30, -1.5]),
        (["1e3", ".5", " 7 "], [1000, 0.5, 7]),
        (["1", "N/A", "-", "NA", "#DIV/0!"], [1, None, None, None, None]),
        (["1.5", "(NA)", "(D)", "2"], [1.5, None, None, 2]),
        (["31\u200e%\u200e", "\u200f-5\u200e%"], [31, -5]),
        (["354 Unit(s)", "2,372 Unit(s)", "1 Unit"], [354, 2372, 1]),
        (["$ 24.000", "$ 12.300"], [24000, 12300]),
        (["Rp 15.000", "Rp 7.500"], [15000, 7500]),
        (["850", "1.200", "24.125"], [850, 1200, 24125]),
        (["$3.459", "$3.500"], [3.459, 3.5]),
        (["KWD 24.000", "KWD 12.500"], [24, 12.5]),
        (["2", "1.250"], [2, 1.25]),
        (["850", "1.125"], [850, 1.125]),
        (["TRUE", "false", ""], [True, False, None]),
    ],
)
def test_numbers_are_read_as_they_are_spelled(read, cells, values):
    assert column(read, *cells)["value"] == values


@pytest.mark.parametrize(
    "cells",
    [
        ["02134", "10001"],
        ["12345678901234567890", "2"],
        ["9007199254740993", "9007199254740995"],
        ["+441632960961", "+441632960962"],
        ["0x1F", "0x20"],
        ["NA", "US", "DE"],
        ["1.2.10", "1.3.12"],
        ["None", "Some"],
        [*map(str, range(100)), "C5363"],
    ],
)
def test_what_conversion_would_destroy_stays_text(read, cells):
    assert column(read, *cells)["value"] == cells


@pytest.mark.parametrize(("last", "first"), [("007", "1"), ("2.5", 1), ("12345678901234567890", "1")])
def test_the_last_of_many_rows_decides_too(read, last, first):
    values = column(read, *range(1, 5000), last)["value"]
    assert values[0] == first
    assert str(values[-1]) == last


def test_a_few_slips_become_missing_and_are_named(read):
    table = column(read, *range(40), "closed")
    assert table["value"][-2:] == [39, None]
    assert 'counts as missing (1 cell: "closed")' in table.notices


def test_a_column_with_many_words_stays_text_until_someone_says_otherwise(read):
    cells = ["1", "2", "3", "DNF", "DNS"]
    assert column(read, *cells)["value"] == cells
    assert 'say "read value as numbers"' in column(read, *cells).notices
    assert column(read, *cells, column_types={"value": "numbers"})["value"] == [1, 2, 3, None, None]


def test_a_number_that_could_be_a_thousand_follows_its_neighbours_or_is_flagged(read):
    assert read("a;b\n1.234;0,5\n2.500;1,25\n")["a"] == [1234, 2500]
    assert read("a;b\n1.234;0.5\n2.500;1.25\n")["a"] == [1.234, 2.5]
    alone = column(read, "1.234", "950")
    assert alone["value"] == [1.234, 950]
    assert 'say "decimal comma"' in alone.notices
    assert column(read, "1.234", "950", decimal=",")["value"] == [1234, 950]


def test_texts_that_look_the_same_are_the_same(read):
    assert column(read, "Cafe\u0301 noir", "Café\xa0noir", "")["value"] == ["Café noir", "Café noir", None]


def test_a_code_that_an_export_wrote_as_a_formula_is_the_code(read):
    assert column(read, '="02134"', '=""', '="10001"')["value"] == ["02134", None, "10001"]


def test_amounts_to_date_are_not_dates(read):
    assert column(read, 45000, 52000, name="Sales to date")["Sales to date"] == [45000, 52000]


def test_fractions_among_percentages_are_put_on_their_scale(read):
    assert column(read, "30%", "0.4", "50%", "0.07")["value"] == [30, 40, 50, 7]
    assert "another scale" in column(read, "30%", "0.4", "25").notices


def test_mixed_currencies_are_kept_as_a_column(read):
    table = column(read, "$5", "€6", "7 EUR", "KES 8")
    assert table["value"] == [5, 6, 7, 8]
    assert table["value currency"] == ["$", "EUR", "EUR", "KES"]
    assert 'Currencies are mixed in "value"' in table.notices


def test_one_late_date_settles_the_order_for_all(read):
    table = column(read, *["01/02/2024"] * 3000, "13/02/2024")
    assert table["value"][0] == "2024-02-01"
    assert table.notices == ""


def test_an_ambiguous_order_is_flagged_and_can_be_overruled(read):
    assert "could be day first or month first; I read them month first" in column(read, "01/02/2024").notices
    told = column(read, "01/02/2024", day_first=True)
    assert told["value"] == ["2024-02-01"]
    assert told.notices == ""


@pytest.mark.parametrize(
    ("stored", "text", "months"),
    [
        (["2026-01-11", "2026-02-11 00:00:00", "2026-11-11"], "13/11/2026", {11}),
        (["2026-01-03", "2026-09-03"], "03/28/2026", {3}),
        (["2026-11-01", "2026-11-02"], "13/11/2026", {11}),
        (["2026-01-11", "2026-02-14"], "13/11/2026", {1, 2, 11}),
    ],
)
def test_dates_that_a_spreadsheet_read_the_other_way_are_turned_back(read, stored, text, months):
    assert {int(day[5:7]) for day in read("\n".join(["day", *stored, text]))["day"]} == months


def test_an_impossible_date_is_missing_and_not_rolled_over(read):
    table = column(read, *["28/02/2023"] * 5, "30/02/2023")
    assert table["value"][-1] is None
    assert '"30/02/2023"' in table.notices


def test_times_with_different_offsets_are_converted_to_utc(read):
    table = column(read, "2024-01-01T10:00+01:00", "2024-07-01T10:00-02:30")
    assert table["value"] == ["2024-01-01T09:00:00", "2024-07-01T12:30:00"]


def test_columns_reach_pandas_with_ordinary_types(read):
    frame = read("n,gap,x,day,ok,text\n1,1,1.5,31/01/2024,true,a\n2,,2,01/02/2024,false,b\n").table.to_pandas(
        date_as_object=False
    )
    assert [kind.kind for kind in frame.dtypes[:5]] == ["i", "f", "f", "M", "b"]
    assert frame["text"].dtype == pd.Series(["a"]).dtype


def test_words_for_a_value_that_is_not_given_count_as_missing(read):
    table = read("day,cost\nPending,Redacted\nPending,Not known\n2024-01-02,4\n2024-01-03,5\n")
    assert table["cost"] == [None, None, 4, 5]
    assert str(table.table["day"].type) == "date32[day]"


def test_a_padded_month_is_a_number(read):
    assert read("month,branch\n09,09\n10,10\n").rows == [[9, "09"], [10, "10"]]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2014-7-15", "2014-07-15"),
        ("2014.7.15", "2014-07-15"),
        ("Tue Jul 15 12:30:05 +0000 2014", "2014-07-15T12:30:05"),
        ("20140715T123005Z", "2014-07-15T12:30:05"),
        ("2014-07-15_12:30:05", "2014-07-15T12:30:05"),
    ],
)
def test_dates_as_programs_write_them(read, text, moment):
    assert read(f"at,n\n{text},1\n")["at"] == [moment]


@pytest.mark.parametrize(
    ("name", "cells", "lengths"),
    [
        ("week", ["37:30", "8:15"], ["37:30:00", "08:15:00"]),
        ("Duration", ["1:02:03", "45:10"], ["01:02:03", "00:45:10"]),
        ("pace (min)", ["4:30", "5:05"], ["00:04:30", "00:05:05"]),
        ("flexi", ["-0:45", "112:00"], ["-00:45:00", "112:00:00"]),
        ("lap", ["58:01.5", "59:02.25"], ["00:58:01.500", "00:59:02.250"]),
    ],
)
def test_lengths_of_time_are_timedeltas(read, name, cells, lengths):
    table = column(read, *cells, name=name)
    assert table.table.to_pandas()[name].dtype.kind == "m"
    assert table[name] == lengths
    assert "is read as" in table.notices


@pytest.mark.parametrize(("name", "cells"), [("at", ["09:30", "24:00"]), ("opening hours", ["09:00", "10:00"])])
def test_times_of_day_stay_text(read, name, cells):
    assert column(read, *cells, name=name)[name] == cells


@pytest.mark.parametrize(
    ("name", "cells", "values", "unit"),
    [
        ("Debit", ["GHC 400.00", "GHc 1,212.50", "GHC 9"], [400, 1212.5, 9], "GHc"),
        ("Price", ["2400 tk", "700tk", "95"], [2400, 700, 95], "tk"),
        ("Wait", ["1 day", "12 days", "3 days"], [1, 12, 3], "days"),
        ("Balance", ["1,105.68 (Cr)", "20.00 (Dr)", "7.50(Cr)"], [1105.68, -20, 7.5], None),
    ],
)
def test_numbers_with_one_unit_are_numbers(read, name, cells, values, unit):
    table = read(f"Who,{name}\n" + "".join(f'{who},"{cell}"\n' for who, cell in zip("abc", cells, strict=True)))
    assert (table[name], table.sheets[0].units.get(name)) == (values, unit)


@pytest.mark.parametrize(
    "cells",
    [["Lot 1", "Lot 2", "Lot 7"], ["4th", "5th", "9th"], ["2 kg", "500 g", "3 kg"], ["5 k", "12 k", "7 k"]],
)
def test_names_places_scales_and_mixed_units_stay_text(read, cells):
    assert read("Name,Size\n" + "".join(f"x,{cell}\n" for cell in cells))["Size"] == cells


def test_a_word_among_part_numbers_is_no_doubt(read):
    cells = ["2335749", "Shop", "2062455", "1903928"]
    table = read("Name,Part\n" + "".join(f"x,{cell}\n" for cell in cells))
    assert table["Part"] == cells
    assert NoticeKind.MOSTLY_NUMBERS not in {notice.kind for notice in table.sheets[0].notices}


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("views", "950 1.2K 3.45M", [950, 1200, 3_450_000]),
        ("cap", "$2B $1.5B -$3B", [2e9, 1.5e9, -3e9]),
        ("revenue", "2.5M 21.0M 7M", [2.5e6, 21e6, 7e6]),
        ("cable", "2.5M 1.5M 7M", ["2.5M", "1.5M", "7M"]),
        ("room", "12B 14 3K", ["12B", "14", "3K"]),
    ],
)
def test_a_letter_scales_a_figure_unless_it_may_be_a_unit_or_a_name(read, name, cells, values):
    assert read(f"who,{name}\n" + "\n".join(map("{},{}".format, ["Al", "Jo", "Ed"], cells.split())))[name] == values


@pytest.mark.parametrize("end", ["M GMT+5:30", ". m. GMT-5", ".\xa0m."])
def test_an_offset_may_have_one_digit_of_hours_and_the_half_of_the_day_a_space(read, end):
    table = read(f"at,n\n2023/08/08 6:07:50 p{end},1\n2023/08/09 7:24:46 a{end},2")
    assert [one[:16] for one in table["at"]] == ["2023-08-08T18:07", "2023-08-09T07:24"]


@pytest.mark.parametrize(
    "form", ["{}.03.2026 14:05 Uhr", "{} mars 2026 à 14h05", "2026-03-{} 14:05 Europe/Berlin", "{} Mar '26 14:05 (UTC)"]
)
def test_a_time_may_have_words_around_it(read, form):
    table = read(f"at,n\n{form.format(14)},1\n{form.format(21)},2")
    assert [one[:16] for one in table["at"]] == ["2026-03-14T14:05", "2026-03-21T14:05"]


def test_round_thousands_are_no_decimals_under_a_name_for_money_in_a_language_that_writes_them_so(read):
    assert column(read, "24.000", "13.500", name="Precio")["Precio"] == [24_000, 13_500]
    assert column(read, "1.459", "1.520", name="Precio")["Precio"] == [1.459, 1.52]
    assert column(read, "24.000", "13.500", name="Weight")["Weight"] == [24, 13.5]
