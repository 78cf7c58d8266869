"""Reads a question set: one JSON object on each line."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, JsonValue, ValidationError, model_validator

from bot.errors import ThreadsheetError

Match = Literal["bool", "number", "text", "contains", "list", "named"]
_SHAPES: dict[Match, tuple[tuple[type, ...], str]] = {
    "bool": ((bool,), "true or false"),
    "number": ((int, float), "a number"),
    "text": ((str, int, float), "a text"),
    "contains": ((str, int, float), "a text"),
    "list": ((list,), "a list"),
    "named": ((dict,), "an object of names and values"),
}


class Case(BaseModel, frozen=True, coerce_numbers_to_str=True):
    """A question with its right answer."""

    id: str
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    earlier: tuple[str, ...] = ()
    """The questions that it follows up on."""
    question: str = Field(min_length=1)
    answer: JsonValue
    match: Match
    tolerance: float = Field(1e-9, ge=0)
    chart: str | None = None

    @model_validator(mode="after")
    def _answer_suits_match(self) -> Self:
        types, shape = _SHAPES[self.match]
        if type(self.answer) not in types or self.answer in ("", {}):
            raise ValueError(f"with the match `{self.match}`, the answer must be {shape}")
        return self


def read_cases(path: Path) -> tuple[list[Case], list[str]]:
    """The questions that can be asked, with their files' paths resolved, and what is wrong with each other line."""
    cases: dict[str, Case] = {}
    faults = []
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            case = _read_case(line, path.parent)
            if cases.setdefault(case.id, case) is not case:
                raise ThreadsheetError(f"the id {case.id} is already used")
        except ThreadsheetError as fault:
            faults.append(f"Line {number} of {path.name} was skipped: {fault}.")
    if not cases:
        raise ThreadsheetError("\n".join([f"{path} holds no question that I can ask.", *faults[:5]]))
    return list(cases.values()), faults


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise ThreadsheetError(
            f"I couldn't read {path}: {(error.strerror or 'it cannot be opened').lower()}."
        ) from None
    except UnicodeDecodeError:
        raise ThreadsheetError(f"I couldn't read {path}: a question set is UTF-8 text, in JSON lines.") from None


def _read_case(line: str, folder: Path) -> Case:
    try:
        case = Case.model_validate_json(line)
    except ValidationError as error:
        faults = (": ".join([*map(str, e["loc"][:1]), e["msg"].removeprefix("Value error, ")]) for e in error.errors())
        raise ThreadsheetError("; ".join(faults)) from None
    return case.model_copy(update={"files": tuple(folder / file for file in case.files)})
