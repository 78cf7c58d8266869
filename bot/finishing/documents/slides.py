"""Makes a deck. Each slide has a finding, one chart or table, its warnings and its source."""

import copy
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from PIL import Image
from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Pt

from bot.finishing.charts.drawing import PLOT
from bot.finishing.charts.language import Language
from bot.finishing.charts.series import Plot
from bot.finishing.documents.checking import finish_document
from bot.finishing.documents.fitting import Part, lines_of, parts_of, widths_of
from bot.finishing.documents.native_charts import add_chart
from bot.finishing.documents.themes import built_in, ink, layouts_of, placeholder
from bot.finishing.documents.typesetting import opened
from bot.finishing.workbooks.safety import Known

# All lengths are in points.
_LINE, _CELL_MARGIN, _GAP, _INSET = 1.25, 3, 8, 7
_SIDES = {"left": PP_ALIGN.LEFT, "right": PP_ALIGN.RIGHT, "center": PP_ALIGN.CENTER}
_LIGHT_TABLE = "{3B4B98B0-60AC-42C2-AFA5-B58CD77FA1E5}"
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
Share = tuple[Part, int, float]
"""Some of a table, with the size of its text and the factor by which its columns are widened."""


def make_deck(request: dict[str, Any], descriptors: list[int]) -> bytes:
    """The document as a presentation's file. With `has_theme`, the last descriptor is the theme's."""
    document, known = opened(request, descriptors), Known()
    deck: Any = Presentation(f"{len(descriptors) - 1}.png") if request["has_theme"] else built_in()
    cover, layout = layouts_of(deck)
    slide = _slide(deck, cover, document["title"], 40)
    summary = document["summary"] or "\n".join(f"• {one}" for one in document["findings"][:5])
    words = f"{summary}\n\n{document['subtitle']}".strip()
    if below := next((one for one in slide.placeholders if one != slide.shapes.title and one.has_text_frame), None):
        _fill(below, words, 20)
    else:
        title = slide.shapes.title
        _fill(slide.shapes.add_textbox(title.left, title.top + title.height, title.width, Pt(110)), words, 20)
    for section in document["sections"]:
        _Section(deck, layout, section, Language(document["language"]), known).add()
    for slide in deck.slides:
        for unused in [one for one in slide.placeholders if not one.has_text_frame or not one.text_frame.text]:
            unused.element.getparent().remove(unused.element)
        master = slide.slide_layout.slide_master
        # Some programs put a colour only on the master's sample text, from which nothing inherits it.
        is_inherited = bool(master.element.xpath("p:txStyles"))
        for shape in (one for one in slide.shapes if not (one.is_placeholder and is_inherited)):
            lines = shape.text_frame.paragraphs if shape.has_text_frame else ()
            fonts = [run.font for line in lines for run in line.runs]
            kind = "TITLE" if shape == slide.shapes.title else "BODY"
            ink([shape.chart.font] if shape.has_chart else fonts, master, kind)
    properties = deck.core_properties
    properties.title, properties.author = _NOT_IN_XML.sub("", document["title"]), "Threadsheet"
    properties.last_modified_by = properties.comments = ""
    deck.save(written := io.BytesIO())
    # The library writes a label such as =1+1 into a chart's workbook as a formula.
    return finish_document(written.getvalue(), known)[0]


class _Section:
    def __init__(self, deck: Any, layout: Any, section: dict[str, Any], language: Language, known: Known) -> None:
        self._deck, self._layout, self._section, self._language, self._known = deck, layout, section, language, known
        title = placeholder(layout, "TITLE")
        width, height = deck.slide_width.pt, deck.slide_height.pt
        self._left = min(title.left.pt, width / 10)
        self._width = width - 2 * self._left
        self._top = min((title.top + title.height) / 12700, height / 3) + _GAP
        footers = [one.top.pt for one in layout.placeholders if one.top and one.top.pt > height * 0.85]
        body = placeholder(layout.slide_master, "BODY")
        self._top = max(self._top, min(body.top.pt, height / 4)) if body else self._top
        self._bottom = min(
            [height * 0.93, *footers, max(height * 0.8, body.top.pt + body.height.pt) if body else height]
        )
        self._small = [("\n".join(f"⚠ {one}" for one in section["warnings"]), 12), (section["source"], 10)]
        if sum(self._height(*one) for one in self._small) > height / 4:
            self._small = [(text, 9) for text, _ in self._small]
        self._room = self._bottom - self._top - sum(self._height(*one) for one in self._small) - _GAP

    def add(self) -> None:
        body = self._section["body"]
        charts = [chart | {"plot": _plot_in(f"{chart['index']}.png")} for chart in self._section["charts"]]
        tables = [table for table in _tables(body) if not any(_repeats(table, chart["plot"]) for chart in charts)]
        words = "\n".join(filter(None, (_words(node).strip() for node in body)))
        # A few words go under the title. More get a slide of their own, and all are in the notes.
        lead = words if (charts or tables) and self._height(words, 14) <= 4 * 14 * _LINE + _GAP else ""
        room = self._room - self._height(lead, 14)
        pages: list[Any] = [*charts, *(page for table in tables for page in self._abreast(table, room))]
        pages += list(self._paragraphs(words)) if words and not lead else []
        for number, page in enumerate(pages or [""], 1):
            counter = f" ({number}/{len(pages)})" if pages[1:] else ""
            slide = _slide(self._deck, self._layout, self._section["heading"] + counter, 26)
            shown = lead if number == 1 else ""
            top = self._top + self._height(shown, 14)
            self._text(slide, shown, self._top, 14)
            box = [Pt(one) for one in (self._left, top, self._width, self._top + self._room - top)]
            if isinstance(page, str):
                figure = "" if pages[1:] or self._height(page, 18) > self._room / 2 else self._section["figure"]
                self._text(slide, figure, top + 2 * _GAP, 54)
                page = re.sub(rf"^{re.escape(figure)}(, |\n|$)", "", page) if figure else page
                self._text(slide, page, top + (self._height(figure, 54) + 3 * _GAP if figure else 0), 18)
            elif isinstance(page, dict):
                self._chart(slide, page, box)
            else:
                for place, shares in enumerate(page):
                    left, below = self._left + _INSET + place * self._width / 2, top
                    for share in shares:
                        _table(slide, Pt(left), Pt(below), *share)
                        below += sum(_row_heights(*share)) + 2 * _GAP
            top = self._top + self._room + _GAP
            for text, size in self._small:
                self._text(slide, text, top, size)
                top += self._height(text, size)
            slide.notes_slide.notes_text_frame.text = "\n\n".join(filter(None, [words, self._section["working"]]))

    def _height(self, text: str, size: float) -> float:
        return lines_of(text, (self._width - 15) / size / 0.9) * size * _LINE + _GAP if text else 0

    def _text(self, slide: Any, text: str, top: float, size: int) -> None:
        if text:
            box = Pt(self._left), Pt(top), Pt(self._width), Pt(self._height(text, size))
            _write(slide.shapes.add_textbox(*box).text_frame, text, size)

    def _paragraphs(self, words: str) -> Iterator[str]:
        page = ""
        for piece in re.findall(r"[^\n]{1,400}(?:\s|$)|[^\n]{1,400}|\n", words):
            if page and self._height(page + piece, 18) > self._room:
                yield page.strip()
                page = ""
            page += piece
        yield page.strip()

    def _abreast(self, table: dict[str, Any], room: float) -> list[list[list[Share]]]:
        """Each slide's stacks of shares. A narrow table goes on in the right half of its slide."""
        stacks = _stacked(self._pages(table, room), room)
        widest = max(sum(part.widths) * size * stretch for stack in stacks for part, size, stretch in stack)
        count = 2 if widest <= self._width / 2 - 2 * _INSET else 1
        return [stacks[start : start + count] for start in range(0, len(stacks), count)]

    def _pages(self, table: dict[str, Any], room: float) -> Iterator[Share]:
        width = self._width - 2 * _INSET
        sizes = (16, 14, 12, 11) if len(table["rows"]) < 9 else (12, 11)
        size = next((size for size in sizes if sum(widths_of(table)) * size <= width), 12)
        for part in parts_of(table, width / size):
            stretch = min(width / size / sum(part.widths), 2)
            header, *heights = _row_heights(part, size, stretch)
            # The slides get like shares, so that the last has more than a row or two.
            share = sum(heights) / max(1, -(-sum(heights) // max(1, room - header - max([0, *heights]))))
            rows, used = [part.rows[0]], 0.0
            for row, height in zip(part.rows[1:], heights, strict=True):
                if used and header + sum(heights) > room and (used >= share or header + used + height > room):
                    yield Part(rows, part.align, part.widths), size, stretch
                    rows, used = [part.rows[0]], 0
                rows.append(row)
                used += height
            yield Part(rows, part.align, part.widths), size, stretch

    def _chart(self, slide: Any, chart: dict[str, Any], box: list[Any]) -> None:
        with Image.open(path := f"{chart['index']}.png") as picture:
            width, height = picture.size
        if plot := chart["plot"]:
            for text in _texts(plot):
                self._known.add_text(text)
            shape = add_chart(slide, plot, box, self._language)
        else:
            scale = min(box[2] / width, box[3] / height)
            left = box[0] + int(box[2] - width * scale) // 2
            shape = slide.shapes.add_picture(path, left, box[1], int(width * scale), int(height * scale))
        shape.element.xpath(".//p:cNvPr")[0].set("descr", _NOT_IN_XML.sub("", chart["alt"]))


def _plot_in(path: str) -> Plot | None:
    with Image.open(path) as picture:
        plot = Plot(**json.loads(picture.info[PLOT])) if PLOT in picture.info else None
    return plot if plot and not _NOT_IN_XML.search(" ".join(_texts(plot))) else None


def _repeats(table: dict[str, Any], plot: Plot | None) -> bool:
    """Whether the table has just the numbers of a native chart, which carries its own data."""

    def digits(text: str) -> str:
        return re.sub(r"\D", "", text).strip("0")

    if not plot or len(table["rows"]) != len(plot.labels) + 1:
        return False
    drawn = {
        digits(f"{value:.{places}f}")
        for _, values in plot.series
        for value in values
        if value is not None
        for places in range(5)
    }
    return all(re.search(r"\d", text) and digits(text) in drawn for row in table["rows"][1:] for text, _ in row[1:])


def _stacked(shares: Iterable[Share], room: float) -> list[list[Share]]:
    """The parts of a wide table go under each other, as far as a slide has room."""
    pages: list[list[Share]] = []
    for share in shares:
        if not pages or sum(sum(_row_heights(*one)) + 2 * _GAP for one in pages[-1]) + sum(_row_heights(*share)) > room:
            pages.append([])
        pages[-1].append(share)
    return pages


def _row_heights(part: Part, size: int, stretch: float) -> list[float]:
    return [part.lines(row, stretch) * size * _LINE + 2 * _CELL_MARGIN for row in part.rows]


def _texts(plot: Plot) -> list[str]:
    return [*plot.labels, *(name for name, _ in plot.series), plot.value_title]


def _slide(deck: Any, layout: Any, title: str, size: int) -> Any:
    slide = deck.slides.add_slide(layout)
    _fill(slide.shapes.title, title, size)
    for number in layout.placeholders:
        if number.placeholder_format.type.name == "SLIDE_NUMBER" and len(deck.slides) > 1:
            slide.shapes.element.append(element := copy.deepcopy(number.element))
            element.xpath(".//p:cNvPr")[0].set("id", "999")
    return slide


def _fill(shape: Any, text: str, largest: int) -> None:
    """Writes the text in the largest size at which it fits the shape."""
    width, height = shape.width.pt - 15, shape.height.pt - 7
    fits = (size for size in range(largest, 9, -1) if lines_of(text, width / size) * size * 1.2 <= height)
    _write(shape.text_frame, text, next(fits, 9))


def _for_slide(text: str) -> str:
    """The text as XML takes it, with true minus signs: a line may break between a hyphen and its number."""
    return re.sub(r"(?<= )-(?=\d)|(?<= \()-(?=\d)", "−", _NOT_IN_XML.sub("", text))


def _write(frame: Any, text: str, size: float) -> None:
    frame.word_wrap, frame.text = True, _for_slide(text)
    for paragraph in frame.paragraphs:
        for run in paragraph.runs:
            run.font.size = Pt(size)
        if not paragraph.runs:
            paragraph._p.get_or_add_endParaRPr().set("sz", str(int(size * 100)))


def _table(slide: Any, left: int, top: int, part: Part, size: int, stretch: float) -> None:
    frame = slide.shapes.add_table(len(part.rows), len(part.widths), left, top, Pt(100), Pt(100))
    table = frame.table
    frame.element.xpath(".//a:tableStyleId")[0].text, table.horz_banding = _LIGHT_TABLE, False
    for column, width in zip(table.columns, part.widths, strict=True):
        column.width = Pt(width * stretch * size)
    # A cell is dressed once and then copied, since the library is too slow for a long table.
    dressed: dict[tuple[int, bool, str], Any] = {}
    heights = _row_heights(part, size, stretch)
    for number, (row, cells) in enumerate(zip(table.rows, part.rows, strict=True)):
        row.height = Pt(heights[number])
        for cell, (text, is_bold), side in zip(list(row.cells), cells, part.align, strict=True):
            if (look := (number and 2 - number % 2, is_bold, side)) not in dressed:
                dressed[look] = _dressed(cell, size, *look)
            cell._tc.getparent().replace(cell._tc, own := copy.deepcopy(dressed[look]))
            own.find(".//{*}t").text = _for_slide(text) or " "


def _dressed(cell: Any, size: int, band: int, is_bold: bool, side: str) -> Any:
    """Styles the cell, and returns its XML. Band 0 is the header, and the other rows are 1 and 2 in turn."""
    _write(cell.text_frame, " ", size)
    cell.margin_top = cell.margin_bottom = Pt(_CELL_MARGIN)
    cell.vertical_anchor, cell.text_frame.paragraphs[0].alignment = MSO_ANCHOR.MIDDLE, _SIDES[side]
    cell.fill.solid()
    colour, font = cell.fill.fore_color, cell.text_frame.paragraphs[0].runs[0].font
    colour.theme_color = MSO_THEME_COLOR.BACKGROUND_1 if band else MSO_THEME_COLOR.ACCENT_1
    colour.brightness = -0.05 if band == 2 else 0
    font.bold = is_bold or not band
    font.color.theme_color = MSO_THEME_COLOR.TEXT_1 if band else MSO_THEME_COLOR.BACKGROUND_1
    return cell._tc


def _tables(nodes: list[Any]) -> Iterator[dict[str, Any]]:
    for node in nodes:
        if not isinstance(node, str):
            yield from [node] if node["type"] == "table" else _tables(node["children"])


def _words(node: Any) -> str:
    if isinstance(node, str):
        return node
    parts = [_words(child) for child in node.get("children", ())]
    if node["type"] == "ordered_list":
        return "".join(f"{number}. {part}" for number, part in enumerate(parts, node["start"]))
    if node["type"] == "bullet_list":
        return "".join(f"• {part}" for part in parts)
    return "".join(parts) + "\n" * (node["type"] in ("paragraph", "heading", "code"))
