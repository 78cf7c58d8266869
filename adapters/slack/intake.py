"""Hands Slack's questions to the inbox."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from weakref import WeakValueDictionary

from cachetools import TTLCache

from adapters.arriving import Arriving, telling_if_stuck
from adapters.hearing import Hearing, with_hint
from adapters.posts import Post
from adapters.slack.contents import Payload, read_file
from adapters.slack.direct import in_conversation
from adapters.slack.events import read_post
from adapters.slack.failures import FAILURES, optional, refusal
from adapters.slack.platform import Slack
from adapters.slack.standing import Claims, Standings
from adapters.slack.surroundings import SlackSurroundings
from bot.errors import StoreUnavailable
from bot.jobs.admission import closed_because
from bot.jobs.inbox import Inbox
from bot.messages import Question
from bot.settings import Settings
from bot.store.interface import Store

_LATE_SECONDS = 0.3, 0.7, 2
"""The pauses before each try."""
_NO_STORE = (
    "I can't store your question, because my storage is full or out of reach. I will answer if that ends within a "
    "few minutes. Otherwise, tell whoever runs me, and ask again."
)


@dataclass(frozen=True)
class Intake:
    slack: Slack
    inbox: Inbox
    settings: Settings
    store: Store
    standings: Standings
    _posts: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    _arriving: Arriving = field(default_factory=Arriving)
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)
    _told: TTLCache[str, None] = field(default_factory=lambda: TTLCache(maxsize=4096, ttl=24 * 3600))

    @property
    def hearing(self) -> Hearing:
        return Hearing(SlackSurroundings(self.slack), self.inbox, self.settings)

    async def take_event(self, body: Payload) -> None:
        if post := read_post(body["event"], self.slack.team, self.slack.bot_user):
            is_asked = post.is_addressed and not post.is_by_app
            telling = telling_if_stuck(partial(self._tell_of_store, post.question), is_asked=is_asked)
            with telling, self._arriving.noting(post.question):
                # The second of a mention's two events then needs none of the calls to Slack that the first has made.
                async with self._posts.setdefault(post.question.turn_id, asyncio.Lock()):
                    await self._take_post(await self._with_names(post), body)

    async def _with_names(self, post: Post) -> Post:
        """Looks up the files of a post with no mention. In Slack Connect they have no names, which decide its fate."""
        if post.is_addressed or post.names_someone or post.is_by_app or closed_because(post.question, self.settings):
            return post
        files = list(post.question.files)
        for at, file in enumerate(files):
            if not file.name and (found := (await optional(self.slack.client.files_info(file=file.id))).get("file")):
                files[at] = read_file(found)
        return replace(post, question=post.question.model_copy(update={"files": tuple(files)}))

    async def _take_post(self, post: Post, body: Payload) -> None:
        if not (question := await self.hearing.question_in(post)):
            return
        is_mention = body["event"]["type"] == "app_mention"
        if is_mention and self.slack.hears_channels and not (post.question.files or question.is_direct):
            # A mention comes as two events, and only the other may have its files.
            question = question.model_copy(update={"may_gain_files": True})
        await self.accept(question, Claims.of_event(body), is_by_app=post.is_by_app)
        if question.may_gain_files:
            self.after_ack(self._fetch_if_late(question, body))

    async def _fetch_if_late(self, question: Question, body: Payload) -> None:
        """Reads the post itself if its second event is slow, so that no older table answers in its file's place."""
        place, at = question.place, question.id
        for seconds in _LATE_SECONDS:
            await asyncio.sleep(seconds)
            try:
                if not await self.inbox.awaits_files(question):
                    return
                found = await self.slack.client.conversations_replies(
                    channel=place.channel, ts=place.thread, oldest=at, latest=at, inclusive=True
                )
                messages: list[Payload] = found.get("messages", [])
            except (StoreUnavailable, *FAILURES) as error:
                # Where the bot may not read the post, it gets no second event, and the mention is all there is.
                messages = [body["event"]] if refusal(error) == "missing_scope" else []
            for message in (one for one in messages if one["ts"] == at):
                with suppress(StoreUnavailable):
                    await self.take_event({**body, "event": {**message, "type": "message", "channel": place.channel}})

    async def _tell_of_store(self, question: Question) -> None:
        """Tells the thread that the store is away or full, once however often Slack sends the post."""
        if question.turn_id not in self._told:
            self._told[question.turn_id] = None
            place, post = question.place, self.slack.client.chat_postMessage
            await optional(post(channel=place.channel, thread_ts=place.thread, text=_NO_STORE))

    def after_ack(self, work: Coroutine[None, None, None]) -> None:
        """Does the work in the background, so that it does not delay the event's acknowledgement."""
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def aclose(self) -> None:
        await asyncio.gather(*(task for task in self._tasks if task.cancel()), return_exceptions=True)

    async def take_edit(self, body: Payload) -> None:
        """Takes what an edited post asks. Slack reports a new preview or reply as a change, but not as `edited`."""
        message = {**(body["event"].get("message") or {}), "channel": body["event"].get("channel")}
        post = read_post(message, self.slack.team, self.slack.bot_user) if message.get("edited") else None
        if not post or post.is_by_app or closed_because(edited := post.question, self.settings):
            return
        # An edit means nothing until its post has been stored, which may need the lock.
        at = float(message["edited"]["ts"])
        await self._arriving.wait_for_those_before(edited.model_copy(update={"asked_at": at}))
        async with self._posts.setdefault(edited.turn_id, asyncio.Lock()):
            edited = await in_conversation(edited, self.store) if edited.is_direct else edited
            if question := await self.inbox.asked_again(edited, at):
                await self._admit(question, Claims.of_event({**body, "event": {"type": "message", **message}}))

    async def accept(self, question: Question, claims: Claims, *, is_by_app: bool = False) -> None:
        """Takes a post, a slash command or a press, after the earlier ones that bear on it."""
        with self._arriving.noting(question):
            await self._arriving.wait_for_those_before(question)
            await self._admit(question, claims, is_by_app=is_by_app)

    async def _admit(self, question: Question, claims: Claims, *, is_by_app: bool = False) -> None:
        """Puts any question in the inbox with its author's rights, which are looked up afresh for a command."""
        author, is_shared = await self.standings.look_up(
            question.author, question.place, claims, afresh=question.route.is_instruction
        )
        question = question.model_copy(update={"author": author, "is_shared": is_shared})
        if question.is_direct and not is_by_app and not closed_because(question, self.settings):
            question = await in_conversation(question, self.store)
        await self.inbox.accept(await with_hint(question, self.inbox, hears_all=self.slack.hears_channels))
