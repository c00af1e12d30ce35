"""Brings an earlier translation of an XLIFF file up to date with the file."""

from collections.abc import Iterator
from copy import deepcopy

from lxml import etree

from couple.documents.job import Job
from langbins.formats.markup import Element

_UNITS = ("{*}trans-unit", "{*}unit")


def merge(job: Job, document: Element, old: Element) -> None:
    """Gives `old` the units that are new or whose source has changed. It keeps all its others."""
    if document.tag != old.tag:
        raise job.unrelated("it has another version of XLIFF")
    files = dict(_files(old))
    units = {(name, key): unit for name, file in files.items() for key, unit in _units(file)}
    shared = 0
    for name, file in _files(document):
        if name not in files:
            old.append(deepcopy(file))
            continue
        body = next(files[name].iterfind("{*}body"), files[name])
        for key, unit in _units(file):
            if (earlier := units.get((name, key))) is None:
                body.append(_standing_alone(unit))
            elif _text(earlier, "source") == _text(unit, "source"):
                shared += 1
            else:
                earlier.getparent().replace(earlier, _with_note(_standing_alone(unit), earlier))
    job.require_related(shared, len(units), "units")


def _files(root: Element) -> Iterator[tuple[str, Element]]:
    files = root.findall("{*}file")
    return ((str(len(files) > 1 and (each.get("original") or each.get("id"))), each) for each in files)


def _units(file: Element) -> Iterator[tuple[str, Element]]:
    return ((unit.get("id") or _text(unit, "source"), unit) for unit in file.iter(*_UNITS))


def _text(unit: Element, side: str) -> str:
    """Returns a unit's source or target text, however it is cut into segments."""
    own = unit.xpath(
        "(.|*[local-name()='segment' or local-name()='ignorable'])/*[local-name()=$side]", side=side
    )
    return " ".join("".join(text for element in own for text in element.itertext()).split())


def _standing_alone(unit: Element) -> Element:
    copy = deepcopy(unit)
    if flag := next(filter(None, (node.get("translate") for node in (unit, *unit.iterancestors()))), None):
        copy.set("translate", flag)
    return copy


def _with_note(unit: Element, earlier: Element) -> Element:
    """Keeps the translation of a unit's earlier source as a note, since it is somebody's work."""
    if translation := _text(earlier, "target"):
        namespace, parent = unit.tag.removesuffix(name := etree.QName(unit).localname), unit
        if name == "unit" and (parent := unit.find("{*}notes")) is None:
            own = unit.findall(namespace + "*")  # modules come first, and then the notes
            unit.insert(unit.index(own[0]) if own else 0, parent := unit.makeelement(namespace + "notes"))
        note = etree.SubElement(parent, namespace + "note")
        note.text = f"The earlier source “{_text(earlier, 'source')}” was translated as “{translation}”."
    return unit
