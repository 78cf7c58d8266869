"""Tells the notices about how a file was read that could change an answer from those that can wait behind a button."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.channel.thread import Thread
from bot.code.mentions import may_use_column
from bot.messages import Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.opened_files import TRUE_OF_THE_FILE, read_by, rows_left_in
from bot.tables.table import Table

_READS = re.compile(r"\bread_\w+\(|ExcelFile|\bcsv\.")


def reading_notices(
    uploads: Sequence[Table], sources: Sequence[Table], thread: Thread, steps: Sequence[Step], *, is_card: bool
) -> list[Notice]:
    """The tables' notices: all with their first answer in a thread, and later any unseen one that matters."""
    known = {table_id for past in thread.turns for table_id in past.table_ids} - {table.id for table in uploads}
    tables = {table.id: table for table in (*sources, *uploads)}
    bearing = {table.id for table in (uploads[:1] if is_card else sources)}
    seen = {replace(warning, label="") for past in thread.turns for warning in past.answer.warnings[0]}
    ran = [step for step in (*thread.steps, *steps) if step.ok and step.cell]
    is_by_code = any(step.cell for step in steps) and all(step.cell or not step.tables for step in steps)
    opened, loaded = read_by(thread.steps, steps)
    ends_on_own_frame = bool(opened) and _ends_on_own_frame([*thread.steps, *steps])
    found = []
    for table in tables.values():
        is_opened = table.origin.id in {tables[one].origin.id for one in opened & tables.keys()}
        is_bypassed = is_opened and table.id not in loaded
        true = [notice for notice in table.notices if not is_bypassed or notice.kind in TRUE_OF_THE_FILE]
        if is_bypassed or (is_opened and ends_on_own_frame):
            # It is about this answer's code, so each such answer has it.
            left_in = rows_left_in(table.origin.file_name, table.notices)
            found += [replace(one, tables=[table.name], label=table.name if len(tables) > 1 else "") for one in left_in]
        for notice in (replace(notice, tables=[table.name]) for notice in true):
            matters = table.id in bearing and notice.is_pressing and (not is_by_code or _bears_on(ran, notice, table))
            if table.id not in known or (matters and notice not in seen):
                found.append(replace(notice, label=table.name if len(tables) > 1 else "", is_minor=not matters))
    return found


def _ends_on_own_frame(steps: Sequence[Step]) -> bool:
    """Whether the last cell rests on a file that code read as data, and did not just open to edit it."""
    ran = [step for step in steps if step.ok and step.cell]
    is_read = any(step.cell and step.cell.files and _READS.search(step.input) for step in ran)
    return is_read and bool(read_by(ran[:-1], ran[-1:])[0])


def _bears_on(ran: Sequence[Step], notice: Notice, table: Table) -> bool:
    """Whether the notice may matter: not if it is about unused columns, or about accents where the code met none."""
    if notice.kind == NoticeKind.ENCODING:
        return not all((step.input + step.output).isascii() for step in ran)
    columns = set(notice.columns)
    if notice.kind.affects_all_columns or not columns or not columns <= {column.name for column in table.columns}:
        return True
    return any(
        column in step.output or may_use_column(step.cell.code, column)
        for step in ran
        if step.cell
        for column in columns
    )
