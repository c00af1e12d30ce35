"""Resolves a spec: fills in what it leaves out, by the rules of `couple.spec.defaults`."""

from collections.abc import Sequence

from couple.models.model import Model
from couple.models.system import System
from couple.spec import defaults
from couple.spec.resolved import ResolvedSpec
from couple.spec.schema import Spec, Training
from couple.spec.values import Part
from langbins.plan import Plan, Sampling
from langbins.plan.bins import Bin


def resolve(
    spec: Spec, system: System, bins: Sequence[list[Bin]], device_type: str, *, validates: bool
) -> tuple[ResolvedSpec, list[Plan]]:
    """`bins` are each stage's. Their plans come along, since the run's length follows from them."""
    given = spec.training
    tokens = given.tokens_per_step or _tokens_per_step(given, max(bins, key=len))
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
        if validates:
            training |= defaults.with_default_length(training["epochs"], given.model_fields_set)
    if not (given.tokens_per_sub_batch or given.sentences_per_sub_batch):
        training["tokens_per_sub_batch"] = defaults.word_budget(device_type)
    if not {"valid_rows", "valid_total"} & given.model_fields_set:
        training["valid_total"] = defaults.VALID_TOTAL
    return ResolvedSpec.model_validate(resolved), plans


def _tokens_per_step(given: Training, bins: Sequence[Bin]) -> int:
    tokens, sentences = sum(bin_.tokens for bin_ in bins), given.sentences_per_step
    return (
        round(sentences * tokens / sum(map(len, bins)))
        if sentences
        else defaults.tokens_per_step(tokens, given.optimizer)
    )


def _rate(spec: Spec, name: str, model: Model) -> float | None:
    """A model's own rate, else the run's, else the default. None for a model that never trains."""
    own, parts = spec.models[name], _parts(spec, name, model)
    if not (parts or model.config.fresh_bridges):
        return None
    kind, adds = model.config.kind, bool(model.config.added_languages)
    usual = defaults.learning_rate(kind, model.net.config.model_type, model.width, parts, adds_language=adds)
    return own.lr or spec.training.lr or usual


def _is_relative(spec: Spec, name: str, model: Model) -> bool:
    own = spec.models[name]
    if own.relative_lr is not None:
        return own.relative_lr
    given = any([own.lr, spec.training.lr, *(stage.lr for stage in spec.stages())])
    kind, model_type = model.config.kind, model.net.config.model_type
    return defaults.is_rate_relative(kind, model_type, _parts(spec, name, model), given=given)


def _parts(spec: Spec, name: str, model: Model) -> set[Part]:
    """Those that it has, and that any stage trains."""
    asked = {part for trained in spec.trains(name) for part in spec.models[name].parts(trained)}
    return asked & set(model.parts.values())
