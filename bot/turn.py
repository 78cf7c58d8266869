"""One question from start to finish."""

import asyncio
import logging

from bot.answer.cards import describe_uploads
from bot.answer.completing import complete, cut_short
from bot.channel.thread import PastTurn, Thread, turn_records
from bot.commands import find_command
from bot.errors import Stopped, StoreUnavailable, ThreadsheetError
from bot.messages import Answer, Question, Replies
from bot.runtime.loading import load_agent
from bot.runtime.services import Services
from bot.runtime.turn_state import Turn
from bot.sources.uploads import read_uploads

log = logging.getLogger(__name__)


async def take_turn(
    question: Question, services: Services, replies: Replies, stop: asyncio.Event | None = None
) -> Answer:
    """Stores the answer and returns it; the caller delivers it. Taking a turn again returns the stored answer.

    Every fault becomes an answer except StoreUnavailable, after which the question can be tried again.
    """
    channel = services.channel(question.place.channel_key)
    thread = await Thread.load(channel, question.place)
    for past in thread.turns:
        if past.question.id == question.id:
            return past.answer

    turn = Turn(question, services, channel, thread, replies)
    try:
        answer = await _within_limits(turn, stop or asyncio.Event())
    except StoreUnavailable:
        raise
    except ThreadsheetError as error:
        answer = await asyncio.to_thread(cut_short, error, turn)
    except Exception:
        log.exception("A turn failed")
        answer = Answer(status="failed", text="Something went wrong on my side. The bot's log has the details.")
    answer = await complete(answer, turn)

    if turn.is_remembered:
        past = PastTurn(
            number=thread.next_number, question=turn.question, answer=answer, kept=turn.kept, is_command=turn.is_command
        )
        await turn_records(channel, question.place).put(question.id, past)
    return answer


async def _respond(turn: Turn) -> Answer:
    await turn.take_in(await read_uploads(turn))
    if turn.uploads and not turn.question.text:
        return await describe_uploads(turn)
    if command := find_command(turn.question.text or "help"):
        turn.is_command = True
        return await command(turn)

    await load_agent(turn.settings)
    from bot.agent.loop import run_agent

    return await run_agent(turn)


async def _within_limits(turn: Turn, stop: asyncio.Event) -> Answer:
    seconds = turn.settings.turn_seconds
    work, stopping = asyncio.create_task(_respond(turn)), asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([work, stopping], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        work.cancel()
        stopping.cancel()
        await asyncio.wait([work])
    if not work.cancelled():
        return work.result()
    if stop.is_set():
        raise Stopped("Stopped, as asked.")
    raise Stopped(f"I stopped at the time limit of {seconds:g} seconds (THREADSHEET_TURN_SECONDS).")
