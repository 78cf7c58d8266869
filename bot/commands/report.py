"""`report` sends a thread's answers as a PDF, and `report:` does so for fresh runs of pins."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from bot.channel.channel import Channel
from bot.commands.command import Command
from bot.commands.commentary import commentary
from bot.errors import Refused, ThreadsheetError
from bot.export.report import Section, report_json
from bot.messages import Answer, File
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.pin import find_pins
from bot.pins.rerun import NO_MODEL, run_for_report, titled
from bot.pins.schedules import without_commentary
from bot.runtime.turn_state import Turn
from bot.sandbox.outgoing import typeset
from bot.text import markdown
from bot.text.shortening import clip, counted

MAX_CHARTS = 100


async def report_thread(turn: Turn, _: str) -> Answer:
    sections = []
    for past in turn.thread.to_forward:
        is_run = past.is_command and any(step.cell for step in past.answer.steps)
        if past.answer.status != "answered" or not past.question.text or (past.is_command and not is_run):
            continue
        notices = tuple(notice for notice in past.answer.notices if notice.kind != NoticeKind.VARIABLES_TAKEN_OVER)
        text = past.answer.text.removeprefix(titled(past.answer.title, "")) if past.answer.title else past.answer.text
        answer = past.answer.model_copy(update={"text": text, "notices": notices})
        sections.append(Section(past.answer.title or past.question.text, answer))
    if not sections:
        raise Refused("There is nothing to report yet. Ask a question, then say `report` in its thread.")
    used = {table_id for section in sections for step in section.answer.steps if step.ok for table_id in step.tables}
    files = dict.fromkeys(
        one.name if one.is_saved else one.label for one in await turn.channel.tables.all() if one.id in used
    )
    name = f"Report on {' and '.join(files)}" if 0 < len(files) <= 2 else "Report"
    file = await _pdf(turn, name, sections)
    return Answer(text=f"Here is this thread as a PDF, with {counted(len(sections), 'answer')}.", files=(file,))


async def report_pins(turn: Turn, text: str) -> Answer:
    if not text:
        return await report_thread(turn, text)
    text, has_commentary = without_commentary(text)
    pins, unknown = await find_pins(turn.channel, text)
    if not pins:
        raise ThreadsheetError(f"This channel no longer has the pins of the report {markdown.code(clip(text, 200))}.")
    sections = [Section(pin.name, await run_for_report(turn, pin)) for pin in pins]
    failed = [section.heading for section in sections if section.answer.status != "answered"]
    names, said = ", ".join(pin.name for pin in pins), ""
    if has_commentary and len(failed) < len(pins):
        figures = (titled(one.heading, one.answer.text) for one in sections if one.heading not in failed)
        said = await commentary(turn, pins, "\n\n".join(figures))
    return Answer(
        status="failed" if len(failed) == len(pins) else "answered",
        text=f"Here is the report on **{markdown.escape(names)}**, from fresh runs. {said or NO_MODEL}",
        files=(await _pdf(turn, names[:1].upper() + names[1:] if len(pins) <= 2 else "Report", sections),),
        sources=tuple(dict.fromkeys(source for section in sections for source in section.answer.sources)),
        notices=(
            *(Notice(NoticeKind.SECTION_FAILED, [name]) for name in failed),
            *(Notice(NoticeKind.PIN_MISSING, [clip(name, 80)]) for name in unknown),
            *(
                replace(notice, label=section.heading)
                for section in sections
                for notice in section.answer.notices
                if notice.is_pressing
            ),
        ),
    )


async def _names_a_pin(channel: Channel, text: str) -> bool:
    return not text or bool((await find_pins(channel, without_commentary(text)[0]))[0])


async def _pdf(turn: Turn, title: str, sections: Sequence[Section]) -> File:
    turn.replies.show_progress("Typesetting the report")
    files = turn.channel.files
    digests = dict.fromkeys(chart.digest for section in sections for chart in section.answer.charts)
    if len(digests) > MAX_CHARTS:
        raise Refused(
            f"A report holds at most {MAX_CHARTS} charts, and this one has {len(digests)}. Pin the ones you need."
        )
    paths = {digest: await files.path(digest) for digest in digests if await files.has(digest)}
    report = await asyncio.to_thread(
        report_json, title, turn.today, sections, {one: at for at, one in enumerate(paths)}
    )
    if not (pdf := await typeset(report, list(paths.values()), turn.services.sandboxes.server, turn.settings)):
        raise ThreadsheetError(
            "I couldn't typeset this report within THREADSHEET_CELL_SECONDS and THREADSHEET_CELL_MEMORY_MB. "
            "Try one with fewer answers."
        )
    return File(name=f"report-{turn.today}.pdf", digest=await files.put(pdf))


REPORT_PINS = Command(
    "report: PIN, PIN",
    "runs those pins and sends the results as one PDF.",
    report_pins,
    is_meant=_names_a_pin,
    takes_files=True,
)
COMMANDS = [Command("report", "sends this thread's answers as a PDF, with their charts.", report_thread), REPORT_PINS]
