"""Works out how delimited text is written, from its first lines."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

from bot.tables.conversion.spellings import Kind, kind_of

_PRIORS = {"\t": 1.1, ";": 1.05, "|": 1.0, ",": 1.0, "\x1f": 1.0, "^": 0.7, "~": 0.7, "#": 0.7, ":": 0.5, " ": 0.5}
_USUAL = "\t;|,"
_LINES = 150


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None
    is_padded: bool = False
    """Spaces follow the separator, even before a quote."""

    def rows(self, text: str) -> list[list[str]]:
        # The limit belongs to the process, and other code sets it too.
        csv.field_size_limit(2**30)
        lines = io.StringIO(text, newline="")
        return list(
            csv.reader(
                map(str.strip, lines) if self.separator == " " else lines,
                delimiter=self.separator,
                quotechar=self.quote,
                quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
                escapechar=self.escape,
                skipinitialspace=self.is_padded,
            )
        )


ONE_COLUMN = Dialect("\x1f")


@lru_cache(maxsize=1)  # Every piece of a large file has the same first lines.
def find_dialect(sample: str, separator: str | None = None) -> Dialect:
    """The dialect that gives the most even rows and the tidiest cells."""
    sample = "".join(io.StringIO(sample, newline="").readlines()[:_LINES])
    separators = [separator] if separator else [mark for mark in _PRIORS if mark in sample]
    scores: dict[Dialect, float] = {}
    for mark in separators:
        # No score passes this.
        if 1.1 * _PRIORS.get(mark, 1) > max(scores.values(), default=0):
            scores |= {dialect: _score(dialect, sample) for dialect in _variants(mark, sample)}
    best = max(scores, key=lambda dialect: scores[dialect], default=ONE_COLUMN)
    return best if separator or scores.get(best) else ONE_COLUMN


def _variants(separator: str, sample: str) -> list[Dialect]:
    """The dialects to try with this separator. The plainest comes first, and so wins a tie."""
    plain = Dialect(separator, is_padded=separator == " " or bool(re.search(f'{re.escape(separator)} +"', sample)))
    variants = [replace(plain, is_padded=separator == " "), plain]
    if '\\"' in sample or f"\\{separator}" in sample:
        variants.append(replace(plain, escape="\\"))
    if re.search(rf"(?m)(^|{re.escape(separator)})'[^'\n]*' *({re.escape(separator)}|\r?$)", sample):
        variants.append(replace(plain, quote="'", is_padded=plain.is_padded or f"{separator} " in sample))
    # Quotes that each enclose a whole cell are meant, even if ignoring them would make the rows more even.
    mark = re.escape(separator)
    if '"' in re.sub(rf'(?m)(?:^|(?<={mark}))"(?:[^"\r\n]|"")*+"(?={mark}|\r|$)', "", sample):
        variants.append(replace(plain, quote=None))
    return list(dict.fromkeys(variants))


def _score(dialect: Dialect, sample: str) -> float:
    rows = [row for row in dialect.rows(sample) if row and not (len(row) == 1 and row[0].startswith("#"))]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width = max(widths, key=lambda width: (widths[width] * width**0.5, width))
    even = [row for row in rows if len(row) == width]
    is_all_quoted = not dialect.quote and all(len(row) < 2 for row in Dialect(dialect.separator).rows(sample)[:20])
    if (is_all_quoted and not sample.count('"') % 2) or _is_one_column(dialect, rows, even):
        return 0
    evenness = (len(even) + 0.3 * (widths.total() - len(even))) / len(rows)
    cells = [cell.strip() for row in even[:40] for cell in row[:50]]
    tidiness = sum(map(_tidiness, cells)) / len(cells)
    return _PRIORS.get(dialect.separator, 1) * evenness * (0.1 + tidiness) * (1 - 0.5 / width)


def _tidiness(cell: str) -> float:
    if kind_of(cell) != Kind.TEXT:
        return 1
    if (
        cell[0] in "\"'"
        or cell.count('"') % 2
        or cell[-1] == "\\"
        or '\\"' in cell
        or re.search(r"[\t|]|;(?! )|\w#\w+#|\n.*,.*,", cell)
    ):
        return 0.2
    return 0.5 if re.search(r",\S", cell) else 0.9


def _is_one_column(dialect: Dialect, rows: list[list[str]], even: list[list[str]]) -> bool:
    """Whether the mark is part of the values, as in 1,5 or "Smith, John" under a one-word header."""
    if dialect.separator not in _USUAL:
        has_values = any(kind_of(cell) == Kind.NUMBER for cell in even[-1])
        is_whole = kind_of(dialect.separator.join(even[-1])) != Kind.TEXT
        return (
            len(even) < max(2, 0.9 * len(rows))
            or len(rows[0]) == 1
            or is_whole
            or (dialect.separator == "#" and (len(even[0]) < 3 or not even[-1][0]))
            or (dialect.separator in " :" and not has_values)
        )
    if len(rows[0]) > 1:
        return False
    split = [row for row in rows if len(row) > 1]
    after_first = rows[rows.index(even[0]) :]
    # Notes may outnumber the rows of a table, which then come in one run and hold figures.
    is_run = len(even) > 3 and after_first[: len(even)] == even and kind_of(even[-1][-1].strip()) != Kind.TEXT
    if (len(even) < 0.4 * len(after_first) and not is_run) or (len(even) == 1 and len(rows) > 2):
        return True
    return dialect.separator == "," and (
        all(kind_of(",".join(row).strip()) != Kind.TEXT and sum("." in cell for cell in row) < 2 for row in split)
        or (
            len(even[0]) < 4
            and all(cell.startswith(" ") for row in split for cell in row[1:])
            and kind_of(even[-1][-1].strip()) == Kind.TEXT
        )
    )
