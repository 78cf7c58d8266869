"""Tells people which of a table's values are tokens, where that is news or could change an answer."""

from collections.abc import Sequence

from bot.runtime.turn_state import Turn
from bot.tables.table import Table
from bot.text.shortening import first_few

_LISTED = 12


def hidden_notices(turn: Turn, sources: Sequence[Table]) -> list[str]:
    """For every such column of the new tables, and for those of the answer's that its question or code names."""
    asked = "" if turn.is_command else turn.question.text
    words = "\n".join([asked, *(step.input for step in turn.steps if step.cell)]).casefold()
    # A question that was declined has no sources.
    used = sources or [table for name, table in turn.scope.items() if name == "df"]
    columns = [
        *((table, one) for table in turn.uploads for one in table.columns if one.has_tokens),
        *((table, one) for table in used for one in table.columns if one.has_tokens and one.name.casefold() in words),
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
