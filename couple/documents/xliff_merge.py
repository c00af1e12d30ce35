"""Brings an earlier translation of an XLIFF file up to date with the file."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import deepcopy
from itertools import count

from lxml import etree

from couple.documents.job import Job
from langbins.formats.markup import Element

_UNITS = ("{*}trans-unit", "{*}unit")
# The attributes that a moved unit takes from the document.
_OF_PLACE = ("id", "resname", "name", "translate")


def merge(job: Job, document: Element, old: Element) -> None:
    """Gives `old` the units that are new or whose source has changed. It keeps all its others."""
    if document.tag != old.tag:
        raise job.unrelated("it has another version of XLIFF")
    files, shared = _files(old), 0
    total = sum(len(_units(file)) for file in files.values())
    for name, file in _files(document).items():
        if name in files:
            shared += _merge_file(file, files[name])
        else:
            old.append(deepcopy(file))
    job.require_related(shared, total, "units")


def _merge_file(file: Element, old: Element) -> int:
    """Returns how many units the two share."""
    units, olds, body = _units(file), _units(old), next(old.iterfind("{*}body"), old)
    same = {key for key in units.keys() & olds.keys() if _source(units[key]) == _source(olds[key])}
    # Where ids only count the units, a new unit changes those of all that follow.
    moved = defaultdict[Hashable, deque[Element]](deque)
    for key in (key for key in olds if key not in same):
        moved[_source(olds[key])].append(olds[key])
    changed = [key for key in units if key not in same]
    twins = {key: found.popleft() for key in changed if (found := moved[_source(units[key])])}
    taken = set(twins.values())
    for key in changed:
        unit, earlier = _standing_alone(units[key]), olds.get(key)
        if key in twins:
            own, unit = dict(unit.attrib), deepcopy(twins[key])
            unit.attrib.update({name: own[name] for name in _OF_PLACE if name in own})
        if earlier is None:
            body.append(unit)
        else:
            earlier.getparent().replace(earlier, unit if earlier in taken else _with_note(unit, earlier))
    return len(same) + len(twins)


def _files(root: Element) -> dict[Hashable, Element]:
    files = root.findall("{*}file")
    return _keyed(files, lambda file: len(files) > 1 and (file.get("original") or file.get("id")))


def _units(file: Element) -> dict[Hashable, Element]:
    return _keyed(file.iter(*_UNITS), lambda unit: unit.get("id") or _text(unit, "source"))


def _keyed(elements: Iterable[Element], name: Callable[[Element], Hashable]) -> dict[Hashable, Element]:
    """Some tools repeat an id, so the key also counts its occurrences."""
    counts = defaultdict[Hashable, Iterator[int]](count)
    return {(name(each), next(counts[name(each)])): each for each in elements}


def _source(unit: Element) -> tuple[str, int]:
    """What a translation must fit: the text, and the number of placeholders."""
    return _text(unit, "source"), sum(len([*each.iter("{*}x", "{*}ph")]) for each in _sides(unit, "source"))


def _sides(unit: Element, side: str) -> list[Element]:
    """Returns a unit's sources or targets, however it is cut into segments."""
    return unit.xpath(
        "(.|*[local-name()='segment' or local-name()='ignorable'])/*[local-name()=$side]", side=side
    )


def _text(unit: Element, side: str) -> str:
    return " ".join("".join(text for each in _sides(unit, side) for text in each.itertext()).split())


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
