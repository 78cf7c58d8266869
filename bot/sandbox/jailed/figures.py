"""Turns a cell's figures into PNG charts, whether it shows, saves, closes or just leaves them."""

import contextlib
import os
from collections import deque
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from bot.finishing.charts.drawing import Drawn, draw, save_tidied
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.sandbox.jailed.fingerprint import Fingerprint

MAX_CHARTS = 10
_clear = Figure.clear


class Figures:
    """Takes over `plt.show` and `savefig` for the life of the process."""

    def __init__(self) -> None:
        self.saved: set[Path] = set()
        """Pictures that are already among the charts, and so are not sent as files too."""
        self._shown: dict[Figure, None] = {}

        def savefig(figure: Figure, target: Any, **options: Any) -> None:
            save_tidied(figure, target, **options)
            if isinstance(target, str | os.PathLike) and Path(target).suffix.lower() in (".png", ".jpg", ".jpeg", ""):
                self._shown[figure] = None
                self.saved |= {Path(target).resolve(), Path(target).with_suffix(".png").resolve()}

        def clear(figure: Figure, *arguments: Any, **options: Any) -> None:
            # Code may save a figure, clear it and draw the next chart on it.
            if figure in self._shown:
                del self._shown[figure]
                self._take(figure)
            _clear(figure, *arguments, **options)

        self.begin(Fingerprint(), "", is_quiet=True)
        Figure.savefig = savefig  # type: ignore[assignment,method-assign]
        Figure.clear = clear  # type: ignore[assignment,method-assign]
        Figure.show = lambda *_, **__: None  # type: ignore[method-assign]
        plt.show = lambda *_, **__: self._show_open()

    def begin(self, made: Fingerprint, question: str, *, is_quiet: bool) -> None:
        """Starts a cell. A quiet one's figures only go into its fingerprint, and are not drawn."""
        self._made, self._question, self._is_quiet = made, question, is_quiet
        self._drawn: deque[Drawn] = deque(maxlen=MAX_CHARTS)
        self._count = 0

    def collect(self) -> tuple[list[Drawn], list[Notice]]:
        """The cell's last charts, and a notice if it made more than can be sent."""
        self._show_open()
        figures, self._shown = list(filter(_has_content, self._shown)), {}
        for index, figure in enumerate(figures):
            self._take(figure, is_sent=index >= len(figures) - MAX_CHARTS)
        too_many = Notice(NoticeKind.TOO_MANY_CHARTS, [str(MAX_CHARTS)], count=self._count)
        return list(self._drawn), [too_many] if self._count > MAX_CHARTS else []

    def discard(self) -> None:
        self._shown = {}
        plt.close("all")

    def _take(self, figure: Figure, *, is_sent: bool = True) -> None:
        self._count += 1
        # A figure of a kind that this does not foresee is still worth sending.
        with contextlib.suppress(Exception):
            self._made.add_figure(figure)
        if is_sent and not self._is_quiet:
            self._drawn.append(draw(figure, self._question))

    def _show_open(self) -> None:
        self._shown |= dict.fromkeys(map(plt.figure, plt.get_fignums()))
        plt.close("all")


def _has_content(figure: Figure) -> bool:
    return any(axes.has_data() or axes.tables or axes.texts for axes in figure.axes)
