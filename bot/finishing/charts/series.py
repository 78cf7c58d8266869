"""Reads a figure's data back: what each bar stands for, and all that a native chart needs."""

import contextlib
import re
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import FillBetweenPolyCollection, PathCollection
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Wedge
from matplotlib.ticker import FixedFormatter, FuncFormatter, ScalarFormatter

from bot.finishing.charts.figures import looks_like_years
from bot.text.markdown import show

_MOST_POINTS, _MOST_BARS, _MOST_SERIES = 5000, 30, 10
_UNNAMED = "unlabelled place "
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
    """pandas draws a missing value as a bar or an area of 0. This has bars remember their gaps, and areas show them."""
    from pandas.plotting._matplotlib.core import AreaPlot, BarPlot  # type: ignore[import-not-found,unused-ignore]

    make, start, draw = BarPlot._make_plot, AreaPlot.__init__, AreaPlot._plot.__func__

    def start_and_mark(plot: Any, data: Any, **options: Any) -> None:
        # A negative zero stacks as nothing, and can still be told from a 0.
        with contextlib.suppress(TypeError, ValueError):
            data = (data.astype(float) + 0.0).fillna(-0.0) if data.isna().any(axis=None) else data
        start(plot, data, **options)

    def draw_with_gaps(kind: Any, axes: Axes, x: Any, y: Any, *arguments: Any, **options: Any) -> Any:
        [fill] = draw(kind, axes, x, y, *arguments, **options)
        line: Any = axes.lines[-1]
        gaps = (y == 0) & np.signbit(np.asarray(y, dtype=float))
        line.own_values = np.where(gaps, np.nan, y)
        if gaps.any():
            places, tops = line.get_data(orig=False)
            fill.set_data(places, tops - y, tops, where=~gaps)
            line.set_ydata(np.where(gaps, np.nan, tops))
        return [fill]

    def make_and_mark(plot: Any, figure: Figure) -> None:
        make(plot, figure)
        columns = [column.isna().to_numpy() for _, column in plot.data.items()]
        for index, gaps in reversed(list(enumerate(columns))):
            axes = plot._get_ax(index)
            later = sum(plot._get_ax(other) is axes for other in range(index, len(columns)))
            bars = [one for one in axes.containers if isinstance(one, BarContainer)][-later]
            bars.datavalues = np.where(gaps, np.nan, np.asarray(bars.datavalues)) if gaps.any() else bars.datavalues

    BarPlot._make_plot, AreaPlot.__init__, AreaPlot._plot = make_and_mark, start_and_mark, classmethod(draw_with_gaps)


def keep_names() -> None:
    """pandas names only some points of a line whose index is text. This has the axis know them all."""
    from pandas.plotting._matplotlib.core import LinePlot  # type: ignore[import-not-found,unused-ignore]

    label = LinePlot._post_plot_logic

    def label_all(plot: Any, axes: Axes, data: Any) -> None:
        label(plot, axes, data)
        if plot._need_to_set_index:
            names = dict(enumerate(data.index))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda place, _: _index_name(names.get(place, ""))))

    LinePlot._post_plot_logic = label_all


def _index_name(name: object) -> str:
    return f"({', '.join(map(str, name))})" if isinstance(name, tuple) else str(name)


def position(axis: Axis, value: float) -> str:
    if frequency := getattr(axis, "freq", None):  # pandas counts periods along such an axis
        return str(pd.Period(ordinal=round(value), freq=frequency))
    if isinstance(axis.get_major_locator(), dates.DateLocator):
        zone = axis.units if isinstance(axis.units, tzinfo) else None
        return dates.num2date(value, zone).strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")  # type: ignore[no-any-return,no-untyped-call]
    formatter = axis.get_major_formatter()
    if type(formatter) is not ScalarFormatter and (label := formatter(value, None)) and "$\\" not in label:
        return label.removesuffix(" 00:00:00")
    if isinstance(formatter, FixedFormatter | FuncFormatter) and not formatter(value, None):
        # The code named the ticks. A place just beside one, as a grouped bar is, gets the tick's name.
        gaps, names = np.abs(axis.get_ticklocs() - value), formatter.format_ticks(list(axis.get_ticklocs()))
        name = names[gaps.argmin()] if names and gaps.min() < 0.5 else ""
        return name.removesuffix(" 00:00:00") or _UNNAMED + show(float(value), is_label=True)
    return show(float(value), is_label=looks_like_years(*sorted(axis.get_view_interval())))


def bar_names(axes: Axes, bars: BarContainer) -> list[str]:
    """What each bar stands for. Bars that stand side by side within one unit stand for their common middle."""
    groups = [np.array(edges_of(one)) for one in axes.containers if isinstance(one, BarContainer) and len(one)]
    places = [start + size / 2 for start, size in edges_of(bars)]
    if len({len(one) for one in groups}) == 1:
        left, right = np.min([one[:, 0] for one in groups], 0), np.max([one.sum(1) for one in groups], 0)
        places = list(np.round((left + right) / 2, 9)) if (right - left <= 1).all() and groups[1:] else places
    return [position(axes.yaxis if bars.orientation == "horizontal" else axes.xaxis, place) for place in places]


def edges_of(bars: BarContainer) -> list[tuple[float, float]]:
    """Where each bar starts along its axis, and how thick it is."""
    lying = bars.orientation == "horizontal"
    return [(bar.get_y(), bar.get_height()) if lying else (bar.get_x(), bar.get_width()) for bar in bars]


def values_of(bars: BarContainer) -> list[float]:
    """The bars' values, with NaN where one is missing."""
    sizes = [bar.get_width() if bars.orientation == "horizontal" else bar.get_height() for bar in bars]
    return list(map(float, np.where(pd.isna(np.asarray(bars.datavalues)), np.nan, sizes)))


def is_histogram(bars: BarContainer) -> bool:
    """Whether the bars touch, unless each stands for the one whole number, day or name that it is centred on."""
    edges = edges_of(bars)
    if all(np.isclose(size, 1) and np.isclose(start % 1, 0.5) for start, size in edges):
        return False
    return len(edges) > 2 and all(
        np.isclose(start + size, following, rtol=0, atol=size / 1e3)
        for (start, size), (following, _) in pairwise(edges)
    )


def series_names(axes: Axes, artists: list[Any]) -> list[str]:
    """The legend's name for each series' colour, as a reader would find it, or else the series' own."""
    legend = axes.get_legend()
    keys = [_colours(handle) for handle in legend.legend_handles] if legend else []
    colours = list(map(_colours, artists))
    return [
        legend.get_texts()[keys.index(colour)].get_text()
        if legend and keys.count(colour) == colours.count(colour) == 1
        else re.sub(r"^_.*", "", str(one.get_label() or ""))
        for one, colour in zip(artists, colours, strict=True)
    ]


def _colours(artist: Any) -> set[str]:
    if isinstance(artist, BarContainer):
        return {colour for bar in artist for colour in _colours(bar)}
    paint: Any = artist.get_color() if isinstance(artist, Line2D) else getattr(artist, "get_facecolor", list)()
    return {to_hex(tuple(colour)) for colour in np.unique(to_rgba_array(paint), axis=0)}


def areas_of(axes: Axes) -> Plot | None:
    """Each stacked area's own values, where its line has only the running total."""
    with contextlib.suppress(_NotNative):
        _require(any(isinstance(one, FillBetweenPolyCollection) for one in axes.collections))
        return _curves(axes, lines_of(axes))
    return None


def lines_of(axes: Axes) -> list[Any]:
    return [line for line in axes.lines if np.isfinite(np.asarray(line.get_xydata())).all(axis=1).any()]


def plot_of(figure: Figure) -> Plot | None:
    """The figure as data for a native chart, or None if such a chart cannot show all that the figure does."""
    if len(figure.axes) != 1 or (axes := figure.axes[0]).name != "rectilinear" or axes.images or axes.tables:
        return None
    if {axes.get_xscale(), axes.get_yscale()} != {"linear"}:
        return None
    # Words inside the figure say something that its data does not, unless they are a pie's.
    is_pie = bool(axes.patches) and all(isinstance(patch, Wedge) for patch in axes.patches)
    if not is_pie and any(re.search(r"[^\W\d]{3}", text.get_text()) for text in axes.texts):
        return None
    lines = lines_of(axes)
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
        _require(len(set(plot.labels)) == len(plot.labels) and not any(_UNNAMED in one for one in plot.labels))
        # A legend with more entries than there are series gives colours a meaning.
        entries = legend.get_texts() if (legend := axes.get_legend()) else []
        _require(is_pie or len(entries) <= len(plot.series))
        _require(not up.get_inverted() and (axes.patches or not along.get_inverted()))
        _require(is_pie or _is_in_view(axes, plot))
        return plot
    return None


def _is_in_view(axes: Axes, plot: Plot) -> bool:
    """Whether the code's limits leave out no point or bar."""
    if plot.kind in ("bar", "column"):
        low, high = sorted(axes.get_ylim() if plot.kind == "bar" else axes.get_xlim())
        edges = [edge for bars in axes.containers if isinstance(bars, BarContainer) for edge in edges_of(bars)]
        return all(low <= start + size and start <= high for start, size in edges)
    view = axes.viewLim.expanded(1.001, 1.001)
    return all(view.contains(*corner) for corner in axes.dataLim.get_points())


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
        names = bar_names(axes, bars)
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
        # A native area would show a missing value as 0.
        _require(all(np.isfinite(line.get_xydata()).all() for line in lines))
        # An outline runs along the lower edge, and back along the upper one.
        outlines = [np.asarray(one.get_paths()[0].vertices) for one in fills]
        count = (len(outlines[0]) - 3) // 2
        _require(all(len(one) == len(outlines[0]) for one in outlines) and len(lines) in (0, len(fills)))
        edges = [(one[1 : count + 1, 1], one[count + 2 : -1, 1][::-1]) for one in outlines]
        edges = [(high, low) if len(fills) == 1 and low.any() else (low, high) for low, high in edges]
        _require(not edges[0][0].any() and all(np.allclose(one[1], other[0]) for one, other in pairwise(edges)))
        places, columns = outlines[0][1 : count + 1, 0], [high - low for low, high in edges]
    else:
        _require(lines and all(line.get_linestyle() != "None" and line.get_drawstyle() == "default" for line in lines))
        places, columns = lines[0].get_xydata()[:, 0], [line.get_xydata()[:, 1] for line in lines]
        _require(all(np.array_equal(line.get_xydata()[:, 0], places) for line in lines))
    # A native chart spaces its labels evenly, as months nearly are.
    steps = np.diff(places)
    _require(len(steps) and 0 < steps.max() <= 1.15 * steps.min() and len(places) <= _MOST_POINTS)
    named = list(zip(series_names(axes, lines or fills), map(_plain, columns), strict=True))
    labels = [position(axes.xaxis, place) for place in places]
    return Plot("area" if fills else "line", labels, named, is_stacked=bool(fills))


def _format_of(axis: Axis) -> str:
    """The spreadsheet's number format for what the code put around the axis's numbers."""
    if type(formatter := axis.get_major_formatter()) is ScalarFormatter:
        return ""
    if not (found := re.fullmatch(r'([^\d"]*)1,?23,?4(,?00)?(\.0+)?([^\d"]*)', formatter(1234, None))):
        raise _NotNative
    before, is_share, decimals, after = found.groups("")
    _require(not is_share or after.strip() == "%")
    _require(min(axis.get_data_interval()) >= 0 or formatter(-1234, None) != found[0])
    return f"0{decimals}%" if is_share else f'"{before}"#,##0{decimals}"{after}"'.replace('""', "")


def _plain(values: Any) -> Values:
    return [float(value) if np.isfinite(value) else None for value in values]
