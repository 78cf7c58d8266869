"""Daily token budgets, for each channel and for the whole bot. A turn that has begun is allowed to finish."""

import time
from dataclasses import dataclass

from bot.messages import Question, Usage
from bot.settings import Settings
from bot.store.interface import Entry, Store

SPENT = "spent/"


@dataclass(frozen=True)
class _Budget:
    key: str
    tokens: int
    whose: str
    variable: str


async def over_budget(question: Question, store: Store, settings: Settings) -> str | None:
    """Why the question may not reach the model today, if it may not."""
    for budget in _budgets(question, settings):
        if int(await store.get(_today(settings), budget.key) or 0) >= budget.tokens:
            return (
                f"{budget.whose} budget of {budget.tokens:,} tokens a day is used up ({budget.variable}). "
                f"It starts again at midnight, {settings.timezone}. Commands such as `tables` and `run:` still work."
            )
    return None


async def spend(question: Question, usage: Usage, store: Store, settings: Settings) -> None:
    tokens, today = usage.input_tokens + usage.output_tokens, _today(settings)
    for budget in _budgets(question, settings) if tokens else ():
        is_counted = False
        while not is_counted:
            before = Entry(today, budget.key, await store.get(today, budget.key))
            after = before._replace(value=str(int(before.value or 0) + tokens))
            is_counted = await store.commit([after], expect=[before])


def _budgets(question: Question, settings: Settings) -> list[_Budget]:
    budgets = []
    if tokens := settings.channel_tokens_per_day:
        key = (question.posts_to or question.place).channel_key
        budgets.append(_Budget(key, tokens, "This channel's", "THREADSHEET_CHANNEL_TOKENS_PER_DAY"))
    if tokens := settings.tokens_per_day:
        budgets.append(_Budget("all", tokens, "The whole bot's", "THREADSHEET_TOKENS_PER_DAY"))
    return budgets


def _today(settings: Settings) -> str:
    return f"{SPENT}{settings.day_of(time.time())}"
