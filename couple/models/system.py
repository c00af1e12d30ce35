"""The coupled system: any encoder feeds any decoder."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from couple.devices.capacity import out_of_memory_for
from couple.devices.out_of_memory import is_out_of_memory
from couple.devices.precision import Precision
from couple.models.batch import Batch
from couple.models.bridge import Bridge
from couple.models.config import Manifest
from couple.models.encoder_cache import EncoderCache
from couple.models.model import Model
from couple.models.placement import hold_frozen, weight_bytes
from couple.models.reader import Reader
from couple.models.routing import Router
from langbins.directions import Route
from langbins.plan.bins import Example


class System(nn.Module):
    """Several models and their router as one module. A sub-batch goes in, and a summed loss comes out."""

    def __init__(self, models: Mapping[str, Model], manifest: Manifest) -> None:
        super().__init__()
        self.models = dict(models)
        # A list, since a ModuleDict refuses names such as "train" or "keys".
        self.members = nn.ModuleList(models.values())
        self.router = Router(manifest, {name: model.tokenizer for name, model in models.items()})
        self.precision = Precision()
        self._cache = EncoderCache({}, 0)
        self.requires_grad_(False).eval()

    @property
    def device(self) -> torch.device:
        weight: Any = next(self.parameters())
        # An offloaded slice lies in host memory, and runs on its mesh's device.
        return (
            torch.device(weight.device_mesh.device_type) if hasattr(weight, "device_mesh") else weight.device
        )

    @property
    def overflows_in_fp16(self) -> bool:
        return any(model.overflows_in_fp16 for model in self.models.values())

    def for_translation(self, device: torch.device) -> "System":
        """Moves it to the device for good, in half precision on a GPU. Run it under `autocast`."""
        self.precision, models = (
            Precision.for_translation(device, self.overflows_in_fp16),
            self.models.values(),
        )
        for model in models:
            model.source_hash = None  # It would keep the weights on the host.
        try:
            hold_frozen(models, set(), self.precision, device)
            return self.to(device)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        raise out_of_memory_for("the models", weight_bytes(models, set(), self.precision), device)

    def autocast(self) -> AbstractContextManager[object]:
        return nullcontext() if self.precision.products == "fp32" else self.precision.autocast(self.device)

    def batch(self, route: Route, examples: Sequence[Example]) -> Batch:
        reader, writer = (self.models[name].config.control for name in route)
        source_as = self.router.source_as(route)
        return Batch.of(route, examples, (reader.pad, writer.pad), source_as, writer.opening(source_as))

    def forward(self, batch: Batch, smoothing: float = 0.0) -> tuple[Tensor, int]:
        """The summed loss of a sub-batch, and its count of real target tokens."""
        memory = self.memory(batch.route, batch.source, batch.mask)
        return self.models[batch.route.decoder].loss(batch, memory, smoothing), len(batch.labels)

    def memory(self, route: Route, ids: Tensor, mask: Tensor) -> Tensor | None:
        """The states that the route's writer gets, if the route has an encoder."""
        if not self.reader(route):
            return None
        if self.adapts(route):
            states = self.models[route.decoder].encode(ids, mask, adapted=True)
        elif route.encoder in self._cache.encoders:
            states = self._cache.encode(route.encoder, ids, mask)
        else:
            states = self.models[route.encoder].encode(ids, mask)
        for bridge in self.bridges(route):
            states = bridge(states, mask, ids)
        return states

    def adapts(self, route: Route) -> bool:
        """Whether the route's decoder has adapters of its own on the route's encoder."""
        decoder = self.models[route.decoder].config
        return decoder.adapts_encoder and decoder.body == route.encoder

    def reader(self, route: Route) -> Reader | None:
        if self.adapts(route):
            return Reader(self.models[route.decoder].adapted_encoder)
        return self.models[route.encoder].reader

    @contextmanager
    def encoding_through(self, cache: EncoderCache) -> Iterator[None]:
        before, self._cache = self._cache, cache
        try:
            yield
        finally:
            self._cache = before

    def bridges(self, route: Route) -> list[Bridge]:
        return [getattr(self.models[name], side) for name, side in self.router.bridges(route)]

    def set_trained(self, names: Collection[str]) -> None:
        """Lets these parameters train and freezes the rest. Nothing else sets `requires_grad`."""
        for name, parameter in self.own_parameters():
            parameter.requires_grad_(name in names)
        self.train(self.training)

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: parameter for name, parameter in self.own_parameters() if parameter.requires_grad}

    def parameters_on(self, route: Route, among: Collection[str]) -> list[str]:
        """The parameters, of those named, that a route passes through."""
        writer = self.models[route.decoder].writer
        stacks = [half.stack for half in (self.reader(route), writer) if half]
        modules = [*stacks, *self.bridges(route), writer.net.get_output_embeddings()]
        used = {parameter for module in modules for parameter in module.parameters()}
        return [name for name, parameter in self.own_parameters() if name in among and parameter in used]

    def own_parameters(self) -> Iterator[tuple[str, nn.Parameter]]:
        """Yields the parameters that can train, under a checkpoint's names: MODEL.TENSOR."""
        for model_name, model in self.models.items():
            for name, parameter in model.named_parameters():
                if name in model.parts:
                    yield f"{model_name}.{name}", parameter

    def note_changed(self, names: Iterable[str]) -> None:
        """Notes that these parameters differ from their source, so that checkpoints hold them."""
        for model, _, name in (name.partition(".") for name in names):
            self.models[model].stored.add(name)

    @contextmanager
    def hashing_sources(self) -> Iterator[None]:
        """Hashes the pretrained models in the background, so that step 1 does not wait for it."""
        with ExitStack() as threads:
            for hashed in filter(None, (model.source_hash for model in self.models.values())):
                threads.enter_context(hashed.in_background())
            yield

    def stored_manifest(self) -> Manifest:
        """The router's manifest as a checkpoint holds it, which refers to each source by its hash."""
        for model in self.models.values():
            model.pin_source()
        configs = {name: model.config for name, model in self.models.items()}
        return self.router.manifest.model_copy(update={"models": configs})

    def stored_tensors(self) -> dict[str, Tensor]:
        """The tensors that a checkpoint holds, since no source does."""
        return {
            f"{model_name}.{name}": tensor.detach()
            for model_name, model in self.models.items()
            for name, tensor in model.stored_tensors().items()
        }
