"""The look of a deck: the built-in one, or that of a presentation which a channel uploaded."""

import io
import os
import re
from typing import Any

from bot.finishing.charts.style import COLOURS
from bot.finishing.workbooks.package import TYPES, Package, local_name, relation_ids
from bot.finishing.workbooks.safety import remove_links

_MAIN_TYPE = "application/vnd.openxmlformats-officedocument.presentationml.presentation.main+xml"


def take_theme(_: dict[str, Any], descriptors: list[int]) -> tuple[dict[str, object], bytes]:
    """Gives an uploaded presentation or template back without its slides, and without what reaches outside it."""
    from pptx import Presentation

    with os.fdopen(descriptors[0], "rb", closefd=False) as file:
        package = Package(file.read())
    root = package.xml(main := package.related("officeDocument", "") or "")
    for entry in package.xml(TYPES).iterfind(f"*[@PartName='/{main}']"):
        entry.set("ContentType", _MAIN_TYPE)
    package.unlink(main, *(used for slide in root.iterfind("{*}sldIdLst/*") for used in relation_ids(slide)))
    package.unlink("", *(one.get("Id") for one, path in package.relations("") if path != main))
    root[:] = [one for one in root if local_name(one) not in ("sldIdLst", "custShowLst", "extLst", "modifyVerifier")]
    remove_links(package)
    (deck := Presentation(io.BytesIO(package.packed()))).save(theme := io.BytesIO())
    layouts_of(deck)
    return {}, theme.getvalue()


def layouts_of(deck: Any) -> tuple[Any, Any]:
    """The layout for the first slide, and the barest that has a title."""

    def kinds(layout: Any) -> list[str]:
        names = (one.placeholder_format.type.name for one in layout.placeholders)
        return [name for name in names if name not in ("DATE", "FOOTER", "SLIDE_NUMBER")]

    titled = [one for one in deck.slide_layouts if {"TITLE", "CENTER_TITLE"} & set(kinds(one))]
    plain = min(
        titled, key=lambda one: (one.element.get("type") != "titleOnly", "TITLE" not in kinds(one), len(kinds(one)))
    )
    return next((one for one in titled if "CENTER_TITLE" in kinds(one)), titled[0]), plain


def built_in() -> Any:
    """python-pptx's own template, made wide, with titles on the left and the charts' colours."""
    from pptx import Presentation
    from pptx.util import Pt

    deck: Any = Presentation()
    master, (cover, _) = deck.slide_master, layouts_of(deck)
    deck.slide_width, deck.slide_height = Pt(960), Pt(540)
    deck.element.sldSz.attrib.pop("type", None)
    for holder in master, *deck.slide_layouts:
        for offset, size in (box[:2] for box in holder.element.xpath(".//p:spPr/a:xfrm")):
            offset.x, size.cx = offset.x * 4 // 3, size.cx * 4 // 3
    boxes = (master, 0, 22, 72), (cover, 0, 110, 130), (cover, 1, 250, 230)
    for holder, index, top, height in boxes:
        shape = holder.placeholders[index]
        shape.left, shape.top, shape.width, shape.height = Pt(48), Pt(top), Pt(864), Pt(height)
    master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")[0].set("algn", "l")
    master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr/a:defRPr")[0].attrib.update({"sz": "2600", "b": "1"})
    cover.placeholders[1].element.xpath(".//a:lvl1pPr")[0].set("algn", "l")
    cover.placeholders[1].element.xpath(".//a:lvl1pPr//a:tint")[0].set("val", "95000")
    cover.placeholders[0].text_frame.vertical_anchor = 4
    theme = next(one.target_part for one in master.part.rels.values() if one.reltype.endswith("/theme"))
    theme._blob = re.sub(
        rb'(<a:accent(\d)>\s*<a:srgbClr val=")\w+',
        lambda found: found[1] + COLOURS[int(found[2]) - 1][1:].encode(),
        theme.blob,
    )
    return deck
