"""Turns a cell's figures into PNG charts, whether it shows, saves, closes or just leaves them."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.figure import Figure

_save = Figure.savefig


@dataclass(frozen=True)
class Drawn:
    png: bytes
    alt: str


def set_style() -> None:
    mpl.rcParams.update({"figure.figsize": (8, 5), "savefig.dpi": 120, "figure.max_open_warning": 0})
    plt.switch_backend("agg")


class Figures:
    """Takes over `plt.show` and `savefig` for the life of the process."""

    def __init__(self) -> None:
        self.saved: set[Path] = set()
        """Pictures that are already among the charts, and so are not sent as files too."""

        def savefig(figure: Figure, target: Any, **options: Any) -> None:
            _save(figure, target, **options)
            if isinstance(target, str | os.PathLike) and Path(target).suffix.lower() in (".png", ".jpg", ".jpeg"):
                self._drawn[figure] = _draw(figure)
                self.saved.add(Path(target).resolve())

        self._drawn: dict[Figure, Drawn] = {}
        Figure.savefig = savefig  # type: ignore[assignment,method-assign]
        Figure.show = lambda *_, **__: None  # type: ignore[method-assign]
        plt.show = lambda *_, **__: self._draw_open()

    def collect(self, *, wanted: bool) -> list[Drawn]:
        if wanted:
            self._draw_open()
        plt.close("all")
        drawn, self._drawn = list(self._drawn.values()), {}
        return drawn if wanted else []

    def _draw_open(self) -> None:
        for figure in map(plt.figure, plt.get_fignums()):
            if any(axes.has_data() or axes.tables or axes.texts for axes in figure.axes):
                self._drawn[figure] = _draw(figure)
        plt.close("all")


def _draw(figure: Figure) -> Drawn:
    picture = io.BytesIO()
    _save(figure, picture, format="png", bbox_inches="tight")
    titles = [figure.get_suptitle(), *(axes.get_title() for axes in figure.axes)]
    return Drawn(picture.getvalue(), "Chart: " + ("; ".join(filter(None, titles)) or "untitled"))
