"""One model of a coupled system: a Hugging Face network, its tokenizer and its bridges."""

import copy
import re
from collections.abc import Collection, Container, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from couple.devices.mapped import unshare_
from couple.families import Family
from couple.families.control import SourceAs
from couple.models.adapters import add_adapters
from couple.models.batch import Batch
from couple.models.bridge import Bridge
from couple.models.config import ModelConfig
from couple.models.head import Head
from couple.models.reader import Reader, reader_of
from couple.models.shortlist import Shortlist
from couple.models.writer import PrefixWriter, Writer, writer_of
from couple.pretrained.files import ModelFiles
from couple.pretrained.hub import pinned_revision
from couple.pretrained.source import Source
from couple.pretrained.weights import SourceHash, empty_network, load_shapes, load_weights
from couple.spec.values import Part
from couple.vocab.embeddings import refit
from langbins.errors import InputError

BRIDGES = ("outward.", "inward.")
_ADAPTED = "adapted_encoder"
_SCALED_WIDTH = 256
# On an encoder-only model's states, which in an unseen language are near those of training but not the same.
_READER_DROPOUT = 0.1


class SavedModel(NamedTuple):
    """One model as a checkpoint or a pack holds it."""

    config: ModelConfig
    tensors: Mapping[str, Tensor]


class Model(nn.Module):
    """A Hugging Face network with its tokenizer and bridges. Its structure never changes once it is built."""

    def __init__(
        self,
        config: ModelConfig,
        assets: ModelFiles,
        earlier: Mapping[str, "Model"] = {},
        saved: SavedModel | None = None,
        *,
        weightless: bool = False,
    ) -> None:
        """`earlier` are the models before this one, the anchor first.

        With `saved`, the model starts from those tensors, and gets what `config` has beyond their config.
        A `weightless` one has only shapes, on the meta device.
        """
        super().__init__()
        self.assets, self.family, self.tokenizer = assets, assets.family, assets.tokenizer
        self.outward: Bridge | None = None
        self.inward: Bridge | None = None
        # The body's encoder, with the body's vocabulary and this model's adapters.
        self.adapted_encoder: Any = None
        # Stands in for the head in training.
        self.shortlist: Shortlist | None = None
        # By name: the stored tensors that are held in half precision, as a checkpoint must have them.
        self.originals: dict[str, Tensor] = {}
        start = saved.config if saved else config
        with torch.random.fork_rng(devices=[], enabled=saved is not None):
            self.net, given, self.source_hash = _network(config, assets, earlier, weightless)
            # The tensors that a source or a body holds, so that a checkpoint need not.
            referenced = WeakIdKeyDictionary(dict.fromkeys(given))
            del given
            self.embedding_sizes = {} if self.is_weightless else _embedding_sizes(self.net)
            self.matrix_sizes = {} if self.is_weightless or config.architecture else _matrix_sizes(self.net)
            if config.architecture:
                # Embeddings are multiplied by the width's root, so in a narrow model positions drown them.
                self.net.get_input_embeddings().weight.data *= max(_SCALED_WIDTH / self.width, 1) ** 0.5
            with torch.device("meta") if self.is_weightless else nullcontext():
                self._add_parts(start, None, earlier)
        if saved:
            self._load(saved.tensors, referenced)
            self._add_parts(config, start, earlier)
        if self.adapted_encoder and not self.is_weightless:
            self.matrix_sizes |= _matrix_sizes(self.adapted_encoder, _ADAPTED)
        self.config = config
        if (source := config.source) and not source.hash:
            pinned = Source(name=source.name, revision=pinned_revision(source))
            self.config = config.model_copy(update={"source": pinned})
        # From here on tensors are known by name, since a device or sharding changes their identity.
        self.stored = {name for name, tensor in self.tensors().items() if tensor not in referenced}
        self.parts = self._find_parts(borrowed=referenced if config.body else {})

    def _add_parts(
        self, config: ModelConfig, done: ModelConfig | None, earlier: Mapping[str, "Model"]
    ) -> None:
        """Adds the vocabulary changes, adapters and bridges that `config` has and `done` lacks."""
        for change in self.assets.changes[len(done.vocabulary) if done else 0 : len(config.vocabulary)]:
            refit(self.net, *change)
        if config.lora_rank and not (done and done.lora_rank):
            add_adapters(self.net, config.lora_rank)
            if config.body and config.adapts_encoder:
                body, _ = _twin(earlier[config.body].net)
                add_adapters(body, config.lora_rank)
                self.adapted_encoder = body.get_encoder()
        if config.bridge_layers is not None and not (self.outward or self.inward):
            shared = next(iter(earlier.values())).width
            if not config.control.decoder_only:
                requests = sum(index < 0 for ids in config.control.requests.values() for index in ids)
                dropout = 0 if self.family.has_writer else _READER_DROPOUT
                self.outward = Bridge(self.width, shared, config.bridge_layers, requests, dropout)
            if self.family.has_writer:
                self.inward = Bridge(shared, self.width, config.bridge_layers)

    @torch.no_grad()
    def _load(self, saved: Mapping[str, Tensor], referenced: WeakIdKeyDictionary) -> None:
        own = self.state_dict(keep_vars=True)
        unfit = [name for name, tensor in saved.items() if name not in own or own[name].shape != tensor.shape]
        filled = {id(own[name]) for name in saved.keys() & own.keys()}
        unfit += [
            name for name, each in self.tensors().items() if each not in referenced and id(each) not in filled
        ]
        if unfit:
            raise InputError(
                f"The stored tensors do not fit the model: {len(unfit)} differ, such as {unfit[0]}. "
                "Use the release of transformers that the checkpoint's state.json names."
            )
        for name, tensor in saved.items():
            if own[name] in referenced:
                unshare_(own[name])
            own[name].copy_(tensor)
            referenced.pop(own[name], None)

    def _find_parts(self, borrowed: Container[Tensor]) -> dict[str, Part]:
        """The part of each parameter that is this model's own to train."""
        found = dict(parts_of(self.net, self.family))
        found |= dict.fromkeys(self.adapted_encoder.parameters() if self.adapted_encoder else (), "adapters")
        return {
            name: "bridges" if name.startswith(BRIDGES) else found[parameter]
            for name, parameter in self.named_parameters()
            if name.startswith(BRIDGES) or (parameter in found and parameter not in borrowed)
        }

    @property
    def reader(self) -> Reader | None:
        return reader_of(self.net, self.family)

    @property
    def writer(self) -> Writer:
        """An encoder-only model has none, and the router never makes it the decoder of a route."""
        assert self.family.has_writer
        return writer_of(self.net, self.family)

    def writer_for(self, source_as: SourceAs) -> Writer:
        """The writer for a route that gives the source in this way. `writer` is that of the own route."""
        if source_as == "prefix":
            return PrefixWriter(self.net, self.family, self.config.control.opening(source_as))
        return self.writer

    @property
    def overflows_in_fp16(self) -> bool:
        """A model that was trained in bf16 may have states beyond fp16's range, as Gemma does."""
        return self.family.overflows_in_fp16 or self.assets.base_config.dtype == torch.bfloat16

    @property
    def width(self) -> int:
        return self.assets.width

    @property
    def is_weightless(self) -> bool:
        return self.net.get_input_embeddings().weight.is_meta

    def pin_source(self) -> None:
        """Puts the source's hashes into the config. They are left out until a checkpoint needs them."""
        if self.source_hash and (source := self.config.source):
            fingerprint = source.fingerprint or self.assets.fingerprint()
            pinned = source.model_copy(update={"hash": self.source_hash.hash, "fingerprint": fingerprint})
            self.config, self.source_hash = self.config.model_copy(update={"source": pinned}), None

    def tensors(self) -> dict[str, Tensor]:
        """Every tensor that makes the model, a tied one once."""
        first_names: dict[int, tuple[str, Tensor]] = {}
        for name, tensor in self.state_dict(keep_vars=True).items():
            if not self.family.is_fixed(name):
                first_names.setdefault(id(tensor), (name, tensor))
        return dict(first_names.values())

    def stored_tensors(self) -> dict[str, Tensor]:
        """The tensors that a checkpoint must hold. Training adds those that it changes to `stored`."""
        tensors = self.tensors() | self.originals
        return {name: tensor for name, tensor in tensors.items() if name in self.stored}

    def parameters_in(self, parts: Collection[Part]) -> list[str]:
        """The parameters that train with these parts. Fresh bridges always do: a route needs them."""
        fresh = tuple(f"{side}." for side in self.config.fresh_bridges)
        return [name for name, part in self.parts.items() if part in parts or name.startswith(fresh)]

    def train(self, mode: bool = True) -> "Model":
        """A frozen encoder or bridge runs without dropout."""
        super().train(mode)
        encoder = self.reader.stack if self.reader else None
        for module in filter(None, [encoder, self.adapted_encoder, self.outward, self.inward]):
            module.train(mode and any(parameter.requires_grad for parameter in module.parameters()))
        return self

    def networks(self) -> list[Any]:
        """The Hugging Face modules that it holds."""
        return [self.net, self.adapted_encoder] if self.adapted_encoder else [self.net]

    def layers(self) -> list[nn.Module]:
        from transformers.modeling_layers import GradientCheckpointingLayer

        modules = (module for net in self.networks() for module in net.modules())
        return [module for module in modules if isinstance(module, GradientCheckpointingLayer)]

    def encode(self, ids: Tensor, mask: Tensor, adapted: bool = False) -> Tensor:
        """This and `loss` are the entry points for training, since FSDP hooks them."""
        reader = Reader(self.adapted_encoder) if adapted else self.reader
        assert reader is not None
        return reader.encode(ids, mask)

    def loss(self, batch: Batch, memory: Tensor | None, smoothing: float) -> Tensor:
        head = self.shortlist if self.training and self.shortlist is not None else self.head()
        return head.loss(self.writer_for(batch.source_as).states(batch, memory), batch.labels, smoothing)

    def head(self) -> Head:
        return self.writer.head()


def parts_of(net: Any, family: Family) -> Iterator[tuple[nn.Parameter, Part]]:
    """Every parameter that can be trained, with its part."""
    reader = reader_of(net, family)
    stacks: list[Any] = [
        half.stack for half in (reader, family.has_writer and writer_of(net, family)) if half
    ]
    tables = [net.get_output_embeddings(), *(stack.get_input_embeddings() for stack in stacks)]
    embeddings = {parameter for table in tables if table for parameter in table.parameters()}
    encoder = set(reader.stack.parameters() if reader else ())
    for name, parameter in net.named_parameters():
        if family.is_fixed(name):
            continue
        if ".lora_" in name:
            yield parameter, "adapters"
        elif parameter in embeddings:
            yield parameter, "embeddings"
        elif parameter in encoder:
            yield parameter, "encoder"
        else:
            yield parameter, "cross_attention" if re.search(family.cross_attention, name) else "decoder"


def files_of(config: ModelConfig, earlier: Mapping[str, Model]) -> ModelFiles:
    """The files of a stored model. `earlier` holds the model that it derives from, if any."""
    if config.architecture is not None:
        return ModelFiles.new(config.architecture, config.vocabulary[0].tokenizer(None))
    assets = (
        ModelFiles.published(config.source) if config.source else earlier[config.body or ""].assets.as_body()
    )
    if not config.control.told_at_source:
        # A model goes on with the tags that it was trained with.
        assets = replace(assets, family=assets.family.first_version())
    for recipe in config.vocabulary:
        assets = assets.changed(recipe)
    return assets


def _network(
    config: ModelConfig, assets: ModelFiles, earlier: Mapping[str, Model], weightless: bool
) -> tuple[Any, list[Tensor], SourceHash | None]:
    """The network before any change, the tensors that it takes from elsewhere, and their hash."""
    if source := config.source:
        if weightless:
            net, hashed = load_shapes(source, assets.family), None
        else:
            net, hashed = load_weights(source, assets.family, assets.base_tokenizer)
        return net, [*net.state_dict(keep_vars=True).values()], hashed
    if config.body:
        return *_twin(earlier[config.body].net), None
    if weightless:
        return empty_network(assets.family, assets.base_config), [], None
    from transformers import M2M100ForConditionalGeneration

    return M2M100ForConditionalGeneration(copy.deepcopy(assets.base_config)), [], None


def _twin(body: Any) -> tuple[Any, list[Tensor]]:
    """New modules round the body's very tensors, so that adapters on them never act on the body."""
    shared = [*body.parameters(), *body.buffers()]
    return copy.deepcopy(body, memo={id(tensor): tensor for tensor in shared}), shared


def _embedding_sizes(net: Any) -> dict[str, float]:
    tables = {"input": net.get_input_embeddings(), "head": net.get_output_embeddings()}
    return {name: _size(table.weight[:1000]) for name, table in tables.items() if table}


def _matrix_sizes(net: Any, prefix: str = "") -> dict[str, float]:
    """The RMS of each linear map, by name. A few rows tell, so a large model need not be read whole."""
    return {
        name.removesuffix(".base_layer"): _size(module.weight[:16].float())
        for name, module in net.named_modules(prefix=prefix)
        if isinstance(module, nn.Linear) and ".lora_" not in name
    }


def _size(weights: Tensor) -> float:
    """The RMS, rounded so that it is the same on every machine."""
    return float(f"{weights.detach().square().mean().sqrt():.1g}")
