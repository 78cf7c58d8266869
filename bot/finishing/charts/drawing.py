"""Makes a finished chart of a figure: tidied, described and drawn."""

import contextlib
import copy
import io
import json
from dataclasses import asdict, dataclass
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from bot.finishing.charts.alt_text import describe
from bot.finishing.charts.language import language_of
from bot.finishing.charts.series import plot_of
from bot.finishing.charts.tidy import tidy

PLOT = "Plot"
"""The key under which a chart's picture carries its data, from which a slide gets a native chart."""
_LONGEST_SIDE_PIXELS = 2400
_save = Figure.savefig
"""As matplotlib has it, before a sandbox takes it over."""


@dataclass(frozen=True)
class Drawn:
    png: bytes
    alt: str


def draw(figure: Figure, question: str) -> Drawn:
    alt, metadata = "A chart.", {}
    # A figure of a kind that these do not foresee is still worth sending as it is.
    with contextlib.suppress(Exception):
        alt = describe(figure)
    with contextlib.suppress(Exception):
        metadata = {PLOT: json.dumps(asdict(plot))} if (plot := plot_of(figure)) else {}
    _tidy(figure, question)
    picture = io.BytesIO()
    dpi = min(figure.dpi, _LONGEST_SIDE_PIXELS / max(figure.get_size_inches()))
    _save(
        figure,
        picture,
        format="png",
        dpi=dpi,
        bbox_inches="tight",
        pad_inches=0.2,
        metadata=metadata,
        pil_kwargs={"compress_level": 3},
    )
    return Drawn(picture.getvalue(), alt)


def save_tidied(figure: Figure, target: Any, **options: Any) -> None:
    """Saves a tidied copy, since the code may go on drawing on the figure."""
    try:
        twin = copy.deepcopy(figure)
    except Exception:
        _save(figure, target, **options)
        return
    plt.close(twin)
    _tidy(twin, "")
    _save(twin, target, **{"bbox_inches": "tight", **options})


def _tidy(figure: Figure, question: str) -> None:
    with contextlib.suppress(Exception):
        titles = [text for axes in figure.axes for text in (axes.get_title(), axes.get_xlabel(), axes.get_ylabel())]
        tidy(figure, language_of(" ".join([question, *titles])))
