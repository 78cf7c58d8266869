"""Finds the data that a question points at when it brings none: that of an earlier post which the bot let pass."""

from collections.abc import Sequence
from dataclasses import dataclass

from adapters.addressing import is_spreadsheet, may_be_table
from bot.messages import Attachment, Question
from bot.sources.uploads import pasted_files
from bot.tables.pasted import split_pasted
from bot.turn import route_of

UNSEEN_POSTS = (
    "I can't see the earlier posts of this thread. If you mean a file in one of them, send it with your question."
)


@dataclass(frozen=True)
class EarlierPost:
    id: str
    text: str
    files: tuple[Attachment, ...]

    @property
    def data(self) -> tuple[Attachment, ...]:
        """All in it that may be a table."""
        files = [file for file in self.files if may_be_table(file.name)]
        return self._own([*files, *pasted_files(self.id, split_pasted(self.text)[1])])

    @property
    def spreadsheets(self) -> tuple[Attachment, ...]:
        return self._own([file for file in self.files if is_spreadsheet(file.name) and not file.text])

    def _own(self, files: Sequence[Attachment]) -> tuple[Attachment, ...]:
        return tuple(file.model_copy(update={"post_id": self.id}) for file in files)


def needs_data(question: Question) -> bool:
    route = route_of(question.text, has_files=bool(question.files))
    return route.takes_files and not route.has_data


def nearest_data(unread: Sequence[EarlierPost], *, is_mention: bool) -> tuple[Attachment, ...]:
    """`unread` is oldest first. Only spreadsheets count, except in the post right above a mention."""
    if is_mention and unread and (data := unread[-1].data):
        return data
    return next((post.spreadsheets for post in reversed(unread) if post.spreadsheets), ())
