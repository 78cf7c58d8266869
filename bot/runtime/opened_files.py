"""A cell that opens an upload itself gets the file as it was sent, without what the reader did to its tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.channel.thread import cells_of
from bot.code.dependencies import tables_behind
from bot.messages import Step
from bot.notices.kinds import NoticeKind as Kind
from bot.notices.notice import Notice
from bot.notices.wording import for_model

if TYPE_CHECKING:
    from bot.runtime.turn_state import Turn

TRUE_OF_THE_FILE = frozenset(
    {Kind.FILTERED_ROWS, Kind.MIXED_CURRENCIES, Kind.MIXED_CURRENCY_FORMATS, Kind.SOME_PERCENTAGES, Kind.CURRENCY}
    | {Kind.LONG_HEADER, Kind.LONG_ROWS, Kind.UNSAVED_FORMULAS, Kind.SUM_KEPT, Kind.STATISTIC_KEPT, Kind.BALANCE_KEPT}
    | {Kind.UNDER_TOTAL}
)
"""The notices that hold however the file is read. The others say what the reader did."""
_NO_DATA = frozenset({Kind.TOTALS, Kind.AVERAGE, Kind.STATISTICS, Kind.FIGURES_BELOW, Kind.HEADER_REPEATED})
_MOST_TOLD = 6


def read_by(earlier: Sequence[Step], steps: Sequence[Step]) -> tuple[set[str], set[str]]:
    """The ids of the tables whose files flow into these steps, and of those that do so as the reader made them."""
    cells, own = cells_of([*earlier, *steps]), {step.cell.id for step in steps if step.cell}
    if not any(cell.files for cell in cells):
        return set(), set()
    places = [place for place, cell in enumerate(cells) if cell.id in own]
    opened, loaded = ([cell.model_copy(update={field: {}}) for cell in cells] for field in ("tables", "files"))
    return set(tables_behind(opened, indexes=places)), set(tables_behind(loaded, indexes=places))


def with_what_files_have(step: Step, turn: "Turn") -> Step:
    """Tells the model what each file that the cell opened has and its tables lack."""
    remarks = []
    for name, table_id in step.cell.files.items() if step.cell else ():
        tables = {table.id: table for table in turn.scope.values()}
        same = [one for one in tables.values() if table_id in tables and one.origin.id == tables[table_id].origin.id]
        undone = [(table, one) for table in same for one in table.notices if one.kind not in TRUE_OF_THE_FILE]
        undone.sort(key=lambda pair: pair[1].kind not in _NO_DATA)
        if told := [f"{table.name}: {for_model(one.without_values())}" for table, one in undone[:_MOST_TOLD]]:
            remarks.append(
                f"You opened {name} itself, so it still has the rows that its table lacks, and none of this was done. "
                f"Take figures from the table. {' '.join(told)}"
            )
    return step.model_copy(update={"remarks": (*step.remarks, *remarks)})


def rows_left_in(file_name: str, notices: Sequence[Notice]) -> list[Notice]:
    """For an answer from the file itself, in place of the notices that say that rows were set aside."""
    aside = [notice for notice in notices if notice.kind in _NO_DATA]
    rows, count = sorted(row for notice in aside for row in notice.rows), sum(notice.count for notice in aside)
    return [Notice(Kind.FILE_READ_DIRECTLY, [file_name], rows=rows, count=count)] if aside else []
