"""Decides, for every platform, whether a post is for the bot and which earlier file it means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from adapters.addressing import is_dropped_for_bot, is_for_bot, is_remark, is_request, may_be_a_retort, may_be_table
from adapters.pointing import after_posts, as_reply, needs_data, points_above, with_file_above
from adapters.posts import Post, Surroundings
from bot.jobs.admission import closed_because
from bot.jobs.inbox import Inbox
from bot.messages import Question
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.settings import Settings

_RECENT_POSTS = 30
"""How far up a channel "the file above" is looked for."""


@dataclass(frozen=True)
class Hearing:
    around: Surroundings
    inbox: Inbox
    settings: Settings

    async def question_in(self, post: Post) -> Question | None:
        """What the post asks of the bot, with the data that it points at. None if it is not for the bot."""
        if post.is_by_app and not await self._may_app_ask(post):
            return None
        if post.is_addressed:
            return await self.with_data(post)
        return await self._overheard(post)

    async def with_data(self, post: Post) -> Question:
        """For a post or a command that is for the bot. Adds the data that it points at, or why that is out of reach."""
        question = post.question
        if not question.route.takes_files or closed_because(question, self.settings):
            return question
        question = as_reply(question, await self.around.replied_to(question))
        if question.is_direct or not (post.is_in_thread or points_above(question)):
            return question
        askers = await self.inbox.askers(question.place)
        if post.is_in_thread:
            since = await self._since_asked(question, askers)
            question = after_posts(question, since or [], is_mention=post.mentions_bot)
            if since is None:
                caveats = (Notice(NoticeKind.POSTS_UNSEEN),) if needs_data(question) and not askers else ()
                joins = question.joins_discussion or self.around.hears_all
                question = question.model_copy(update={"caveats": caveats, "joins_discussion": joins})
        if askers or not points_above(question):
            return question
        above = await self.around.in_channel(question, _RECENT_POSTS)
        return with_file_above(question, above, await self.inbox.cut_off(question.place))

    async def _overheard(self, post: Post) -> Question | None:
        """The question in a post with no mention, if it follows up in a bot's thread or drops a spreadsheet."""
        question = post.question
        if post.names_someone or closed_because(question, self.settings):
            return None
        askers = await self.inbox.askers(question.place) if post.is_in_thread else {}
        has_the_floor = bool(askers) and (question.author.id in askers or post.replies_to_bot)
        may_ask = bool(askers) and is_for_bot(question, has_asked=has_the_floor)
        since = (await self._since_asked(question, askers) if may_ask else None) or []
        has_the_floor = has_the_floor and (post.replies_to_bot or not _answers_a_colleague(question, since))
        asks = may_ask and is_for_bot(question, has_asked=has_the_floor)
        if asks or has_the_floor:
            files = tuple(file for file in question.files if may_be_table(file.name))
        else:
            files = tuple(file for file in question.files if is_dropped_for_bot(file.name, question) and not file.text)
        if not (asks or files):
            return None
        has_words = bool(question.text) and (asks or is_request(question))
        is_unheard = (post.is_in_thread and not may_ask) or (not has_words and is_remark(question))
        heard = {"files": files, "joins_discussion": is_unheard, "is_unasked": not has_words}
        question = (question if has_words else question.without_words()).model_copy(update=heard)
        if asks and question.route.takes_files:
            question = as_reply(question, await self.around.replied_to(question))
        return after_posts(question, since, is_mention=False)

    async def _may_app_ask(self, post: Post) -> bool:
        """Whether to answer an app. It gets one answer in a thread, so that two bots cannot go on for ever."""
        question = post.question
        if not (self.around.lets_apps_ask and post.is_addressed):
            return False
        last_asked = (await self.inbox.askers(question.place)).get(question.author.id)
        # The same time means the post's second event, which may have its files.
        return last_asked in (None, question.asked_at) or await self.around.is_person(question.author)

    async def _since_asked(self, question: Question, askers: Mapping[str, float]) -> list[Post] | None:
        """Others' posts in the thread between the last question and this one. None if they cannot be seen."""
        if not self.around.hears_all:
            return None
        last_asked = max(askers.values(), default=0)
        return await self.around.in_thread(question, last_asked) if last_asked < question.asked_at else []


async def with_hint(question: Question, inbox: Inbox, *, hears_all: bool) -> Question:
    """Where follow-ups need a mention, has a thread's first answer say so."""
    if hears_all or question.is_direct or question.reply_to.in_channel or await inbox.askers(question.place):
        return question
    return question.replying(needs_mention=True)


def _answers_a_colleague(question: Question, since: Sequence[Post]) -> bool:
    people = [post for post in since if not post.is_by_app]
    others_spoke = any(post.names_someone or post.question.author.id != question.author.id for post in people)
    return others_spoke and may_be_a_retort(question)
