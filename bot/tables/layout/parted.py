"""Doubts the tables of one sheet or document that line up so well that they may be parts of one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.file_names import stem_of
from bot.tables.grid import TEXT
from bot.tables.sheet import Sheet


def doubting_parts(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Gives a doubt to those that line up, unless a sheet's titles differ in more than a period or a number."""
    parts: set[int] = set()
    titles = cache(lambda place: {stem_of(one.text[:80]) for one in sheets[place].asides if one.kind == "above"})
    for first, later in combinations((n for n, one in enumerate(sheets) if not one.choices.keep_doubted), 2):
        one, other = sheets[first], sheets[later]
        # What stands over a page's table may be only the page's head.
        if _line_up(one, other) and (one.document or titles(later) <= titles(first) | {""}):
            parts |= {first, later}
    doubt = Notice(NoticeKind.TABLE_IN_PARTS)
    return [replace(one, notices=(*one.notices, doubt)) if n in parts else one for n, one in enumerate(sheets)]


def _line_up(one: Sheet, other: Sheet) -> bool:
    """Whether they have the same kinds of column and mostly the same names."""
    fields = [*zip(one.data.schema, other.data.schema, strict=False)]
    same = [a.name.casefold() == b.name.casefold() and not a.name.startswith("column_") for a, b in fields]
    if sum(same) < max(2, one.data.num_columns / 2, other.data.num_columns / 2):
        return False
    # The first name often says what the table lists, as Income and Costs do.
    is_typed_alike = all((a.type == TEXT) == (b.type == TEXT) for a, b in fields)
    return is_typed_alike and fields[0][0].name[:4] == fields[0][1].name[:4]
