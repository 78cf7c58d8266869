"""Turns a table block into one that people can sort."""

import re
from collections.abc import Sequence

from adapters.slack.piece import Block

_FEWEST_ROWS, _PAGE = 6, 30
_NUMBER = re.compile(r"([-+−]?)[$€£¥]?(-?(?:\d{1,3}(?:,\d{3}){1,6}|\d{1,15})(?:\.\d+)?)(\D{0,12})")
_FIGURES = re.compile(r"\W{0,2}\d(?!\d{3}-(\d\d|Q\d|W\d\d)\b)")
"""Such a text sorts wrongly as text, unless it is a date that starts with its year."""


def sortable(block: Block) -> Block:
    """The block itself unless it is a table that would sort rightly. A total's row, which is bold, would not.

    Nor would a gap among numbers: Slack sorts a column as text unless every cell is a number.
    """
    rows = block["rows"] if block["type"] == "table" else []
    if len(rows) <= _FEWEST_ROWS or any(cell["type"] != "raw_text" for row in rows for cell in row):
        return block
    columns = []
    for cells, setting in zip(zip(*rows[1:], strict=True), block["column_settings"], strict=True):
        if (column := _as_numbers(cells)) is None and (
            setting["align"] == "right" or any(_FIGURES.match(cell["text"]) for cell in cells)
        ):
            return block
        columns.append(column or cells)
    caption = ", ".join(cell["text"].strip() for cell in rows[0] if cell["text"].strip())[:100] or "Table"
    table = {"type": "data_table", "caption": caption, "rows": [rows[0], *map(list, zip(*columns, strict=True))]}
    kept = {"block_id": block["block_id"]} if "block_id" in block else {}
    return table | kept | {"page_size": min(len(rows) - 1, _PAGE)}


def _as_numbers(cells: Sequence[Block]) -> list[Block] | None:
    texts = [cell["text"] for cell in cells]
    if not all(found := list(map(_NUMBER.fullmatch, texts))):
        return None
    # 900K and 5M, or 3 days and 2 weeks, are not in one unit.
    if len({one[3].strip().removesuffix("s") for one in filter(None, found) if float(one[2].replace(",", ""))}) > 1:
        return None
    # Beside 987, 1.234 may be a thousand and more.
    if any(re.search(r"\.\d{3}\b", text) for text in texts) and not all("." in text for text in texts):
        return None
    return [
        {
            "type": "raw_number",
            "value": float(one[2].replace(",", "")) * (-1 if one[1] in ("-", "−") else 1),
            "text": one[0],
        }
        for one in filter(None, found)
    ]
