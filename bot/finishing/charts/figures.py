"""The numbers and dates that a chart shows: short ones along its axes, and the values on a few bars."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import combinations, pairwise
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.container import BarContainer
from matplotlib.ticker import (
    FuncFormatter,
    LogFormatterSciNotation,
    MaxNLocator,
    NullFormatter,
    NullLocator,
    ScalarFormatter,
)

from bot.finishing.charts.language import Language

MAX_LABELLED_BARS = 16
_ISO_DAY = re.compile(r"\d{4}-\d\d(-\d\d( 00:00:00)?)?")


def looks_like_years(low: float, high: float) -> bool:
    return 1700 <= low <= high <= 2200


def format_axis(axis: Axis, language: Language) -> None:
    """Words the axis's numbers or dates in the language, unless the code gave it a format of its own."""
    formatter = axis.get_major_formatter()
    low, high = sorted(axis.get_view_interval())
    if isinstance(formatter, LogFormatterSciNotation):
        # Its labels are formulas, which the style does not parse.
        axis.set_major_formatter(FuncFormatter(lambda value, _: _label(value, [value], language)))
        axis.set_minor_formatter(NullFormatter())
    elif type(formatter) is ScalarFormatter and looks_like_years(low, high):
        if isinstance(locator := axis.get_major_locator(), MaxNLocator):
            locator.set_params(integer=True)
    elif type(formatter) is ScalarFormatter and 1e-6 < max(abs(low), abs(high)) < 1e15:
        axis.set_major_formatter(FuncFormatter(lambda value, _: _label(value, axis.get_majorticklocs(), language)))
    elif ticks := _dated_ticks(axis):
        moments = list(ticks.values())
        if all(moment.time() == datetime.min.time() for moment in moments):
            axis.set_ticks(list(ticks), _day_labels(moments, language))
            axis.set_minor_locator(NullLocator())
            if hasattr(axis, "freq"):
                # pandas ends the axis at the data, which cuts the first and the last marker in half.
                axis.set_view_interval(low - (high - low) / 50, high + (high - low) / 50)


def label_bars(axes: Axes, language: Language) -> None:
    """Writes each bar's value at its end, if there are few, none is stacked, and the code has not written its own."""
    groups = [bars for bars in axes.containers if isinstance(bars, BarContainer) and bars.datavalues is not None]
    bars = [bar for group in groups for bar in group]
    if not 0 < len(bars) <= MAX_LABELLED_BARS or axes.texts or any(group.errorbar for group in groups):
        return
    is_lying = groups[0].orientation == "horizontal"
    axis = axes.xaxis if is_lying else axes.yaxis
    is_formatted = type(axis.get_major_formatter()) is not ScalarFormatter
    if any(bar.get_x() if is_lying else bar.get_y() for bar in bars) or (is_formatted and axis.get_scale() == "linear"):
        return
    values = [float(value) for group in groups for value in np.asarray(group.datavalues)]
    largest = max((abs(value) for value in values if np.isfinite(value)), default=0)
    decimals = min(_decimals(values), 0 if largest >= 1000 else 1 if largest >= 100 else 2 if largest >= 0.1 else 6)
    for is_short in (largest >= 1e7, True):

        def word(value: float, is_short: bool = is_short) -> str:
            if not np.isfinite(value):
                return ""
            if is_short and abs(value) >= 1000:
                return language.short(value, 1)
            return language.exact(value, faithful_decimals(value, decimals))

        texts = []
        for group in groups:
            labels = list(map(word, np.asarray(group.datavalues, float)))
            texts += axes.bar_label(group, labels, padding=3, fontsize=9.5)
        boxes = [text.get_window_extent().padded(1) for text in texts if text.get_text()]
        # Among grouped bars, a value that is wider than its bar would run into the next.
        room = bars[0].get_window_extent().width if groups[1:] and not is_lying else np.inf
        if all(box.width <= room for box in boxes) and not any(a.overlaps(b) for a, b in combinations(boxes, 2)):
            axes.margins(x=0.14 if is_lying else None, y=None if is_lying else 0.09)
            return
        for text in texts:
            text.remove()


def faithful_decimals(value: float, decimals: int) -> int:
    """At least these decimals, and enough that a small number keeps its size and a fraction is not made 1."""
    while decimals < 12 and (
        abs(round(value, decimals) - value) > abs(value) / 20 or abs(value) < abs(round(value, decimals)) == 1
    ):
        decimals += 1
    return decimals


def _label(value: float, ticks: Sequence[float] | np.ndarray, language: Language) -> str:
    """A tick in its short form if that is exact to two decimals for all the axis's ticks, and else in full."""
    largest = max(map(abs, ticks), default=0)
    unit = 1000 ** int(np.log10(largest) // 3) if largest >= 10_000 else 1
    if unit > 1 and _decimals([tick / unit for tick in ticks]) <= 2:
        return language.short(value, 3)
    return language.exact(value, _decimals(ticks))


def _decimals(values: Sequence[float] | np.ndarray) -> int:
    """The fewest that show all these numbers as they are."""
    finite = [value for value in values if np.isfinite(value)]
    return next((places for places in range(9) if all(abs(round(one, places) - one) < 1e-9 for one in finite)), 9)


def _dated_ticks(axis: Axis) -> dict[float, datetime]:
    """The ticks in view, if the axis has dates in matplotlib's or pandas' own wording."""
    low, high = sorted(axis.get_view_interval())
    formatter = axis.get_major_formatter()
    if frequency := getattr(axis, "freq", None):
        # pandas counts periods along such an axis.
        periods = range(int(np.ceil(low)), int(high) + 1)
        unit = pd.Period(ordinal=0, freq=frequency).freqstr[0]
        if not type(formatter).__module__.startswith("pandas") or unit not in "DWM":
            return {}
        step = 1 if len(periods) <= (12 if unit == "M" else 7) else -(-len(periods) // 7)
        # pandas names a week by its last day.
        edge: Literal["start", "end"] = "end" if unit == "W" else "start"
        return {at: pd.Period(ordinal=at, freq=frequency).to_timestamp(how=edge).floor("D") for at in periods[::step]}
    ticks = [float(tick) for tick in axis.get_majorticklocs()]
    if isinstance(formatter, dates.ConciseDateFormatter | dates.AutoDateFormatter):
        return {tick: dates.num2date(tick) for tick in ticks if low <= tick <= high}  # type: ignore[no-untyped-call]
    labels = [label.get_text() for label in axis.get_majorticklabels()]
    if labels and all(map(_ISO_DAY.fullmatch, labels)):
        moments = pd.to_datetime(labels, format="ISO8601", errors="coerce")
        return {} if moments.hasnans else dict(zip(ticks, moments, strict=True))
    return {}


def _day_labels(moments: Sequence[datetime], language: Language) -> list[str]:
    """Years, months or days, whichever tells them apart. The year stands below the first of its ticks."""
    are_months = all(one.day == 1 for one in moments) or all(pd.Timestamp(one).is_month_end for one in moments)
    if are_months and len(moments) > 1 and all(one.month == 1 for one in moments):
        return [str(one.year) for one in moments]
    opens_year = [True, *(one.year != other.year for one, other in pairwise(moments))]
    is_thinned_later = len(moments) > 12
    return [
        language.day(one, "yMMM" if are_months else "yMMMd")
        if is_thinned_later
        else language.day(one, "MMM" if are_months else "MMMd") + (f"\n{one.year}" if is_first else "")
        for one, is_first in zip(moments, opens_year, strict=True)
    ]
