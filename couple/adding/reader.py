"""The recipe of `--reader`: a pretrained encoder reads the new languages, and only its bridge trains."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from pathlib import Path

from couple.adding.corpus import Reading, machine_side
from couple.adding.holdout import scored
from couple.adding.options import Addition, Effort
from couple.adding.recipe import Recipe
from couple.adding.rounds import Round
from couple.console import say, warn
from couple.pretrained.files import ModelFiles
from couple.pretrained.source import Source
from couple.runs.artifact import Artifact
from couple.spec.schema import FORMAT_VERSION, CorpusSpec, Data, ModelSpec, Spec, Training
from langbins.directions import Direction, listed
from langbins.errors import InputError
from langbins.languages import best_match, english_name
from langbins.table import Table

# A few pairs in a new language are drawn more often than their share of the data.
_TEMPERATURE = 2.0


def scored_directions(
    addition: Addition, spec: Spec, tables: Sequence[Table]
) -> tuple[list[Direction], str | None]:
    """The directions that a finished run is scored on, and their route if it is not the usual one.

    They are those from the new languages or, where the validation rows have none, those that trained.
    """
    held = scored(tables, [one for corpus in spec.data.valid for one in corpus.directions or []])
    own = [one for one in held if best_match(one.source, addition.languages)]
    if own or not held:
        return own, None
    writer = _writer(addition.model, held[0].target)
    alike = [one for one in held if _writer(addition.model, one.target) == writer]
    return alike, f"{list(spec.models)[-1]}:{writer}"


@dataclass(frozen=True)
class ReaderRecipe(Recipe):
    """The directions that train a reader's bridge. They need not hold the languages that it is there for."""

    @cached_property
    def directions(self) -> list[Direction]:
        return list(dict.fromkeys(one for reading in self.data for one in self._paired(reading)))

    @property
    def taught(self) -> list[Direction]:
        return list(dict.fromkeys(one for reading in self.data for _, one in self._lessons(reading)))

    @property
    def untrained(self) -> list[str]:
        """The languages that the data lacks."""
        sources = [one.source for one in (*self.directions, *self.taught)]
        return [code for code in self.languages if not any(best_match(one, [code]) for one in sources)]

    @property
    def served(self) -> list[Direction]:
        """The directions from the languages into each target that trains."""
        targets = dict.fromkeys(one.target for one in (*self.directions, *self.taught))
        pairs = (Direction(source, target) for source in self.languages for target in targets)
        return [one for one in pairs if not best_match(one.source, [one.target])]

    @property
    def unused(self) -> list[str]:
        return [reading.table.name for reading in self.data if not list(self._corpora(reading))]

    def spec(self) -> Spec:
        self._require_possible()
        trained, name = [*self.directions, *self.taught], self._name
        reads = list(dict.fromkeys([*self.untrained, *(one.source for one in trained)]))
        reader = ModelSpec(reads=reads, writes=[], train="none").with_values(from_=self.addition.reader)
        models = self.base.models | {name: reader}
        if self._is_unnamed:
            # It would otherwise be taken to read the new languages too.
            sources = [one.source for one in trained if not self._is_new(one.source)]
            sides = {"reads": sources, "writes": [one.target for one in trained]}
            models["anchor"] = models["anchor"].with_values(**{key: sorted(set(sides[key])) for key in sides})
        if self._adapts_writer:
            # The reader takes every source, but for what the model translates as a teacher.
            pivots = {pivot for reading in self.data for pivot, _ in self._lessons(reading)}
            models["anchor"] = models["anchor"].with_values(train="lora", reads=sorted(pivots))
        # The languages that an earlier model reads reach the reader only by a route of their own.
        routes = list(dict.fromkeys(f"{name}:{_writer(self.addition.model, one.target)}" for one in trained))
        train = [entry for reading in self.data for entry in self._corpora(reading)]
        training = Training(temperature=_TEMPERATURE) if len(trained) > 1 else Training()
        return Spec(models=models, data=Data(train=train, routes=routes), training=training)

    def validating(self, corpus: CorpusSpec) -> CorpusSpec:
        """Has a validation corpus score the zero-shot directions too, where it holds them."""
        directions = dict.fromkeys([*self.directions, *self.taught, *self.served])
        return corpus.with_values(directions=list(map(str, directions)))

    def round(self, spec: Spec, run: Path) -> Round:
        stored = spec.as_json(given_only=True) | {"format_version": FORMAT_VERSION}
        return Round(str(run), "the reader's bridge", stored, 1)

    def announce(self) -> None:
        addition, trained = self.addition, [*self.directions, *self.taught]
        say(f"Adding {addition.named} to {addition.model.name}, to be read by {addition.reader}.")
        parts = (
            "A bridge and adapters on the writer train"
            if self._adapts_writer
            else "Only the bridge between them trains"
        )
        say(f"{parts}, on {listed(trained)}.")
        if self.taught:
            say(f"{addition.model.name} makes the translations for {listed(self.taught)}.")
        if untested := [one for one in self.served if one not in trained]:
            say(
                f"Zero-shot, since no pair trains them: {listed(untested)}. They work only if the reader "
                "was pretrained on their source language."
            )
        for name in self.unused:
            warn(f"{name} is not used, since it holds none of these directions.")

    @property
    def _name(self) -> str:
        name = "reader"
        while name in self.base.models:
            name += "-2"
        return name

    @property
    def _is_unnamed(self) -> bool:
        """True if the model is a published one that does not name its languages."""
        return None in (self.base.reads, self.base.writes)

    @property
    def _adapts_writer(self) -> bool:
        """A bridge into a frozen decoder-only model learns far more slowly. A run's models stay frozen."""
        return self.addition.model.kind == "model" and not self.base.has_encoder

    def _is_new(self, code: str) -> bool:
        return best_match(code, self.languages) is not None

    def _is_in(self, code: str, side: list[str] | None) -> bool:
        return not self._is_new(code) if side is None else best_match(code, side) is not None

    def _paired(self, reading: Reading) -> list[Direction]:
        """The corpus's directions from a language that the reader or the anchor has, into a written one."""
        pairs = map(Direction._make, permutations(reading.table.columns, 2))
        return [
            one
            for one in pairs
            if self._is_new(one.source) or self._is_in(one.source, self.base.anchor_reads)
            if self._is_in(one.target, self.base.writes)
        ]

    @cached_property
    def _wanted(self) -> list[str]:
        """The targets to teach: those of --teach, and a run's added languages that the data lacks."""
        model, base, paired = self.addition.model, self.base, [one.target for one in self.directions]
        others = list(base.models)[1:]
        added = [code for name in others for code in model.manifest().learned(name).writes]
        wanted = [*self.addition.teach, *(code for code in added if not best_match(code, paired))]
        return list(dict.fromkeys(wanted))

    def _lessons(self, reading: Reading) -> Iterator[tuple[str, Direction]]:
        """Yields each direction whose target the model makes for a corpus, and the language it translates."""
        columns, base = reading.table.columns, self.base
        pivot = next((code for code in columns if self._is_in(code, base.anchor_reads)), None)
        if pivot is None:
            return
        targets = [code for code in self._wanted if not best_match(code, columns)]
        if not (targets or self._paired(reading)):
            usual = (*(one.target for one in self.directions), "en", "de", "fr", *(base.writes or []))
            targets = [
                code for code in usual if self._is_in(code, base.writes) and not best_match(code, columns)
            ][:1]
        for target in targets:
            sources = (code for code in columns if code == pivot or self._is_new(code))
            yield from ((pivot, Direction(source, target)) for source in sources)

    def _corpora(self, reading: Reading) -> Iterator[CorpusSpec]:
        if paired := self._paired(reading):
            entry = reading.entry({code for one in paired for code in one})
            yield entry.with_values(directions=list(map(str, paired)))
        lessons: dict[Direction, list[Direction]] = {}
        for pivot, one in self._lessons(reading):
            lessons.setdefault(Direction(pivot, one.target), []).append(one)
        for made, own in lessons.items():
            side, entry = machine_side(made, self.base.teacher), reading.entry({one.source for one in own})
            yield entry.with_values(directions=list(map(str, own)), translate=side)

    def _require_possible(self) -> None:
        addition, base = self.addition, self.base
        others = {
            "like": addition.like,
            "method": addition.method,
            "dictionary": addition.dictionaries,
            "monolingual": addition.monolingual,
            "corrections": addition.corrections,
            "effort": addition.effort is not Effort.normal,
        }
        if given := [f"--{option}" for option, value in others.items() if value]:
            raise InputError(
                f"--reader trains only a bridge, so it takes no {' or '.join(given)}. Give all text as "
                "--data, and another length as --set training.epochs=N."
            )
        locations = addition.model.locations
        place = locations.get(self._name) or locations.get(addition.reader or "") or addition.reader or ""
        if Artifact.named(place).kind != "model":
            raise InputError(
                f"--reader takes a published model or its folder, and {addition.reader} is a run."
            )
        assets = ModelFiles.published(Source(name=place))
        named, _ = assets.published_languages()
        if lacking := [code for code in self.languages if named and not best_match(code, named)]:
            raise InputError(
                f"{addition.reader} does not read {', '.join(lacking)}. Give a --reader that does."
            )
        if assets.family.source_as == "text":
            raise InputError(
                f"{addition.reader} is decoder-only, so it has no encoder. Give --reader one such as XLM-R."
            )
        # A reader takes pt-BR over from a model that has pt, but not no from one that has nb.
        served = {code: best_match(code, base.reads or []) for code in self.languages}
        if known := [code for code, own in served.items() if own and (own == code or "-" not in code)]:
            raise InputError(
                f"{addition.model.name} reads {', '.join(known)} already, so the reader would be idle. "
                "Leave it out of --language or, to train a reader anew, give the MODEL that lacks it, "
                "and all the data."
            )
        for code in addition.teach:
            if not base.can_write(code):
                raise InputError(
                    f"{addition.model.name} cannot teach {english_name(code)}, which it does not write. "
                    "Leave it out of --teach."
                )
            if not any(one.target == code for one in (*self.directions, *self.taught)):
                raise InputError(f"--teach {code} needs text in a language that {addition.model.name} reads.")
        if not (self.directions or self.taught):
            held = "; ".join(f"{x.name} holds {', '.join(x.columns) or 'no text'}" for x in self.tables)
            raise InputError(
                f"Nothing can train the reader's bridge: {held}. Give translations into a language that "
                f"{addition.model.name} writes, or text in one that it reads."
            )


def _writer(model: Artifact, language: str) -> str:
    if model.kind == "model":
        return "anchor"
    manifest = model.manifest()
    return next(name for name in manifest.models if best_match(language, manifest.learned(name).writes))
