"""Makes one distinct name for each column from the header's rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.conversion.spellings import Kind, kind_of
from bot.tables.grid import Grid, Row
from bot.tables.layout.header import spread
from bot.tables.layout.shape import is_year

_THOUSANDS = re.compile(r"^[^\d(]{1,5}000s?$")


def name_columns(header: Grid, body: Grid) -> tuple[list[str], Grid, list[Notice]]:
    names, used, notices = names_for(header, [column.null_count < len(body) for column in body.cells.columns])
    return names, replace(body, cells=body.cells.select(used)), notices


def names_for(header: Grid, filled: Sequence[bool]) -> tuple[list[str], list[int], list[Notice]]:
    """The names and places of the columns that have a name or are `filled`, and notices."""
    names = _header_names(header)
    # Over empty columns, a caption and its figure name nothing. Beside other figures, it may be one of a series.
    figures = [index for index, name in enumerate(names) if kind_of(name or None) in (Kind.NUMBER, Kind.DATE)]
    idle = [index for index in figures if index and any(filled) and not any(filled[index - 1 : index + 1])]
    for index in idle:
        if names[index - 1].endswith(":") or (idle == figures and index - 1 not in idle and not is_year(names[index])):
            names[index - 1 : index + 1] = "", ""
    used = [index for index, is_filled in enumerate(filled) if names[index] or is_filled]
    names = [names[index] for index in used]
    distinct = distinct_names(names)
    renamed = [new for old, new in zip(names, distinct, strict=True) if old and old != new]
    notices = [Notice(NoticeKind.NAMES_SHARED, columns=renamed)] if renamed else []
    return distinct, used, notices


def captions(header: Grid, used: Collection[str]) -> list[str]:
    """The lines that stand in the header's rows and name none of the columns."""
    rest = replace(header, cells=header.cells.select([one for one in header.cells.column_names if one not in used]))
    return [" | ".join(filter(None, row)) for row in rest.rows(0, len(rest)) if any(row)]


def _header_names(header: Grid) -> list[str]:
    """Each column's name, joined from the header's rows from top to bottom. One with no name gets ""."""
    rows = header.rows(0, len(header))
    if not rows:
        return [""] * header.cells.num_columns
    levels = [_over_group(header, index, rows) for index in range(len(rows))]
    # In brackets, a scale such as $000 need not be said in a question.
    levels[1:] = [tuple(one and _THOUSANDS.sub(r"(\g<0>)", one) for one in level) for level in levels[1:]]
    return [" ".join(" ".join(dict.fromkeys(filter(None, parts))).split()) for parts in zip(*levels, strict=True)]


def _over_group(header: Grid, level: int, rows: Sequence[Row]) -> Row:
    row = list(rows[level])
    spans = [header.merged.get((int(header.numbers[level]), column), 1) for column in header.cells.column_names]
    if max(spans) > 1:
        for index, span in enumerate(spans):
            row[index : index + span] = [row[index]] * len(row[index : index + span])
        return tuple(row)
    has_names_below = [any(below[index] for below in rows[level + 1 :]) for index in range(len(row))]
    # A name with nothing under it stands for its own column alone.
    heads = tuple(cell if cell is None or below else " " for cell, below in zip(row, has_names_below, strict=True))
    places = zip(row, spread(heads), has_names_below, strict=True)
    return tuple(cell or (group if below else None) for cell, group, below in places)


def distinct_names(names: Sequence[str]) -> list[str]:
    given, taken = set(names), dict[str, None]()
    for index, name in enumerate(names, 1):
        stem = candidate = name or f"column_{index}"
        number = 1
        while candidate in taken or (candidate != name and candidate in given):
            number += 1
            candidate = f"{stem}_{number}"
        taken[candidate] = None
    return list(taken)
