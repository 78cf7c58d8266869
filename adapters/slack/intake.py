"""Decides which posts are questions, and stores them."""

from dataclasses import dataclass

from adapters.addressing import is_for_bot, is_request, is_spreadsheet
from adapters.slack.events import Payload, Post, read_post
from adapters.slack.failures import optional
from adapters.slack.layout import NEEDS_MENTION
from adapters.slack.platform import Slack
from bot.commands import find_command
from bot.jobs.admission import closed_because
from bot.jobs.inbox import Inbox
from bot.messages import Attachment, Author, Question
from bot.settings import Settings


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
        if ":" in question.text and find_command(question.text):
            question = question.model_copy(update={"author": await self._known(question.author)})
        await self.inbox.accept(question)

    async def _mentioned(self, post: Post, *, may_have_twin: bool) -> Question:
        question = post.question
        is_first = not post.is_reply or not await self.inbox.askers(question.place)
        if not self.slack.hears_channels:
            return question.model_copy(update={"reply_to": {NEEDS_MENTION: "yes"} if is_first else {}})
        update = {"may_gain_files": may_have_twin and not question.files, "files": question.files}
        if post.is_reply and is_first and not question.files and not find_command(question.text):
            update["files"] = await self._files_above(question)
        return question.model_copy(update=update)

    async def _overheard(self, post: Post) -> Question | None:
        """A post with no mention counts if it drops a spreadsheet, or follows up in one of the bot's threads."""
        question = post.question
        if post.names_someone or closed_because(question, self.settings):
            return None
        askers = await self.inbox.askers(question.place) if post.is_reply else {}
        has_asked = question.author.id in askers
        # In a channel that is shared with outsiders a file has no name yet, and is read only for someone who asks.
        files = tuple(file for file in question.files if is_spreadsheet(file.name) or (askers and _may_be_table(file)))
        asks = is_for_bot(question.text, has_asked=has_asked, names_someone=False) if askers else False
        if files and not asks:
            text = question.text if is_request(question.text) else ""
            return question.model_copy(update={"files": files, "text": text})
        return question.model_copy(update={"files": files}) if asks else None

    async def _files_above(self, question: Question) -> tuple[Attachment, ...]:
        """The spreadsheets of the post that opens the thread, for a mention under an upload that the bot let pass."""
        place = question.place
        found = await optional(self.slack.client.conversations_replies(channel=place.channel, ts=place.thread, limit=1))
        for message in (found.get("messages") or [])[:1]:
            opening = read_post({**message, "channel": place.channel}, place.workspace, self.slack.bot_user)
            if opening and not opening.mentions_bot:
                return tuple(file for file in opening.question.files if is_spreadsheet(file.name))
        return ()

    async def _known(self, author: Author) -> Author:
        user = (await optional(self.slack.client.users_info(user=author.id))).get("user") or {}
        name = (user.get("profile") or {}).get("display_name") or user.get("real_name") or author.name
        # In a shared channel, an outsider may be an admin of their own workspace.
        is_ours = user.get("team_id", self.slack.team) == self.slack.team
        return Author(id=author.id, name=name, is_admin=is_ours and bool(user.get("is_admin") or user.get("is_owner")))


def _may_be_table(file: Attachment) -> bool:
    return not file.name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".mov", ".mp4", ".m4a"))
