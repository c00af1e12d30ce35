"""Describes a prepared run for its report."""

from collections import Counter

from couple.data.overview import origin
from couple.data.preparing import Prepared
from couple.models.model import Model
from couple.report.outline import ModelOutline, Outline


def outline_of(prepared: Prepared, steps: int) -> Outline:
    trained = prepared.ever_trained()
    directions = (references.direction for references in prepared.validation)
    return Outline(
        steps=steps,
        models=[_model(name, model, trained) for name, model in prepared.system.models.items()],
        untrained=[str(direction) for direction in directions if not prepared.is_trained(direction)],
    )


def _model(name: str, model: Model, trained: set[str]) -> ModelOutline:
    counts: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    for key, parameter in model.named_parameters():
        if key in model.parts:
            counts[f"{name}.{key}" in trained][model.parts[key]] += parameter.numel()
    blueprint = model.blueprint
    return ModelOutline(
        name=name,
        origin=origin(model),
        reads=[*blueprint.signals.reads],
        writes=[*blueprint.signals.writes],
        decoder_only=blueprint.signals.decoder_only,
        body=blueprint.body,
        bridge_layers=blueprint.bridge_layers,
        trained=counts[True],
        frozen=counts[False],
    )
