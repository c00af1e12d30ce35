"""The runs that an addition trains, one after another: those of back-translation, and then its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from couple.adding.corpus import Reading
from couple.adding.dictionary import amount_of_text
from couple.adding.options import Effort
from couple.adding.previous import going_on, trained_parts, with_first_teachers
from couple.adding.recipe import Recipe
from couple.runs.inputs import INPUTS
from couple.runs.run import Run
from couple.spec import defaults
from couple.spec.loading import load_spec
from langbins.corpus import Corpus
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match, english_name
from langbins.store import Store

# How often a round sees the real pairs, as a multiple of the default length.
_LENGTH = {Effort.quick: 1 / 3, Effort.normal: 1.0, Effort.best: 2.0}
_MIXED_LENGTH = {Effort.normal: 2 / 3, Effort.best: 1.0}
_WAY_BACK_LENGTH = 1 / 2
_GOING_ON_LENGTH = 1 / 3
# How much machine-made text is drawn for each real text, where there is more than that.
_MADE_TO_REAL = 2
_LETTERS_PER_TOKEN = 3.5

Json = dict[str, Any]


@dataclass(frozen=True)
class Round:
    """One run of an addition. It travels between processes as JSON."""

    folder: str
    purpose: str
    spec: Json
    # What it trains on and what it translates first, in any unit that an addition's rounds share.
    training: float
    translating: float = 0


def monolingual_reading(corpus: Corpus, recipe: Recipe, store: Store) -> Reading:
    """A file that does not name its language is taken to hold the one that is added."""
    language = recipe.addition.language
    try:
        reading = Reading.of(corpus, language, recipe.base.usual_code, store)
    except InputError:
        reading = Reading.of(replace(corpus, languages=(language,)), language, recipe.base.usual_code, store)
    columns = reading.table.columns
    if len(columns) > 1:
        raise InputError(f"{corpus.name} holds {', '.join(columns)}. Give translations as --data.")
    if not any(column.present.any() for column in columns.values()):
        raise InputError(f"{corpus.name} holds no text. Leave it out of --monolingual.")
    return reading


def round_folders(run: Run) -> list[Path]:
    return sorted((run.path / INPUTS).glob("round-*"))


def has_begun(folder: Path | str) -> bool:
    """A run whose only checkpoint holds its starting weights begins anew."""
    return any(Run(Path(folder)).steps())


@dataclass(frozen=True)
class Rounds:
    """Works the rounds out from `spec`, which trains on the real pairs and has the user's settings."""

    recipe: Recipe
    spec: Json
    monolingual: Sequence[Reading]
    run: Path

    def all(self) -> list[Round]:
        effort, directions = self.recipe.addition.effort, self.recipe.directions
        if not self.monolingual:
            return [self._round(self.run, "the real pairs", self.spec, directions, _LENGTH[effort])]
        rounds = self._ways_back()
        teacher = rounds[-1].folder if rounds else self.recipe.base.teacher
        mixed = self._with_made(self.spec, teacher)
        purpose = "the real pairs and the back-translated text"
        rounds.append(
            self._round(self._folder(len(rounds)), purpose, mixed, directions, _MIXED_LENGTH[effort], True)
        )
        last = _going_on(self.spec, rounds[-1].folder)
        return [*rounds, self._round(self.run, "the real pairs alone", last, directions, _GOING_ON_LENGTH)]

    @cached_property
    def _helped(self) -> dict[int, Direction]:
        """For each monolingual corpus, the direction into its language that has the most pairs."""
        found = {}
        for index, table in enumerate(reading.table for reading in self.monolingual):
            [language] = table.columns
            into = [one for one in self.recipe.directions if best_match(language, [one.target])]
            if not into:
                raise InputError(
                    f"{table.name} holds {english_name(language)}, and back-translation helps only a "
                    f"direction into that language. This run trains {_listed(self.recipe.directions)}: "
                    "leave the file out."
                )
            found[index] = max(into, key=lambda one: self._real_text([one]))
        return found

    def _ways_back(self) -> list[Round]:
        """The runs that learn to translate the monolingual text. None if the model can already."""
        base, helped = self.recipe.base, list(self._helped.values())
        back = list(dict.fromkeys(Direction(one.target, one.source) for one in helped))
        models = self.spec["models"]
        if not set(back) <= set(self.recipe.directions):
            if all(base.can_read(one.source) and base.can_write(one.target) for one in back):
                return []
            models = _models_for(back, models)
        elif not any(base.anchor_can_read(one.source) for one in back):
            models = {name: _without_adapted_encoder(model) for name, model in models.items()}
        data = {key: value for key, value in self.spec["data"].items() if key != "routes"}
        for use in ("train", "valid"):
            real = (corpus for corpus in data[use] if not corpus.get("translate"))
            data[use] = [corpus | {"directions": None} for corpus in real]
        data["directions"] = list(map(str, back))
        spec = _without_stages(self.spec | {"models": models, "data": data})
        purpose = f"the way back, {_listed(back)}"
        rounds = [self._round(self._folder(0), purpose, spec, back, _WAY_BACK_LENGTH)]
        # Only text in the other language too gives the way back something new to learn from.
        if self.recipe.addition.effort is Effort.best and set(helped) == set(back):
            spec = self._with_made(_going_on(spec, rounds[0].folder), rounds[0].folder)
            purpose = "the way back again, with the translations of round 1"
            rounds.append(self._round(self._folder(1), purpose, spec, back, _GOING_ON_LENGTH, True))
        return rounds

    def _with_made(self, spec: Json, teacher: str) -> Json:
        """With each monolingual corpus, translated by the teacher, as the target of its translation."""
        made = [
            reading.entry()
            | {
                "translate": {"direction": f"{helped.target}:{helped.source}", "with": teacher},
                "directions": [str(helped)],
                "weight": self._made_weight,
            }
            for reading, helped in zip(self.monolingual, self._helped.values(), strict=True)
        ]
        return spec | {"data": spec["data"] | {"train": [*spec["data"]["train"], *made]}}

    @cached_property
    def _made_weight(self) -> float:
        """Higher where there is so much text that whole epochs would repeat the real pairs too often."""
        real, made = self._real_text(list(set(self._helped.values()))), self._monolingual_text
        given, drawn = self.spec.get("training") or {}, float(_MADE_TO_REAL * real)
        if not given.get("steps"):
            repeats = _usual_epochs(self.spec, real) / (given.get("epochs") or 1)
            drawn = max(drawn, (real + made) / repeats - real)
        return min(float(f"{drawn / made:.2g}"), 1.0) or 1.0

    def _round(
        self,
        folder: Path,
        purpose: str,
        spec: Json,
        directions: Sequence[Direction],
        length: float,
        translates: bool = False,
    ) -> Round:
        """A length that the user has set stays, and so does that of a run which has begun."""
        given, made = spec.get("training") or {}, self._monolingual_text * translates
        if given.get("steps"):
            return Round(str(folder), purpose, spec, 1)
        real = self._real_text(directions)
        passes = length * _usual_epochs(spec, real)
        if made:
            # An epoch draws as much text as there is, so under a weight it repeats the real pairs.
            passes *= (real + self._made_weight * made) / (real + made)
        epochs = given.get("epochs") or max(round(passes), 1)
        if (length != 1 or made) and not has_begun(folder):
            added: Json = {"epochs": epochs}
            if not given.get("epochs") and spec["data"].get("valid"):
                added |= defaults.with_default_length(epochs, given, may_grow=length > 1)
            if made and {"tokens_per_step", "sentences_per_step"}.isdisjoint(given):
                added["tokens_per_step"] = defaults.mixed_step(_tokens(real), _tokens(real + made), epochs)
            spec = spec | {"training": given | added}
        return Round(str(folder), purpose, spec, (real + made) * epochs, made)

    def _folder(self, index: int) -> Path:
        return self.run / INPUTS / f"round-{index + 1}"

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


def _usual_epochs(spec: Json, text: int) -> int:
    """The default length of a run on so much target text."""
    step = (spec.get("training") or {}).get("tokens_per_step") or defaults.tokens_per_step(_tokens(text))
    is_new = any(model.get("new") is not None for model in spec["models"].values())
    return defaults.epochs(max(_tokens(text) // step, 1), has_new_model=is_new)


def _models_for(back: Sequence[Direction], models: Json) -> Json:
    """A model for directions that the addition's own cannot serve, derived from the frozen anchor."""
    name, anchor = next(iter(models.items()))
    frozen = {key: anchor[key] for key in ("from", "revision", "prompt") if key in anchor} | {"train": "none"}
    reads, writes = (sorted(set(side)) for side in zip(*back, strict=True))
    # It trains too briefly to gain from dropout.
    way_back = {"derive": {"from": name}, "reads": reads, "writes": writes, "dropout": 0}
    return {name: frozen, "way-back": way_back}


def _without_adapted_encoder(model: Json) -> Json:
    if not model.get("derive"):
        return model
    return model | {
        "derive": {key: value for key, value in model["derive"].items() if key != "adapt_encoder"}
    }


def _going_on(spec: Json, folder: str) -> Json:
    """The spec, with its trained models taken from a round."""
    loaded = load_spec(spec)
    models = {
        name: going_on(Path(folder), name, model, parts)
        for name, model in loaded.models.items()
        if (parts := trained_parts(loaded, name))
    }
    data = spec["data"] | {"train": with_first_teachers(spec["data"]["train"], loaded)}
    return _without_stages(spec | {"models": spec["models"] | models, "data": data})


def _without_stages(spec: Json) -> Json:
    training = {key: value for key, value in (spec.get("training") or {}).items() if key != "stages"}
    return spec | {"training": training}


def _listed(directions: Sequence[Direction]) -> str:
    return ", ".join(map(str, directions))
