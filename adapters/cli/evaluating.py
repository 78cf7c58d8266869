"""`threadsheet eval`: runs a question set, and reports right, wrong and declined."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from adapters.cli import terminal
from bot.errors import ThreadsheetError
from bot.evaluation.cases import Case, read_cases
from bot.evaluation.running import Outcome, run_case, scratch_services
from bot.settings import Settings, load_settings
from bot.text.shortening import clip, counted


async def evaluate(questions: Path, *, as_json: bool) -> int:
    """Exits with 0 when every line was run to a reply, whatever the score."""
    try:
        settings = load_settings()
        cases, skipped = read_cases(questions)
    except ThreadsheetError as error:
        if as_json:
            print(json.dumps({"results": [], "total": 0, "answered": 0, "right": 0, "error": str(error)}))
        raise
    for fault in skipped:
        print(terminal.printable(fault), file=sys.stderr)
    outcomes = await _run(cases, settings)
    if as_json:
        print(json.dumps(_report(outcomes, settings.model_name) | {"skipped": skipped}, ensure_ascii=False))
    else:
        _show(outcomes, settings.model_name)
    return 1 if skipped or any(outcome.status == "failed" for outcome in outcomes) else 0


async def _run(cases: Sequence[Case], settings: Settings) -> list[Outcome]:
    """One at a time, so that each question's seconds are its own."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    async with scratch_services(settings) as services:
        with Progress(*columns, console=terminal.console(stderr=True), redirect_stdout=False) as bar:
            asking = bar.track(cases, description="Asking")
            return [await run_case(case, services, terminal.read_file) for case in asking]


def _verdict(outcome: Outcome) -> str:
    if outcome.status == "answered":
        return "right" if outcome.right else "wrong"
    return "declined" if outcome.status == "refused" else outcome.status


def _report(outcomes: Sequence[Outcome], model: str) -> dict[str, object]:
    verdicts = Counter(map(_verdict, outcomes))
    return {
        "model": model,
        "results": [outcome.model_dump(mode="json") for outcome in outcomes],
        "total": len(outcomes),
        "answered": verdicts["right"] + verdicts["wrong"],
        **{verdict: verdicts[verdict] for verdict in ("right", "wrong", "declined", "stopped", "failed")},
        "usage": dict(zip(("input_tokens", "output_tokens"), _tokens(outcomes), strict=True)),
        "seconds": sum(outcome.seconds for outcome in outcomes),
    }


def _tokens(outcomes: Sequence[Outcome]) -> tuple[int, int]:
    return sum(one.usage.input_tokens for one in outcomes), sum(one.usage.output_tokens for one in outcomes)


def _show(outcomes: Sequence[Outcome], model: str) -> None:
    screen = terminal.console()
    misses = Table("Question", "Outcome", "Got", "Expected", box=None)
    for outcome in outcomes:
        if _verdict(outcome) not in ("right", "declined"):
            got = json.dumps(outcome.value, ensure_ascii=False) if outcome.status == "answered" else outcome.answer
            cells = (outcome.id, _verdict(outcome), got, json.dumps(outcome.expected, ensure_ascii=False))
            misses.add_row(*(terminal.printable(clip(cell, 200)) for cell in cells))
    if misses.rows:
        screen.print(misses, "")
    screen.print(_summary(outcomes, model), soft_wrap=True)


def _summary(outcomes: Sequence[Outcome], model: str) -> str:
    verdicts, total = Counter(map(_verdict, outcomes)), len(outcomes)
    shown = ["right", "wrong", "declined", *(verdict for verdict in ("stopped", "failed") if verdicts[verdict])]
    answered = verdicts["right"] + verdicts["wrong"]
    precision = f", and was right on {verdicts['right'] / answered:.0%} of those" if answered else ""
    seconds = sum(outcome.seconds for outcome in outcomes)
    sent, received = _tokens(outcomes)
    return (
        f"{model} on {counted(total, 'question')}: {', '.join(f'{verdicts[name]} {name}' for name in shown)}.\n"
        f"It answered {answered / total:.0%}{precision}.\n"
        f"Tokens: {sent:,} in, {received:,} out. Time: {seconds:.1f} s, {seconds / total:.2f} s a question."
    )
