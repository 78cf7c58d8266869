"""Files that were dropped with no word to the bot. The model gets no value of one until a question uses it.

A collection that took such a file in, or a saved table that was made again from it, counts as one too.
"""

import re

from bot.runtime.turn_state import Turn
from bot.tables.table import Table


def unused_drops(turn: Turn) -> set[str]:
    """Their tables' ids. A question uses a file by pointing at it, naming it, standing under it or reading it."""
    if not (drops := [table for table in turn.scope.values() if table.origin.is_unasked]):
        return set()
    read = {one for step in (*turn.thread.steps, *turn.steps) for one in step.tables}
    used = {table.origin.id for table in (*turn.uploads, *(table for table in drops if table.id in read))}
    asked = "\n".join([*(past.question.text for past in turn.thread.turns), turn.question.text]).casefold()
    words = set(re.findall(r"\w+", asked))

    def is_used(table: Table) -> bool:
        origin = table.origin
        is_named = table.name in words if table.is_saved else origin.file_name.casefold() in asked
        return origin.id in used or origin.post_id == turn.question.place.thread or is_named

    return {table.id for table in drops if not is_used(table)}
