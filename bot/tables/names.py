"""The variable that holds a table in code."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Collection, Sequence

_TAKEN = {"df", "pd", "np", "plt", "today", "original", "sql", *dir(builtins), *keyword.kwlist}
ENDINGS = re.compile(r"(\.(csv|tsv|txt|xls[xm]?|ods|parquet|jsonl?|ndjson|gz|zip|pdf|docx|png|jpe?g))+$", re.IGNORECASE)
_COPY = re.compile(r" ?\([1-9]\d?\)(?=(?:\.\w{2,7}){0,2}$)")


def without_copy_number(file_name: str) -> str:
    """The name of a file before a browser saved it a second time, as `orders (1).csv`."""
    return _COPY.sub("", file_name) or file_name if ")" in file_name else file_name


def name_as_copy(name: str, file_name: str, sheet: str | None) -> str | None:
    """The other variable of a table that a copy gave a new version: `orders_1`, for `orders` from `orders (1).csv`."""
    if (first := without_copy_number(file_name)) == file_name:
        return None
    return next((variable_name(file_name, one) for one in (None, sheet) if variable_name(first, one) == name), None)


def variable_name(file_name: str, sheet: str | None = None) -> str:
    # Python normalises identifiers in this way, so any other spelling could never be looked up.
    text = unicodedata.normalize("NFKC", f"{ENDINGS.sub('', file_name)} {sheet or ''}".lower())
    letters = "".join(char if f"a{char}".isidentifier() else "_" for char in text)
    name = re.sub("_+", "_", letters).strip("_")[:80] or "table"
    if not name.isidentifier():
        return f"table_{name}"
    return f"{name}_table" if name in _TAKEN else name


def variable_names(file_name: str, sheets: Sequence[str | None], taken: Collection[str] = ()) -> list[str]:
    """A distinct name for each table of one file. A file's only table is named after the file alone."""
    names: list[str] = []
    for sheet in sheets:
        name = stem = variable_name(file_name, sheet if len(sheets) > 1 else None)
        number = 1
        while name in names or name in taken:
            number += 1
            name = f"{stem}_{number}"
        names.append(name)
    return names
