"""The translator: texts in, and translations out with their confidence and warnings."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from itertools import count, repeat
from pathlib import Path
from typing import NamedTuple

from couple.console import say, warn
from couple.documents import DocumentReport, translate_document
from couple.models.framing import Framing
from couple.models.routing import Router
from couple.progress import ProgressBar, ProgressCallback, reporting_to
from couple.public import public
from couple.runs.artifact import require_outside_records
from couple.translate.batches import Alone, BatchDecoder, Engine, Processes
from couple.translate.faults import Remarks
from couple.translate.glossary import Glossary, GlossarySource, open_glossary
from couple.translate.jobs import Answers, Job, finish, labelled, together
from couple.translate.lacking import Lacking
from couple.translate.lines import LineTranslator
from couple.translate.names import names_on
from couple.translate.options import DEFAULT_BEAMS, Decoding
from couple.translate.pivots import Planner
from couple.translate.protection import usable_styles
from couple.translate.results import Pass, Translation, translation
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import canonical
from langbins.store.cleaning import normalise

Advance = Callable[[float], None]
# Takes sentences, the count of beams, and what to tell of its progress.
Decode = Callable[[list[tuple[Framing, str]], int, Advance], Answers]
# So many texts of a document are worked on at once. Each takes some ten kilobytes meanwhile.
_DOCUMENT_TEXTS = 1000


class Request(NamedTuple):
    """Lines of one direction, and where their faults are counted. `numbers` name them in warnings."""

    lines: Sequence[str]
    framing: Framing
    remarks: Remarks
    numbers: Sequence[int] = ()


class Chain(NamedTuple):
    """A direction's framing, or its two through a pivot. `notes` and `doubts` are for the user."""

    framings: list[Framing]
    notes: list[str]
    doubts: list[str]

    @property
    def direction(self) -> Direction:
        return Direction(self.framings[0].direction.source, self.framings[-1].direction.target)

    def said(self) -> "Chain":
        for note in self.notes:
            say(note)
        for doubt in self.doubts:
            warn(doubt)
        return self


class Translator:
    """What `couple.load` returns. Several threads may call it at once.

    Its public methods are `translate`, `translations`, `translate_document` and `directions`.
    """

    def __init__(self, router: Router, engine: Engine, group: Processes | None = None) -> None:
        self.router = router
        self.planner = Planner({"": router})
        # Neither the networks nor the tokenizers may be used by two threads.
        self._lock = threading.Lock()
        self._decoders = [BatchDecoder(router, engine, group or Alone(), self._lock)]
        self.decode: Decode = self._decode

    @staticmethod
    def of_several(translators: Mapping[str, "Translator"], pivot: str | None = None) -> "Translator":
        """Returns one translator on the systems of several, by name. Its `router` is the first one's."""
        whole = copy(next(iter(translators.values())))
        whole.planner = Planner({name: each.router for name, each in translators.items()}, pivot)
        whole._decoders = [replace(each._decoders[0], lock=whole._lock) for each in translators.values()]
        whole.decode = whole._decode
        return whole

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
        texts, chain = _texts(lines), self.chain(_direction(source, target), route, variety).said()
        decoding = Decoding(
            beams, split, protect, keep_layout, open_glossary(glossary, chain.direction), mend=protect
        )
        for warning in decoding.glossary.warnings if decoding.glossary else []:
            warn(warning)
        remarks, bar = Remarks(), ProgressBar(f"Translating {chain.direction}", len(texts))
        with reporting_to(None, aloud=True):
            found = self.review(texts, chain, decoding, remarks, bar.advance)
        remarks.say()
        return [each.text for each in found]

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
        texts, chain = _texts(lines), self.chain(_direction(source, target), route, variety)
        terms = open_glossary(glossary, chain.direction)
        decoding = Decoding(beams, split, protect, keep_layout, terms, alternatives, mend=protect)
        bar = ProgressBar(f"Translating {chain.direction}", len(texts))
        found = self.review(texts, chain, decoding, Remarks(), bar.advance)
        general = [*chain.doubts, *(terms.warnings if terms else [])]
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
        chain = self.chain(_direction(source, target), route, variety)
        terms = open_glossary(glossary, chain.direction)
        decoding = Decoding(beams, split, protect, keep_layout, terms, mend=protect)
        result = self.run_document(
            Path(path), Path(output), chain, decoding, column, encoding, overwrite=overwrite
        )
        warnings = [*chain.notes, *chain.doubts, *(terms.warnings if terms else []), *result.warnings]
        return replace(result, warnings=warnings)

    def directions(self) -> list[Direction]:
        """Returns those that it can translate, directly or through a pivot. They are sorted."""
        return self.planner.directions()

    def chain(self, direction: Direction, route: str | None = None, variety: str | None = None) -> Chain:
        legs, framings = self.planner.legs(direction, route), []
        with self._lock:
            for leg in legs:
                own = variety and normalise(variety) if leg is legs[-1] else None
                framings.append(
                    self.planner.routers[leg.system].framing(leg.direction, leg.route, variety=own)
                )
        doubts = [
            f"{direction} was not trained, and nothing ties the anchor's encoder to its decoder, so "
            "expect nonsense. Train the anchor's own route too; denoising will do."
        ]
        return Chain(framings, list(self.planner.remarks(legs)), doubts if legs[0].is_loose else [])

    def framing(self, direction: Direction, route: str | None = None, variety: str | None = None) -> Framing:
        """Returns the framing of a direct route of the first system."""
        route = str(self.router.available_route(direction, route))
        return self.chain(direction, route, variety).said().framings[0]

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
        chain: Chain,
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
                    found = self.review(chunk, chain, decoding, remarks, advance)
                    confidences.update(zip(chunk, (each.confidence for each in found), strict=True))
                    outputs += [each.text for each in found]
                return outputs

        result = translate_document(
            path,
            output,
            *chain.direction,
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
        outputs: dict[int, list[str]] = {}
        for start in dict.fromkeys(starts):
            alike = {index: each for index, each in enumerate(requests) if starts[index] == start}
            jobs = [self._job(each, repeat(decoding)) for each in alike.values()]
            found = self._finish([*alike.values()], jobs, decoding, progress)
            for (index, request), passes in zip(alike.items(), found, strict=True):
                outputs[index] = [each.text for each in _counted(request, [passes], decoding)]
        return [outputs[index] for index in range(len(requests))]

    def review(
        self,
        lines: Sequence[str],
        chain: Chain,
        decoding: Decoding,
        remarks: Remarks,
        progress: Advance | None = None,
    ) -> list[Translation]:
        """Translates along a chain. `progress` counts lines.

        The first pass writes the glossary's translations into the pivot language, and the second keeps them.
        """
        request = whole = Request(lines, chain.framings[0], remarks)
        share = progress and (lambda done: progress(done / len(chain.framings)))
        options: Iterable[Decoding] = repeat(decoding)
        passes: list[list[Pass]] = []
        for framing in chain.framings:
            if passes:
                request = Request([each.draft.texts[0] for each in passes[0]], framing, remarks)
                options = (replace(decoding, glossary=_keeping(each.draft.given)) for each in passes[0])
            own = decoding if framing is chain.framings[-1] else replace(decoding, alternatives=0)
            passes += self._finish([request], [self._job(request, options)], own, share)
        return _counted(whole, passes, decoding)

    def _finish(
        self,
        requests: Sequence[Request],
        jobs: Sequence[Job[list[Pass]]],
        decoding: Decoding,
        progress: Advance | None,
    ) -> list[list[Pass]]:
        """Runs the requests' jobs. They share batches, and so their route and target frame."""
        uncounted, advance = sum(len(request.lines) for request in requests), progress or (lambda _: None)

        def decode(texts: list[tuple[Framing, str]]) -> Answers:
            """The first round counts for all the lines: later ones are small, and of unknown size."""
            nonlocal uncounted
            counted, uncounted = uncounted, 0
            return self.decode(texts, decoding.searched_beams, lambda share: advance(share * counted))

        found = finish(together(map(labelled, jobs, (request.framing for request in requests))), decode)
        if uncounted:
            advance(uncounted)
        return found

    def _decode(self, texts: list[tuple[Framing, str]], beams: int, progress: Advance) -> Answers:
        return self._decoder_of(texts[0][0]).decode(texts, beams, progress)

    def _decoder_of(self, framing: Framing) -> BatchDecoder:
        own = (each for each in self._decoders if framing.encoder in each.router.tokenizers.values())
        return next(own, self._decoders[0])

    def _job(self, request: Request, options: Iterable[Decoding]) -> Job[list[Pass]]:
        """Returns the job of a request. Each of its lines has its own `options`."""
        lines, framing, remarks, _ = request
        with self._lock:
            styles = usable_styles([framing.encoder.source, framing.decoder.target])
            lacking = Lacking.of(framing.encoder.source, framing.decoder.target, lines)
        names = names_on(framing, self._decoder_of(framing).router, self._lock)
        drafts = yield from together(
            LineTranslator(framing.direction, styles, own, lacking, names).job(line)
            for line, own in zip(lines, options, strict=False)
        )
        codec, characters = framing.encoder.source, set().union(*(draft.read for draft in drafts))
        with self._lock:
            lost = codec.lost(characters)
            remarks.folded |= {mark: codec.folded(mark) for mark in sorted(characters & codec.folding.keys())}
        target = framing.direction.target
        return [Pass(draft, target, Counter(each for each in draft.read if each in lost)) for draft in drafts]


def _counted(request: Request, passes: Sequence[list[Pass]], decoding: Decoding) -> list[Translation]:
    """Returns the translations of a request's lines, and counts their faults in its remarks."""
    lines, _, remarks, numbers = request
    found = [
        translation(line, own, decoding.alternatives, remarks, number)
        for number, line, *own in zip(numbers or count(remarks.lines + 1), lines, *passes, strict=False)
    ]
    remarks.lines += len(lines)
    return found


def _keeping(texts: Sequence[str]) -> Glossary | None:
    return Glossary(zip(texts, texts, strict=True)) if texts else None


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
