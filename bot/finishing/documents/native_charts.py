"""Puts a figure's data on a slide as a chart that can be edited."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.util import Pt

from bot.finishing.charts.figures import MAX_LABELLED_BARS, faithful_decimals, looks_like_years
from bot.finishing.charts.language import Language
from bot.finishing.charts.series import Plot
from bot.text.shortening import clip_apart

_KINDS = {
    "column": ("COLUMN_CLUSTERED", "COLUMN_STACKED"),
    "bar": ("BAR_CLUSTERED", "BAR_STACKED"),
    "line": ("LINE", "LINE"),
    "area": ("AREA", "AREA_STACKED"),
    "pie": ("PIE", "PIE"),
    "scatter": ("XY_SCATTER", "XY_SCATTER"),
}


def add_chart(slide: Any, plot: Plot, box: Sequence[int], language: Language) -> Any:
    values = [value for _, series in plot.series for value in series if value is not None]
    number_format = "0.0%" if plot.kind == "pie" else _format_for(values, plot.number_format)
    data: Any = XyChartData() if plot.kind == "scatter" else CategoryChartData(number_format)  # type: ignore[no-untyped-call]
    if plot.kind == "scatter":
        for (name, ys), xs in zip(plot.series, plot.xs, strict=True):
            series = data.add_series(name or plot.value_title)
            for point in (point for point in zip(xs, ys, strict=True) if None not in point):
                series.add_data_point(*point)
    else:
        data.categories = clip_apart(_in_words(plot.labels, language), 48)
        for name, numbers in plot.series:
            data.add_series(name or plot.value_title, numbers)
    frame = slide.shapes.add_chart(XL_CHART_TYPE[_KINDS[plot.kind][plot.is_stacked]], *box, data)
    chart = frame.chart
    chart.font.size = Pt(10 if len(plot.labels) > MAX_LABELLED_BARS else 12)
    chart.has_title = bool(plot.title)
    if plot.title:
        _name(chart.chart_title, plot.title, 14)
    chart.has_legend = len(plot.series) > 1 or plot.kind == "pie"
    if chart.has_legend:
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.RIGHT, False
    if plot.kind != "pie":
        _dress_axes(chart, plot, values)
    has_bars = plot.kind in ("bar", "column")
    if plot.kind == "pie" or (has_bars and not plot.is_stacked and len(values) <= MAX_LABELLED_BARS):
        for series in chart.plots[0].series:
            labels = series.data_labels
            labels.show_value, labels.number_format = True, number_format
            labels.position = XL_LABEL_POSITION.OUTSIDE_END
    chart.plots[0].vary_by_categories = plot.kind == "pie"
    if has_bars:
        chart.plots[0].gap_width = 60
    for series in chart.plots[0].series if plot.kind == "line" else ():
        series.smooth = False
    for index, series in enumerate(chart.plots[0].series if plot.kind == "scatter" else ()):
        series.marker.style, series.marker.size = XL_MARKER_STYLE.CIRCLE, 6
        for fill in series.marker.format.fill, series.format.fill:
            fill.solid()
            fill.fore_color.theme_color = getattr(MSO_THEME_COLOR, f"ACCENT_{index % 6 + 1}")
    return frame


def _dress_axes(chart: Any, plot: Plot, values: Sequence[float]) -> None:
    along, up = chart.category_axis, chart.value_axis
    for axis, title in (along, plot.label_title), (up, plot.value_title):
        axis.major_tick_mark, axis.tick_label_position = XL_TICK_MARK.NONE, XL_TICK_LABEL_POSITION.LOW
        if title:
            _name(axis.axis_title, title.replace("_", " "), 12)
    along.has_major_gridlines, up.has_major_gridlines = False, True
    colour = up.major_gridlines.format.line.color
    colour.theme_color, colour.brightness = MSO_THEME_COLOR.BACKGROUND_1, -0.15
    up.format.line.fill.background()
    is_large = max(map(abs, values), default=0) >= 1000 and max(values) - min(values) >= 10
    is_years = bool(values) and looks_like_years(min(values), max(values))
    up.tick_labels.number_format = plot.number_format or ("#,##0" if is_large and not is_years else "General")
    if plot.kind in ("bar", "column") and min(values, default=0) >= 0:
        # Left to itself, a chart of values that lie close together starts above 0, and overstates their differences.
        up.minimum_scale = 0
    if plot.kind == "bar":
        along.reverse_order, up.tick_label_position = True, XL_TICK_LABEL_POSITION.HIGH
    elif len(plot.labels) > MAX_LABELLED_BARS:
        # So many labels would otherwise wrap until they touch.
        along.tick_labels.font.size = Pt(10)
        along._element.xpath("c:txPr/a:bodyPr")[0].set("rot", str(-45 * 60_000))


def _name(title: Any, text: str, size: int) -> None:
    title.text_frame.text = " ".join(text.split())
    for run in title.text_frame.paragraphs[0].runs:
        run.font.size, run.font.bold = Pt(size), False


def _format_for(values: Sequence[float], of_axis: str) -> str:
    """The axis's format, whose round ticks need fewer decimals than the values may."""
    values = [round(value * 100, 10) for value in values] if of_axis.endswith("0%") else values
    largest = max(map(abs, values), default=0)
    least = 0 if largest >= 1000 or all(value == round(value) for value in values) else 1 if largest >= 100 else 2
    decimals = max((faithful_decimals(value, least) for value in values), default=0)
    return re.sub(
        r"0(?:\.(0+))?",
        lambda found: f"0.{(found[1] or '').ljust(decimals, '0')}".rstrip("."),
        of_axis or "#,##0",
        count=1,
    )


def _in_words(labels: list[str], language: Language) -> list[str]:
    if not all(re.fullmatch(r"\d{4}-\d\d(-\d\d)?", label) for label in labels):
        return labels
    days = pd.to_datetime(labels, format="ISO8601", errors="coerce")
    if days.hasnans:
        return labels
    are_months = days.is_month_start.all() or days.is_month_end.all()
    return [language.day(day, "yMMM" if are_months else "yMMMd") for day in days]
