"""Answers LibreTranslate's requests. Each method runs in its request's thread, inside `turns`."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from couple.documents import EXTENSIONS, DocumentReport, Translate, translate_document, translate_html
from couple.models.framing import Framing
from couple.pausing import pause, pausing_with
from couple.server.batcher import Batcher
from couple.server.detection import Detection, Detector
from couple.server.downloads import Download
from couple.server.glossaries import read_glossaries
from couple.server.languages import Languages
from couple.server.options import ServerOptions
from couple.server.parameters import Parameters
from couple.server.suggestions import Suggestions
from couple.translate.jobs import Answers, Hypothesis
from couple.translate.results import Alternatives, Translation
from couple.translate.translator import Advance, Translator
from langbins.directions import Direction
from langbins.errors import InputError

AUTO = "auto"
_SURE = 70
_MOST_DETECTIONS = 5
# A document may hold the text of this many requests.
_DOCUMENT_REQUESTS = 40
# So many characters of a request are worked on at once, which bounds its memory.
_CHUNK_CHARACTERS = 50_000
# The tags that stand for a document's formatting, whole or cut short by a quotation.
_OWN_TAGS = re.compile(r"</?[gx]\d+/?>|</?[gx]?\d*/?(?='\.$)")
_PARAMETERS = {"--column": "column", "--encoding": "encoding", "--from": "source", "--to": "target"}
_WEBLATE_CHECK = Direction("en", "de")


@dataclass(frozen=True)
class _Order:
    """What the sentences of one batch have in common. The server has one framing for each direction."""

    direction: Direction
    beams: int
    framing: Framing = field(compare=False)


class Service:
    """A translator behind LibreTranslate's parameters and answers."""

    def __init__(self, translator: Translator, options: ServerOptions) -> None:
        self.translator, self.options = translator, options
        self.languages = Languages(
            translator.directions(), translator.planner.pivots, translator.planner.zero_shot
        )
        self._glossaries = read_glossaries(options.glossary, self.languages) if options.glossary else {}
        self._detector: Detector | None = None
        self._suggestions = options.suggestions and Suggestions(options.suggestions, options.file_limit)
        self._batcher = Batcher(self._decode_batch)
        self._shared = translator.decoding_with(self._decode)
        self.turns = self._batcher.turns

    def close(self) -> None:
        self._batcher.close()

    def translate(self, request: Parameters) -> dict[str, Any]:
        texts = request.texts(self.options.char_limit)
        source, target = request.text("source"), request.text("target")
        alternatives, text_format = request.alternatives(), request.text("format", "text")
        if text_format not in ("text", "html"):
            raise InputError(f"{text_format[:20]} format is not supported")
        is_check = texts == ["test"] and (source, target) == _WEBLATE_CHECK
        if is_check and self.options.weblate and not self.languages.serves(_WEBLATE_CHECK):
            return {"translatedText": texts if request.is_batch else texts[0]}
        is_html = text_format == "html"
        columns: dict[str, list[Any]] = {}
        if source.lower() == AUTO:
            detections = self._sources([*map(_prose_of_html, texts)] if is_html else texts, target)
            columns["detectedLanguage"] = [detection._asdict() for detection in detections]
            directions = [self.languages.direction(each.language, target) for each in detections]
        else:
            directions = [self.languages.direction(source, target)] * len(texts)
        found: dict[int, Translation] = {}
        for direction in dict.fromkeys(directions):
            rows = [row for row, own in enumerate(directions) if own == direction]
            chosen = [texts[row] for row in rows]
            if is_html:
                results = _bare(translate_html(chosen, self._plain(direction, [], {})))
            else:
                results = list(self._translations(chosen, direction, alternatives))
            found.update(zip(rows, results, strict=True))
        fields = {"translatedText": "text"}
        fields |= {"alternatives": "alternatives"} if alternatives else {}
        if request.flag("details") and not is_html:
            fields |= {"confidence": "confidence", "warnings": "warnings"}
        for key, name in fields.items():
            columns[key] = [getattr(found[row], name) for row in range(len(texts))]
        if any(pivots := [self.languages.pivots.get(direction) for direction in directions]):
            columns["via"] = pivots
        if request.flag("details") and alternatives and not is_html:
            columns["parts"] = [_parts(found[row]) for row in range(len(texts))]
        return {key: values if request.is_batch else values[0] for key, values in columns.items()}

    def detect(self, request: Parameters) -> list[dict[str, Any]]:
        first, *others = self._detections(" ".join(request.texts(self.options.char_limit)))
        likely = [first, *(each for each in others if each.confidence >= 1)]
        return [each._asdict() for each in likely[:_MOST_DETECTIONS]]

    def suggest(self, request: Parameters) -> dict[str, bool]:
        assert self._suggestions
        text, better = (request.text(name, limit=self.options.char_limit) for name in ("q", "s"))
        source, target = request.text("source"), request.text("target")
        source = self._sources([text], target)[0].language if source.lower() == AUTO else source
        if (direction := self.languages.direction(source, target)).denoising:
            raise InputError("Invalid request: a suggestion needs two different languages")
        self._suggestions.add(direction, text, better)
        return {"success": True}

    def translate_file(self, request: Parameters) -> tuple[Download, dict[str, Any]]:
        """The translated document, and the details to add to the answer."""
        upload, source, target = request.file(), request.text("source"), request.text("target")
        # Some clients send a whole path, with either kind of slash.
        name = PureWindowsPath(upload.filename or "")
        if (suffix := name.suffix.lower()) not in EXTENSIONS:
            raise InputError(f"Invalid request: file format not supported. Use {', '.join(EXTENSIONS)}.")
        column, encoding = (request.text(key, "") or None for key in ("column", "encoding"))
        confidences: dict[str, float] = {}
        new_suffix = ".po" if suffix == ".pot" else suffix
        with tempfile.TemporaryDirectory(prefix="couple-") as folder:
            path, output = Path(folder, f"document{suffix}"), Path(folder, f"translation{new_suffix}")
            with path.open("wb") as file:
                shutil.copyfileobj(upload.file, file)

            def run(source: str, target: str, translate: Translate) -> DocumentReport:
                try:
                    return translate_document(
                        path,
                        output,
                        source,
                        target,
                        translate,
                        column=column,
                        encoding=encoding,
                        confidences=confidences,
                    )
                except InputError as error:
                    raise InputError(_reworded(str(error), path, name.name)) from None

            if source.lower() == AUTO:
                code = self.languages.code(target)
                source = self._sources([_prose(lambda note: run("und", code, note))], target)[0].language
            direction = self.languages.direction(source, target)
            warnings: list[str] = []
            report = run(*direction, self._plain(direction, warnings, confidences))
            warnings[:0] = [_reworded(warning, path, name.name) for warning in report.warnings]
            download = Download(f"{name.stem}.{direction.target}{new_suffix}", output.read_bytes())
        warnings = [re.sub(r":\s*$", ".", _OWN_TAGS.sub("", warning)) for warning in warnings]
        via = {"via": self.languages.pivots[direction]} if direction in self.languages.pivots else {}
        return download, via | ({"warnings": warnings} if request.flag("details") else {})

    def _decode(self, texts: list[tuple[Framing, str]], beams: int, progress: Advance) -> Answers:
        framing = texts[0][0]
        return self._batcher(_Order(framing.direction, beams, framing), [text for _, text in texts])

    def _decode_batch(self, order: _Order, texts: list[str]) -> list[list[Hypothesis]]:
        return self.translator.decode([(order.framing, text) for text in texts], order.beams, lambda _: None)

    def _translations(
        self, texts: list[str], direction: Direction, alternatives: int = 0
    ) -> Iterator[Translation]:
        if direction.denoising:
            yield from _bare(texts)
            return
        for chunk in _chunks(texts):
            yield from self._shared.translations(
                chunk,
                *direction,
                alternatives=alternatives,
                beams=self.options.beams,
                glossary=self._glossaries.get(direction),
                keep_layout=True,
            )

    def _plain(self, direction: Direction, warnings: list[str], confidences: dict[str, float]) -> Translate:
        """Translates a document's texts, and adds to `warnings` and `confidences`."""

        def translate(texts: list[str]) -> list[str]:
            longest, total = max(map(len, texts), default=0), sum(map(len, texts))
            for what, size, limit in (
                ("a paragraph", longest, self.options.char_limit),
                ("the document", total, self.options.char_limit * _DOCUMENT_REQUESTS),
            ):
                if size > limit:
                    raise InputError(f"Invalid request: {what} ({size}) exceeds text limit ({limit})")
            outputs = []
            for text, result in zip(texts, self._translations(texts, direction), strict=True):
                words = _OWN_TAGS.sub("", text)
                warnings.extend(
                    f"“{words[:40]}{'…' * (len(words) > 40)}”: {each}" for each in result.warnings
                )
                outputs.append(result.text)
                confidences[text] = result.confidence
            return outputs

        return translate

    def _detections(self, text: str) -> list[Detection]:
        pause()
        # The turn is kept meanwhile, so that only one request makes the detector.
        with pausing_with(None):
            self._detector = self._detector or Detector(self.translator, self.languages)
        return self._detector(text)

    def _sources(self, texts: Sequence[str], target: str) -> list[Detection]:
        """Each text's language. One too short to tell has the language of all the texts together."""
        target = self.languages.code(target)
        usable = [code for code, targets in self.languages.targets.items() if target in targets]

        def best(text: str) -> Detection:
            # A doubtful guess must not be the reason for a refusal, or for leaving a text as it is.
            ranked = self._detections(text)
            fitting = (each for each in ranked if each.language in usable or each.confidence >= _SURE)
            return next(fitting, Detection(next(iter(usable), ranked[0].language), 0.0))

        overall = best(" ".join(texts))
        return [own if own.confidence >= _SURE else overall for own in map(best, texts)]


def _chunks(texts: list[str]) -> Iterator[list[str]]:
    """A short text counts for 50 characters, since it costs as much memory."""
    start = size = 0
    for end, text in enumerate(texts, 1):
        if (size := size + max(len(text), 50)) >= _CHUNK_CHARACTERS or end == len(texts):
            yield texts[start:end]
            start, size = end, 0


def _parts(translation: Translation) -> list[list[str]]:
    """Cuts the text into parts, so that each sentence comes with its own alternatives."""
    parts, rest = [], translation.text
    for sentence in translation.alternatives.by_sentence:
        if sentence[0] and sentence[0] in rest:
            before, _, rest = rest.partition(sentence[0])
            parts += [[before], sentence]
    return [part for part in [*parts, [rest]] if part[0]]


def _reworded(message: str, path: Path, name: str) -> str:
    """A message about an upload, with the client's name for it, and parameters in place of options."""
    for option, parameter in _PARAMETERS.items():
        message = message.replace(option, f"`{parameter}`")
    return message.replace(str(path), path.name).replace(path.name, name)


def _bare(texts: Sequence[str]) -> list[Translation]:
    return [Translation(text, confidence=1.0, alternatives=Alternatives(), warnings=[]) for text in texts]


class _Seen(Exception):
    """Stops a document's translation once its texts are known."""


def _prose(translate_with: Callable[[Translate], object]) -> str:
    """The text that a document would have translated."""
    seen: list[str] = []

    def note(texts: list[str]) -> list[str]:
        seen.extend(texts)
        raise _Seen

    with suppress(_Seen):
        translate_with(note)
    return " ".join(seen)


def _prose_of_html(text: str) -> str:
    return _prose(lambda note: translate_html([text], note))
