"""Lists the columns that are taken for personal, in every table under a folder, and times the judging.

python benchmarks/personal_columns.py ../shared/data
"""

import sys
import time
from collections import Counter
from pathlib import Path

from bot.tables.personal.judging import personal_kinds
from bot.tables.reader import read_file
from bot.tables.sheet import Unreadable

_NOT_TABLES = {"README.md", "questions.jsonl", "expected.jsonl"}


def main(folder: Path) -> None:
    counts: Counter[str] = Counter()
    reading = judging = 0.0
    for path in sorted(one for one in folder.rglob("*") if one.is_file() and one.name not in _NOT_TABLES):
        started = time.process_time()
        try:
            sheets = read_file(path.read_bytes())
        except Unreadable:
            counts["files refused"] += 1
            continue
        reading += (read := time.process_time()) - started
        judged = [(sheet, personal_kinds(sheet.data)) for sheet in sheets]
        judging += time.process_time() - read
        counts.update({"files": 1, "tables": len(sheets), "columns": sum(len(kinds) for _, kinds in judged)})
        for sheet, kinds in judged:
            for name, column, kind in zip(sheet.data.column_names, sheet.data.columns, kinds, strict=True):
                if kind:
                    counts["taken for personal"] += 1
                    examples = ", ".join(str(one)[:30] for one in column.drop_null().unique()[:3].to_pylist())
                    print(f"{path.relative_to(folder)}\t{name}\t{kind}\t{examples}")
    print(", ".join(f"{count:,} {what}" for what, count in counts.items()))
    print(f"Judging took {judging / reading:.1%} of the time that reading took.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
