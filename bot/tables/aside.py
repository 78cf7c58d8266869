"""What a sheet says outside its table's rows. The jail uses it too, so it does without pydantic."""

from dataclasses import dataclass
from typing import Literal

AsideKind = Literal["above", "below", "total", "heading", "more"]


@dataclass(frozen=True)
class Aside:
    """A title, a note, or the label of a row that was set aside. One of the kind "more" counts those left out."""

    kind: AsideKind
    text: str
    before: int = 0
    """For a total or a heading, how many of the table's rows stand above it."""
