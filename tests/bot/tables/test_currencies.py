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
    "FX rate,Tax rate,Discount %,Amount USD,amount_eur,Value (£),Base amount,Weight (kg),Menge,IsPaid"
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


async def test_an_amount_has_a_figure_for_each_currency_and_a_quantity_has_one(planner):
    data = b"Customer,Currency,Quantity,Outstanding\nAcme,GBP,2,70.25\nBolt,EUR,7,80.50\nKato,GBP,4,10.50\n"
    text = (await planner.ask("total outstanding", {"owed.csv": data})).text
    assert "| GBP | 80.75 |" in text
    assert "| EUR | 80.5" in text
    assert "**13**" in (await planner.ask("total quantity")).text
