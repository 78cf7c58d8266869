"""The charts and files of an answer: long tables moved into files, formulas neutralised, and not too many."""

import csv
import io
import re

from bot.messages import Answer, File, Step
from bot.runtime.turn_state import Turn
from bot.sandbox.outgoing import SPREADSHEETS, without_formulas

MAX_ATTACHED = 10
MAX_TABLE_ROWS = 30
_ROWS_LEFT_IN_PLACE = 10

_FENCE_OR_TABLE = re.compile(
    r"^(?P<fence>`{3,}).*?^(?P=fence)|^(?P<table>\|[^\n]*\n\|[-:| ]+\n(?:\|[^\n]*(?:\n|$))+)", re.MULTILINE | re.DOTALL
)
_CODE_OR_LOCAL_LINK = re.compile(
    r"(`+).*?\1|!?(?<!\\)\[(?P<label>[^\[\]\n]*)\]\((?!https?:)[^\s()]*\.(?:png|jpe?g|svg|pdf|csv|xlsx)\)", re.DOTALL
)


async def attach(answer: Answer, turn: Turn) -> Answer:
    """A later chart or file replaces an earlier one of the same name. Past the limit, the last charts come first."""
    text, tables = move_long_tables(_without_local_links(answer.text))
    moved = [File(name=name, digest=await turn.channel.files.put(data)) for name, data in tables.items()]
    holders: list[Step | Answer] = [*turn.steps, answer]
    charts = list({chart.name: chart for holder in holders for chart in holder.charts}.values())
    files = list({file.name: file for holder in holders for file in holder.files}.values())
    notices = list(answer.notices)
    if (left_out := len(moved) + len(charts) + len(files) - MAX_ATTACHED) > 0:
        notices.append(f"An answer carries at most {MAX_ATTACHED} charts and files, so {left_out} more were left out.")
    charts = charts[::-1][: max(0, MAX_ATTACHED - len(moved))][::-1]
    sent = []
    for file in [*moved, *files][: MAX_ATTACHED - len(charts)]:
        if safe := await _made_safe(file, turn):
            sent.append(safe)
        else:
            notices.append(f"{file.name} was left out, because I couldn't check it for formulas.")
    for file in set(moved) - set(sent):
        await turn.channel.files.delete(file.digest)
    return answer.model_copy(
        update={"text": text, "charts": tuple(charts), "files": tuple(sent), "notices": tuple(notices)}
    )


def _without_local_links(markdown: str) -> str:
    """Models link to what they saved, as `sandbox:/mnt/data/chart.png`. Such a link leads nowhere."""
    return _CODE_OR_LOCAL_LINK.sub(lambda found: found[0] if found[1] else found["label"], markdown)


def move_long_tables(markdown: str) -> tuple[str, dict[str, bytes]]:
    """Keeps the first rows of each long table in the text, and gives the whole of it as a CSV file."""
    files: dict[str, bytes] = {}

    def shorten(found: re.Match[str]) -> str:
        lines = (found["table"] or "").splitlines()
        if (rows := len(lines) - 2) <= MAX_TABLE_ROWS:
            return found[0]
        name = f"table-{len(files) + 1}.csv"
        written = io.StringIO()
        csv.writer(written).writerows(map(_cells, [lines[0], *lines[2:]]))
        # Without the byte-order mark, Excel would misread accents.
        files[name] = written.getvalue().encode("utf-8-sig")
        note = f"These are the first {_ROWS_LEFT_IN_PLACE} of {rows:,} rows; `{name}` has them all.\n"
        return "\n".join([*lines[: 2 + _ROWS_LEFT_IN_PLACE], "", note])

    return _FENCE_OR_TABLE.sub(shorten, markdown).rstrip(), files


def _cells(line: str) -> list[str]:
    cells = re.findall(r"\|((?:\\.|[^|\\])*)", line.rstrip())
    return [re.sub(r"\\(\W|_)", r"\1", re.sub(r"^\*\*(.+)\*\*$", r"\1", cell.strip())) for cell in _closed(cells)]


def _closed(cells: list[str]) -> list[str]:
    """Nothing stands after a row's closing bar."""
    return cells if cells[-1] else cells[:-1]


async def _made_safe(file: File, turn: Turn) -> File | None:
    if not file.name.lower().endswith(SPREADSHEETS):
        return file
    files = turn.channel.files
    data = await without_formulas(await files.path(file.digest), turn.services.sandboxes.server, turn.settings)
    return None if data is None else File(name=file.name, digest=await files.put(data))
