"""All that a sheet or a page holds beside its table, with its values. Code gets it from `set_aside(df)`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bot.tables.choices import Choices
from bot.tables.conversion.converted import Converted, Habits
from bot.tables.conversion.numbers import to_numbers
from bot.tables.conversion.spellings import AMOUNT
from bot.tables.grid import TEXT, Grid, Mask, without
from bot.tables.stored import SET_ASIDE


def rows_aside(
    rows: Grid, known: Mapping[int, str], span: tuple[int, int], numbers: Mapping[str, tuple[str, Habits]]
) -> pa.Table:
    """The rows as a table of what was set aside.

    `known` has the kinds of some rows, and `span` the table's first and last. `numbers` is from `number_habits`.
    """
    places = np.where(rows.numbers < span[0], "above", np.where(rows.numbers > span[1], "below", "other")).tolist()
    kinds = [known.get(number, place) for number, place in zip(rows.numbers.tolist(), places, strict=True)]
    cells = rows.cells.columns
    words = [without(one, pc.match_substring_regex(one, f"^{AMOUNT}$").fill_null(False)) for one in cells]
    text = pc.binary_join_element_wise(*cells, pa.scalar(" | ", TEXT), null_handling="skip")
    table = pa.table([rows.numbers, pa.array(kinds, TEXT), pc.coalesce(*words), text], schema=SET_ASIDE)
    for name, (place, habits) in numbers.items():
        if place in rows.cells.column_names and (own := rows.cells[place]).null_count < len(own):
            values = to_numbers(own.combine_chunks().fill_null(""), habits).values.cast(pa.float64(), safe=False)
            table = table.append_column(f"{name} (column)" if name in SET_ASIDE.names else name, values)
    return table


def cells_aside(body: Grid, lost: Mapping[int, Mask], names: Sequence[str]) -> list[pa.Table]:
    """The cells that count as missing, each labelled with its column's name."""
    return [
        _table(body.numbers[rows], "cell", [names[place]] * int(rows.sum()), body.cells[place].filter(rows))
        for place, rows in lost.items()
    ]


def lines_aside(lines: Sequence[str], kind: str) -> pa.Table:
    """A document's text outside its tables."""
    return _table([None] * len(lines), kind, [line.partition(" | ")[0] for line in lines], lines)


def number_habits(
    names: Sequence[str], columns: Sequence[Converted], body: Grid, choices: Choices, proved: Choices
) -> dict[str, tuple[str, Habits]]:
    """What `rows_aside` needs to read a figure as its column's own were read."""
    habits = {}
    for name, column, place in zip(names, columns, body.cells.column_names, strict=True):
        if column.values.type in (pa.int64(), pa.float64()):
            mark = "." if place in body.stored_decimals else choices.decimal or column.proved.decimal or proved.decimal
            habits[name] = place, Habits(replace(choices, decimal=mark), separator=body.separator)
    return habits


def together(parts: Iterable[pa.Table]) -> pa.Table | None:
    filled = [part for part in parts if len(part)]
    return pa.concat_tables(filled, promote_options="default") if filled else None


def _table(rows: Sequence[None] | np.ndarray, kind: str, labels: Sequence[str], texts: object) -> pa.Table:
    return pa.table([rows, [kind] * len(labels), labels, texts], schema=SET_ASIDE)
