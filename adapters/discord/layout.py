"""What goes into which message."""

from collections.abc import Sequence
from dataclasses import dataclass

from adapters.discord.markdown import to_discord
from adapters.discord.text import MESSAGE_LIMIT, escape_within, fit, one_line, quiet, size
from adapters.splitting import split_markdown
from adapters.trace import Trace, footnotes, proposal_lines, steps_under
from bot.messages import Answer, Question

_FILES_A_MESSAGE = 10
_BYTES_A_MESSAGE = 10 * 2**20
_FOLLOW_UP = "To follow up, mention me in this thread or use /ask."


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    alt: str = ""


def markdown_messages(markdown: str) -> list[str]:
    return split_markdown(to_discord(markdown), MESSAGE_LIMIT, size)


def answer_messages(answer: Answer, *, with_trace: bool, with_hint: bool, mention: str = "") -> list[str]:
    """The answer as messages. The trace comes last, so that those before it are the same in every delivery."""
    messages = markdown_messages(answer.text) or ["(The answer has no text.)"]
    if mention:
        opening = f"<@{mention}>\n{messages[0]}"
        messages[:1] = [opening] if size(opening) <= MESSAGE_LIMIT else [f"<@{mention}>", messages[0]]
    lines = *footnotes(answer), *([_FOLLOW_UP] if with_hint else []), *proposal_lines(answer)
    small_print = [quiet(line) for line in lines if line.strip()]
    if with_trace and (steps := steps_under(answer)):
        small_print.append("\n".join(quiet(line, MESSAGE_LIMIT // len(steps) - 1) for line in steps))
    for piece in small_print:
        if size(joined := f"{messages[-1]}\n{piece}") <= MESSAGE_LIMIT:
            messages[-1] = joined
        else:
            messages.append(piece)
    return messages


def trace_message(trace: Trace) -> str:
    room = MESSAGE_LIMIT // (1 + len(trace.lines)) - 1
    headline = escape_within(trace.headline, room) if trace.is_running else quiet(trace.headline, room)
    return "\n".join([headline, *(quiet(line, room) for line in trace.lines)])


def echo_message(name: str, text: str, file_names: Sequence[str], link: str = "") -> str:
    """Shows everyone who asked what: a command or a button leaves no post of its own."""
    said = (
        f"asked: {escape_within(one_line(text), 1400)}" if text.strip() else "shared a file" if file_names else "asked"
    )
    line = f"**{escape_within(name, 100)}** {f'asked about {link}' if link else said}"
    return f"{line}\n{quiet(', '.join(file_names), 200)}" if file_names else line


def thread_name(question: Question) -> str:
    return fit(one_line(question.text) or ", ".join(file.name for file in question.files) or "Threadsheet", 100)


def upload_batches(uploads: Sequence[Upload]) -> list[list[Upload]]:
    """Groups files into messages. One over the usual limit goes alone, since a boosted server may take it."""
    batches: list[list[Upload]] = []
    for upload in uploads:
        last = batches[-1] if batches else []
        if 0 < len(last) < _FILES_A_MESSAGE and sum(len(each.data) for each in (*last, upload)) <= _BYTES_A_MESSAGE:
            last.append(upload)
        else:
            batches.append([upload])
    return batches
