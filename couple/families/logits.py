"""What a model does to its logits round the head: a scale, as in Cohere and Granite, or Gemma's soft cap."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from couple.families.family import LogitShape
from couple.kernels.capped import capped

# The first is too small for any cap to bend, and the last too large for any cap to pass.
_RAMP = (2.0**-20, -3.0, 40.0, 2.0**60)


class _StackOutput(tuple):
    """The output of a stack that returned its states and nothing else."""

    def __getattr__(self, name: str) -> Tensor | None:
        return self[0] if name == "last_hidden_state" else None


@torch.no_grad()
def measure_logits(net: Any) -> LogitShape | None:
    """Runs a decoder-only model's own `forward` round stand-ins for its stack and head. None if it does more.

    Configs cannot tell: they name these settings in many ways, and the same name may multiply or divide.
    """
    head, ramp, given = net.get_output_embeddings(), torch.tensor(_RAMP), []
    states = torch.ones(1, 1, head.in_features)

    def through_head(states: Tensor) -> Tensor:
        given.append(states.flatten().float())
        return ramp[None, None].clone()

    with ExitStack() as stand_ins:
        for stack in {net.base_model, net.get_decoder()} - {net}:
            stand_ins.enter_context(_forwarding(stack, lambda *_, **__: _StackOutput([states])))
        stand_ins.enter_context(_forwarding(head, through_head))
        try:
            logits = net(input_ids=torch.zeros(1, 1, dtype=torch.long), use_cache=False).logits.flatten()
        except Exception:  # It needs more of its stack than the states.
            return None
    if len(given) != 1 or logits.shape != ramp.shape or given[0].unique().numel() != 1:
        return None
    slope = float(f"{logits[0] / ramp[0]:.6g}")
    cap = float(logits[-1]) if logits[-1] < ramp[-1] ** 0.5 else None
    shape = LogitShape(slope * float(given[0][0]), cap)
    fits = torch.allclose(capped(slope * ramp, cap), logits, rtol=1e-4)
    return shape if fits and (head.bias is None or shape.scale == 1) else None


@contextmanager
def _forwarding(module: nn.Module, forward: Callable[..., Any]) -> Iterator[None]:
    module.forward = forward
    try:
        yield
    finally:
        del module.forward
