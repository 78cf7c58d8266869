"""Reads what people said around a question. It is fetched for each turn that needs it, and never stored."""

from bot.channel.cut_off import cut_off
from bot.faces import ReadsDiscussion
from bot.messages import Remark
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.tables.pasted import split_pasted
from bot.text.shortening import clip

MAX_REMARKS, _LONGEST = 30, 2000


async def take_in_discussion(turn: Turn) -> None:
    """Fills `turn.discussion`. In a thread of only questions and answers, this reads nothing."""
    question, earlier = turn.question, [past.question for past in turn.thread.turns]
    joining = [one for one in (*earlier, question) if one.joins_discussion]
    found: list[Remark] = []
    if joining and turn.settings.read_discussion and isinstance(turn.replies, ReadsDiscussion):
        posts = await turn.replies.discussion(joining)
        if posts is None and question.joins_discussion and not (question.caveats or question.about):
            turn.notices.append(Notice(NoticeKind.POSTS_UNREAD))
        # The model has those that were questions in its history, or must not have them at all.
        asked = {one.post_id for one in (*earlier, question) if one.text}
        found = [post for post in posts or () if post.id not in asked and post.at <= question.asked_at]
    about = [question.about] if question.about else []
    if not (found or about):
        return
    since = await cut_off(turn.channel.store, turn.channel.key)
    recent = sorted((post for post in found if post.at > since), key=_in_order)[-MAX_REMARKS:]
    kept = {post.id: post for post in (*recent, *about) if post.at > since}
    if any(post.id not in kept for post in about) or (not kept and joining == [question]):
        turn.notices.append(Notice(NoticeKind.POSTS_CUT_OFF))
    remarks = map(_without_tables, sorted(kept.values(), key=_in_order))
    turn.discussion[:] = await turn.channel.tables.without_hidden([remark for remark in remarks if remark.text])


def _in_order(post: Remark) -> tuple[float, str]:
    """A sort key for posts. Discord's clock counts milliseconds, and its ids go on rising within one."""
    return post.at, post.id


def _without_tables(remark: Remark) -> Remark:
    words, pasted = split_pasted(remark.text)
    return remark.model_copy(update={"text": clip((words if pasted else remark.text).strip(), _LONGEST)})
