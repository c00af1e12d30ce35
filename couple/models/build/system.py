"""Builds each model of a spec, in order, and couples them."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import torch

from couple.models.bridge import Statistics
from couple.models.build.bridges import bridge_layers, calibrate_bridges, emitted
from couple.models.build.context import MACHINE_TAG, BuildContext, Configured
from couple.models.build.derived import configure_derived
from couple.models.build.from_run import configure_from_run
from couple.models.build.new import configure_new
from couple.models.build.pretrained import configure_pretrained
from couple.models.build.size import Size, size_of
from couple.models.build.texts import Texts
from couple.models.config import Manifest
from couple.models.dropout import has_dropout
from couple.models.model import Model
from couple.models.restore import SystemState, carry_over
from couple.models.system import System
from couple.pretrained.files import ModelFiles
from couple.pretrained.source import Source
from couple.spec.loading import load_spec
from couple.spec.schema import ModelSpec, RunModel, Spec


def build_system(
    spec: Spec,
    texts: Texts,
    saved: Mapping[str, SystemState],
    *,
    weightless: bool = False,
    admit: Callable[[Size], None] | None = None,
) -> tuple[System, Spec]:
    """The system, and the spec with its models' sizes and revisions. `saved` are the runs that it names.

    All models are configured, and `admit` may refuse their size, before any weights are fetched or made.
    Only a model that joins from an earlier run needs the weights before it, to see that they are its own.
    """
    builder = _Builder(spec, texts, saved, weightless)
    for name in spec.models:
        builder.configure(BuildContext(name, spec, texts))
    if admit:
        admit(builder.size())
    models = builder.built()
    sized = {}
    for name, model in models.items():
        own = builder.configured[name].spec
        pinned = model.config.source if isinstance(own.from_, str) else None
        sized[name] = own.with_values(revision=own.revision or (pinned and pinned.revision))
    manifest = Manifest(models={name: model.config for name, model in models.items()})
    for run, earlier in saved.items():
        carry_over(earlier.manifest, _names_in(spec, run, earlier), manifest)
    return System(models, manifest), spec.with_values(models=sized)


@dataclass
class _Builder:
    """The models of a spec, as far as they are configured and built."""

    spec: Spec
    texts: Texts
    saved: Mapping[str, SystemState]
    weightless: bool
    configured: dict[str, Configured] = field(default_factory=dict)
    _models: dict[str, Model] = field(default_factory=dict)

    def configure(self, context: BuildContext) -> None:
        configured = self._as_given(context)
        added: dict[str, int | None] = {}
        if (context.wants_adapters or context.spec.derive) and not configured.config.lora_rank:
            added["lora_rank"] = context.spec.lora_rank
        if self.configured and not _brings_bridges(context, self.saved):
            added["bridge_layers"] = bridge_layers(context, configured, self._anchor.assets)
        self.configured[context.name] = configured._replace(config=configured.config.model_copy(update=added))

    def size(self) -> Size:
        sizes = (
            size_of(BuildContext(name, self.spec, self.texts), configured, self._anchor.assets.width)
            for name, configured in self.configured.items()
        )
        return sum(sizes, Size())

    def built(self) -> dict[str, Model]:
        for name in list(self.configured)[len(self._models) :]:
            self._models[name] = self._build(BuildContext(name, self.spec, self.texts))
        return self._models

    @property
    def _anchor(self) -> Configured:
        return next(iter(self.configured.values()))

    @cached_property
    def _anchor_emits(self) -> Statistics:
        return emitted(next(iter(self._models.values())), self.texts)

    def _as_given(self, context: BuildContext) -> Configured:
        spec = context.spec
        if spec.new:
            return configure_new(context, spec.new, self.configured)
        if spec.derive:
            return configure_derived(context, spec.derive, self.configured[spec.derive.from_])
        if isinstance(spec.from_, RunModel):
            for model in self.built().values():
                model.pin_source()
            return configure_from_run(context, self.saved[spec.from_.run], spec.from_.model, self._models)
        assets = ModelFiles.published(Source(name=spec.from_ or "", revision=spec.revision))
        if MACHINE_TAG in assets.tokenizer.added_tokens_encoder:
            raise context.error(
                f"{spec.from_} is the export of a new or derived model, whose tags only its run knows. "
                'Give {"run": RUN_OR_PACK, "model": NAME} as "from".'
            )
        return configure_pretrained(context, assets)

    def _build(self, context: BuildContext) -> Model:
        config, assets, spec, saved = self.configured[context.name]
        # An earlier run's models are recognised by their weights, and so are those that they sit on.
        weightless = self.weightless and (not self.saved or spec.new is not None)
        fresh_bridges = config.bridge_layers is not None and not _brings_bridges(context, self.saved)
        with _reproducible(self.spec.training.seed, context.name):
            model = Model(config, assets, self._models, saved, weightless=weightless)
            if self._models and fresh_bridges and not self.weightless:
                calibrate_bridges(context, model, self._anchor_emits)
        if spec.dropout and not (model.reader or has_dropout(model.net)):
            context.warn('"dropout" has no effect, since this architecture has none between its layers.')
        return model


def plain_system(model: ModelSpec, reads: Sequence[str], writes: Sequence[str]) -> System:
    """A pretrained model as published, with its own languages or, where they are not known, these."""
    settings = model.model_dump(by_alias=True, include={"from_", "revision", "prompt"})
    settings |= {"train": "none", "reads": list(reads), "writes": list(writes)}
    spec = load_spec({"models": {"anchor": settings}, "data": {"train": ["unused"]}})
    return build_system(spec, Texts(), {})[0]


@contextmanager
def _reproducible(seed: int, name: str) -> Iterator[None]:
    """Initial weights follow from the seed and the model's name, whatever the thread count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(zlib.crc32(f"{seed} {name}".encode()))
            yield
    finally:
        torch.set_num_threads(threads)


def _brings_bridges(context: BuildContext, saved: Mapping[str, SystemState]) -> bool:
    origin = context.spec.from_
    return isinstance(origin, RunModel) and origin.model != saved[origin.run].anchor


def _names_in(spec: Spec, run: str, earlier: SystemState) -> dict[str, str]:
    """An earlier run's names for this spec's models, and for the anchor, without which none joins."""
    names = {
        model.from_.model: name
        for name, model in spec.models.items()
        if isinstance(model.from_, RunModel) and model.from_.run == run
    }
    return {earlier.anchor: next(iter(spec.models))} | names
