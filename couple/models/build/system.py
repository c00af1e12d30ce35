"""Builds each model of a spec, in order, and couples them."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import torch

from couple.models.bridge import Statistics
from couple.models.build.bridges import bridge_layers, calibrate_bridges, emitted, require_coupling
from couple.models.build.context import MACHINE_TAG, BuildContext, Configured, Sizes
from couple.models.build.derived import configure_derived
from couple.models.build.encoder_only import fitted_to_anchor
from couple.models.build.from_run import configure_from_run
from couple.models.build.new import configure_new
from couple.models.build.pretrained import configure_pretrained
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


@dataclass
class SystemBuilder:
    """The models of a spec. `saved` are the runs that it names.

    All models are configured at once, before any weights are fetched or made. Only a model that joins from
    an earlier run needs the weights before it, to see that they are its own.
    """

    spec: Spec
    texts: Texts
    saved: Mapping[str, SystemState]
    weightless: bool = False
    configured: dict[str, Configured] = field(default_factory=dict)
    _models: dict[str, Model] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.spec.models:
            self._configure(BuildContext(name, self.spec, self.texts))

    def sizes(self) -> dict[str, Sizes]:
        return {name: each.sizes for name, each in self.configured.items()}

    def shapes(self) -> dict[str, Model]:
        """Weightless models from the configs alone, to count the weights of."""
        models: dict[str, Model] = {}
        for name, (config, assets, _, _) in self.configured.items():
            models[name] = Model(config.model_copy(update={"source": None}), assets, models, weightless=True)
        return models

    def system(self) -> System:
        models = self._built()
        manifest = Manifest(models={name: model.config for name, model in models.items()})
        for run, earlier in self.saved.items():
            carry_over(earlier.manifest, _names_in(self.spec, run, earlier), manifest)
        return System(models, manifest)

    def _configure(self, context: BuildContext) -> None:
        configured = self._as_given(context)
        added: dict[str, int | None] = {}
        if (context.wants_adapters or context.spec.derive) and not configured.config.lora_rank:
            added["lora_rank"] = context.spec.lora_rank
        if self.configured and not _brings_bridges(context, self.saved):
            earlier = list(self.configured.values())
            added["bridge_layers"] = bridge_layers(context, configured, earlier)
            if configured.config.control.encoder_only:
                configured = fitted_to_anchor(context, configured, earlier[0])
        self.configured[context.name] = configured._replace(config=configured.config.model_copy(update=added))

    def _built(self) -> dict[str, Model]:
        for name in list(self.configured)[len(self._models) :]:
            self._models[name] = self._build(BuildContext(name, self.spec, self.texts))
        return self._models

    @cached_property
    def _anchor_emits(self) -> Statistics:
        return emitted(next(iter(self._models.values())), self.texts)

    def _as_given(self, context: BuildContext) -> Configured:
        spec = context.spec
        if spec.new:
            return configure_new(context, spec.new, self.configured)
        if spec.derive:
            return configure_derived(context, spec.derive, self.configured)
        if isinstance(spec.from_, RunModel):
            for model in self._built().values():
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
        (config, assets, _, saved), spec = self.configured[context.name], context.spec
        # An earlier run's models are recognised by their weights, and so are those that they sit on.
        weightless = self.weightless and (not self.saved or spec.new is not None)
        fresh_bridges = config.bridge_layers is not None and not _brings_bridges(context, self.saved)
        with _reproducible(self.spec.training.seed, context.name):
            model = Model(config, assets, self._models, saved, weightless=weightless)
            if self._models and fresh_bridges:
                require_coupling(context, model, next(iter(self._models.values())))
                if not self.weightless:
                    calibrate_bridges(context, model, self._anchor_emits)
        if spec.dropout and not (model.reader or has_dropout(model.net)):
            context.warn('"dropout" has no effect, since this architecture has none between its layers.')
        return model


def plain_system(model: ModelSpec, reads: Sequence[str], writes: Sequence[str]) -> System:
    """A pretrained model as published, with its own languages or, where they are not known, these."""
    settings = model.model_dump(by_alias=True, include={"from_", "revision", "prompt"})
    settings |= {"train": "none", "reads": list(reads), "writes": list(writes)}
    spec = load_spec({"models": {"anchor": settings}, "data": {"train": ["unused"]}})
    return SystemBuilder(spec, Texts(), {}).system()


@contextmanager
def _reproducible(seed: int, name: str) -> Iterator[None]:
    """Initial weights follow from the seed and the model's name, whatever the thread count."""
    with on_one_thread(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(zlib.crc32(f"{seed} {name}".encode()))
        yield


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Has torch compute on one thread, since the last bits of its sums depend on their number."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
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
