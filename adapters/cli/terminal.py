"""The terminal's side of a question: files from disk, progress, the answer, and then its steps."""

import asyncio
import io
import json
import os
import re
import sys
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote_to_bytes

from adapters.trace import footnotes, step_line
from bot.blob import Blob
from bot.channel.channel import channel_keys
from bot.errors import ThreadsheetError, UnreadableFile
from bot.faces import ReadFile
from bot.messages import Answer, Attachment, Author, File, Offer, Place, Question, Step
from bot.notices.wording import sentences
from bot.store.interface import Store
from bot.text.shortening import keep_ends

if TYPE_CHECKING:
    from rich.console import Console
    from rich.status import Status

_CHAT_ID = re.compile(r"[CDG][A-Z0-9]+|\d+")


async def place_named(name: str, store: Store) -> Place:
    """A stored Slack or Discord channel, by its key or its id. Any other name is a channel of the terminal's own."""
    own = Place(platform="terminal", workspace="", channel=name, thread="")
    is_key = name.startswith(("slack:", "discord:"))
    if not (is_key or _CHAT_ID.fullmatch(name)) or await store.collections(f"channel/{own.channel_key}/"):
        return own
    for place in map(Place.of_channel, await channel_keys(store)):
        if place.platform in ("slack", "discord") and name in (place.channel_key, place.channel):
            return place
    if is_key:
        raise ThreadsheetError(f"Nothing is stored for {name}. Check the name, and THREADSHEET_HOME or REDIS_URL.")
    return own


def terminal_question(text: str, files: Sequence[Path], channel: Place, thread: str) -> Question:
    # A chat's own threads are not the terminal's to go on with.
    thread = thread if channel.platform == "terminal" else f"terminal/{thread}"
    return Question(
        id=uuid.uuid4().hex,
        place=channel.model_copy(update={"thread": thread}),
        # Whoever has the terminal has the store too.
        is_queued=False,
        author=Author(id="terminal", name="terminal", is_admin=True),
        text=as_utf8(text).strip(),
        asked_at=time.time(),
        files=tuple(Attachment(id=uuid.uuid4().hex, name=as_utf8(one.name), url=quote(bytes(one))) for one in files),
    )


def as_utf8(argument: str) -> str:
    """An argument or a file's name as it was typed. In the C locale Python leaves its accents undecoded."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def print_json(value: object) -> None:
    """Where the output is not UTF-8, accents are written as escapes, which every reader of JSON undoes."""
    print(json.dumps(value, ensure_ascii=sys.stdout.encoding != "utf-8"))


async def read_file(path: Path, target: Blob, max_bytes: int) -> None:
    def read() -> None:
        with path.open("rb") as file:
            while target.file.tell() <= max_bytes and (piece := file.read(2**20)):
                target.file.write(piece)

    try:
        await asyncio.to_thread(read)
    except OSError as error:
        raise UnreadableFile(as_utf8(str(path)), f"{(error.strerror or 'it cannot be opened').lower()}.") from None


def printable(text: str) -> str:
    """The text without control characters, so that a cell cannot send escape codes to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    return Console(stderr=stderr, highlight=False, markup=False, emoji=False)


class TerminalReplies:
    def __init__(self, out: Path, *, as_json: bool) -> None:
        self._out = out
        self._as_json = as_json
        self._status: Status | None = None

    async def download(self, attachment: Attachment, target: Blob, max_bytes: int) -> None:
        await read_file(Path(os.fsdecode(unquote_to_bytes(attachment.url))), target, max_bytes)

    def show_progress(self, text: str) -> None:
        """Shows the progress on one line, which the answer replaces."""
        if not self._as_json and sys.stderr.isatty():
            from rich.text import Text

            self._status = self._status or console(stderr=True).status("")
            self._status.update(Text(printable(text), style="dim", no_wrap=True, overflow="ellipsis"))
            self._status.start()

    def show_step(self, step: Step) -> None:
        """Does nothing, since the steps are printed after the answer."""

    async def deliver(self, answer: Answer, read: ReadFile) -> None:
        await self.close()
        paths = {file: self._save(file, await read(file)) for file in (*answer.charts, *answer.files)}
        if self._as_json:
            print_json(as_json(answer, paths))
            return
        from rich.markdown import Markdown

        screen = console()
        screen.print(Markdown(printable(answer.text), hyperlinks=False))
        for line in (
            *footnotes(answer, rest="in the output of --json"),
            *filter(None, map(_offer_line, answer.offers)),
            *(f"Saved: {path}" for path in paths.values()),
        ):
            screen.print(printable(line), style="dim", soft_wrap=True)
        for number, step in enumerate(answer.working, 1):
            _print_step(number, step)

    async def close(self) -> None:
        if self._status:
            self._status.stop()

    def _save(self, file: File, data: bytes) -> Path:
        """Writes the file to the output folder, never over another: its name comes from a model's code."""
        path = self._out / os.fsdecode(file.name.encode())
        try:
            if path.exists() and path.read_bytes() != data:
                path = path.with_stem(f"{path.stem}-{file.digest[:8]}")
            self._out.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        except OSError as error:
            raise ThreadsheetError(
                f"I couldn't save {path}: {error.strerror}. Name another folder with --out."
            ) from None
        return path.absolute()


def _offer_line(offer: Offer) -> str:
    if offer.is_proposal:
        return f"To go ahead, say: {offer.text}"
    if offer.command == "pin":
        return ""
    return f"{offer.label}: say “{offer.text}”" if offer.command else f"You can say: {offer.text}"


def _print_step(number: int, step: Step) -> None:
    from rich.padding import Padding
    from rich.syntax import Syntax

    screen = console(stderr=True)
    screen.print("\n" + printable(step_line(number, step)), style="bold" if step.ok else "bold red")
    language = "python" if step.cell and screen.is_terminal else "text"
    code = Syntax(printable(step.input), language, theme="ansi_dark", word_wrap=True)
    screen.print(Padding(code, (0, 3), expand=False))
    # The planner's answer is its step's output.
    if step.output and not (step.cell and step.cell.by_rule):
        screen.print(Padding(printable(keep_ends(step.output, 1000)), (0, 3), expand=False), style="dim")


def as_json(answer: Answer, paths: dict[File, Path]) -> dict[str, object]:
    fields = {"reason", "tool", "input", "output", "ok", "seconds"}
    return {
        "status": answer.status,
        "answer": answer.text,
        "steps": [step.model_dump(include=fields) | {"output": step.observation} for step in answer.steps],
        "charts": [{"path": as_utf8(str(paths[chart])), "alt": chart.alt} for chart in answer.charts],
        "files": [{"path": as_utf8(str(paths[file]))} for file in answer.files],
        "sources": answer.sources,
        "unverified": answer.unverified,
        "notices": sentences(answer.notices),
        "offers": [{"label": offer.label, "message": offer.text} for offer in answer.offers],
        "usage": answer.usage.model_dump(),
    }
