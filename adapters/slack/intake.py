"""Decides which posts are questions, and stores them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from adapters.addressing import is_dropped_for_bot, is_for_bot, is_remark, is_request, may_be_a_retort, may_be_table
from adapters.pointing import RECENT_POSTS, UNSEEN_POSTS, nearest_data, needs_data, points_above, with_file_above
from adapters.slack.contents import Payload
from adapters.slack.direct import in_conversation
from adapters.slack.discussion import adds_to_discussion
from adapters.slack.events import Post, read_post, read_posts
from adapters.slack.failures import optional
from adapters.slack.layout import NEEDS_MENTION
from adapters.slack.platform import Slack
from bot.jobs.admission import closed_because
from bot.jobs.inbox import Inbox
from bot.messages import Attachment, Author, Question
from bot.settings import Settings
from bot.sources.guides import GUIDE_ENDINGS
from bot.store.interface import Store
from bot.turn import route_of

_MAX_POSTS = 200


@dataclass(frozen=True)
class Intake:
    slack: Slack
    inbox: Inbox
    settings: Settings
    store: Store

    async def take_event(self, event: Payload) -> None:
        post = read_post(event, self.slack.team, self.slack.bot_user)
        if not post or (post.is_by_app and not await self._may_app_ask(post)):
            return
        if post.question.is_direct:
            await self.accept(post.question, is_by_app=post.is_by_app)
        elif post.mentions_bot:
            await self.accept(await self._mentioned(post, may_have_twin=event["type"] == "app_mention"))
        elif question := await self._overheard(post):
            await self.accept(question)

    async def accept(self, question: Question, *, is_by_app: bool = False) -> None:
        """Only a command that changes something, or a guide, needs to know who its author is, and waits to find out."""
        may_bring_guide = any(file.name.lower().endswith(GUIDE_ENDINGS) for file in question.files)
        if may_bring_guide or (":" in question.text and route_of(question.text).command):
            question = question.model_copy(update={"author": await self._known(question.author)})
        if not closed_because(question, self.settings):
            if question.is_direct and not is_by_app:
                question = await in_conversation(question, self.store)
            elif points_above(question) and not await self.inbox.askers(question.place):
                question = await self._with_file_above(question)
        await self.inbox.accept(question)

    async def _with_file_above(self, question: Question) -> Question:
        place = question.place
        found = await optional(
            self.slack.client.conversations_history(channel=place.channel, latest=place.thread, limit=RECENT_POSTS)
        )
        posts = [post.earlier for post in read_posts(found.get("messages") or (), place, self.slack.bot_user)]
        return with_file_above(question, posts, await self.inbox.cut_off(place))

    async def _may_app_ask(self, post: Post) -> bool:
        """A bot or a workflow gets one answer in a thread, so that two bots cannot keep each other talking."""
        question = post.question
        if not (post.mentions_bot or question.is_direct):
            return False
        last_asked = (await self.inbox.askers(question.place)).get(question.author.id)
        # The same time means the post's second event, which may have its files.
        if last_asked in (None, question.asked_at):
            return True
        user = (await optional(self.slack.client.users_info(user=question.author.id))).get("user") or {}
        return user.get("is_bot") is False

    async def _mentioned(self, post: Post, *, may_have_twin: bool) -> Question:
        question, hears = post.question, self.slack.hears_channels
        askers = await self.inbox.askers(question.place) if post.is_reply else {}
        update: dict[str, object] = {
            "may_gain_files": hears and may_have_twin and not question.files,
            "reply_to": {} if hears or askers else {NEEDS_MENTION: "yes"},
        }
        if post.is_reply and route_of(question.text).takes_files:
            since = await self._posts_since_asked(question, askers) if hears else None
            update["joins_discussion"] = hears and (since is None or any(map(adds_to_discussion, since)))
            if needs_data(question):
                update["files"] = _data_above(since or [], is_mention=True)
                update["caveats"] = (UNSEEN_POSTS,) if since is None and not askers else ()
        return question.model_copy(update=update)

    async def _overheard(self, post: Post) -> Question | None:
        """A post with no mention counts if it drops a spreadsheet, or follows up in one of the bot's threads."""
        question = post.question
        if post.names_someone or closed_because(question, self.settings):
            return None
        askers = await self.inbox.askers(question.place) if post.is_reply else {}
        has_the_floor = question.author.id in askers
        may_ask = bool(askers) and is_for_bot(question.text, has_asked=has_the_floor)
        since = (await self._posts_since_asked(question, askers) if may_ask else None) or []
        has_the_floor = has_the_floor and not _answers_a_colleague(question, since)
        asks = may_ask and is_for_bot(question.text, has_asked=has_the_floor)
        if asks or has_the_floor:
            files = tuple(file for file in question.files if may_be_table(file.name))
        else:
            files = tuple(
                file for file in question.files if is_dropped_for_bot(file.name, question.text) and not file.text
            )
        text = question.text if asks or is_request(question.text) else ""
        is_unheard = (post.is_reply and not may_ask) or (not text and is_remark(question.text))
        joins = is_unheard or any(map(adds_to_discussion, since))
        heard = {"files": files, "text": text, "joins_discussion": joins, "is_unasked": not text}
        question = question.model_copy(update=heard)
        if asks and needs_data(question):
            return question.model_copy(update={"files": _data_above(since, is_mention=False)})
        return question if asks or files else None

    async def _posts_since_asked(self, question: Question, askers: Mapping[str, float]) -> list[Post] | None:
        """Others' posts in the thread between the last question and this one, oldest first. None if Slack won't say."""
        place, last_asked = question.place, max(askers.values(), default=0)
        if last_asked >= question.asked_at:
            return []
        found = await optional(
            self.slack.client.conversations_replies(
                channel=place.channel, ts=place.thread, oldest=f"{last_asked:.6f}", limit=_MAX_POSTS
            )
        )
        if "messages" not in found or found.get("has_more"):
            return None
        messages = [one for one in found["messages"] if last_asked < float(one["ts"]) < question.asked_at]
        return read_posts(messages, place, self.slack.bot_user)

    async def _known(self, author: Author) -> Author:
        user = (await optional(self.slack.client.users_info(user=author.id))).get("user") or {}
        name = (user.get("profile") or {}).get("display_name") or user.get("real_name") or author.name
        # In a shared channel, an outsider may be an admin of their own workspace.
        is_ours = user.get("team_id", self.slack.team) == self.slack.team
        return Author(id=author.id, name=name, is_admin=is_ours and bool(user.get("is_admin") or user.get("is_owner")))


def _answers_a_colleague(question: Question, since: Sequence[Post]) -> bool:
    people = [post for post in since if not post.is_by_app]
    others_spoke = any(post.names_someone or post.question.author.id != question.author.id for post in people)
    return others_spoke and may_be_a_retort(question.text)


def _data_above(since: Sequence[Post], *, is_mention: bool) -> tuple[Attachment, ...]:
    """A post that mentions the bot is read by itself."""
    return nearest_data([post.earlier for post in since if not post.mentions_bot], is_mention=is_mention)
