"""The heads that turn a writer's states into a summed loss. `Shortlist` is a third."""

from typing import NamedTuple

from torch import Tensor

from couple.kernels import chunked_loss
from couple.kernels.capped import capped_loss


class LinearHead(NamedTuple):
    """A head whose logits are a linear map of the states."""

    weight: Tensor
    bias: Tensor | None

    def loss(self, states: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        return chunked_loss(states, self.weight, self.bias, labels, smoothing)


class CappedHead(NamedTuple):
    """A linear head whose logits then pass through a soft cap."""

    weight: Tensor
    bias: Tensor | None
    cap: float

    def loss(self, states: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        return capped_loss(states, self.weight, self.bias, labels, smoothing, self.cap)


Head = LinearHead | CappedHead
