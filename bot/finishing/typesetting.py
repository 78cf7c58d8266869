"""Typesets a report. It runs in a jail, since its pictures come from a model's code."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib as mpl


def typeset(request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    """The request has the report as JSON text, and the descriptors are its pictures, which it names by their index."""
    import typst

    for index, descriptor in enumerate(descriptors):
        with os.fdopen(descriptor, "rb", closefd=False) as picture:
            Path(f"{index}.png").write_bytes(picture.read())
    Path("report.json").write_text(request["report"], encoding="utf-8")
    Path("report.typ").write_bytes((files("bot.finishing") / "report.typ").read_bytes())
    fonts = [str(Path(mpl.get_data_path(), "fonts", "ttf")), "/usr/share/fonts", "/usr/local/share/fonts"]
    return {}, typst.compile("report.typ", font_paths=[*fonts], ignore_system_fonts=True)
