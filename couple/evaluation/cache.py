"""The cache of `evaluate`'s translations, each under a key of all that it depends on."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from couple.console import say, warn
from couple.distributed.group import ProcessGroup
from couple.evaluation.references import References
from couple.pretrained.fingerprint import unchecked_files
from couple.progress import ProgressBar
from couple.runs import checkpoint
from couple.translate.translator import Decoding, Remarks, Translator
from couple.versions import package_version
from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.table import digest

# Raise it with any change that makes the same weights give other translations.
_DECODING_VERSION = 4
_PACKAGES = ("couple", "torch", "transformers", "sentencex", "ctranslate2")
# The route of a direction, or those of its two halves.
Legs = dict[Direction, Route]


class Translations(NamedTuple):
    """A test set's translations, and the file that holds them."""

    lines: list[str]
    # None where it could not be written.
    file: str | None


class TranslationCache:
    """A folder of translations and scores. One that is read-only costs a warning, never the scores."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._failed = folder, False

    def write(self, name: str, text: str) -> str | None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            checkpoint.replace_text(self.folder / name, text)
        except (OSError, InputError):
            if not self._failed:
                warn(f"Cannot write to {self.folder}, so the translations are not kept.")
            self._failed = True
            return None
        return str(self.folder / name)


@dataclass(frozen=True)
class CachedTranslator:
    """A translator that translates a test set only if the cache lacks it."""

    name: str
    weights: str
    translator: Translator
    decoding: Decoding
    cache: TranslationCache
    group: ProcessGroup

    def legs(self, direction: Direction, wanted: str | None = None, *, direct: bool = False) -> Legs:
        try:
            if direct:
                return {direction: self.translator.framing(direction, wanted).route}
            return {
                each.direction: each.route
                for each in self.translator.chain(direction, wanted).said().framings
            }
        except InputError as error:
            raise InputError(f"{self.name} cannot translate {direction}. {error}") from None

    def along(self, references: References, legs: Legs) -> Translations:
        """Translates by one leg, or by two through a pivot. Only the last is asked for a variety."""
        *before, (last, route) = legs.items()
        for first, own in before:
            plain: list[str | None] = [None] * len(references.sources)
            between = self.translate(replace(references, direction=first, varieties=plain), own)
            references = replace(references, direction=last, sources=between.lines)
        return self.translate(references, route)

    def translate(self, references: References, route: Route) -> Translations:
        label, stem = f"{self.name} {references.direction}", self._stem(references, route)
        if kept := self.group.on_first(lambda: self._read(stem)):
            lines, warnings, file = kept
        else:
            say(f"{label}: translating {len(references.sources):,} rows")
            remarks = Remarks()
            with ProgressBar(label, len(references.sources)).shown() as advance:
                lines = references.translated(self.translator, route, self.decoding, remarks, advance)
            warnings = list(remarks.messages())
            file = self.group.on_first(lambda: self._write(stem, lines, warnings))
        for message in warnings:
            warn(f"{label}: {message}")
        return Translations(lines, file)

    def _stem(self, references: References, route: Route) -> str:
        groups = references.by_framing(self.translator.router, route)
        frames = [(framing.source.prefix, framing.target.prefix, rows) for framing, rows in groups]
        models = self.translator.router.manifest.models.values()
        settings = [
            unchecked_files(model.source for model in models),
            self.decoding.beams,
            self.decoding.split,
            self.group.device.type,
            os.environ.get("COUPLE_TRANSLATION_PRECISION"),
            [_DECODING_VERSION, *map(package_version, _PACKAGES)],
        ]
        key = digest(self.weights, references.direction, route, frames, references.sources, settings)
        return f"{'-'.join(references.direction)}.{key[:16]}"

    def _read(self, stem: str) -> list[Any] | None:
        """Returns the kept lines, warnings and path. A file that was edited is set aside, and not served."""
        file = self.cache.folder / f"{stem}.txt"
        with suppress(OSError, ValueError, KeyError, TypeError):
            facts = checkpoint.read_json(file.with_suffix(".json"))
            lines = file.read_text(encoding="utf-8", errors="replace").split("\n")[:-1]
            if facts["digest"] == digest(lines):
                return [lines, facts["warnings"], str(file)]
            edited = file.rename(file.with_suffix(f".edited-{digest(lines)[:8]}.txt"))
            warn(f"{file} was edited, so it is translated again. The edited file is now {edited.name}.")
        return None

    def _write(self, stem: str, lines: list[str], warnings: list[str]) -> str | None:
        facts = {"by": self.name, "beams": self.decoding.beams, "digest": digest(lines), "warnings": warnings}
        self.cache.write(f"{stem}.json", checkpoint.as_text(facts))
        return self.cache.write(f"{stem}.txt", "".join(f"{line}\n" for line in lines))
