"""The config of a model that is taken from an earlier run."""

from collections.abc import Iterable, Mapping

from couple.models.build.context import BuildContext, Configured
from couple.models.build.pretrained import configure_pretrained
from couple.models.config import SIDES, ModelConfig
from couple.models.model import Model, SavedModel, files_of
from couple.models.restore import SystemState, identity
from couple.spec.values import suggestion
from couple.vocab import Own
from couple.vocab.characters import with_characters
from langbins.languages import best_match


def configure_from_run(
    context: BuildContext, saved: SystemState, name: str, earlier: Mapping[str, Model]
) -> Configured:
    """`name` is the model's name in `saved`; `earlier` are the models before it in the new spec."""
    if name not in saved.manifest.models:
        raise context.error(
            f'{saved.folder} has no model "{name}". {suggestion(name, list(saved.manifest.models))}'
        )
    config = saved.manifest.models[name]
    if context.is_frozen:
        config = config.model_copy(update={"control": saved.manifest.learned(name)})
    if name != saved.anchor:
        trained = tuple(side for side in SIDES if side in saved.manifest.skills(name))
        config = _placed(context, saved, config, earlier).model_copy(update={"trained_bridges": trained})
    start = SavedModel(config, saved.tensors_of(name))
    if config.has_own_vocabulary and "extend" in context.spec.vocabulary:
        start = _extended(start, context.texts.characters(config.control.languages))
        config = start.config
    assets = files_of(config, earlier)
    if config.source:
        return configure_pretrained(context, assets, config)._replace(saved=start)
    return Configured(_restricted(context, config), assets, saved=start)


def _extended(saved: SavedModel, characters: Iterable[str]) -> SavedModel:
    """The model with a token for each of these characters that its own vocabulary lacks."""
    [recipe], sizes = saved.config.vocabulary, saved.config.architecture
    assert isinstance(recipe, Own)
    grown, tensors = with_characters(recipe, saved.tensors, characters)
    added = len(grown.pieces) - len(recipe.pieces)
    sizes = sizes and sizes | {"vocab_size": sizes["vocab_size"] + added}
    return SavedModel(
        saved.config.model_copy(update={"vocabulary": (grown,), "architecture": sizes}), tensors
    )


def _placed(
    context: BuildContext, saved: SystemState, config: ModelConfig, earlier: Mapping[str, Model]
) -> ModelConfig:
    """The config among this spec's models, which must hold the same anchor and body."""
    present = {name: identity(model.config, model.stored_tensors()) for name, model in earlier.items()}
    anchor = next(iter(present), None)
    if anchor is None or not saved.has_anchor(earlier[anchor].config, present[anchor]):
        raise context.error(
            f"It was trained on another anchor than this spec's. List that one first, as "
            f'{{"from": {{"run": "{saved.folder}", "model": "{saved.anchor}"}}}}.'
        )
    if context.is_frozen and not context.anchor.is_frozen:
        context.warn("Training the anchor moves the space that it was trained in. Freeze the anchor too.")
    body = None
    if config.body:
        body = next((name for name, found in present.items() if found == saved.identity(config.body)), None)
        if body is None or not context.other(body).is_frozen:
            raise context.error(
                f'It derives from "{config.body}" of {saved.folder}. List that before it, frozen.'
            )
    if context.spec.bridge != "auto":
        raise context.error('It brings its bridges along. Remove "bridge".')
    return config.model_copy(update={"body": body})


def _restricted(context: BuildContext, config: ModelConfig) -> ModelConfig:
    """The config with only the languages that the spec gives the model."""
    control = config.control
    if "trim" in context.spec.vocabulary or context.spec.prompt:
        raise context.error('It has its own vocabulary and tags, so it takes no "trim" or "prompt".')
    if context.spec.vocabulary and context.is_frozen:
        raise context.error('New characters must be learned. Give it "train": "all", or no "vocabulary".')
    update = {}
    for side, wanted in zip(
        ("reads", "writes"), context.languages([*control.reads], [*control.writes]), strict=True
    ):
        own = getattr(control, side)
        for language in wanted:
            if not best_match(language, control.languages if context.spec.languages else own):
                raise context.error(
                    f'It {side} {", ".join(own) or "nothing"}, not "{language}". '
                    "Give that language a model of its own."
                )
        update[side] = {code: own[code] for language in wanted if (code := best_match(language, own))}
    return config.model_copy(update={"control": control.model_copy(update=update)})
