"""The half of a model that turns a source into states."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from couple.families import Family


@dataclass(frozen=True)
class Reader:
    """An encoder. It is a view on a model's network, and holds no tensors of its own."""

    stack: nn.Module

    def encode(self, ids: Tensor, mask: Tensor) -> Tensor:
        """A frozen stack is never in training mode, and runs without autograd."""
        with torch.set_grad_enabled(torch.is_grad_enabled() and self.stack.training):
            return self.stack(input_ids=ids, attention_mask=mask).last_hidden_state


def reader_of(net: Any, family: Family) -> Reader | None:
    if not family.has_writer:
        return Reader(net)
    return None if family.source_as == "text" else Reader(net.get_encoder())
