"""Invented weekly exports. Each function gives one week's file, with the column `row` that says which row is which."""

import random

import pandas as pd

START = pd.Timestamp("2026-11-02")
PEOPLE = [f"{first} {last}" for first in ("Al", "Bo", "Cy", "Di") for last in ("Fox", "Ray", "Lee")]
PRICES = {"tea": 3.5, "jam": 4.25, "bun": 2.0, "pie": 7.5, "egg": 1.25}


def events(seed, a_day):
    """Four weeks of things that happened, in order."""
    chance, rows = random.Random(seed), range(28 * a_day)
    return pd.DataFrame(
        {
            "row": row,
            "date": START + pd.Timedelta(days=row // a_day),
            "who": f"Firm {chr(65 + chance.randrange(26))}{chr(97 + chance.randrange(3))}",
            "item": chance.choice(list(PRICES)),
            "n": chance.randrange(100, 90_000) / 100,
            "lasts": chance.randrange(1, 20),
        }
        for row in rows
    )


def until(week):
    return START + pd.Timedelta(weeks=week)


def bank(seed, week, a_day):
    """The last two rows are pending, and the next file has them as posted."""
    rows = events(seed, a_day)[max(0, 7 * a_day * (week - 1) - 2) : 7 * a_day * week]
    return rows[["row", "date", "who", "n"]].assign(status=["posted"] * (len(rows) - 2) + ["pending"] * 2)


def ageing(seed, week, a_day):
    rows = events(seed, a_day)
    rows["days overdue"] = (until(week) - rows.date).dt.days
    return rows[rows["days overdue"].between(1, rows.lasts + 4)][["row", "who", "n", "days overdue"]]


def dated_ageing(seed, week, a_day):
    rows = ageing(seed, week, a_day).merge(events(seed, a_day)[["row", "date"]])
    return rows.assign(interest=(rows.n * rows["days overdue"] / 1000).round(2), report=until(week))


def crm(seed, week, a_day):
    rows = events(seed, a_day)[: 7 * a_day * week]
    deal = rows.who + " " + rows["item"] + " " + rows.row.map(lambda row: chr(97 + row % 26))
    stages = [["lead", "demo", "offer", "won"][week - 1 - row // (7 * a_day)] for row in rows.row]
    return rows[["row", "n"]].assign(deal=deal, stage=stages, **{"last modified": until(week)})


def tickets(seed, week, a_day):
    rows = events(seed, a_day)[max(0, 7 * a_day * (week - 1) - 5) : 7 * a_day * week]
    return rows[["row", "who"]].assign(**{"ticket id": rows.row * 3 + 7000}, date=until(week), n=rows.lasts * week)


def ad_spend(seed, week, a_day):
    """The figures of the last two days are revised."""
    chance, days = random.Random(f"{seed} {week}"), range(max(0, 7 * week - 9), 7 * week)
    grid = [(day, name) for day in days for name in list(PRICES)[: a_day + 1]]
    return pd.DataFrame(
        {"row": f"{day} {name}", "date": START + pd.Timedelta(days=day), "campaign": name}
        | {"clicks": chance.randrange(900), "n": chance.randrange(9000) / 100}
        for day, name in grid
    )


def cut_at_noon(seed, week, a_day):
    return events(seed, a_day)[7 * a_day * (week - 1) + a_day // 2 : 7 * a_day * week + a_day // 2].drop(
        columns="lasts"
    )


def numbered_orders(seed, week, a_day):
    rows = events(seed, a_day)[7 * a_day * (week - 1) : 7 * a_day * week]
    return pd.DataFrame({"id": range(1, len(rows) + 1)}, rows.index).join(rows[["row", "date", "who", "n"]])


def visits(seed, week, a_day):
    rows = events(seed, a_day)[7 * a_day * (week - 1) : 7 * a_day * week]
    customers = random.Random(f"{seed} {week}").sample(range(100, 100 + 2 * len(rows)), len(rows))
    return rows[["row", "date"]].assign(customer_id=customers, n=rows["item"].map(PRICES))


def timesheet(seed, week, a_day):
    days = [until(week - 1) + pd.Timedelta(days=day) for day in range(5)]
    return pd.DataFrame({"row": f"{day} {who}", "date": day, "person": who, "n": 8} for day in days for who in PEOPLE)


def payroll(seed, week, a_day):
    return pd.DataFrame(
        {"row": f"{week} {who}", "employee no": 410 + 3 * at, "name": who, "pay date": until(week), "n": 900 + 35 * at}
        | {"hire date": START - pd.Timedelta(days=90 * at + 40)}
        for at, who in enumerate(PEOPLE)
    )


def survey(seed, week, a_day):
    rows = events(seed, a_day)[7 * a_day * (week - 1) : 7 * a_day * week]
    return rows[["row", "item"]].assign(submitted=rows.date + pd.to_timedelta(rows.n, "min"), n=rows.lasts % 5)


def inventory(seed, week, a_day):
    chance = random.Random(f"{seed} {week}")
    return pd.DataFrame(
        {"row": at, "sku": f"K{at * 7 + 10}", "name": who, "cost": 2.5 + at, "n": chance.randrange(500)}
        for at, who in enumerate(PEOPLE)
    )


OVERLAPPING = [bank, ageing, dated_ageing, crm, tickets, ad_spend, inventory]
APART = [cut_at_noon, numbered_orders, visits, timesheet, payroll, survey]
