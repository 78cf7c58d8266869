"""The look of a deck: the built-in one, or that of a presentation which a channel uploaded."""

import copy
import io
import os
import re
from collections import Counter
from collections.abc import Iterable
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
    # Of several masters, the one that most slides use goes first, and the cover's last.
    slide_ids = [used for slide in root.iterfind("{*}sldIdLst/*") for used in relation_ids(slide)]
    slides = [package.target(main, used) for used in slide_ids]
    masters = [package.related("slideMaster", package.related("slideLayout", one) or "") for one in slides]
    uses = Counter(masters[1:])
    for listed in root.iterfind("{*}sldMasterIdLst") if uses else ():
        paths = {one: package.target(main, relation_ids(one)[0]) for one in listed}
        listed[:] = sorted(listed, key=lambda one: (paths[one] != uses.most_common()[0][0], paths[one] == masters[0]))
    package.unlink(main, *slide_ids)
    package.unlink("", *(one.get("Id") for one, path in package.relations("") if path != main))
    root[:] = [one for one in root if local_name(one) not in ("sldIdLst", "custShowLst", "extLst", "modifyVerifier")]
    remove_links(package)
    deck: Any = Presentation(io.BytesIO(package.packed()))
    # A master with no text styles gives its colours directly, and those suit only its own places.
    for layout in (one for one in layouts_of(deck) if not one.slide_master.element.xpath("p:txStyles")):
        for kind, in_master in ("TITLE", "TITLE"), ("SUBTITLE", "BODY"):
            if (shape := placeholder(layout, kind)) and (own := placeholder(layout.slide_master, in_master)):
                shape.left, shape.top, shape.width, shape.height = own.left, own.top, own.width, own.height
    # Content needs the room under a title, so one in the middle of the slide moves up.
    title = placeholder(layouts_of(deck)[1], "TITLE")
    if title.top + title.height > (height := deck.slide_height) / 3:
        box = deck.slide_width / 20, height / 20, deck.slide_width * 0.9, height / 7
        title.left, title.top, title.width, title.height = map(int, box)
    deck.save(theme := io.BytesIO())
    return {}, theme.getvalue()


def layouts_of(deck: Any) -> tuple[Any, Any]:
    """The layout for the first slide, and the barest that has a title."""

    def kinds(layout: Any) -> list[str]:
        names = (one.placeholder_format.type.name for one in layout.placeholders)
        return [name for name in names if name not in ("DATE", "FOOTER", "SLIDE_NUMBER")]

    layouts = [one for master in deck.slide_masters for one in master.slide_layouts]
    titled = [one for one in layouts if {"TITLE", "CENTER_TITLE"} & set(kinds(one))]
    plain = min(
        titled,
        key=lambda one: (
            one.slide_master != deck.slide_master,
            one.element.get("type") != "titleOnly",
            "TITLE" not in kinds(one),
            len(kinds(one)),
        ),
    )
    last = next(one for one in titled if one.slide_master == titled[-1].slide_master)
    return next((one for one in titled if "CENTER_TITLE" in kinds(one)), last), plain


def placeholder(holder: Any, kind: str) -> Any:
    kinds = kind, f"CENTER_{kind}"
    return next((one for one in holder.placeholders if one.placeholder_format.type.name in kinds), None)


def ink(fonts: Iterable[Any], master: Any, kind: str) -> None:
    """Gives the fonts the colour of the master's TITLE or BODY, which a theme with a dark background relies on."""
    shape = placeholder(master, kind)
    fills = shape.element.xpath(".//a:lvl1pPr/a:defRPr/a:solidFill | .//a:rPr/a:solidFill") if shape else []
    fills += master.element.xpath(f"p:txStyles/p:{kind.lower()}Style/a:lvl1pPr/a:defRPr/a:solidFill")
    for font in fonts if fills else ():
        font._element.insert(0, copy.deepcopy(fills[0]))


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
    boxes = (master, 0, 22, 72), (master, 1, 102, 398), (cover, 0, 110, 130), (cover, 1, 250, 230)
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
