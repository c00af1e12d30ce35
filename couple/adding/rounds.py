"""The runs that an addition trains, one after another: those of back-translation, and then its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from couple.adding.base import Base
from couple.adding.corpus import Reading, files_of, machine_side
from couple.adding.dictionary import amount_of_text
from couple.adding.family import paired_text
from couple.adding.holdout import scored
from couple.adding.options import Effort
from couple.adding.previous import going_on, trained_parts, with_first_teachers
from couple.adding.recipe import Recipe
from couple.console import quoted
from couple.runs.inputs import round_folder
from couple.runs.run import Run
from couple.spec import defaults
from couple.spec.schema import FORMAT_VERSION, CorpusSpec, Derive, ModelSpec, Spec
from langbins.corpus import Corpus
from langbins.directions import Direction, listed
from langbins.errors import InputError
from langbins.languages import best_match, english_name
from langbins.store import Store

_LETTERS_PER_TOKEN = 3.5
_FEWEST_STEPS = 10


@dataclass(frozen=True)
class Round:
    """One run of an addition. It is stored, and travels between processes, as JSON."""

    folder: str
    purpose: str
    spec: dict[str, Any]
    # The relative cost of training and of back-translation, for the time estimate.
    training: float
    translating: float = 0
    # A model that goes on from the round before takes this share of its rate.
    rate_share: float = 1


def monolingual_reading(corpus: Corpus, languages: Sequence[str], base: Base, store: Store) -> Reading:
    """A file that does not name its language is taken to hold the one that is added, if only one is."""
    try:
        reading = Reading.of(corpus, languages, base.usual_code, store)
    except InputError:
        reading = Reading.of(replace(corpus, languages=(languages[0],)), languages, base.usual_code, store)
        if len(languages) > 1:
            raise InputError(
                f"It is not clear which of {', '.join(languages)} {corpus.name} holds. "
                f"Name its language, as in --monolingual {languages[0]}={quoted(corpus.paths[0])}."
            ) from None
    columns = reading.table.columns
    if len(columns) > 1:
        raise InputError(f"{corpus.name} holds {', '.join(columns)}. Give translations as --data.")
    if not any(column.present.any() for column in columns.values()):
        raise InputError(f"{corpus.name} holds no text. Leave it out of --monolingual.")
    return reading


def has_begun(folder: Path | str) -> bool:
    """True if the run has saved a step. One whose only checkpoint holds its starting weights begins anew."""
    return any(Run(Path(folder)).steps())


@dataclass(frozen=True)
class Rounds:
    """Works the rounds out from `spec`, which trains on the real pairs and has the user's settings."""

    recipe: Recipe
    spec: Spec
    monolingual: Sequence[Reading]
    run: Path
    usual: defaults.AddingDefaults

    def all(self) -> list[Round]:
        effort, directions, usual = self.recipe.addition.effort, self.recipe.directions, self.usual
        if self._counts_steps(self.spec):
            # The data of a family that is improved goes beyond the languages that were named.
            tables = self.recipe.sentences
            patterns = {one for corpus in self.spec.data.train for one in corpus.directions or ["*:*"]}
            directions = scored(tables, list(patterns))
        if not self.monolingual:
            return [self._round(self.run, "the real pairs", self.spec, directions, usual.length[effort])]
        rounds = self._ways_back()
        mixed = self._with_made(self.spec, rounds[-1].folder if rounds else self.recipe.base.teacher)
        folder, purpose = round_folder(self.run, len(rounds)), "the real pairs and the back-translated text"
        rounds.append(self._round(folder, purpose, mixed, directions, usual.mixed_length[effort], True))
        last = _going_on(self.spec, folder)
        return [
            *rounds,
            self._round(self.run, "the real pairs alone", last, directions, usual.going_on_length),
        ]

    @cached_property
    def _helped(self) -> list[Direction]:
        """For each monolingual corpus, the direction into its language that has the most pairs.

        Another added language is its source only if nothing else is.
        """
        found, family = [], self.recipe.family.languages
        for table in (reading.table for reading in self.monolingual):
            [language] = table.columns
            into = [one for one in self.recipe.directions if best_match(language, [one.target])]
            if not into:
                raise InputError(
                    f"{table.name} holds {english_name(language)}, and back-translation helps only a "
                    f"direction into that language. This run trains {listed(self.recipe.directions)}: "
                    "leave the file out."
                )
            found.append(max(into, key=lambda one: (one.source not in family, self._real_text([one]))))
        return found

    def _ways_back(self) -> list[Round]:
        """The runs that learn to translate the monolingual text. There are none if the model can already."""
        base, usual, models, data = self.recipe.base, self.usual, self.spec.models, self.spec.data
        back = list(dict.fromkeys(Direction(one.target, one.source) for one in self._helped))
        if not set(back) <= set(self.recipe.directions):
            if all(base.can_read(one.source) and base.can_write(one.target) for one in back):
                return []
            models = _models_for(back, models)
        elif not any(base.anchor_can_read(one.source) for one in back):
            models = {name: _without_adapted_encoder(model) for name, model in models.items()}
        train, valid = map(_for_any_direction, (data.train, data.valid))
        data = data.with_values(train=train, valid=valid, directions=list(map(str, back)), routes=[])
        spec, first = (
            _without_stages(self.spec.with_values(models=models, data=data)),
            round_folder(self.run, 0),
        )
        rounds = [self._round(first, f"the way back, {listed(back)}", spec, back, usual.way_back_length)]
        # Only text in the other language too gives the way back something new to learn from.
        if self.recipe.addition.effort is Effort.best and set(self._helped) == set(back):
            spec = self._with_made(_going_on(spec, first), str(first))
            purpose = "the way back again, with the translations of round 1"
            rounds.append(
                self._round(round_folder(self.run, 1), purpose, spec, back, usual.going_on_length, True)
            )
        return rounds

    def _with_made(self, spec: Spec, teacher: str) -> Spec:
        """Adds each monolingual corpus, as the target of the teacher's translation of it."""
        made = [
            reading.entry().with_values(
                translate=machine_side(Direction(helped.target, helped.source), teacher),
                directions=[str(helped)],
                weight=self._made_weight,
            )
            for reading, helped in zip(self.monolingual, self._helped, strict=True)
        ]
        return spec.with_values(data=spec.data.with_values(train=[*spec.data.train, *made]))

    @cached_property
    def _made_weight(self) -> float:
        """The weight is higher where whole epochs of so much text would repeat the real pairs too often."""
        real, made, given = (
            self._real_text(list(set(self._helped))),
            self._monolingual_text,
            self.spec.training,
        )
        drawn = float(self.usual.made_to_real * real)
        if not (given.steps or self._counts_steps(self.spec)):
            repeats = self._usual_epochs(self.spec, real) / (given.epochs or 1)
            drawn = max(drawn, (real + made) / repeats - real)
        return min(float(f"{drawn / made:.2g}"), 1.0) or 1.0

    def _round(
        self,
        folder: Path,
        purpose: str,
        spec: Spec,
        directions: Sequence[Direction],
        length: float,
        translates: bool = False,
    ) -> Round:
        """`length` is a multiple of the default. A length that the user has set stays."""
        given, made, costs = spec.training, self._monolingual_text * translates, (1, 0)
        if self._counts_steps(spec):
            text, added = self._family_length(spec, directions, length, made)
            spec, costs = spec.with_values(training=given.with_values(**added)), (text, made)
        elif not given.steps:
            real = self._real_text(directions)
            passes = length * self._usual_epochs(spec, real)
            if made:
                # An epoch draws as much text as there is, so under a weight it repeats the real pairs.
                passes *= (real + self._made_weight * made) / (real + made)
            epochs = given.epochs or max(round(passes), 1)
            costs = (real + made) * epochs, made
            if length != 1 or made:
                added = {"epochs": epochs}
                if not given.epochs and spec.data.valid:
                    added |= defaults.with_default_length(epochs, given.model_fields_set, may_grow=length > 1)
                if made and not (given.tokens_per_step or given.sentences_per_step):
                    added["tokens_per_step"] = defaults.mixed_step(
                        _tokens(real), _tokens(real + made), epochs
                    )
                spec = spec.with_values(training=given.with_values(**added))
        stored = spec.as_json(given_only=True) | {"format_version": FORMAT_VERSION}
        return Round(str(folder), purpose, stored, *costs, self.usual.going_on_rate)

    def _counts_steps(self, spec: Spec) -> bool:
        """A family's length is counted in steps, since one epoch over all its directions may be too long."""
        given = spec.training
        return len(self.recipe.family.languages) > 1 and not (
            given.steps or given.epochs or given.sentences_per_step
        )

    def _family_length(
        self, spec: Spec, directions: Sequence[Direction], length: float, made: int
    ) -> tuple[int, dict[str, Any]]:
        """Returns the text to train on, and the settings. Each language gets its usual passes."""
        family, tables, given = self.recipe.family, self.recipe.sentences, spec.training
        drawn = family.drawn_text(tables, directions)
        count = len(set(family.languages) & {code for one in directions for code in one}) or 1
        passes = length * self._usual_epochs(spec, drawn // count)
        others = self._other_text(spec, directions)
        text = round(passes * (drawn + others + (made and self._made_weight * made)))
        step = given.tokens_per_step or defaults.tokens_per_step(_tokens(drawn))
        epochs = text / max(sum(paired_text(table, directions) for table in tables) + others + made, 1)
        steps = max(_tokens(text) // step, _FEWEST_STEPS)
        settings = defaults.with_steps(
            steps, epochs, given.model_fields_set, may_grow=length >= 1 and not made
        )
        return text, settings | {"tokens_per_step": step}

    def _other_text(self, spec: Spec, directions: Sequence[Direction]) -> float:
        """About how much a pass draws of the dictionaries and of the taught directions."""
        recipe, named = self.recipe, {one for corpus in spec.data.train for one in corpus.directions or []}
        words = recipe.family.drawn_text([each.table for each in recipe.dictionaries], directions)
        taught = [Direction(one.source, one.source) for one in recipe.taught if str(one) in named]
        return recipe.dictionary_weight * words + self._real_text(taught)

    def _usual_epochs(self, spec: Spec, text: int) -> int:
        """The default length of a run on so much target text."""
        step = spec.training.tokens_per_step or defaults.tokens_per_step(_tokens(text))
        is_new = any(model.new for model in spec.models.values())
        return defaults.epochs(
            max(_tokens(text) // step, 1), has_new_model=is_new, lengths=self.usual.run_length
        )

    def _real_text(self, directions: Sequence[Direction]) -> int:
        return sum(
            amount_of_text(table.columns[one.target])
            for table in self.recipe.sentences
            for one in directions
            if set(one) <= table.columns.keys()
        )

    @cached_property
    def _monolingual_text(self) -> int:
        return sum(amount_of_text(own) for each in self.monolingual for own in each.table.columns.values())


def _tokens(text: int) -> int:
    return max(round(text / _LETTERS_PER_TOKEN), 1)


def _for_any_direction(corpora: Sequence[CorpusSpec]) -> list[CorpusSpec]:
    """The corpora of real pairs, each once, without their `directions`."""
    found: dict[object, CorpusSpec] = {}
    for corpus in corpora:
        if not corpus.translate:
            key = frozenset(files_of(corpus)), corpus.dataset, *(corpus.languages or ())
            found.setdefault(key, corpus.with_values(directions=None))
    return list(found.values())


def _models_for(back: Sequence[Direction], models: Mapping[str, ModelSpec]) -> dict[str, ModelSpec]:
    """The frozen anchor, and a model derived from it for directions that the addition's own cannot serve."""
    name, anchor = next(iter(models.items()))
    frozen = ModelSpec(train="none").with_values(
        from_=anchor.from_, revision=anchor.revision, prompt=anchor.prompt
    )
    reads, writes = (sorted(set(side)) for side in zip(*back, strict=True))
    # It trains too briefly to gain from dropout.
    derive = Derive.model_validate({"from": name, "adapt_encoder": False})
    return {name: frozen, "way-back": ModelSpec(derive=derive, reads=reads, writes=writes, dropout=0)}


def _without_adapted_encoder(model: ModelSpec) -> ModelSpec:
    return model.with_values(derive=model.derive and model.derive.with_values(adapt_encoder=False))


def _going_on(spec: Spec, folder: Path) -> Spec:
    """The spec, with its trained models taken from a round."""
    models = {
        name: going_on(folder, name, model, parts) if (parts := trained_parts(spec, name)) else model
        for name, model in spec.models.items()
    }
    data = spec.data.with_values(train=with_first_teachers(spec.data.train, spec))
    return _without_stages(spec.with_values(models=models, data=data))


def _without_stages(spec: Spec) -> Spec:
    return spec.with_values(training=spec.training.with_values(stages=[]))
