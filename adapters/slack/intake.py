"""Hands Slack's questions to the inbox."""

from dataclasses import dataclass

from adapters.hearing import Hearing, with_hint
from adapters.slack.contents import Payload
from adapters.slack.direct import in_conversation
from adapters.slack.events import read_post
from adapters.slack.failures import optional
from adapters.slack.platform import Slack
from adapters.slack.surroundings import SlackSurroundings
from bot.jobs.admission import closed_because
from bot.jobs.inbox import Inbox
from bot.messages import Author, Question
from bot.settings import Settings
from bot.sources.guides import GUIDE_ENDINGS
from bot.store.interface import Store


@dataclass(frozen=True)
class Intake:
    slack: Slack
    inbox: Inbox
    settings: Settings
    store: Store

    @property
    def hearing(self) -> Hearing:
        return Hearing(SlackSurroundings(self.slack), self.inbox, self.settings)

    async def take_event(self, event: Payload) -> None:
        post = read_post(event, self.slack.team, self.slack.bot_user)
        if not (post and (question := await self.hearing.question_in(post))):
            return
        if (
            event["type"] == "app_mention"
            and self.slack.hears_channels
            and not (post.question.files or question.is_direct)
        ):
            # A mention comes as two events, and only the other may have its files.
            question = question.model_copy(update={"may_gain_files": True})
        await self.accept(question, is_by_app=post.is_by_app)

    async def accept(self, question: Question, *, is_by_app: bool = False) -> None:
        """Only a command that changes something, or a guide, needs to know who its author is, and waits to find out."""
        may_bring_guide = any(file.name.lower().endswith(GUIDE_ENDINGS) for file in question.files)
        if may_bring_guide or (":" in question.text and question.route.is_instruction):
            question = question.model_copy(update={"author": await self._known(question.author)})
        if question.is_direct and not is_by_app and not closed_because(question, self.settings):
            question = await in_conversation(question, self.store)
        await self.inbox.accept(await with_hint(question, self.inbox, hears_all=self.slack.hears_channels))

    async def _known(self, author: Author) -> Author:
        user = (await optional(self.slack.client.users_info(user=author.id))).get("user") or {}
        name = (user.get("profile") or {}).get("display_name") or user.get("real_name") or author.name
        # In a shared channel, an outsider may be an admin of their own workspace.
        is_ours = user.get("team_id", self.slack.team) == self.slack.team
        return Author(id=author.id, name=name, is_admin=is_ours and bool(user.get("is_admin") or user.get("is_owner")))
