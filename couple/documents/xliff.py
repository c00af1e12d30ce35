"""XLIFF 1.2 and 2."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import chain
from typing import Any

from lxml import etree

from couple.documents import messages
from couple.documents.inline import Code, Part, Role, split
from couple.documents.job import Job, is_language
from couple.documents.text import TextFile, lines
from couple.documents.xliff_merge import merge
from couple.text import icu
from langbins.errors import InputError
from langbins.formats.markup import ENCODING, XML_LANG, Element, root_name

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>")
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_SPANS = {"g", "pc", "mrk"}
# XLIFF's own elements that hold no text to translate, and HTML's, which some tools leave unescaped.
_OPAQUE = {"", "ph", "x", "it", "ut", "cp", "bpt", "ept", "code", "kbd", "samp", "var", "script", "style"}
_BLOCKS = {"p", "div", "li", "ul", "ol", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6"}
_OPENERS, _CLOSERS = {"bpt", "bx", "sc"}, {"ept", "ex", "ec"}
# A target in one of these states may be only a copy of its source.
_UNTRANSLATED = {"new", "needs-translation", "initial"}
_APPROVED = {"final", "signed-off", "reviewed"}
_ICU_SYNTAX = re.compile(rf"{icu.CHOICE}\s*=?\w+\s*\{{|\}}\s*=?\w+\s*\{{|\}}")


def translate(job: Job) -> bytes:
    file, root = _read(job)
    if existing := job.read_existing(_read):
        merge(job, root, existing[1])
        file, root = existing
    is_version_2 = root.get("version", "").startswith("2") or root.get("srcLang") is not None
    scopes = [root] if is_version_2 else root.findall("{*}file")
    writers: list[Callable[[], None]] = []
    for scope in scopes:
        kept = job.kept
        for unit in list(scope.iter("{*}segment" if is_version_2 else "{*}trans-unit")):
            if _is_translatable(unit):
                writers += _add_unit(job, unit, is_version_2)
        source, target = ("srcLang", "trgLang") if is_version_2 else ("source-language", "target-language")
        if not is_language(label := scope.get(source) or job.source, job.source):
            job.warn(f"{job.path.name} says that its source is {label!r}, not {job.source!r}. Check --from.")
        # Version 1 may name the language on each target alone.
        if job.may_relabel(
            scope.get(target) or _language_of_targets(scope), job.kept > kept
        ) or not scope.get(target):
            scope.set(target, job.target)
    job.segments.translate()
    for writer in writers:
        writer()
    name = file.encoding.removesuffix("-sig").upper()
    body = etree.tostring(root.getroottree(), encoding="unicode")
    return file.encode(f'<?xml version="1.0" encoding="{name}"?>\n{body}\n')


def _read(job: Job) -> tuple[TextFile, Element]:
    text = (file := TextFile(job, ENCODING)).text
    if root_name(text) != "xliff":
        raise InputError(f"{job.path} is empty or does not begin with <xliff>. Export it again.")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
    try:
        root = etree.fromstring(_DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), text), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{job.path} is not well-formed XML ({error.msg}). Correct it, or export it again."
        ) from None
    declarations: Any = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError(f"{job.path} has <!ENTITY> declarations, which are not expanded. Write them out.")
    return file, root


def _language_of_targets(scope: Element) -> str | None:
    targets = scope.iterfind(".//{*}trans-unit/{*}target")
    return next((each.get(XML_LANG) for each in targets if not _is_empty(each)), None)


def _is_translatable(element: Element) -> bool:
    flags = (node.get("translate") for node in (element, *element.iterancestors()))
    return next(filter(None, flags), "yes") != "no" and element.get("mtype") != "protected"


def _add_unit(job: Job, unit: Element, is_version_2: bool) -> Iterator[Callable[[], None]]:
    """Adds what a unit or segment lacks to the batch, and marks it for review."""
    source, segmented, target = (unit.find("{*}" + name) for name in ("source", "seg-source", "target"))
    if source is None or _is_empty(source):
        return
    state = unit.get("state", "initial") if is_version_2 else None if target is None else target.get("state")
    is_copy = state in _UNTRANSLATED and "".join(source.itertext()) == _text(target)
    if state in _APPROVED and target is not None:  # it may be empty on purpose
        job.kept += 1
        return
    marks = _segment_marks(segmented)
    if target is None:
        target = _new_target(source, source if segmented is None else segmented)
    if marks and (is_copy or (_is_empty(target) and not _segment_marks(target))):
        _fill(
            target,
            [segmented.text or "", *(p for c in segmented for p in (Code(Role.WORD, c), c.tail or ""))],
        )
        is_copy = True
    places = _segment_marks(target)
    todo = [(marks[mid], places[mid]) for mid in marks if mid in places] if marks else [(source, target)]
    todo = [(original, place) for original, place in todo if is_copy or _is_empty(place)]
    job.kept += not todo
    if not todo:
        return
    yield from (_add(job, original, place) for original, place in todo)
    if target.get(XML_LANG) and not is_language(target.get(XML_LANG), job.target):
        target.set(XML_LANG, job.target)
    if is_version_2:
        unit.attrib.update({"state": "initial", "subState": "couple:needs-review"})
    else:
        target.attrib.update({"state": "needs-review-translation", "state-qualifier": "mt-suggestion"})
        unit.attrib.pop("approved", None)


def _text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext())


def _is_empty(element: Element) -> bool:
    return not _text(element).strip() and all(_name(child) in _SPANS for child in element.iterdescendants())


def _segment_marks(element: Element | None) -> dict[str, Element]:
    marks = [] if element is None else element.iter("{*}mrk")
    return {mark.get("mid") or str(n): mark for n, mark in enumerate(marks) if mark.get("mtype") == "seg"}


def _new_target(source: Element, previous: Element) -> Element:
    """An empty target, indented like its source."""
    target = source.makeelement(source.tag.removesuffix("source") + "target")
    if source.get(_XML_SPACE):
        target.set(_XML_SPACE, source.get(_XML_SPACE))
    above = source.getprevious()
    target.tail, previous.tail = previous.tail, source.getparent().text if above is None else above.tail
    source.getparent().insert(source.getparent().index(previous) + 1, target)
    return target


def _add(job: Job, source: Element, target: Element) -> Callable[[], None]:
    protected = _protected_at(source)
    if not len(source) and not protected:
        writer = messages.add(job, source.text or "")
        return lambda: _fill(target, [writer()])
    segment = job.segments.add(
        list(_with_protection(_parts(source, icu.has_choice(_text(source))), protected))
    )

    def checked(part: Part) -> Part:
        return messages.without_new_tags(part, _text(source)) if isinstance(part, str) else part

    return lambda: _fill(target, list(map(checked, segment.parts)))


def _protected_at(source: Element) -> set[str]:
    """The ids of the markers with translate="no" that earlier segments of the unit have left open."""
    ids: set[str] = set()
    if _name(segment := source.getparent()) == "segment":
        for marker in segment.xpath("preceding-sibling::*/*[local-name()='source']//*"):
            _follow(marker, ids)
    return ids


def _follow(marker: Element, ids: set[str]) -> None:
    if _name(marker) == "sm" and marker.get("translate") == "no":
        ids.add(marker.get("id", ""))
    elif _name(marker) == "em":
        ids.discard(marker.get("startRef", ""))


def _with_protection(parts: Iterator[Part], ids: set[str]) -> Iterator[Part]:
    """Makes one word of all that lies between such an <sm> and its <em>."""
    run: list[Part] = []
    for part in parts:
        if isinstance(part, Code) and etree.iselement(part.value):
            _follow(part.value, ids)
        if not (ids or run):
            yield part
            continue
        run.append(part)
        if not ids:
            yield Code(Role.WORD, run)
            run = []
    yield from [Code(Role.WORD, run)] if run else []


def _parts(element: Element, has_choices: bool) -> Iterator[Part]:
    yield from _text_parts(element.text, has_choices)
    for child in element:
        name = _name(child)
        is_span = name in _SPANS or (name not in _OPAQUE and _text(child).strip())
        if is_span and child.get("translate") != "no" and child.get("mtype") != "protected":
            walls = [Code(Role.WALL, "")] * (name in _BLOCKS)
            yield from [Code(Role.OPEN, child, name), *walls]
            yield from _parts(child, has_choices)
            yield from [*walls, Code(Role.CLOSE, None, name)]
        elif name in _OPENERS | _CLOSERS:
            link = child.get("rid") or child.get("startRef") or child.get("id")
            yield Code(Role.OPEN if name in _OPENERS else Role.CLOSE, child, f"#{link}")
        elif name == "br" or {child.get("ctype"), child.get("subType")} & {"lb", "xlf:lb"}:
            yield Code(Role.BREAK, child)
        else:
            yield Code(Role.MARK if name in ("sm", "em", "it", "") else Role.WORD, child)
        yield from _text_parts(child.tail, has_choices)


def _text_parts(text: str | None, has_choices: bool) -> Iterator[Part]:
    """Splits a text at its line breaks and its ICU syntax, in which Angular writes elements."""
    parts = (
        split(text or "", _ICU_SYNTAX, lambda match: Code(Role.WALL, match[0]))
        if has_choices
        else [text or ""]
    )
    for part in parts:
        yield from lines(part) if isinstance(part, str) else [part]


def _name(node: Element) -> str:
    """Returns a node's local name, which is empty for a comment or a processing instruction."""
    return node.tag.rpartition("}")[2] if isinstance(node.tag, str) else ""


def _fill(target: Element, parts: list[Part]) -> None:
    target.text = None
    del target[:]
    stack = [target]
    runs = (
        part.value if isinstance(part, Code) and isinstance(part.value, list) else [part] for part in parts
    )
    for part in chain.from_iterable(runs):
        value: Any = part if isinstance(part, str) else part.value
        parent = stack[-1]
        if value is None:
            stack.pop()
        elif isinstance(value, str) and len(parent):
            parent[-1].tail = (parent[-1].tail or "") + value
        elif isinstance(value, str):
            parent.text = (parent.text or "") + value
        elif isinstance(part, Code) and part.role is Role.OPEN and not part.name.startswith("#"):
            stack.append(etree.SubElement(parent, value.tag, value.attrib, value.nsmap))
        else:
            parent.append(deepcopy(value))
            parent[-1].tail = None
