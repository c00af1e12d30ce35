"""The translator: texts in, and translations out with their confidence and warnings."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, product
from pathlib import Path
from typing import NamedTuple

import torch

from couple.console import listed_characters, warn
from couple.distributed.group import ProcessGroup
from couple.documents import DocumentReport, translate_document
from couple.models.framing import Framing
from couple.models.routing import Router
from couple.progress import ProgressBar, ProgressCallback, reporting_to
from couple.public import public
from couple.runs.artifact import require_outside_records
from couple.text.names import Names
from couple.translate.batches import BatchDecoder, Engine
from couple.translate.faults import Fault, FaultKind, Remarks, confidence
from couple.translate.glossary import GlossarySource, open_glossary
from couple.translate.jobs import Answers, Job, finish, labelled, together
from couple.translate.lacking import Lacking
from couple.translate.lines import Draft, LineTranslator
from couple.translate.options import DEFAULT_BEAMS, Decoding
from couple.translate.protection import usable_styles
from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.languages import canonical
from langbins.store.cleaning import normalise

Advance = Callable[[float], None]
# Takes sentences, the count of beams, and what to tell of its progress.
Decode = Callable[[list[tuple[Framing, str]], int, Advance], Answers]
# So many texts of a document are worked on at once. Each takes some ten kilobytes meanwhile.
_DOCUMENT_TEXTS = 1000


class Alternatives(list[str]):
    """Other translations of a whole text. `by_sentence` has each sentence's own, after its best one."""

    by_sentence: Sequence[list[str]] = ()


@dataclass(frozen=True)
class Translation:
    """A text's translation. `confidence`, from 0 to 1, ranks one model's outputs, and is no probability."""

    text: str
    confidence: float
    alternatives: Alternatives
    warnings: list[str]


class Request(NamedTuple):
    """Lines of one direction, and where their faults are counted. `numbers` name them in warnings."""

    lines: Sequence[str]
    framing: Framing
    remarks: Remarks
    numbers: Sequence[int] = ()


class Translator:
    """What `couple.load` returns. Several threads may call it at once.

    Its public methods are `translate`, `translations`, `translate_document` and `directions`.
    """

    def __init__(self, router: Router, engine: Engine, group: ProcessGroup | None = None) -> None:
        self.router = router
        # Neither the networks nor the tokenizers may be used by two threads.
        self._lock = threading.Lock()
        self._decoder = BatchDecoder(router, engine, group or ProcessGroup(torch.device("cpu")), self._lock)
        self.decode: Decode = self._decoder.decode

    def decoding_with(self, decode: Decode) -> "Translator":
        """Returns a translator on the same model that hands its sentences to `decode`."""
        other = copy(self)
        other.decode = decode
        return other

    @public
    def translate(
        self,
        lines: Iterable[str],
        source: str,
        target: str,
        *,
        beams: int = DEFAULT_BEAMS,
        route: str | None = None,
        variety: str | None = None,
        split: bool = True,
        protect: bool = True,
        glossary: GlossarySource | None = None,
        keep_layout: bool = False,
        progress: ProgressCallback | None = None,
    ) -> list[str]:
        """One text for each of `lines`, in order. Warnings are counted on standard error."""
        texts, framing = _texts(lines), self.framing(_direction(source, target), route, variety)
        decoding = Decoding(
            beams, split, protect, keep_layout, open_glossary(glossary, framing.direction), mend=protect
        )
        for warning in decoding.glossary.warnings if decoding.glossary else []:
            warn(warning)
        remarks, bar = Remarks(), ProgressBar(f"Translating {framing.direction}", len(texts))
        with reporting_to(None, aloud=True):
            outputs = self.run(texts, framing, decoding, remarks, bar.advance)
        remarks.say()
        return outputs

    @public
    def translations(
        self,
        lines: Iterable[str],
        source: str,
        target: str,
        *,
        alternatives: int = 0,
        beams: int = DEFAULT_BEAMS,
        route: str | None = None,
        variety: str | None = None,
        split: bool = True,
        protect: bool = True,
        glossary: GlossarySource | None = None,
        keep_layout: bool = False,
        progress: ProgressCallback | None = None,
    ) -> list[Translation]:
        """As `translate`, but each text has its confidence, alternatives and warnings. It prints nothing."""
        texts, framing = _texts(lines), self._framing(_direction(source, target), route, variety)
        terms = open_glossary(glossary, framing.direction)
        decoding = Decoding(beams, split, protect, keep_layout, terms, alternatives, mend=protect)
        bar = ProgressBar(f"Translating {framing.direction}", len(texts))
        [found] = self.review([Request(texts, framing, Remarks())], decoding, bar.advance)
        general = [*self._doubts(framing), *(terms.warnings if terms else [])]
        return [replace(each, warnings=general + each.warnings) for each in found]

    @public
    def translate_document(
        self,
        path: str | os.PathLike[str],
        output: str | os.PathLike[str],
        source: str,
        target: str,
        *,
        column: str | None = None,
        encoding: str | None = None,
        overwrite: bool = False,
        beams: int = DEFAULT_BEAMS,
        route: str | None = None,
        variety: str | None = None,
        split: bool = True,
        protect: bool = True,
        glossary: GlossarySource | None = None,
        keep_layout: bool = True,
        progress: ProgressCallback | None = None,
    ) -> DocumentReport:
        """Writes the translation of a file, with its structure. The report holds the warnings."""
        require_outside_records(Path(output))
        framing = self._framing(_direction(source, target), route, variety)
        terms = open_glossary(glossary, framing.direction)
        decoding = Decoding(beams, split, protect, keep_layout, terms, mend=protect)
        result = self.run_document(
            Path(path), Path(output), framing, decoding, column, encoding, overwrite=overwrite
        )
        warnings = [*self._doubts(framing), *(terms.warnings if terms else []), *result.warnings]
        return replace(result, warnings=warnings)

    def directions(self) -> list[Direction]:
        """Those that it can translate, sorted, without denoising."""
        manifest, found = self.router.manifest, set()
        for route in map(Route._make, product(manifest.models, repeat=2)):
            reads, writes = manifest.learned(route.encoder).reads, manifest.learned(route.decoder).writes
            # What stands in a route's way is the same for every language that its encoder has learned.
            for sample in product(list(reads)[:1], writes):
                one = Direction(*sample)
                if self.router.serves(route, one) and not self.router.obstacle(one, route):
                    found |= {Direction(source, one.target) for source in reads if source != one.target}
        return sorted(found)

    def framing(self, direction: Direction, route: str | None = None, variety: str | None = None) -> Framing:
        framing = self._framing(direction, route, variety)
        for doubt in self._doubts(framing):
            warn(doubt)
        return framing

    def run(
        self,
        lines: Sequence[str],
        framing: Framing,
        decoding: Decoding,
        remarks: Remarks,
        progress: Advance | None = None,
        numbers: Sequence[int] = (),
    ) -> list[str]:
        return self.run_together([Request(lines, framing, remarks, numbers)], decoding, progress)[0]

    def run_document(
        self,
        path: Path,
        output: Path,
        framing: Framing,
        decoding: Decoding,
        column: str | None,
        encoding: str | None,
        *,
        overwrite: bool = False,
        shown: bool = False,
    ) -> DocumentReport:
        """`shown` puts the progress on standard error too."""
        remarks, given, confidences = Remarks(), list[str](), dict[str, float]()

        def translate(texts: list[str]) -> list[str]:
            given.extend(texts)
            bar = ProgressBar(f"Translating {path.name}", len(texts))
            with bar.shown() if shown else nullcontext(bar.advance) as advance:
                outputs = []
                for at in range(0, len(texts), _DOCUMENT_TEXTS):
                    chunk = texts[at : at + _DOCUMENT_TEXTS]
                    [found] = self.review([Request(chunk, framing, remarks)], decoding, advance)
                    confidences.update(zip(chunk, (each.confidence for each in found), strict=True))
                    outputs += [each.text for each in found]
                return outputs

        result = translate_document(
            path,
            output,
            *framing.direction,
            translate,
            column=column,
            encoding=encoding,
            overwrite=overwrite,
            confidences=confidences,
        )
        return replace(result, warnings=[*remarks.messages(given), *result.warnings])

    def run_together(
        self, requests: Sequence[Request], decoding: Decoding, progress: Advance | None = None
    ) -> list[list[str]]:
        """Requests whose outputs begin alike share batches, since a few rows cost little more than one."""
        starts = [(each.framing.route, each.framing.target) for each in requests]
        found: dict[int, list[Translation]] = {}
        for start in dict.fromkeys(starts):
            alike = {index: each for index, each in enumerate(requests) if starts[index] == start}
            found |= zip(alike, self.review([*alike.values()], decoding, progress), strict=True)
        return [[each.text for each in found[index]] for index in range(len(requests))]

    def review(
        self, requests: Sequence[Request], decoding: Decoding, progress: Advance | None = None
    ) -> list[list[Translation]]:
        """The requests share batches, and so their route and target frame. `progress` counts lines."""
        uncounted, advance = sum(len(request.lines) for request in requests), progress or (lambda _: None)

        def decode(texts: list[tuple[Framing, str]]) -> Answers:
            """The first round counts for all the lines: later ones are small, and of unknown size."""
            nonlocal uncounted
            counted, uncounted = uncounted, 0
            return self.decode(texts, decoding.searched_beams, lambda share: advance(share * counted))

        jobs = [labelled(self._job(request, decoding), request.framing) for request in requests]
        found = finish(together(jobs), decode)
        if uncounted:
            advance(uncounted)
        return found

    def _job(self, request: Request, decoding: Decoding) -> Job[list[Translation]]:
        lines, framing, remarks, numbers = request
        with self._lock:
            styles = usable_styles([framing.encoder.source, framing.decoder.target])
            lacking = Lacking.of(framing.encoder.source, framing.decoder.target, lines)
        names = Names.of(framing.direction, framing.label_script, partial(self._is_one_piece, framing))
        translator = LineTranslator(framing.direction, styles, decoding, lacking, names)
        drafts = yield from together(map(translator.job, lines))
        codec, characters = framing.encoder.source, set().union(*(draft.read for draft in drafts))
        with self._lock:
            lost = codec.lost(characters)
            remarks.folded |= {mark: codec.folded(mark) for mark in sorted(characters & codec.folding.keys())}
        translations = []
        for number, draft in zip(numbers or count(remarks.lines + 1), drafts, strict=False):
            unreadable = Counter(character for character in draft.read if character in lost)
            remarks.add(number, draft.faults, unreadable)
            translations.append(_translation(draft, unreadable, decoding.alternatives))
        remarks.lines += len(lines)
        return translations

    def _is_one_piece(self, framing: Framing, word: str) -> bool:
        """True for a word that is common enough to have a token of its own, in some form."""
        forms = [word, word.lower(), word.removesuffix("s")]
        with self._lock:
            before, *rows = framing.encoder.source.encode(["a", *(f"a {form}" for form in forms)])
        return min(map(len, rows)) == len(before) + 1

    def _framing(self, direction: Direction, route: str | None, variety: str | None) -> Framing:
        found = self.router.available_route(direction, route)
        with self._lock:
            return self.router.framing(direction, found, variety=variety and normalise(variety))

    def _doubts(self, framing: Framing) -> list[str]:
        if (
            self.router.anchor_is_tied()
            or self.router.status(framing.direction, framing.route) != "zero-shot"
        ):
            return []
        return [
            f"{framing.direction} was not trained, and nothing ties the anchor's encoder to its decoder, so "
            "expect nonsense. Train the anchor's own route too; denoising will do."
        ]


def _translation(draft: Draft, unreadable: Counter[str], alternatives: int) -> Translation:
    faults = list(dict.fromkeys(draft.faults))
    faults += [Fault(FaultKind.UNREADABLE, listed_characters(unreadable))] if unreadable else []
    text, *others = dict.fromkeys(draft.texts)
    found = Alternatives(list(filter(None, others))[:alternatives])
    found.by_sentence = [[best, *filter(None, rest)][: alternatives + 1] for best, *rest in draft.sentences]
    return Translation(text, confidence(draft.hypotheses, faults), found, list(map(str, faults)))


def _direction(source: str, target: str) -> Direction:
    return Direction(canonical(source), canonical(target))


def _texts(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str | bytes | Mapping):
        raise InputError("translate takes a list of lines. For one text, pass [text].")
    texts = list(lines)
    for number, line in enumerate(texts, 1):
        if not isinstance(line, str):
            raise InputError(f'Line {number} is {line!r:.60}, not a text. Give "" for a missing one.')
        try:
            line.encode()
        except UnicodeEncodeError:
            raise InputError(
                f"Line {number} holds half of a character. Decode its bytes as what they are."
            ) from None
    return texts
