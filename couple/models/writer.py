"""The half of a model that writes the target. There is one class for each way of taking the source."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from couple.decoding.search import Output, Search
from couple.decoding.steppers import continue_prompts, decode
from couple.families import Family
from couple.families.control import Ids
from couple.models.batch import Batch
from couple.models.head import CappedHead, Head, LinearHead


@dataclass(frozen=True)
class Sources:
    """What a writer translates. `encode` gives the ids' states and mask, from whichever reader."""

    ids: Sequence[np.ndarray]
    encode: Callable[[], tuple[Any, Tensor]]


@dataclass(frozen=True)
class Writer(ABC):
    """A decoder and its head. It is a view on a model's network, and holds no tensors of its own."""

    net: Any
    family: Family

    @property
    @abstractmethod
    def stack(self) -> nn.Module: ...

    @abstractmethod
    def generate(self, sources: Sources, prefix: Ids, caps: Sequence[int], search: Search) -> list[Output]:
        """Translates the sources. Every output follows `prefix`."""

    @abstractmethod
    def _inputs(self, batch: Batch, memory: Any) -> dict[str, Tensor]:
        """The stack's arguments for a sub-batch."""

    def states(self, batch: Batch, memory: Tensor | None) -> Tensor:
        """Returns the head's input, which is one state for each real target token."""
        states = self.stack(**self._inputs(batch, memory), use_cache=False).last_hidden_state
        states = states.flatten(0, 1).index_select(0, batch.places)
        scale = self.family.logit_shape(self.net).scale
        return states if scale == 1 else states * scale

    def head(self) -> Head:
        layer, extra = self.net.get_output_embeddings(), getattr(self.net, "final_logits_bias", None)
        bias, cap = layer.bias if extra is None else extra[0], self.family.logit_shape(self.net).cap
        return CappedHead(layer.weight, bias, cap) if cap else LinearHead(layer.weight, bias)


class CrossAttentionWriter(Writer):
    """The decoder of an encoder-decoder, which attends to any reader's states."""

    @property
    def stack(self) -> nn.Module:
        return self.net.get_decoder()

    def generate(self, sources: Sources, prefix: Ids, caps: Sequence[int], search: Search) -> list[Output]:
        return decode(self.net, *sources.encode(), prefix, caps, search)

    def _inputs(self, batch: Batch, memory: Tensor) -> dict[str, Tensor]:
        return {
            "input_ids": batch.written,
            "encoder_hidden_states": memory,
            "encoder_attention_mask": batch.mask,
        }


class TextWriter(Writer):
    """A decoder-only model, which continues the source's own tokens."""

    @property
    def stack(self) -> nn.Module:
        return self.net.base_model

    def generate(self, sources: Sources, prefix: Ids, caps: Sequence[int], search: Search) -> list[Output]:
        return continue_prompts(self.net, [[*ids.tolist(), *prefix] for ids in sources.ids], caps, search)

    def _inputs(self, batch: Batch, memory: Tensor | None) -> dict[str, Tensor]:
        return {"input_ids": batch.written}


@dataclass(frozen=True)
class PrefixWriter(TextWriter):
    """A decoder-only model that takes a reader's states where the embeddings of a source would be."""

    opening: Ids

    def generate(self, sources: Sources, prefix: Ids, caps: Sequence[int], search: Search) -> list[Output]:
        memory, _ = sources.encode()
        ids = torch.tensor([*self.opening, *prefix], device=memory.device)
        before, after = self.net.get_input_embeddings()(ids).tensor_split([len(self.opening)])
        prompts = [
            torch.cat([before, states[: len(row)].to(before.dtype), after])
            for states, row in zip(memory, sources.ids, strict=True)
        ]
        return continue_prompts(self.net, prompts, caps, search)

    def _inputs(self, batch: Batch, memory: Tensor | None) -> dict[str, Tensor]:
        """No padding lies inside a row, so the stack needs neither a mask nor positions."""
        assert memory is not None
        embedded = self.net.get_input_embeddings()(batch.written)
        around = len(self.opening), embedded.shape[1] - len(self.opening) - memory.shape[1]
        is_state = nn.functional.pad(batch.mask, around)[:, :, None]
        states = nn.functional.pad(memory.to(embedded.dtype), (0, 0, *around))
        return {"inputs_embeds": torch.where(is_state, states, embedded)}


def writer_of(net: Any, family: Family) -> Writer:
    return TextWriter(net, family) if family.source_as == "text" else CrossAttentionWriter(net, family)
