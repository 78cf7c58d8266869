"""The tables and the plot."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers.measuring import OURS
from bot.text import markdown

Figures = dict[tuple[str, str], float]

NAMES = {OURS: "Threadsheet", "langchain": "LangChain", "pandasai": "PandasAI", "tablegpt": "tablegpt-agent"}
_COMPARED = {
    "small first": "964 rows: upload and first answer",
    "small follow-up": "964 rows: follow-up",
    "large first": "1,000,000 rows: upload and first answer",
    "large follow-up": "1,000,000 rows: follow-up",
    "cold": "Cold start to first answer",
    "large memory": "Each further idle thread on 1,000,000 rows",
}


@dataclass(frozen=True)
class Target:
    measure: str
    wording: str
    """With a place for the figure."""
    limit: float
    over: tuple[str, str]
    under: tuple[str, str] | None = None
    at_least: bool = False


def _faster(measure: str, limit: float) -> Target:
    wording = "{} times faster than tablegpt-agent"
    return Target(_COMPARED[measure], wording, limit, (measure, "tablegpt"), (measure, OURS), at_least=True)


def _versus(label: str, measure: str, theirs: str, what: str, limit: float) -> Target:
    return Target(label, f"{{}} times LangChain's {what}", limit, (measure, OURS), (theirs, "langchain"))


def _versus_bare(label: str, measure: str, reader: str, limit: float) -> Target:
    return Target(label, f"{{}} times bare {reader}", limit, (measure, OURS), (measure, "bare"))


_HUGE = "50,000,000 rows of gzipped CSV"
TARGETS = [
    _faster("small first", 20),
    _faster("small follow-up", 8),
    _versus(_COMPARED["small follow-up"], "small follow-up", "small follow-up", "follow-up", 1.9),
    _versus(_COMPARED["large first"], "large first", "large first", "first answer", 1.8),
    _versus(_COMPARED["large follow-up"], "large follow-up", "large follow-up", "follow-up", 0.6),
    _versus("1,000,000 rows: follow-up through `sql`", "large sql", "large follow-up", "follow-up", 0.3),
    _versus("1,000,000 rows: new thread on a known table", "large new thread", "large first", "first answer", 0.25),
    _versus("Cold `threadsheet ask`", "cold", "cold", "cold start", 0.9),
    _versus("`threadsheet --help`", "help", "cold", "cold start", 0.1),
    Target(_COMPARED["large memory"], "{} MB (Pss)", 20, ("large memory", OURS)),
    _versus_bare(f"{_HUGE}: upload and first answer", "huge first", "DuckDB reading it to Parquet", 1),
    Target(f"{_HUGE}: peak memory", "{} MB (Pss)", 2048, ("huge peak", OURS)),
    _versus_bare(f"{_HUGE}: grouped follow-up", "huge follow-up", "DuckDB", 1.5),
    _versus_bare("A workbook of 1,000,000 rows by 20 columns", "workbook first", "calamine", 1.5),
    Target("The 50th question in a thread", "{} times the 2nd", 1.5, ("question 50", OURS), ("question 2", OURS)),
]


def targets_table(figures: Figures) -> str:
    lines = ["| Measure | Measured | Target | Met |", "|---|---|---|---|"]
    for target in (target for target in TARGETS if target.over in figures and target.under in (None, *figures)):
        value = figures[target.over] / (figures[target.under] if target.under else 1)
        met = value >= target.limit if target.at_least else value <= target.limit
        goal = f"at {'least' if target.at_least else 'most'} {target.limit:g}"
        measured = target.wording.format(
            f"{value:.2f}" if value < 10 else f"{value:.1f}" if value < 100 else f"{value:,.0f}"
        )
        lines.append(f"| {target.measure} | {measured} | {goal} | {'yes' if met else '**no**'} |")
    return "\n".join(lines)


def figures_table(figures: Figures) -> str:
    tools = [tool for tool in NAMES if any(tool == measured for _, measured in figures)]
    rows = [
        [
            label,
            *(_shown(measure, figures[measure, tool]) for tool in tools),
            NAMES[min(tools, key=lambda tool: figures[measure, tool])],
        ]
        for measure, label in _COMPARED.items()
        if (measure, OURS) in figures
    ]
    return markdown.table(["Measure", *(NAMES[tool] for tool in tools), "Best"], rows)


def bare_times(figures: Figures) -> str:
    measures = [measure for measure, tool in figures if tool == "bare"]
    times = [f"{one}: {figures[one, OURS]:.2f} s, and {figures[one, 'bare']:.2f} s bare" for one in sorted(measures)]
    peaks = [f"{one}: {value:,.0f} MB" for (one, _), value in figures.items() if one.endswith("peak")]
    return "\n".join([*times, *peaks])


def prompt_sizes(figures: Figures) -> str:
    sizes = [
        f"{figures[key]:,.0f} characters at question {n}"
        for n in (2, 25, 50)
        if (key := (f"prompt {n}", OURS)) in figures
    ]
    return f"The prompt, as JSON with its tools, has {', '.join(sizes)}." if sizes else ""


def plot(figures: Figures, path: Path) -> None:
    import matplotlib.pyplot as plt

    from bot.finishing.charts.style import COLOURS, set_style

    set_style()
    figure, panels = plt.subplots(3, 2, figsize=(10, 6.5), layout="constrained")
    for axes, (measure, label) in zip(panels.flat, _COMPARED.items(), strict=True):
        values = [figures[measure, tool] for tool in NAMES]
        bars = axes.barh(list(NAMES.values()), values, color=[COLOURS[0], *["#AAAAAA"] * 3])
        axes.bar_label(bars, [_shown(measure, value) for value in values], padding=4)
        axes.set(xticks=[], xlim=(0, 1.3 * max(values)), ylim=(3.6, -0.6))
        axes.set_title(label, fontsize=11, loc="left", pad=4)
        axes.spines["bottom"].set_visible(False)
    figure.suptitle("Each tool's own overhead, with a model that answers at once. Shorter is better.")
    figure.savefig(path, dpi=100)


def _shown(measure: str, value: float) -> str:
    return f"{value:,.0f} MB" if "memory" in measure else f"{1000 * value:,.0f} ms"
