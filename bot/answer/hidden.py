"""Tells people which of a table's values are tokens, where that is news or could change an answer."""

from collections.abc import Sequence

from bot.messages import Step
from bot.tables.table import Table
from bot.text.shortening import first_few

_LISTED = 12


def hidden_notices(uploads: Sequence[Table], sources: Sequence[Table], steps: Sequence[Step]) -> list[str]:
    """For every such column of the new tables, and for those of the answer's tables that its code names."""
    code = "\n".join(step.input for step in steps if step.cell)
    columns = [
        *((table, one) for table in uploads for one in table.columns if one.has_tokens),
        *((table, one) for table in sources for one in table.columns if one.has_tokens and one.name in code),
    ]
    whole = [*dict.fromkeys(f'"{one.name}"' for _, one in columns if one.is_hidden)]
    partly = [*dict.fromkeys(f'"{one.name}"' for _, one in columns if not one.is_hidden)]
    apart = [*dict.fromkeys(table.name for table, _ in columns if table.made_under)]
    notices = [
        f"Hidden here: {first_few(whole, _LISTED)}. Those values are tokens, which can be counted, grouped and joined, "
        "but not looked up, sorted or added up."
        if whole
        else "",
        f"Cells of {first_few(partly, _LISTED)} that have a hidden value in them are tokens." if partly else "",
        f"The tokens of {first_few(apart, _LISTED)} may match no other table's, so do not join by them."
        if apart
        else "",
    ]
    return list(filter(None, notices))
