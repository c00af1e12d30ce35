"""The tables of models and bins that `train` and `check` show."""

from couple.console import show_table
from couple.data.preparing import Prepared
from couple.models.model import Model

_LISTED_LANGUAGES = 6


def parameter_counts(prepared: Prepared) -> dict[str, tuple[int, int]]:
    """By model: trainable and frozen parameters. A derived model's body counts for the body alone."""
    trained = prepared.ever_trained()
    counts = {name: [0, 0] for name in prepared.system.models}
    for name, parameter in prepared.system.own_parameters():
        counts[name.partition(".")[0]][name not in trained] += parameter.numel()
    return {name: (trainable, frozen) for name, (trainable, frozen) in counts.items()}


def show_overview(prepared: Prepared, *, results: bool = False) -> None:
    counts = parameter_counts(prepared)
    models = [
        (
            name,
            origin(model),
            _listed([*model.blueprint.signals.reads]),
            _listed([*model.blueprint.signals.writes]),
            *counts[name],
        )
        for name, model in prepared.system.models.items()
    ]
    show_table(
        "Models", ("model", "origin", "reads", "writes", "trainable", "frozen"), models, results=results
    )
    plans = list(dict.fromkeys(prepared.plans))
    for plan in plans:
        stages = ", ".join(str(index + 1) for index, own in enumerate(prepared.plans) if own is plan)
        bins = [
            (bin_.direction, bin_.route, len(bin_), bin_.tokens, f"{share:.1%}")
            for bin_, share in zip(plan.bins, plan.shares, strict=True)
        ]
        title = "Bins" if len(plans) == 1 else f"Bins of stage {stages}"
        show_table(title, ("direction", "route", "rows", "tokens", "share"), bins, results=results)


def origin(model: Model) -> str:
    blueprint = model.blueprint
    if blueprint.source:
        return blueprint.source.name
    return f"derived from {blueprint.body}" if blueprint.body else f"new, width {model.width}"


def _listed(languages: list[str]) -> str:
    return (
        " ".join(languages) or "-" if len(languages) <= _LISTED_LANGUAGES else f"{len(languages)} languages"
    )
