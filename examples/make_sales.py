"""Writes sales.csv: two years of orders of an invented coffee-equipment wholesaler."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

PRODUCTS = {
    "Espresso machine": ("Machines", 640.0, 3),
    "Filter brewer": ("Machines", 215.0, 5),
    "Burr grinder": ("Grinders", 189.0, 6),
    "Hand grinder": ("Grinders", 54.5, 14),
    "Gooseneck kettle": ("Accessories", 62.0, 12),
    "Milk jug": ("Accessories", 14.9, 30),
    "House blend 1 kg": ("Beans", 21.5, 60),
    "Single origin 1 kg": ("Beans", 33.0, 35),
}
REGIONS = {"North": 3, "South": 2, "East": 2.5, "West": 4}
COMMENTS = [
    "Arrived two days late",
    "The box was crushed, but nothing was broken",
    "Asked for a quote on a service contract",
    "Opening a second shop in spring",
    "Invoice had the wrong address",
    "Very happy with the quick delivery",
]


def main() -> None:
    chance = random.Random(7)
    days = [date(2025, 1, 1) + timedelta(offset) for offset in range(699)]
    busy = [
        (1 + offset / 900) * (1.5 if day.month >= 10 else 1) * (day.weekday() < 5) for offset, day in enumerate(days)
    ]
    with Path(__file__).with_name("sales.csv").open("w", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(
            ["order_id", "date", "region", "channel", "category", "product", "units", "price", "revenue", "comment"]
        )
        for number, day in enumerate(sorted(chance.choices(days, busy, k=960)), 10_001):
            product = chance.choice(list(PRODUCTS))
            category, price, most = PRODUCTS[product]
            price = round(price * (1.04 if day.year == 2026 else 1), 2)
            units = chance.randint(1, most)
            region = chance.choices(list(REGIONS), list(REGIONS.values()))[0]
            channel = chance.choices(["Online", "Phone", "Trade fair"], [6, 3, 1])[0]
            comment = chance.choice(COMMENTS) if chance.random() < 0.08 else ""
            rows.writerow(
                [f"A{number}", day, region, channel, category, product, units, price, round(units * price, 2), comment]
            )


if __name__ == "__main__":
    main()
