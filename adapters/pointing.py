"""Finds the data that a question points at when it brings none: that of an earlier post which the bot let pass."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from adapters.addressing import is_data_file, is_request, is_spreadsheet, may_be_table
from bot.messages import Attachment, Question, Remark
from bot.sources.uploads import pasted_files
from bot.tables.pasted import split_pasted
from bot.turn import route_of

UNSEEN_POSTS = (
    "I can't see the earlier posts of this thread. If you mean something in one of them, send it with your question."
)
ASK_ABOUT = "Ask about this"
OWN_POST = "To ask about one of my answers, reply in its thread."
RECENT_POSTS = 30
"""How far up a channel "the file above" is looked for."""
_NO_FILE_ABOVE = "I can't see a recent upload above this message. If my source is not the file you mean, attach it."
_CHECK = "Answer this post from the data, or check what it claims."
_FILE = r"(?:file|(?:spread)?sheet|workbook|csv|xlsx?|excel|pdf|docx?|document|upload|attachment|export)"
_ABOVE = re.compile(
    rf"""\b(?:{_FILE}\ (?:just\ |right\ |from\ )?above(?!\ (?:[$€£]?\d|average|the\b|target))
      | (?:table|data)\ above(?=\s*(?:[.,:?!]|$)) | the\ above\ (?:{_FILE}|table|data)
      | {_FILE}\ (?:[\w@]+\ ){{0,3}}(?:posted|shared|uploaded|sent|attached)
      | (?:datei|tabelle)\ (?:von\ |da\ |hier\ )?oben | obige[nr]?\ (?:datei|tabelle)
      | (?:archivo|fichero|hoja|tabla)\ de\ arriba | fichier\ ci-dessus)\b""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class EarlierPost:
    id: str
    text: str
    files: tuple[Attachment, ...]
    at: float

    @property
    def data(self) -> tuple[Attachment, ...]:
        """All in it that may be a table."""
        files = [file for file in self.files if may_be_table(file.name)]
        return self._own([*files, *pasted_files(self.id, split_pasted(self.text)[1])])

    def named(self, counts: Callable[[str], bool]) -> tuple[Attachment, ...]:
        return self._own([file for file in self.files if counts(file.name) and not file.text])

    def _own(self, files: Sequence[Attachment]) -> tuple[Attachment, ...]:
        return tuple(file.model_copy(update={"post_id": self.id}) for file in files)


def needs_data(question: Question) -> bool:
    route = route_of(question.text, has_files=bool(question.files))
    return route.takes_files and not route.has_data


def nearest_data(unread: Sequence[EarlierPost], *, is_mention: bool) -> tuple[Attachment, ...]:
    """`unread` is oldest first. Any file counts right above a mention, and a document only with a mention."""
    if is_mention and unread and (data := unread[-1].data):
        return data
    return _last_files(unread, is_data_file if is_mention else is_spreadsheet)


def _last_files(posts: Sequence[EarlierPost], counts: Callable[[str], bool]) -> tuple[Attachment, ...]:
    return next(filter(None, (post.named(counts) for post in reversed(posts))), ())


def points_above(question: Question) -> bool:
    """Whether it brings no data, and speaks of "the file above"."""
    return not question.is_direct and bool(_ABOVE.search(question.text[:2000])) and needs_data(question)


def with_file_above(question: Question, posts: Sequence[EarlierPost], cut_off: float) -> Question:
    """`posts` are the channel's latest. A file from before `cut_off` may be one that was removed."""
    recent = sorted(
        (post for post in posts if cut_off < post.at <= question.asked_at), key=lambda post: (post.at, post.id)
    )
    if files := _last_files(recent, is_data_file):
        return question.model_copy(update={"files": files})
    return question.model_copy(update={"caveats": question.caveats or (_NO_FILE_ABOVE,)})


def words_about(post: EarlierPost) -> str:
    """What "Ask about this" asks. Never a command: that would run with the rights of whoever picked the post."""
    route = route_of(post.text)
    if is_request(route.text) and not route.is_instruction and "<@" not in route.text:
        return route.text
    has_claim = any(map(str.isdigit, re.sub(r"<[@#][^<>]*>", "", route.text)))
    return _CHECK if has_claim or not post.data else ""


def asking_about(question: Question, post: EarlierPost, author: str) -> Question:
    about = Remark(id=post.id, author=author, text=post.text, at=post.at) if question.text == _CHECK else None
    return question.model_copy(update={"files": post.data, "about": about, "joins_discussion": True})
