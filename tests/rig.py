"""Ways to drive the product from a test."""

import asyncio
import itertools
import os
import sys
import tempfile
import time
import uuid
from pathlib import Path

import pytest

from bot.blob import Blob
from bot.messages import Attachment, Author, Place, Question
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import sentences
from bot.settings import Settings
from bot.stages.routing import routed
from bot.turn import take_turn

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "sales.csv"
SALES = b"region,product,revenue\nNorth,Tea,10\nNorth,Coffee,30\nSouth,Tea,25\n"
PNG = b"\x89PNG"
_ticks = itertools.count()


def shared(path):
    found = ROOT.parent / "shared" / "data" / path
    if not found.exists():
        pytest.skip(f"the public table ../shared/data/{path} is not here")
    return found


def notices_of(holder):
    """The notices of an answer, a step or a table, as people read them."""
    return tuple(sentences(holder.notices))


def saying(text, **fields):
    """A warning whose sentence is this text."""
    return Notice(NoticeKind.SOURCE_DOWN, [text], **fields)


def question_of(text, **fields):
    """A routed question."""
    place = Place(platform="test", workspace="w", channel="c", thread="t")
    return routed(Question(id="1", place=place, author=Author(id="U1", name="U1"), text=text, asked_at=1, **fields))


def settings_for(home, **values):
    """Takes field names or variable names. The developer's own environment and `.env` play no part."""
    aliases = {name: field.validation_alias or name for name, field in Settings.model_fields.items()}
    return Settings(_env_file=None, home=home, **{aliases.get(name, name): value for name, value in values.items()})


async def downloaded(replies, attachment, max_bytes):
    await replies.download(attachment, target := Blob.empty(Path(tempfile.gettempdir())), max_bytes)
    return bytes(target)


class Recorder:
    """Replies that are kept instead of posted."""

    def __init__(self, files):
        self.files = files
        self.progress, self.steps = [], []

    async def download(self, attachment, target, max_bytes):
        target.file.write(self.files[attachment.name])

    def show_progress(self, text):
        self.progress.append(text)

    def show_step(self, step):
        self.steps.append(step)

    async def deliver(self, answer, read):
        self.answer = answer

    async def close(self):
        pass


class Chat:
    """A channel of its own, with the real turn, store and sandbox behind it."""

    def __init__(self, services, name=None):
        self.services = services
        self.name = name or uuid.uuid4().hex
        self.channel = services.channel(self.place().channel_key)

    def place(self, thread="t"):
        return Place(platform="test", workspace="w", channel=self.name, thread=thread)

    async def ask(self, text, files=None, *, thread="t", author="U1", is_admin=False, at=None, stop=None, **fields):
        question = Question(
            id=uuid.uuid4().hex,
            place=self.place(thread),
            author=Author(id=author, name=author, is_admin=is_admin),
            text=text,
            asked_at=at or time.time() + next(_ticks) / 1e6,
            files=tuple(Attachment(id=uuid.uuid4().hex, name=name) for name in files or {}),
            **fields,
        )
        self.replies = Recorder(files)
        return await take_turn(question, self.services, self.replies, stop)

    async def read(self, file):
        return await self.channel.files.get(file.digest)


async def threadsheet(*arguments, cwd, stdin=b"", **environment):
    """Runs the installed command. Returns its exit status, output and error output."""
    process = await asyncio.create_subprocess_exec(
        Path(sys.executable).with_name("threadsheet"),
        *map(str, arguments),
        cwd=cwd,
        env={**os.environ, "THREADSHEET_HOME": str(cwd / "home"), "COLUMNS": "200", **environment},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    out, error = await process.communicate(stdin)
    return process.returncode, out.decode(), error.decode()
