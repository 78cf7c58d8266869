"""Runs cells in one namespace, as a notebook does."""

import ast
import contextlib
import linecache
import mimetypes
import random
import re
import signal
import sys
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.artist import Artist

from bot.code.effects import ANY_NAME, effects_of
from bot.finishing.charts.series import keep_gaps, keep_names
from bot.finishing.charts.style import set_style
from bot.finishing.workbooks.writers import adjust_openpyxl, adjust_xlsxwriter
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.sandbox.jailed.advice import CELL, explain
from bot.sandbox.jailed.displayed import Displayed
from bot.sandbox.jailed.figures import Figures
from bot.sandbox.jailed.fingerprint import Fingerprint
from bot.sandbox.jailed.frames import Frames
from bot.sandbox.jailed.noted import NAME, Noted, noting
from bot.sandbox.jailed.output import Printed, result_of, set_display
from bot.sandbox.jailed.saved import Folder
from bot.sandbox.jailed.undo import Undo

if TYPE_CHECKING:
    from bot.sandbox.jailed.queries import Queries

_USES_XLSXWRITER = re.compile(r"(?:import|from|,|=\s*['\"])\s*xlsxwriter")
_NO_GLYPH = re.compile(r"Glyph \d+ .* missing from|Matplotlib currently does not support")


def prepare_libraries() -> None:
    set_display()
    set_style()
    keep_gaps()
    keep_names()
    # Otherwise an SVG file has random ids, and a rebuild would take it for a different result.
    plt.rcParams["svg.hashsalt"] = "threadsheet"
    # With XlsxWriter installed pandas would prefer it, but code that names no engine expects openpyxl.
    pd.set_option("io.excel.xlsx.writer", "openpyxl")
    # openpyxl needs this, and it reads files that the jail does not offer.
    mimetypes.init()
    adjust_openpyxl()
    unseeded = np.random.default_rng
    # A rebuilt namespace must draw the same random numbers as the first one did.
    np.random.default_rng = lambda seed=None: unseeded(np.random.randint(2**31) if seed is None else seed)


class _Tee(Printed):
    def __init__(self, displayed: Displayed) -> None:
        super().__init__()
        self._displayed = displayed

    def write(self, text: str) -> int:
        self._displayed.write(text)
        return super().write(text)


class CellRunner:
    def __init__(self, folder: Path) -> None:
        self._namespace: dict[str, object] = {"__name__": "__main__", "pd": pd, "np": np, "plt": plt, "display": print}
        self._frames = Frames(self._namespace)
        self._figures = Figures()
        self._folder = Folder(folder)
        self._displayed = Displayed()
        self._noted = Noted()
        self._is_running = False
        self._limits: dict[str, int] = {}
        self._guides: dict[str, str] = {}
        self._zone = "UTC"
        queries: Queries | None = None

        def sql(query: str) -> pd.DataFrame:
            """Runs a DuckDB query on the tables and frames that it names."""
            nonlocal queries
            from bot.sandbox.jailed.queries import Queries

            queries = queries or Queries(folder, self._limits)
            return queries.run(query, self._namespace | sys._getframe(1).f_locals, self._zone)

        def guide(name: str) -> str:
            """Gives the whole text of one of the channel's guides."""
            for known, text in self._guides.items():
                if name.casefold() in (known.casefold(), Path(known).stem.casefold()):
                    return text
            raise LookupError(f"There is no guide {name!r}. This channel has: {', '.join(self._guides) or 'none'}")

        self._namespace.update({"sql": sql, "guide": guide, NAME: self._noted})
        signal.signal(signal.SIGINT, self._interrupt)

    def run(self, request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
        """Runs one cell. The descriptors are those of the tables to load, and then those of the uploads to copy."""
        printed, undo = _Tee(self._displayed), None
        try:
            self._prepare(request, descriptors)
            reads = {name for effects in effects_of(request["code"]) for name in effects.reads}
            undo = Undo(self._namespace, self._namespace if ANY_NAME in reads else reads)
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
                self._is_running = True
                try:
                    return self._run(request, printed)
                finally:
                    self._is_running = False
        except BaseException as error:
            reply = {"ok": False, "output": printed.text(), "out_of_memory": isinstance(error, MemoryError)}
            reply["error"] = explain(error, request["uploads"])
        self._figures.discard()
        return reply | {"is_undone": bool(undo and undo.apply() and self._folder.undo())}, b""

    def _prepare(self, request: dict[str, Any], descriptors: list[int]) -> None:
        """Gives the cell its tables, uploads, day and seed. A failed cell leaves these, as the next would set them."""
        handed = iter(descriptors)
        for table_id, count in request["load"].items():
            self._frames.load(table_id, [next(handed) for _ in range(count)])
        for name in request["copy"]:
            self._folder.copy_in(name, next(handed))
        self._frames.bind(request["tables"])
        self._limits, self._guides, self._zone = request["limits"], request["guides"], request["zone"]
        self._namespace["today"] = pd.Timestamp(request["today"])
        if _USES_XLSXWRITER.search(request["code"]):
            adjust_xlsxwriter()
        if request["is_first"]:
            random.seed(request["seed"])
            np.random.seed(request["seed"])

    def _run(self, request: dict[str, Any], printed: Printed) -> tuple[dict[str, object], bytes]:
        code, made = request["code"], Fingerprint()
        with warnings.catch_warnings(record=True) as warned:
            warnings.filterwarnings("always", "Glyph")
            self._displayed.begin()
            self._noted.take("")
            self._figures.begin(made, request["question"], is_quiet=request["quiet"])
            value = self._execute(noting(ast.parse(code, CELL)), code)
            charts, too_many = self._figures.collect()
        result, changed = result_of(value, request["cells"]), self._frames.changed(code)
        for name in sorted({name for effects in effects_of(code) for name in effects.sets | effects.edits}):
            made.add_variable(self._namespace.get(name))
        self._is_running = False
        files, left_out = self._folder.new_files(self._figures.saved)
        for data in files.values():
            made.add_file(data)
        messages = list(dict.fromkeys(str(warning.message)[:300] for warning in warned))
        no_font = [Notice(NoticeKind.FONT_MISSING)] if any(map(_NO_GLYPH.match, messages)) else []
        reply = {
            "ok": True,
            "output": printed.text(),
            "warnings": [text for text in messages if not _NO_GLYPH.match(text)][:3],
            "notices": list(map(asdict, [*too_many, *left_out, *no_font])),
            "result": result,
            "parts": self._displayed.parts(value, request["cells"]),
            "lines": self._noted.take(printed.text()),
            "changed": changed,
            "made": str(made),
            "charts": [{"name": chart.alt, "size": len(chart.png)} for chart in charts],
            "files": [{"name": name, "size": len(data)} for name, data in files.items()],
        }
        return reply, b"" if request["quiet"] else b"".join([*(chart.png for chart in charts), *files.values()])

    def _interrupt(self, *_: object) -> None:
        """Ends the running cell when the bot signals that its time is up. A late signal is ignored."""
        if self._is_running:
            self._is_running = False
            raise KeyboardInterrupt

    def _execute(self, tree: ast.Module, code: str) -> object:
        linecache.cache[CELL] = (len(code), None, code.splitlines(keepends=True), CELL)
        if not tree.body or not isinstance(last := tree.body[-1], ast.Expr):
            exec(compile(tree, CELL, "exec"), self._namespace)
            return None
        exec(compile(ast.Module(tree.body[:-1], []), CELL, "exec"), self._namespace)
        value = eval(compile(ast.Expression(last.value), CELL, "eval"), self._namespace)
        if value is not None and not _is_drawing(value):
            print(*self._noted.printed(value))
        return value


def _is_drawing(value: object) -> bool:
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim):
        return any(map(_is_drawing, value[:3]))
    return isinstance(value, Artist)
