"""Finds the data that a question points at when it brings none: that of an earlier post which the bot let pass."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

from adapters.addressing import is_data_file, is_request, is_spreadsheet
from adapters.posts import Post
from bot.messages import Attachment, Question
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice

ASK_ABOUT = "Ask about this"
OWN_POST = "To ask about one of my answers, reply in its thread."
ANSWERED_HERE = "I can't post where you asked about that message, so I'll answer here."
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


def needs_data(question: Question) -> bool:
    return question.route.takes_files and not question.has_data


def as_reply(question: Question, replied: Post | None) -> Question:
    """Gives the question the data of the post that it replies to."""
    if not replied:
        return question
    if replied.is_hidden:
        return question.model_copy(update={"files": replied.question.files}) if needs_data(question) else question
    update = {"files": (*replied.data, *question.files), "joins_discussion": not question.is_direct}
    return question.model_copy(update=update).replying(post=replied.question.id)


def after_posts(question: Question, since: Sequence[Post], *, is_mention: bool) -> Question:
    """Notes whether people have talked since the thread's last question, and gives it their data if it has none."""
    if question.route.takes_files and any(post.adds_to_discussion for post in since):
        question = question.model_copy(update={"joins_discussion": True})
    if not needs_data(question):
        return question
    # A post that mentions the bot is read by itself.
    unread = [post for post in since if not post.mentions_bot]
    # Any file counts right above a mention, and a document only with a mention.
    files = unread[-1].data if is_mention and unread else ()
    files = files or _last_files(unread, is_data_file if is_mention else is_spreadsheet)
    return question.model_copy(update={"files": files})


def _last_files(posts: Sequence[Post], counts: Callable[[str], bool]) -> tuple[Attachment, ...]:
    """The files of the last of `posts` that has any. A hidden post may have the file, so none above it is taken."""
    seen = takewhile(lambda post: not post.is_hidden, reversed(posts))
    return next(filter(None, (post.named(counts) for post in seen)), ())


def points_above(question: Question) -> bool:
    """Whether it brings no data, and speaks of "the file above"."""
    return bool(_ABOVE.search(question.text[:2000])) and needs_data(question)


def with_file_above(question: Question, posts: Sequence[Post], cut_off: float) -> Question:
    """Gives the question the last data files among `posts`. One from before `cut_off` may have been removed."""
    recent = [post for post in posts if cut_off < post.question.asked_at <= question.asked_at]
    if files := _last_files(sorted(recent, key=lambda post: (post.question.asked_at, post.question.id)), is_data_file):
        return question.model_copy(update={"files": files})
    return question.model_copy(update={"caveats": question.caveats or (Notice(NoticeKind.NO_FILE_ABOVE),)})


def words_about(post: Post) -> str:
    """What "Ask about this" asks. Never a command: that would run with the rights of whoever picked the post."""
    route = post.question.route
    if is_request(post.question) and not route.is_instruction and "<@" not in post.words:
        return route.text
    has_claim = any(map(str.isdigit, re.sub(r"<[@#][^<>]*>|[@#]\w+", "", route.text)))
    return _CHECK if has_claim or not post.data else ""


def asking_about(question: Question, post: Post, *, hears_all: bool) -> Question:
    update = {
        "files": post.data,
        "about": post.remark if question.text == _CHECK else None,
        "joins_discussion": hears_all and not question.is_direct,
    }
    return question.model_copy(update=update).replying(post=post.question.id)
