"""Delivers a private answer by direct message. Nothing of it is ever posted where it was asked."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from adapters.trace import code_and_output, details
from bot.blob import Blob
from bot.faces import LinksToPosts, LooksUpFiles, NamesPeople, ReadFile, ReadsDiscussion, Replies
from bot.jobs.admission import closed_because
from bot.messages import Answer, Attachment, File, Question, Remark, ReplyTo, Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.settings import Settings

COMING = "I'll answer you in a direct message."
NO_DATA = "Any data that you send here becomes this channel's. To keep it to yourself, send it to me directly."
_STEPS = File(name="steps.md", digest="")


async def take_unposted(question: Question, settings: Settings, accept: Callable[[Question], Awaitable[object]]) -> str:
    """Takes a private question that came by a slash command. Returns what its sender alone is told."""
    if reason := closed_because(question, settings):
        return reason
    if question.has_data:
        return NO_DATA
    await accept(question)
    return COMING


def as_direct(question: Question, channel: str, thread: str) -> Question:
    """The question as if it had been asked in this direct conversation."""
    place = question.place.model_copy(update={"channel": channel, "thread": thread})
    return question.model_copy(update={"place": place, "is_direct": True, "reply_to": ReplyTo(channel=channel)})


@dataclass(frozen=True)
class PrivateReplies:
    """Reads through the replies of the place where the question was asked, and shows no progress there."""

    here: Replies
    open_direct: Callable[[], Awaitable[Replies]]
    """Raises Undeliverable, having told the asker why."""

    async def download(self, attachment: Attachment, target: Blob, max_bytes: int) -> None:
        await self.here.download(attachment, target, max_bytes)

    async def look_up(self, attachment: Attachment) -> Attachment:
        return await self.here.look_up(attachment) if isinstance(self.here, LooksUpFiles) else attachment

    async def discussion(self, joining: Sequence[Question]) -> list[Remark] | None:
        return await self.here.discussion(joining) if isinstance(self.here, ReadsDiscussion) else None

    async def name_of(self, person: str) -> str:
        return await self.here.name_of(person) if isinstance(self.here, NamesPeople) else ""

    def link_to(self, question: Question) -> str:
        return self.here.link_to(question) if isinstance(self.here, LinksToPosts) else ""

    def show_progress(self, text: str) -> None:
        """Does nothing, since the channel must not see any progress."""

    def show_step(self, step: Step) -> None:
        """Does nothing, since the steps come with the answer."""

    async def deliver(self, answer: Answer, read: ReadFile) -> None:
        """Sends the answer together with its details and steps, since a button would need a stored turn."""

        async def read_or_steps(file: File) -> bytes:
            return code_and_output(answer).encode() if file == _STEPS else await read(file)

        files = (*answer.files, _STEPS) if answer.working else answer.files
        whole = Answer(
            status=answer.status,
            text=f"{answer.text}\n\n{details(answer)}" if answer.notices or answer.sources else answer.text,
            charts=answer.charts,
            files=files,
            unverified=answer.unverified,
            notices=(Notice(NoticeKind.PRIVATE_NOT_KEPT),) if answer.status == "answered" else (),
        )
        direct = await self.open_direct()
        try:
            await direct.deliver(whole, read_or_steps)
        finally:
            await direct.close()

    async def close(self) -> None:
        await self.here.close()
