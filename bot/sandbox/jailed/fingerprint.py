"""A digest of what a cell made besides printed text, by which a rebuild notices a different result."""

import contextlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bot.sandbox.wire import without_addresses

_SAMPLED_TEXTS = 2000
_STAMPS = re.compile(rb"/CreationDate \(D:[^)]*\)|<dc:date>[^<]*|\A\x1f\x8b[\s\S]{6}")
"""Where PDF, SVG and gzip files say when they were written."""


class Fingerprint:
    def __init__(self) -> None:
        self._sum = 0

    def __str__(self) -> str:
        return f"{self._sum:08x}"

    def add_variable(self, value: object) -> None:
        """Adds a frame or an array: all its numbers and dates, and an even sample of its texts."""
        if isinstance(value, pd.Series | np.ndarray):
            self._add_values(value)
        if isinstance(value, pd.DataFrame):
            for _, column in value.items():
                self._add_values(column)
        if isinstance(value, pd.Series | pd.DataFrame) and not isinstance(value.index, pd.RangeIndex):
            self._add_values(value.index)

    def add_file(self, data: bytes) -> None:
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
            # A workbook has the time of writing in its properties, and every zip has it beside each member.
            data = repr(
                [(one.filename, one.CRC) for one in archive.infolist() if "docProps" not in one.filename]
            ).encode()
        self._add(_STAMPS.sub(b"", data))

    def add_figure(self, figure: Figure) -> None:
        """Adds a figure's plotted data, and not its picture, which a rebuild does not draw."""
        for values in _plotted(figure):
            self._add_values(np.asarray(values))

    def _add_values(self, values: Any) -> None:
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biufmM":
            self._add(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
        else:
            flat = values.reshape(-1) if isinstance(values, np.ndarray) else values
            sample = flat.take(np.arange(0, len(flat), len(flat) // _SAMPLED_TEXTS + 1))
            self._add(without_addresses(repr(sample.tolist())).encode(errors="replace"))

    def _add(self, data: bytes | memoryview) -> None:
        self._sum = zlib.crc32(data, self._sum)


def _plotted(figure: Figure) -> Iterator[Any]:
    for axes in figure.axes:
        yield from (line.get_xydata() for line in axes.lines)
        yield from (patch.get_patch_transform().transform(patch.get_path().vertices) for patch in axes.patches)
        yield from (image.get_array() for image in axes.images)
        for collection in axes.collections:
            yield from (collection.get_offsets(), collection.get_array())
        yield [axes.get_title(), *(text.get_text() for text in axes.texts)]
