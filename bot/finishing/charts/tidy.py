"""Mends what makes a chart hard to read: long numbers and titles, and labels that run into each other."""

import math
import textwrap
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import cast

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import Wedge
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from bot.finishing.charts.figures import format_axis, label_bars
from bot.finishing.charts.language import Language
from bot.text.shortening import clip_apart

_TITLE_CHARACTERS_PER_INCH = 8.5
_LONGEST_LABEL = 32
_ROW_INCHES, _TALLEST_INCHES = 0.24, 14
_SLANTED_LABEL_INCHES = 0.26
_THIN_WEDGE_DEGREES = 12


def tidy(figure: Figure, language: Language) -> None:
    for axes in figure.axes:
        _wrap_title(axes)
        if axes.name != "rectilinear":
            continue
        label_bars(axes, language)
        for axis in axes.xaxis, axes.yaxis:
            format_axis(axis, language)
        if any(isinstance(patch, Wedge) for patch in axes.patches):
            _untangle_pie(axes)
        elif axes.axison:
            _add_grid(axes)
            _untangle_y(axes, figure)
            _untangle_x(axes)
            _clear_legend(axes, figure)
    if (len(figure.axes) > 1 or figure.get_suptitle()) and figure.get_layout_engine() is None:
        figure.tight_layout()


def _wrap_title(axes: Axes) -> None:
    width = max(20, int(_inches(axes) / axes.get_position().width ** 0.5 * _TITLE_CHARACTERS_PER_INCH))
    axes.title.set_text("\n".join(textwrap.fill(line, width) for line in axes.get_title().splitlines()))


def _add_grid(axes: Axes) -> None:
    if not axes.images and not any(type(one).__name__ == "QuadMesh" for one in axes.collections):
        lying = any(getattr(bars, "orientation", None) == "horizontal" for bars in axes.containers)
        # On twin axes a second grid would not line up with the first.
        if axes.patch.get_visible():
            axes.grid(True, axis="x" if lying else "y")


def _untangle_y(axes: Axes, figure: Figure) -> None:
    labels = _shorten(axes.yaxis)
    if len(figure.axes) == 1 and _overlap(labels):
        figure.set_figheight(min(_TALLEST_INCHES, max(figure.get_figheight(), 1.2 + _ROW_INCHES * len(labels))))
    _thin(axes.yaxis, int(axes.get_position().height * figure.get_figheight() / 0.17))


def _untangle_x(axes: Axes) -> None:
    labels = _shorten(axes.xaxis)
    if len(labels) <= 12 and all(label.get_rotation() == 90 for label in labels):
        axes.tick_params(axis="x", labelrotation=0)  # pandas stands its labels on end, however short they are
    if _overlap(labels) and len(labels) <= 12 and not any(label.get_rotation() for label in labels):
        labels = _wrap_or_space(axes, labels)
    if _overlap(labels):
        if not any(label.get_rotation() for label in labels):
            for label in labels:
                label.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
        _thin(axes.xaxis, int(_inches(axes) / _SLANTED_LABEL_INCHES))


def _clear_legend(axes: Axes, figure: Figure) -> None:
    """Moves a legend beside the chart if it covers a bar or its value."""
    if (legend := axes.get_legend()) and len(figure.axes) == 1 and len(axes.patches) <= 500:
        box = legend.get_window_extent()
        if any(box.overlaps(one.get_window_extent()) for one in (*axes.patches, *axes.texts)):
            legend.set_loc("upper left")
            legend.set_bbox_to_anchor((1.01, 1))


def _wrap_or_space(axes: Axes, labels: Sequence[Text]) -> list[Text]:
    """Tries to keep crowded labels level: a scale of numbers gets fewer of them, and names get a second line."""
    axis = axes.xaxis
    if isinstance(locator := axis.get_major_locator(), MaxNLocator):
        locator.set_params(nbins=max(2, len(labels) // 2))
    elif len(labels) == len(axis.get_ticklocs()):
        names = [label.get_text() for label in labels]
        width = max(4, int(_inches(axes) * 11 / len(names)))
        axis.set_ticks(axis.get_ticklocs(), [textwrap.fill(name, width, break_long_words=False) for name in names])
        if _overlap(axis.get_ticklabels()):
            axis.set_ticks(axis.get_ticklocs(), [" ".join(name.split()) for name in names])
    return [label for label in axis.get_ticklabels() if label.get_text()]


def _untangle_pie(axes: Axes) -> None:
    """Names that collide move into a legend, and thin wedges lose their percentage."""
    wedges = [patch for patch in axes.patches if isinstance(patch, Wedge)]
    texts = [text for text in axes.texts if text.get_text()]
    for text in texts:
        if math.hypot(*text.get_position()) < wedges[0].r and text.get_bbox_patch() is None:
            text.set_bbox({"boxstyle": "round", "facecolor": "white", "edgecolor": "none", "alpha": 0.85})
    if len(texts) > 200 or any(
        a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(texts, 2)
    ):
        names = [str(wedge.get_label()) for wedge in wedges]
        for text in texts:
            x, y = text.get_position()
            angle = math.degrees(math.atan2(y, x))
            is_thin = any((angle - w.theta1) % 360 <= w.theta2 - w.theta1 < _THIN_WEDGE_DEGREES for w in wedges)
            text.set_visible(not is_thin and math.hypot(x, y) < wedges[0].r)
        shares = [(wedge.theta2 - wedge.theta1) / 360 for wedge in wedges]
        names = clip_apart(names, _LONGEST_LABEL)
        entries = [f"{name} ({share:.1%})" for name, share in zip(names, shares, strict=True)]
        if all(name and not name.startswith("_") for name in names):
            axes.legend(wedges[:20], entries[:20], loc="center left", bbox_to_anchor=(1, 0.5))


def _shorten(axis: Axis) -> list[Text]:
    labels = axis.get_ticklabels()
    short = clip_apart([label.get_text().removesuffix(" 00:00:00") for label in labels], _LONGEST_LABEL)
    if short != [label.get_text() for label in labels]:
        axis.set_ticks(axis.get_ticklocs(), short)
    return [label for label in axis.get_ticklabels() if label.get_text()]


def _thin(axis: Axis, limit: int) -> None:
    labels = axis.get_ticklabels()
    if len(labels) > (limit := max(limit, 3)) and _overlap(labels):
        step = math.ceil(len(labels) / limit)
        axis.set_ticks(axis.get_ticklocs()[::step], [label.get_text() for label in labels[::step]])


def _overlap(labels: Sequence[Text]) -> bool:
    boxes = [label.get_window_extent().padded(4) for label in labels[:60]]
    return any(one.overlaps(other) for one, other in pairwise(boxes))


def _inches(axes: Axes) -> float:
    return float(axes.get_position().width * cast(Figure, axes.get_figure(root=True)).get_figwidth())
