import io
from itertools import pairwise

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
import pdfplumber
import pytest
import seaborn as sns

from bot.finishing.charts.alt_text import describe
from bot.finishing.charts.language import Language, language_of
from bot.finishing.charts.series import plot_of
from bot.finishing.charts.style import set_style
from bot.finishing.charts.tidy import tidy
from tests.rig import SALES, notices_of


@pytest.fixture
def axes():
    with mpl.rc_context():
        set_style()
        yield plt.subplots()[1]
    plt.close("all")


def labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_large_numbers_are_short_and_years_are_left_alone(axes):
    axes.plot([2021, 2022, 2023], [1_000_000, 2_000_000, 3_000_000])
    tidy(axes.figure, Language("en"))
    assert "2M" in labels(axes.yaxis)
    assert "2022" in labels(axes.xaxis)
    assert all(label.isdigit() for label in labels(axes.xaxis))


def test_long_labels_are_slanted_and_short_ones_laid_flat(axes):
    axes.bar([f"Extraordinarily-long-name {n}" for n in range(6)], range(6))
    short = pd.Series([1, 2], ["North", "South"]).plot.bar(ax=plt.subplots()[1])
    for one in axes, short:
        tidy(one.figure, Language("en"))
    assert [one.get_xticklabels()[0].get_rotation() for one in (axes, short)] == [40, 0]


@pytest.mark.parametrize(("kind", "count"), [("bar", 120), ("barh", 40), ("barh", 120)])
def test_many_labels_do_not_overlap(axes, kind, count):
    pd.Series(range(count), [f"shop {n}" for n in range(count)]).plot(kind=kind, ax=axes)
    tidy(axes.figure, Language("en"))
    boxes = [label.get_window_extent() for label in (axes.xaxis if kind == "bar" else axes.yaxis).get_ticklabels()]
    assert len(boxes) > 10
    assert not any(one.overlaps(other) for one, other in pairwise(boxes))


@pytest.mark.parametrize(
    ("code", "values", "ticks"),
    [
        ("en", ["199,750", "109,494"], "150K"),
        ("de", ["199.750", "109.494"], "150.000"),
        ("ja", ["199,750", "109,494"], "15万"),
    ],
)
def test_a_few_bars_get_their_values_as_the_language_writes_them(axes, code, values, ticks):
    axes.barh(["West", "South"], [199_750.28, 109_494.24])
    tidy(axes.figure, Language(code))
    assert [text.get_text() for text in axes.texts] == values
    assert ticks in labels(axes.xaxis)
    assert {label.get_rotation() for label in axes.get_xticklabels()} == {0}


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: pd.DataFrame({"a": [1, 2], "b": [3, 4]}).plot.bar(stacked=True, ax=ax),
        lambda ax: ax.bar(range(40), range(40)),
        lambda ax: pd.Series([0.1, 0.2]).plot.bar(ax=ax).yaxis.set_major_formatter("{x:.0%}"),
    ],
    ids=["stacked", "many", "a format of its own"],
)
def test_other_bars_get_no_values(axes, draw):
    draw(axes)
    tidy(axes.figure, Language("en"))
    assert list(axes.texts) == []


def test_a_legend_does_not_cover_a_bar(axes):
    pd.DataFrame([[1] * 8] * 4).plot.bar(stacked=True, width=0.9, ax=axes)
    tidy(axes.figure, Language("en"))
    assert axes.get_legend().get_window_extent().x0 > axes.get_window_extent().x1


def test_a_narrow_range_of_large_numbers_keeps_its_digits(axes):
    axes.plot([1_000_001, 1_000_009])
    tidy(axes.figure, Language("en"))
    assert "1,000,005" in labels(axes.yaxis)


@pytest.mark.parametrize("kind", ["line", "bar"])
@pytest.mark.parametrize(
    "index", [pd.period_range("2024-10", periods=4, freq="M"), pd.date_range("2024-10", periods=4, freq="ME")]
)
def test_months_are_named_in_the_language(axes, kind, index):
    pd.Series([1, 2, 3, 4], index).plot(kind=kind, ax=axes)
    tidy(axes.figure, Language("de"))
    assert labels(axes.xaxis) == ["Okt\n2024", "Nov", "Dez", "Jan\n2025"]


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("Bar chart of Umsatz by Region", "en"),
        ("top 5 products", "en"),
        ("Zeig den Umsatz nach Region", "de"),
        ("地域別の売上", "ja"),
    ],
)
def test_the_language_is_the_questions_and_english_in_doubt(question, code):
    assert language_of(question).code == code


def test_colliding_pie_labels_move_into_a_legend(axes):
    axes.pie([990, 6, 4], labels=["big", "small", "tiny"], autopct="%.1f%%")
    tidy(axes.figure, Language("en"))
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


async def test_each_bar_has_its_own_month_and_a_missing_one_is_not_0(cell):
    code = (
        "pd.DataFrame({'a': [1, None, 0], 'b': [4, 5, None]}, pd.date_range('2025', periods=3, freq='MS')).plot.bar()"
    )
    [chart] = (await cell(code, {"sales.csv": SALES})).charts
    assert "a: 2025-01: 1, 2025-02: no value, 2025-03: 0. b: 2025-01: 4, 2025-02: 5, 2025-03: no value" in chart.alt


def test_labels_keep_small_values_and_tell_long_names_apart(axes):
    names = [f"Regional distribution centre and warehouse {end}" for end in ("North", "South", "West")]
    axes.barh(names, [0.004, 0.9996, 0.5])
    assert "Regional distributi…South: 0.9996" in describe(axes.figure)
    tidy(axes.figure, Language("en"))
    assert [text.get_text() for text in axes.texts] == ["0.004", "0.9996", "0.50"]
    assert labels(axes.yaxis) == [f"Regional distri…{end}" for end in ("North", "South", "West")]


async def test_a_figure_that_is_saved_into_a_file_is_tidied(cell, chat):
    step = await cell("plt.bar(['a', 'b'], [1234567, 2000000]); plt.savefig('a.pdf')", {"sales.csv": SALES})
    assert "1,234,567" in pdfplumber.open(io.BytesIO(await chat.read(step.files[0]))).pages[0].extract_text()
    assert len(step.charts) == 1


FRAME = pd.DataFrame({"a": [1.0, 2, 3], "b": [4.0, 6, 5]}, ["x", "y", "z"])
LONG = FRAME.reset_index().melt("index")


@pytest.mark.parametrize(
    ("draw", "kind"),
    [
        (lambda ax: FRAME.plot.bar(ax=ax), "column"),
        (lambda ax: FRAME.plot.bar(stacked=True, ax=ax), "column"),
        (lambda ax: FRAME[::-1].plot.barh(ax=ax), "bar"),
        (lambda ax: sns.barplot(LONG, x="index", y="value", hue="variable", ax=ax), "column"),
        (lambda ax: FRAME.plot(ax=ax), "line"),
        (lambda ax: sns.lineplot(LONG, x="index", y="value", hue="variable", ax=ax), "line"),
        (lambda ax: FRAME.plot.area(ax=ax), "area"),
        (lambda ax: ax.stackplot(FRAME.index, FRAME.a, FRAME.b, labels="ab"), "area"),
    ],
)
def test_a_figures_data_is_read_back_for_a_native_chart(axes, draw, kind):
    draw(axes)
    plot = plot_of(axes.figure)
    assert (plot.kind, plot.labels, plot.series) == (kind, ["x", "y", "z"], [("a", [1, 2, 3]), ("b", [4, 6, 5])])


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: ax.bar(["a", "b"], [5, 2], bottom=[0, 5]),
        lambda ax: FRAME.plot.bar(ax=ax).axhline(3),
        lambda ax: FRAME.plot(ax=ax).annotate("Launch", (1, 2)),
        lambda ax: FRAME.plot(ax=ax).yaxis.set_major_formatter(lambda value, _: f"{value / 1000:.1f}"),
        lambda ax: ax.plot([1, 2, 9], [1, 2, 3]),
        lambda ax: ax.scatter([1, 2], [1, 2], c=[1, 2]),
        lambda ax: ax.legend(ax.bar(["a", "b"], [1, 2], color=["r", "g"]).patches, ["Late", "On time"]),
        lambda ax: FRAME.plot(ax=ax).invert_yaxis(),
        lambda ax: FRAME.plot(ax=ax).set_xlim(0, 1),
        lambda ax: ax.step([1, 2, 3], [3, 1, 2]),
        lambda ax: FRAME.plot(ax=ax).yaxis.set_major_formatter(lambda value, _: f"{value * 100:.0f} cents"),
        lambda ax: FRAME.plot(ax=ax).set_xticks([0, 2], ["2020", "2022"]),
    ],
    ids=[
        "waterfall",
        "target line",
        "remark",
        "another scale",
        "uneven steps",
        "colours with a meaning",
        "coloured bars",
        "ranks",
        "cropped",
        "steps",
        "cents",
        "some names",
    ],
)
def test_a_figure_that_a_native_chart_would_misstate_stays_a_picture(axes, draw):
    draw(axes)
    assert plot_of(axes.figure) is None


def test_a_series_has_the_name_that_the_legend_gives_its_colour(axes):
    rows = pd.DataFrame({"month": ["x", "y"] * 2, "shop": list("aabb"), "sold": [1, 2, 10, 20]})
    sns.histplot(rows, x="month", hue="shop", weights="sold", multiple="stack", shrink=0.8, ax=axes)
    assert dict(plot_of(axes.figure).series) == {"a": [1, 2], "b": [10, 20]}
    assert "a: x: 1, y: 2" in describe(axes.figure)
    axes.clear()
    axes.legend(axes.pie([1, 3])[0][::-1], ["three", "one"])
    assert plot_of(axes.figure).labels == ["one", "three"]


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda ax: ax.bar([0.05, 0.15], [1, 9], 0.03) and ax.xaxis.set_major_formatter("{x:.0%}"), "5%: 1, 15%: 9"),
        (lambda ax: [ax.bar([2021 + side, 2022 + side], [1, 2], 0.4) for side in (-0.2, 0.2)], "2021: 1, 2022: 2"),
        (lambda ax: ax.plot(pd.date_range("2024-01-01", periods=2, tz="Asia/Tokyo"), [1, 2]), "1 at 2024-01-01 to"),
        (lambda ax: FRAME.plot.area(ax=ax), "b: From 4 at x to 5 at z"),
    ],
    ids=["between ticks", "side by side", "time zone", "stacked areas"],
)
def test_each_value_is_told_with_its_own_label(axes, draw, words):
    draw(axes)
    assert words in describe(axes.figure)


async def test_every_point_of_a_line_over_texts_has_its_name(cell):
    step = await cell("pd.Series([1] * 7 + [50] + [2] * 16, [str(2000 + n) for n in range(24)]).plot()")
    assert "to 2 at 2023; highest 50 at 2007" in step.charts[0].alt


async def test_a_character_that_no_font_has_is_pointed_out_each_time(cell):
    for _ in range(2):
        assert "font is missing" in notices_of(await cell("plt.plot([1]); plt.title('\\U0010fffd')"))[0]


async def test_an_area_leaves_a_gap_for_a_missing_value(cell):
    code = "pd.DataFrame({'a': [4, 5, 0, 7], 'b': [1, 2, None, 3]}, list('wxyz')).plot.area()"
    [chart] = (await cell(code, {"sales.csv": SALES})).charts
    assert "lowest 0 at y. b: From 1 at w to 3 at z; highest 3 at z, lowest 1 at w; 1 with no value" in chart.alt


def test_bars_that_touch_are_no_histogram(axes):
    axes.bar(["a", "b", "c"], [1, 2, 3], width=1)
    assert describe(axes.figure) == "Bar chart. a: 1, b: 2, c: 3."
