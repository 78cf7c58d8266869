"""Writes a thread as a Jupyter notebook that runs without Threadsheet."""

import base64
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from importlib.resources import files
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from bot.channel.thread import PastTurn
from bot.messages import Cell, Step
from bot.notices.wording import sentences
from bot.tables.table import Table
from bot.text import markdown

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_CODE = re.compile(r"(^`{3,}.*?^`{3,}$|`[^`\n]+`)", re.DOTALL | re.MULTILINE)
_PACKAGES = {
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "openpyxl": "openpyxl",
    "to_excel": "openpyxl",
    "read_excel": "openpyxl",
    "style": "jinja2",
    "sql": "duckdb",
}
_PACKAGES |= {name: name for name in ("seaborn", "statsmodels", "xlsxwriter")}


def upload_key(table_id: str) -> str:
    """The key, among a notebook's paths, of the file that a table was read from."""
    return f"{table_id}.upload"


class _Namespace:
    """Follows what the sandbox did before each cell, and says it in code."""

    def __init__(self, paths: Mapping[str, str], large: Mapping[str, str]) -> None:
        """`large` has what `check_large_table` is told of each large table, by its id."""
        self._paths, self._large = paths, large
        self._bound: dict[str, str] = {}
        self._today: date | None = None

    def restart(self) -> None:
        self._bound, self._today = {}, None

    def prepare(self, cell: Cell) -> str:
        lines = [f"random.seed({cell.seed})", f"np.random.seed({cell.seed})"] if self._today is None else []
        if cell.today != self._today:
            lines.append(f"today = pd.Timestamp({cell.today.isoformat()!r})")
        new = {name: table_id for name, table_id in cell.tables.items() if self._bound.get(name) != table_id}
        for function, ids in ("load_tables", self._paths.keys() - self._large), ("open_large_tables", set(self._large)):
            if loads := [f"{name}={self._paths[table_id]!r}" for name, table_id in new.items() if table_id in ids]:
                lines.append(f"{function}({', '.join(loads)})")
        lines += [f"check_large_table({name}, {self._large[new[name]]})" for name in new if new[name] in self._large]
        lines += [f"# The table for {name} has been removed." for name in new if new[name] not in self._paths]
        for name, table_id in cell.files.items() - self._bound.items():
            new[name], path = table_id, self._paths.get(upload_key(table_id))
            lines.append(f"unpack_upload({path!r}, {name!r})" if path else f"# The upload {name!r} has been removed.")
        self._bound, self._today = self._bound | new, cell.today
        return "\n".join(lines)


def write_notebook(
    turns: Sequence[PastTurn], tables: Sequence[Table], paths: Mapping[str, str], charts: Mapping[str, bytes], zone: str
) -> bytes:
    """The notebook's file. `paths` are by table id or `upload_key`, and `charts` by digest."""
    code = "\n".join(step.cell.code for past in turns for step in past.answer.steps if step.cell and step.ok)
    extras = dict.fromkeys(package for word, package in _PACKAGES.items() if re.search(rf"\b{word}\b", code))
    large = {table.id: _measures(table, code) for table in tables if table.is_large}
    setups = ["notebook_setup.txt", *(["notebook_sql.txt"] if large or "duckdb" in extras else [])]
    cells = [new_markdown_cell(_introduction(extras, tables, paths))]
    texts = ((files("bot.export") / name).read_text(encoding="utf-8").rstrip() for name in setups)
    cells += [new_code_cell(text.replace('_ZONE = "UTC"', f"_ZONE = {zone!r}")) for text in texts]
    namespace = _Namespace(paths, large)
    for past in turns:
        cells += _turn_cells(past, namespace, charts)
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}}
    text: str = nbformat.writes(new_notebook(cells=cells, metadata=metadata))
    return text.encode(errors="replace")


def _measures(table: Table, code: str) -> str:
    """The table's rows, and the gaps and range of each column that the code names, as arguments."""
    named = [one for one in table.columns if one.name.lower() in code.lower() and not one.has_tokens]
    ranges = {one.name: [one.low, one.high] for one in named if one.type in ("integer", "number", "date")}
    return f"{table.rows}, { {one.name: [one.missing, *ranges.get(one.name, ())] for one in named}!r}"


def _introduction(extras: Collection[str], tables: Sequence[Table], paths: Mapping[str, str]) -> str:
    lines = [
        "# A Threadsheet thread",
        "",
        "The questions, the code that worked, its outputs and the answers. To run it, keep its tables in the same "
        f"folder, and install pandas 3, numpy, matplotlib, pyarrow{''.join(f', {name}' for name in extras)}.",
        "",
        *(f"- {markdown.code(paths[table.id])}: {_inert(markdown.escape(table.source))}" for table in tables),
    ]
    return "\n".join(lines).rstrip()


def _turn_cells(past: PastTurn, namespace: _Namespace, charts: Mapping[str, bytes]) -> Iterator[Any]:
    yield new_markdown_cell(f"## {_inert(markdown.escape(past.question.text))}")
    for step in past.answer.working:
        if step.starts_clean:
            namespace.restart()
        if step.ok and step.cell:
            if preparation := namespace.prepare(step.cell):
                yield new_code_cell(preparation)
            yield new_code_cell(step.cell.code, outputs=_outputs(step, charts))
        elif step.ok and not step.is_inner:
            used = f"The tool {markdown.code(step.tool)} was given {markdown.code(step.input)}, and returned:"
            yield new_markdown_cell(f"{used}\n\n{markdown.fenced(step.output)}")
    answer = past.answer
    unverified = [f"Not found in any step's output: {', '.join(answer.unverified)}"] if answer.unverified else []
    notes = [f"> {markdown.escape(note)}" for note in (*unverified, *sentences(answer.notices))]
    yield new_markdown_cell(_inert("\n\n".join([answer.text, *notes])))


def _outputs(step: Step, charts: Mapping[str, bytes]) -> list[Any]:
    pictures = [
        {"image/png": base64.b64encode(charts[chart.digest]).decode(), "text/plain": chart.alt}
        for chart in step.charts
        if chart.digest in charts
    ]
    printed = [new_output("stream", name="stdout", text=f"{step.output}\n")] if step.output else []
    return [*printed, *(new_output("display_data", data=picture) for picture in pictures)]


def _inert(text: str) -> str:
    """Escapes what Jupyter would act on outside code: pictures, HTML, and two prices that look like a formula."""
    parts = _CODE.split(text)
    for index in range(0, len(parts), 2):
        parts[index] = re.sub(r"\\?<", "&lt;", parts[index]).replace("![", "! [").replace("$", r"\$")
    return "".join(parts)
