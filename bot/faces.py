"""The protocols that a platform implements, so that the core can read from it and answer on it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, runtime_checkable

from bot.blob import Blob
from bot.messages import Answer, Attachment, Author, File, Membership, Question, Remark, Step

THREAD_RECEIPT = "thread"
"""The receipt by which a platform names the thread under a scheduled post."""

ReadFile = Callable[[File], Awaitable[bytes]]


class Replies(Protocol):
    """A platform's side of one question."""

    async def download(self, attachment: Attachment, target: Blob, max_bytes: int) -> None:
        """Fills `target`. Raises UnreadableFile. May stop once it has more than `max_bytes`."""

    def show_progress(self, text: str) -> None:
        """Says what is happening now. Must return at once."""

    def show_step(self, step: Step) -> None:
        """Adds a finished step to the trace. Must return at once."""

    async def deliver(self, answer: Answer, read: ReadFile) -> None:
        """Posts the answer. After an exception it may be called again, here or on a new object."""

    async def close(self) -> None:
        """Ends any background work. Always called, whether or not an answer was delivered."""


@runtime_checkable
class LooksUpFiles(Protocol):
    """Replies on a platform whose events may carry only a file's id."""

    async def look_up(self, attachment: Attachment) -> Attachment:
        """The attachment with its name and size. Raises UnreadableFile."""


@runtime_checkable
class ReadsDiscussion(Protocol):
    """Replies on a platform where people also talk to each other."""

    async def discussion(self, joining: Sequence[Question]) -> list[Remark] | None:
        """The posts above the question that are neither by the bot nor to it. None if the platform will not say.

        `joining` are the thread's questions, oldest first, that came into a discussion.
        """


@runtime_checkable
class NamesPeople(Protocol):
    """Replies on a platform whose posts may carry only a person's id."""

    async def name_of(self, person: str) -> str:
        """Empty if the platform will not say."""


@runtime_checkable
class LinksToPosts(Protocol):
    """Replies on a platform where a post has an address."""

    def link_to(self, question: Question) -> str: ...


@runtime_checkable
class Whispers(Protocol):
    """Replies on a platform that has direct messages."""

    async def tell_asker(self, text: str) -> None:
        """Sends plain text to the question's author alone, if the platform lets it."""


@runtime_checkable
class KnowsChannels(Protocol):
    """Replies on a platform that can say who is in a channel."""

    async def channels_of(self, person: Author, workspace: str) -> list[Membership]:
        """The channels that the person can read now, and that the bot serves. It is never answered from a cache.

        Raises Refused if the platform will not say, and another ThreadsheetError if it may later.
        """


class Receipts(Protocol):
    """What has already been posted for one question, so that a second delivery posts only the rest."""

    async def get(self, part: str) -> str | None: ...

    async def put(self, part: str, message_id: str) -> None: ...


class Platform(Protocol):
    """The sending half of a platform. A worker has it even where no events are taken."""

    def replies(self, question: Question, receipts: Receipts) -> Replies: ...
