"""Tells the notices about how a file was read that could change an answer from those that can wait behind a button."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.channel.thread import Thread
from bot.code.mentions import may_use_column
from bot.messages import Answer, Step
from bot.tables.table import Table
from bot.tables.wording import quoted

SHOWN_WARNINGS = 5
# A notice that is not listed here is a warning, so that a new kind of notice is never hidden by mistake.
_ROUTINE = re.compile(
    r"""I\ set\ aside\ (?:.*\ above\ the\ table|[^(]*\ below\ the\ table\ \(\D*\)|the\ comments
        |[^"]*(?:which\ describe\ the\ columns|only\ dashes|headings?\ within\ the\ table))
      | I\ joined\ rows | Some\ columns\ share\ a\ name | Amounts\ in\ .*\ are\ in | Each\ row\ was\ one\ quoted
      | I\ left\ .*\ to\ keep\ leading\ zeros | This\ is\ the\ (?:sheets|files) | Its\ rows\ add\ up\ to
      | Percentages\ in\ .*\ are\ read\ as\ written""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class ReadingNotice:
    """One notice about how one table was read."""

    text: str
    could_matter: bool


def reading_notices(
    uploads: Sequence[Table], sources: Sequence[Table], thread: Thread, steps: Sequence[Step], *, is_card: bool
) -> list[ReadingNotice]:
    """All of a table's notices come with its first answer in a thread. One that was put aside returns if it matters."""
    known = {table_id for past in thread.turns for table_id in past.table_ids} - {table.id for table in uploads}
    tables = {table.id: table for table in (*sources, *uploads)}
    bearing = {table.id for table in (uploads[:1] if is_card else sources)}
    seen = [warning for past in thread.turns for warning in warnings_of(past.answer)[0]]
    ran = [step for step in (*thread.steps, *steps) if step.ok and step.cell]
    is_by_code = any(step.cell for step in steps) and all(step.cell or not step.tables for step in steps)
    found = []
    for table in tables.values():
        for notice in table.notices:
            matters = table.id in bearing and not _ROUTINE.match(notice)
            matters = matters and (not is_by_code or _bears_on(ran, notice, table))
            if table.id not in known or (matters and not any(one.endswith(notice) for one in seen)):
                found.append(ReadingNotice(f"{table.name}: {notice}" if len(tables) > 1 else notice, matters))
    return found


def warnings_of(answer: Answer) -> tuple[list[str], int]:
    """Those that are shown under the answer, and how many more there are."""
    minor = set(answer.details)
    warnings = [notice for notice in answer.notices if notice not in minor]
    more = len(warnings) - SHOWN_WARNINGS
    return (warnings[:SHOWN_WARNINGS], more) if more > 1 else (warnings, 0)


def _bears_on(ran: Sequence[Step], notice: str, table: Table) -> bool:
    """False only for a notice about some columns, which it names in full, that the code cannot have used."""
    if re.search(r"(?i)\brows?\b|\d more\b|the text as|sheets", re.sub(r'"[^"]*"', "", notice)):
        return True
    columns = [column.name for column in table.columns if quoted([column.name]) in notice]
    return not columns or any(
        column in step.output or may_use_column(step.cell.code, column)
        for step in ran
        if step.cell
        for column in columns
    )
