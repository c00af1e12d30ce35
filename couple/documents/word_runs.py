"""Reads a Word paragraph's runs, links, fields and tracked changes as text and codes."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from docx.oxml.ns import qn

from couple.documents.inline import Code, Part, Role, role_of, text_of
from langbins.formats.markup import Element, local_name

_CONTAINERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo"}
_WORDS = {"fldSimple", "oMath", "oMathPara", "sdt", "AlternateContent"}
_RUN_ROLES = {
    **dict.fromkeys(("tab", "ptab", "footnoteRef", "endnoteRef", "fldChar", "instrText"), Role.WALL),
    **dict.fromkeys(("lastRenderedPageBreak", "commentReference"), Role.MARK),
    **dict.fromkeys(("br", "cr"), Role.BREAK),
}
_HYPHENS = {"softHyphen": "", "noBreakHyphen": "-"}
# Word computes the text of these content controls.
_COMPUTED = {"showingPlcHdr", "dataBinding", "date", "dropDownList", "comboBox", "checkbox", "citation"}
# Word splits runs by these, and no reader sees the difference.
_INVISIBLE = {qn("w:lang"), qn("w:noProof"), qn("w:webHidden"), qn("w:hint")}


class Piece(NamedTuple):
    """An element that is moved as it is. One that was in a run gets a run of its own."""

    element: Element
    run: Element | None = None


class Span(NamedTuple):
    """An OPEN's value: the run properties of its text, and what that text is written into."""

    style: Element | None
    container: Element | None = None
    pieces: tuple[Piece, ...] = ()  # the runs that start a link's field


class _Item(NamedTuple):
    """A text, a code or a whole link, with the elements that it was read from."""

    parts: list[Part]
    pieces: tuple[Piece, ...]
    kind: str = ""  # the element's name, or the part of a field that it marks
    style: Element | None = None


def content(parent: Element) -> tuple[Element | None, list[Part]]:
    """The run properties of most of the text, and the text with a span wherever it has others."""
    return _with_spans(_with_fields(_items(parent)))


def is_content(child: Element) -> bool:
    return isinstance(child.tag, str) and not child.tag.endswith("Pr")


def inside(container: Element) -> Element:
    return container.find(qn("w:sdtContent")) if local_name(container) == "sdt" else container


def _items(parent: Element) -> Iterator[_Item]:
    for child in filter(is_content, parent):
        name, pieces = local_name(child), (Piece(child),)
        if name == "r":
            yield from (_run_item(element, child) for element in filter(is_content, child))
        elif name in _CONTAINERS or (name == "sdt" and _is_free_text(child)):
            style, parts = content(inside(child))
            link = "a" if name == "hyperlink" else ""
            yield _Item(
                [Code(Role.OPEN, Span(style, child), link), *parts, Code(Role.CLOSE, (), link)], pieces
            )
        else:
            yield _Item([Code(Role.WORD if name in _WORDS else Role.MARK, pieces)], pieces)


def _run_item(element: Element, run: Element) -> _Item:
    name, pieces = local_name(element), (Piece(element, run),)
    if name == "t" and re.fullmatch(r"\s{3,}", element.text or ""):  # a line to write on, or a column
        return _Item([Code(Role.WALL, pieces)], pieces)
    if name == "t" or name in _HYPHENS:
        return _Item([_HYPHENS.get(name, element.text or "")], pieces, "t", run.find(qn("w:rPr")))
    role = _RUN_ROLES.get(name, Role.WORD)
    if element.get(qn("w:type")) in ("page", "column"):
        role = Role.WALL
    elif next(element.iter(qn("wp:anchor")), None) is not None:  # a picture or text box that floats
        role = Role.MARK
    return _Item([Code(role, pieces)], pieces, element.get(qn("w:fldCharType"), name))


def _is_free_text(control: Element) -> bool:
    kinds = {local_name(kind) for kind in control.iterfind(f"{qn('w:sdtPr')}/*")}
    return not kinds & _COMPUTED and inside(control) is not None


def _with_fields(items: Iterator[_Item]) -> list[_Item]:
    """Makes one item of each field. The ends of one that spans paragraphs stay walls."""
    result: list[_Item] = []
    starts: list[int] = []
    for item in items:
        result.append(item)
        if item.kind == "begin":
            starts.append(len(result) - 1)
        elif item.kind == "end" and starts:
            start = starts.pop()
            result[start:] = [_field(result[start:])]
    return result


def _field(items: list[_Item]) -> _Item:
    """Makes one item of a field. Word computes a field's text anew, so only a link's is translated."""
    pieces = tuple(piece for item in items for piece in item.pieces)
    kinds = [item.kind for item in items]
    if "separate" not in kinds:  # such as an index entry
        return _Item([Code(Role.MARK, pieces)], pieces)
    instruction = "".join(item.pieces[0].element.text or "" for item in items if item.kind == "instrText")
    if not instruction.lstrip().upper().startswith("HYPERLINK"):
        return _Item([Code(Role.WORD, pieces)], pieces)
    at = kinds.index("separate") + 1
    style, parts = _with_spans(items[at:-1])
    head = tuple(piece for item in items[:at] for piece in item.pieces)
    return _Item(
        [Code(Role.OPEN, Span(style, None, head), "a"), *parts, Code(Role.CLOSE, items[-1].pieces, "a")],
        pieces,
    )


def _with_spans(items: list[_Item]) -> tuple[Element | None, list[Part]]:
    texts = [(item, _look(item.style)) for item in items if item.kind == "t"]
    sizes: Counter[object] = Counter()
    for item, look in texts:
        sizes[look] += len(text_of(item.parts).strip())
    usual = current = max(sizes, key=sizes.__getitem__, default=())
    parts: list[Part] = []
    end = 0  # of the last text, where an open span closes
    for item in items:
        is_word = item.kind == "t" and text_of(item.parts).strip()
        is_apart = len(item.parts) > 1 or role_of(item.parts[0]) is Role.WALL
        # Spaces and codes take the look of the words around them.
        look = _look(item.style) if is_word else usual if is_apart else current
        if look != current:
            parts[end:end] = [Code(Role.CLOSE, ())] * (current != usual)
            parts += [Code(Role.OPEN, Span(item.style))] * (look != usual)
            current = look
        parts += item.parts
        end = len(parts) if is_word else end
    parts[end:end] = [Code(Role.CLOSE, ())] * (current != usual)
    return next((item.style for item, look in texts if look == usual), None), parts


def _look(style: Element | None) -> object:
    """Reduces run properties to what a reader sees, as a value to compare."""
    look = []
    for element in [] if style is None else style.iterdescendants():
        attributes = tuple(sorted(pair for pair in element.attrib.items() if pair[0] not in _INVISIBLE))
        if element.tag not in _INVISIBLE and (attributes or not element.attrib):
            look.append((element.tag, attributes))
    return tuple(look)
