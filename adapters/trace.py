"""The words of a trace, which are the same on every platform. Plain text."""

from bot.messages import Answer, Step
from bot.text import clip


def step_line(number: int, step: Step) -> str:
    what = step.reason or next(iter(step.input.strip().splitlines()), "")
    return f"{number}. {clip(what, 120)} ({step.tool}{'' if step.ok else ', failed'})"


def footnotes(answer: Answer) -> list[str]:
    return [*answer.notices, *(f"Source: {source}" for source in answer.sources)]


def trace_lines(answer: Answer) -> list[str]:
    return [step_line(number, step) for number, step in enumerate(answer.steps, 1)]
