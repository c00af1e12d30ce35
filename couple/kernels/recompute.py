"""Gradient checkpointing. transformers' own wraps a class's `forward`, which a tuned layer does not call."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint


def recompute(layer: nn.Module) -> None:
    """The layer keeps only its inputs, and runs again in the backward pass."""
    forward = layer.forward

    def recomputed(states: Tensor, *others: Any, **named: Any) -> Any:
        if not torch.is_grad_enabled():
            return forward(states, *others, **named)
        # torch repeats a pass's dropout on a CPU and on CUDA, but not on MPS.
        generator = torch.mps.get_rng_state() if states.device.type == "mps" else None

        def run(states: Tensor) -> Any:
            if generator is not None:
                torch.mps.set_rng_state(generator)
            return forward(states, *others, **named)

        return checkpoint(run, states, use_reentrant=False)

    layer.forward = recomputed
