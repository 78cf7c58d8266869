"""One table of planted identifiers, in each format and encoding."""

import io
import re
import zipfile

import pandas as pd
from fpdf import FPDF

PLANTED = re.compile(r"(?i)wvj|5550\W?1\d\d|P88\d{5}|4111\W?1111|NWBK|7946\W?0")
"""The passports and phones have no shape of their own, and are known only by their columns."""
PEOPLE = pd.DataFrame(
    {
        "email": [f"wvjörg{n}@example.com" for n in range(6)],
        "phone": [f"5550 1{n}0" for n in range(6)],
        "passport": [f"P8812{n}45" for n in range(6)],
        "card number": ["4111 1111 1111 1111"] * 6,
        "remark": ["Pay to GB29 NWBK 6016 1331 9268 19", "Ring 020 7946 0958 when it is late"] * 3,
        "owes": [10, 20, 90, 40, 50, 60],
    }
)


def files():
    text, workbook, archive, pdf = PEOPLE.to_csv(index=False), io.BytesIO(), io.BytesIO(), FPDF("L")
    PEOPLE.to_excel(workbook, index=False)
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("zipped.csv", text)
    pdf.add_page()
    pdf.set_font("Helvetica", size=8)
    with pdf.table([list(PEOPLE), *PEOPLE.astype(str).values.tolist()]):
        pass
    return {
        "wide.tsv": PEOPLE.to_csv(index=False, sep="\t").encode("utf-16"),
        "western.csv": PEOPLE.to_csv(index=False, sep=";").encode("cp1252"),
        "book.xlsx": workbook.getvalue(),
        "records.json": PEOPLE.to_json(orient="records").encode(),
        "columns.parquet": PEOPLE.to_parquet(),
        "page.html": PEOPLE.to_html(index=False).encode(),
        "zipped.zip": archive.getvalue(),
        "printed.pdf": bytes(pdf.output()),
    }


def planted_in(text):
    """Pictures, digests and stand-ins are long runs of letters, in which a mark could turn up by chance."""
    text = re.sub(r"[A-Za-z0-9+/=]{60,}|\b[0-9a-f]{16,}\b", "", text)
    return sorted({text[max(0, one.start() - 40) : one.end() + 20] for one in PLANTED.finditer(text)})[:3]
