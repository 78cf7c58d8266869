"""Buttons and `/threadsheet`. A button carries all that it needs, so it works after a restart."""

import asyncio
import json
import logging
import time

from slack_sdk.errors import SlackApiError

from adapters.slack.contents import Payload
from adapters.slack.escaping import mrkdwn, unlinked
from adapters.slack.events import is_direct, place_of, plain
from adapters.slack.failures import FAILURES, cause, refusal
from adapters.slack.intake import Intake
from adapters.slack.layout import NEEDS_MENTION, OFFER, PRESSED, SHOW_CODE, STOP, Message, asked_line, markdown_messages
from adapters.slack.posting import post
from adapters.trace import code_and_output
from bot.channel.thread import turn_records
from bot.jobs.admission import closed_because
from bot.messages import Author, Place, Question
from bot.runtime.services import Services
from bot.text.shortening import clip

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
        if kind == SHOW_CODE:
            await self._show_code(place, user["id"], *json.loads(action["value"]))
        elif kind in (OFFER, STOP):
            author = Author(id=user["id"], name=user.get("name") or user.get("username") or "")
            pressed_at = action.get("action_ts") or _now()
            await self._intake.accept(_question(pressed_at, place, author, action["value"], {PRESSED: "yes"}))

    async def command(self, body: Payload) -> str:
        """A command leaves no post to reply to, so the bot makes one. Returns what only the sender should see."""
        channel, text = body["channel_id"], plain(body.get("text") or "") or "help"
        author = Author(id=body["user_id"], name=body.get("user_name") or "")
        reply_to = {} if self._intake.slack.hears_channels or is_direct(channel) else {NEEDS_MENTION: "yes"}

        def question(ts: str) -> Question:
            return _question(ts, place_of(self._intake.slack.team, channel, ts), author, text, reply_to)

        if reason := closed_because(question(_now()), self._services.settings):
            return mrkdwn(reason)
        if text.lower() == "stop":
            return "To stop a question, press Stop or say `stop` in its thread."
        opening = Message(mrkdwn(clip(asked_line(author.name, text), _MAX_ECHO)), [])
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

    async def _show_code(self, place: Place, user: str, thread: str, question_id: str) -> None:
        # The channel is where the button was pressed, whatever its value says.
        asked_in = place.model_copy(update={"thread": thread})
        past = await turn_records(self._services.channel(place.channel_key), asked_in).get(question_id)
        text = code_and_output(past.answer) if past else "I no longer have this answer's code."
        self._showing.add(task := asyncio.create_task(self._whisper(place, user, text)))
        task.add_done_callback(self._showing.discard)

    async def _whisper(self, place: Place, user: str, markdown: str) -> None:
        try:
            for message in await asyncio.to_thread(markdown_messages, markdown):
                await self._whisper_one(place, user, message)
        except FAILURES as error:
            log.warning("The code could not be shown (%s)", refusal(error) or type(error).__name__)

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


def _now() -> str:
    return f"{time.time():.6f}"


def _place_of_button(body: Payload, team: str) -> Place:
    message, container = body.get("message") or {}, body.get("container") or {}
    thread = message.get("thread_ts") or container.get("thread_ts") or message.get("ts") or container["message_ts"]
    return place_of(team, (body.get("channel") or {}).get("id") or container["channel_id"], thread)
