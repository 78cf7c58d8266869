"""What one step proves."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from bot.code.dependencies import needed_cells
from bot.code.flow import Literal
from bot.code.literals import literals_in, origins, without_comments
from bot.code.queries import flow_of
from bot.grounding.printed import QUARTILE, Pool, printed, printed_readings, split_labels, written
from bot.messages import Cell, Step

_CELLS_BACK = 50
# Arithmetic may use these without their having a source.
_UNITS = {0, 1, 2, 4, 7, 10, 12, 24, 52, 60, 100, 365, 1000, 1024, 3600, 10**6, 10**9}
_READS_GUIDE = re.compile(r"\bguide\(")
_PROSE = 3
"""A line with this many words is a guide's own, and not a figure that a cell took from it."""
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-+0#]*\d*(?:\.\d+)?[dfsgei]|\n")


@dataclass(frozen=True)
class Proof:
    results: Pool = field(default_factory=Pool)
    labels: Pool = field(default_factory=Pool)
    """Thresholds, row labels and the like: fit to be named beside a result, but no result themselves."""
    rates: Pool = field(default_factory=Pool)
    """Those of the labels that may be a share. A row's number or a date's day is none."""


def shown_by(step: Step) -> Pool:
    """Every number that the step could prove, wherever it came from."""
    return Pool([*printed(text_of(step)), *([Decimal(step.result.total_rows)] if step.result else [])])


def text_of(step: Step) -> str:
    return "\n".join(
        [*(notice.contents for notice in step.notices), step.output, *(chart.alt for chart in step.charts)]
    )


def read_from_guides(steps: Sequence[Step]) -> list[str]:
    """The passages of guides that cells printed. They say what the team has defined, and are no results."""
    cells = [(step, step.cell) for step in steps if step.ok and step.cell]
    if not any(_READS_GUIDE.search(cell.code) for _, cell in cells):
        return []
    earlier = [cell for _, cell in cells]
    return [step.output for at, (step, cell) in enumerate(cells) if _only_reads_guides(_behind(cell, earlier[:at]))]


def code_behind(step: Step, earlier: Sequence[Cell]) -> str:
    """All the code that went into what the step printed, without its comments."""
    cells = _behind(step.cell, earlier) if step.cell else []
    code = "\n".join(text for cell in cells for text in (cell.code, *cell.queries)) or step.input
    return without_comments(code)


def _behind(cell: Cell, earlier: Sequence[Cell]) -> list[Cell]:
    """The cell, after those that made its variables."""
    recent = [*earlier[-_CELLS_BACK:], cell]
    return [recent[index] for index in needed_cells(recent, [len(recent) - 1])]


def _only_reads_guides(cells: Sequence[Cell]) -> bool:
    has_data = any(cell.tables or cell.files for cell in cells)
    return not has_data and any(_READS_GUIDE.search(cell.code) for cell in cells)


def proof_of(step: Step, earlier: Sequence[Cell], is_traced: Callable[[Decimal], bool]) -> Proof:
    """The numbers that the step proves. `is_traced` says whether an operand had a source before this step."""
    if not step.ok or step.is_hearsay:
        return Proof()
    text = text_of(step)
    if step.cell:
        return _cell_proof(step, text, step.cell, earlier, is_traced)
    given = set(printed(step.input))
    if step.kind == "calculation":
        operands = map(abs, printed(re.sub(r"log10|,\s*\d\s*\)", " ", step.input).replace(",", " ;")))
        return Proof(Pool(set(printed(text)) - given)) if _all_traced(operands, is_traced) else Proof()
    text, labels = split_labels(text)
    # A tool may only be repeating what it was asked.
    found = set(printed(text))
    return Proof(Pool(found if step.tables else found - given), Pool([*labels, *(found & given)]), Pool(found & given))


def _cell_proof(
    step: Step, text: str, cell: Cell, earlier: Sequence[Cell], is_traced: Callable[[Decimal], bool]
) -> Proof:
    related = _behind(cell, earlier)[:-1]
    if _only_reads_guides([*related, cell]):
        text = "\n".join(line for line in text.splitlines() if len(re.findall(r"[^\W\d]{2,}|\|", line)) < _PROSE)
    tables = [name for one in (*related, cell) for name in one.tables]
    opens_uploads = any(one.files for one in (*related, cell))
    try:
        origin = origins(cell.code, tables, [one.code for one in related], opens_uploads=opens_uploads)
    except RecursionError:
        return Proof()
    shown, settings = origin.shown, list(_numbers(origin.settings)) if origin.reads_data else []
    for query in {query for one in (*related, cell) for query in one.queries}:
        flow, thresholds = flow_of(query)
        shown, settings = shown | flow, [*settings, *_numbers(thresholds)]
    is_made_up = not _all_traced(_numbers(shown.operands), is_traced)
    if is_made_up and not shown.is_data:
        return Proof()

    text, typed = _without_typed_text(text, shown.typed)
    typed |= set(_numbers(shown.results)) if is_made_up else set()
    # Counters start at 0 and flags are 1, which must not discredit a true 0 or 1.
    typed = typed - {0, 1} if shown.is_data else typed
    if not origin.reads_data:
        typed |= set(_numbers(literals_in(cell.code)))
    quartiles = list(map(Decimal, QUARTILE.findall(text)))
    text, labels = split_labels(text)
    results = [
        value
        for readings in printed_readings(text)
        if not any(_shows(reading, one) for reading in readings for one in typed)
        for value in readings
    ]
    if step.result and step.result.columns and shown.is_data:
        results.append(Decimal(step.result.total_rows))
    # 3% may be applied as 0.03, 0.97 or 1.03.
    shares = [abs(one - whole) * 100 for one in settings for whole in (0, 1) if one < 1 + whole and one != whole]
    return Proof(Pool(results), Pool([*labels, *settings, *shares]), Pool([*settings, *shares, *quartiles]))


def _without_typed_text(text: str, literals: Iterable[Literal]) -> tuple[str, set[Decimal]]:
    """Typed words go together with their digits, so that "Top 5:" spares a computed 5. Returns the bare numbers."""
    bare: set[Decimal] = set()
    for literal in sorted(literals, key=lambda literal: -len(str(literal))):
        for piece in _PLACEHOLDER.split(literal) if isinstance(literal, str) else [literal]:
            if not isinstance(piece, str) or not re.search(r"[^\W\d]", piece):
                bare.update(_numbers([split_labels(piece)[0] if isinstance(piece, str) else piece]))
            elif re.search(r"\d", piece):
                words = r"\s*".join(map(re.escape, piece.split()))
                text = re.sub(rf"(?:(?<!\d)|(?!\d)){words}(?:(?<!\d)|(?!\d))", " ", text, flags=re.IGNORECASE)
    return text, bare


def _numbers(literals: Iterable[Literal]) -> Iterator[Decimal]:
    for literal in literals:
        if isinstance(literal, str):
            yield from map(abs, written(literal))
        elif (number := Decimal(repr(literal) if isinstance(literal, float) else literal)).is_finite():
            yield number.copy_abs()


def _shows(value: Decimal, typed: Decimal) -> bool:
    """Whether the printed value is the typed one, perhaps as a percentage or with fewer decimals."""
    value, exponent = abs(value), int(value.as_tuple().exponent)
    half = Decimal(5).scaleb(exponent - 1) if exponent < 0 or value >= 10 else 0
    return abs(value - typed) <= half or (0 < typed < 1 and abs(value - typed * 100) <= half)


def _all_traced(operands: Iterable[Decimal], is_traced: Callable[[Decimal], bool]) -> bool:
    return all(operand in _UNITS or is_traced(operand) for operand in operands)
