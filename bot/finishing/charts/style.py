"""The default look of a chart. Code that sets its own colours or sizes keeps them."""

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib import font_manager

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness, and two of Paul Tol's.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999", "#332288", "#882255"]

# Matplotlib's own font has no Chinese, Japanese, Korean, Thai or Devanagari. Those of these that are installed fill in.
_FALLBACKS = [
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "Droid Sans Fallback"),
    *("PingFang SC", "Hiragino Sans", "Arial Unicode MS", "Noto Sans Thai", "Noto Sans Devanagari"),
]


def set_style() -> None:
    installed = set(font_manager.get_font_names())
    plt.switch_backend("agg")
    mpl.rcParams.update(
        {
            "figure.figsize": (7, 4.6),
            "figure.dpi": 140,
            "figure.max_open_warning": 0,
            "font.family": ["DejaVu Sans", *(name for name in _FALLBACKS if name in installed)],
            "font.size": 11,
            # Two amounts in dollars are not a formula.
            "text.parse_math": False,
            "axes.prop_cycle": mpl.cycler(color=COLOURS),  # type: ignore[attr-defined]
            "axes.titlesize": 13,
            "axes.titleweight": "bold",
            "axes.titlepad": 12,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": "#666666",
            "axes.axisbelow": True,
            "axes.formatter.useoffset": False,
            "grid.color": "#E4E4E4",
            "lines.linewidth": 2,
            "legend.framealpha": 0.9,
            "legend.edgecolor": "none",
            "legend.fontsize": 10,
            "date.converter": "concise",
        }
    )
