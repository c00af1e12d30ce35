"""A saved system: restoring it, finding its moved models, and joining several that share an anchor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from couple.models.config import Manifest, ModelConfig
from couple.models.model import BRIDGES, Model, SavedModel, files_of
from couple.models.system import System
from couple.pretrained.hashing import digest
from couple.spec.values import suggestion
from langbins.errors import InputError


@dataclass(frozen=True)
class SystemState:
    """A system as a checkpoint or a pack holds it."""

    folder: Path
    manifest: Manifest
    tensors: Mapping[str, Tensor]

    @property
    def anchor(self) -> str:
        return next(iter(self.manifest.models))

    def tensors_of(self, name: str) -> dict[str, Tensor]:
        prefix = f"{name}."
        return {
            key.removeprefix(prefix): tensor for key, tensor in self.tensors.items() if key.startswith(prefix)
        }

    def identity(self, name: str) -> str:
        return identity(self.manifest.models[name], self.tensors_of(name))

    def has_anchor(self, config: ModelConfig, its_identity: str) -> bool:
        """Whether that model is its anchor. Format 1 has no fingerprints, and goes by the identity alone."""
        own, other = (
            each.source and each.source.fingerprint for each in (self.manifest.models[self.anchor], config)
        )
        return self.identity(self.anchor) == its_identity and not (own and other and own.changed_in(other))


def identity(config: ModelConfig, stored: Mapping[str, Tensor]) -> str:
    """A hash that two models share if their encoders give the same states, whatever their bridges."""
    tensors = [tensor for name, tensor in stored.items() if not name.startswith(BRIDGES)]
    recipes = [recipe.model_dump_json() for recipe in config.vocabulary]
    request = config.control.prompt, config.control.usual_target
    return digest(tensors, [config.source and config.source.hash, *recipes, *request])


def restore(state: SystemState) -> System:
    models: dict[str, Model] = {}
    for name, config in state.manifest.models.items():
        models[name] = Model(
            config, files_of(config, models), models, SavedModel(config, state.tensors_of(name))
        )
    return System(models, state.manifest)


def relocated(saved: SystemState, locations: Mapping[str, str]) -> SystemState:
    """Has the named models' sources looked for elsewhere. Their hashes still have to match."""
    models = dict(saved.manifest.models)
    for name, model in models.items():
        if model.source and (place := locations.get(name) or locations.get(model.source.name)):
            source = model.source if place == model.source.name else model.source.at(place)
            models[name] = model.model_copy(update={"source": source})
    return SystemState(saved.folder, saved.manifest.model_copy(update={"models": models}), saved.tensors)


def require_referenced(manifest: Manifest, locations: Mapping[str, str]) -> None:
    sources = {name: model.source.name for name, model in manifest.models.items() if model.source}
    for name, place in locations.items():
        # A run that was started with this very option knows the model by its new place alone.
        if name not in sources and {name, place}.isdisjoint(sources.values()):
            hint = suggestion(name, list(sources)) if sources else "It refers to none."
            raise InputError(f'--model: this run refers to no pretrained model "{name}". {hint}')


def joined(systems: Sequence[SystemState]) -> SystemState:
    """One system with the models of all. A model that several hold is there once."""
    first = systems[0]
    if len(systems) == 1:
        return first
    manifest = Manifest(models={})
    tensors: dict[str, Tensor] = {}
    known: dict[str, str] = {}
    for saved in systems:
        if not saved.has_anchor(first.manifest.models[first.anchor], first.identity(first.anchor)):
            raise InputError(
                f"{saved.folder} was trained on another anchor than {first.folder}, so their models share no "
                "space. Translate with them one at a time, or train both on the same frozen anchor."
            )
        names: dict[str, str] = {}
        for name, config in saved.manifest.models.items():
            own = saved.tensors_of(name)
            key = digest(own.values(), [saved.identity(name), name == saved.anchor])
            names[name] = known.setdefault(key, _free_name(name, manifest))
            _add_model(
                manifest, names[name], config.model_copy(update={"body": names.get(config.body or "")})
            )
            tensors |= {f"{names[name]}.{tensor_name}": tensor for tensor_name, tensor in own.items()}
        carry_over(saved.manifest, names, manifest)
    return SystemState(first.folder, manifest, tensors)


def carry_over(earlier: Manifest, names: Mapping[str, str], manifest: Manifest) -> None:
    """Adds to `manifest` what an earlier run taught the models in `names` (old name to new)."""
    for old, new in names.items():
        if learned := earlier.experience.get(old):
            known = manifest.experience.setdefault(new, learned.model_copy(deep=True))
            known.skills = sorted({*known.skills, *learned.skills})
            known.reads_labels = sorted({*known.reads_labels, *learned.reads_labels})
            known.writes_labels |= learned.writes_labels
            for direction, stems in learned.translated_stems.items():
                known.add_stems(direction, stems)
            for language, ratio in learned.stretch.items():
                known.stretch[language] = max(known.stretch.get(language, ratio), ratio)
    for direction, routes in earlier.trained.items():
        for encoder, decoder in (route.split(":") for route in routes):
            if encoder in names and decoder in names:
                known_routes = manifest.trained.get(direction, [])
                manifest.trained[direction] = list(
                    dict.fromkeys([*known_routes, f"{names[encoder]}:{names[decoder]}"])
                )


def _add_model(manifest: Manifest, name: str, config: ModelConfig) -> None:
    """Adds a model, or widens the one that is there: two runs may have given it different languages."""
    known = manifest.models.setdefault(name, config)
    if known.source and config.source and not known.source.fingerprint:
        source = known.source.model_copy(update={"fingerprint": config.source.fingerprint})
        known = known.model_copy(update={"source": source})
    update = {
        key: getattr(known.control, key) | getattr(config.control, key)
        for key in ("reads", "writes", "requests")
    }
    update["prefix_prompt"] = known.control.prefix_prompt or config.control.prefix_prompt
    # The later rules differ only where the earlier ones lose a character.
    update["text_rules"] = max(known.control.text_rules, config.control.text_rules)
    manifest.models[name] = known.model_copy(update={"control": known.control.model_copy(update=update)})


def _free_name(name: str, manifest: Manifest) -> str:
    candidates = (name if count == 1 else f"{name}-{count}" for count in range(1, len(manifest.models) + 2))
    return next(candidate for candidate in candidates if candidate not in manifest.models)
