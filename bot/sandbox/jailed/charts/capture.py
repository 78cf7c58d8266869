"""Turns a cell's figures into PNG charts, whether it shows, saves, closes or just leaves them."""

import contextlib
import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from bot.sandbox.jailed.charts.alt_text import describe
from bot.sandbox.jailed.charts.tidy import tidy

_LONGEST_SIDE_PIXELS = 2400
_save, _clear = Figure.savefig, Figure.clear


@dataclass(frozen=True)
class Drawn:
    png: bytes
    alt: str


class Figures:
    """Takes over `plt.show` and `savefig` for the life of the process."""

    def __init__(self) -> None:
        self.saved: set[Path] = set()
        """Pictures that are already among the charts, and so are not sent as files too."""
        self._shown: dict[Figure, None] = {}

        def savefig(figure: Figure, target: Any, **options: Any) -> None:
            _save(figure, target, **options)
            if isinstance(target, str | os.PathLike) and Path(target).suffix.lower() in (".png", ".jpg", ".jpeg", ""):
                self._shown[figure] = None
                self.saved |= {Path(target).resolve(), Path(target).with_suffix(".png").resolve()}

        def clear(figure: Figure, *arguments: Any, **options: Any) -> None:
            # Code may save a figure, clear it and draw the next chart on it.
            if figure in self._shown:
                del self._shown[figure]
                self._cleared.append(_draw(figure))
            _clear(figure, *arguments, **options)

        self._cleared: list[Drawn] = []
        Figure.savefig = savefig  # type: ignore[assignment,method-assign]
        Figure.clear = clear  # type: ignore[assignment,method-assign]
        Figure.show = lambda *_, **__: None  # type: ignore[method-assign]
        plt.show = lambda *_, **__: self._show_open()

    def collect(self, *, wanted: bool) -> list[Drawn]:
        self._show_open()
        figures, cleared, self._shown, self._cleared = self._shown, self._cleared, {}, []
        return [*cleared, *(_draw(figure) for figure in figures if _has_content(figure))] if wanted else []

    def _show_open(self) -> None:
        self._shown |= dict.fromkeys(map(plt.figure, plt.get_fignums()))
        plt.close("all")


def _has_content(figure: Figure) -> bool:
    return any(axes.has_data() or axes.tables or axes.texts for axes in figure.axes)


def _draw(figure: Figure) -> Drawn:
    alt = "A chart."
    # A figure of a kind that these do not foresee is still worth sending as it is.
    with contextlib.suppress(Exception):
        alt = describe(figure)
    with contextlib.suppress(Exception):
        tidy(figure)
    picture = io.BytesIO()
    dpi = min(figure.dpi, _LONGEST_SIDE_PIXELS / max(figure.get_size_inches()))
    _save(figure, picture, format="png", dpi=dpi, bbox_inches="tight", pad_inches=0.2, pil_kwargs={"compress_level": 3})
    return Drawn(picture.getvalue(), alt)
