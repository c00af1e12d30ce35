"""Word documents: the body, tables, text boxes, headers, footers, footnotes and endnotes."""

from copy import deepcopy

import docx
from docx.opc.constants import CONTENT_TYPE
from docx.opc.oxml import serialize_part_xml
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.text.font import Font

from couple.documents import archive
from couple.documents.inline import Part, Role
from couple.documents.job import Job, is_right_to_left
from couple.documents.word_runs import Piece, content, inside, is_content
from langbins.formats.markup import Element

_STORIES = {
    getattr(CONTENT_TYPE, f"WML_{name}")
    for name in ("DOCUMENT_MAIN", "HEADER", "FOOTER", "FOOTNOTES", "ENDNOTES")
}
# The schema fixes the order of a paragraph's properties.
_AFTER_BIDI = """
    w:adjustRightInd w:snapToGrid w:spacing w:ind w:contextualSpacing w:mirrorIndents w:suppressOverlap
    w:jc w:textDirection w:textAlignment w:textboxTightWrap w:outlineLvl w:divId w:cnfStyle w:rPr w:sectPr
    w:pPrChange
"""


def translate(job: Job) -> bytes:
    with archive.reading(job.path, "Word document") as members:
        parts = list(docx.Document(str(job.path)).part.package.iter_parts())
        names = {part.partname.membername: part.content_type for part in parts}
        stories = {name: parse_xml(members.read(name)) for name in names if names[name] in _STORIES}
        styles = {
            name: parse_xml(members.read(name)) for name in names if names[name] == CONTENT_TYPE.WML_STYLES
        }
    paragraphs = []
    for name, root in stories.items():
        for paragraph in root.iter(qn("w:p")):
            if next(paragraph.iterancestors(qn("w:del"), qn("w:moveFrom")), None) is None:
                style, source = content(paragraph)
                if source:
                    paragraphs.append((name, paragraph, style, job.segments.add(source)))
    job.segments.translate()
    changed: dict[str, Element] = {}
    for name, paragraph, style, segment in paragraphs:
        if segment.changed:
            _fill(paragraph, style, segment.parts)
            _set_direction(paragraph, job)
            changed |= {name: stories[name], **styles}
    if is_right_to_left(job.target) != is_right_to_left(job.source):
        for properties in (each for root in changed.values() for each in root.iter(qn("w:rPr"))):
            _add_twins(properties, is_right_to_left(job.target))
    # Otherwise the spelling checker would underline every word.
    for language in (language for root in changed.values() for language in root.iter(qn("w:lang"))):
        language.set(qn("w:bidi" if is_right_to_left(job.target) else "w:val"), job.target)
    return archive.rewrite(job.path, {name: serialize_part_xml(root) for name, root in changed.items()})


def _fill(paragraph: Element, style: Element | None, parts: list[Part]) -> None:
    stack = [(_emptied(paragraph), style)]
    for part in parts:
        parent, style = stack[-1]
        if isinstance(part, str):
            text = OxmlElement("w:t", {qn("xml:space"): "preserve"})
            text.text = part
            parent.append(_run(style, text))
        elif part.role is Role.OPEN:
            _append(parent, part.value.pieces)
            container = part.value.container
            if container is not None:
                parent.append(container)
            stack.append((parent if container is None else _emptied(inside(container)), part.value.style))
        else:
            _append(parent, part.value)
            if part.role is Role.CLOSE:
                stack.pop()


def _emptied(parent: Element) -> Element:
    for child in list(filter(is_content, parent)):
        parent.remove(child)
    return parent


def _append(parent: Element, pieces: tuple[Piece, ...]) -> None:
    for element, run in pieces:
        parent.append(element if run is None else _run(run.find(qn("w:rPr")), element))


def _run(style: Element | None, child: Element) -> Element:
    run = OxmlElement("w:r")
    run.extend([child] if style is None else [deepcopy(style), child])
    return run


def _add_twins(properties: Element, is_rtl: bool) -> None:
    """Copies weight, slant, size and font to the properties that text of the other direction uses."""
    for name in ("w:b", "w:i", "w:sz"):
        has, needs = (name, name + "Cs") if is_rtl else (name + "Cs", name)
        if (given := properties.find(qn(has))) is not None and properties.find(qn(needs)) is None:
            (given.addnext if is_rtl else given.addprevious)(OxmlElement(needs, dict(given.attrib)))
    for fonts in properties.iterfind(qn("w:rFonts")) if is_rtl else ():
        if fonts.get(qn("w:ascii")) and not (fonts.get(qn("w:cs")) or fonts.get(qn("w:cstheme"))):
            fonts.set(qn("w:cs"), fonts.get(qn("w:ascii")))


def _set_direction(paragraph: Element, job: Job) -> None:
    is_rtl = is_right_to_left(job.target)
    if is_rtl == is_right_to_left(job.source):
        return
    properties = paragraph.get_or_add_pPr()
    properties.remove_all("w:bidi")
    properties.insert_element_before(
        OxmlElement("w:bidi", {qn("w:val"): str(int(is_rtl))}), *_AFTER_BIDI.split()
    )
    for text in paragraph.iter(qn("w:t")):
        Font(text.getparent()).rtl = is_rtl
