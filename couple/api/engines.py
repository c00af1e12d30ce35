"""`--engine ctranslate2`: a translator on int8 CTranslate2 models that are converted once, into the cache."""

from collections.abc import Sequence
from pathlib import Path

from couple.console import say
from couple.distributed.group import ProcessGroup
from couple.exports import routes
from couple.exports.ctranslate import CannotHold, write_ctranslate2, write_tokenizer
from couple.models.config import Manifest
from couple.models.routing import Router
from couple.models.system import System
from couple.prepare.corpora import open_store
from couple.pretrained.fingerprint import unchecked_files
from couple.pretrained.source import Source
from couple.runs.artifact import Artifact
from couple.runs.checkpoint import SYSTEM, as_text
from couple.translate.ctranslate import CTranslate2Engine, EngineByRoute, require_ctranslate2
from couple.translate.exported import open_tokenizer
from couple.translate.loading import open_system
from couple.translate.translator import Translator
from couple.versions import package_version
from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.table import digest

_PACKAGES = ("couple", "ctranslate2", "transformers")


def open_converted(
    artifacts: Sequence[Artifact], group: ProcessGroup, named: Sequence[Direction], cache: Path | None
) -> Translator:
    """Opens a translator on cached CTranslate2 models. A cached route needs no original weights."""
    require_ctranslate2()
    if artifacts[0].export:
        raise InputError(
            f"{artifacts[0].name} is a transformers export. For --engine ctranslate2, give the run that it "
            "was made from."
        )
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
            write_tokenizer(folder / str(index), model)

    folder = store.entry(["ctranslate2", key], describe)
    manifest = Manifest.model_validate_json((folder / SYSTEM).read_bytes())
    tokenizers = {name: open_tokenizer(folder / str(index)) for index, name in enumerate(manifest.models)}
    router = Router(manifest, tokenizers)

    def open_route(route: Route) -> CTranslate2Engine:
        def convert(folder: Path) -> None:
            say(f"Converting the route {route} for CTranslate2. It is kept in {store.root}.")
            # Converting uses a system up, so each route needs one of its own.
            system = loaded.pop() if loaded else open_system(artifacts, named)
            write_ctranslate2(folder, system, routes.required_offer(router, route), int8=True)

        try:
            if cause := routes.ctranslate2_obstacle(router, route):
                raise CannotHold(cause)
            converted = store.entry(["ctranslate2", key, str(route)], convert)
        except CannotHold as refusal:
            raise InputError(f"{refusal.cause} Leave out --engine.") from None
        loaded.clear()
        return CTranslate2Engine(converted, group.device, router.source_as(route))

    return Translator(router, EngineByRoute(open_route), group)


def _sources(artifact: Artifact) -> list[Source | None]:
    if artifact.kind == "model":
        return [Source(name=artifact.name)]
    return [model.source for model in artifact.state().manifest.models.values()]
