"""A sampled softmax for a large frozen head (Jean et al., 2015), of which a run's text uses few rows."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from couple.kernels import chunked_loss

# How many of the unlisted rows stand for them all.
_SAMPLED_ROWS = 8192


class Shortlist(nn.Module):
    """The head's listed rows, and an even sample of the others in which each counts for its share of them."""

    weight: Tensor
    bias: Tensor
    places: Tensor
    mean_weight: Tensor
    mean_bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None, listed: np.ndarray, dtype: torch.dtype) -> None:
        """`listed` must hold every label. `dtype` is that of the products."""
        super().__init__()
        rest = np.setdiff1d(np.arange(len(weight)), listed)
        count = min(_SAMPLED_ROWS, len(rest))
        rows = torch.from_numpy(np.concatenate([listed, rest[np.arange(count) * len(rest) // max(count, 1)]]))
        counts = torch.ones(len(rows))
        counts[len(listed) :] = len(rest) / max(count, 1)
        own = weight.detach()[rows.to(weight.device)].cpu().float()
        offsets = torch.zeros(len(rows)) if bias is None else bias.cpu()[rows]
        places = torch.zeros(len(weight), dtype=torch.long)
        places[rows] = torch.arange(len(rows))
        # NumPy, because its sums do not depend on the number of threads.
        shares = counts.numpy() / len(weight)
        buffers = {
            "weight": own.to(dtype),
            "bias": offsets + counts.log(),
            "places": places,
            "mean_weight": torch.from_numpy(np.einsum("r,rw->w", shares, own.numpy())),
            "mean_bias": torch.tensor(math.fsum(shares * offsets.numpy())),
        }
        for name, values in buffers.items():
            self.register_buffer(name, values, persistent=False)

    def loss(self, states: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        """An estimate of `chunked_loss` over the whole head."""
        places = self.places[labels]
        total = chunked_loss(states, self.weight, self.bias, places, 0.0)
        # Smoothing adds how far the label's logit lies above the mean of all.
        above = (states * (self.weight[places] - self.mean_weight)).sum()
        return total + smoothing * (above + (self.bias[places] - self.mean_bias).sum())


def shortlist_rows(listed: int) -> int:
    return listed + _SAMPLED_ROWS
