"""Finds tables that were pasted into a message between code fences."""

import csv
import json
import re
from collections import Counter

_FENCED = re.compile(r"(`{3,})(.*?)\1", re.DOTALL)
_DATA_LANGUAGES = ("csv", "tsv", "json", "jsonl", "text", "txt", "md", "markdown")
_CODE = re.compile(
    r"""(?mx)^\s*(?:import\s\w|from\s\S+\simport|def\s\w+\(|for\s.*:\s*$|if\s.*:\s*$|return\b|Traceback|File\s"|>>>|\$\s
    |[\w.]+(?:\[[^\]]*\])?(?:,\s*\w+)*\s*(?:=|<-|\+=)\s*\S|[\w.]+[\w\]]\(.*\)[;,]?\s*$|\w+(?:\[[^\]]*\])*\.\w+\(
    |(?i:select\s(?:.*\sfrom\s|.*,|\*|distinct\s)|insert\sinto\s|create\s(?:table|view)\s|(?:group|order)\sby\s))"""
)


def split_pasted(text: str) -> tuple[str, list[str]]:
    """The message without its tables, and the tables. Code stays in the message."""
    tables = []

    def take(block: re.Match[str]) -> str:
        if (table := _table_in(block[2])) is None:
            return block[0]
        tables.append(table)
        return " "

    rest = _FENCED.sub(take, text)
    return (rest.strip() if tables else text), tables


def is_aligned(text: str) -> bool:
    """Whether the columns are set apart by runs of spaces, which is what chat makes of tabs."""
    rows = [re.split(" {2,}", line.strip()) for line in text.splitlines()[:50] if line.strip()]
    is_delimited = all(re.search(r",(?!\d)", "".join(row)) for row in rows)
    return len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1 and not is_delimited


def _table_in(block: str) -> str | None:
    # Slack puts no line break after the fence, so a first word is only a language if it stands alone.
    first, _, rest = block.partition("\n")
    language = first.strip().lower()
    if language in _DATA_LANGUAGES:
        block = rest
    elif re.fullmatch(r"py(thon)?|sql|r|js|(ba)?sh|ya?ml", language):
        return None
    lines = [line for line in block.splitlines() if line.strip()][:50]
    is_table = language in ("csv", "tsv") or _is_records(block) or (len(lines) > 1 and _is_grid(lines))
    return block.strip("\r\n") + "\n" if is_table and lines else None


def _is_records(block: str) -> bool:
    for text in block, f"[{','.join(block.strip().splitlines())}]":
        try:
            records = json.loads(text)
        except (ValueError, RecursionError):
            continue
        return isinstance(records, list) and bool(records) and all(isinstance(record, dict) for record in records)
    return False


def _is_grid(lines: list[str]) -> bool:
    if _CODE.match(lines[0]) or sum(bool(_CODE.match(line)) for line in lines) > len(lines) / 3:
        return False
    for separator in ",\t;|":
        rows = [next(csv.reader([line[:10_000].rstrip(separator)], delimiter=separator), []) for line in lines]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths.total() >= max(2, 0.6 * len(lines)) and (max(widths.values()) > 1 or separator in lines[1][-1:]):
            return True
    is_spaced = len({len(line.split()) for line in lines}) == 1
    has_numbers = all(re.search(r"(^|\s)[-$€£]?[\d.,]+%?(\s|$)", line) for line in lines[1:])
    return is_aligned("\n".join(lines)) or (is_spaced and has_numbers and len(lines) > 2)
