"""Makes the sections of a report or a deck, from a thread's answers or from fresh runs of pins."""

import csv
import io
import re
from collections.abc import Sequence

from bot.channel.thread import PastTurn
from bot.export.document import Section, in_words, tables_in
from bot.messages import MAX_TABLE_ROWS, Answer, File, Result, Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.changes import LABEL, is_number, key_count, parts_of
from bot.pins.figures import figures
from bot.pins.findings import finding_in
from bot.pins.pin import Pin
from bot.pins.rerun import run_for_report, titled
from bot.record import Value
from bot.runtime.turn_state import Turn
from bot.text.markdown import LAST_ROWS
from bot.text.shortening import capitalised


async def thread_sections(turn: Turn) -> list[Section]:
    """A section for each answer, unless it got 👎, only asked back, or had its question asked again."""
    kept = {past.question.text.casefold(): past for past in turn.thread.to_forward if _is_a_finding(past)}
    pasts = sorted(kept.values(), key=lambda past: past.number)
    return [await _section(turn, past.answer.title or past.question.text, past.answer) for past in pasts]


async def pin_section(turn: Turn, pin: Pin) -> Section:
    earlier = len(turn.steps)
    answer = await run_for_report(turn, pin)
    steps = tuple(turn.steps[earlier:])
    return await _section(turn, pin.name, answer.model_copy(update={"title": pin.name, "steps": steps}))


def _is_a_finding(past: PastTurn) -> bool:
    answer = past.answer
    is_run = past.is_command and any(step.cell for step in answer.steps)
    asks_back = not answer.working and answer.text.rstrip().endswith(("?", "？"))
    is_sound = answer.status == "answered" and all(past.verdicts.values()) and not asks_back
    return is_sound and bool(past.question.text) and (is_run or not past.is_command)


async def _section(turn: Turn, asked: str, answer: Answer) -> Section:
    text = answer.text.removeprefix(titled(answer.title, "")).replace(answer.on_paper.aside, "")
    # The files that an answer came with are no part of the document, and so neither is what was said of them.
    saved_names = {file.name for step in answer.steps for file in step.files}
    notices = [
        notice
        for notice in answer.notices
        if notice.kind != NoticeKind.VARIABLES_TAKEN_OVER and saved_names.isdisjoint(notice.parts)
    ]
    by_rule = bool(answer.title) or any(step.cell and step.cell.by_rule for step in answer.steps)
    grids = _long_grids(answer.steps) if by_rule and answer.status == "answered" else []
    finding = answer.on_paper.finding and f"{in_words(asked)}: {answer.on_paper.finding}"
    files, whole = {file.name: file for file in answer.files}, dict[int, Sequence[Sequence[str]]]()
    for at, (header, shown, named) in enumerate(tables_in(text)):
        if {*"…"} not in map(set, shown):
            continue
        step, grid = next((one for one in grids if _is_shown_as(one[1], header)), (None, None))
        grids = [one for one in grids if one[1] is not grid]
        if moved := await _rows_in(turn, [files[name] for name in named if name in files]):
            header, *rows = moved
            total = len(rows)
        elif step and grid:
            # The planner saves a long result, of which a step keeps only the first rows.
            saved = await _rows_in(turn, step.files if step.cell and step.cell.by_rule else ())
            grid = _with_rows(grid, saved[1:])
            header, rows, total = header[: len(grid.columns)], _in_figures(grid), grid.total_rows
            if (subject := answer.on_paper.subject) and len(grid.columns) == 2 and (found := finding_in(grid)):
                finding = f"{capitalised(subject)}: {found}"
        else:
            continue
        most = turn.settings.max_report_cells // len(header)
        if total > min(most, len(rows)):
            rows = rows[: min(most, len(rows) - LAST_ROWS)]
            notices.append(Notice(NoticeKind.TABLE_CUT, [f"{total:,}"], count=len(rows)))
            rows += [row[: len(header)] for row in shown[-LAST_ROWS - 1 :]]
        whole[at] = [header, *rows]
    return Section(asked, answer.model_copy(update={"text": text, "notices": tuple(notices)}), finding, whole)


def _long_grids(steps: Sequence[Step]) -> list[tuple[Step, Result]]:
    parts = ((step, part) for step in steps if step.ok for part in parts_of(step))
    return [(step, part) for step, part in parts if isinstance(part, Result) and part.total_rows > MAX_TABLE_ROWS]


def _is_shown_as(grid: Result, header: Sequence[str]) -> bool:
    """Whether this header is the grid's. A table may leave a name blank, and may have a last column of changes."""
    names = (" ".join(name.split()) for name in grid.columns)
    return len(header) >= len(grid.columns) and all(one in ("", name) for one, name in zip(header, names, strict=False))


async def _rows_in(turn: Turn, files: Sequence[File]) -> list[list[str]]:
    if not files or not await turn.channel.files.has(files[0].digest):
        return []
    rows = csv.reader(io.StringIO((await turn.channel.files.get(files[0].digest)).decode("utf-8-sig"), newline=""))
    # The quote that keeps a cell from being a formula is of no use here.
    return [[re.sub(r"^'(?=[-+=@])", "", cell) for cell in row] for row in rows]


def _with_rows(grid: Result, saved: Sequence[Sequence[str]]) -> Result:
    """The grid with the rows of its CSV file, if that has more."""
    if len(saved) <= len(grid.known) or len(saved[0]) != len(grid.columns):
        return grid
    are_numbers = [any(map(is_number, values)) for values in zip(*grid.rows, strict=True)]
    rows = (tuple(_number(cell) if are_numbers[at] else cell for at, cell in enumerate(row)) for row in saved)
    return Result(columns=grid.columns, rows=tuple(rows), total_rows=grid.total_rows)


def _in_figures(grid: Result) -> list[list[str]]:
    keys = key_count(grid)
    labels = (at < keys or bool(LABEL.fullmatch(name)) for at, name in enumerate(grid.columns))
    columns = (figures(values, is_label=next(labels)) for values in zip(*grid.known, strict=True))
    return list(map(list, zip(*columns, strict=True)))


def _number(text: str) -> Value:
    return int(text) if re.fullmatch(r"-?\d+", text) else float(text) if re.fullmatch(r"-?\d[-+.e\d]*", text) else text
