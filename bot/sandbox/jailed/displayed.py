"""Finds the frames in what a cell printed, so that a pin's run can show them as tables."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from bot.sandbox.jailed.output import result_of

_MAX_FRAMES, _MAX_CHARACTERS, _MAX_TEXT = 8, 200_000, 3000

Frame = pd.DataFrame | pd.Series


class Displayed:
    """Notes the text that pandas makes of each frame, for the life of the process. `print` and f-strings both ask."""

    def __init__(self) -> None:
        self.begin()
        for kind in pd.DataFrame, pd.Series:
            for name in "to_string", "to_markdown":
                setattr(kind, name, self._noting(getattr(kind, name)))

    def begin(self) -> None:
        self._frames: dict[str, Frame] = {}
        self._written: list[str] = []
        self._size = 0

    def write(self, text: str) -> None:
        self._size += len(text)
        if self._size <= _MAX_CHARACTERS:
            self._written.append(text)

    def parts(self, last_value: object, cells: int) -> list[object]:
        """The output as texts and grids. Empty if it has no frame, or only the one that is the cell's value."""
        rest, frames, parts = "".join(self._written), self._frames, list[object]()
        is_only_value = isinstance(last_value, Frame) and rest.strip() in map(str.strip, frames)
        self.begin()
        while not is_only_value and (
            found := [(at, -len(text), text) for text in frames if (at := rest.find(text)) >= 0]
        ):
            at, _, text = min(found)
            parts += [rest[:at][-_MAX_TEXT:], result_of(frames[text], cells)]
            rest = rest[at + len(text) :]
            if len(parts) >= 2 * _MAX_FRAMES:
                break
        return [part for part in [*parts, rest[:_MAX_TEXT]] if str(part).strip()] if parts else []

    def _noting(self, render: Callable[..., Any]) -> Callable[..., Any]:
        def render_and_note(frame: Frame, *arguments: Any, **options: Any) -> Any:
            text = render(frame, *arguments, **options)
            if isinstance(text, str) and text.strip() and len(self._frames) < _MAX_FRAMES:
                shown = frame.copy(deep=False) if options.get("index", True) else frame.reset_index(drop=True)
                # `repr` adds a line about the size, or takes the text as it is.
                self._frames[text.rstrip()] = shown
            return text

        return render_and_note
