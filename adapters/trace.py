"""The words around an answer, which are the same on every platform. Plain text, except where a function says so."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.messages import Answer, Step
from bot.notices.wording import sentences
from bot.text import markdown
from bot.text.shortening import clip, counted, keep_ends

_SHOWN_STEPS = 12
_SHOWN_OUTPUT = 1500
_SHOWN_SOURCES = 4
_WORK = {"code": "Ran code", "preparation": "Prepared a table", "calculation": "Did a sum"}
_TOOLS = {"query_source": "Queried a database", "label_rows": "Labelled the rows", "save_table": "Saved a table"}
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
    return Trace(f"{_ENDINGS[answer.status]} in {_duration(answer.seconds)}", _step_lines(answer.working))


def steps_under(answer: Answer) -> tuple[str, ...]:
    """The steps of a turn too quick for a trace of its own. The planner's one step would only repeat its reading."""
    is_by_rule = all(step.cell and step.cell.by_rule for step in answer.working)
    return () if is_by_rule else _step_lines(answer.working)


def step_line(number: int, step: Step) -> str:
    return f"{number}. {_one_line(step.reason or _work_of(step))}{'' if step.ok else ' (failed)'}"


def _work_of(step: Step) -> str:
    """Words for what a step did, where it came with no reason."""
    if step.query or step.tool in _TOOLS:
        return _TOOLS.get(step.tool, _TOOLS["query_source"])
    is_words = step.input.strip() and not step.input.startswith("{")
    return _WORK.get(step.kind) or (f"Looked up “{step.input}”" if is_words else f"Used {step.tool or 'a tool'}")


def footnotes(answer: Answer, *, rest: str = "under Details") -> list[str]:
    """The warnings that could change the answer, and one line of sources. `rest` says where any others are."""
    lines = [f"Not found in any step's output: {', '.join(answer.unverified)}"] if answer.unverified else []
    warnings, more = answer.warnings
    lines += [*sentences(warnings), *([f"{more:,} more warnings are {rest}."] if more else [])]
    if sources := answer.sources:
        others = f"; and {len(sources) - _SHOWN_SOURCES:,} more" if sources[_SHOWN_SOURCES:] else ""
        lines.append(f"Source: {'; '.join(sources[:_SHOWN_SOURCES])}{others}")
    return lines


def has_details(answer: Answer) -> bool:
    return bool(len(answer.warnings[0]) < len(answer.notices) or answer.sources[_SHOWN_SOURCES:])


def details(answer: Answer) -> str:
    """Markdown, of any length: every notice and source."""
    lines = [*sentences(answer.notices), *(f"Source: {source}" for source in answer.sources)]
    return "\n".join(f"- {markdown.escape(line)}" for line in lines) or "There is nothing more to say of this answer."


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
        parts.append(f"**{markdown.escape(step_line(number, step))}** {markdown.code(clip(step.tool, 64))}")
        parts.append(markdown.fenced(step.input.strip("\n"), "python" if step.kind == "code" else ""))
        if step.observation.strip():
            parts.append(markdown.fenced(keep_ends(step.observation.strip("\n"), _SHOWN_OUTPUT)))
    tokens = answer.usage.input_tokens + answer.usage.output_tokens
    cost = [f"The model read and wrote {counted(tokens, 'token')}."] if tokens else []
    return "\n\n".join([*(parts or ["No code ran for this answer."]), *cost])


def _step_lines(steps: Sequence[Step]) -> tuple[str, ...]:
    lines = [step_line(number, step) for number, step in enumerate(steps, 1)]
    if (hidden := len(lines) - _SHOWN_STEPS) > 0:
        lines[: hidden + 1] = [f"… {hidden + 1} earlier steps"]
    return tuple(lines)


def _one_line(text: str) -> str:
    return clip(" ".join(text.split()), 100)


def _duration(seconds: float) -> str:
    return f"{max(seconds, 0.1):.1f} s" if seconds < 10 else f"{seconds:.0f} s"
