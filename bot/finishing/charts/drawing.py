"""Makes a finished chart of a figure: tidied, described and drawn."""

import contextlib
import io
from dataclasses import dataclass

from matplotlib.figure import Figure

from bot.finishing.charts.alt_text import describe
from bot.finishing.charts.language import language_of
from bot.finishing.charts.tidy import tidy

_LONGEST_SIDE_PIXELS = 2400
_save = Figure.savefig
"""As matplotlib has it, before a sandbox takes it over."""


@dataclass(frozen=True)
class Drawn:
    png: bytes
    alt: str


def draw(figure: Figure, question: str) -> Drawn:
    alt = "A chart."
    # A figure of a kind that these do not foresee is still worth sending as it is.
    with contextlib.suppress(Exception):
        alt = describe(figure)
    with contextlib.suppress(Exception):
        titles = [text for axes in figure.axes for text in (axes.get_title(), axes.get_xlabel(), axes.get_ylabel())]
        tidy(figure, language_of(" ".join([question, *titles])))
    picture = io.BytesIO()
    dpi = min(figure.dpi, _LONGEST_SIDE_PIXELS / max(figure.get_size_inches()))
    _save(figure, picture, format="png", dpi=dpi, bbox_inches="tight", pad_inches=0.2, pil_kwargs={"compress_level": 3})
    return Drawn(picture.getvalue(), alt)
