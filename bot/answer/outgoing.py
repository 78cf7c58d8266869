"""The charts and files of an answer: long tables moved into files, formulas neutralised, and not too many."""

import asyncio
import csv
import io
import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.messages import MAX_ATTACHED, MAX_TABLE_ROWS, Answer, File, Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.services import Services
from bot.sandbox.outgoing import finish_spreadsheet
from bot.store.files import Files
from bot.text.markdown import FIRST_ROWS, LAST_ROWS

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_CODE_OR_LOCAL_LINK = re.compile(
    r"(?<!`)(`{1,10})(?!`).*?\1"
    r"|!?(?<!\\)\[(?P<label>[^\[\]\n]*)\]\((?!https?:)[^\s()]*\.(?:png|jpe?g|svg|pdf|csv|xlsx)\)",
    re.DOTALL,
)


async def attach(answer: Answer, steps: Sequence[Step], stored: Files, services: Services) -> Answer:
    """Adds the charts and files, the last of each name. Past the limit, the last charts come first."""
    text = without_local_links(answer.text)
    text, tables = await asyncio.to_thread(move_long_tables, text) if "|" in text else (text.rstrip(), {})
    moved = [File(name=name, digest=await stored.put(data)) for name, data in tables.items()]
    holders: list[Step | Answer] = [*steps, answer]
    charts = list({chart.name: chart for holder in holders for chart in holder.charts}.values())
    files = list({file.name: file for holder in holders for file in holder.files}.values())
    notices = list(answer.notices)
    if (left_out := len(moved) + len(charts) + len(files) - MAX_ATTACHED) > 0:
        notices.append(Notice(NoticeKind.TOO_MANY_ATTACHED, [str(MAX_ATTACHED)], count=left_out))
    room = MAX_ATTACHED - len(moved)
    charts = charts[-room:] if room > 0 else []
    sent, finished = [], {file for step in steps if step.cell for file in step.files}
    for file in [*moved, *files][: MAX_ATTACHED - len(charts)]:
        if safe := file if file in finished else await _made_safe(file, stored, services):
            sent.append(safe)
        else:
            notices.append(Notice(NoticeKind.FILE_UNCHECKED, [file.name]))
    await stored.delete(*(file.digest for file in set(moved) - set(sent)))
    return answer.model_copy(
        update={"text": text, "charts": tuple(charts), "files": tuple(sent), "notices": tuple(notices)}
    )


def without_local_links(markdown: str) -> str:
    """Turns each link to a saved file, such as `sandbox:/mnt/data/chart.png`, into its label. It leads nowhere."""
    return _CODE_OR_LOCAL_LINK.sub(lambda found: found[0] if found[1] else found["label"], markdown)


def move_long_tables(markdown: str) -> tuple[str, dict[str, bytes]]:
    """Keeps the first and last rows of each long table, and so any total, and gives the whole of it as a CSV file."""
    if markdown.count("\n") <= MAX_TABLE_ROWS:
        return markdown.rstrip(), {}
    lines: list[str | None] = [*re.split(r"\r\n?|\n", markdown)]
    files: dict[str, bytes] = {}
    for table in SyntaxTreeNode(_MARKDOWN.parse(markdown)).children:
        rows = [row for part in table.children for row in part.children] if table.type == "table" else []
        if table.map and (count := len(rows) - 1) > MAX_TABLE_ROWS:
            name, written = f"table-{len(files) + 1}.csv", io.StringIO()
            csv.writer(written).writerows(map(_text, row.children) for row in rows)
            # Without the byte-order mark, Excel would misread accents.
            files[name] = written.getvalue().encode("utf-8-sig")
            first, end = table.map[0] + 2 + FIRST_ROWS, table.map[1]
            lines[first : end - LAST_ROWS] = [None] * (end - LAST_ROWS - first)
            lines[first] = "| … " * len(rows[0].children) + "|"
            which = f"the first {FIRST_ROWS} and the last {LAST_ROWS} of {count:,} rows"
            lines[end - 1] = f"{lines[end - 1]}\n\nThese are {which}; `{name}` has them all."
    return "\n".join(line for line in lines if line is not None).rstrip(), files


def _text(cell: SyntaxTreeNode) -> str:
    return "".join(node.content for node in cell.walk() if node.type in ("text", "code_inline", "html_inline"))


async def _made_safe(file: File, stored: Files, services: Services) -> File | None:
    """Makes safe a CSV file that the bot wrote from people's text. One that a cell saved was finished in its step."""
    if not file.name.lower().endswith(".csv"):
        return file
    done = await finish_spreadsheet(await stored.get(file.digest), services.sandboxes.server, services.settings)
    return File(name=file.name, digest=await stored.put(done[0])) if done else None
