"""Typesets a report. It runs in a jail, since its pictures come from a model's code."""

import json
import os
from dataclasses import asdict
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib as mpl
from babel.dates import format_date

from bot.finishing.charts.language import language_of
from bot.finishing.documents.fitting import parts_of, widths_of

_TEXT_WIDTH, _TABLE_SIZES = 476, (9, 8, 7.5)
"""In points."""


def typeset(request: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    """The request has the document as JSON text. The descriptors are its pictures, which it names by their index."""
    import typst

    report = opened(request, descriptors)
    for section in report["sections"]:
        section["body"] = list(map(_fitted, section["body"]))
    Path("report.json").write_text(json.dumps(report), encoding="utf-8")
    Path("report.typ").write_bytes((files("bot.finishing.documents") / "report.typ").read_bytes())
    fonts = [str(Path(mpl.get_data_path(), "fonts", "ttf")), "/usr/share/fonts", "/usr/local/share/fonts"]
    return {}, typst.compile("report.typ", font_paths=[*fonts], ignore_system_fonts=True)


def opened(request: dict[str, Any], descriptors: list[int]) -> dict[str, Any]:
    """The document with its language and its date in words. Each descriptor's file is copied to `INDEX.png`."""
    for index, descriptor in enumerate(descriptors):
        with os.fdopen(descriptor, "rb", closefd=False) as picture:
            Path(f"{index}.png").write_bytes(picture.read())
    document: dict[str, Any] = json.loads(request["document"])
    language = language_of(" ".join(section["heading"] for section in document["sections"])).code
    day = format_date(date.fromisoformat(document["day"]), "long", "en_GB" if language == "en" else language)
    return document | {"language": language, "subtitle": day}


def _fitted(node: Any) -> Any:
    if isinstance(node, str):
        return node
    if node["type"] != "table":
        return node | {"children": list(map(_fitted, node["children"]))}
    size = next((size for size in _TABLE_SIZES if sum(widths_of(node)) * size <= _TEXT_WIDTH), _TABLE_SIZES[1])
    parts = [asdict(part) | {"size": size} for part in parts_of(node, _TEXT_WIDTH / size)]
    return {"type": "table", "parts": parts, "children": []}
