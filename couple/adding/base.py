"""The model or run that a language is added to, as far as it can be known without its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from couple.pretrained.files import ModelFiles
from couple.pretrained.source import Source
from couple.runs.artifact import Artifact
from couple.spec.loading import with_settings
from couple.spec.schema import ModelSpec, RunModel
from couple.spec.values import Trained
from langbins.errors import InputError
from langbins.languages import best_match


@dataclass(frozen=True)
class Base:
    """The models that a language is added to, and their languages."""

    # All frozen, the anchor first.
    models: dict[str, ModelSpec]
    # A side that a pretrained model does not name is None, and is taken to hold any language.
    reads: list[str] | None
    writes: list[str] | None
    # False for a decoder-only anchor, which only writes for other models.
    has_encoder: bool
    # What a corpus's `translate` names to have it translate.
    teacher: str
    anchor_reads: list[str] | None
    # The folder or the hub name, as a spec gives it.
    place: str

    @staticmethod
    def of(artifact: Artifact, settings: Sequence[str] = ()) -> "Base":
        """`settings` are those of `--set`, which may give the model's revision."""
        name, path, locations = artifact.name, artifact.path.absolute(), artifact.locations
        if artifact.kind != "model":
            manifest = artifact.manifest()
            control = [manifest.learned(model) for model in manifest.models]
            return Base(
                {model: model_of_run(path, model, "none") for model in manifest.models},
                [language for own in control for language in own.reads],
                [language for own in control for language in own.writes],
                control[0].source_as == "memory",
                str(path),
                list(control[0].reads),
                str(path),
            )
        name = str(path) if path.exists() or name.startswith(".") else name
        place = locations.get("anchor") or locations.get(name) or name
        assets = ModelFiles.published(Source(name=place, revision=_revision(settings)))
        if not assets.family.has_writer:
            raise InputError(
                f"{name} is encoder-only. Give it as --reader, and a model that writes as MODEL."
            )
        reads, writes = assets.published_languages()
        has_encoder = assets.family.source_as == "memory"
        return Base(
            {"anchor": ModelSpec(train="none").with_values(from_=name)},
            reads or None,
            writes or None,
            has_encoder,
            "anchor",
            reads or None,
            name,
        )

    def usual_code(self, language: str) -> str:
        """The model's own code for a language, or the given one if it has none."""
        return best_match(language, [*(self.reads or []), *(self.writes or [])]) or language

    def has(self, language: str) -> bool:
        return self.can_read(language) and self.can_write(language)

    def can_read(self, language: str) -> bool:
        return self._can(self.reads, language)

    def anchor_can_read(self, language: str) -> bool:
        return self._can(self.anchor_reads, language)

    def can_write(self, language: str) -> bool:
        return self._can(self.writes, language)

    def _can(self, side: list[str] | None, language: str) -> bool:
        # A decoder-only model is fine-tuned, and a prompt can name any language.
        return side is None or not self.has_encoder or best_match(language, side) is not None


def model_of_run(run: Path, name: str, trained: Trained) -> ModelSpec:
    return ModelSpec(train=trained).with_values(from_=RunModel(run=str(run), model=name))


def _revision(settings: Sequence[str]) -> str | None:
    own = [
        each
        for each in settings
        if each.partition("=")[0].strip() in ("models.anchor", "models.anchor.revision")
    ]
    anchor = with_settings({"models": {"anchor": {}}}, own)["models"]["anchor"]
    # A value of another type is refused when the spec is read.
    return (
        revision if isinstance(anchor, dict) and isinstance(revision := anchor.get("revision"), str) else None
    )
