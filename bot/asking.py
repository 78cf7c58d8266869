"""The one way in. A face builds a `Question`, implements `Replies`, and calls `ask`.

    async with open_services(load_settings()) as services:
        answer = await ask(question, services, replies)

A platform whose events must outlast a crash gives its questions to the inbox instead. A worker then takes the same
three steps, and stores its progress between them.
"""

import asyncio

from bot.channel import audit
from bot.channel.storing import discard_files, files_of
from bot.errors import Undeliverable
from bot.faces import Replies, Whispers
from bot.messages import Answer, Question
from bot.pins.posting import note_delivered, note_refused
from bot.runtime.services import Services
from bot.stages.questions import prepare_for_questions
from bot.stages.reaching import placed
from bot.stages.routing import request_of, routed
from bot.store.interface import Entry
from bot.turn import take_turn


async def ask(
    question: Question, services: Services, replies: Replies, *, no_model_because: str | None = None
) -> Answer:
    """Takes the turn, writes its audit record, delivers the answer and clears up."""
    question = await placed(routed(question), services, replies)
    # The agent loads while the sandbox starts and the upload is read.
    is_question = question.route.text and not question.route.is_instruction
    loading = prepare_for_questions(services) if is_question else asyncio.sleep(0)
    try:
        answer, _ = await asyncio.gather(
            take_turn(question, services, replies, no_model_because=no_model_because), loading
        )
        await services.store.commit([audit_entry(question, answer)])
        await deliver(question, answer, services, replies)
    finally:
        await replies.close()
    return answer


def audit_entry(question: Question, answer: Answer) -> Entry:
    """The write that audits a routed question. One that never got its turn is named by its words alone."""
    return audit.of_turn(question, answer.action or request_of(question).action, answer).entry()


async def deliver(question: Question, answer: Answer, services: Services, replies: Replies) -> None:
    """Posts the answer, unless it is silent, and does what had to wait for that. Raises Undeliverable."""
    channel = services.channel(question.place.channel_key)
    private_files = files_of(answer) if question.is_private else set()
    try:
        if not answer.is_silent:
            await replies.deliver(answer, lambda file: channel.files.get(file.digest))
    except Undeliverable as refusal:
        await discard_files(channel, private_files)
        await _tell_owner(
            replies, await note_refused(channel, question, answer, refusal) if question.is_scheduled else ""
        )
        raise
    await discard_files(channel, private_files)
    await _tell_owner(replies, await note_delivered(channel, question, answer) if question.is_scheduled else "")


async def _tell_owner(replies: Replies, text: str) -> None:
    if text and isinstance(replies, Whispers):
        await replies.tell_asker(text)
