"""What a path or a name stands for: a run, a checkpoint, a pack, an export or a plain model.

Nothing else looks at a folder to tell them apart. torch is imported only to read tensors.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ValidationError

from couple.runs import checkpoint
from couple.runs.checkpoint import CHECKSUMS, OPTIMIZER, SPEC, STATE, SYSTEM, WEIGHTS
from couple.runs.inputs import round_folders
from couple.runs.migrations import upgraded_manifest
from couple.runs.moved import found_near
from couple.runs.run import Run
from langbins.directions import Route
from langbins.errors import InputError
from langbins.table import digest

if TYPE_CHECKING:
    from couple.models.config import Manifest
    from couple.models.restore import SystemState

Kind = Literal["run", "checkpoint", "pack", "export", "model"]
DESCRIPTION = "export.json"
# A CTranslate2 export's folders for the tokenizers of its route's two models.
TOKENIZERS = ("source_tokenizer", "target_tokenizer")
_MODEL_CONFIG = "config.json"


class ExportDescription(BaseModel, frozen=True):
    """export.json, which marks a folder as the export of one route, or as a bundle of several."""

    format: Literal["transformers", "ctranslate2", "bundle"]
    route: Route | None = None
    # In a transformers export of two models: the id at which the decoder's tokens begin.
    target_offset: int = 0
    # A bundle's routes, and why it lacks each of the others that its run would use.
    bundled: tuple[Route, ...] = ()
    left_out: dict[str, str] = {}

    @property
    def routes(self) -> tuple[Route, ...]:
        return (self.route,) if self.route else self.bundled

    @property
    def route_folders(self) -> dict[Route, str]:
        return {route: f"routes/{index}" for index, route in enumerate(self.bundled)}

    @property
    def tokenizer_folders(self) -> dict[str, str]:
        names = dict.fromkeys(name for route in self.bundled for name in route)
        return {name: f"tokenizers/{index}" for index, name in enumerate(names)}


@dataclass(frozen=True)
class Artifact:
    """Something that holds a model. `locations` says, by name, where the models that it refers to now lie."""

    name: str
    kind: Kind
    locations: Mapping[str, str] = field(default_factory=dict)

    @staticmethod
    def named(name: str | Path, locations: Mapping[str, str] = {}) -> "Artifact":
        """A name that couple did not write is taken for a plain model, whose loading may then fail."""
        kind = _kind(Path(name))
        if kind == "model" and (rounds := round_folders(Path(name))):
            raise InputError(
                f"{name} is not finished: `couple add-language` stopped in round {len(rounds)}, and its "
                "weights come with the last round. To finish it, run the same command again."
            )
        return Artifact(str(name), kind, locations)

    @staticmethod
    def existing(name: str | Path, locations: Mapping[str, str] = {}) -> "Artifact":
        """Refuses at once what can be neither a model's folder nor a hub name."""
        artifact, path = Artifact.named(name, locations), Path(name)
        if artifact.kind != "model" or (path / _MODEL_CONFIG).exists():
            return artifact
        if path.exists():
            raise artifact._no_run()
        if (
            path.is_absolute()
            or str(name).startswith(".")
            or len(path.parts) > 2
            or Path(path.parts[0]).exists()
        ):
            raise InputError(f"{name} does not exist. Give the folder of a run, an export or a model.")
        return artifact

    @property
    def path(self) -> Path:
        return Path(self.name)

    @property
    def run(self) -> Run | None:
        """The run that it is, or that a checkpoint lies in. A pack or an export is in none."""
        if self.kind != "checkpoint":
            return Run(self.path) if self.kind == "run" else None
        parent = self.path.absolute().parent
        run = Run(parent.parent if parent.name == "checkpoints" else parent)
        return run if run.exists() else None

    def required_run(self) -> Run:
        if run := self.run:
            return run
        raise self._no_run()

    @cached_property
    def folder(self) -> Path:
        """The folder of the weights. A run's best is settled once, since training may yet find a better."""
        if self.kind in ("run", "model"):
            return self.required_run().best()
        # A bundle on a slow stick opens at once, since a route's weights are checked when it is used.
        later = [f"{each}/model.bin" for each in self.export.route_folders.values()] if self.export else []
        return require_whole(self.path, [OPTIMIZER, *later])

    @property
    def place(self) -> str:
        """The folder or the hub name that the weights come from."""
        return self.name if self.kind == "model" else str(self.folder)

    @cached_property
    def export(self) -> ExportDescription | None:
        if self.kind != "export":
            return None
        try:
            return ExportDescription.model_validate_json((self.path / DESCRIPTION).read_bytes())
        except ValidationError:
            raise InputError(
                f"{self.path / DESCRIPTION} is damaged, or from a later release. Copy the folder again, or "
                "upgrade couple."
            ) from None

    @property
    def is_converted(self) -> bool:
        """Whether it holds CTranslate2 models, which need no torch."""
        return self.export is not None and self.export.format != "transformers"

    def manifest(self) -> "Manifest":
        from couple.models.config import Manifest

        path = self.folder / SYSTEM
        try:
            return Manifest.model_validate(upgraded_manifest(checkpoint.read_json(path)))
        except ValidationError as error:
            keys = ", ".join(".".join(map(str, each["loc"])) for each in error.errors()[:3])
            raise InputError(
                f"{path} holds what this release does not know ({keys}). Upgrade couple to open it."
            ) from None

    def refers_to(self, model: str) -> bool:
        """Whether `--model` with this name is meant for it."""
        models = {} if self.kind == "model" else self.manifest().models
        return any(own.source and model in (name, own.source.name) for name, own in models.items())

    def with_own_locations(self) -> "Artifact":
        """Drops the locations that are meant for another artifact."""
        return replace(
            self, locations={name: place for name, place in self.locations.items() if self.refers_to(name)}
        )

    def as_base(self) -> "Artifact":
        """Returns it as a model to build on, as which a transformers export counts as a plain model."""
        self._require_unconverted()
        return replace(self, kind="model") if self.export else self

    def state(self) -> "SystemState":
        from couple.models.restore import SystemState, relocated

        self._require_unconverted()
        if not (self.folder / WEIGHTS).exists():
            raise InputError(
                f"{self.folder} has no {WEIGHTS}. Give a run, one of its checkpoints, or a pack."
            )
        state = SystemState(self.folder, self.manifest(), checkpoint.read_tensors(self.folder / WEIGHTS))
        sources = [model.source.name for model in state.manifest.models.values() if model.source]
        moved = {name: found_near(name, self.folder) for name in sources}
        return relocated(state, {**moved, **self.locations})

    def checksums(self, revision: str | None = None) -> dict[str, str | None]:
        """The checksums of the files that decide a translation, by name. A hub name gives its commit."""
        folder = Path(self.place)
        if not folder.is_dir():
            from couple.pretrained.hub import pinned_revision
            from couple.pretrained.source import Source

            return {self.name: pinned_revision(Source(name=self.name, revision=revision))}
        if self.kind == "model":
            sums = {file.name: checkpoint.checksum(file) for file in folder.iterdir() if file.is_file()}
        else:
            sums = checkpoint.read_json(folder / CHECKSUMS)["sha256"]
        return {name: sums[name] for name in sorted(sums) if name not in (OPTIMIZER, STATE, SPEC)}

    @cached_property
    def weights_key(self) -> str:
        """A key that differs between any two artifacts that could translate differently."""
        return digest(list(self.checksums().items()))

    def _require_unconverted(self) -> None:
        if self.is_converted:
            raise InputError(
                f"{self.name} was converted for CTranslate2, so it only translates. "
                "Give the run that it was made from, or a pack of that."
            )

    def _no_run(self) -> InputError:
        return InputError(
            f"{self.name} is not a run: there is no {SPEC}. Give the folder that `couple train` wrote."
        )


def require_whole(folder: Path, skip: Sequence[str] = ()) -> Path:
    if problem := checkpoint.damage(folder, skip):
        raise InputError(f"{folder} is damaged ({problem}). Use another checkpoint, or copy it again.")
    return folder


def joined_state(artifacts: Sequence[Artifact]) -> "SystemState":
    """One system from runs, checkpoints or packs on one anchor."""
    from couple.models.restore import joined, relocated, require_referenced

    state, locations = joined([artifact.state() for artifact in artifacts]), artifacts[0].locations
    require_referenced(state.manifest, locations)
    # Joining may have renamed a model.
    return relocated(state, locations)


def require_outside_records(output: Path) -> None:
    """Refuses an output file that would take the place of a part of any run, checkpoint, pack or export."""
    path = output.resolve()
    for folder in path.parents:
        kind = _kind(folder)
        if (
            kind == "checkpoint"
            or (kind == "run" and Run(folder).holds_record(path))
            or (kind in ("pack", "export") and path.exists())
        ):
            raise InputError(f"{output} is among the files of the {kind} {folder}. Use another --output.")


def _kind(path: Path) -> Kind:
    if not (
        (path / SYSTEM).exists() or ((path / CHECKSUMS).exists() and not (path / _MODEL_CONFIG).exists())
    ):
        return "run" if Run(path).exists() else "model"
    if (path / DESCRIPTION).exists():
        return "export"
    return "checkpoint" if (path / STATE).exists() or path.absolute().parent.name == "checkpoints" else "pack"
