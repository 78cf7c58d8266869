"""Sets two runs of a question set side by side."""

from dataclasses import dataclass
from math import comb
from pathlib import Path

from pydantic import BaseModel, ValidationError

from bot.errors import ThreadsheetError
from bot.evaluation.running import Outcome


class Run(BaseModel):
    """What `threadsheet eval --json` printed."""

    model: str
    results: list[Outcome]


@dataclass(frozen=True)
class Comparison:
    before: list[Outcome]
    after: list[Outcome]
    """The questions that both runs have, in the same order."""
    left_out: int

    @property
    def gained(self) -> list[str]:
        return [new.id for old, new in zip(self.before, self.after, strict=True) if new.right and not old.right]

    @property
    def lost(self) -> list[str]:
        return [new.id for old, new in zip(self.before, self.after, strict=True) if old.right and not new.right]

    @property
    def chance(self) -> float:
        """How often two equally good set-ups would differ this much: the two-sided sign test."""
        gained, lost = len(self.gained), len(self.lost)
        as_uneven = 2 * sum(comb(gained + lost, count) for count in range(min(gained, lost) + 1))
        return min(1.0, as_uneven / (1 << (gained + lost)))


def read_run(path: Path) -> Run:
    try:
        return Run.model_validate_json(path.read_bytes())
    except OSError as error:
        raise ThreadsheetError(f"I couldn't read {path}: {str(error.strerror).lower()}.") from None
    except ValidationError:
        raise ThreadsheetError(f"{path} is not a run. Make one with `threadsheet eval --json`.") from None


def compare_runs(before: Run, after: Run) -> Comparison:
    earlier = {outcome.id: outcome for outcome in before.results}
    if not (common := [outcome for outcome in after.results if outcome.id in earlier]):
        raise ThreadsheetError("The two runs have no question in common.")
    left_out = len(before.results) + len(after.results) - 2 * len(common)
    return Comparison([earlier[outcome.id] for outcome in common], common, left_out)
