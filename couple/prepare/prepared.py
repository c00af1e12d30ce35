"""All that happens before step 1 and needs no optimizer: corpora, models, bins, plans and validation sets."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from torch import Tensor

from couple.console import say, warn
from couple.devices.precision import Precision
from couple.distributed.group import ProcessGroup
from couple.evaluation.references import References
from couple.families.encoders import EncoderOnly
from couple.models.build.context import Sizes
from couple.models.build.relatives import relative_of, start_from
from couple.models.build.system import SystemBuilder
from couple.models.build.texts import Texts
from couple.models.encoder_cache import EncoderCache
from couple.models.restore import SystemState, restore
from couple.models.routing import Router
from couple.models.system import System
from couple.prepare.aligned_start import start_from_alignments
from couple.prepare.bins import Binner
from couple.prepare.bridge_start import start_bridges
from couple.prepare.corpora import Entry, cleaning_of, open_store, read_corpora, with_corrections
from couple.prepare.machine_text import with_machine_text
from couple.prepare.resolve import Findings, resolve, with_reader_recipe, with_scratch_recipe
from couple.prepare.room import require_room
from couple.prepare.shortlists import listed_rows
from couple.prepare.stages import TrainingStage, learners, trained_parameters
from couple.pretrained.hub import load_config
from couple.pretrained.source import Source
from couple.runs.artifact import Artifact
from couple.runs.inputs import is_round
from couple.spec.loading import with_locations
from couple.spec.resolved import ResolvedSpec
from couple.spec.schema import RunModel, Spec
from langbins.directions import Direction, Route, directions_in, matches
from langbins.errors import InputError
from langbins.plan import Plan
from langbins.plan.bins import Bin
from langbins.store import Store
from langbins.store.cleaning import Drop


@dataclass(frozen=True)
class Prepared:
    """A run before its first step: the resolved spec, the system, the corpora and the stages."""

    spec: ResolvedSpec
    system: System
    store: Store
    train: list[Entry]
    valid: list[Entry]
    stages: list[TrainingStage]
    drops: list[Drop]
    # Directions that a `*` matched and that are not trained, with the reason.
    skipped: dict[Direction, str]
    group: ProcessGroup
    precision: Precision
    # By model: the rows of its frozen head that the loss takes in full.
    shortlists: dict[str, np.ndarray]

    @property
    def plans(self) -> list[Plan]:
        return [stage.plan for stage in self.stages]

    @cached_property
    def bins(self) -> list[Bin]:
        return list(dict.fromkeys(bin_ for plan in self.plans for bin_ in plan.bins))

    @property
    def steps_per_epoch(self) -> int:
        return max(plan.steps_per_epoch for plan in self.plans)

    @property
    def trained(self) -> frozenset[str]:
        """The parameters that any stage trains."""
        return frozenset().union(*(stage.trained for stage in self.stages))

    @property
    def trained_weights(self) -> set[Tensor]:
        trained = self.trained
        return {weight for name, weight in self.system.own_parameters() if name in trained}

    def encoder_cache(self, *, validating: bool = False) -> EncoderCache:
        """An empty cache for the encoders that no stage trains. Validation gets a tenth of the budget.

        A GPU has no memory to spare, and sharded processes must all run the same layers.
        """
        training, trained = self.spec.training, self.trained_weights
        applies = self.group.device.type == "cpu" and not (training.sharding or training.offload)
        frozen = {
            name: model
            for name, model in self.system.models.items()
            if applies and training.encoder_cache_mb and model.reader
            if trained.isdisjoint(model.reader.stack.parameters())
        }
        return EncoderCache(frozen, training.encoder_cache_mb * (100_000 if validating else 900_000))

    @cached_property
    def outcome(self) -> Router:
        """The router as it will be once every bin has been trained."""
        tokenizers = {name: model.tokenizer for name, model in self.system.models.items()}
        router = Router(self.system.router.manifest.model_copy(deep=True), tokenizers)
        for stage in self.stages:
            for bin_ in stage.plan.bins:
                router.learn(bin_.direction, bin_.route, stage.learners)
        return router

    def is_trained(self, direction: Direction) -> bool:
        """True if this run trains it, under whichever regional codes its training data has."""
        trained = self._directions
        return direction in trained or any(_is_alike(one, direction) for one in trained)

    def validated_route(self, direction: Direction) -> Route:
        """The route that translates a direction, unless that stays frozen and another one trains."""
        usual = self.system.router.route_for(direction)
        trained = [bin_.route for bin_ in self.bins if bin_.direction == direction]
        trained = trained or [bin_.route for bin_ in self.bins if _is_alike(bin_.direction, direction)]
        return trained[0] if trained and usual not in trained else usual

    @cached_property
    def _directions(self) -> set[Direction]:
        return {bin_.direction for bin_ in self.bins}

    @cached_property
    def validation(self) -> list[References]:
        """The trained directions, and any other that a validation corpus's own `directions` names."""
        wanted: dict[Direction, list[Entry]] = {}
        for entry in self.valid:
            for direction in directions_in(entry.table):
                if entry.spec.directions:
                    chosen = any(matches(pattern, direction) for pattern in entry.spec.directions)
                else:
                    chosen = self.is_trained(direction) and not direction.denoising
                if chosen and self.outcome.status(direction) != "unavailable":
                    wanted.setdefault(direction, []).append(entry)
        training, longest = self.spec.training, self.spec.data.clean.max_characters
        most = training.rows_a_direction(len(wanted))
        # Give each direction different rows.
        stride = most if most < training.valid_rows else 0
        found = (
            References.of([entry.table for entry in entries], direction, longest, most, index * stride)
            for index, (direction, entries) in enumerate(wanted.items())
        )
        return [references for references in found if references.sources]

    def validation_drops(self) -> list[Drop]:
        skipped = (drop for entry in self.valid for drop in entry.table.skipped)
        return [*skipped, *(drop for references in self.validation for drop in references.drops)]

    def fingerprints(self) -> dict[str, str]:
        """What a resume compares, by a name that the user knows. None depends on a path or a library."""
        found = {
            f"data.{kind}.{index}": entry.fingerprint
            for kind, entries in (("train", self.train), ("valid", self.valid))
            for index, entry in enumerate(entries)
        }
        for stage, plan in enumerate(self.plans):
            for bin_ in plan.bins:
                found[f"stage {stage + 1}, {bin_.direction} on {bin_.route}"] = (
                    f"{len(bin_)} rows, {bin_.tokens} tokens"
                )
        return found


def prepare(
    spec: Spec,
    cache: Path | None,
    group: ProcessGroup,
    saved: SystemState | None = None,
    locations: Mapping[str, str] = {},
    *,
    weightless: bool = False,
    run: Path | None = None,
) -> Prepared:
    """With `saved`, the models are those of a checkpoint. `locations` says where pretrained ones now lie.

    `weightless` models have only shapes. New models must fit the memory, and the disk of a `run` to train.
    """
    spec = with_locations(spec, locations)
    store, cleaning = open_store(cache), cleaning_of(spec.data.clean)
    train, valid = (read_corpora(specs, store, cleaning) for specs in (spec.data.train, spec.data.valid))
    train = with_machine_text(
        with_corrections(train), spec, store, group, locations, saved.folder if saved else None
    )
    if saved:
        system, sizes = restore(saved), dict[str, Sizes]()
    else:
        texts = Texts([entry.table for entry in train], store)
        spec = with_scratch_recipe(spec, texts.characters(texts.languages).total())
        spec = with_reader_recipe(spec, _encoder_only(spec))
        builder = SystemBuilder(spec, texts, _named_runs(spec, locations), weightless)
        if run:
            require_room(builder, group, run)
        system, sizes = builder.system(), builder.sizes()
        del builder  # It holds the earlier runs' tensors.
        _warn_of_unused(locations, system)

    binner = Binner(spec, system, train, valid, store)
    trained = [trained_parameters(spec, system, index) for index in range(len(spec.stages()))]
    if spec.training.copy_labels and not saved:
        for stage, own in zip(spec.stages(), trained, strict=True):
            binner.teach_labels(stage, own)
    bins = list(map(binner.bins, spec.stages(), trained))
    binner.require_all_used([bin_ for own in bins for bin_ in own])
    if [] in bins:
        raise InputError(
            f"training.stages.{bins.index([])} has nothing to train. Check its parts and directions."
        )

    shortlists = {}
    # A run that was stored without the key goes on with the whole head.
    if spec.training.sampled_softmax or (spec.training.sampled_softmax is None and not saved):
        shortlists = listed_rows(system, [bin_ for own in bins for bin_ in own], frozenset().union(*trained))

    directions = {bin_.direction for own in bins for bin_ in own if not bin_.direction.denoising}
    validates = any(not directions.isdisjoint(directions_in(entry.table)) for entry in valid)
    resolved, plans = resolve(
        spec, system, bins, Findings(sizes, group.device.type, validates, bool(shortlists))
    )
    stages = [
        TrainingStage(plans[index], stage.lr or resolved.training.lr, trained[index], learners(spec, index))
        for index, stage in enumerate(spec.stages())
    ]
    precision = Precision.for_training(spec.training.precision, group.device, system.overflows_in_fp16)
    prepared = Prepared(
        resolved,
        system,
        store,
        train,
        valid,
        stages,
        binner.drops,
        binner.skipped,
        group,
        precision,
        shortlists,
    )
    _note_stretch(prepared)
    if not (saved or weightless):
        start_from_alignments(system, prepared.bins, _fresh_vocabularies(prepared))
        _start_from_relatives(spec, system)
        start_bridges(system, prepared.bins, texts, spec.training.seed)
    return prepared


def _is_alike(one: Direction, other: Direction) -> bool:
    return one == other or matches(str(one), other) or matches(str(other), one)


def _start_from_relatives(spec: Spec, system: System) -> None:
    """It follows the aligned start, which so remains only for the pieces that a relative lacks."""
    for name, model in spec.models.items():
        if relative := relative_of(name, spec, system.router.manifest.models):
            assert model.derive and model.derive.like
            start_from(system.models[relative], system.models[name], model.derive.like)


def _encoder_only(spec: Spec) -> list[str]:
    """The published models that are encoder-only. One of an earlier run is frozen anyway."""
    sources = {
        name: Source(name=model.from_, revision=model.revision)
        for name, model in spec.models.items()
        if isinstance(model.from_, str)
    }
    return [name for name, source in sources.items() if EncoderOnly().accepts(load_config(source), None)]


def _fresh_vocabularies(prepared: Prepared) -> list[str]:
    trained, specs = prepared.trained_weights, prepared.spec.models
    return [
        name
        for name, model in prepared.system.models.items()
        if (specs[name].new or specs[name].derive) and model.net.get_input_embeddings().weight in trained
    ]


def _named_runs(spec: Spec, locations: Mapping[str, str]) -> dict[str, SystemState]:
    runs = sorted({model.from_.run for model in spec.models.values() if isinstance(model.from_, RunModel)})
    return {run: Artifact.named(_surviving(Path(run)), locations).state() for run in runs}


def _surviving(folder: Path) -> Path:
    """The folder or, for a round of `add-language` that was deleted, the run that went on from it."""
    if folder.exists() or not is_round(folder):
        return folder
    say(f"{folder} is gone, so its models are taken from {folder.parents[1]}, which went on from it.")
    return folder.parents[1]


def _warn_of_unused(locations: Mapping[str, str], system: System) -> None:
    places = {model.source.name for model in system.router.manifest.models.values() if model.source}
    for name in (name for name, place in locations.items() if place not in places):
        warn(f'--model: the spec has no pretrained model "{name}".')


def _note_stretch(prepared: Prepared) -> None:
    """Where targets are far longer than sources, as with bytes against pieces, outputs need a higher cap."""
    learning = {name for stage in prepared.stages for name in stage.learners}
    for bin_ in prepared.bins:
        sources = sum(int(part.source.lengths[part.rows].sum()) for part in bin_.slices)
        if (ratio := round(bin_.tokens / max(sources, 1), 1)) > 1.5:
            prepared.system.router.widen(bin_.direction, bin_.route, ratio, learning)
