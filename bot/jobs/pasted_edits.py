"""Takes a post in again when the cells that were pasted into it are edited."""

import hashlib

from bot.channel.tables import stored_tables
from bot.channel.thread import PastTurn, turns_collection
from bot.jobs.lanes import Lane
from bot.messages import Question, Route
from bot.stages.routing import request_of, routed
from bot.store.interface import Store
from bot.store.records import Records


async def pasted_again(store: Store, edited: Question, at: float) -> Question | None:
    """The message that replaces the post's pasted tables, if they differ. Its question, if any, is asked again.

    It waits behind the post's own turn, so that cells which are not stored yet are replaced too.
    """
    place = edited.place
    jobs = (await Lane.of(place).jobs(store).all()).values()
    waiting = [routed(job.question) for job in jobs if job.question.post_id == edited.id]
    stored = {one.data.original for one in await stored_tables(store, place.channel_key) if one.is_pasted_in(edited.id)}
    if not (before := stored.union(*map(_digests, waiting))) or before == _digests(edited):
        return None
    turns = (await Records(store, turns_collection(place), PastTurn).all()).values()
    own = [*waiting, *(past.question for past in turns if past.question.post_id == edited.id)]
    first = own[0] if own else edited.model_copy(update={"files": (), "is_unasked": True})
    text = request.text if own and (request := request_of(edited)).is_question and not first.is_unasked else ""
    # Its attachments have not changed, and are not read again.
    files = [
        file.model_copy(update={"post_id": file.post_id or edited.id}) for file in first.files if "/" not in file.id
    ]
    return first.model_copy(
        update={
            "id": f"{edited.id}+{at:.3f}",
            "text": text,
            "route": Route(text=text, pasted=edited.route.pasted, is_private=edited.route.is_private),
            "files": (*files, *(file for file in edited.files if file.text)),
            "asked_at": at,
            "may_gain_files": False,
            "replaces_pasted": True,
        }
    ).replying(needs_mention=False)


def _digests(question: Question) -> set[str]:
    """As the originals of its pasted tables are stored."""
    cells = [*question.route.pasted, *(file.text for file in question.files if file.text and not file.post_id)]
    return {hashlib.sha256(text.encode(errors="replace")).hexdigest() for text in cells}
