"""Puts a set's questions to the bot, each in a channel of its own, in a store that is thrown away."""

import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from bot.asking import ask
from bot.blob import Blob
from bot.evaluation.cases import Case
from bot.evaluation.final_value import asking_for_value, final_value
from bot.evaluation.scoring import draws, is_right
from bot.faces import ReadFile
from bot.messages import Answer, Attachment, Author, Place, Question, Status, Step, Usage
from bot.record import Record
from bot.runtime.services import Services, open_services
from bot.sandbox.scratch import scratch_folder
from bot.settings import Settings

ReadPath = Callable[[Path, Blob, int], Awaitable[None]]


class Outcome(Record):
    id: str
    status: Status
    answer: str
    value: JsonValue
    expected: JsonValue
    right: bool
    seconds: float
    usage: Usage
    steps: int = 0
    unverified: tuple[str, ...] = ()


@asynccontextmanager
async def scratch_services(settings: Settings) -> AsyncIterator[Services]:
    """The configured model and limits, with none of the configured stores."""
    with scratch_folder() as home:
        _share_cache(settings.home, home)
        apart = settings.model_copy(update={"home": home, "redis_url": None, "files_url": None, "idle_sandboxes": 0})
        async with open_services(apart) as services:
            yield services


def _share_cache(home: Path, scratch: Path) -> None:
    """Links the scratch folder to the cache, which holds no tables, to spare a download of the embedding model."""
    if (cache := home.expanduser().resolve() / "cache").is_dir():
        (scratch / "cache").symlink_to(cache)


async def run_case(case: Case, services: Services, read_path: ReadPath) -> Outcome:
    by_rule = not services.settings.has_model
    name, replies = uuid.uuid4().hex, _Unposted(read_path)
    for note in case.notes:
        await ask(_question(f"teach: {note}", (), name, "notes"), services, replies)
    for number, text in enumerate([*case.earlier, case.question if by_rule else asking_for_value(case)]):
        answer = await ask(_question(text, () if number else case.files, name, name), services, replies)
    status, value = answer.status, None
    if status == "answered":
        value = answer.value if by_rule else final_value(answer.text)
        if value is None and not by_rule:
            status = "refused"
    return Outcome(
        id=case.id,
        status=status,
        answer=answer.text,
        value=value,
        expected=case.answer,
        right=status == "answered" and is_right(case, value) and (not case.chart or draws(answer.steps, case.chart)),
        seconds=answer.seconds,
        usage=answer.usage,
        steps=len(answer.steps),
        unverified=answer.unverified,
    )


def _question(text: str, files: tuple[Path, ...], name: str, thread: str) -> Question:
    return Question(
        id=uuid.uuid4().hex,
        place=Place(platform="eval", workspace="", channel=name, thread=thread),
        author=Author(id=name, name="eval"),
        text=text.strip(),
        asked_at=time.time(),
        can_press=False,
        files=tuple(Attachment(id=uuid.uuid4().hex, name=path.name, url=str(path)) for path in files),
    )


@dataclass(frozen=True)
class _Unposted:
    """Replies that take files from disk, and show nothing."""

    read_path: ReadPath

    async def download(self, attachment: Attachment, target: Blob, max_bytes: int) -> None:
        await self.read_path(Path(attachment.url), target, max_bytes)

    def show_progress(self, text: str) -> None: ...

    def show_step(self, step: Step) -> None: ...

    async def deliver(self, answer: Answer, read: ReadFile) -> None: ...

    async def close(self) -> None: ...
