"""Answers a question: with the model, behind its guard, or else by rule."""

from dataclasses import replace

from bot.commands.links import freshen_links
from bot.commands.proposals import command_forms, offer_for
from bot.errors import NoJail, Refused
from bot.following.awaiting import await_files_asked_about
from bot.following.updating import follow_channel, follow_named, update_collections
from bot.messages import Answer
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.discussion import take_in_discussion
from bot.runtime.loading import load
from bot.runtime.services import Services
from bot.runtime.turn_state import Turn


async def answer_question(turn: Turn) -> Answer:
    settings = turn.settings
    if settings.has_model and turn.no_model_because:
        raise Refused(turn.no_model_because)
    # The imports below take a second, which a command or an upload should not have to pay.
    await prepare_for_questions(turn.services)
    await await_files_asked_about(turn)
    await freshen_links(turn)
    turn.notices.extend(replace(line, is_minor=True) for line in await update_collections(turn))
    await follow_channel(turn)
    await follow_named(turn, turn.question.text)
    if settings.has_model:
        await take_in_discussion(turn)
        # Taking in its data may have hidden a column that the thread has quoted.
        await turn.require_current()
    if settings.guard_model:
        from bot.agent.guard import screen

        await screen(turn, settings.guard_model)
    if settings.has_model and await turn.services.sandboxes.can_run_model_code():
        from bot.agent.loop import answer_by_model
        from bot.agent.tools.propose import Proposals

        return await answer_by_model(turn, Proposals(command_forms(turn), offer_for))
    if settings.has_model:
        turn.notices.append(Notice(NoticeKind.MODEL_UNUSED, [str(NoJail())]))
    await load("bot.planner.answering")
    from bot.planner.answering import answer_by_rule

    return await answer_by_rule(turn)


async def prepare_for_questions(services: Services) -> None:
    """Imports whichever answers questions, the agent or the planner, off the event loop."""
    settings = services.settings
    clients = ["bot.models.chat_client", "openai.resources.chat"] if settings.has_endpoint else []
    await load("bot.agent.loop" if settings.has_model else "bot.planner.answering", *clients)
    await services.models.load()
