"""A model of an earlier run, taken into a new one."""

from collections.abc import Mapping

from couple.models.blueprint import SIDES, Blueprint
from couple.models.building import Saved, identity, rebuild
from couple.models.making.pretrained import settle
from couple.models.making.request import Request
from couple.models.model import Model
from couple.spec.values import suggestion
from langbins.languages import best_match


def make_joined(request: Request, saved: Saved, name: str, earlier: Mapping[str, Model]) -> Model:
    """`name` is the model's name in `saved`; `earlier` are the models before it in the new spec."""
    if name not in saved.manifest.models:
        raise request.error(
            f'{saved.folder} has no model "{name}". {suggestion(name, list(saved.manifest.models))}'
        )
    blueprint = saved.manifest.models[name]
    if request.is_frozen:
        blueprint = blueprint.model_copy(update={"signals": saved.manifest.learned(name)})
    if name != saved.anchor:
        trained = tuple(side for side in SIDES if side in saved.manifest.skills(name))
        blueprint = _placed(request, saved, blueprint, earlier).model_copy(
            update={"trained_bridges": trained}
        )
    model = rebuild(blueprint, saved.tensors_of(name), earlier)
    if blueprint.source:
        settle(request, model, blueprint.source, blueprint)
    else:
        _restrict(request, model)
    return model


def _placed(request: Request, saved: Saved, blueprint: Blueprint, earlier: Mapping[str, Model]) -> Blueprint:
    """The blueprint in its new company, which must hold the same anchor and body."""
    present = {name: identity(model.blueprint, model.unreferenced()) for name, model in earlier.items()}
    anchor = next(iter(present), None)
    if anchor is None or present[anchor] != saved.identity(saved.anchor):
        raise request.error(
            f"It was trained on another anchor than this spec's. List that one first, as "
            f'{{"from": {{"run": "{saved.folder}", "model": "{saved.anchor}"}}}}.'
        )
    if request.is_frozen and not request.anchor.is_frozen:
        request.warn("Training the anchor moves the space that it was trained in. Freeze the anchor too.")
    body = None
    if blueprint.body:
        body = next(
            (name for name, found in present.items() if found == saved.identity(blueprint.body)), None
        )
        if body is None or not request.other(body).is_frozen:
            raise request.error(
                f'It derives from "{blueprint.body}" of {saved.folder}. List that before it, frozen.'
            )
    if request.spec.bridge != "auto":
        raise request.error('It brings its bridges along. Remove "bridge".')
    return blueprint.model_copy(update={"body": body})


def _restrict(request: Request, model: Model) -> None:
    signals = model.blueprint.signals
    if request.spec.vocabulary or request.spec.prompt:
        raise request.error('It has its own vocabulary and tags, so it takes no "vocabulary" or "prompt".')
    update = {}
    for side, wanted in zip(
        ("reads", "writes"), request.languages([*signals.reads], [*signals.writes]), strict=True
    ):
        own = getattr(signals, side)
        for language in wanted:
            if not best_match(
                language, {**signals.reads, **signals.writes} if request.spec.languages else own
            ):
                raise request.error(
                    f'It {side} {", ".join(own) or "nothing"}, not "{language}". '
                    "Give that language a model of its own."
                )
        update[side] = {code: own[code] for language in wanted if (code := best_match(language, own))}
    model.blueprint = model.blueprint.model_copy(update={"signals": signals.model_copy(update=update)})
