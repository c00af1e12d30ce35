"""`--engine ctranslate2`: a translator on int8 CTranslate2 models that are converted once, into the cache."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from couple.console import say
from couple.decoding.outputs import Output
from couple.distributed.group import ProcessGroup
from couple.exports import routes
from couple.exports.ctranslate import write_ctranslate2
from couple.models.config import Manifest
from couple.models.framing import Framing
from couple.models.routing import Router
from couple.models.system import System
from couple.prepare.corpora import open_store
from couple.pretrained.fingerprint import unchecked_files
from couple.pretrained.hub import load_tokenizer
from couple.pretrained.source import Source
from couple.runs.artifact import Artifact
from couple.runs.checkpoint import SYSTEM, as_text
from couple.translate.ctranslate import CTranslate2Engine, require_ctranslate2
from couple.translate.loading import open_system, open_translator
from couple.translate.translator import Translator
from couple.versions import package_version
from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.table import digest

_PACKAGES = ("couple", "ctranslate2", "transformers")


class ConvertingEngine:
    """The engine that gives each route its own CTranslate2 model, when the route is first used."""

    def __init__(self, open_route: Callable[[Route], CTranslate2Engine]) -> None:
        self._engine = cache(open_route)

    def batch_rows(self, framing: Framing, beams: int) -> int:
        return self._engine(framing.route).batch_rows(framing, beams)

    def generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]:
        return self._engine(framing.route).generate(framing, sources, caps, beams)


def open_converted(
    artifacts: Sequence[Artifact], group: ProcessGroup, named: Sequence[Direction], cache: Path | None
) -> Translator:
    """Opens a translator on cached CTranslate2 models. A cached route needs no original weights."""
    require_ctranslate2()
    if export := artifacts[0].export:
        if export.format != "ctranslate2":
            raise InputError(
                f"{artifacts[0].name} is a {export.format} export. For --engine ctranslate2, give the run "
                "that it was made from."
            )
        return open_translator(artifacts, group)
    store, loaded = open_store(cache), list[System]()
    # Only a plain model's description depends on what it is asked for.
    asked = named if artifacts[0].kind == "model" else []
    models = [(each.weights_key, unchecked_files(_sources(each))) for each in artifacts]
    key = digest(models, asked, list(map(package_version, _PACKAGES)))

    def describe(folder: Path) -> None:
        loaded.append(system := open_system(artifacts, named))
        (folder / SYSTEM).write_text(
            as_text(system.router.manifest.model_dump(mode="json")), encoding="utf-8"
        )
        for index, model in enumerate(system.models.values()):
            model.tokenizer.save_pretrained(folder / str(index))

    folder = store.entry(["ctranslate2", key], describe)
    manifest = Manifest.model_validate_json((folder / SYSTEM).read_bytes())
    places = {name: Source(name=str(folder / str(index))) for index, name in enumerate(manifest.models)}
    router = Router(manifest, {name: load_tokenizer(place) for name, place in places.items()})

    def open_route(route: Route) -> CTranslate2Engine:
        def convert(folder: Path) -> None:
            say(f"Converting the route {route} for CTranslate2. It is kept in {store.root}.")
            # Converting uses a system up, so each route needs one of its own.
            system = loaded.pop() if loaded else open_system(artifacts, named)
            write_ctranslate2(folder, system, routes.required_offer(router, route), int8=True)

        if any(manifest.models[name].bridge_layers for name, _ in router.bridges(route)):
            raise InputError(
                f"The route {route} crosses a bridge that has layers, and CTranslate2 holds only affine "
                "ones. Leave out --engine."
            )
        converted = store.entry(["ctranslate2", key, str(route)], convert)
        loaded.clear()
        return CTranslate2Engine(converted, group.device, router.source_as(route))

    return Translator(router, ConvertingEngine(open_route), group)


def _sources(artifact: Artifact) -> list[Source | None]:
    if artifact.kind == "model":
        return [Source(name=artifact.name)]
    return [model.source for model in artifact.state().manifest.models.values()]
