"""The half of a model that turns a source into states. There is one class for each kind of encoder."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from couple.families import Family
from couple.families.encoders import read_layers


@dataclass(frozen=True)
class Reader:
    """An encoder. It is a view on a model's network, and holds no tensors of its own."""

    stack: Any

    def encode(self, ids: Tensor, mask: Tensor) -> Tensor:
        """A frozen stack is never in training mode, and runs without autograd."""
        with torch.set_grad_enabled(torch.is_grad_enabled() and self.stack.training):
            return self._states(ids, mask)

    def _states(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.stack(input_ids=ids, attention_mask=mask).last_hidden_state


class LayersReader(Reader):
    """An encoder-only model, whose states are those of several layers side by side."""

    def _states(self, ids: Tensor, mask: Tensor) -> Tensor:
        # The negative ids at a row's end are for the bridge. A CPU saves their work; a GPU would wait.
        mask, length = mask & (ids >= 0), ids.shape[1]
        used = int(mask.sum(1).max()) if mask.is_cpu else length
        layers = self.stack(
            input_ids=ids[:, :used].clamp(min=0), attention_mask=mask[:, :used], output_hidden_states=True
        ).hidden_states
        states = torch.cat([layers[depth] for depth in read_layers(self.stack.config)], 2)
        return nn.functional.pad(states, (0, 0, 0, length - used))


def reader_of(net: Any, family: Family) -> Reader | None:
    if not family.has_writer:
        return LayersReader(net)
    return None if family.source_as == "text" else Reader(net.get_encoder())
