"""`threadsheet eval`: runs a question set, and reports right, wrong and declined. `compare` takes two runs."""

import asyncio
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
from bot.evaluation.comparing import compare_runs, read_run
from bot.evaluation.running import Outcome, run_case, scratch_services
from bot.settings import Settings, load_settings
from bot.text.shortening import clip, counted


async def evaluate(questions: Path, *, as_json: bool, jobs: int = 1) -> int:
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
    outcomes = await _run(cases, settings, jobs)
    if as_json:
        print(json.dumps(_report(outcomes, settings.model_name) | {"skipped": skipped}, ensure_ascii=False))
    else:
        _show(outcomes, settings.model_name)
    return 1 if skipped or any(outcome.status == "failed" for outcome in outcomes) else 0


async def compare(before: Path, after: Path, *, as_json: bool) -> int:
    runs = read_run(before), read_run(after)
    both = compare_runs(*runs)
    sides = {"before": (both.before, runs[0].model), "after": (both.after, runs[1].model)}
    if as_json:
        totals = {name: _totals(*side) for name, side in sides.items()}
        changes = {"gained": both.gained, "lost": both.lost, "chance": both.chance, "left_out": both.left_out}
        print(json.dumps(totals | changes, ensure_ascii=False))
        return 0
    lines = [f"{name.capitalize()}, {_summary(*side)}\n" for name, side in sides.items()]
    lines += [f"Now right: {', '.join(both.gained) or 'none'}.", f"No longer right: {', '.join(both.lost) or 'none'}."]
    if len(both.gained) != len(both.lost):
        lines.append(f"Two equally good set-ups would differ this much in {both.chance:.0%} of comparisons.")
    if both.left_out:
        lines.append(f"I left out {counted(both.left_out, 'question')} that only one run has.")
    print(terminal.printable("\n".join(lines)))
    return 0


async def _run(cases: Sequence[Case], settings: Settings, jobs: int) -> list[Outcome]:
    """The outcomes in the set's order. Each gets a line on standard error as it comes."""
    screen, waiting = terminal.console(stderr=True), iter(cases)
    outcomes: dict[str, Outcome] = {}
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    async with scratch_services(settings) as services:
        with Progress(*columns, console=screen, redirect_stdout=False, disable=not screen.is_terminal) as bar:
            task = bar.add_task("Asking", total=len(cases))

            async def work() -> None:
                for case in waiting:
                    outcome = outcomes[case.id] = await run_case(case, services, terminal.read_file)
                    line = f"{len(outcomes)}/{len(cases)} {case.id}: {_verdict(outcome)}, {outcome.seconds:.1f} s"
                    screen.print(terminal.printable(line), markup=False)
                    bar.advance(task)

            await asyncio.gather(*(work() for _ in range(min(jobs, len(cases)))))
    return [outcomes[case.id] for case in cases]


def _verdict(outcome: Outcome) -> str:
    if outcome.status == "answered":
        return "right" if outcome.right else "wrong"
    return "declined" if outcome.status == "refused" else outcome.status


def _report(outcomes: Sequence[Outcome], model: str) -> dict[str, object]:
    return _totals(outcomes, model) | {"results": [outcome.model_dump(mode="json") for outcome in outcomes]}


def _totals(outcomes: Sequence[Outcome], model: str) -> dict[str, object]:
    verdicts = Counter(map(_verdict, outcomes))
    return {
        "model": model,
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
    marked = sum(_verdict(outcome) == "wrong" and bool(outcome.unverified) for outcome in outcomes)
    warned = f" {marked} of the wrong answers had a number marked as unverified." if verdicts["wrong"] else ""
    seconds = sum(outcome.seconds for outcome in outcomes)
    sent, received = _tokens(outcomes)
    return (
        f"{model} on {counted(total, 'question')}: {', '.join(f'{verdicts[name]} {name}' for name in shown)}.\n"
        f"It answered {answered / total:.0%}{precision}.{warned}\n"
        f"Tokens: {sent:,} in, {received:,} out. Time: {seconds:.1f} s, {seconds / total:.2f} s a question."
    )
