"""`report` and `slides` send a thread's answers as a PDF or a deck. With a colon they do so for fresh runs of pins."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bot.channel.channel import Channel
from bot.channel.fence import Overtaken
from bot.channel.theme import THEME, theme_records
from bot.commands.command import Command, Item
from bot.commands.commentary import SECONDS_TO_SPARE, commentary
from bot.commands.sections import pin_section, thread_sections
from bot.errors import Refused, StoreUnavailable, ThreadsheetError
from bot.export.document import Document, Section, document_json, in_words
from bot.messages import Answer, File
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.pin import find_pins
from bot.pins.rerun import titled
from bot.pins.schedules import without_commentary
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.sandbox.outgoing import lay_out
from bot.text import markdown
from bot.text.shortening import capitalised, clip, counted

MAX_CHARTS = 100


@dataclass(frozen=True)
class _Form:
    word: str
    noun: str
    ending: str


_REPORT, _SLIDES = _Form("report", "report", "pdf"), _Form("slides", "deck", "pptx")


async def _of_thread(form: _Form, turn: Turn, _: str) -> Answer:
    if not (sections := await thread_sections(turn)):
        raise Refused(f"There is nothing to report yet. Ask a question, then say `{form.word}` in its thread.")
    used = {table_id for section in sections for step in section.answer.steps if step.ok for table_id in step.tables}
    files = dict.fromkeys(
        in_words(one.name if one.is_saved else Path(one.label).stem)
        for one in await turn.channel.tables.all()
        if one.id in used
    )
    document = await _outlined(turn, Document(" and ".join(files) if 0 < len(files) <= 2 else "Findings", sections))
    text = f"Here is this thread as a {form.noun}, with {counted(len(document.sections), 'answer')}."
    return Answer(text=text, files=(await _file(form, turn, document),))


async def _outlined(turn: Turn, document: Document) -> Document:
    if turn.no_model_because or not turn.settings.has_model:
        return document
    await load("bot.agent.outlining")
    await turn.services.models.load()
    from bot.agent.outlining import outlined

    turn.replies.show_progress("Writing the summary")
    try:
        async with asyncio.timeout((turn.clock.deadline - asyncio.get_running_loop().time() - SECONDS_TO_SPARE) / 2):
            return await outlined(turn, document)
    except (StoreUnavailable, Overtaken):
        raise
    except (ThreadsheetError, TimeoutError, ValueError):
        turn.notices.append(Notice(NoticeKind.PLAIN_HEADINGS))
        return document


async def _of_pins(form: _Form, turn: Turn, text: str) -> Answer:
    if not text:
        return await _of_thread(form, turn, text)
    text, has_commentary = without_commentary(text)
    pins, unknown = await find_pins(turn.channel, text)
    if not pins:
        named = markdown.code(clip(text, 200))
        raise ThreadsheetError(f"This channel no longer has the pins of the {form.noun} {named}.")
    sections = [await pin_section(turn, pin) for pin in pins]
    if turn.question.posts_to:
        if not any(one.answer.status == "answered" for one in sections):
            raise ThreadsheetError("\n\n".join(one.answer.text for one in sections))
        sections = list(map(_for_another_channel, sections))
    failed = [section.asked for section in sections if section.answer.status != "answered"]
    names, said = ", ".join(pin.name for pin in pins), ""
    if has_commentary and len(failed) < len(pins):
        figures = (titled(one.asked, one.answer.text) for one in sections if one.asked not in failed)
        said = await commentary(turn, pins, "\n\n".join(figures))
    title = capitalised(names) if len(names) <= 60 else "Latest figures"
    return Answer(
        status="failed" if len(failed) == len(pins) else "answered",
        text=f"Here is the {form.noun} on **{markdown.escape(names)}**. {said}".strip(),
        files=(await _file(form, turn, Document(title, sections, said)),),
        sources=tuple(dict.fromkeys(source for section in sections for source in section.answer.sources)),
        notices=(
            *(Notice(NoticeKind.SECTION_FAILED, [name]) for name in failed),
            *(Notice(NoticeKind.PIN_MISSING, [clip(name, 80)]) for name in unknown),
        ),
    )


def _for_another_channel(section: Section) -> Section:
    """The section without its steps, which slides have in their notes, or its failure, which can quote rows."""
    if section.answer.status == "answered":
        return replace(section, answer=section.answer.model_copy(update={"steps": ()}))
    text = "This pin failed, or uses a column that is hidden here. Run it in its own channel to see which."
    return Section(section.asked, Answer(status="failed", text=text, title=section.answer.title))


async def _names_a_pin(channel: Channel, text: str) -> bool:
    return not text or bool((await find_pins(channel, without_commentary(text)[0]))[0])


async def _file(form: _Form, turn: Turn, document: Document) -> File:
    turn.replies.show_progress(f"Laying out the {form.noun}")
    files = turn.channel.files
    digests = dict.fromkeys(chart.digest for section in document.sections for chart in section.answer.charts)
    if len(digests) > MAX_CHARTS:
        raise Refused(
            f"A {form.noun} holds at most {MAX_CHARTS} charts, and this one has {len(digests)}. Pin the ones you need."
        )
    paths = {digest: await files.path(digest) for digest in digests if await files.has(digest)}
    text = await asyncio.to_thread(document_json, document, turn.today, {one: at for at, one in enumerate(paths)})
    theme = await theme_records(turn.channel).get(THEME) if form is _SLIDES else None
    server = turn.services.sandboxes.server
    if not (
        data := await lay_out(
            form.word, text, list(paths.values()), theme.data if theme else None, server, turn.settings
        )
    ):
        raise ThreadsheetError(
            f"I couldn't lay out this {form.noun} within THREADSHEET_CELL_SECONDS and THREADSHEET_CELL_MEMORY_MB. "
            "Try one with fewer answers."
        )
    return File(name=f"{form.word}-{turn.today}.{form.ending}", digest=await files.put(data))


async def items(channel: Channel) -> list[Item]:
    theme = await (records := theme_records(channel)).get(THEME)
    return [Item("theme", THEME, theme.author, partial(records.delete, THEME))] if theme else []


def _commands(form: _Form, what: str) -> list[Command]:
    return [
        Command(form.word, f"sends this thread's findings as {what}.", partial(_of_thread, form)),
        Command(
            f"{form.word}: PIN, PIN",
            f"runs those pins and sends the results as {what}.",
            partial(_of_pins, form),
            is_meant=_names_a_pin,
            takes_files=True,
        ),
    ]


COMMANDS = [*_commands(_REPORT, "a PDF"), *_commands(_SLIDES, "a PowerPoint deck")]
