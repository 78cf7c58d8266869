"""Adds the model's few sentences to a run: what changed, and what drove it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from bot.channel.channel import Channel
from bot.channel.fence import Overtaken
from bot.channel.scope import Scope
from bot.errors import Hidden, Refused, StoreUnavailable, ThreadsheetError
from bot.messages import Answer, Offer, Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.matching import exports_read
from bot.pins.pin import Pin
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.text.shortening import keep_ends

SECONDS_TO_SPARE = 10
_ROOM = 6000
"""The characters of each pin's figures that the model is shown."""
_CREDIT = "A language model wrote that last part, and its numbers are checked."
_TASK = """\
These figures are about to be posted for the team:
{figures}

They answer: {questions}
Write two to four sentences to go under them, in the language of that question: what changed, and what drove it. Run \
code to find that out; earlier versions and files of the same data are among the tables. State only what a step \
showed. Do not repeat the figures, draw a chart, or ask anything."""


async def commentary(turn: Turn, pins: Sequence[Pin], figures: str) -> str:
    """The sentences, with every number checked. Empty, with a notice for the turn, if they cannot be had."""
    steps = len(turn.steps)
    try:
        async with asyncio.timeout_at(turn.clock.deadline - SECONDS_TO_SPARE):
            said = await _ask(turn, pins, figures)
        if said.status == "answered" and not said.unverified:
            return said.text
        why = "Some of its numbers could not be checked."
    except (StoreUnavailable, Overtaken):
        raise
    except ThreadsheetError as error:
        why = str(error)
    except TimeoutError:
        why = "It took too long."
    del turn.steps[steps:]
    turn.services.sandboxes.discard(turn.thread.key)
    turn.notices.append(Notice(NoticeKind.NO_COMMENTARY, [why]))
    return ""


async def with_commentary(turn: Turn, pin: Pin, answer: Answer) -> Answer:
    """Adds a model's commentary to the run's answer, unless the run failed or has nothing new."""
    if not answer.title or not (said := await commentary(turn, [pin], answer.text)):
        return answer
    text = "\n\n".join([answer.text, said, _CREDIT])
    return answer.model_copy(update={"text": text})


async def _ask(turn: Turn, pins: Sequence[Pin], figures: str) -> Answer:
    if turn.no_model_because or not (turn.settings.has_model and await turn.services.sandboxes.can_run_model_code()):
        raise Refused(turn.no_model_because or "No language model can be used.")
    await load("bot.agent.loop")
    await turn.services.models.load()
    from bot.agent.loop import answer_by_model
    from bot.agent.prompt.quoting import as_data
    from bot.agent.tools.propose import Proposals

    stored = await turn.channel.tables.current()
    # Another channel gets nothing of the tables from which a pin's own were made.
    exports = {one for pin in pins for one in (pin.series if turn.question.posts_to else exports_read(pin, stored))}
    bound = {name for cell in turn.cells for name in cell.tables}
    scope = {
        name: one for name, one in (stored.by_variable | turn.scope).items() if one.export in exports or name in bound
    }
    figures = keep_ends(figures, _ROOM * len(pins))
    # The changes were worked out by the bot, so the model may quote them.
    turn.add_step(Step(kind="calculation", reason="Compare with the last run", tool="calculator", output=figures))
    text = _TASK.format(figures=as_data(figures), questions=as_data("\n".join(pin.question for pin in pins)))
    question = turn.question.model_copy(update={"text": text, "can_press": False})
    channel = await _for_its_audience(turn, scope)
    return await answer_by_model(
        replace(turn, question=question, channel=channel, scope=scope, is_commentary=True), Proposals("", _no_offer)
    )


async def _for_its_audience(turn: Turn, scope: Scope) -> Channel:
    """The turn's channel, under the rules of the one that gets the post. Raises Hidden."""
    if not (to := turn.question.posts_to):
        return turn.channel
    audience = turn.services.channel(to.channel_key).seen_with(turn.channel.standing)
    hiding = await audience.tables.hiding()
    if any(hiding.covering(one.name) and not one.is_hidden for table in scope.values() for one in table.columns):
        raise Hidden("Its tables have a column that is hidden in this channel.")
    return replace(turn.channel, audience=audience)


async def _no_offer(turn: Turn, text: str) -> Offer:
    raise Refused("Nothing can be offered here.")
