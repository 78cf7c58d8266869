"""Reads a figure's data back: what each bar stands for, and all that a native chart needs."""

import contextlib
import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import FillBetweenPolyCollection, PathCollection
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.patches import Wedge
from matplotlib.ticker import ScalarFormatter

from bot.finishing.charts.figures import looks_like_years
from bot.text.markdown import show

_MOST_POINTS, _MOST_BARS, _MOST_SERIES = 5000, 30, 10
Values = list[float | None]


@dataclass
class Plot:
    kind: str
    """One of column, bar, line, area, pie and scatter."""
    labels: list[str]
    series: list[tuple[str, Values]]
    xs: list[Values] = field(default_factory=list)
    """For a scatter chart, each series' x values."""
    is_stacked: bool = False
    title: str = ""
    label_title: str = ""
    value_title: str = ""
    number_format: str = ""


def keep_gaps() -> None:
    """pandas draws a missing value as a bar of 0. This has the bars remember which were missing."""
    from pandas.plotting._matplotlib.core import BarPlot  # type: ignore[import-not-found,unused-ignore]

    make = BarPlot._make_plot

    def make_and_mark(plot: Any, figure: Figure) -> None:
        make(plot, figure)
        columns = [column.isna().to_numpy() for _, column in plot.data.items()]
        for index, gaps in reversed(list(enumerate(columns))):
            axes = plot._get_ax(index)
            later = sum(plot._get_ax(other) is axes for other in range(index, len(columns)))
            bars = [one for one in axes.containers if isinstance(one, BarContainer)][-later]
            bars.datavalues = np.where(gaps, np.nan, np.asarray(bars.datavalues)) if gaps.any() else bars.datavalues

    BarPlot._make_plot = make_and_mark


def position(axis: Axis, value: float) -> str:
    if frequency := getattr(axis, "freq", None):  # pandas counts periods along such an axis
        return str(pd.Period(ordinal=round(value), freq=frequency))
    if _is_dated(axis):
        return dates.num2date(value).strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")  # type: ignore[no-any-return,no-untyped-call]
    formatter = axis.get_major_formatter()
    if type(formatter) is not ScalarFormatter and (label := formatter(value, None)) and "$\\" not in label:
        return label
    return show(float(value), is_label=looks_like_years(*sorted(axis.get_view_interval())))


def names_at(axis: Axis, places: Any) -> list[str]:
    """What each place on the axis stands for. One that lies beside its tick, as a grouped bar does, gets the tick's."""
    ticks, names = axis.get_ticklocs(), [label.get_text() for label in axis.get_ticklabels()]
    if type(axis.get_major_formatter()) is ScalarFormatter or _is_dated(axis) or hasattr(axis, "freq") or not names:
        return [position(axis, place) for place in places]
    nearest = [int(np.abs(ticks - place).argmin()) for place in places]
    return [
        (names[at] if abs(ticks[at] - place) < 0.5 else position(axis, place)).removesuffix(" 00:00:00")
        for at, place in zip(nearest, places, strict=True)
    ]


def edges_of(bars: BarContainer) -> list[tuple[float, float]]:
    """Where each bar starts along its axis, and how thick it is."""
    lying = bars.orientation == "horizontal"
    return [(bar.get_y(), bar.get_height()) if lying else (bar.get_x(), bar.get_width()) for bar in bars]


def values_of(bars: BarContainer) -> list[float]:
    """Not a number where one is missing."""
    sizes = [bar.get_width() if bars.orientation == "horizontal" else bar.get_height() for bar in bars]
    return list(map(float, np.where(pd.isna(np.asarray(bars.datavalues)), np.nan, sizes)))


def is_histogram(bars: BarContainer) -> bool:
    edges = edges_of(bars)
    return len(edges) > 2 and all(
        np.isclose(start + size, following, rtol=0, atol=size / 1e3)
        for (start, size), (following, _) in pairwise(edges)
    )


def series_names(axes: Axes, artists: list[Any]) -> list[str]:
    """seaborn names its series only in the legend."""
    legend = [text.get_text() for text in box.get_texts()] if (box := axes.get_legend()) else []
    own = ["" if str(one.get_label()).startswith("_") else str(one.get_label()) for one in artists]
    return legend if len(legend) == len(own) and sorted(legend) != sorted(own) else own


def plot_of(figure: Figure) -> Plot | None:
    """None unless a native chart can show all that the figure does."""
    if len(figure.axes) != 1 or (axes := figure.axes[0]).name != "rectilinear" or axes.images or axes.tables:
        return None
    if {axes.get_xscale(), axes.get_yscale()} != {"linear"}:
        return None
    # Words inside the figure say something that its data does not, unless they are a pie's.
    is_pie = bool(axes.patches) and all(isinstance(patch, Wedge) for patch in axes.patches)
    if not is_pie and any(re.search(r"[^\W\d]{3}", text.get_text()) for text in axes.texts):
        return None
    lines = [line for line in axes.lines if np.isfinite(np.asarray(line.get_xydata())).all(axis=1).any()]
    if any(line.get_transform() != axes.transData for line in lines):
        return None
    with contextlib.suppress(_NotNative):
        plot = _pie(axes) if is_pie else _bars(axes, lines) if axes.patches else _curves(axes, lines)
        along, up = (axes.yaxis, axes.xaxis) if plot.kind == "bar" else (axes.xaxis, axes.yaxis)
        plot.title = figure.get_suptitle() or axes.get_title() or axes.get_title("left")
        plot.label_title, plot.value_title = along.get_label_text(), up.get_label_text()
        plot.number_format = "" if is_pie else _format_of(up)
        _require(len(plot.series) <= _MOST_SERIES and sum(len(values) for _, values in plot.series) <= _MOST_POINTS)
        _require(len(plot.series) == 1 or all(name for name, _ in plot.series))
        # Where the code named only some of the places, the others have their bare numbers.
        _require(len({label.isdigit() for label in plot.labels}) < 2 or len(along.get_ticklocs()) >= len(plot.labels))
        return plot
    return None


class _NotNative(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _NotNative


def _pie(axes: Axes) -> Plot:
    wedges: list[Any] = list(axes.patches)
    shares = [(wedge.theta2 - wedge.theta1) / 360 for wedge in wedges]
    names = series_names(axes, wedges)
    _require(np.isclose(sum(shares), 1) and all(names) and len(names) <= _MOST_SERIES)
    return Plot("pie", names, [("Share", _plain(shares))])


def _bars(axes: Axes, lines: list[Any]) -> Plot:
    groups = [bars for bars in axes.containers if isinstance(bars, BarContainer) and len(bars)]
    drawn = [patch for patch in axes.patches if getattr(patch, "get_width", lambda: 1)()]
    _require(groups and not lines and not axes.collections and len(drawn) <= sum(map(len, groups)))
    _require(not is_histogram(groups[0]))
    lying = groups[0].orientation == "horizontal"
    axis, places, found = axes.yaxis if lying else axes.xaxis, dict[str, float](), []
    # Each bar stands on 0 or on the bars before it. A waterfall's do neither.
    tops, is_stacked = dict[tuple[str, bool], float](), False
    for bars in groups:
        middles = [start + size / 2 for start, size in edges_of(bars)]
        names = names_at(axis, middles)
        _require(len(set(names)) == len(names))
        places |= dict(zip(names, middles, strict=True))
        found.append(values := dict(zip(names, values_of(bars), strict=True)))
        for bar, (name, value) in zip(bars, values.items(), strict=True):
            if value and np.isfinite(value):
                base = bar.get_x() if lying else bar.get_y()
                _require(not base or np.isclose(base, tops.get((name, value > 0), 0)))
                tops[name, value > 0], is_stacked = base + value, is_stacked or bool(base)
    labels = sorted(places, key=places.__getitem__, reverse=lying != bool(axis.get_inverted()))
    _require(len(labels) <= _MOST_BARS and (len(groups) == 1 or len(labels) < sum(map(len, groups))))
    series = [_plain([values.get(label, np.nan) for label in labels]) for values in found]
    named = list(zip(series_names(axes, groups), series, strict=True))
    return Plot("bar" if lying else "column", labels, named, is_stacked=is_stacked)


def _curves(axes: Axes, lines: list[Any]) -> Plot:
    fills: list[Any] = [one for one in axes.collections if one.get_paths()]
    if fills and not lines and all(isinstance(one, PathCollection) for one in fills):
        _require(all(len(one.get_sizes()) < 2 and len(np.unique(one.get_facecolor(), axis=0)) < 2 for one in fills))
        _require(
            type(axes.xaxis.get_major_formatter()) is ScalarFormatter and all(one.get_array() is None for one in fills)
        )
        points = [np.ma.filled(one.get_offsets(), np.nan) for one in fills]
        named = list(zip(series_names(axes, fills), (_plain(one[:, 1]) for one in points), strict=True))
        return Plot("scatter", [], named, [_plain(one[:, 0]) for one in points])
    if fills:
        _require(all(isinstance(one, FillBetweenPolyCollection) and len(one.get_paths()) == 1 for one in fills))
        # An outline runs along the lower edge, and back along the upper one.
        outlines = [np.asarray(one.get_paths()[0].vertices) for one in fills]
        count = (len(outlines[0]) - 3) // 2
        _require(all(len(one) == len(outlines[0]) for one in outlines) and len(lines) in (0, len(fills)))
        edges = [(one[1 : count + 1, 1], one[count + 2 : -1, 1][::-1]) for one in outlines]
        edges = [(high, low) if len(fills) == 1 and low.any() else (low, high) for low, high in edges]
        _require(not edges[0][0].any() and all(np.allclose(one[1], other[0]) for one, other in pairwise(edges)))
        places, columns = outlines[0][1 : count + 1, 0], [high - low for low, high in edges]
    else:
        _require(lines and all(line.get_linestyle() != "None" for line in lines))
        places, columns = lines[0].get_xydata()[:, 0], [line.get_xydata()[:, 1] for line in lines]
        _require(all(np.array_equal(line.get_xydata()[:, 0], places) for line in lines))
    # A native chart spaces its labels evenly, as months nearly are.
    steps = np.diff(places)
    _require(len(steps) and 0 < steps.max() <= 1.15 * steps.min() and len(places) <= _MOST_POINTS)
    named = list(zip(series_names(axes, lines or fills), map(_plain, columns), strict=True))
    return Plot("area" if fills else "line", names_at(axes.xaxis, places), named, is_stacked=bool(fills))


def _format_of(axis: Axis) -> str:
    """The spreadsheet's number format for what the code put around the axis's numbers."""
    if type(formatter := axis.get_major_formatter()) is ScalarFormatter:
        return ""
    if not (found := re.fullmatch(r'([^\d"]*)1,?23,?4(,?00)?(\.0+)?([^\d"]*)', formatter(1234, None))):
        raise _NotNative
    before, is_share, decimals, after = found.groups("")
    return f"0{decimals}%" if is_share else f'"{before}"#,##0{decimals}"{after}"'.replace('""', "")


def _plain(values: Any) -> Values:
    return [float(value) if np.isfinite(value) else None for value in values]


def _is_dated(axis: Axis) -> bool:
    return isinstance(axis.get_major_locator(), dates.DateLocator)
