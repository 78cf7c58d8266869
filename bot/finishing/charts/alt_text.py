"""Describes a figure from its title, axes and data: for people who cannot see it, and for the model that drew it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.patches import Wedge

from bot.finishing.charts.series import (
    areas_of,
    bar_names,
    edges_of,
    is_histogram,
    lines_of,
    position,
    series_names,
    values_of,
)
from bot.text.markdown import show
from bot.text.shortening import clip, clip_apart, counted

MAX_ALT = 1000
_LISTED, _SERIES = 8, 4


def describe(figure: Figure) -> str:
    panels = [_panel(axes) for axes in figure.axes if axes.has_data() and axes.get_label() != "<colorbar>"]
    title = f"{figure.get_suptitle()}." if figure.get_suptitle() else ""
    return clip(" ".join(" ".join([title, *panels]).split()) or "A figure.", MAX_ALT)


def _panel(axes: Axes) -> str:
    drawn = list(_drawn(axes))
    kind = drawn[0][0] if drawn else "Chart"
    title = axes.get_title() or axes.get_title("left")
    labels = ", ".join(f"{name}: {text}" for name, text in (("x", axes.get_xlabel()), ("y", axes.get_ylabel())) if text)
    head = kind + (f" “{title}”" if title else "") + (f" ({labels})" if labels else "")
    more = [f"And {len(drawn) - _SERIES} more series"] if len(drawn) > _SERIES else []
    return ". ".join([head, *(data for _, data in drawn[:_SERIES] if data), *more]) + "."


def _drawn(axes: Axes) -> Iterator[tuple[str, str]]:
    """The kind of each series, and its data in words."""
    if wedges := [patch for patch in axes.patches if isinstance(patch, Wedge)]:
        slices = zip(series_names(axes, wedges), wedges, strict=True)
        shares = [f"{name}: {(wedge.theta2 - wedge.theta1) / 360:.1%}".lstrip(": ") for name, wedge in slices]
        yield "Pie chart", ", ".join(shares[:_LISTED]) + (f", of {len(shares)} slices" if shares[_LISTED:] else "")
    groups = [bars for bars in axes.containers if isinstance(bars, BarContainer) and len(bars)]
    for bars, name in zip(groups, series_names(axes, groups), strict=True):
        kind, data = _bars(axes, bars)
        yield kind, _named(name, data, len(groups))
    for dots in axes.collections:
        if isinstance(dots, PathCollection) and len(points := _finite(dots.get_offsets())):
            spans = f"x {_span(axes.xaxis, points[:, 0])}, y {_span(axes.yaxis, points[:, 1])}"
            yield "Scatter plot", _named(dots.get_label(), f"{counted(len(points), 'point')}, {spans}", 2)
    if axes.images:
        yield "Heat map", ""
    if not groups and (areas := areas_of(axes)):
        for name, values in areas.series:
            data = _line(areas.labels.__getitem__, np.array(values, dtype=float))
            yield "Area chart", _named(name, data, len(areas.series))
        return
    # Reference lines are not in the data's coordinates.
    lines = [line for line in lines_of(axes) if line.get_transform() == axes.transData]
    if boxes := sum(_is_box(_finite(line.get_xydata())) for line in lines):
        yield "Box plot", f"{boxes} in all"
        return
    lines = [line for line in lines if line.get_label() != "_nolegend_"]
    for line, name in zip(lines, series_names(axes, lines), strict=True):
        places, heights = np.array(line.get_xydata()).T
        is_area = hasattr(line, "own_values")
        own = np.where(np.isfinite(places), line.own_values if is_area else heights, np.nan)
        data = _line(lambda at, places=places: position(axes.xaxis, places[at]), own)
        yield "Area chart" if is_area else "Line chart", _named(name, data, len(lines))


def _bars(axes: Axes, bars: BarContainer) -> tuple[str, str]:
    lying = bars.orientation == "horizontal"
    axis = axes.yaxis if lying else axes.xaxis
    edges, values = edges_of(bars), values_of(bars)
    if is_histogram(bars) and not np.isnan(values).any():
        start, size = edges[int(np.argmax(values))]
        whole = _span(axis, np.array([edges[0][0], sum(edges[-1])]))
        peak = _span(axis, np.array([start, start + size]))
        return "Histogram", f"{len(values)} bins {whole}; the tallest, {peak}, holds {show(max(values))}"
    names = clip_apart(bar_names(axes, bars), 40)
    points = list(zip(names, values, strict=True))
    if len(points) <= _LISTED:
        return "Bar chart", ", ".join(map(_point, points))
    ordered = sorted((point for point in points if np.isfinite(point[1])), key=lambda point: -point[1])
    gaps = f", {len(points) - len(ordered)} with no value" if len(ordered) < len(points) else ""
    ends = f"highest {', '.join(map(_point, ordered[:3]))}; lowest {_point(ordered[-1])}"
    return "Bar chart", f"{len(points)} bars{gaps}; {ends}"


def _is_box(points: Any) -> bool:
    return len(points) == 5 and bool((points[0] == points[-1]).all())


def _line(name_at: Callable[..., str], values: Any) -> str:
    def at(index: int) -> str:
        return f"{show(float(values[index]))} at {name_at(index)}"

    known = np.flatnonzero(np.isfinite(values))
    highest, lowest = known[values[known].argmax()], known[values[known].argmin()]
    gaps = f"; {len(values) - len(known)} with no value" if len(known) < len(values) else ""
    return f"From {at(known[0])} to {at(known[-1])}; highest {at(highest)}, lowest {at(lowest)}{gaps}"


def _span(axis: Axis, values: Any) -> str:
    return f"from {position(axis, values.min())} to {position(axis, values.max())}"


def _finite(points: Any) -> Any:
    points = np.ma.filled(np.ma.asarray(points, dtype=float), np.nan)
    return points[np.isfinite(points).all(axis=1)]


def _point(point: tuple[str, float]) -> str:
    return f"{point[0]}: {show(point[1]) if np.isfinite(point[1]) else 'no value'}"


def _named(label: object, data: str, series: int) -> str:
    return f"{label}: {data}" if series > 1 and label and not str(label).startswith("_") else data
