"""Tells people which of a table's values are tokens, where that is news or could change an answer."""

from collections.abc import Sequence

from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.tables.table import Table


def hidden_notices(turn: Turn, sources: Sequence[Table]) -> list[Notice]:
    """Notices of the new tables' hidden columns, and of the answer's that its question or code names."""
    asked = "" if turn.is_command else turn.question.text
    words = "\n".join([asked, *(step.input for step in turn.steps if step.cell)]).casefold()
    # A question that was declined has no sources.
    used = sources or [table for name, table in turn.scope.items() if name == "df"]
    columns = [
        *((table, one) for table in turn.uploads for one in table.columns if one.has_tokens),
        *((table, one) for table in used for one in table.columns if one.has_tokens and one.name.casefold() in words),
    ]
    notices = []
    for kind, is_whole in (NoticeKind.HIDDEN, True), (NoticeKind.PARTLY_HIDDEN, False):
        if own := [(table.name, one.name) for table, one in columns if one.is_hidden == is_whole]:
            tables, names = (list(dict.fromkeys(part)) for part in zip(*own, strict=True))
            notices.append(Notice(kind, tables=tables, columns=names))
    if guessed := [*dict.fromkeys(one.name for _, one in columns if one.may_be_renamed)]:
        notices.insert(0, Notice(NoticeKind.HIDDEN_AS_RENAMED, columns=guessed))
    apart = [*dict.fromkeys(table.name for table, _ in columns if table.made_under)]
    return [*notices, Notice(NoticeKind.OWN_TOKENS, apart, apart)] if apart else notices
