"""Asks a thread's last question again when its words are edited."""

from bot.channel.thread import PastTurn, turns_collection
from bot.jobs.lanes import Lane
from bot.messages import Question, Route
from bot.stages.routing import request_of, routed
from bot.store.interface import Store
from bot.store.records import Records


async def asked_again(store: Store, edited: Question, at: float) -> Question | None:
    """The question that an edit made at this time asks, if any. It brings no data: the thread has that already."""
    request = request_of(edited)
    if not (request.is_question and (last := await _last_question(store, edited))):
        return None
    if last.post_id != edited.id or last.asked_at >= at or last.text.split() in ([], request.text.split()):
        return None
    route = Route(text=request.text, is_private=edited.route.is_private)
    fields = {"id": f"{edited.id}+{at:.3f}", "text": request.text, "route": route, "asked_at": at, "barred": ""}
    no_data = {"files": (), "may_gain_files": False, "replaces_pasted": False}
    return last.model_copy(update=fields | no_data).replying(needs_mention=False)


async def _last_question(store: Store, edited: Question) -> Question | None:
    """The thread's last question, with no words if it is a command. Waiting ones are read first, to miss none."""
    place = edited.place
    waiting = [routed(job.question) for job in (await Lane.of(place).jobs(store).all()).values()]
    stored = await Records(store, turns_collection(place), PastTurn).all()
    said = [(one, "" if one.route.command else request_of(one).text) for one in waiting]
    said += [(past.question, "" if past.is_command else past.question.text) for past in stored.values()]
    last, text = max(said, key=lambda pair: pair[0].asked_at, default=(None, ""))
    return last and last.model_copy(update={"text": text})
