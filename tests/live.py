"""What the tests of links, databases and alerts share."""

import asyncio
import time

from bot.jobs.inbox import Inbox
from bot.pins.alerts import check_new_versions
from bot.pins.schedules import post_due
from bot.turn import take_turn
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
        answers = [await take_turn(question, self.services, Recorder({})) for question in await self.asked(seconds)]
        return [answer for answer in answers if not answer.is_silent]


def stored_bytes(home):
    """All that the bot has on disk."""
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
