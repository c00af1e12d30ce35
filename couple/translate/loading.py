"""Opens a translator on any artifact: runs, checkpoints and packs, an export, or a plain model."""

from collections.abc import Sequence

from couple.console import warn
from couple.distributed.group import ProcessGroup
from couple.models.adapters import merge_adapters
from couple.models.build.system import plain_system
from couple.models.config import Manifest, ModelConfig
from couple.models.merge import separate_vocabularies
from couple.models.model import Model
from couple.models.restore import restore
from couple.models.system import System
from couple.pretrained.files import ModelFiles
from couple.pretrained.hub import load_tokenizer
from couple.pretrained.source import Source
from couple.runs.artifact import TOKENIZERS, Artifact, ExportDescription, joined_state
from couple.spec.schema import ModelSpec
from couple.translate.engine import TorchEngine
from couple.translate.exported import ExportRouter, open_exported
from couple.translate.translator import Translator
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match


def open_translator(
    artifacts: Sequence[Artifact],
    group: ProcessGroup,
    named: Sequence[Direction] = (),
    offered: Sequence[Direction] = (),
) -> Translator:
    """`named` and `offered` are directions for a plain model, which may not know its own."""
    first = artifacts[0]
    if first.export:
        _require_fitting(first, alone=len(artifacts) == 1)
        return open_exported(first, group) if first.is_converted else _open_export(first, first.export, group)
    system = open_system(artifacts, named, offered)
    fold_adapters(system)
    return Translator(system.router, TorchEngine(system.for_translation(group.device)), group)


def open_system(
    artifacts: Sequence[Artifact], named: Sequence[Direction] = (), offered: Sequence[Direction] = ()
) -> System:
    """Opens the system of some runs, checkpoints and packs, or of one plain model."""
    for one in artifacts:
        _require_fitting(one, alone=len(artifacts) == 1)
    first = artifacts[0]
    return (
        _open_plain(first.name, named, offered) if first.kind == "model" else restore(joined_state(artifacts))
    )


def fold_adapters(system: System) -> None:
    """Merges adapters into the weights that no other model shares, which saves two matmuls in every map."""
    bodies = {model.config.body for model in system.models.values()}
    for name, model in system.models.items():
        if model.config.lora_rank and not model.config.body and name not in bodies:
            merge_adapters(model.net)


def _require_fitting(artifact: Artifact, *, alone: bool) -> None:
    name = artifact.name
    if artifact.kind == "model" and not alone:
        raise InputError(
            f"{name} is no run or pack, and only those combine. They find their anchor by themselves."
        )
    if artifact.kind == "model" and artifact.locations:
        raise InputError(f"--model is for a run whose models have moved, and {name} is no run. Remove it.")
    if artifact.kind == "export" and not alone:
        raise InputError(f"{name} holds one finished route, and only runs and packs combine. Give it alone.")
    if artifact.kind == "export" and artifact.locations:
        raise InputError(f"--model: {name} holds all its weights, and refers to no model. Remove it.")


def _open_export(artifact: Artifact, export: ExportDescription, group: ProcessGroup) -> Translator:
    """Opens a transformers export."""
    folder, manifest, [route] = artifact.folder.absolute(), artifact.manifest(), export.routes
    control = manifest.models[route.decoder].control
    places = dict(zip(route, TOKENIZERS, strict=True)) if export.target_offset else {}
    tokenizers = {name: load_tokenizer(Source(name=str(folder / place))) for name, place in places.items()}
    source = Source(name=str(folder))
    model = Model(ModelConfig(source=source, control=control), ModelFiles.published(source))
    if export.target_offset:
        separate_vocabularies(model.net, export.target_offset)
    # One network serves both halves of the route.
    system = System(dict.fromkeys(route, model), Manifest(models=dict.fromkeys(route, model.config)))
    router = ExportRouter(manifest, export, tokenizers or {route.decoder: model.tokenizer})
    return Translator(router, TorchEngine(system.for_translation(group.device)), group)


def _open_plain(name: str, named: Sequence[Direction], offered: Sequence[Direction]) -> System:
    """Opens a plain model for its own languages or, where those are not known, the ones `offered`.

    One that takes a prompt can be asked for anything, so it also serves the directions that a user `named`.
    """
    assets = ModelFiles.published(Source(name=name))
    family = assets.family
    prompted = bool(family.prompt) and not family.tags(assets.tokenizer)
    sides = []
    for side, own in enumerate(assets.published_languages()):
        wanted = [*named, *offered] if not own else named if prompted else []
        added = dict.fromkeys(direction[side] for direction in wanted if not best_match(direction[side], own))
        if own and added:
            warn(f"{name} is not known to {('read', 'write')[side]} {', '.join(added)}.")
        sides.append([*own, *added])
    if not all(sides):
        raise InputError(
            f"{name} does not say which languages it serves. Give it alone to `couple translate`, "
            "with --from and --to."
        )
    # A family without a prompt was not trained with one, however many languages it is asked for.
    model = ModelSpec.model_validate({"from": name, "prompt": None if family.prompt else ""})
    return plain_system(model, *sides)
