"""`earlier_answers` finds what the channel's other threads concluded."""

import asyncio
from collections.abc import Sequence

from langchain_core.tools import BaseTool

from bot.agent.people import People
from bot.agent.prompt.quoting import as_data, quoted
from bot.agent.tools.step_tool import step_tool
from bot.channel.thread import PastTurn, all_turns, reworded
from bot.faces import LinksToPosts
from bot.messages import Step
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.text.shortening import counted, keep_ends

_NAME = "earlier_answers"
_DESCRIPTION = (
    "Search what this channel's other threads asked and concluded. Give the date and link of what you use. "
    "It defines nothing and proves no number."
)
_FOUND, _QUESTION, _ANSWER = 5, 200, 700


def earlier_answers(turn: Turn, people: People) -> BaseTool:
    async def search(query: str) -> Step:
        await load("bot.retrieval.passages")
        from bot.retrieval.passages import ranked

        turns = await all_turns(turn.channel)
        edited = reworded(past.question for past in turns)
        turns = [past for past in turns if _is_findable(past, turn) and past.question.turn_id not in edited]
        turns.sort(key=lambda past: -past.question.asked_at)
        texts = [f"{past.question.text}\n{past.answer.text}" for past in turns]
        best = [turns[index] for index in (await asyncio.to_thread(ranked, texts, query))[:_FOUND]]
        if found := _with_follow_ups(best, turns) or turns[:_FOUND]:
            return await _step_of(turn, people, found, "Found" if best else "No word matched. Took the latest")
        return Step(output="There are no earlier answers.")

    return step_tool(_NAME, "query", _DESCRIPTION, search)


def _with_follow_ups(best: Sequence[PastTurn], newest_first: Sequence[PastTurn]) -> list[PastTurn]:
    """Each with the next answer in its thread, which may correct it without repeating its words."""
    found: list[PastTurn] = []
    for past in best:
        own = [one for one in newest_first if one.question.place.thread_key == past.question.place.thread_key]
        following = [one for one in own if one.number > past.number][-1:]
        found += [one for one in (past, *following) if one not in found and len(found) <= _FOUND]
    return found


async def has_earlier_answers(turn: Turn) -> bool:
    """Whether another thread has an answer to find. Where it was is remembered, so later calls read one record."""
    channel, places = turn.channel, turn.services.table_cache.answered
    if known := places.get(channel.key):
        past = await channel.records(known[0], PastTurn).get(known[1])
        if past and _is_findable(past, turn):
            return True
    for collection in await channel.store.collections(f"{channel.prefix}turns/"):
        name = collection.removeprefix(channel.prefix)
        stored = {} if name.endswith(turn.thread.key) else await channel.records(name, PastTurn).all()
        if key := next((key for key, past in stored.items() if _is_findable(past, turn)), None):
            places[channel.key] = name, key
            return True
    return False


def _is_findable(past: PastTurn, turn: Turn) -> bool:
    """Whether it is another thread's answer with no thumbs down, and no retelling, which would outlast one."""
    if past.answer.steps and all(step.tool == _NAME for step in past.answer.steps):
        return False
    is_answer = past.answer.status == "answered" and bool(past.question.text) and not past.is_command
    return is_answer and all(past.verdicts.values()) and past.question.place.thread_key != turn.thread.key


async def _step_of(turn: Turn, people: People, found: Sequence[PastTurn], opening: str) -> Step:
    """The step that shows the answers found. They are not stored again, so that they go with their own threads."""
    door = turn.channel.tables
    turn.channel.standing.use(holding for past in found for holding in past.draws_on)
    questions = await door.without_hidden([past.question for past in found])
    answers = await door.without_hidden([past.answer for past in found])
    lines = []
    for before, question, answer in zip([None, *questions], questions, answers, strict=False):
        link = turn.replies.link_to(question) if isinstance(turn.replies, LinksToPosts) else ""
        said = quoted(keep_ends(people.without_names(answer), _ANSWER), _ANSWER)
        day = turn.settings.day_of(question.asked_at)
        same = " (the same thread as above)" if before and before.place.thread == question.place.thread else ""
        lines.append(
            f"{day} {link or question.place.thread}{same}\nAsked: {quoted(question.text, _QUESTION)}\nAnswer: {said}"
        )
    stored = (await door.all()).by_id
    return Step(
        output=f"{opening} {counted(len(found), 'earlier answer')}.",
        unstored=as_data("\n\n".join(lines)),
        tables=tuple(sorted({table_id for past in found for table_id in past.table_ids if table_id in stored})),
        is_hearsay=True,
    )
