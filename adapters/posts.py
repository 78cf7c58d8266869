"""A post as every platform gives it, and what a platform can say of the posts around it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from adapters.addressing import is_remark, may_be_table
from bot.messages import Attachment, Author, Question, Remark
from bot.sources.uploads import pasted_files


@dataclass(frozen=True)
class Post:
    question: Question
    """What the post asks, routed, if it turns out to be for the bot."""
    words: str
    """Its text as a `Remark` has it, with people as `<@ID>`."""
    mentions_bot: bool = False
    names_someone: bool = False
    """It mentions other people, or replies to one."""
    replies_to_bot: bool = False
    is_in_thread: bool = False
    """It is not the post that opens its thread."""
    is_by_app: bool = False
    """A bot or a workflow made it, or a person by way of an app."""
    is_hidden: bool = False
    """The platform does not show what is in it. Its one file stands for that, and says what to do."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The names of the people that it mentions, by id, where the platform gives them."""

    @property
    def is_addressed(self) -> bool:
        """Whether it mentions the bot, or is a direct message."""
        return self.mentions_bot or self.question.is_direct

    @property
    def remark(self) -> Remark:
        question, author = self.question, self.question.author
        names = {**self.names, author.id: author.name}
        return Remark(id=question.id, author=author.id, text=self.words, at=question.asked_at, names=names)

    @property
    def adds_to_discussion(self) -> bool:
        # An app's words may all be in its blocks, and so not in its question.
        said = self.question if self.question.text else self.question.model_copy(update={"text": self.words})
        return not self.mentions_bot and is_remark(said)

    @property
    def data(self) -> tuple[Attachment, ...]:
        """The post's files and pasted cells that may be tables."""
        files = [file for file in self.question.files if may_be_table(file.name)]
        return self._own([*files, *pasted_files(self.question.id, self.question.route.pasted)])

    def named(self, counts: Callable[[str], bool]) -> tuple[Attachment, ...]:
        """The post's files whose names count."""
        return self._own([file for file in self.question.files if counts(file.name) and not file.text])

    def _own(self, files: Sequence[Attachment]) -> tuple[Attachment, ...]:
        return tuple(file.model_copy(update={"post_id": self.question.id}) for file in files)


class Surroundings(Protocol):
    """Reads the posts around one post. It leaves out the bot's own, and decides nothing."""

    @property
    def hears_all(self) -> bool:
        """Whether posts that do not mention the bot reach it."""

    @property
    def lets_apps_ask(self) -> bool:
        """Whether apps are a way in which people ask, as Slack's workflows are."""

    async def is_person(self, author: Author) -> bool:
        """Whether the author of an app's post is known to be a person."""

    async def replied_to(self, question: Question) -> Post | None:
        """The post that the question is a reply to, on a platform that has replies."""

    async def in_thread(self, question: Question, since: float) -> list[Post] | None:
        """The thread's posts between that time and the question, oldest first. None if the platform will not say."""

    async def in_channel(self, question: Question, limit: int) -> list[Post]:
        """The channel's latest posts above the question's thread."""
