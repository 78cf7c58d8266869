"""Finds tables that were pasted into a message: between code fences, or as rows with tabs."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

_FENCE = re.compile("`{3,10}")
_MAX_BLOCKS = 20
"""In one message. Any more stay part of its words."""
_TAB = re.compile(r"\t|(?<=\S) {4,}+(?=\S)")
"""Discord turns a tab into four spaces."""
_LIST_ITEM = re.compile(r"\s*(?:[-*•◦▪·o]|\w{1,2}[.)])\s")
_DATA_LANGUAGES = ("csv", "tsv", "json", "jsonl", "text", "txt", "md", "markdown")
_CODE = re.compile(
    r"""(?mx)^\s*(?:import\s\w|from\s\S+\simport|def\s\w+\(|for\s.*:\s*$|if\s.*:\s*$|return\b|Traceback|File\s"|>>>|\$\s
    |[\w.]+(?:\[[^\]]*\])?(?:,\s*\w+)*\s*(?:=|<-|\+=)\s*\S|[\w.]+[\w\]]\(.*\)[;,]?\s*$|\w+(?:\[[^\]]*\])*\.\w+\(
    |(?i:select\s(?:.*\sfrom\s|.*,|\*|distinct\s)|insert\sinto\s|create\s(?:table|view)\s|(?:group|order)\sby\s))"""
)


def split_pasted(text: str) -> tuple[str, list[str]]:
    """The message without its tables, and the tables. Code stays in the message."""
    words, tables, done = [], [], 0
    for start, end, table in islice(_blocks(text), _MAX_BLOCKS):
        if table is not None:
            words.append(text[done:start])
            tables.append(table)
            done = end
    return (" ".join([*words, text[done:]]).strip() if tables else text), tables


def _blocks(text: str) -> Iterator[tuple[int, int, str | None]]:
    """Where each fenced block or run of rows starts and ends, and its table if it is one."""
    done = 0
    while opening := _FENCE.search(text, done):
        fence = opening[0] if text.find(opening[0], opening.end()) >= 0 else "```"
        if (closing := text.find(fence, opening.end())) < 0:
            break
        yield from _rows_with_tabs(text, done, opening.start())
        done = closing + len(fence)
        yield opening.start(), done, _table_in(text[opening.end() : closing])
    yield from _rows_with_tabs(text, done, len(text))


def _rows_with_tabs(text: str, start: int, end: int) -> Iterator[tuple[int, int, str | None]]:
    rows: list[str] = []
    for line in [*text[start:end].split("\n"), None]:
        if line is not None and rows and _ends_in_quotes(rows[-1]):
            rows[-1] += f"\n{line}"
        elif line is not None and _TAB.search(line):
            rows.append(line)
        else:
            size = sum(len(row) + 1 for row in rows)
            if len(rows) > 1:
                # The question may be on the header's line.
                asked = re.match(r"(?:(?! {4})[^\t])*[?:] ++(?=\S)", rows[0])
                rows[0] = rows[0][(skipped := asked.end() if asked else 0) :]
                yield start + skipped, start + size - 1, "\n".join(rows) + "\n" if _are_cells(rows) else None
            start, rows = start + size + len(line or "") + 1, []


def _ends_in_quotes(row: str) -> bool:
    """Whether the row ends inside a short quoted cell, as a spreadsheet pastes one that has a line break."""
    cell = row[-2000:].rpartition("\t")[2]
    return len(cell) < 2000 and cell.startswith('"') and cell.count('"') % 2 == 1


def _are_cells(rows: list[str]) -> bool:
    rows = rows[:50]
    if _is_code(rows) or all(map(_LIST_ITEM.match, rows)):
        return False
    if all("\t" in row for row in rows):
        return sum("\t" in row.strip() for row in rows) > len(rows) / 2 or "\t" in rows[-1].strip()
    return is_aligned("\n".join(rows)) and any(map(str.isdigit, "".join(rows)))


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


def _is_code(lines: list[str]) -> bool:
    looks = [bool(_CODE.match(line[:1000])) for line in lines]
    return looks[0] or sum(looks) > len(lines) / 3


def _is_grid(lines: list[str]) -> bool:
    if _is_code(lines):
        return False
    for separator in ",\t;|":
        rows = [next(csv.reader([line[:10_000].rstrip(separator)], delimiter=separator), []) for line in lines]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths.total() >= max(2, 0.6 * len(lines)) and (max(widths.values()) > 1 or separator in lines[1][-1:]):
            return True
    is_spaced = len({len(line.split()) for line in lines}) == 1
    has_numbers = all(re.search(r"(^|\s)[-$€£]?[\d.,]+%?(\s|$)", line) for line in lines[1:])
    return is_aligned("\n".join(lines)) or (is_spaced and has_numbers and len(lines) > 2)
