"""Fills in what a spec leaves out, by the rules of `couple.spec.defaults`. Nothing else does."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from couple.models.build.context import Sizes
from couple.models.model import Model
from couple.models.system import System
from couple.prepare.stages import trained_parts
from couple.spec import defaults
from couple.spec.resolved import ResolvedSpec
from couple.spec.schema import ModelSpec, Spec, Training
from couple.spec.values import Part
from langbins.plan import Plan, Sampling
from langbins.plan.bins import Bin


class Findings(NamedTuple):
    """What preparing a run has found out, beside its system and its bins."""

    # By model. A resumed run has none, since its spec holds them.
    sizes: Mapping[str, Sizes]
    device_type: str
    validates: bool
    has_shortlists: bool


class Saving(NamedTuple):
    """A training setting that takes less memory, and the change in words."""

    key: str
    value: int | bool
    words: str


def with_scratch_recipe(spec: Spec, characters: int) -> Spec:
    """Chooses Muon where all models are new, and on little text smaller, more regularised ones.

    These settings belong together, so a spec that gives a width, a rate or the optimizer gets none of them.
    """
    given = spec.training.model_fields_set
    has_rate = any(
        [spec.training.lr, *(each.lr for each in spec.models.values()), *(each.lr for each in spec.stages())]
    )
    training, sizes, dropout = defaults.scratch_recipe(characters)
    models = {
        name: model.with_values(
            new=new.with_values(**{key: getattr(new, key) or size for key, size in sizes.items()}),
            dropout=dropout if model.dropout is None else model.dropout,
        )
        for name, model in spec.models.items()
        if (new := model.new) and not (new.width or new.architecture)
    }
    if len(models) < len(spec.models) or has_rate or "optimizer" in given:
        return spec
    training = {key: value for key, value in training.items() if key == "lr" or key not in given}
    return spec.with_values(models=models, training=spec.training.with_values(**training))


def with_reader_recipe(spec: Spec, readers: Collection[str]) -> Spec:
    """Freezes the encoder-only `readers`, since training would undo what their unseen languages rely on.

    Where nothing else trains, the decoders also run without dropout and label smoothing.
    """
    models = {
        name: model.with_values(train="none")
        if name in readers and "train" not in model.model_fields_set
        else model
        for name, model in spec.models.items()
    }
    spec = spec.with_values(models=models)
    if not (readers and _trains_only_bridges(spec)):
        return spec
    models = {
        name: model if name in readers else model.with_values(dropout=model.dropout or 0.0)
        for name, model in models.items()
    }
    given = spec.training.model_fields_set
    training = {key: value for key, value in defaults.READER_TRAINING.items() if key not in given}
    return spec.with_values(models=models, training=spec.training.with_values(**training))


def _trains_only_bridges(spec: Spec) -> bool:
    """Adapters on a writer count as part of the bridge that leads to it."""
    stages = (trained_parts(spec, stage) for stage in range(len(spec.stages())))
    return all(parts <= {"bridges", "adapters"} for stage in stages for parts in stage.values())


def resolve(
    spec: Spec, system: System, bins: Sequence[list[Bin]], found: Findings
) -> tuple[ResolvedSpec, list[Plan]]:
    """`bins` are each stage's. Their plans come along, since the run's length follows from them."""
    sized = {
        name: _as_built(spec.models[name], sizes, system.models[name]) for name, sizes in found.sizes.items()
    }
    spec, given = spec.with_values(models=spec.models | sized), spec.training
    largest, encoders = max(bins, key=len), {bin_.route.encoder for own in bins for bin_ in own}
    has_readers = any(system.models[name].config.control.encoder_only for name in encoders)
    is_bridging = has_readers and _trains_only_bridges(spec)
    tokens = given.tokens_per_step or _tokens_per_step(given, largest, found.device_type, is_bridging)
    sampling = Sampling(tokens, given.routes_per_step, given.temperature, given.seed)
    plans: list[Plan] = []
    for own in bins:
        plans.append(next((plan for plan in plans if plan.bins == own), None) or Plan(own, sampling))
    rates = {name: rate for name, model in system.models.items() if (rate := _rate(spec, name, model))}

    resolved = spec.as_json()
    training = resolved["training"]
    for name, rate in rates.items():
        resolved["models"][name] |= {"lr": rate, "relative_lr": _is_relative(spec, name, system.models[name])}
    training |= {
        "lr": given.lr or max(rates.values(), default=defaults.ADDED_PARTS_LR),
        "tokens_per_step": tokens,
    }
    if not (given.epochs or given.steps):
        has_new_model = any(model.new for model in spec.models.values())
        steps = max(plan.steps_per_epoch for plan in plans)
        dropout = min(model.dropout or 0 for model in spec.models.values())
        training["epochs"] = defaults.epochs(
            steps, has_new_model=has_new_model, optimizer=given.optimizer, dropout=dropout
        )
        if is_bridging:
            training["epochs"] = defaults.reader_epochs(steps)
        if found.validates:
            training |= defaults.with_default_length(training["epochs"], given.model_fields_set)
    if not (given.tokens_per_sub_batch or given.sentences_per_sub_batch):
        training["tokens_per_sub_batch"] = defaults.word_budget(found.device_type)
    if not {"valid_rows", "valid_total"} & given.model_fields_set:
        training["valid_total"] = defaults.VALID_TOTAL
    if found.has_shortlists:
        training["sampled_softmax"] = True
    return ResolvedSpec.model_validate(resolved), plans


def leaner_spec(spec: ResolvedSpec, saving: Saving) -> ResolvedSpec:
    return spec.with_values(training=spec.training.with_values(**{saving.key: saving.value}))


def _as_built(own: ModelSpec, sizes: Sizes, model: Model) -> ModelSpec:
    if own.new:
        return own.with_values(
            new=sizes, dropout=defaults.NEW_DROPOUT if own.dropout is None else own.dropout
        )
    source = model.config.source if isinstance(own.from_, str) else None
    return own.with_values(derive=sizes, revision=own.revision or (source and source.revision))


def _tokens_per_step(given: Training, bins: Sequence[Bin], device_type: str, is_bridging: bool) -> int:
    tokens, sentences = sum(bin_.tokens for bin_ in bins), given.sentences_per_step
    return (
        round(sentences * tokens / sum(map(len, bins)))
        if sentences
        else defaults.tokens_per_step(
            tokens // (defaults.READER_STEP_FACTOR if is_bridging else 1), given.optimizer, device_type
        )
    )


def _rate(spec: Spec, name: str, model: Model) -> float | None:
    """A model's own rate, else the run's, else the default. None for a model that never trains."""
    own, parts = spec.models[name], _parts(spec, name, model)
    if not (parts or model.config.fresh_bridges):
        return None
    kind, adds = model.config.kind, bool(model.config.added_languages)
    usual = defaults.learning_rate(kind, model.net.config.model_type, model.width, parts, adds_language=adds)
    if model.config.control.encoder_only and parts <= {"bridges"}:
        usual = defaults.READER_LR
    return own.lr or spec.training.lr or usual


def _is_relative(spec: Spec, name: str, model: Model) -> bool:
    own = spec.models[name]
    if own.relative_lr is not None:
        return own.relative_lr
    given = any([own.lr, spec.training.lr, *(stage.lr for stage in spec.stages())])
    kind, model_type = model.config.kind, model.net.config.model_type
    return defaults.is_rate_relative(kind, model_type, _parts(spec, name, model), given=given)


def _parts(spec: Spec, name: str, model: Model) -> set[Part]:
    """The parts that it has, and that any stage trains."""
    asked = {part for trained in spec.trains(name) for part in spec.models[name].parts(trained)}
    return asked & set(model.parts.values())
