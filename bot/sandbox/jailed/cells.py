"""Runs cells in one namespace, as a notebook does."""

import ast
import contextlib
import linecache
import mimetypes
import random
import re
import traceback
import warnings
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.artist import Artist

from bot.sandbox.jailed.charts.capture import Figures
from bot.sandbox.jailed.charts.style import set_style
from bot.sandbox.jailed.frames import Frames
from bot.sandbox.jailed.output import Printed, result_of, set_display
from bot.sandbox.jailed.saved import Folder

_CELL = "<cell>"
_NO_GLYPH = re.compile(r"Glyph \d+ .* missing from|Matplotlib currently does not support")
_NO_FONT = "A font is missing on the bot's machine, so the chart shows some characters as boxes. Noto fonts have them."


def prepare_libraries() -> None:
    set_display()
    set_style()
    # openpyxl needs this, and it reads files that the jail does not offer.
    mimetypes.init()
    unseeded = np.random.default_rng
    # A rebuilt namespace must draw the same random numbers as the first one did.
    np.random.default_rng = lambda seed=None: unseeded(np.random.randint(2**31) if seed is None else seed)


class CellRunner:
    def __init__(self, folder: Path) -> None:
        self._namespace: dict[str, object] = {"__name__": "__main__", "pd": pd, "np": np, "plt": plt, "display": print}
        self._frames = Frames(self._namespace)
        self._figures = Figures()
        self._folder = Folder(folder)
        random.seed(0)
        np.random.seed(0)

    def run(self, request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
        printed = Printed()
        try:
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
                for table_id, descriptor in zip(request["load"], descriptors, strict=True):
                    self._frames.load(table_id, descriptor)
                self._frames.bind(request["tables"])
                self._namespace["today"] = pd.Timestamp(request["today"])
                tree = ast.parse(request["code"], _CELL)
                with warnings.catch_warnings(record=True) as warned:
                    warnings.filterwarnings("always", "Glyph")
                    value = self._execute(tree, request["code"])
                    charts = self._figures.collect(wanted=not request["quiet"])
            files, left_out = self._folder.new_files(self._figures.saved)
            messages = list(dict.fromkeys(str(warning.message)[:300] for warning in warned))
            reply = {
                "ok": True,
                "output": printed.text(),
                "warnings": [text for text in messages if not _NO_GLYPH.match(text)][:3],
                "notices": left_out + ([_NO_FONT] if any(map(_NO_GLYPH.match, messages)) else []),
                "result": result_of(value),
                "changed": self._frames.changed(request["code"]),
                "charts": [{"name": chart.alt, "size": len(chart.png)} for chart in charts],
                "files": [{"name": name, "size": len(data)} for name, data in files.items()],
            }
            return reply, b"" if request["quiet"] else b"".join([*(chart.png for chart in charts), *files.values()])
        except BaseException as error:
            self._namespace.clear()
            reply = {"ok": False, "output": printed.text(), "error": _explain(error)}
            return reply | {"out_of_memory": isinstance(error, MemoryError)}, b""

    def _execute(self, tree: ast.Module, code: str) -> object:
        linecache.cache[_CELL] = (len(code), None, code.splitlines(keepends=True), _CELL)
        if not tree.body or not isinstance(last := tree.body[-1], ast.Expr):
            exec(compile(tree, _CELL, "exec"), self._namespace)
            return None
        exec(compile(ast.Module(tree.body[:-1], []), _CELL, "exec"), self._namespace)
        value = eval(compile(ast.Expression(last.value), _CELL, "eval"), self._namespace)
        if value is not None and not _is_drawing(value):
            print(value)
        return value


def _is_drawing(value: object) -> bool:
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim):
        return any(map(_is_drawing, value[:3]))
    return isinstance(value, Artist)


def _explain(error: BaseException) -> str:
    """The cell's own line and the message: a library's frames would only distract the model."""
    if isinstance(error, SystemExit):
        return "The code called exit(), which ends the sandbox."
    lines = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == _CELL]
    place = f"Line {lines[0].lineno}: {lines[0].line}\n" if lines else ""
    return (place + "".join(traceback.format_exception_only(error)).strip())[:2000]
