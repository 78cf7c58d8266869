"""A platform that keeps what is posted, and a model that answers only when the test lets it."""

import asyncio
import itertools
import time
from collections import defaultdict

from bot.faces import THREAD_RECEIPT
from bot.jobs.queue import open_jobs
from bot.messages import Attachment, Author, Place, Question
from tests.fakes.loopback import until
from tests.rig import SALES, Recorder

SALES_FILE = Attachment(id="F1", name="sales.csv")
_ids = itertools.count()


def question(text, *, thread="t", channel="c", workspace="w", author="U1", **fields):
    place = Place(platform="test", workspace=workspace, channel=channel, thread=thread)
    defaults = {"id": f"q{next(_ids)}", "asked_at": time.time()}
    return Question(place=place, author=Author(id=author), text=text, **(defaults | fields))


class Board:
    def __init__(self):
        self.posts = []
        """Pairs of a question and its answer, in the order of posting."""
        self.before_posting = self.after_posting = lambda answer: asyncio.sleep(0)

    def running(self, chat, **options):
        return open_jobs(chat.services, {"test": self}, **options)

    def replies(self, question, receipts):
        return _Replies(self, question, receipts)

    def texts(self):
        return [answer.text for _, answer in self.posts]

    async def answer_to(self, asked):
        return await until(lambda: next((answer for one, answer in self.posts if one.id == asked.id), None))

    async def ask(self, inbox, text, **fields):
        await inbox.accept(asked := question(text, **fields))
        return await self.answer_to(asked)


class _Replies(Recorder):
    def __init__(self, board, question, receipts):
        super().__init__({"sales.csv": SALES})
        self._board, self._question, self._receipts = board, question, receipts

    async def deliver(self, answer, read):
        await self._board.before_posting(answer)
        if not await self._receipts.get("answer"):
            self._board.posts.append((self._question, answer))
            await self._receipts.put("answer", "posted")
            await self._receipts.put(THREAD_RECEIPT, "under the post")
        await self._board.after_posting(answer)

    async def close(self):
        pass


class Gates:
    """The model answers "say WORD" with WORD, once that word's gate is open."""

    def __init__(self, model, *closed):
        self.heard = []
        self._closed = set(closed)
        self._opened = defaultdict(asyncio.Event)
        model.otherwise = self._reply

    def open(self, *words):
        for word in words:
            self._opened[word].set()

    async def reached(self, word, times=1):
        await until(lambda: self.heard.count(word) >= times)

    async def _reply(self, request):
        word = request["messages"][-1]["content"].rpartition("say ")[2].split()[0]
        self.heard.append(word)
        if word in self._closed:
            await self._opened[word].wait()
        return word


async def until_idle(store):
    async with asyncio.timeout(60):
        while await store.collections("inbox/") or await store.items("waiting"):
            await asyncio.sleep(0.01)


async def until_any(store, collection):
    async with asyncio.timeout(60):
        while not await store.items(collection):
            await asyncio.sleep(0.01)
