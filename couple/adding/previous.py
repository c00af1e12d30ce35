"""The earlier training of a language, which `add-language` goes on from where its MODEL has the language."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path

from couple.adding.base import model_of_run
from couple.adding.corpus import files_of
from couple.adding.options import Method
from couple.models.config import Manifest
from couple.prepare.corpora import cleaning_of, read_corpora
from couple.prepare.machine_text import with_kept_text
from couple.runs.artifact import Artifact
from couple.runs.run import Run
from couple.runs.state import SavedState
from couple.spec.schema import CorpusSpec, Data, ModelSpec, RunModel, Spec
from couple.spec.values import Trained
from langbins.directions import Direction, matches
from langbins.errors import InputError
from langbins.languages import best_match
from langbins.store import Store


@dataclass(frozen=True)
class Previous:
    """The model of a run or a pack that has learned a language, and how it learned it."""

    artifact: Artifact
    manifest: Manifest
    name: str
    # The run that last trained the model, and its name there. A pack has none.
    home: Run | None
    home_name: str
    # The runs since then. They held it frozen, and may have trained other models on directions that use it.
    later: Sequence[Run]

    @staticmethod
    def of(artifact: Artifact, languages: Sequence[str]) -> "Previous | None":
        """The model that has learned any of these languages. They must not be spread over several."""
        if artifact.kind == "model":
            return None
        manifest = artifact.manifest()
        learners = {code: name for code in languages if (name := _learner(manifest, code))}
        if not learners:
            return None
        name, *others = dict.fromkeys(learners.values())
        if others:
            held = ", ".join(f'{code} in "{model}"' for code, model in learners.items())
            raise InputError(f"{artifact.name} has {held}. Improve one of these models at a time.")
        home, home_name, later = artifact.run, name, []
        while home and not trained_parts(spec := home.spec(), home_name):
            later.append(home)
            if isinstance(origin := spec.models[home_name].from_, RunModel):
                home, home_name = Artifact.named(origin.run).run, origin.model
            else:
                home = None
        return Previous(artifact, manifest, name, home, home_name, later)

    def has(self, language: str) -> bool:
        return _learner(self.manifest, language) == self.name

    @property
    def added_languages(self) -> list[str]:
        """The languages that were added with the model. An anchor that was trained from scratch has none."""
        config = self.manifest.models[self.name]
        if self.name == next(iter(self.manifest.models)):
            return list(config.added_languages)
        return [code for code in config.control.languages if self.has(code)]

    @property
    def method(self) -> Method:
        config = self.manifest.models[self.name]
        if config.has_own_vocabulary:
            return Method.derive if config.body else Method.new
        return Method.lora if config.lora_rank else Method.finetune

    def obstacle(self, direction: Direction, into: bool) -> str | None:
        """Why the model is not trained on a direction into its language, or out of it."""
        control, trained = self.manifest.models[self.name].control, self.manifest.trained
        side, language = (control.writes, direction.target) if into else (control.reads, direction.source)
        is_one_way = str(direction) not in trained and str(Direction(*direction[::-1])) in trained
        if is_one_way or not best_match(language, side):
            return f"{self.artifact.name} was trained only the other way."
        return None

    def models(self) -> dict[str, ModelSpec]:
        """The models that train on."""
        path, config = self.artifact.path.absolute(), self.manifest.models[self.name]
        if self.home is None:
            models = {
                self.name: model_of_run(path, self.name, "lora" if self.method is Method.lora else "all")
            }
        else:
            # Models that were trained together go on together, since their data is one.
            spec, is_own = self.home.spec(), self.home == self.artifact.run
            names = {name: name for name in spec.models} if is_own else {self.name: self.home_name}
            models = {
                name: going_on(path, name, spec.models[old], parts)
                for name, old in names.items()
                if (parts := trained_parts(spec, old))
            }
        if config.vocabulary:
            models[self.name] = models[self.name].with_values(vocabulary=["extend"])
        anchor, *others = self.manifest.models
        if anchor in models and others:
            if frozen := [name for name in others if name not in models]:
                raise InputError(
                    f'Training "{anchor}" would move it from under "{frozen[0]}" of {self.artifact.name}. '
                    f"Improve {self.home.path if self.home else 'the run that it came from'} instead."
                )
            # The others know their anchor by its vocabulary too.
            models[anchor] = models[anchor].with_values(vocabulary=[])
        return models

    def directions_using(self, names: Collection[str]) -> list[str]:
        """The trained directions that use these models, and the zero-shot ones with other added models."""
        trained = self.manifest.trained
        found = [
            one
            for one in trained
            if any(name in route.split(":") for route in trained[one] for name in names)
        ]
        added = {name: self.manifest.learned(name) for name in list(self.manifest.models)[1:]}
        for encoder, decoder in permutations(added, 2):
            if encoder in names or decoder in names:
                pairs = product(added[encoder].reads, added[decoder].writes)
                found += [f"{source}:{target}" for source, target in pairs if source != target]
        return list(dict.fromkeys(found))

    def data(self, given: Sequence[CorpusSpec], store: Store) -> Data | None:
        """The corpora of every direction that uses the model. Only those that are `given` may differ."""
        if self.home is None:
            return None
        spec = self.home.spec()
        data = _chosen(spec).with_values(train=with_first_teachers(_chosen(spec).train, spec))
        _require_unchanged(self.home, spec, given, store)
        shared = [one for one in self.directions_using([self.name]) if one in self.manifest.trained]
        for run in self.later:
            spec = run.spec()
            train = _limited(with_first_teachers(_chosen(spec).train, spec), spec.data.directions, shared)
            trained = [one for corpus in train for one in corpus.directions or []]
            valid = _limited(_chosen(spec).valid, ["*:*"], list(dict.fromkeys(trained)))
            if train:
                _require_unchanged(run, spec, given, store)
            data = data.with_values(train=[*data.train, *train], valid=[*data.valid, *valid])
        return data.with_values(routes=[]) if self.later else data


def _chosen(spec: Spec) -> Data:
    """A stored spec's data, without the keys that have their defaults."""
    return Data.model_validate(spec.data.model_dump(by_alias=True, exclude_defaults=True))


def _limited(
    corpora: Sequence[CorpusSpec], usual: Sequence[str], directions: Sequence[str]
) -> list[CorpusSpec]:
    """The corpora that are meant for any of these directions, for those alone."""
    found = []
    for corpus in corpora:
        patterns = corpus.directions or usual
        own = [
            one for one in directions if any(matches(each, Direction(*one.split(":"))) for each in patterns)
        ]
        found += [corpus.with_values(directions=own)] if own else []
    return found


def _require_unchanged(run: Run, spec: Spec, given: Sequence[CorpusSpec], store: Store) -> None:
    """Refuses files that are gone or hold other text than the run had, unless they are given again."""
    remedy = "to go on with the new data alone, give the pack that `couple export` makes as MODEL."
    if gone := sorted(
        path for path in files_of(*spec.data.train, *spec.data.valid) if not Path(path).exists()
    ):
        raise InputError(f"{run.path} was trained with {gone[0]}, which is gone. Put it back or, {remedy}")
    stored, again = SavedState.read(run.checkpoint(run.steps()[0])).data, files_of(*given)
    for use, corpora in (("train", spec.data.train), ("valid", spec.data.valid)):
        for index, entry in enumerate(read_corpora(corpora, store, cleaning_of(spec.data.clean))):
            whole = with_kept_text(entry, index, run, store) if entry.spec.translate else entry
            if whole and files_of(entry.spec) - again and whole.fingerprint != stored[f"data.{use}.{index}"]:
                raise InputError(
                    f"{entry.table.name} has other text than {run.path} was trained with, and now has "
                    f"{len(entry.table):,} rows. Put the old text back, or name the file in "
                    f"{'--data' if use == 'train' else '--valid'} if the change is meant."
                )


def trained_parts(spec: Spec, name: str) -> Trained | None:
    """A model's `train` in the last stage that trains it."""
    model = spec.models[name]
    return next((each for each in reversed(spec.trains(name)) if model.parts(each) - {"bridges"}), None)


def going_on(run: Path, name: str, model: ModelSpec, trained: Trained) -> ModelSpec:
    """The spec of a model that `run` holds, and that trains on as `model` did."""
    extends = bool(model.new or model.derive or "extend" in model.vocabulary)
    return model_of_run(run, name, trained).with_values(
        vocabulary=["extend"] * extends, dropout=model.dropout
    )


def with_first_teachers(corpora: Sequence[CorpusSpec], spec: Spec) -> list[CorpusSpec]:
    """Where `translate` names a model that `spec` trains, a later run needs what that model started from."""
    found = []
    for corpus in corpora:
        side = corpus.translate
        if side and side.with_ in spec.models and trained_parts(spec, side.with_):
            origin = spec.models[side.with_].from_
            side = side.with_values(with_=origin.run if isinstance(origin, RunModel) else origin)
        found.append(corpus.with_values(translate=side))
    return found


def _learner(manifest: Manifest, language: str) -> str | None:
    return next((name for name in manifest.models if _has_learned(manifest, name, language)), None)


def _has_learned(manifest: Manifest, name: str, language: str) -> bool:
    """True if training taught it the language. A published language counts if it is both read and written."""
    control = manifest.learned(name)
    sides = [best_match(language, side) for side in (control.reads, control.writes)]
    # pt-BR gets a model of its own beside one that has pt.
    code = next((code for code in sides if code and (code == language or "-" not in language)), None)
    if code is None or manifest.models[name].must_learn(code):
        return code is not None
    tuned = (direction for direction, routes in manifest.trained.items() if f"{name}:{name}" in routes)
    return all(sides) and any(code in direction.split(":") for direction in tuned)
