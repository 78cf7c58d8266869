from itertools import pairwise

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
import pytest

from bot.sandbox.jailed.charts.alt_text import describe
from bot.sandbox.jailed.charts.style import set_style
from bot.sandbox.jailed.charts.tidy import tidy
from tests.rig import SALES


@pytest.fixture
def axes():
    with mpl.rc_context():
        set_style()
        yield plt.subplots()[1]
    plt.close("all")


def labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_thousands_are_separated_and_years_are_not(axes):
    axes.plot([2021, 2022, 2023], [1_000_000, 2_000_000, 3_000_000])
    tidy(axes.figure)
    assert "2,000,000" in labels(axes.yaxis)
    assert "2022" in labels(axes.xaxis)
    assert all(label.isdigit() for label in labels(axes.xaxis))


def test_long_labels_are_slanted_and_short_ones_laid_flat(axes):
    axes.bar([f"A rather long product name {n}" for n in range(6)], range(6))
    short = pd.Series([1, 2], ["North", "South"]).plot.bar(ax=plt.subplots()[1])
    for one in axes, short:
        tidy(one.figure)
    assert [one.get_xticklabels()[0].get_rotation() for one in (axes, short)] == [40, 0]


@pytest.mark.parametrize(("kind", "count"), [("bar", 120), ("barh", 40), ("barh", 120)])
def test_many_labels_do_not_overlap(axes, kind, count):
    pd.Series(range(count), [f"shop {n}" for n in range(count)]).plot(kind=kind, ax=axes)
    tidy(axes.figure)
    boxes = [label.get_window_extent() for label in (axes.xaxis if kind == "bar" else axes.yaxis).get_ticklabels()]
    assert len(boxes) > 10
    assert not any(one.overlaps(other) for one, other in pairwise(boxes))


def test_colliding_pie_labels_move_into_a_legend(axes):
    axes.pie([990, 6, 4], labels=["big", "small", "tiny"], autopct="%.1f%%")
    tidy(axes.figure)
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["big (99.0%)", "small (0.6%)", "tiny (0.4%)"]


@pytest.mark.parametrize(
    ("draw", "alt"),
    [
        (lambda ax: ax.barh(["a", "b"], [1500, 2]), "Bar chart “T” (y: Y). a: 1,500, b: 2."),
        (lambda ax: ax.bar([2023, 2024], [1, 2]), "Bar chart “T” (y: Y). 2023: 1, 2024: 2."),
        (lambda ax: ax.pie([3, 1], labels=["a", "b"]), "Pie chart “T” (y: Y). a: 75.0%, b: 25.0%."),
        (lambda ax: ax.scatter([1, 2], [5, 9]), "Scatter plot “T” (y: Y). 2 points, x from 1 to 2, y from 5 to 9."),
        (
            lambda ax: ax.hist([0, 1, 1, 3], 3),
            "Histogram “T” (y: Y). 3 bins from 0 to 3; the tallest, from 1 to 2, holds 2.",
        ),
        (lambda ax: ax.boxplot([[1, 2, 3], [2, 5]]), "Box plot “T” (y: Y). 2 in all."),
        (
            lambda ax: pd.Series([2, 9, 4], pd.period_range("2024-01", periods=3, freq="M")).plot(ax=ax),
            "Line chart “T” (y: Y). From 2 at 2024-01 to 4 at 2024-03; highest 9 at 2024-02, lowest 2 at 2024-01.",
        ),
    ],
)
def test_alt_text_gives_the_kind_title_axes_and_data(axes, draw, alt):
    draw(axes)
    axes.set(title="T", ylabel="Y")
    assert describe(axes.figure) == alt


async def test_the_model_is_told_what_it_drew(cell, model):
    [chart] = (await cell("df.groupby('region').revenue.sum().plot.bar()", {"sales.csv": SALES})).charts
    assert "North: 40, South: 25" in chart.alt
    assert chart.alt in model.prompt()


async def test_a_character_that_no_font_has_is_pointed_out_each_time(cell):
    for _ in range(2):
        assert "font is missing" in (await cell("plt.plot([1]); plt.title('\\U0010fffd')")).notices[0]
