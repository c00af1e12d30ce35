"""A translator from what couple saved: runs, checkpoints and packs, or one export of a route."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from couple.models.blueprint import Manifest, Source
from couple.models.building import pretrained_model
from couple.models.source import load_tokenizer
from couple.models.system import System
from couple.runs.checkpoint import SYSTEM
from couple.runs.opening import open_system, weights_folder
from couple.team import Team
from couple.translate.ctranslate import CTranslate2Engine
from couple.translate.engine import TorchEngine
from couple.translate.exported import TOKENIZERS, Description, OneRoute, is_one_route
from couple.translate.translator import Translator
from langbins.errors import InputError


def load_translator(paths: Sequence[str], team: Team, locations: Mapping[str, str]) -> Translator:
    exports = [Path(path) for path in paths if is_one_route(Path(path))]
    if not exports:
        system = open_system(paths, locations).to(team.device)
        return Translator(system.coupling, TorchEngine(system), team)
    if len(paths) > 1:
        raise InputError(
            f"{exports[0]} holds one finished route, and only runs and packs combine. Give it alone."
        )
    if locations:
        raise InputError(f"--model: {exports[0]} holds all its weights, and refers to no model. Remove it.")
    return _open_export(weights_folder(exports[0]).absolute(), team)


def _open_export(folder: Path, team: Team) -> Translator:
    description, manifest = (
        Description.read(folder),
        Manifest.model_validate_json((folder / SYSTEM).read_bytes()),
    )
    route = description.route
    blueprint = manifest.models[route.decoder]
    if description.format == "ctranslate2":
        engine = CTranslate2Engine(folder, team.device, decoder_only=blueprint.signals.decoder_only)
        places = dict(zip(route, TOKENIZERS, strict=True))
        tokenizers = {
            name: load_tokenizer(Source(name=str(folder / place))) for name, place in places.items()
        }
        return Translator(OneRoute(manifest, route, tokenizers), engine, team)
    model, _ = pretrained_model(Source(name=str(folder)))
    model.blueprint = blueprint
    system = System({route.decoder: model}, Manifest(models={route.decoder: blueprint})).to(team.device)
    return Translator(OneRoute(manifest, route, {route.decoder: model.tokenizer}), TorchEngine(system), team)
