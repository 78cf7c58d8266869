"""Makes the sections of a report or a deck, from a thread's answers or from fresh runs of pins."""

import csv
import io
import re
from collections.abc import Sequence

from bot.channel.thread import PastTurn
from bot.export.document import Section, in_words, tables_in
from bot.messages import Answer, Result, Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.changes import LABEL, is_number, key_count, parts_of
from bot.pins.figures import figures
from bot.pins.pin import Pin
from bot.pins.rerun import run_for_report, titled
from bot.runtime.turn_state import Turn


async def thread_sections(turn: Turn) -> list[Section]:
    """Leaves out an answer that got 👎, that only asked back, or whose question was asked again."""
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
    text = answer.text.removeprefix(titled(answer.title, ""))
    notices = [notice for notice in answer.notices if notice.kind != NoticeKind.VARIABLES_TAKEN_OVER]
    by_rule = bool(answer.title) or any(step.cell and step.cell.by_rule for step in answer.steps)
    grids = _grids(answer.steps) if by_rule and answer.status == "answered" else []
    files, whole = {file.name: file.digest for file in answer.files}, dict[int, Sequence[Sequence[str]]]()
    for at, (header, shown, named) in enumerate(tables_in(text)):
        grid = next((one for one in reversed(grids) if _header(one, header) == header), None)
        moved = next((files[name] for name in named if name in files and "…" in (row[0] for row in shown)), None)
        if moved and await turn.channel.files.has(moved):
            rows = csv.reader(io.StringIO((await turn.channel.files.get(moved)).decode("utf-8-sig"), newline=""))
            # The quote that keeps a cell from being a formula is of no use here.
            whole[at] = [[re.sub(r"^'(?=[-+=@])", "", cell) for cell in row] for row in rows]
        elif grid and len(grid.rows) > len(shown):
            labels = (n < key_count(grid) or bool(LABEL.fullmatch(name)) for n, name in enumerate(grid.columns))
            columns = (figures(values, is_label=next(labels)) for values in zip(*grid.rows, strict=True))
            whole[at] = [header, *zip(*columns, strict=True)]
            if grid.total_rows > len(grid.rows):
                notices.append(Notice(NoticeKind.TABLE_CUT, [f"{grid.total_rows:,}"], count=len(grid.rows)))
    answer = answer.model_copy(update={"text": text, "notices": tuple(notices)})
    return Section(asked, answer, _finding(asked, grids[0]) if answer.title and len(grids) == 1 else "", whole)


def _grids(steps: Sequence[Step]) -> list[Result]:
    return [part for step in steps if step.ok for part in parts_of(step) if isinstance(part, Result) and part.columns]


def _header(grid: Result, shown: Sequence[str]) -> list[str]:
    """Its columns' names, blank where the table that was shown leaves them so."""
    names = dict(enumerate(shown))
    return [name if names.get(at, True) else "" for at, name in enumerate(grid.columns)]


def _finding(asked: str, grid: Result) -> str:
    """For a pin, whose run has no words: which row of a table of names and numbers has the highest."""
    if len(grid.columns) != 2 or len(grid.rows) < 2 or grid.total_rows > len(grid.rows):
        return ""
    numbers = [value for _, value in grid.rows if is_number(value)]
    if len(numbers) < len(grid.rows) or numbers.count(most := max(numbers)) > 1:
        return ""
    # A row that is the sum of the others is a total, and no finding.
    if abs(sum(numbers) - 2 * most) <= 1e-6 * abs(most) or not isinstance(
        name := grid.rows[numbers.index(most)][0], str
    ):
        return ""
    return f"{in_words(asked)}: {name} is highest, at {figures(numbers)[numbers.index(most)]}"
