"""Reads XLIFF 1.2 and 2.x, also as Trados, memoQ and Phrase write it: a finished segment is a row."""

import html
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from langbins.corpus import Corpus, Row, Skipped, Unit
from langbins.formats import markup
from langbins.formats.labels import two_sides
from langbins.formats.markup import Element
from langbins.formats.placeholders import warning_of_keys

EXTENSIONS = (".xliff", ".xlf", ".sdlxliff", ".mqxliff", ".mxliff")

_TRADOS = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_MEMOQ = "{MQXliff}"
_PHRASE = "{http://www.memsource.com/mxlf/2.0}"
_TRADOS_CONFIRMED = ("Translated", "ApprovedTranslation", "ApprovedSignOff")
_MEMOQ_CONFIRMED = ("Confirmed", "Proofread", "Ackknowledged")  # as memoQ spells it
# Phrase writes its inline codes as text: {1>bold<1}, {b>bold<b}, {2}, and {j} between joined segments.
_PHRASE_CODE = re.compile(r"\{(?:\d+|[biu_^]+)>|<(?:\d+|[biu_^]+)\}|\{(\d+|j)\}")


class _Segment(NamedTuple):
    """A source text and its translation. `trados` is the element in which Trados keeps their status."""

    source: str
    target: str
    trados: Element | None


def recognises(head: bytes, text: str) -> bool:
    return markup.root_name(text) == "xliff"


def read(corpus: Corpus) -> Iterator[Unit]:
    return warning_of_keys(_rows(corpus))


def _rows(corpus: Corpus) -> Iterator[Row | Skipped]:
    sides: dict[tuple[str | None, ...], tuple[str, str]] = {}
    breaks: set[str] = set()  # Trados says in the header what its inline codes stand for
    for unit in markup.units(corpus, "xliff", "trans-unit", "segment", _TRADOS + "tag"):
        if unit.tag == _TRADOS + "tag":
            (breaks.add if any(map(markup.is_break, unit)) else breaks.discard)(unit.get("id"))
            continue
        if unit.get("restype") == "x-gettext-domain-header":
            continue
        labels = (
            _label(unit, "source", "source-language", "srcLang"),
            _label(unit, "target", "target-language", "trgLang"),
        )
        for segment in _segments(unit, corpus, breaks):
            if reason := _unusable(unit, segment) or _unconfirmed(corpus, unit, segment):
                yield Skipped(reason, unit.sourceline, segment.source)
                continue
            if labels not in sides:
                sides[labels] = two_sides(corpus, {"source": labels[0], "target": labels[1]}, unit.sourceline)
            yield Row(dict(zip(sides[labels], segment[:2], strict=True)), unit.sourceline)


def _segments(unit: Element, corpus: Corpus, breaks: Set[str]) -> Iterator[_Segment]:
    """Returns a unit's marked segments, or the whole unit if either side has none."""
    source, target, path = unit.find("{*}source"), unit.find("{*}target"), corpus.paths[0]
    sources, targets = _marked(unit.find("{*}seg-source")), _marked(target)
    statuses = {status.get("id"): status for status in unit.iter(_TRADOS + "seg")}
    if corpus.keep_marked or not sources or (not targets and markup.text_of(target, path).strip()):
        whole = next(iter(statuses), "")
        sources, targets = {whole: source}, {whole: target}
    for number, original in sources.items():
        texts = (markup.text_of(side, path, breaks) for side in (original, targets.get(number)))
        yield _Segment(
            _without_codes(unit, next(texts)), _without_codes(unit, next(texts)), statuses.get(number)
        )


def _marked(side: Element | None) -> dict[str, Element]:
    marks = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    # The halves of a segment that was split in Trados are "1 a" and "1 b", with the space escaped here.
    return {mark.get("mid", str(at)).replace("_x0020_", " "): mark for at, mark in enumerate(marks)}


def _without_codes(unit: Element, text: str) -> str:
    if unit.get(_PHRASE + "confirmed") is None:
        return text
    codes = {mark.get("id"): mark.findtext(_PHRASE + "content", "") for mark in unit.iter(_PHRASE + "mark")}
    return _PHRASE_CODE.sub(
        lambda code: (
            " " if code[1] == "j" or markup.BREAK.match(html.unescape(codes.get(code[1], ""))) else ""
        ),
        text,
    )


def _unusable(unit: Element, segment: _Segment) -> str | None:
    if _inherited(unit, "translate") == "no":
        return "not to be translated"
    if not segment.target.strip():
        return "untranslated"
    target = unit.find("{*}target")
    state = target.get("state") or unit.get("state", "")
    if state in ("new", "initial", "needs-translation"):
        return "untranslated"
    if markup.FORBIDDEN in segment.source + segment.target:
        return markup.FORBIDDEN_REASON
    suggested = target.get("state-qualifier", "").endswith(("fuzzy-match", "-suggestion"))
    finished = unit.get("approved") == "yes" or state in ("translated", "final", "signed-off")
    return "fuzzy" if (suggested or state.startswith("needs-")) and not finished else None


def _unconfirmed(corpus: Corpus, unit: Element, segment: _Segment) -> str | None:
    """Reads the status that Trados, memoQ and Phrase keep in place of XLIFF's `state`."""
    if segment.trados is None:
        confirmed = unit.get(_MEMOQ + "status", "Confirmed").endswith(_MEMOQ_CONFIRMED)
        confirmed = confirmed and unit.get(_PHRASE + "confirmed") not in ("0", "false")
    elif level := segment.trados.get("conf"):
        confirmed = level in _TRADOS_CONFIRMED
    else:  # without a status, only a text that somebody may have typed
        confirmed = segment.trados.get("origin") in (None, "interactive") and segment.source != segment.target
    return None if confirmed or corpus.keep_marked else "not confirmed"


def _label(unit: Element, side: str, *attributes: str) -> str | None:
    own = (element.get(markup.XML_LANG) for element in unit.iterchildren("{*}" + side))
    return _inherited(unit, *attributes) or next(own, None)


def _inherited(unit: Element, *attributes: str) -> str | None:
    values = (element.get(name) for element in (unit, *unit.iterancestors()) for name in attributes)
    return next(filter(None, values), None)
