"""Decides which posts are questions, and stores them."""

from collections.abc import Mapping
from dataclasses import dataclass

from adapters.addressing import is_for_bot, is_request, is_spreadsheet, may_be_a_retort
from adapters.slack.events import Payload, Post, read_post
from adapters.slack.failures import optional
from adapters.slack.layout import NEEDS_MENTION
from adapters.slack.platform import Slack
from bot.jobs.admission import closed_because
from bot.jobs.inbox import Inbox
from bot.messages import Attachment, Author, Place, Question
from bot.settings import Settings
from bot.turn import route_of


@dataclass(frozen=True)
class Intake:
    slack: Slack
    inbox: Inbox
    settings: Settings

    async def take_event(self, event: Payload, team: str) -> None:
        if not (post := read_post(event, team, self.slack.bot_user)):
            return
        if post.question.is_direct:
            await self.accept(post.question)
        elif post.mentions_bot:
            await self.accept(await self._mentioned(post, may_have_twin=event["type"] == "app_mention"))
        elif question := await self._overheard(post):
            await self.accept(question)

    async def accept(self, question: Question) -> None:
        """Only a command that changes something needs to know who its author is, and waits to find out."""
        if ":" in question.text and route_of(question.text).command:
            question = question.model_copy(update={"author": await self._known(question.author)})
        await self.inbox.accept(question)

    async def _mentioned(self, post: Post, *, may_have_twin: bool) -> Question:
        question = post.question
        is_first = not post.is_reply or not await self.inbox.askers(question.place)
        if not self.slack.hears_channels:
            return question.model_copy(update={"reply_to": {NEEDS_MENTION: "yes"} if is_first else {}})
        update = {"may_gain_files": may_have_twin and not question.files, "files": question.files}
        if post.is_reply and is_first and not question.files and not route_of(question.text).is_instruction:
            update["files"] = await self._files_above(question.place)
        return question.model_copy(update=update)

    async def _overheard(self, post: Post) -> Question | None:
        """A post with no mention counts if it drops a spreadsheet, or follows up in one of the bot's threads."""
        question = post.question
        if post.names_someone or closed_because(question, self.settings):
            return None
        askers = await self.inbox.askers(question.place) if post.is_reply else {}
        has_the_floor = question.author.id in askers and not await self._answers_a_colleague(question, askers)
        asks = bool(askers) and is_for_bot(question.text, has_asked=has_the_floor)
        is_wanted = _may_be_table if asks or has_the_floor else _is_table
        files = tuple(filter(is_wanted, question.files))
        text = question.text if asks or is_request(question.text) else ""
        return question.model_copy(update={"files": files, "text": text}) if asks or files else None

    async def _answers_a_colleague(self, question: Question, askers: Mapping[str, float]) -> bool:
        if not may_be_a_retort(question.text):
            return False
        last_asked = max(askers.values())
        return any(
            post.names_someone or post.question.author.id != question.author.id
            for post in await self._posts_in(question.place, oldest=f"{last_asked:.6f}")
            if last_asked < post.question.asked_at < question.asked_at
        )

    async def _files_above(self, place: Place) -> tuple[Attachment, ...]:
        """The spreadsheets of the post that opens the thread, for a mention under an upload that the bot let pass."""
        openings = [post for post in await self._posts_in(place, limit=1) if not (post.is_reply or post.mentions_bot)]
        return tuple(file for post in openings for file in post.question.files if _is_table(file))

    async def _posts_in(self, place: Place, *, oldest: str | None = None, limit: int | None = None) -> list[Post]:
        found = await optional(
            self.slack.client.conversations_replies(channel=place.channel, ts=place.thread, oldest=oldest, limit=limit)
        )
        messages = [{**message, "channel": place.channel} for message in found.get("messages") or ()]
        return [post for message in messages if (post := read_post(message, place.workspace, self.slack.bot_user))]

    async def _known(self, author: Author) -> Author:
        user = (await optional(self.slack.client.users_info(user=author.id))).get("user") or {}
        name = (user.get("profile") or {}).get("display_name") or user.get("real_name") or author.name
        # In a shared channel, an outsider may be an admin of their own workspace.
        is_ours = user.get("team_id", self.slack.team) == self.slack.team
        return Author(id=author.id, name=name, is_admin=is_ours and bool(user.get("is_admin") or user.get("is_owner")))


def _is_table(file: Attachment) -> bool:
    return is_spreadsheet(file.name)


def _may_be_table(file: Attachment) -> bool:
    """For someone who is asking: better that the reader says no than that an older table answers."""
    return not file.name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".mov", ".mp4", ".m4a"))
