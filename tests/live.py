"""What the tests of links, databases and alerts share."""

import ast
import asyncio
import io
import time
from contextlib import redirect_stdout

from bot.asking import ask
from bot.jobs.inbox import Inbox
from bot.messages import Step
from bot.pins.alerts import check_new_versions
from bot.pins.schedules import post_due
from bot.sandbox.jailed.noted import NAME, Noted, noting
from tests.rig import Recorder

HOUR = 3600


class Ticks:
    """Stands in for a worker: its periodic jobs, a real inbox, and the turns that they ask for."""

    def __init__(self, chat):
        self.services, self.now = chat.services, time.time()
        self._inbox = Inbox(chat.services.store, chat.services.settings, lambda *_: asyncio.sleep(0))

    async def asked(self, seconds=0):
        """Lets that much time pass, and returns the questions that came into the inbox."""
        asked, self.now = [], max(self.now, time.time()) + seconds

        async def accept(question):
            if await self._inbox.accept(question):
                asked.append(question)

        await post_due(self.services, accept, self.now)
        await check_new_versions(self.services, accept, self.now)
        return asked

    async def posts(self, seconds=0):
        answers = [await ask(question, self.services, Recorder({})) for question in await self.asked(seconds)]
        return [answer for answer in answers if not answer.is_silent]


def stored_bytes(home):
    """All that the bot has on disk."""
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def printed(code):
    """The step of a cell that needs no table, with its numbers noted as the jail notes them."""
    *body, last = (tree := noting(ast.parse(code))).body
    namespace = {NAME: (noted := Noted())}
    with redirect_stdout(output := io.StringIO()):
        exec(compile(ast.Module(body, tree.type_ignores), "cell", "exec"), namespace)
        if (value := eval(compile(ast.Expression(last.value), "cell", "eval"), namespace)) is not None:
            print(*noted.printed(value))
    return Step(input=f"print({code!r})", output=output.getvalue().rstrip(), lines=noted.take(output.getvalue()))
