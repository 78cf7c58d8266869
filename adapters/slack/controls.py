"""Buttons, "Ask about this" and `/threadsheet`. A button carries all that it needs, so it works after a restart."""

import asyncio
import json
import logging
import time
from contextlib import suppress
from functools import partial

from slack_sdk.errors import SlackApiError

from adapters.buttons import reply_to_press
from adapters.pointing import ANSWERED_HERE, OWN_POST, asking_about, words_about
from adapters.posts import Post
from adapters.private import take_unposted
from adapters.slack import layout
from adapters.slack.contents import Payload
from adapters.slack.escaping import mrkdwn, unlinked
from adapters.slack.events import is_direct, place_of, plain, read_posts
from adapters.slack.failures import FAILURES, cause, optional, refusal
from adapters.slack.intake import Intake
from adapters.slack.layout import Message, markdown_messages
from adapters.slack.posting import post
from adapters.slack.standing import Claims
from bot.jobs.admission import closed_because
from bot.messages import Author, Place, Question
from bot.runtime.services import Services
from bot.stages.routing import routed
from bot.text.shortening import clip

log = logging.getLogger(__name__)

_MAX_ECHO = 500
_NO_WHISPER = "Slack would not let me show that to one person alone, so I have not shown it."
_ACTIONS = {name: action for action, name in layout.ACTION_IDS.items()}


class Controls:
    def __init__(self, intake: Intake, services: Services) -> None:
        self._intake = intake
        self._client = intake.slack.client
        self._services = services

    async def press(self, body: Payload) -> None:
        action, user = body["actions"][0], body["user"]
        place = _place_of_button(body, self._intake.slack.team)
        kind = _ACTIONS.get(action["action_id"].partition("-")[0])
        if kind in ("say", "stop"):
            question = _question(action.get("action_ts") or _now(), place, _author(user), action["value"])
            await self._intake.accept(question.replying(is_pressed=True), Claims.of_control(body))
        elif kind:
            thread, question_id = json.loads(action["value"])
            # The channel is where the button was pressed, whatever its value says.
            asked_in = place.model_copy(update={"thread": thread})
            needs_mention = not (self._intake.slack.hears_channels or is_direct(place.channel))
            who, _ = await self._intake.standings.look_up(_author(user), place, Claims.of_control(body))
            reply = await reply_to_press(
                kind,
                asked_in,
                question_id,
                who,
                self._services,
                self._intake.slack.directory,
                needs_mention=needs_mention,
            )
            # Slack shows a whisper in a thread only if that has replies.
            pressed = body.get("message") or {}
            has_thread = pressed.get("ts") != place.thread or pressed.get("reply_count")
            self._tell(place if has_thread else place.model_copy(update={"thread": ""}), who.id, reply)

    async def stop(self, event: Payload) -> None:
        """Takes a press of Slack's own stop button, in an agent's conversation, as a `stop`."""
        place = place_of(self._intake.slack.team, event["channel"], event["thread_ts"])
        await self._intake.accept(_question(event["event_ts"], place, Author(id=event["user"]), "stop"), Claims())
        # After a lost turn nothing else would end Slack's status.
        with suppress(SlackApiError):
            await self._intake.slack.client.agents_sessions_setStatus(
                channel_id=place.channel, thread_ts=event["thread_ts"], status="active"
            )

    async def ask_about(self, body: Payload) -> None:
        """The message shortcut. It is answered in the thread of the post that was picked."""
        slack, user = self._intake.slack, body["user"]
        place = _place_of_button(body, slack.team)
        if not (posts := read_posts([body["message"]], place, slack.bot_user)):
            self._tell(place, user["id"], OWN_POST)
            return
        question = _question(body.get("action_ts") or _now(), place, _author(user), words_about(posts[0]))
        if await self._is_shut_out(place):
            opened = await optional(self._client.chat_postMessage(channel=user["id"], text=ANSWERED_HERE))
            if not opened:
                return
            place = place_of(slack.team, opened["channel"], opened["ts"])
            question = _question(opened["ts"], place, question.author, question.text)
        await self._intake.accept(
            asking_about(question, posts[0], hears_all=slack.hears_channels).replying(is_pressed=True),
            Claims.of_control(body),
        )

    async def _is_shut_out(self, place: Place) -> bool:
        """Whether the bot is outside this conversation. The shortcut is on every post, also in such places."""
        try:
            if is_direct(place.channel):
                await self._client.conversations_history(channel=place.channel, limit=1)
                return False
            channel: Payload = (await self._client.conversations_info(channel=place.channel)).get("channel") or {}
        except FAILURES as error:
            return refusal(error) == "channel_not_found"
        return channel.get("is_member") is False

    async def command(self, body: Payload) -> str:
        """A command leaves no post to reply to, so the bot makes one. Returns what only the sender should see."""
        channel, text = body["channel_id"], plain(body.get("text") or "") or "help"
        author = Author(id=body["user_id"], name=body.get("user_name") or "")
        now = _now()
        question = _question(now, place_of(self._intake.slack.team, channel, now), author, text)
        accept = partial(self._intake.accept, claims=Claims.of_control(body))
        if question.is_private:
            return mrkdwn(await take_unposted(question, self._services.settings, accept))
        if reason := closed_because(question, self._services.settings):
            return mrkdwn(reason)
        if question.route.command == "stop":
            return "To stop a question, press Stop or say `stop` in its thread."
        # The mention makes the asker follow the thread, and so hear of the answer.
        opening = Message(f"<@{author.id}> asked: {mrkdwn(clip(text, _MAX_ECHO))}", [])
        try:
            ts = await post(self._client, channel, None, opening)
        except FAILURES as error:
            code = refusal(error)
            return mrkdwn(f"I couldn't answer: {cause(code, 'chat:write') if code else 'Slack did not respond.'}")
        ts = ts or now
        posted = {"id": ts, "place": place_of(self._intake.slack.team, channel, ts), "asked_at": float(ts)}
        await accept(await self._intake.hearing.with_data(Post(question.model_copy(update=posted), text)))
        return ""

    def _tell(self, place: Place, user: str, markdown: str) -> None:
        self._intake.after_ack(self._whisper(place, user, markdown))

    async def _whisper(self, place: Place, user: str, markdown: str) -> None:
        try:
            for message in await asyncio.to_thread(markdown_messages, markdown):
                await self._whisper_one(place, user, message)
        except FAILURES as error:
            log.warning("A reply to a button could not be shown (%s)", refusal(error) or type(error).__name__)

    async def _whisper_one(self, place: Place, user: str, message: Message) -> None:
        """Shows the message to the presser alone, since an outsider in the channel may have no right to it."""
        for blocks in message.blocks, None:
            try:
                await self._client.chat_postEphemeral(
                    channel=place.channel,
                    thread_ts=place.thread or None,
                    user=user,
                    text=unlinked(message.text),
                    blocks=blocks,
                )
            except SlackApiError as error:
                if not refusal(error):
                    raise
            else:
                return
        await post(self._client, place.channel, place.thread or None, Message(_NO_WHISPER, []))


def _question(ts: str, place: Place, author: Author, text: str) -> Question:
    direct = is_direct(place.channel)
    return routed(Question(id=ts, place=place, author=author, text=text, asked_at=float(ts), is_direct=direct))


def _author(user: Payload) -> Author:
    return Author(id=user["id"], name=user.get("name") or user.get("username") or "")


def _now() -> str:
    return f"{time.time():.6f}"


def _place_of_button(body: Payload, team: str) -> Place:
    message, container = body.get("message") or {}, body.get("container") or {}
    thread = message.get("thread_ts") or container.get("thread_ts") or message.get("ts") or container["message_ts"]
    return place_of(team, (body.get("channel") or {}).get("id") or container["channel_id"], thread)
