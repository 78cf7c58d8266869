"""`threadsheet ask` and `threadsheet chat`. They call the turn directly, with no queue."""

import asyncio
import json
import sys
import threading
import uuid
from contextlib import AsyncExitStack
from pathlib import Path

from adapters.cli import terminal
from bot.asking import ask
from bot.errors import ThreadsheetError
from bot.messages import Answer
from bot.models.sent import writing_sent
from bot.runtime.loading import put_off_catalogues
from bot.runtime.services import open_services
from bot.settings import load_settings


async def ask_once(
    files: list[Path], text: str, channel: str, thread: str | None, out: Path, *, as_json: bool, sent: Path | None
) -> int:
    put_off_catalogues()
    try:
        async with open_services(load_settings()) as services, AsyncExitStack() as opened:
            place = await terminal.place_named(channel, services.store)
            question = terminal.terminal_question(text, files, place, thread or uuid.uuid4().hex)
            if sent:
                services.models.sent = opened.enter_context(writing_sent(sent))
            answer = await ask(question, services, terminal.TerminalReplies(out, as_json=as_json))
    except ThreadsheetError as error:
        if not as_json:
            raise
        answer = Answer(status="failed", text=str(error))
        print(json.dumps(terminal.as_json(answer, {})))
    return 0 if answer.status == "answered" else 1


async def chat(files: list[Path], channel: str, thread: str | None, out: Path) -> int:
    thread = thread or uuid.uuid4().hex
    async with open_services(load_settings()) as services:
        place = await terminal.place_named(channel, services.store)

        async def say(text: str, uploads: list[Path]) -> None:
            question = terminal.terminal_question(text, uploads, place, thread)
            await ask(question, services, terminal.TerminalReplies(out, as_json=False))

        if files:
            await say("", files)
        print("Ask a question, or say `help`. Ctrl-D or `exit` ends the chat.", file=sys.stderr)
        while (line := await _next_line()) is not None and line.strip() not in (
            "exit",
            "quit",
        ):
            if line.strip():
                await say(line, [])
    return 0


async def _next_line() -> str | None:
    loop = asyncio.get_running_loop()
    typed: asyncio.Future[str | None] = loop.create_future()

    def read() -> None:
        print("\n> ", end="", file=sys.stderr, flush=True)
        # Unbuffered: at exit, Python would wait for the lock of a buffered reader.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard:
            line = keyboard.readline()
        loop.call_soon_threadsafe(typed.set_result, line.decode(errors="replace") or None)

    # A daemon, so that Ctrl-C does not wait for a line.
    threading.Thread(target=read, daemon=True).start()
    return await typed
