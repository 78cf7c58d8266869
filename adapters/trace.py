"""The words around an answer, which are the same on every platform. Plain text, except where a function says so."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.messages import Answer, Step
from bot.text import markdown
from bot.text.shortening import clip, counted, keep_ends

_SHOWN_STEPS = 12
_SHOWN_OUTPUT = 1500
_ENDINGS = {"answered": "Done", "refused": "Declined", "stopped": "Stopped", "failed": "Failed"}


@dataclass(frozen=True)
class Trace:
    """What a turn is doing, or did. Under 1,900 characters in all, before escaping."""

    headline: str
    lines: tuple[str, ...] = ()
    """One for each step."""
    is_running: bool = False


def running_trace(doing: str, steps: Sequence[Step]) -> Trace:
    return Trace(f"{_one_line(doing).rstrip('.…') or 'Working'}…", _step_lines(steps), is_running=True)


def finished_trace(answer: Answer) -> Trace:
    facts = [f"{_ENDINGS[answer.status]} in {_duration(answer.seconds)}"]
    if answer.working:
        facts.append(counted(len(answer.working), "step"))
    if tokens := answer.usage.input_tokens + answer.usage.output_tokens:
        facts.append(counted(tokens, "token"))
    return Trace(" · ".join(facts), _step_lines(answer.working))


def step_line(number: int, step: Step) -> str:
    what = step.reason or next(iter(step.input.strip().splitlines()), "")
    return f"{number}. {_one_line(what)} ({clip(step.tool, 24)}{'' if step.ok else ', failed'})"


def footnotes(answer: Answer) -> list[str]:
    unverified = [f"Not found in any step's output: {', '.join(answer.unverified)}"] if answer.unverified else []
    return [*unverified, *answer.notices, *(f"Source: {source}" for source in answer.sources)]


def proposal_lines(answer: Answer) -> list[str]:
    """What each button that the model proposed would run, in full."""
    return [
        f"Press “{offer.label}” to run: {offer.after + ', then ' if offer.after else ''}{offer.text}"
        for offer in answer.offers
        if offer.is_proposal
    ]


def code_and_output(answer: Answer) -> str:
    """Markdown, of any length: each step's input in full, and the ends of its output."""
    parts = []
    for number, step in enumerate(answer.working, 1):
        parts.append(f"**{markdown.escape(step_line(number, step))}**")
        parts.append(markdown.fenced(step.input.strip("\n"), "python" if step.kind == "code" else ""))
        if step.observation.strip():
            parts.append(markdown.fenced(keep_ends(step.observation.strip("\n"), _SHOWN_OUTPUT)))
    return "\n\n".join(parts) or "No code ran for this answer."


def _step_lines(steps: Sequence[Step]) -> tuple[str, ...]:
    lines = [step_line(number, step) for number, step in enumerate(steps, 1)]
    if (hidden := len(lines) - _SHOWN_STEPS) > 0:
        lines[: hidden + 1] = [f"… {hidden + 1} earlier steps"]
    return tuple(lines)


def _one_line(text: str) -> str:
    return clip(" ".join(text.split()), 100)


def _duration(seconds: float) -> str:
    return f"{max(seconds, 0.1):.1f} s" if seconds < 10 else f"{seconds:.0f} s"
