"""Buttons, "Ask about this" and `/threadsheet`. A button carries all that it needs, so it works after a restart."""

import asyncio
import json
import logging
import time

from slack_sdk.errors import SlackApiError

from adapters.feedback import reply_to_feedback
from adapters.pointing import OWN_POST, asking_about, words_about
from adapters.private import COMING, NO_DATA
from adapters.slack import layout
from adapters.slack.contents import Payload
from adapters.slack.escaping import mrkdwn, unlinked
from adapters.slack.events import is_direct, place_of, plain, read_posts
from adapters.slack.failures import FAILURES, cause, refusal
from adapters.slack.intake import Intake
from adapters.slack.layout import NEEDS_MENTION, PRESSED, Message, markdown_messages
from adapters.slack.posting import post
from adapters.trace import code_and_output, details
from bot.channel.feedback import record_feedback
from bot.channel.thread import turn_records
from bot.jobs.admission import closed_because
from bot.messages import Author, Place, Question
from bot.runtime.services import Services
from bot.text.shortening import clip
from bot.turn import is_private, route_of

log = logging.getLogger(__name__)

_MAX_ECHO = 500


class Controls:
    def __init__(self, intake: Intake, services: Services) -> None:
        self._intake = intake
        self._client = intake.slack.client
        self._services = services
        self._showing: set[asyncio.Task[None]] = set()

    async def press(self, body: Payload) -> None:
        action, user = body["actions"][0], body["user"]
        place = _place_of_button(body, self._intake.slack.team)
        kind = action["action_id"].partition("-")[0]
        if kind in (layout.SHOW_CODE, layout.DETAILS, layout.GOOD, layout.BAD):
            thread, question_id = json.loads(action["value"])
            # The channel is where the button was pressed, whatever its value says.
            asked_in = place.model_copy(update={"thread": thread})
            self._tell(place, user["id"], await self._on_answer(kind, asked_in, question_id, user["id"]))
        elif kind in (layout.OFFER, layout.STOP):
            pressed_at = action.get("action_ts") or _now()
            await self._intake.accept(_question(pressed_at, place, _author(user), action["value"], {PRESSED: "yes"}))

    async def stop(self, event: Payload) -> None:
        """Slack's own stop button, in an agent's conversation."""
        place = place_of(self._intake.slack.team, event["channel"], event["thread_ts"])
        await self._intake.accept(_question(event["event_ts"], place, Author(id=event["user"]), "stop", {}))

    async def ask_about(self, body: Payload) -> None:
        """The message shortcut. It is answered in the thread of the post that was picked."""
        slack, user = self._intake.slack, body["user"]
        place = _place_of_button(body, slack.team)
        if not (posts := read_posts([body["message"]], place, slack.bot_user)):
            self._tell(place, user["id"], OWN_POST)
            return
        picked = posts[0].earlier
        reply_to = {PRESSED: "yes"} | self._how_to_follow_up(place.channel)
        question = _question(body.get("action_ts") or _now(), place, _author(user), words_about(picked), reply_to)
        question = asking_about(question, picked, posts[0].question.author.id)
        is_readable = slack.hears_channels and not question.is_direct
        await self._intake.accept(question.model_copy(update={"joins_discussion": is_readable}))

    async def command(self, body: Payload) -> str:
        """A command leaves no post to reply to, so the bot makes one. Returns what only the sender should see."""
        channel, text = body["channel_id"], plain(body.get("text") or "") or "help"
        author = Author(id=body["user_id"], name=body.get("user_name") or "")
        reply_to = self._how_to_follow_up(channel)

        def question(ts: str) -> Question:
            return _question(ts, place_of(self._intake.slack.team, channel, ts), author, text, reply_to)

        if reason := closed_because(question(_now()), self._services.settings):
            return mrkdwn(reason)
        if text.lower() == "stop":
            return "To stop a question, press Stop or say `stop` in its thread."
        if is_private(unposted := question(_now())):
            if route_of(text).has_data:
                return NO_DATA
            await self._intake.accept(unposted)
            return COMING
        # The mention makes the asker follow the thread, and so hear of the answer.
        opening = Message(f"<@{author.id}> asked: {mrkdwn(clip(text, _MAX_ECHO))}", [])
        try:
            ts = await post(self._client, channel, None, opening)
        except FAILURES as error:
            code = refusal(error)
            return mrkdwn(f"I couldn't answer: {cause(code, 'chat:write') if code else 'Slack did not respond.'}")
        await self._intake.accept(question(ts or _now()))
        return ""

    async def aclose(self) -> None:
        for task in self._showing:
            task.cancel()
        await asyncio.gather(*self._showing, return_exceptions=True)

    def _how_to_follow_up(self, channel: str) -> dict[str, str]:
        return {} if self._intake.slack.hears_channels or is_direct(channel) else {NEEDS_MENTION: "yes"}

    async def _on_answer(self, kind: str, place: Place, question_id: str, user: str) -> str:
        """Acts on a button that names a stored turn. Returns Markdown for the presser."""
        channel = self._services.channel(place.channel_key)
        if kind in (layout.GOOD, layout.BAD):
            is_good, needs_mention = kind == layout.GOOD, bool(self._how_to_follow_up(place.channel))
            await record_feedback(channel, place, question_id, user, is_good=is_good)
            return reply_to_feedback(self._services.settings, is_good=is_good, needs_mention=needs_mention)
        if not (past := await turn_records(channel, place).get(question_id)):
            return "I no longer have this answer."
        return code_and_output(past.answer) if kind == layout.SHOW_CODE else details(past.answer)

    def _tell(self, place: Place, user: str, markdown: str) -> None:
        self._showing.add(task := asyncio.create_task(self._whisper(place, user, markdown)))
        task.add_done_callback(self._showing.discard)

    async def _whisper(self, place: Place, user: str, markdown: str) -> None:
        try:
            for message in await asyncio.to_thread(markdown_messages, markdown):
                await self._whisper_one(place, user, message)
        except FAILURES as error:
            log.warning("A reply to a button could not be shown (%s)", refusal(error) or type(error).__name__)

    async def _whisper_one(self, place: Place, user: str, message: Message) -> None:
        """For the presser's eyes only, if Slack allows. Anyone in the channel could press, so it is no secret."""
        for blocks in message.blocks, None:
            try:
                await self._client.chat_postEphemeral(
                    channel=place.channel, thread_ts=place.thread, user=user, text=unlinked(message.text), blocks=blocks
                )
            except SlackApiError as error:
                if not refusal(error):
                    raise
            else:
                return
        await post(self._client, place.channel, place.thread, Message(message.text, []))


def _question(ts: str, place: Place, author: Author, text: str, reply_to: dict[str, str]) -> Question:
    direct = is_direct(place.channel)
    return Question(
        id=ts, place=place, author=author, text=text, asked_at=float(ts), is_direct=direct, reply_to=reply_to
    )


def _author(user: Payload) -> Author:
    return Author(id=user["id"], name=user.get("name") or user.get("username") or "")


def _now() -> str:
    return f"{time.time():.6f}"


def _place_of_button(body: Payload, team: str) -> Place:
    message, container = body.get("message") or {}, body.get("container") or {}
    thread = message.get("thread_ts") or container.get("thread_ts") or message.get("ts") or container["message_ts"]
    return place_of(team, (body.get("channel") or {}).get("id") or container["channel_id"], thread)
