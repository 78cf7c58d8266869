"""Makes PDF files and pictures for tests."""

import io
import random
from datetime import date, timedelta

from fpdf import FPDF
from PIL import Image

PAYEES = ["Corner Shop", "City Water Ltd", "Rail ticket to York", "Cafe 22", "Salary"]


def entries(count, seed=0):
    """Each has a day, a payee and cents, which are negative when paid out."""
    dice = random.Random(seed)
    return [
        (date(2024, 3, 1) + timedelta(n // 3), payee, dice.randint(100, 250_000) * (1 if payee == "Salary" else -1))
        for n in range(count)
        for payee in [dice.choice(PAYEES)]
    ]


def money(cents):
    return f"{abs(cents) / 100:,.2f}"


def statement(rows, *, font="Helvetica", repeats_header=True, wraps=False, dates_once=False, lost=None, border=0):
    """A bank statement, 30 entries to a page, with a running balance and a total. Entry `lost` is not printed."""
    pdf = FPDF()
    pdf.set_auto_page_break(False)
    pdf.set_font(font, size=9)

    def line(*cells, border=border):
        for width, align, cell in zip((26, 72, 28, 28, 32), "LLRRR", cells, strict=False):
            pdf.cell(width, 5, cell, align=align, border=border)
        pdf.ln()

    balance, last_day = 10**7, None
    for number, (day, payee, cents) in enumerate(rows):
        if not number % 30:
            pdf.add_page()
            pdf.text(10, 288, "Example Bank is a made-up bank. Please check this statement and tell us of any mistake.")
            pdf.text(180, 288, f"Page {pdf.page}")
            line("Example Bank", "", "", "Account", "12345678", border=0)
            if not number:
                line("Statement for March 2024. Amounts are in GBP.", border=0)
            pdf.ln(8)
            if repeats_header or not number:
                line("Date", "Description", "Paid out", "Paid in", "Balance")
        balance += cents
        shown = "" if dates_once and day == last_day else f"{day:%d %b %Y}"
        last_day = day
        if number != lost:
            line(shown, payee, *((money(cents), "") if cents < 0 else ("", money(cents))), money(balance))
        if wraps and payee == "Cafe 22":
            line("", "Card ending 4471")
    line("", "Total", *(money(sum(row[2] for row in rows if row[2] * sign > 0)) for sign in (-1, 1)), "")
    return bytes(pdf.output())


def picture(kind="PNG", size=(300, 120)):
    Image.new("RGB", size, "grey").save(saved := io.BytesIO(), kind)
    return saved.getvalue()


def scan(pages):
    pdf = FPDF()
    for _ in range(pages):
        pdf.add_page()
        pdf.image(io.BytesIO(picture(size=(200, 280))), w=180)
    return bytes(pdf.output())
