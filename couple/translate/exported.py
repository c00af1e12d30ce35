"""Opens a bundle or a CTranslate2 export, for which it imports neither torch nor transformers."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from couple.models.config import Manifest
from couple.models.routing import Router
from couple.runs.artifact import TOKENIZERS, Artifact, ExportDescription, require_whole
from couple.translate.batches import Engine, Processes
from couple.translate.ctranslate import CTranslate2Engine, EngineByRoute, require_ctranslate2
from couple.translate.translator import Translator
from couple.vocab.stored import is_stored, stored_tokenizer
from langbins.directions import Direction, Route
from langbins.errors import InputError


class ExportRouter(Router):
    """The router of an export, which holds some routes. Other models are there for their history alone."""

    def __init__(self, manifest: Manifest, export: ExportDescription, tokenizers: Mapping[str, Any]) -> None:
        super().__init__(manifest, defaultdict(lambda: None, tokenizers))
        self.export = export

    def serves(self, route: Route, direction: Direction) -> bool:
        return route in self.export.routes and super().serves(route, direction)

    def route_for(self, direction: Direction) -> Route:
        if any(self.serves(route, direction) for route in self.export.routes):
            return super().route_for(direction)
        for text, reason in self.export.left_out.items():
            if super().serves(self.parse_route(text), direction):
                raise InputError(f"This bundle leaves out {direction}. {reason} Translate it with the run.")
        if not (route := self.export.route):
            raise InputError(f"This bundle does not translate {direction}. Its README.md lists what it does.")
        reads = self.tokenizers[route.encoder].reads(direction.source)
        lack = f"write {direction.target}" if reads else f"read {direction.source}"
        raise InputError(
            f"This export holds only the route {route}, which does not {lack}. "
            "Its README.md lists its languages; for others, export another route."
        )


def open_exported(artifact: Artifact, group: Processes) -> Translator:
    """Opens a translator. A bundle's routes are checked and loaded only when they are first used."""
    export = artifact.export
    assert export is not None
    if artifact.locations:
        raise InputError(
            f"--model: {artifact.name} holds all its weights, and refers to no model. Remove it."
        )
    require_ctranslate2()
    folder, manifest = artifact.folder.absolute(), artifact.manifest()
    places = dict(zip(export.route, TOKENIZERS, strict=True)) if export.route else export.tokenizer_folders
    router = ExportRouter(
        manifest, export, {name: open_tokenizer(folder / at) for name, at in places.items()}
    )

    def open_route(route: Route) -> CTranslate2Engine:
        own = folder if export.route else require_whole(folder / export.route_folders[route])
        return CTranslate2Engine(own, group.device, router.source_as(route))

    engine: Engine = open_route(export.route) if export.route else EngineByRoute(open_route)
    return Translator(router, engine, group)


def open_tokenizer(folder: Path) -> Any:
    if is_stored(folder):
        return stored_tokenizer(folder)

    from couple.pretrained.hub import load_tokenizer
    from couple.pretrained.source import Source

    return load_tokenizer(Source(name=str(folder)))
