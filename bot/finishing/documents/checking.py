"""Takes out of a deck or a Word file whatever would reach outside it or run, as is done for a workbook."""

import re
from collections.abc import Iterator

from bot.finishing.workbooks.completing import finish_workbook
from bot.finishing.workbooks.package import Element, Package, kind_of, local_name
from bot.finishing.workbooks.safety import Known, remove_links
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice

_HARMLESS_FIELD = re.compile(
    r"(?i)\s*(PAGE|NUMPAGES|SECTION|SECTIONPAGES|TOC|REF|PAGEREF|NOTEREF|STYLEREF|SEQ|(CREATE|SAVE|PRINT)?DATE|TIME"
    r"|TITLE|SUBJECT|AUTHOR|FILENAME|=\s*[A-Z]+\([\w:,]+\)|HYPERLINK\s+\\l)(\s.*)?",
    re.DOTALL,
)


def finish_document(data: bytes, known: Known) -> tuple[bytes, list[Notice]]:
    """The document as it may go out, and notices. The workbooks behind its charts stay, and are finished too."""
    package, notices = Package(data), list[Notice]()
    charts = [path for path in package.parts if path.endswith(".xml") and package.type_of(path).endswith(".chart+xml")]
    books = {
        target
        for path in charts
        for relation, target in package.relations(path)
        if kind_of(relation) == "package" and target.endswith(".xlsx") and target in package.parts
    }
    for path in sorted(books):
        package.parts[path], said = finish_workbook(package.parts[path], known, ())
        notices += said
    removed = remove_links(package, books)
    texts = [
        path for path in package.parts if re.search(r"wordprocessingml.*\+xml|ms-word.*\+xml", package.type_of(path))
    ]
    fields = [field for path in texts for field in _fields(package.xml(path))]
    if bad := [one for one in fields if not _HARMLESS_FIELD.fullmatch("".join(map(_instruction, one)))]:
        removed.append("fields that reach outside")
    for piece in (piece for field in bad for piece in field):
        piece.text = ""
        piece.attrib.update({name: "" for name in piece.attrib if name.endswith("}instr")})
    return package.packed(), [*notices, *([Notice(NoticeKind.LINKS_REMOVED, removed)] if removed else [])]


def _fields(root: Element) -> Iterator[list[Element]]:
    """The pieces of each field's instruction. Word may split one anywhere, and put one inside another."""
    opened: list[list[Element]] = [[]]
    for one in root.iter("{*}fldSimple", "{*}fldChar", "{*}instrText"):
        if local_name(one) == "fldSimple":
            yield [one]
        elif local_name(one) == "instrText":
            opened[-1].append(one)
        elif "begin" in one.values():
            opened.append([])
        elif "end" in one.values() and opened[1:]:
            yield from filter(None, [opened.pop()])
    yield from filter(None, opened)


def _instruction(piece: Element) -> str:
    return str(next((value for name, value in piece.items() if name.endswith("}instr")), piece.text or ""))
