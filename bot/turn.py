"""One message from start to finish: settle what it asks, take in its data, answer it, and store the turn."""

import asyncio
from collections.abc import Sequence
from functools import partial

from bot.answer.cards import describe_uploads
from bot.channel.standing import Standing
from bot.channel.thread import Thread
from bot.commands.catalog import HELP
from bot.commands.proposals import run_command
from bot.errors import Refused
from bot.faces import Replies
from bot.messages import Answer, Question
from bot.models.patience import COUNT_UNFINISHED
from bot.models.stand_ins import standing_in
from bot.notices.notice import Notice
from bot.pins.checking import check_again
from bot.pins.posting import as_posted
from bot.runtime.clock import until_stopped
from bot.runtime.deletions import forget_edited_out
from bot.runtime.fencing import Fenced, behind_fence
from bot.runtime.identifiers import stand_ins_for
from bot.runtime.services import Services
from bot.runtime.turn_state import Turn
from bot.stages.ending import completed, despite_damage, keep_turn, with_files_left
from bot.stages.intake import take_in_data
from bot.stages.outsiders import apply_standing
from bot.stages.questions import answer_question
from bot.stages.reaching import keep_to_bounds, with_ways_on
from bot.stages.routing import Request, request_in, routed


async def take_turn(
    question: Question,
    services: Services,
    replies: Replies,
    stop: asyncio.Event | None = None,
    *,
    no_model_because: str | None = None,
) -> Answer:
    """Stores the answer and returns it. A face calls `bot.asking.ask`, which also audits and delivers it.

    Every fault becomes an answer except StoreUnavailable, after which the question can be tried again. If something
    that the turn has is removed or hidden meanwhile, nothing is stored and the answer says so.
    """

    async def take(fenced: Fenced) -> Answer:
        channel = fenced.services.channel(question.place.channel_key).seen_with(
            Standing.of(question, services.settings)
        )
        thread = await Thread.load(channel, question.place)
        if not question.barred and (stored := thread.answer_to(question)):
            return stored
        request = await request_in(question, channel, thread, services.settings)
        asked = request.put_in(question)
        turn = Turn(
            asked, fenced.services, channel, thread, replies, request.action, request.is_command, no_model_because
        )
        fenced.watch(turn, only_removes=not request.is_remembered)
        COUNT_UNFINISHED.set(turn.add_usage)
        with standing_in(stand_ins_for(turn)):
            answer = await completed(turn, until_stopped(_respond(turn, request), stop))
        answer = await with_ways_on(turn, answer)
        await fenced.require_no_quotation(answer := await as_posted(channel, question, answer))
        return await keep_turn(turn, answer, is_remembered=request.is_remembered)

    question = routed(question)
    if question.replaces_pasted:
        await forget_edited_out(services, question)
        if not (question.text or question.has_data):
            return Answer(text="", is_silent=True)
    return await with_files_left(services, question, await behind_fence(services, question, take))


async def _respond(turn: Turn, request: Request) -> Answer:
    await keep_to_bounds(turn, request)
    await apply_standing(turn, request)
    opening = await take_in_data(turn, request)
    if request.refusal:
        raise Refused(request.refusal)
    async with turn.clock.running(turn.settings.turn_seconds):
        return await despite_damage(turn, partial(_answer, turn, request, opening))


async def _answer(turn: Turn, request: Request, opening: Sequence[Notice]) -> Answer:
    if (turn.uploads or opening) and not request.text:
        return await describe_uploads(turn, opening)
    turn.notices.extend(opening)
    if check := turn.question.check:
        return await check_again(turn, check)
    if request.is_question:
        return await answer_question(turn)
    return await run_command(turn, request.command or HELP, request.text)
