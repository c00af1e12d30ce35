"""The facts about a run's models and bins, for its audit and its report."""

from collections import Counter

import numpy as np

from couple.audit.findings import BinFacts, ModelFacts
from couple.audit.outline import ModelOutline, Outline
from couple.evaluation.references import variety_name
from couple.models.model import Model
from couple.prepare.prepared import Prepared
from langbins.plan.bins import Bin


def model_facts(prepared: Prepared) -> list[ModelFacts]:
    """A derived model's body counts for the body alone."""
    trained = prepared.trained
    counts = {name: [0, 0] for name in prepared.system.models}
    for name, parameter in prepared.system.own_parameters():
        counts[name.partition(".")[0]][name not in trained] += parameter.numel()
    return [
        ModelFacts(
            name=name,
            origin=origin(model),
            reads=list(model.config.control.reads),
            writes=list(model.config.control.writes),
            trainable=counts[name][0],
            frozen=counts[name][1],
        )
        for name, model in prepared.system.models.items()
    ]


def bin_facts(prepared: Prepared) -> list[BinFacts]:
    return [
        BinFacts(
            stages=[index + 1 for index, own in enumerate(prepared.plans) if own is plan],
            direction=str(bin_.direction),
            route=str(bin_.route),
            rows=len(bin_),
            machine_made=sum(
                len(part)
                for part in bin_.slices
                if any(part.table.columns[language].machine_made for language in bin_.direction)
            ),
            tokens=bin_.tokens,
            share=share,
            varieties=_varieties(bin_),
        )
        for plan in dict.fromkeys(prepared.plans)
        for bin_, share in zip(plan.bins, plan.shares, strict=True)
    ]


def _varieties(bin_: Bin) -> dict[str, int]:
    rows: Counter[str] = Counter()
    for language in set(bin_.direction):
        columns = [(part.table.columns[language], part.rows) for part in bin_.slices]
        if any(column.varieties for column, _ in columns):
            for column, kept in columns:
                counts = np.bincount(column.variety_ids[kept] + 1, minlength=len(column.varieties) + 1)
                names = (variety_name(language, each) for each in (None, *column.varieties))
                rows.update(dict(zip(names, counts.tolist(), strict=True)))
    return dict(sorted((+rows).items()))


def origin(model: Model) -> str:
    config = model.config
    if config.source:
        return config.source.name
    return f"derived from {config.body}" if config.body else f"new, width {model.width}"


def outline_of(prepared: Prepared, steps: int) -> Outline:
    trained = prepared.trained
    directions = (references.direction for references in prepared.validation)
    return Outline(
        steps=steps,
        models=[_model_outline(name, model, trained) for name, model in prepared.system.models.items()],
        untrained=[str(direction) for direction in directions if not prepared.is_trained(direction)],
    )


def _model_outline(name: str, model: Model, trained: frozenset[str]) -> ModelOutline:
    counts: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    for key, parameter in model.named_parameters():
        if key in model.parts:
            counts[f"{name}.{key}" in trained][model.parts[key]] += parameter.numel()
    config = model.config
    return ModelOutline(
        name=name,
        origin=origin(model),
        reads=[*config.control.reads],
        writes=[*config.control.writes],
        decoder_only=config.control.decoder_only,
        encoder_only=config.control.encoder_only,
        body=config.body,
        bridge_layers=config.bridge_layers,
        trained=counts[True],
        frozen=counts[False],
    )
