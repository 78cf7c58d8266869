from datetime import date, datetime, timedelta

import pytest

from bot.tables.file_names import Evidence, read_name
from bot.tables.issues import issue_after
from bot.tables.table import Table, Upload


@pytest.mark.parametrize(
    ("name", "family", "period"),
    [
        ("payments_2026-12-14.csv", "payments", "2026-12-14"),
        ("Payments 20261214 (1).xlsx", "payments", "2026-12-14"),
        ("payments-2026-12-14T09_30_00Z.csv.gz", "payments", "2026-12-14 093000"),
        ("payments_20261214093000.csv", "payments", "2026-12-14 093000"),
        ("payments 14.12.2026.csv", "payments", "2026-12-14"),
        ("payments 12-07-2026.csv", "payments", "2026-12-07"),
        ("payments 07-12-26.csv", "payments", "2026-12-07"),
        ("payments 2026-12-01 to 2026-12-07.csv", "payments to", "2026-12-07"),
        ("SalesReport_Nov.csv", "sales report", "2026-11-01"),
        ("sales report Jan.csv", "sales report", "2027-01-01"),
        ("Umsatz März 2026 - Kopie.xlsx", "umsatz", "2026-03-01"),
        ("sales Dec 7, 2026 final v2.csv", "sales", "2026-12-07"),
        ("Copy of sales week 50.csv", "sales", "2026-12-07"),
        ("sales_2026-W04.csv", "sales", "2026-01-19"),
        ("sales Q3.csv", "sales", "2026-07-01"),
        ("sales_2026_11.csv", "sales", "2026-11-01"),
        ("売上2026年11月.csv", "売上", "2026-11-01"),
        ("budget FY27.xlsx", "budget", "2027-01-01"),
        ("export-1797206400.csv", "export", "2026-12-14 1797206400"),
        ("store_12.csv", "store 12", ""),
        ("store_12_2026-12-14.csv", "store 12", "2026-12-14"),
        ("sales 7 Dec 2026.csv", "sales", "2026-12-07"),
        ("store_1_07.12.2026.csv", "store 1", "2026-12-07"),
        ("store_12_12_07_2026.csv", "store 12", "2026-12-07"),
        ("result_2026-12-07T09_15_22.123456+01_00.csv", "result", "2026-12-07 091522123456"),
        ("Jira 2026-07-14T09_15_22+0200.csv", "jira", "2026-07-14 091522"),
        ("Sales 2026-12-07 at 1.15.22 PM.csv", "sales", "2026-12-07 131522"),
        ("Survey_December+14,+2026_10.45.csv", "survey", "2026-12-14 1045"),
        ("export_3f2504e0-4f89-11d3-9a0c-0305e82c3301.csv", "export", ""),
        ("sales Dec 14-20 2026.csv", "sales", "2026-12-20"),
        ("sales 7-13 Dec 2026.csv", "sales", "2026-12-13"),
        ("sales 28 Dec - 3 Jan 2027.csv", "sales", "2027-01-03"),
        ("Report Mon Dec 07 2026.csv", "report", "2026-12-07"),
        ("Takings Tue 8 Dec.csv", "takings", "2026-12-08"),
        ("Takings Tuesday the 8th Dec.csv", "takings", "2026-12-08"),
        ("takings_2026-12-08_tue.csv", "takings", "2026-12-08"),
        ("Kasse Dienstag, 08.12.2026.csv", "kasse", "2026-12-08"),
        ("vendas terça-feira 2026-12-08.csv", "vendas", "2026-12-08"),
        ("Monday class 2026-12-07.csv", "monday class", "2026-12-07"),
        ("Black Friday 2026-11.csv", "black friday", "2026-11-01"),
        ("sales FR 2026-12-11.csv", "sales fr", "2026-12-11"),
        ("Sales%20Report%202026-12-07.csv", "sales report", "2026-12-07"),
        ("2025 Budget Dec.xlsx", "budget", "2025-12-01"),
        ("costs FY27 Q2.xlsx", "costs", "2027-04-01"),
        ("costs FY26 P11.xlsx", "costs", "2026-11-01"),
        ("costs 3Q26.xlsx", "costs", "2026-07-01"),
        ("fixed costs.csv", "fixed costs", ""),
        ("Umsatz_3_07.12.2026 09.15.csv", "umsatz 3", "2026-12-07 0915"),
        ("sales-07-12-2026-09-15.csv", "sales", "2026-12-07 0915"),
        ("Survey_January+7,+2027_09.15.csv", "survey", "2027-01-07 0915"),
        ("sales_2026_12_01_2026_12_07.csv", "sales", "2026-12-07"),
        ("sales_01.12.2026-07.12.2026.csv", "sales", "2026-12-07"),
        ("stock-out.csv", "stock out", ""),
        ("lunch-orders.csv", "lunch orders", ""),
    ],
)
def test_a_name_is_its_family_and_its_period(name, family, period):
    assert read_name(name, date(2026, 12, 15))[:2] == (family, period)


@pytest.mark.parametrize(
    "form",
    [
        "{1:%Y-%m-%d %H-%M-%S}",
        "{1:%Y%m%d_%H%M}",
        "{1:%Y%m%d%H%M%S}",
        "{1:%d.%m.%Y %H.%M}",
        "{1:%m_%d_%Y_%H_%M_%S}",
        "{1:%d-%m-%y}",
        "{1:%d%m%Y}",
        "{1:%B %d, %Y %I.%M %p}",
        "{1:%d-%b-%Y %H%M}",
        "{0:%Y-%m-%d}_{1:%Y-%m-%d}",
        "{0:%Y%m%d}-{1:%Y%m%d}",
        "{0:%d.%m.%Y}-{1:%d.%m.%Y}",
        "{0:%b %d} - {1:%b %d, %Y}",
        "{0:%d %b %Y} - {1:%d %b %Y}",
    ],
)
def test_a_year_of_names_is_one_family_in_order(form):
    for end in (datetime(2026, 1, 9) + timedelta(hours=29 * step, minutes=7 * step) for step in range(320)):
        name = f"Sales {form.format(end - timedelta(6), end)}.csv"
        family, period, *_ = read_name(name, end.date(), evidence=Evidence(end.date()))
        assert (family, period[:10]) == ("sales", str(end.date())), name


DECEMBER, NO_DATES = ("2026-12-01", "2026-12-14"), ()


@pytest.mark.parametrize(
    ("name", "span", "family", "period"),
    [
        ("store_2001.csv", DECEMBER, "store 2001", ""),
        ("store_2027.csv", DECEMBER, "store 2027", ""),
        ("store_2026.csv", NO_DATES, "store 2026", ""),
        ("store_200112.csv", DECEMBER, "store 200112", ""),
        ("sales_081226.csv", DECEMBER, "sales", "2026-12-08"),
        ("sales_120826.csv", DECEMBER, "sales", "2026-12-08"),
        ("sales_261208_0930.csv", NO_DATES, "sales", "2026-12-08 0930"),
        ("sales_040319.csv", ("2019-02-25", "2019-03-03"), "sales", "2019-03-04"),
        ("store_040319.csv", DECEMBER, "store 040319", ""),
        ("store_2001_12.csv", NO_DATES, "store 2001 12", ""),
        ("store_3_2026.csv", DECEMBER, "store 3", ""),
        ("store_2026_11.csv", DECEMBER, "store 11", ""),
        ("store_10_14.csv", DECEMBER, "store 10 14", ""),
        ("store_10_11_14.csv", DECEMBER, "store 10 11 14", ""),
        ("account_20010102.csv", NO_DATES, "account 20010102", ""),
        ("account_01022003.csv", DECEMBER, "account 01022003", ""),
        ("customer_1512345678.csv", DECEMBER, "customer 1512345678", ""),
        ("store_2001_2026-12-07.csv", NO_DATES, "store 2001", "2026-12-07"),
        ("store_2030_2026-12-07.csv", DECEMBER, "store 2030", "2026-12-07"),
        ("store_2001_12_07.csv", DECEMBER, "store 2001", "2026-12-07"),
        ("store 2001 week 50.csv", DECEMBER, "store 2001", "2026-12-07"),
        ("store 2001 Dec 2026.csv", NO_DATES, "store 2001", "2026-12-01"),
        ("2001 store Dec.csv", DECEMBER, "2001 store", "2026-12-01"),
        ("sales_2019.csv", ("2019-01-01", "2020-01-02"), "sales", "2019-01-01"),
        ("sales_11_2019.csv", ("2019-11-01", "2019-11-30"), "sales", "2019-11-01"),
        ("sales_20190304.csv", ("2019-02-25", "2019-03-03"), "sales", "2019-03-04"),
        ("sales 2019 Q3.csv", ("2019-07-01", "2019-09-30"), "sales", "2019-07-01"),
        ("sales_2019-03-04.csv", NO_DATES, "sales", "2019-03-04"),
        ("sales 24.03.2019.csv", NO_DATES, "sales", "2019-03-24"),
        ("sales Nov 2019.csv", NO_DATES, "sales", "2019-11-01"),
        ("budget FY2019.csv", NO_DATES, "budget", "2019-01-01"),
        ("sales_2019-11.csv", NO_DATES, "sales", "2019-11-01"),
        ("staff_2019-03-04.csv", ("1991-01-01", "2004-05-06"), "staff", "2019-03-04"),
        ("invoices_2026-11.csv", DECEMBER, "invoices", "2026-11-01"),
        ("invoices-2026-11.csv", DECEMBER, "invoices", "2026-11-01"),
        ("invoices_202611.csv", DECEMBER, "invoices", "2026-11-01"),
        ("Umsatz 11.2026.csv", NO_DATES, "umsatz", "2026-11-01"),
        ("centre_2001-11.csv", DECEMBER, "centre 2001 11", ""),
        ("staff 01.2027.csv", ("1991-01-01", "2004-05-06"), "staff", "2027-01-01"),
        ("shop 10 12.2026.csv", DECEMBER, "shop 10", "2026-12-01"),
        ("shop_2026-12_10.csv", DECEMBER, "shop 10", "2026-12-01"),
        ("store-11-2026.csv", DECEMBER, "store 11", ""),
        ("sales Q4 11.2026.csv", NO_DATES, "sales", "2026-11-01"),
        ("sales_Q4_2026-11.csv", NO_DATES, "sales", "2026-11-01"),
        ("sales H2 Nov 2026.csv", NO_DATES, "sales", "2026-11-01"),
        ("sales 01.11-30.11.2026.csv", NO_DATES, "sales", "2026-11-30"),
        ("sales 11.01 - 11.30.2026.csv", DECEMBER, "sales", "2026-11-30"),
        ("sales 01.-07.12.2026.csv", DECEMBER, "sales", "2026-12-07"),
        ("shop 01-07.12.2026.csv", DECEMBER, "shop 01", "2026-12-07"),
        ("sales Nov week 4.csv", NO_DATES, "sales", "2026-11-22"),
        ("sales Dec 2026 W2.csv", NO_DATES, "sales", "2026-12-08"),
        ("sales week 1 December.csv", NO_DATES, "sales", "2026-12-01"),
        ("sales_2026-12_wk2.csv", NO_DATES, "sales", "2026-12-08"),
        ("sales 2026-27 Jan.csv", NO_DATES, "sales", "2027-01-01"),
        ("sales Dec FY2025-2026.csv", NO_DATES, "sales", "2025-12-01"),
        ("sales 2026-27 Sep.csv", NO_DATES, "sales", "2026-09-01"),
        ("sales FY2027 Dec.csv", DECEMBER, "sales", "2026-12-01"),
        ("sales Nov FY27.csv", NO_DATES, "sales", "2026-11-01"),
        ("sales Nov FY25.csv", NO_DATES, "sales", "2025-11-01"),
        ("staff 2026 Q3.csv", ("1991-01-01", "2004-05-06"), "staff", "2026-07-01"),
        ("sales_2026_11.csv", NO_DATES, "sales", "2026-11-01"),
        ("staff_20261214.csv", ("1991-01-01", "2004-05-06"), "staff", "2026-12-14"),
    ],
)
def test_bare_digits_are_a_period_only_where_something_shows_it(name, span, family, period):
    today, span = date(2026, 12, 15), tuple(map(date.fromisoformat, span))
    read = read_name(name, span[1] if span else today, evidence=Evidence(today, span))
    assert (read.family, read.period if read.is_dated else "") == (family, period)


@pytest.mark.parametrize("end", ["T09_15_22.12Z", "T09_15_22.48213-05_00", " 09_00 EDT", " 09_00 CET"])
def test_a_time_may_have_any_fraction_and_a_zone(end):
    name = read_name(f"result_2026-11-09{end}.csv", date(2026, 11, 9))
    assert (name.family, name.period[:13]) == ("result", "2026-11-09 09")


@pytest.mark.parametrize(("month", "period"), [("Dec-25", "2025-12"), ("Dec-24", "2026-12")])
def test_two_digits_are_last_year_after_a_name_that_has_this_year(month, period):
    newest = None
    for name in "Nov-26", month:
        origin = Upload(id=name, file_name=f"pay {name}.csv", author="", at=0, day=date(2026, 12, 28))
        table = Table.model_construct(columns=(), origin=origin)
        newest = table.model_copy(update={"issue": issue_after(newest, origin, table)})
    assert newest.issue.period[:7] == period
